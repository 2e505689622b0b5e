"""Whether a design can fit a chip, judged at once and without synthesis."""

from collections.abc import Callable
from contextlib import suppress

from teachuse.errors import FitError, InputError
from teachuse.fpga.boards import BOARDS, Board, Chip
from teachuse.nets.base import Design

COMFORTABLE, HOPELESS = 0.75, 1.6  # the estimated share of the chip's logic cells


def _fits(design: Design, chip: Chip, share: float = COMFORTABLE) -> bool:
    cells = design.rough_cells() <= share * chip.logic_cells
    return cells and design.block_rams <= chip.block_rams and design.sprams <= chip.sprams


def _folded(design: Design, chip: Chip, most_lanes: int) -> Design | None:
    """The design with as many lanes as fit, up to `most_lanes`."""
    for lanes in sorted({most_lanes, *(1 << n for n in range(8))}, reverse=True):
        with suppress(InputError):  # a kind may not take every number of lanes
            if 1 <= lanes <= most_lanes and _fits(folded := design.but(lanes=lanes), chip):
                return folded
    return None


def fitted_to(design: Design, board: Board, *, frozen: bool = False) -> Design:
    """The design, folded to fit if its lanes were left open. Refuses what plainly cannot fit."""
    chip = board.chip
    # Block RAM where it is enough, since only that can power up trained.
    in_blocks = design.with_spram(False)
    design = design.with_spram(
        chip.sprams > 0 and not frozen and in_blocks.block_rams > chip.block_rams - 2
    )
    if design.lanes is None and not _fits(design, chip):
        design = _folded(design, chip, design.lane_count) or design
    if not _fits(design, chip, HOPELESS):
        needs = f"about {design.rough_cells():,} logic cells and {design.block_rams} block RAMs"
        needs += f" and {design.sprams} SPRAMs (of {chip.sprams})" * design.in_spram
        raise refusal(design, board, needs)
    return design


def refusal(design: Design, board: Board, needs: str) -> FitError:
    chip = board.chip
    return FitError(
        f"this {design.kind} does not fit the {board.title}: it needs {needs}, and the {chip.name} "
        f"has {chip.logic_cells:,} logic cells and {chip.block_rams} block RAMs. "
        f"What would fit: {_what_would_fit(design, board)}."
    )


def _what_would_fit(design: Design, board: Board) -> str:
    ways = []
    if folded := _folded(design, board.chip, design.lane_count // 2):
        ways.append(f"--lanes {folded.lanes}")
    for other in BOARDS.values():
        if other.chip.logic_cells > board.chip.logic_cells and _fits(
            design.with_spram(other.chip.sprams > 0), other.chip
        ):
            ways.append(f"--board {other.name}")
    if ways:
        return ", or ".join(ways)
    for option in ("inputs", "classes", "outputs", "capacity", "weight_bits"):

        def fits_with(value: int, option: str = option) -> bool:
            try:
                return _fits(design.but(lanes=1).but(**{option: value}), board.chip)
            except InputError:
                return False

        if (most := _greatest(fits_with, getattr(design, option, None) or 0)) > 1:
            ways.append(f"--{option.replace('_', '-')} {most}")
    if ways:
        return ", or ".join(ways) + " (with --lanes 1)"
    return f"under {board.chip.block_rams * 512:,} bytes of state; see `train --board`"


def _greatest(holds: Callable[[int], bool], below: int) -> int:
    low, high = 1, below
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
