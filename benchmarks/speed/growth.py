"""How the time and memory of `train` and `predict` grow with the rows, inputs and classes."""

import tracemalloc
from dataclasses import replace
from typing import Any

from inputs import Case
from measuring import figure, heading, row, timed

import teachuse
from teachuse.errors import InputError
from teachuse.nets import KINDS

BASE = {"rows": 1_000, "inputs": 24, "classes": 3}
FIXED_SIZE: dict[str, dict[str, Any]] = {"ntuple": {"tables": 16}}  # or it grows with the rows


def cost(case: Case) -> tuple[float, float]:
    """Seconds, and the peak of allocated bytes. Tracing is slow, so it has a run of its own."""
    table, options = case.table(), case.options() | FIXED_SIZE.get(case.kind, {})

    def work() -> None:
        teachuse.predict(teachuse.train(table, **options).network, table)

    seconds = timed(work, runs=2)[0]
    tracemalloc.start()
    try:
        work()
        return seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def main() -> None:
    tenfold = [f"10 × the {what}" for what in BASE]
    heading("Growth in time; and in memory", "Kind", "Seconds; MiB", *tenfold)
    for kind in KINDS:
        base = Case(kind, **BASE)
        seconds, peak = cost(base)
        cells = [f"{figure(seconds)}; {figure(peak / 2**20)}"]
        for what, size in BASE.items():
            try:
                longer, higher = cost(replace(base, **{what: 10 * size}))
                cells.append(f"{longer / seconds:.1f}×; {higher / peak:.1f}×")
            except InputError as error:
                cells.append(f"refused: {error}")
        row(kind, *cells)
