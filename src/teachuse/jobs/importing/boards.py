"""Whether an imported network fits a board, and what would."""

from bisect import bisect_left

from teachuse.errors import FitError
from teachuse.fpga.board import Board
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import budget_for
from teachuse.nets.base import Design
from teachuse.nets.mlp.design import HIDDEN_OPTIONS


def on_board(design: Design, board: Board | None) -> Design | None:
    """With the memory and the lanes that training would give it; None if it does not fit."""
    try:
        return budget_for(board).fit(design)
    except FitError:
        return None


def refusal(design: Design, board: Board, why: str = "") -> FitError:
    """Unlike that of `build`, its advice names no option of the design: the weights are given."""
    hidden = {name: units for name in HIDDEN_OPTIONS if (units := getattr(design, name, 0))}

    def is_too_wide(most: int) -> bool:
        return not on_board(design.but(**{n: min(it, most) for n, it in hidden.items()}), board)

    widest = bisect_left(range(1, max(hidden.values(), default=0)), True, key=is_too_wide)
    ways = [f"hidden layers of at most {widest} units"] * (widest > 1)
    ways += [f"--board {it.name}" for it in BOARDS.values() if on_board(design, it)][:2]
    return FitError(
        f"this network, with {design.layout.bytes:,} bytes of state, does not fit the "
        f"{board.title}{why}. What would fit: {', or '.join(ways) or 'one with fewer inputs'}."
    )
