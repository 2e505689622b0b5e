"""`train`: from a table to a model file."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from teachuse import nets
from teachuse.data.fitting import Columns, Fitted, Wishes, fit_encoder
from teachuse.data.read import read_table
from teachuse.data.table import Table, listed
from teachuse.devices import open_device, simulator_class
from teachuse.errors import InputError, ToolError
from teachuse.files import PathLike, check_output
from teachuse.fixed import Ints
from teachuse.fpga.boards import find_board
from teachuse.fpga.fit import fitted_to
from teachuse.nets.base import Design
from teachuse.nets.recipe import Lesson, Recipe, Run
from teachuse.network import Network
from teachuse.progress import SILENT, Progress
from teachuse.training.loop import teach
from teachuse.training.report import Training
from teachuse.training.schedule import Schedule
from teachuse.training.scores import Scores
from teachuse.training.splits import held_out

TEXTBOOK_ROWS = 256  # a two-valued table up to this size is taught as the textbook would


def train(
    data: PathLike | Table,
    output: PathLike | None = None,
    *,
    kind: str | None = None,
    target: Columns | None = None,
    ignore: Columns | None = None,
    positive: str | None = None,
    raw: bool = False,
    test: PathLike | Table | None = None,
    epochs: int | None = None,
    order: Literal["file", "shuffled"] | None = None,
    seed: int = 0,
    trace: bool = False,
    board: str | None = None,
    on: str = "model",
    progress: Progress = SILENT,
    **options: Any,
) -> Training:
    """Learn a table on the device `on`, and save the model to `output` if that is given.

    `options` are design options, such as `theta=0.2` or `weight_bits=12`.
    """
    options = {name: value for name, value in options.items() if value is not None}
    _check_usage(data, output, test, epochs, order, seed, on)
    recipe = nets.design_class(kind or "perceptron").recipe()
    chip = find_board(board) if board else None
    progress.stage("Reading")
    table = read_table(data)
    formats = {name: options.pop(name, None) for name in ("input_bits", "signed", "bipolar")}
    wishes = Wishes(target, ignore, positive, raw, recipe.code_bits(options), **formats)
    fitted = fit_encoder(table, wishes)
    encoder, notes = fitted.encoder, []
    codes, classes = encoder.codes(table, fitted.x, notes), encoder.classes(table)
    rows = _labelled_rows(table, classes, notes)
    if len(rows) < len(table):
        codes, classes = codes[rows], classes[rows]
    unseen = None
    if test is not None:
        test_table = read_table(test)
        unseen = (
            encoder.codes(test_table, fitted.x, notes),
            encoder.classes(test_table, strict=False),
        )

    shape = _shape(fitted, recipe, options)
    samples = encoder.samples(codes, classes, recipe.kind(**shape).terminal)
    textbook = fitted.plain and fitted.x.bits == 1 and len(rows) <= TEXTBOOK_ROWS
    shuffled = order == "shuffled" if order else recipe.order_matters and not textbook
    schedule = Schedule(epochs, shuffled, balanced=shuffled, seed=seed)
    lesson = Lesson(samples, shape, options, fitted.plain, seed)

    run = _sized_run(recipe, lesson, schedule, progress)
    design = fitted_to(run.design, chip) if chip else run.design
    if trace or on.lower() != "model":
        with nullcontext() if on.lower() == "model" else open_device(on, design) as device:
            stage = f"Teaching on {on}"
            run = teach(
                design,
                samples,
                schedule,
                device=device,
                trace=trace,
                progress=progress,
                stage=stage,
            )

    def scores(design: Design, run: Run, codes: Ints, wanted: Ints) -> Scores:
        return Scores(wanted, encoder.answered(design.model(run.state).use(codes)))

    folds = [] if textbook else held_out(codes, classes[:, 0], seed)
    parts = []
    for held in folds:
        fold = teach(design, samples[~held], schedule, progress=progress, stage="Validating")
        parts.append(scores(design, fold, codes[held], classes[held]))
    progress.stage("Judging")
    verdict = recipe.verdict(samples, run, lambda wider: teach(wider, samples, schedule))
    verdict.conflict = rows[verdict.conflict].tolist()
    network = Network(design, run.state, encoder, Path(output).stem if output else "teachuse")
    training = Training(
        network,
        table,
        run,
        verdict,
        notes,
        train=scores(design, run, codes, classes),
        validation=Scores.join(parts) if parts else None,
        test=scores(design, run, *unseen) if unseen else None,
    )
    if output:
        network.save(output)
    return training


def _check_usage(
    data: object,
    output: PathLike | None,
    test: object,
    epochs: int | None,
    order: str | None,
    seed: int,
    on: str,
) -> None:
    if output:
        check_output(Path(output), *(p for p in (data, test) if isinstance(p, str | Path)))
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs is {epochs}, but it should be 1 or more")
    if seed < 0:
        raise InputError(f"--seed is {seed}, but it should be 0 or more")
    if order not in (None, "file", "shuffled"):
        raise InputError(f"--order is {order!r}, but it should be file or shuffled")
    if on.lower() != "model" and (reason := simulator_class(on).missing()):
        raise ToolError(reason)


def _labelled_rows(table: Table, classes: Ints, notes: list[str]) -> Ints:
    labelled = (classes >= 0).any(axis=1)
    if len(bare := np.flatnonzero(~labelled)):
        lines = listed([table.line(row) for row in bare[:6]] + [""] * (len(bare) - 6), 6)
        notes.append(
            f"{len(bare)} row(s) have no label or are don't-cares, and teach nothing: {lines}"
        )
    return np.flatnonzero(labelled)


def _shape(fitted: Fitted, recipe: Recipe, options: dict[str, Any]) -> dict[str, Any]:
    """The design options that the table decides; the user may repeat them but not differ."""
    targets, x = fitted.encoder.targets, fitted.x
    shape: dict[str, Any] = {"inputs": fitted.encoder.width, "outputs": len(targets)}
    labels = len(targets[0].labels)
    if labels > 2 or (options.get("classes") == 2 and len(targets) == 1):
        shape |= {"outputs" if recipe.one_node_a_class else "classes": labels}
    for name in ("inputs", "outputs", "classes"):
        if (asked := options.pop(name, None)) not in (None, shape.get(name)):
            raise InputError(f"--{name} is {asked}, but the table gives {shape.get(name, 'two')}")
    return shape | {"input_bits": x.bits, "signed": x.signed, "bipolar": x.bipolar}


def _sized_run(recipe: Recipe, lesson: Lesson, schedule: Schedule, progress: Progress) -> Run:
    """Train on the model, and let the kind fit its widths to what that needed."""
    run = teach(recipe.design(lesson), lesson.samples, schedule, progress=progress)
    design = recipe.resized(lesson, run)
    if design != run.design and run.model.saturated:
        run = teach(design, lesson.samples, schedule, progress=progress)
        design = recipe.resized(lesson, run)
    return replace(run, design=design, state=design.layout.checked(run.state))
