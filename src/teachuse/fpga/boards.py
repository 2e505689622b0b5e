"""The boards, as data. Pins come from amaranth-boards."""

from typing import Any

from teachuse.errors import InputError
from teachuse.fpga.board import ADAPTER, CHIPS, FIRMWARE, FT231X, FT2232H, Board, Flash, Pin, Pll

BAUD_RATES = sorted({*FT2232H, *FT231X, *ADAPTER, *FIRMWARE}, reverse=True)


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
        from teachuse.fpga.own_board import own_board

        return own_board(board)
    plain = {name.replace("-", ""): found for name, found in BOARDS.items()}
    if found := plain.get("".join(filter(str.isalnum, board.lower()))):
        return found
    raise InputError(
        f"there is no board {board!r}; choose from {', '.join(BOARDS)}, or give your own "
        "Amaranth platform as file.py:Class"
    )
