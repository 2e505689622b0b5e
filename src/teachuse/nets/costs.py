"""What a core costs: cycles, logic cells and memories."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Generic, TypeVar

from teachuse.errors import InputError
from teachuse.interface.fixed import ceil_div
from teachuse.interface.ice40 import (
    SHIFT_REGISTER_BITS,
    blocks_for,
    is_made_of_flip_flops,
    sprams_for,
)
from teachuse.interface.state import State

if TYPE_CHECKING:
    from teachuse.nets.base import Design

_Design = TypeVar("_Design", bound="Design")

REGISTER_NS, ADDING_NS, COMPARING_NS = 2.0, 4.5, 7.5  # on an iCE40 HX, routed
MAX_STAGES = 64


@dataclass(frozen=True)
class CoreOptions:
    """How one export or build makes a design's core. They change no answer, and are never saved."""

    stages: int | None = None  # of frozen logic
    dsps: int = 0  # multiplier blocks that it may use

    def __post_init__(self) -> None:
        stages = self.stages
        if stages is not None and not (isinstance(stages, Integral) and 0 < stages <= MAX_STAGES):
            raise InputError(f"--stages is {stages!r}, but it should be from 1 to {MAX_STAGES}")


@dataclass(frozen=True)
class Timing:
    """Clock cycles, with samples offered back to back and answers taken at once."""

    use: int  # between answers
    teach: int  # between answers, at worst
    latency: int  # from a use's first beat to its answer


@dataclass(frozen=True)
class Depth:
    """Of a frozen core's logic."""

    levels: int
    stages: int  # by default
    compares: bool = False

    def stages_at(self, mhz: float | None) -> int:
        if mhz is None:
            return self.stages
        level_ns = COMPARING_NS if self.compares else ADDING_NS
        most = int(1_000 / (REGISTER_NS + level_ns))
        if not 0 < mhz <= most:
            raise InputError(
                f"--clock is {mhz:g} MHz, but it can be above 0 and up to {most}. For a faster "
                f"chip, --stages {self.levels} is the deepest pipeline that helps."
            )
        levels_a_stage = min((1_000 / mhz - REGISTER_NS) / level_ns, self.levels)
        return ceil_div(self.levels, int(levels_a_stage))


@dataclass(frozen=True)
class Memory:
    width: int
    depth: int
    spram: bool = False


class Costs(ABC, Generic[_Design]):
    """Estimates of what a design's core takes on an iCE40, made without synthesis."""

    is_pipelined = False  # built for a board's fast clock

    def __init__(self, design: _Design) -> None:
        self.design = design

    @property
    @abstractmethod
    def cells(self) -> int:
        """Logic cells, within a factor of two."""

    @property
    def memories(self) -> list[Memory]:
        """RAMs and ROMs."""
        d = self.design
        if not d.in_ram:
            return []
        sample = Memory(d.lane_count * d.input_bits, d.terminal.beats)
        kept = [sample] if sample.width * sample.depth > SHIFT_REGISTER_BITS else []
        return [*(Memory(r.lanes * r.word.bits, r.lines) for r in d.layout.regions), *kept]

    @property
    def shallow_memory_cells(self) -> int:
        """A memory of few lines gets no block, but a flip-flop and a multiplexer for each bit."""
        shallow = [m for m in self.memories if is_made_of_flip_flops(m.width, m.depth)]
        return sum(m.width * m.depth for m in shallow) * 3 // 2

    @property
    def block_rams(self) -> int:
        return sum(blocks_for(m.width, m.depth)[0] for m in self.memories if not m.spram)

    @property
    def sprams(self) -> int:
        return sum(sprams_for(m.width, m.depth) for m in self.memories if m.spram)

    def logic_cells(self, state: State | None = None) -> int | None:
        """What `state` takes when frozen into plain logic, if the kind has that form."""
        return None
