"""The commands. Each makes one library call and prints its result."""

import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import teachuse
from teachuse.cli import options as shared
from teachuse.cli import summaries
from teachuse.cli.damage_summary import of_damage
from teachuse.cli.design_options import TakesDesignOptions, with_common_options
from teachuse.cli.output import Bar, say, say_json, table
from teachuse.cli.training_summary import of_training

app = typer.Typer(
    help="Neural networks that learn inside a small FPGA. Start with `teachuse demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Data = Annotated[Path, Argument(metavar="DATA", help="A table of examples.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw it, as .png or .svg.")]
KINDS = "`teachuse kinds` lists them; or file.py:Class."
MORE_OPTIONS = "Each kind has design options of its own: `teachuse kinds KIND` lists them."
COLS = "Names, or positions from 1, with commas and ranges."


def _print_version(asked: bool) -> None:
    if asked:
        say(f"teachuse {teachuse.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    name: Annotated[
        str, Argument(metavar="[NAME]", help="and, or, xor, digits, or any kind.")
    ] = "and",
    board: shared.Board = "icebreaker",
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Default: build/NAME-BOARD.")
    ] = None,
    flash: Annotated[bool, Option("--flash", help="Write it to the board as well.")] = False,
    pace: shared.Pace = None,
    as_json: shared.Json = False,
) -> None:
    """Build a bitstream that learns AND as you watch."""
    wording = {
        "Training": of_training,
        "Verification": summaries.of_verification,
        "Export": summaries.of_export,
        "Build": summaries.of_build,
    }
    with Bar() as bar:

        def tell(step: Any) -> None:
            if not as_json:
                bar.hide()
                say(wording[type(step).__name__](step) + "\n")

        done = teachuse.demo(
            name, output, board=board, flash=flash, pace=pace, progress=bar, after_each=tell
        )
    if as_json:
        say_json(done.to_dict())
    else:
        say("Flashed. Watch the LEDs." if flash else summaries.how_to_flash(done.build))


