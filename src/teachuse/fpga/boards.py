"""The boards, as data. Pins come from amaranth-boards; capacities from the makers' data sheets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from teachuse.errors import InputError

Pin = tuple[str, int] | tuple[str, int, str]  # a platform's resource, and perhaps its subsignal


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    logic_cells: int
    block_rams: int
    block_kbits: int = 4
    sprams: int = 0
    dsps: int = 0

    @property
    def small_blocks(self) -> int:
        """Its block RAM in the iCE40's 4 kbit blocks, which designs are sized by."""
        return self.block_rams * (self.block_kbits // 4)


CHIPS = {
    chip.name: chip
    for chip in (
        Chip("iCE40UP5K", "ice40", 5_280, 30, sprams=4, dsps=8),
        Chip("iCE40HX1K", "ice40", 1_280, 16),
        Chip("iCE40LP1K", "ice40", 1_280, 16),
        Chip("iCE40HX4K", "ice40", 3_520, 20),
        Chip("iCE40HX8K", "ice40", 7_680, 32),
        Chip("iCE40LP8K", "ice40", 7_680, 32),
        Chip("LFE5U-12F", "ecp5", 12_000, 32, 18, dsps=28),
        Chip("LFE5U-25F", "ecp5", 24_000, 56, 18, dsps=28),
        Chip("LFE5U-45F", "ecp5", 44_000, 108, 18, dsps=72),
        Chip("LFE5U-85F", "ecp5", 84_000, 208, 18, dsps=156),
        Chip("GW1NR-9C", "gowin", 8_640, 26, 18, dsps=20),
    )
}

# The rates that each USB bridge can make exactly. An FT2232H divides 12 MHz, and an FT231X
# 3 MHz. Where a bridge is firmware or the user's own adapter, only common rates are assumed.
FT2232H = (12_000_000, 6_000_000, 4_000_000, 3_000_000, 2_000_000, 1_000_000)
FT231X = (3_000_000, 2_000_000, 1_000_000)
ADAPTER = (1_000_000, 115_200)
FIRMWARE = (115_200,)
BAUD_RATES = sorted({*FT2232H, *FT231X, *ADAPTER, *FIRMWARE}, reverse=True)


def baud_suits(clock_hz: int, baud: int) -> bool:
    """The UART needs four cycles a bit, or six if their number is not whole."""
    return baud > 0 and clock_hz >= baud * (6 if clock_hz % baud else 4)


@dataclass(frozen=True)
class Pll:
    """The board's clock × `feedback` must be 533 to 1,066 MHz; that is divided by 2^`shift`."""

    feedback: int
    shift: int


@dataclass(frozen=True)
class Flash:
    """An SPI flash that the FPGA can reach, and that erases 4 KiB sectors."""

    size: int
    first_free: int  # past the bitstream
    pins: tuple[str, str, str, str] | None = None  # select, clock, out, in; if not the platform's


ICEPROG = (("iceprog",), ("openFPGALoader", "-b", "ice40_generic"))


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    source: Any  # "module:Class" in amaranth-boards, or a function that makes the platform
    chip: Chip
    clock_mhz: float
    leds: tuple[Pin, ...]  # for the answer, for teaching, and then for the inputs
    bauds: tuple[int, ...]
    input_buttons: tuple[Pin, ...] = ()
    teach_button: Pin | None = None
    uart: tuple[str, str] | None = (
        None  # the FPGA's receiving and sending pins, if not the platform's
    )
    flash: Flash | None = None
    pll: Pll | None = None  # for cores that are built for a fast clock
    programmers: tuple[tuple[str, ...], ...] = ICEPROG
    add_on: str | None = None  # the platform's attribute that lists further resources
    settings: Mapping[str, Any] = field(default_factory=dict)  # attributes to set on the platform
    link_settings: Mapping[str, Any] = field(default_factory=dict)  # and when it has the link

    @property
    def fast_mhz(self) -> float:
        return self.clock_mhz * (self.pll.feedback / (1 << self.pll.shift) if self.pll else 1)

    def baud_at(self, clock_hz: int) -> int:
        return next(baud for baud in (*self.bauds, 9_600) if baud_suits(clock_hz, baud))

    def platform(self, *, link: bool = False) -> Any:
        make = self.source
        if isinstance(make, str):
            module, _, name = make.partition(":")
            make = getattr(import_module(f"amaranth_boards.{module}"), name)
        platform = make()
        if self.add_on:
            platform.add_resources(getattr(platform, self.add_on))
        for name, value in {**self.settings, **(self.link_settings if link else {})}.items():
            setattr(platform, name, value)
        return platform


def pins(name: str, *numbers: int) -> tuple[Pin, ...]:
    return tuple((name, number) for number in numbers)


_ROWS = (
    Board(
        "icebreaker",
        "iCEBreaker",
        "icebreaker:ICEBreakerPlatform",
        CHIPS["iCE40UP5K"],
        12,
        pins("led", 1, 0, 3, 4, 5, 6, 2),
        FT2232H,
        input_buttons=pins("button", 1, 2, 3),
        teach_button=("button", 0),
        flash=Flash(16 << 20, 128 << 10),
        pll=Pll(64, 4),
        add_on="break_off_pmod",
    ),
    Board(
        "icestick",
        "iCEstick",
        "icestick:ICEStickPlatform",
        CHIPS["iCE40HX1K"],
        12,
        pins("led", 4, 3, 0, 1, 2),
        FT2232H,
        flash=Flash(4 << 20, 64 << 10),
    ),
    Board(
        "hx8k",
        "iCE40-HX8K breakout",
        "ice40_hx8k_b_evn:ICE40HX8KBEVNPlatform",
        CHIPS["iCE40HX8K"],
        12,
        pins("led", *range(8)),
        FT2232H,
        flash=Flash(4 << 20, 192 << 10),
    ),
    Board(
        "icesugar",
        "iCESugar",
        "icesugar:ICESugarPlatform",
        CHIPS["iCE40UP5K"],
        12,
        pins("led", 1, 0, 2),
        FIRMWARE,
        flash=Flash(8 << 20, 128 << 10),
        pll=Pll(64, 4),
        programmers=(("icesprog",),),
    ),
    Board(
        "goboard",
        "Go Board",
        "nandland_go:NandlandGoPlatform",
        CHIPS["iCE40HX1K"],
        25,
        pins("led", 3, 2, 0, 1),
        FT2232H,
        input_buttons=pins("button", 0, 1, 2),
        teach_button=("button", 3),
    ),
    Board(
        "upduino",
        "UPduino v3",
        "upduino_v3:UpduinoV3Platform",
        CHIPS["iCE40UP5K"],
        12,
        tuple(("rgb_led", 0, colour) for colour in "grb"),
        ADAPTER,
        uart=("2", "46"),
        flash=Flash(4 << 20, 128 << 10, ("16", "15", "14", "17")),
        settings={"hfosc_div": 2},
        # The chip's own oscillator is only good to 10%, which is too loose for a UART.
        link_settings={"default_clk": "clk12"},
    ),
    Board(
        "tinyfpga-bx",
        "TinyFPGA BX",
        "tinyfpga_bx:TinyFPGABXPlatform",
        CHIPS["iCE40LP8K"],
        16,
        pins("led", 0),
        ADAPTER,
        uart=("A2", "A1"),
        programmers=(("tinyprog", "-p"),),
    ),
    Board(
        "ulx3s",
        "ULX3S",
        "ulx3s:ULX3S_12F_Platform",
        CHIPS["LFE5U-12F"],
        25,
        pins("led", *range(8)),
        FT231X,
        input_buttons=pins("button", 4, 3, 5),
        teach_button=("button", 0),
        programmers=(("openFPGALoader", "-b", "ulx3s", "-f"),),
    ),
    Board(
        "tangnano9k",
        "Tang Nano 9K",
        "tang_nano_9k:TangNano9kPlatform",
        CHIPS["GW1NR-9C"],
        27,
        pins("led", *range(6)),
        FIRMWARE,
        input_buttons=pins("button", 0, 1),
        programmers=(("openFPGALoader", "-b", "tangnano9k", "-f"),),
    ),
)
BOARDS = {board.name: board for board in _ROWS}


def find_board(board: Any) -> Board:
    """By name; or an Amaranth platform, as a class, as module:Class or as file.py:Class."""
    if isinstance(board, Board):
        return board
    if not isinstance(board, str) or ":" in board:
        return import_module("teachuse.fpga.own_board").own_board(board)
    plain = {name.replace("-", ""): found for name, found in BOARDS.items()}
    if found := plain.get("".join(filter(str.isalnum, board.lower()))):
        return found
    raise InputError(
        f"there is no board {board!r}; choose from {', '.join(BOARDS)}, or give your own "
        "Amaranth platform as file.py:Class"
    )
