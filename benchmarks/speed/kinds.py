"""Every kind through the library and the command line, on a small table and a large one."""

from functools import partial

from inputs import Case
from measuring import command, heading, row, timed

import teachuse
from teachuse.nets import KINDS

SMALL, LARGE = (100, 16, 3), (10_000, 64, 10)


def library(case: Case) -> list[float]:
    table = case.table()
    train, training = timed(partial(teachuse.train, table, **case.options()), runs=2)
    return [train, timed(teachuse.predict, training.network, table, runs=2)[0]]


def command_line(case: Case) -> list[float]:
    case.write("rows.csv")
    flags = " ".join(f"--{name} {value}" for name, value in case.options().items())
    lines = f"train rows.csv -o m.json {flags}", "predict m.json rows.csv"
    return [timed(command, line, runs=1)[0] for line in lines]


def main() -> None:
    ways = [f"{way}, {size}" for way in ("Library", "CLI") for size in ("small", "large")]
    heading("Seconds to train for two epochs; and to predict", "Kind", *ways)
    for kind in KINDS:
        small, large = Case(kind, *SMALL), Case(kind, *LARGE)
        found = [library(small), library(large), command_line(small), command_line(large)]
        row(kind, *(f"{train:.2f}; {predict:.3f}" for train, predict in found))
