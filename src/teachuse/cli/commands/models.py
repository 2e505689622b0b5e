"""Commands that make and use model files."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import teachuse
from teachuse.cli import options as shared
from teachuse.cli import summaries
from teachuse.cli.damage_summary import of_damage
from teachuse.cli.design_options import TakesDesignOptions, with_common_options
from teachuse.cli.import_summary import of_import
from teachuse.cli.output import Bar, say, say_notes, say_result
from teachuse.cli.summaries import say_saved
from teachuse.cli.teaching_summary import of_teaching
from teachuse.cli.training_summary import of_training
from teachuse.cli.tuning_summary import of_tuning
from teachuse.errors import InputError
from teachuse.interface.options import KINDS_HELP, READING, TrainOptions, declared
from teachuse.util.wording import flag

app = typer.Typer()
MORE_OPTIONS = "Each kind has design options of its own: `teachuse kinds KIND` lists them."
Use = Annotated[str | None, Option(metavar="board|model", help="Whose weights, if they differ.")]


@app.command(cls=TakesDesignOptions, epilog=MORE_OPTIONS)
@with_common_options
@shared.takes(*declared(TrainOptions))
def train(
    data: shared.Data, output: shared.ModelOutput, as_json: shared.Json = False, **options: Any
) -> None:
    """Learn a table or recordings, and save the model."""
    with Bar() as bar:
        training, plot = teachuse.train(data, output, progress=bar, **options), options["plot"]
    saved = f"\nSaved       {output}" + f"\nPlot        {plot}" * bool(plot)
    say_result(as_json, training, lambda done: of_training(done) + saved)


@app.command()
@shared.takes("target", "ignore", "keep", "positive", "raw", *READING, "test", "group", "time")
@shared.takes("window", "hop", "events", "features", "sample_rate", "counts_per_unit")
@shared.takes("image", "epochs", "seed", "prefer", "force")
def tune(
    data: shared.Data,
    output: shared.Folder,
    board: shared.Board = "icebreaker",
    kind: Annotated[
        list[str] | None,
        Option("--kind", metavar="KIND", help="May be repeated. Default: five that suit tables."),
    ] = None,
    routes: Annotated[int, Option(metavar="N", help="How many designs to route.")] = 8,
    jobs: Annotated[int | None, Option(metavar="N", help="Cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Find the most accurate, small and fast designs for a board."""
    options |= {"board": board, "routes": routes, "jobs": jobs, "scheduler": scheduler}
    with Bar() as bar:
        done = teachuse.tune(data, output, kinds=kind or (), progress=bar, **options)
    say_notes(done.notes)
    say_result(as_json, done, of_tuning)


