"""What a core and all around it take of a board's chip, judged at once and without synthesis."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from teachuse.errors import InputError
from teachuse.fpga.board import Board
from teachuse.fpga.families import FAMILIES
from teachuse.gateware.standalone.fittings import Room
from teachuse.interface.fixed import ceil_div
from teachuse.interface.ice40 import blocks_for
from teachuse.interface.protocol import Shape
from teachuse.interface.stage import Stage
from teachuse.nets.base import Design
from teachuse.nets.costs import Memory

# Estimated shares of the chip's logic cells. Placing gets slow as the chip fills.
ROOMY, COMFORTABLE, FULL, HOPELESS = 0.85, 0.9, 0.93, 1.4
FULL_WITH_A_SENSOR = 0.95  # the room kept is for the largest sensor, so it holds a margin itself
LINK_CELLS, STORE_CELLS, LESSON_CELLS = 652, 218, 130
LUT_RAM_BITS = 1_024  # where blocks are large, a memory up to this size is made of LUTs


class Needs(NamedTuple):
    cells: int = 0
    blocks: int = 0  # of 4 kbit


@dataclass(frozen=True)
class Site:
    """Where a core goes: a board, and what shares its chip."""

    board: Board
    link: bool = True  # or else a lesson
    stage: Stage | None = None
    frozen: bool = False
    doubt: float = 0  # the share by which the core is taken to exceed its estimate
    unforeseen: Needs = field(
        default_factory=Needs
    )  # what the tools have found beyond the estimate

    @property
    def has_front_end(self) -> bool:
        return self.stage is not None and self.stage.has_running_state

    def must_save(self, design: Design) -> bool:
        """SPRAM powers up blank, and a sensor may have no host, so both need the flash store."""
        return design.in_spram or bool(self.board.room)

    def needs(self, design: Design, *, waste: bool = True) -> Needs:
        """A front end brings many small memories, so they `waste` much of a chip's large blocks."""
        chip, stage, terminal = self.board.chip, self.stage, design.terminal
        cells, blocks = design.costs.cells * (1 + self.doubt), design.costs.block_rams
        if stage:
            cells, blocks = cells + stage.cells_for(terminal.lanes), blocks + stage.block_rams
            terminal = replace(stage.terminal(terminal), acknowledged=stage.has_running_state)
        if self.link:
            shape, room = Shape(terminal, design.layout), self.board.room or Room(0, 0)
            rings = [Memory(8, 1 << n) for n in (shape.request_ring_bits, shape.reply_ring_bits)]
            blocks += _blocks(rings) + room.block_rams
            if waste and stage and self.has_front_end and (size := chip.block_kbits // 4) > 1:
                large = [m for m in design.costs.memories if m.width * m.depth > LUT_RAM_BITS]
                blocks = _blocks([*large, *rings], size) + size * ceil_div(stage.block_rams, 2)
                blocks += size * ceil_div(room.block_rams, 2)
            registers = terminal.sample_ports[0].width + shape.answer_bits + shape.word_bits
            cells += LINK_CELLS + registers + room.cells
            cells += STORE_CELLS * (bool(self.board.flash) and self.must_save(design))
        else:
            cells += LESSON_CELLS
        cells *= FAMILIES[chip.family].cells_per_ice40_cell
        return Needs(round(cells) + self.unforeseen.cells, blocks + self.unforeseen.blocks)

    def holds(self, design: Design, share: float = COMFORTABLE) -> bool:
        chip, (cells, blocks) = self.board.chip, self.needs(design, waste=share != HOPELESS)
        memory = blocks <= chip.small_blocks and design.costs.sprams <= chip.sprams
        return memory and cells <= share * chip.logic_cells

    def adapted(self, design: Design) -> Design:
        """With the chip's DSP blocks, and in block RAM where that is enough, since only that
        powers up trained by itself.
        """
        chip = self.board.chip
        if not self.frozen:
            short = self.needs(design.with_spram(False), waste=False).blocks > chip.small_blocks
            design = design.with_spram(short and chip.sprams > 0)
        return design.with_core(dsps=chip.dsps if FAMILIES[chip.family].uses_dsps else 0)

    def folded(self, design: Design, most_lanes: int) -> Design | None:
        """The design with as many lanes as fit, up to `most_lanes`."""
        for lanes in sorted({most_lanes, *(1 << n for n in range(8))}, reverse=True):
            with suppress(InputError):  # a kind may not take every number of lanes
                if 1 <= lanes <= most_lanes and self.holds(folded := in_lanes(design, lanes)):
                    return folded
        return None


def in_lanes(design: Design, lanes: int) -> Design:
    return design.with_core(stages=None).but(lanes=lanes)


def _blocks(memories: list[Memory], size: int = 1) -> int:
    """Of 4 kbit, where they come `size` at a time."""
    return size * sum(ceil_div(blocks_for(m.width, m.depth)[0], size) for m in memories)
