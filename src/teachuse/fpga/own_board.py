"""A board's row, worked out from the user's own Amaranth platform."""

from typing import Any

from teachuse.errors import InputError
from teachuse.fpga.board import ADAPTER, CHIPS, Board, Pin
from teachuse.nets.own import load_code


def _platform_class(given: Any) -> Any:
    if not isinstance(given, str):
        return given if callable(given) else type(given)
    place, _, name = given.rpartition(":")
    if (found := getattr(load_code(place), name, None)) is None:
        raise InputError(f"{place} has no platform called {name!r}")
    return found


def own_board(given: Any) -> Board:
    make = _platform_class(given)
    platform, title = make(), make.__name__
    device = getattr(platform, "device", None)
    chip = CHIPS.get(device or "") or CHIPS.get(getattr(platform, "family", ""))
    if chip is None:
        raise InputError(f"{title}'s chip, {device}, is not one of {', '.join(CHIPS)}")
    if platform.default_clk is None:
        raise InputError(f"{title} has no default_clk; give it one")

    def every(name: str) -> tuple[Pin, ...]:
        return tuple(sorted(key for key in platform.resources if key[0] == name))

    buttons = every("button")
    return Board(
        title,
        title,
        make,
        chip,
        platform.default_clk_frequency / 1e6,
        every("led"),
        ADAPTER[1:],
        input_buttons=buttons[1:],
        teach_button=buttons[0] if len(buttons) > 1 else None,
        programmers=(),
    )