@app.command(cls=TakesDesignOptions, epilog=MORE_OPTIONS)
@with_common_options
@shared.takes("novelty", "events", "sample_rate", "force")
def new(
    kind: Annotated[str, Argument(metavar="KIND", help=KINDS_HELP)],
    output: shared.ModelOutput,
    weights: Annotated[
        Path | None, Option(metavar="CSV", help="A row a neuron: its weights, then its bias.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds a random start.")] = None,
    board: Annotated[str | None, Option(metavar="B", help="With --events: size it to fit.")] = None,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Make a model without a table: blank, or with given weights."""
    options |= {"weights": weights, "seed": seed, "board": board}
    network = teachuse.new(kind, output, progress=Bar(), **options)
    say_saved(as_json, network, output)


@app.command("import")
@shared.takes("target", "ignore", "board", *READING, "force")
def import_onnx(
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="A dense network.")],
    data: shared.Data,
    output: shared.ModelOutput,
    labels: Annotated[
        str | None, Option(metavar="LIST", help="The classes, in the order of the outputs.")
    ] = None,
    mean: Annotated[
        str | None, Option(metavar="LIST", help="What training subtracted from the inputs.")
    ] = None,
    std: Annotated[
        str | None, Option(metavar="LIST", help="What it then divided them by, such as 255.")
    ] = None,
    max_loss: Annotated[
        float, Option(metavar="POINTS", help="Of accuracy; for numbers, % of their deviation.")
    ] = 0.5,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Bring in a network from ONNX, in number formats that suit DATA."""
    options |= {"labels": labels, "mean": mean, "std": std, "max_loss": max_loss}
    done = teachuse.import_onnx(file, data, output, **options)
    say_notes(done.notes)
    say_result(as_json, done, f"{of_import(done)}\nSaved       {output}")


@app.command()
@shared.takes("test", "on", "target", "ignore", *READING, "force")
def teach(
    model: shared.Model,
    output: shared.ModelOutput,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="Rows or recordings.")] = None,
    label: Annotated[str | None, Option(metavar="NAME", help="The class of all of DATA.")] = None,
    forget: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Forget this class first. May be repeated.")
    ] = None,
    forget_all: Annotated[
        bool, Option("--forget-all", help="First forget all that was taught in the field.")
    ] = False,
    use: Use = None,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Teach each example once, in order, as in the field."""
    options |= {"label": label, "forget": forget or (), "forget_all": forget_all, "use": use}
    with Bar() as bar:
        done = teachuse.teach(model, data, output, progress=bar, **options)
    say_result(as_json, done, f"{of_teaching(done)}\nSaved       {output}")


@app.command()
@shared.takes("on", *READING, "plot", "force")
def predict(
    model: shared.Model,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="Without it, a board's own sensor.")
    ] = None,
    use: Use = None,
    scores: Annotated[bool, Option("--scores", help="Add nets, and confidence.")] = False,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Print the model's answer to each row, as CSV; ? is undecided."""
    if data is None and (given := [name for name in (*READING, "plot") if options[name]]):
        raise InputError(f"{flag(given[0])} goes with DATA")
    with Bar() as bar:
        if data is None:
            batches = teachuse.listen(model, on=options["on"], use=use, progress=bar)
        else:
            batches = [teachuse.predict(model, data, use=use, progress=bar, **options)]
        for number, prediction in enumerate(batches):
            bar.hide()
            say_notes(prediction.notes)
            if as_json:
                say(json.dumps(prediction.to_dict()))
            else:
                prediction.write_csv(sys.stdout, scores=scores, headed=not number)
                sys.stdout.flush()


@app.command()
@shared.takes("plot", "force")
def show(model: shared.Model, as_json: shared.Json = False, **options: Any) -> None:
    """Show a model's design, encoder and learned state."""
    network, plot = teachuse.load(model), options["plot"]
    shown = teachuse.show(model if plot else network, **options)  # by name, so as not to draw on it
    if as_json:
        say(json.dumps(shown))
    else:
        say(summaries.of_model(shown, network.design, network.design.report(network.state)))
        if plot:
            say(f"\nPlot        {plot}")


@app.command()
@shared.takes("test", *READING, "plot", "seed", "on", "force")
def damage(
    model: shared.Model,
    data: shared.Data,
    what: Annotated[str, Option(metavar="weights|nodes", help="What to harm.")] = "weights",
    how: Annotated[str, Option(metavar="kill|corrupt", help="Set to 0, or at random.")] = "kill",
    shares: Annotated[
        str | None, Option(metavar="LIST", help="Such as 0,0.1,50%. Default: 8 from 0 to 90%.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Draws of each share.")] = 3,
    epochs: Annotated[
        int | None, Option(metavar="N", help="The most passes in teaching again.")
    ] = None,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Harm a growing share of the net; score it before, after, and once taught again."""
    options |= {"what": what, "how": how, "shares": shares, "repeats": repeats, "epochs": epochs}
    with Bar() as bar:
        done, plot = teachuse.damage(model, data, progress=bar, **options), options["plot"]
    say_notes(done.notes)
    say_result(as_json, done, of_damage(done) + f"\n\nPlot        {plot}" * bool(plot))
