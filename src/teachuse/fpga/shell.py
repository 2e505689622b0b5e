"""The top level of a bitstream: a core's exported Verilog, joined to a board's pins."""

from collections.abc import Sequence
from typing import Any

from amaranth import (
    Cat,
    ClockSignal,
    Const,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.build import Pins, PinsN, Resource, Subsignal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from teachuse.errors import InputError
from teachuse.fpga.board import Board, Pin
from teachuse.fpga.clock import add_fast_clock
from teachuse.gateware.lesson import LessonPlayer
from teachuse.gateware.link.system import LinkSystem
from teachuse.gateware.terminal import Core
from teachuse.nets.base import Design

CORE, SYSTEM = "teachuse_core", "teachuse_system"


def _instance(module: str, ports: dict[str, tuple[bool, Any]]) -> Instance:
    wired = {
        f"{'i' if is_input else 'o'}_{name}": value for name, (is_input, value) in ports.items()
    }
    return Instance(module, i_clk=ClockSignal(), i_rst=ResetSignal(allow_reset_less=True), **wired)


class ExportedCore(Core):
    """Stands for the Verilog, so that the bitstream is built from the very text that users get."""

    def __init__(self, design: Design, *, frozen: bool) -> None:
        super().__init__(design, None, frozen=frozen)

    def elaborate(self, platform: object) -> Instance:
        return _instance(CORE, {p.name: (p.is_input, getattr(self, p.name)) for p in self.ports})


class _Pins:
    def __init__(self, m: Module, platform: Any) -> None:
        self._m, self._platform, self._requested = m, platform, {}

    def port(self, pin: Pin) -> Any:
        if pin[:2] not in self._requested:
            self._requested[pin[:2]] = self._platform.request(*pin[:2], dir="-")
        resource = self._requested[pin[:2]]
        return getattr(resource, pin[2], None) if len(pin) == 3 else resource

    def drive(self, pin: Pin, value: Value) -> None:
        self._m.submodules += (buffer := io.Buffer(io.Direction.Output, self.port(pin)))
        self._m.d.comb += buffer.o.eq(value)

    def read(self, pin: Pin) -> Value:
        self._m.submodules += (buffer := io.Buffer(io.Direction.Input, self.port(pin)))
        return buffer.i

    def light(self, leds: Sequence[Pin], values: Sequence[Value]) -> None:
        for led, value in zip(leds, values, strict=False):
            self.drive(led, value)

    def buttons(self, buttons: Sequence[Pin]) -> Value:
        levels = Signal(len(buttons), name="button_levels")
        if buttons:
            self._m.submodules += FFSynchronizer(Cat(map(self.read, buttons)), levels)
        return levels


class LessonShell(Elaboratable):
    def __init__(self, board: Board, player: LessonPlayer) -> None:
        self._board, self._player = board, player

    def elaborate(self, platform: Any) -> Module:
        m, board, player = Module(), self._board, self._player
        m.submodules.shell = player
        pins = _Pins(m, platform)
        pins.light(board.leds, [player.answer, player.teaching, *player.inputs])
        m.d.comb += player.buttons.eq(pins.buttons(board.input_buttons))
        m.d.comb += player.teach_button.eq(
            pins.buttons([board.teach_button] if board.teach_button else [])
        )
        return m


class LinkShell(Elaboratable):
    """`system` is converted apart, so that it is a module of its own in the netlist."""

    def __init__(self, board: Board, system: LinkSystem, *, fast: bool) -> None:
        self._board, self._system, self._fast = board, system, fast

    def elaborate(self, platform: Any) -> Module:
        m, board, system = Module(), self._board, self._system
        if self._fast:
            add_fast_clock(m, platform, board)
        members = system.signature.members
        ports = {name: Signal(len(getattr(system, name)), name=name) for name in members}
        m.submodules.shell = _instance(
            SYSTEM, {n: (members[n].flow.name == "In", s) for n, s in ports.items()}
        )
        pins = _Pins(m, platform)
        pins.light(board.leds, [ports["answer"], ports["teaching"]])
        m.d.comb += ports["buttons"].eq(pins.buttons(board.input_buttons))

        uart = "link_uart" if board.uart else "uart"
        if board.uart:
            rx, tx = Pins(board.uart[0], dir="i"), Pins(board.uart[1], dir="o")
            platform.add_resources([Resource(uart, 0, Subsignal("rx", rx), Subsignal("tx", tx))])
        elif (uart, 0) not in platform.resources:
            raise InputError(f"the {board.title} has no UART; name two pins with --uart RX,TX")
        m.d.comb += ports["rx"].eq(pins.read((uart, 0, "rx")))
        pins.drive((uart, 0, "tx"), ports["tx"])

        if system.options.slots and board.flash:
            flash = "link_flash" if board.flash.pins else "spi_flash_1x"
            if board.flash.pins:
                select, *others = board.flash.pins
                ways = zip(("clk", "copi", "cipo"), others, "ooi", strict=True)
                signals = [Subsignal(name, Pins(pin, dir=way)) for name, pin, way in ways]
                platform.add_resources(
                    [Resource(flash, 0, Subsignal("cs", PinsN(select, dir="o")), *signals)]
                )
            m.d.comb += ports["flash_cipo"].eq(pins.read((flash, 0, "cipo")))
            levels = {
                "cs": ports["flash_select"],
                "clk": ports["flash_clock"],
                "copi": ports["flash_copi"],
            }
            for name, level in (levels | {"wp": Const(0), "hold": Const(0)}).items():
                if pins.port((flash, 0, name)) is not None:
                    pins.drive((flash, 0, name), level)
        return m
