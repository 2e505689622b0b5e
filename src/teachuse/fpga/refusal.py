"""The error for a design that does not fit its board, and the search for what would."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from teachuse.errors import FitError, InputError
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.families import FAMILIES
from teachuse.fpga.needs import Needs, Site, in_lanes
from teachuse.nets.base import Design
from teachuse.util.wording import flag

# With the spare tenth of the chip, this covers the estimates' misses: see benchmarks/estimates.py.
DOUBT = 0.1


class NoRoomError(FitError):
    """Worded only when it is read: sizing refuses many designs, and the advice is a search.

    `counted` is what the tools found, if they ran. A table fixes a design's inputs and outputs.
    """

    def __init__(
        self, design: Design, site: Site, counted: Needs | None = None, for_a_table: bool = False
    ) -> None:
        super().__init__(design, site, counted, for_a_table)
        self.design, self.site, self.counted, self.for_a_table = design, site, counted, for_a_table

    @property
    def needs(self) -> str:
        cells, blocks = self.counted or self.site.needs(self.design)
        about = "" if self.counted else "about "
        sprams = f" and {self.design.costs.sprams} SPRAMs (of {self.site.board.chip.sprams})"
        return (
            f"{about}{cells:,} logic cells and {blocks} block RAMs of 4 kbit"
            + sprams * self.design.in_spram
        )

    @property
    def with_flags(self) -> str:
        site, chip = self.site, self.site.board.chip
        parts = ["front end"] * site.has_front_end + ["link"] * site.link
        parts = ["sensor, controls, front end", "link"] if site.board.room else parts
        beside = f"with its {' and '.join(parts)} " if parts else ""
        cells, blocks = self.counted or site.needs(self.design)
        crowded = cells <= chip.logic_cells and blocks <= chip.small_blocks
        crowded &= self.design.costs.sprams <= chip.sprams
        ways = ", or ".join(self.ways)
        return (
            f"this {self.design.kind} does not fit the {site.board.title}: {beside}it needs "
            f"{self.needs}, and the {chip.name} has {chip.logic_cells:,} logic cells and "
            f"{chip.block_rams} block RAMs of {chip.block_kbits} kbit"
            + (", which leaves too few cells spare for placing. " if crowded else ". ")
            + (f"What would fit: {ways}." if ways else "Try a smaller design, or another --kind.")
        )

    @property
    def ways(self) -> list[str]:
        """Changes that each make it fit, with room for the estimate to be wrong."""
        design, site = self.design, replace(self.site, doubt=DOUBT)
        if self.counted:
            misses = zip(self.counted, self.site.needs(design), strict=True)
            site = replace(site, unforeseen=Needs(*(max(a - b, 0) for a, b in misses)))
        if folded := site.folded(design, design.lane_count // 2):
            ways = [f"--lanes {folded.lanes}"]
        else:
            ways = list(_smaller(design, site, is_shaped=self.for_a_table or site.has_front_end))
        if site.has_front_end and replace(site, stage=None).holds(design):
            ways.append("a smaller front end (train with this --board, or a longer --hop)")
        return ways + [f"--board {name}" for name in _other_boards(design, site)][:2]


def _smaller(design: Design, site: Site, *, is_shaped: bool) -> Iterator[str]:
    def fits_with(option: str, value: int) -> bool:
        try:
            return site.holds(in_lanes(design, 1).but(**{option: value}))
        except InputError:
            return False

    shape = () if is_shaped else ("inputs", "classes", "outputs")
    for option in (*shape, *design.size_options, "weight_bits"):
        smaller = range((getattr(design, option, None) or 0) - 1, 1, -1)
        if fitting := smaller[bisect_left(smaller, True, key=partial(fits_with, option)) :]:
            yield f"{flag(option)} {fitting[0]} --lanes 1"


def _other_boards(design: Design, site: Site) -> Iterator[str]:
    """Not one whose clock may be too slow for the sensor, or too fast for multipliers of LUTs."""
    for board in BOARDS.values():
        is_slower = site.has_front_end and board.clock_mhz < site.board.clock_mhz
        if board.chip != site.board.chip and FAMILIES[board.chip.family].uses_dsps:
            there = replace(site, board=replace(board, room=site.board.room))
            if not is_slower and there.holds(there.adapted(design)):
                yield board.name
