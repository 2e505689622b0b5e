"""The top level of a bitstream: a core's exported Verilog, joined to a board's pins."""

from typing import Any

from amaranth import Cat, ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal, Value
from amaranth.build import Attrs, Pins, Resource, Subsignal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from teachuse.fpga.boards import Board
from teachuse.fpga.clock import add_fast_clock
from teachuse.gateware.lesson import LessonPlayer
from teachuse.gateware.scan import ScanChain
from teachuse.gateware.terminal import Core
from teachuse.nets.base import Design

CORE = "teachuse_core"
SCAN_PINS = {"shift": "1", "apply": "2", "data_in": "3", "data_out": "4"}  # of the first PMOD


class ExportedCore(Core):
    """Stands for the Verilog, so that the bitstream is built from the very text that users get."""

    def __init__(self, design: Design, *, frozen: bool) -> None:
        super().__init__(design.terminal, design.layout, design.layout.blank(), frozen=frozen)

    def elaborate(self, platform: object) -> Instance:
        ports = {
            f"{'i' if p.is_input else 'o'}_{p.name}": getattr(self, p.name) for p in self.ports
        }
        return Instance(CORE, i_clk=ClockSignal(), i_rst=ResetSignal(), **ports)


def _drive(m: Module, port: Any, value: Value) -> None:
    m.submodules += (buffer := io.Buffer(io.Direction.Output, port))
    m.d.comb += buffer.o.eq(value)


def _sense(m: Module, port: Any) -> Signal:
    level = Signal()
    m.submodules += (buffer := io.Buffer(io.Direction.Input, port))
    m.submodules += FFSynchronizer(buffer.i, level)
    return level


class LessonShell(Elaboratable):
    def __init__(self, board: Board, player: LessonPlayer) -> None:
        self._board, self._player = board, player

    def elaborate(self, platform: Any) -> Module:
        m, board, player = Module(), self._board, self._player
        m.submodules.shell = player
        lights = {board.answer_led: player.answer, board.teach_led: player.teaching}
        for led, value in (
            lights | dict(zip(board.input_leds, player.inputs, strict=True))
        ).items():
            _drive(m, platform.request(*led, dir="-"), value)
        if board.teach_button:
            buttons = (*board.input_buttons, board.teach_button)
            levels = [_sense(m, platform.request(*button, dir="-")) for button in buttons]
            m.d.comb += Cat(player.buttons, player.teach_button).eq(Cat(levels))
        return m


class ScanShell(Elaboratable):
    def __init__(self, board: Board, core: Core, *, fast: bool) -> None:
        self._board, self._core, self._fast = board, core, fast

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self._fast:
            add_fast_clock(m, platform, self._board)
        m.submodules.shell = chain = ScanChain(self._core)
        signals = [
            Subsignal(name, Pins(pin, dir="o" if name == "data_out" else "i", conn=("pmod", 0)))
            for name, pin in SCAN_PINS.items()
        ]
        platform.add_resources([Resource("scan", 0, *signals, Attrs(IO_STANDARD="SB_LVCMOS"))])
        pins = platform.request("scan", 0, dir="-")
        for name in ("shift", "apply", "data_in"):
            m.d.comb += getattr(chain, name).eq(_sense(m, getattr(pins, name)))
        _drive(m, pins.data_out, chain.data_out)
        return m