@app.command(cls=TakesDesignOptions, epilog=MORE_OPTIONS)
@with_common_options
def train(
    data: Data,
    output: shared.ModelOutput,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help=f"{KINDS} Default: perceptron or ntuple.")
    ] = None,
    target: Annotated[str | None, Option(metavar="COLS", help=f"{COLS} Default: the last.")] = None,
    ignore: Annotated[str | None, Option(metavar="COLS", help="Columns to leave out.")] = None,
    positive: Annotated[str | None, Option(metavar="LABEL", help="The label that is 1.")] = None,
    raw: Annotated[bool, Option("--raw", help="Pass whole numbers in unchanged.")] = False,
    header: shared.Header = None,
    sheet: shared.Sheet = None,
    test: Annotated[Path | None, Option(metavar="DATA", help="Rows to score, not learn.")] = None,
    group: Annotated[str | None, Option(metavar="COL", help="Validate on whole groups.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="Validate on the latest rows.")] = None,
    from_model: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Go on teaching this model.")
    ] = None,
    balance: Annotated[bool, Option(help="Teach rows of a rare class more often.")] = True,
    epochs: Annotated[int | None, Option(metavar="N", help="The most passes to make.")] = None,
    order: Annotated[str | None, Option(metavar="file|shuffled", help="Order of rows.")] = None,
    seed: shared.Seed = 0,
    trace: Annotated[bool, Option("--trace", help="Show every step.")] = False,
    plot: Plot = None,
    board: Annotated[str | None, Option(metavar="B", help="Make it fit this board.")] = None,
    prefer: Annotated[str, Option(metavar="accuracy|speed", help="What to size for.")] = "accuracy",
    max_bytes: Annotated[int | None, Option(metavar="N", help="The most learned state.")] = None,
    image: Annotated[str | None, Option(metavar="HxW[xC]", help="The rows are images.")] = None,
    shifts: Annotated[bool, Option(help="Teach images slightly moved, too.")] = True,
    on: shared.On = "model",
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Learn a table, and save the model."""
    with Bar() as bar:
        training = teachuse.train(
            data,
            output,
            kind=kind,
            target=target,
            ignore=ignore,
            positive=positive,
            raw=raw,
            header=header,
            sheet=sheet,
            test=test,
            group=group,
            time=time,
            from_model=from_model,
            balance=balance,
            epochs=epochs,
            order=order,  # type: ignore[arg-type]
            seed=seed,
            trace=trace,
            plot=plot,
            board=board,
            prefer=prefer,
            max_bytes=max_bytes,
            image=image,
            shifts=shifts,
            on=on,
            progress=bar,
            **options,
        )
    if as_json:
        say_json(training.to_dict())
    else:
        say(f"{of_training(training)}\nSaved       {output}" + f"\nPlot        {plot}" * bool(plot))


@app.command(cls=TakesDesignOptions, epilog=MORE_OPTIONS)
@with_common_options
def new(
    kind: Annotated[str, Argument(metavar="KIND", help=KINDS)],
    output: shared.ModelOutput,
    weights: Annotated[
        Path | None, Option(metavar="CSV", help="A row a neuron: its weights, then its bias.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds a random start.")] = None,
    as_json: shared.Json = False,
    **options: Any,
) -> None:
    """Make a model without a table: blank, or with given weights."""
    network = teachuse.new(kind, output, weights=weights, seed=seed, progress=Bar(), **options)
    if as_json:
        say_json(teachuse.show(network))
    else:
        say(f"Saved {output}: {summaries.of_design(network.design)}")


@app.command()
def predict(
    model: shared.Model,
    data: Data,
    on: shared.On = "model",
    use: Annotated[
        str | None, Option(metavar="board|model", help="Whose weights, if they differ.")
    ] = None,
    scores: Annotated[bool, Option("--scores", help="Add the net behind each answer.")] = False,
    header: shared.Header = None,
    sheet: shared.Sheet = None,
    as_json: shared.Json = False,
) -> None:
    """Print the model's answer to each row, as CSV; ? is undecided."""
    with Bar() as bar:
        prediction = teachuse.predict(
            model, data, on=on, use=use, header=header, sheet=sheet, progress=bar
        )
    for note in prediction.notes:
        bar.note(f"note: {note}")
    if as_json:
        say_json(prediction.to_dict())
    else:
        prediction.write_csv(sys.stdout, scores=scores)


@app.command()
def show(model: shared.Model, plot: Plot = None, as_json: shared.Json = False) -> None:
    """Show a model's design, encoder and learned state."""
    network = teachuse.load(model)
    shown = teachuse.show(model if plot else network, plot=plot)  # by name, to keep it from harm
    if as_json:
        say_json(shown)
    else:
        say(summaries.of_model(shown, network.design, network.design.report(network.state)))
        if plot:
            say(f"\nPlot        {plot}")


@app.command()
def damage(
    model: shared.Model,
    data: Data,
    what: Annotated[str, Option(metavar="weights|nodes", help="What to harm.")] = "weights",
    how: Annotated[str, Option(metavar="kill|corrupt", help="Set to 0, or at random.")] = "kill",
    shares: Annotated[
        str | None, Option(metavar="LIST", help="Such as 0,0.1,50%. Default: 8 from 0 to 90%.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Draws of each share.")] = 3,
    epochs: Annotated[
        int | None, Option(metavar="N", help="The most passes in teaching again.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="DATA", help="Rows to score, not learn.")] = None,
    header: shared.Header = None,
    sheet: shared.Sheet = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw it, as .png or .svg.")] = None,
    seed: shared.Seed = 0,
    on: shared.On = "model",
    as_json: shared.Json = False,
) -> None:
    """Harm a growing share of the net; score it before, after, and once taught again."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a board gets its state back
    with Bar() as bar:
        done = teachuse.damage(
            model,
            data,
            what=what,  # type: ignore[arg-type]
            how=how,  # type: ignore[arg-type]
            shares=shares,
            repeats=repeats,
            epochs=epochs,
            test=test,
            header=header,
            sheet=sheet,
            plot=plot,
            seed=seed,
            on=on,
            progress=bar,
        )
    for note in done.notes:
        bar.note(f"note: {note}")
    if as_json:
        say_json(done.to_dict())
    else:
        say(of_damage(done) + f"\n\nPlot        {plot}" * bool(plot))


@app.command()
def verify(
    model: shared.Model,
    on: Annotated[
        list[str] | None, Option(metavar="DEVICE", help="May be repeated. Default: all at hand.")
    ] = None,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Check these rows too.")
    ] = None,
    verilog: Annotated[Path | None, Option(metavar="FILE", help="Check this export.")] = None,
    vcd: Annotated[Path | None, Option(metavar="FILE", help="Write a waveform.")] = None,
    frozen: Annotated[bool, Option("--frozen", help="Check the frozen core.")] = False,
    prove: Annotated[bool, Option("--prove", help="Prove its properties as well.")] = False,
    with_encoder: shared.WithEncoder = False,
    steps: Annotated[int | None, Option(metavar="N", help="How many random samples.")] = None,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Check the simulated core against the model."""
    with Bar() as bar:
        result = teachuse.verify(
            model,
            on=on or (),
            data=data,
            verilog=verilog,
            vcd=vcd,
            frozen=frozen,
            prove=prove,
            with_encoder=with_encoder,
            steps=steps,
            seed=seed,
            progress=bar,
        )
    if as_json:
        say_json(result.to_dict())
    else:
        say(summaries.of_verification(result))
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def verilog(
    model: shared.Model,
    output: shared.Folder,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The module's name.")] = None,
    blank: shared.Blank = False,
    frozen: shared.Frozen = False,
    lanes: shared.Lanes = None,
    stages: shared.Stages = None,
    clock: Annotated[
        float | None, Option(metavar="MHZ", help="Frozen: pipeline for this clock on an iCE40 HX.")
    ] = None,
    dsp: Annotated[bool, Option("--dsp", help="Write products for a chip's DSP blocks.")] = False,
    with_encoder: shared.WithEncoder = False,
    wrap: Annotated[
        str | None, Option(metavar="BUS", help="wishbone, axilite, axis or tinytapeout.")
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Write the core as Verilog, with a testbench and a port sheet."""
    with Bar() as bar:
        export = teachuse.verilog(
            model,
            output,
            name=name,
            blank=blank,
            frozen=frozen,
            lanes=lanes,
            stages=stages,
            clock=clock,
            dsp=dsp,
            with_encoder=with_encoder,
            wrap=wrap,
            progress=bar,
        )
    if as_json:
        say_json(export.to_dict())
    else:
        say(summaries.of_export(export))


@app.command()
def build(
    model: shared.Model,
    output: shared.Folder,
    board: shared.Board = "icebreaker",
    blank: shared.Blank = False,
    frozen: shared.Frozen = False,
    lesson: Annotated[
        Path | None, Option(metavar="DATA", help="Start blank and learn these rows on the chip.")
    ] = None,
    pace: shared.Pace = None,
    lanes: shared.Lanes = None,
    baud: Annotated[int | None, Option(metavar="N", help="Default: the board's fastest.")] = None,
    uart: Annotated[
        str | None, Option(metavar="RX,TX", help="The FPGA's pins for the link.")
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Build a bitstream, and check its netlist against the model."""
    with Bar() as bar:
        built = teachuse.build(
            model,
            output,
            board=board,
            blank=blank,
            frozen=frozen,
            lesson=lesson,
            pace=pace,
            lanes=lanes,
            baud=baud,
            uart=uart,
            progress=bar,
        )
    if as_json:
        say_json(built.to_dict())
    else:
        say(f"{summaries.of_build(built)}\n{summaries.how_to_flash(built)}")


@app.command()
def flash(
    folder: shared.Built,
    as_json: shared.Json = False,
) -> None:
    """Write a built bitstream to its board."""
    with Bar() as bar:
        bar.stage("Flashing")
        bitstream = teachuse.flash(folder)
    if as_json:
        say_json({"ok": True, "bitstream": str(bitstream)})
    else:
        say(f"Flashed {bitstream}")


@app.command()
def pull(
    model: shared.Model,
    output: shared.ModelOutput,
    on: shared.OnBoard = "serial",
    as_json: shared.Json = False,
) -> None:
    """Save what a board has learned as a model file."""
    with Bar() as bar:
        network = teachuse.pull(model, output, on=on, progress=bar)
    if as_json:
        say_json(teachuse.show(network))
    else:
        say(f"Saved {output}: {summaries.of_design(network.design)}")


@app.command()
def save(model: shared.Model, on: shared.OnBoard = "serial", as_json: shared.Json = False) -> None:
    """Have a board keep what it has learned in its flash."""
    with Bar() as bar:
        teachuse.save(model, on=on, progress=bar)
    if as_json:
        say_json({"ok": True})
    else:
        say("The board will power up with what it has learned.")


@app.command()
def emulate(folder: shared.Built) -> None:
    """Run a build as a virtual board, and print its serial port."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Bar() as bar, suppress(KeyboardInterrupt):

        def announce(port: str) -> None:
            bar.hide()
            say(port)

        teachuse.emulate(folder, on_ready=announce, progress=bar)


@app.command()
def kinds(
    kind: Annotated[str | None, Argument(metavar="[KIND]", help="Or file.py:Class.")] = None,
    as_json: shared.Json = False,
) -> None:
    """List the kinds of network, or one kind's options."""
    found = teachuse.kinds(kind)
    if as_json:
        say_json(found[0] if kind else {"kinds": found})
    else:
        say(summaries.of_kind(found[0]) if kind else summaries.of_kinds(found))


@app.command()
def lab(
    port: Annotated[int | None, Option(metavar="N", help="Default: 8642, or any free one.")] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    on: Annotated[
        list[str] | None, Option(metavar="DEVICE", help="Offer serial:PORT or bitstream:DIR too.")
    ] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="A model to read drawn digits.")
    ] = None,
) -> None:
    """Watch the hardware learn, in a browser."""
    with suppress(KeyboardInterrupt):
        teachuse.serve_lab(port, browser=browser, on=on or (), model=model, on_ready=say)


@app.command()
def boards(as_json: shared.Json = False) -> None:
    """List the boards."""
    found = teachuse.boards()
    if as_json:
        say_json({"boards": found})
    else:
        say(
            table(
                [k.replace("_", " ") for k in found[0]], [list(b.values()) for b in found], left=3
            )
        )


@app.command()
def doctor(as_json: shared.Json = False) -> None:
    """Say which tools are at hand, and how to get the others."""
    findings = teachuse.doctor()
    ok = all(finding.ok for finding in findings if finding.required)
    if as_json:
        say_json({"ok": ok, "tools": list(map(asdict, findings))})
    else:
        rows = [("ok" if f.ok else "missing", f.name, f.needed_for, f.detail) for f in findings]
        say(table(["", "tool", "needed for", ""], rows, left=4))
    raise typer.Exit(0 if ok else 1)
