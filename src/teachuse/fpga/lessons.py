"""A table as a lesson for a bitstream: how long it takes, and what is shown after it."""

import numpy as np

from teachuse.errors import FitError, InputError
from teachuse.export.module import Module
from teachuse.fpga.boards import Board
from teachuse.fpga.shell import ExportedCore
from teachuse.gateware.lesson import LessonPlayer
from teachuse.stream import Samples
from teachuse.training.loop import teach
from teachuse.training.schedule import Schedule

PACE = 0.4  # seconds a step
LONGEST_LESSON = 60  # seconds; a longer one is played faster
EPOCHS, EPOCHS_IF_IT_CONVERGES = 20, 1_000


def lesson_player(
    module: Module, rows: Samples, board: Board, pace: float | None, notes: list[str]
) -> LessonPlayer:
    design, room = module.design, board.chip.small_blocks * 512
    if not board.leds:
        raise InputError(f"the {board.title} has no LED to show a lesson on; drop --lesson")
    if (size := rows.x.size * design.input_bits // 8) > room:
        raise FitError(
            f"the lesson is {size:,} bytes, and the {board.title} has {room:,} of block RAM in "
            "all. Give fewer rows."
        )
    schedule = Schedule(EPOCHS_IF_IT_CONVERGES, shuffled=False, balanced=False)
    rehearsal = teach(design, rows, schedule, start=module.state)
    learned = rehearsal.stopped == "converged"
    epochs = rehearsal.epochs if learned else EPOCHS
    pace = pace or min(PACE, LONGEST_LESSON / (epochs * len(rows)))
    ending = "is learned in" if learned else "is never learned; it stops after"
    notes.append(f"The lesson {ending} {epochs} epochs, about {epochs * len(rows) * pace:.2g} s.")

    shown, leds = rows[:16], max(len(board.leds) - 2, 0)
    if design.input_bits == 1 and design.inputs <= max(leds, 3):
        patterns = np.arange(1 << design.inputs)[:, None] >> np.arange(design.inputs)[::-1] & 1
        shown = Samples.using(design.x.from_bits(patterns), design.outputs)
    return LessonPlayer(
        ExportedCore(design, frozen=False),
        rows,
        shown,
        # The chip sees for itself that an epoch changed nothing; this is only a limit.
        epochs=max(2 * epochs if learned else 0, EPOCHS),
        step_cycles=round(pace * board.clock_mhz * 1e6),
        leds=leds,
        buttons=len(board.input_buttons),
    )
