"""A core on a board: its top level, routed with the best clock and flash store that it meets.

A near miss of the clock gets more placements. A hold violation that nextpnr reports is checked
again, since some on a Gowin are false (YosysHQ/nextpnr, issue 1803); a true one gets more
placements, and is then an error.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from amaranth.back import rtlil  # pyright: ignore[reportAttributeAccessIssue]

from teachuse.devices.board.manifest import SYSTEM
from teachuse.errors import FitError, InputError
from teachuse.export.module import Module
from teachuse.fpga.board import Board
from teachuse.fpga.fit import has_room_for_store, is_short_of_blocks
from teachuse.fpga.lessons import lesson_player
from teachuse.fpga.needs import Needs, Site
from teachuse.fpga.refusal import NoRoomError
from teachuse.fpga.roms import roms_of
from teachuse.fpga.shell import CORE, ExportedCore, LessonShell, LinkShell
from teachuse.fpga.toolchain import Flow, Routed, TooLargeError
from teachuse.fpga.wiring import Wiring
from teachuse.gateware.link.system import LinkOptions, LinkSystem
from teachuse.gateware.stage import for_link
from teachuse.gateware.standalone.fittings import Fittings
from teachuse.gateware.standalone.system import SensorSystem
from teachuse.interface.bridges import baud_suits
from teachuse.interface.protocol import Shape, Slots, board_identity
from teachuse.interface.state import fingerprint
from teachuse.interface.stream import Samples
from teachuse.progress import Progress


@dataclass(frozen=True)
class Attempt:
    flow: Flow
    slots: Slots | None  # None without the flash store
    baud: int | None  # None without the link
    system: LinkSystem | None = None


@dataclass(frozen=True, eq=False)
class TopLevel:
    """The core behind the serial link, or else behind a player of the `lesson`."""

    module: Module
    board: Board
    lesson: Samples | None
    pace: float | None
    baud: int | None
    notes: list[str]
    fittings: Fittings | None = None  # with a sensor
    wiring: Wiring | None = None

    @cached_property
    def verilog(self) -> str:
        return self.module.verilog()

    def route(self, work: Path, progress: Progress) -> tuple[Attempt, Routed]:
        """Drops the flash store if the design is too large, and the PLL if it fails timing."""
        design, board, link = self.module.design, self.board, self.lesson is None
        learns_by_link = link and not self.module.frozen
        is_fast = design.costs.is_pipelined and link and not self.module.front_end
        mhz = board.fast_mhz if is_fast else board.clock_mhz
        slots = self.slots() if learns_by_link else None
        progress.stage("Writing Verilog")
        while True:
            attempt = self._attempt(mhz, slots)
            try:
                routed = attempt.flow.run(work, progress)
            except TooLargeError as error:
                if not slots or design.in_spram or self.fittings:
                    site = Site(board, link, self.module.stage, self.module.frozen)
                    counted = Needs(error.cells, error.block_rams * (board.chip.block_kbits // 4))
                    raise NoRoomError(design, site, counted) from None
                slots = None
                continue
            if routed.fmax_mhz >= mhz:
                break
            self.notes.append(f"It reached only {routed.fmax_mhz:g} MHz, not {mhz:g}.")
            if mhz == board.clock_mhz:
                raise FitError(
                    f"the routed design misses the {board.title}'s clock. {self.notes[-1]} "
                    "Use fewer --lanes, or narrower inputs or weights."
                )
            mhz = board.clock_mhz
        if learns_by_link and not slots:
            self._note_no_store()
        return attempt, routed

    def _attempt(self, mhz: float, slots: Slots | None) -> Attempt:
        module, board, parts, baud = self.module, self.board, {"core.v": self.verilog}, None
        system = None
        if self.lesson is None:
            system = self.system(mhz, slots)
            parts["system.il"] = rtlil.convert(system, name=SYSTEM, emit_src=False)
            top = LinkShell(board, system, fast=mhz != board.clock_mhz, wired=self.wiring)
            baud = system.options.baud
        else:
            player = lesson_player(module, self.lesson, board, self.pace, self.notes)
            top = LessonShell(board, player)
        platform, roms = board.platform(link=self.lesson is None), roms_of(module.network_part)
        names = [rom.module for rom in roms]
        names += [module.front_end_name, module.network_part.name] if module.front_end else []
        tight = bool(self.fittings) and is_short_of_blocks(module.design, board, module.stage)
        flow = Flow.of(
            platform, board.chip.family, top, parts, module.name, mhz, names, saves_blocks=tight
        )
        return Attempt(flow, slots, baud, system)

    def system(self, mhz: float, slots: Slots | None, core_name: str = CORE) -> LinkSystem:
        module, design, clock_hz = self.module, self.module.design, round(mhz * 1e6)
        usual = self.board.baud_at(clock_hz)
        if self.baud is not None and not baud_suits(clock_hz, self.baud):
            raise InputError(f"--baud {self.baud} does not suit a {mhz:g} MHz clock; {usual} does")
        options = LinkOptions(
            board_identity(design.identity, module.stage, design.lane_count),
            clock_hz,
            self.baud or usual,
            slots,
            design.in_spram,
            len(self.board.input_buttons),
            fingerprint(module.state) if module.frozen else 0,
        )
        top, extra = module.terminal, module.stage_ports
        core = ExportedCore(design, frozen=module.frozen, extra=extra, terminal=top)
        core.module_name = core_name
        if self.fittings:
            return SensorSystem(core, options, self.fittings)
        return LinkSystem(for_link(core, module.stage), options)

    def slots(self) -> Slots | None:
        design, flash = self.module.design, self.board.flash
        if not flash or not has_room_for_store(design, self.board, self.module.stage):
            return None
        shape = Shape(design.terminal, design.layout)
        slots = Slots.of(shape, flash.first_free, self.module.identity, self.module.intended_state)
        return slots if slots.end <= flash.size else None

    def _note_no_store(self) -> None:
        flash, notes = self.board.flash, self.notes
        why = "there is no room for it" if flash else "this board's flash is not supported"
        notes.append(f"It has no flash store ({why}), so what it learns is lost at power-off.")
        if self.module.state_file_name:
            notes.append("Its SPRAM powers up blank: load it with `teachuse predict --use model`.")
