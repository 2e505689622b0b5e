"""`import`: a dense ONNX network as a model file."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from teachuse.errors import InputError, ToolError
from teachuse.features.fitting import EncoderOptions
from teachuse.features.schema import Target
from teachuse.fpga.boards import find_board
from teachuse.jobs.importing.dense import Affine, Dense
from teachuse.jobs.importing.inputs import Inputs
from teachuse.jobs.importing.normalising import Numbers, check_pixel_scale, normalised
from teachuse.jobs.importing.quantising import MAX_LOSS, Quantiser
from teachuse.jobs.importing.result import Quantised
from teachuse.jobs.importing.targets import targets_of
from teachuse.tables.read import Data, read_table
from teachuse.tables.table import Columns, Table, counted, listed
from teachuse.tasks.roles import NO_TARGET, Request, Roles
from teachuse.tasks.target_column import default_targets
from teachuse.util.files import PathLike, check_output


def import_onnx(
    file: PathLike,
    data: Data,
    output: PathLike | None = None,
    *,
    target: Columns | None = None,
    ignore: Columns | None = None,
    labels: str | Sequence[str] | None = None,
    mean: Numbers | None = None,
    std: Numbers | None = None,
    max_loss: float = MAX_LOSS,
    board: Any = None,
    header: bool | None = None,
    sheet: str | None = None,
    skip_broken: bool = False,
    force: bool = False,
) -> Quantised:
    """The columns of `data`, less `target` and `ignore`, are the network's inputs in order.

    `labels` names its classes, in the order of its outputs. `max_loss` is in points of accuracy,
    or for numbers in percent of the target's standard deviation. If training took
    (value - `mean`) / `std`, give those: one for all, or one for each colour or each input.
    """
    if not find_spec("onnx"):
        raise ToolError("reading ONNX needs an extra: pip install 'teachuse[onnx]'")
    from teachuse.jobs.importing.onnx_file import read_onnx

    if output:
        check_output(Path(output), file, data, force=force)
    net, board = read_onnx(Path(file)), find_board(board) if board else None
    if labels is not None:
        names = labels.split(",") if isinstance(labels, str) else labels
        net = replace(net, labels=[str(name).strip() for name in names], answers="labels")
    table = read_table(data, header=header, sheet=sheet, skip_broken=skip_broken)
    notes = list(table.notes)
    taken, chosen = _roles(net, table, Roles(target, ignore), notes)
    inputs, net = Inputs(table, [table.columns[n] for n in taken]), _for_pixels(net, table)
    net = normalised(net, table, mean, std)
    columns = [table.columns[n] for n in chosen]
    targets, y_true = targets_of(net, inputs.rows, table, columns, notes, sure=labels is not None)
    if std is None and isinstance(targets[0], Target):
        check_pixel_scale(net, inputs.rows)
    done = Quantiser(net, inputs, targets, y_true, board).run(max_loss, notes)
    if output:
        done = replace(done, network=replace(done.network, name=Path(output).stem))
        done.network.save(output, force)
    return done


def _roles(net: Dense, table: Table, roles: Roles, notes: list[str]) -> tuple[list[int], list[int]]:
    """The columns of the inputs, and of the targets."""
    aside = {*roles.set_aside(table)}
    if roles.target == NO_TARGET and table.find(NO_TARGET) is None:
        chosen = []
    elif roles.target:
        chosen = table.select(roles.target)
    elif len(table.columns) - len(aside) != net.inputs + 1 and not table.targets:
        chosen = [n for n in range(len(table.columns)) if n not in aside][-1:]
    else:
        options = EncoderOptions(tasks=("labels", "numbers"))
        chosen = default_targets(Request(table, roles, options, notes))
    taken = [n for n in range(len(table.columns)) if n not in {*aside, *chosen, *table.targets}]
    if len(taken) != net.inputs:
        beside = f" beside the target, {listed([table.names[n] for n in chosen])}" * bool(chosen)
        advice = "Leave columns out with --ignore, or name every target with --target."
        if len(taken) < net.inputs:
            advice = f"If it has no target, give --target {NO_TARGET}." * bool(chosen)
        raise InputError(
            f"the network takes {counted(net.inputs, 'input')}, and {table.source} has "
            f"{counted(len(taken), 'column')}{beside}. {advice}".rstrip()
        )
    return taken, chosen


def _for_pixels(net: Dense, table: Table) -> Dense:
    """A table holds a pixel's colours together, where PyTorch takes one colour after another."""
    shape = table.image
    if not shape or net.shape == shape or net.shape != (shape[2], *shape[:2]):
        return net
    order = np.arange(net.inputs).reshape(net.shape).transpose(1, 2, 0).ravel()
    first, *rest = net.layers
    return replace(net, layers=(Affine(first.weights[order], first.biases), *rest))
