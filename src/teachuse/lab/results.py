"""What the page shows of a training."""

from typing import Any

from teachuse.errors import FitError, worded
from teachuse.export.module import Module
from teachuse.fpga.board import Board
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import fitted_to
from teachuse.fpga.refusal import NoRoomError
from teachuse.fpga.sample_rate import keeping_up
from teachuse.nets.base import Design
from teachuse.network import Network
from teachuse.tables.table import counted
from teachuse.training.report import Training

MATRIX_CLASSES, LISTED_MISTAKES = 12, 3


def design_for(network: Network, board: Board, *, surely: bool = False) -> Design:
    """Folded as `build` folds it."""
    if network.encoder.front_end:
        return keeping_up(Module.of(network), board).design
    return fitted_to(network.design, board, surely=surely)


def _fit(network: Network, board: Board) -> list[str]:
    try:
        design = design_for(network, board, surely=True)
    except NoRoomError as error:
        return [board.title, "too small", f"with its serial link, it needs {error.needs}"]
    except FitError as error:
        return [board.title, "too slow", str(error).partition(" What would ")[0]]
    cost = f"about {design.costs.cells:,} cells, {counted(design.costs.block_rams, 'block RAM')}"
    cost += " of 4 kbit" * bool(design.costs.block_rams)
    cost += f", {counted(design.costs.sprams, 'SPRAM')}" * design.in_spram
    cost += ", besides the front end" * bool(network.encoder.front_end)
    return [board.title, "fits", f"{cost}; {counted(design.timing.use, 'cycle')} per inference"]


def _by_class(report: dict[str, Any]) -> list[dict[str, Any]]:
    """Each class with its commonest wrong answers, the worst class first."""
    answers, classes = [*report["classes"], "?"], []
    for n, (label, counts) in enumerate(zip(report["classes"], report["confusion"], strict=True)):
        wrong = sorted((-count, m) for m, count in enumerate(counts) if count and m != n)
        mistakes = [[answers[m], -count] for count, m in wrong[:LISTED_MISTAKES]]
        recall = report["recall"][label]
        classes.append({"label": label, "rows": sum(counts), "recall": recall, "as": mistakes})
    return sorted(classes, key=lambda each: 2 if each["recall"] is None else each["recall"])


def results_of(training: Training) -> dict[str, Any]:
    report, network, table = training.to_dict(), training.network, training.table
    lines = list(network.task.target_lines()[:8])
    noun = table.spans.noun if table.spans else "row"
    if front := network.encoder.front_end:
        rate = front.sensor.rate
        lines += [("Sensor", front.sensor.describe()), ("Front end", front.stage.describe(rate))]
    lines += [("Validation", report["validation"]), ("Chosen", report["choice"])]
    lines += [("Size", report["trade"]), ("Stopped", report["reason"])]
    lines += [(f"Left out {name}", why) for name, why in list(report["left_out"].items())[:8]]
    lines += [line for line in network.task.score_lines("", report) if line[0] == "Note"]
    if network.design.is_store:
        lines.append(("Stores", "training rows, so share the model only as you would the data"))
    if report["confusion"] and len(report["classes"]) > MATRIX_CLASSES:
        report |= {"by_class": _by_class(report), "confusion": None}
    return report | {
        "noun": noun,
        "learned_from": counted(len(table), noun),
        "lines": [worded(f"{title}: {line}") for title, line in lines if line],
        "fits": [_fit(network, board) for board in BOARDS.values()],
        "conflict": [],
    }
