"""The boards, as data. Pins come from amaranth-boards; capacities from Lattice's data sheets."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from teachuse.errors import InputError

Resource = tuple[str, int]


@dataclass(frozen=True)
class Chip:
    name: str
    logic_cells: int
    block_rams: int
    sprams: int
    dsps: int
    nextpnr: tuple[str, ...]


UP5K = Chip("iCE40UP5K", 5_280, 30, 4, 8, ("--up5k", "--package", "sg48"))
HX1K = Chip("iCE40HX1K", 1_280, 16, 0, 0, ("--hx1k", "--package", "tq144"))


@dataclass(frozen=True)
class Pll:
    """The board's clock × `feedback` must be 533 to 1,066 MHz; that is divided by 2^`shift`."""

    feedback: int
    shift: int


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    platform_path: str
    chip: Chip
    clock_mhz: float
    answer_led: Resource
    teach_led: Resource
    input_leds: tuple[Resource, ...]
    input_buttons: tuple[Resource, ...] = ()
    teach_button: Resource | None = None
    add_on: str | None = None  # the platform's attribute that lists further resources
    pll: Pll | None = None  # for cores that are built for a fast clock
    openfpgaloader: str = "ice40_generic"

    @property
    def fast_mhz(self) -> float:
        return (
            self.clock_mhz * self.pll.feedback / (1 << self.pll.shift)
            if self.pll
            else self.clock_mhz
        )

    def platform(self) -> Any:
        module, _, name = self.platform_path.partition(":")
        platform = getattr(import_module(f"amaranth_boards.{module}"), name)()
        if self.add_on:
            platform.add_resources(getattr(platform, self.add_on))
        return platform


BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            "iCEBreaker",
            "icebreaker:ICEBreakerPlatform",
            UP5K,
            12,
            answer_led=("led", 1),
            teach_led=("led", 0),
            input_leds=(("led", 3), ("led", 4), ("led", 5), ("led", 6), ("led", 2)),
            input_buttons=(("button", 1), ("button", 2), ("button", 3)),
            teach_button=("button", 0),
            add_on="break_off_pmod",
            pll=Pll(64, 4),
        ),
        Board(
            "icestick",
            "iCEstick",
            "icestick:ICEStickPlatform",
            HX1K,
            12,
            answer_led=("led", 4),
            teach_led=("led", 3),
            input_leds=(("led", 0), ("led", 1), ("led", 2)),
        ),
    )
}


def find_board(name: str) -> Board:
    if name.lower() not in BOARDS:
        raise InputError(f"there is no board {name!r}; choose from {', '.join(BOARDS)}")
    return BOARDS[name.lower()]
