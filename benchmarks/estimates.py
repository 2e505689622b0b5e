"""Designs that an iCEstick refuses are changed as it advises, and routed. It exits with 1 if one
is refused again. The cores' estimated cells stand beside the routed ones.
"""

import sys
from tempfile import TemporaryDirectory
from typing import Any

from speed.measuring import heading, row

import teachuse
from teachuse.fpga.refusal import NoRoomError

BOARD = "icestick"
TOO_LARGE: list[tuple[str, dict[str, Any]]] = [
    ("perceptron", {"inputs": 9, "lanes": 4}),
    ("perceptron", {"inputs": 64, "lanes": 64}),
    ("perceptron", {"inputs": 784, "classes": 100}),
    ("tlu", {"inputs": 30, "outputs": 40}),
    ("tan", {"inputs": 6}),
    ("ntuple", {"inputs": 64, "tables": 4, "tuple_bits": 2, "classes": 40}),
    ("hebb", {"inputs": 9, "outputs": 40}),
    ("hopfield", {"inputs": 100}),
    ("art1", {"inputs": 900, "clusters": 64}),
    ("circuit", {"wiring": "th"}),  # which fills it, and may yet be placed
    ("detector", {"inputs": 4, "input_bits": 4, "distance": "largest"}),
]


def built(kind: str, options: dict[str, Any]) -> Any:
    options = dict(options)
    board = options.pop("board", BOARD)
    with TemporaryDirectory() as folder:
        return teachuse.build(teachuse.new(kind, **options), folder, board=board)


def options_in(way: str) -> dict[str, Any]:
    flags, values = way.split()[::2], way.split()[1::2]
    names = [flag.removeprefix("--").replace("-", "_") for flag in flags]
    return {name: int(v) if v.isdigit() else v for name, v in zip(names, values, strict=True)}


def follow(kind: str, options: dict[str, Any]) -> None:
    try:
        advice, build = "none: it fits", built(kind, options)
    except NoRoomError as error:
        advice = error.ways[0]
        try:
            build = built(kind, options | options_in(advice))
        except NoRoomError as again:
            sys.exit(f"{kind} {options} was advised {advice}, but {again}")
    estimate, routed = build.design.costs.cells, build.routed.core_cells
    row(
        f"{kind} {options}", advice, f"{estimate:,}", f"{routed:,}", f"{routed / estimate - 1:+.0%}"
    )


if __name__ == "__main__":
    heading("Advice, followed", "Design", "First advice", "Estimate", "Core cells", "Miss")
    for case in TOO_LARGE:
        follow(*case)
