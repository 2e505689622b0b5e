"""`train`: from a table to a model file."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from teachuse import nets
from teachuse.data.read import read_table
from teachuse.data.table import Columns, Table
from teachuse.devices import open_device, simulator_class
from teachuse.errors import InputError, ToolError
from teachuse.files import PathLike, check_output
from teachuse.fpga.boards import find_board
from teachuse.fpga.fit import fitted_to
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.training.dataset import Roles, prepare, prepare_for, wishes_of
from teachuse.training.learner import Learner, Order, Settings
from teachuse.training.report import Training
from teachuse.training.splits import held_out


def train(
    data: PathLike | Table,
    output: PathLike | None = None,
    *,
    kind: str | None = None,
    target: Columns | None = None,
    ignore: Columns | None = None,
    positive: str | None = None,
    raw: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    test: PathLike | Table | None = None,
    group: Columns | None = None,
    time: Columns | None = None,
    epochs: int | None = None,
    order: Order | None = None,
    balance: bool = True,
    seed: int = 0,
    trace: bool = False,
    from_model: PathLike | Network | None = None,
    board: str | None = None,
    on: str = "model",
    progress: Progress = SILENT,
    **options: Any,
) -> Training:
    """Learn a table on the device `on`, and save the model to `output` if that is given.

    `options` are design options, such as `theta=0.2` or `weight_bits=12`.
    """
    options = {name: value for name, value in options.items() if value is not None}
    start = None if from_model is None else load(from_model)
    settings = Settings(epochs, order, balance, seed, options, start)
    roles = Roles(target, ignore, positive, group, time)
    if output:
        check_output(Path(output), *(p for p in (data, test) if isinstance(p, str | Path)))
    if on.lower() != "model" and (reason := simulator_class(on).missing()):
        raise ToolError(reason)
    if start and kind and kind.lower() != start.design.kind:
        raise InputError(f"the model is a {start.design.kind}; drop --kind")
    recipe = nets.design_class(start.design.kind if start else kind or "perceptron").recipe()
    chosen_board = find_board(board) if board else None

    progress.stage("Reading")
    if start:
        dataset = prepare_for(start, start.encoder.read(data, header=header, sheet=sheet), roles)
    else:
        table = read_table(data, header=header, sheet=sheet)
        dataset = prepare(table, roles, wishes_of(table, recipe, options, raw=raw))
    encoder, x = dataset.encoder, dataset.fitted.x
    test_table = dataset.table.test if test is None else encoder.read(test)
    unseen = None
    if test_table is not None:
        notes: list[str] = []
        unseen = encoder.test_rows(test_table, x, notes)
        dataset.notes.extend(f"in the test rows, {note}" for note in notes)

    learner = Learner(recipe, dataset, settings, progress)
    folds = [] if learner.textbook and not (group or time) else held_out(dataset, roles, seed)
    run = learner.learn()
    design = fitted_to(run.design, chosen_board) if chosen_board else run.design
    if trace or on.lower() != "model":
        first = start.state if start else None
        with nullcontext() if on.lower() == "model" else open_device(on, design, first) as device:
            run = learner.teach(design, f"Teaching on {on}", device, trace)
    run = replace(run, design=design)

    validation = learner.validate(folds)
    progress.stage("Judging")
    network = Network(design, run.state, encoder, Path(output).stem if output else "teachuse")
    training = Training(
        network,
        dataset.table,
        run,
        learner.verdict(run),
        dataset.notes,
        train=learner.scores(run, dataset.codes, dataset.classes),
        validation=validation,
        test=learner.scores(run, *unseen) if unseen else None,
    )
    if output:
        network.save(output)
    return training
