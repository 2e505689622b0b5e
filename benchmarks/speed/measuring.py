"""Clocks, and Markdown tables."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
TEACHUSE = [sys.executable, "-m", "teachuse"]


def cpu() -> float:
    """Seconds used by this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(
    work: Callable[..., T], *arguments: Any, runs: int = 3, clock: Callable[[], float] = cpu
) -> tuple[float, T]:
    """The least time of some runs, and the last one's result."""
    seconds, results = [], []
    for _ in range(runs):
        start = clock()
        results = [work(*arguments)]
        seconds.append(clock() - start)
    return min(seconds), results[0]


def command(line: str) -> str:
    done = subprocess.run([*TEACHUSE, *line.split()], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"teachuse {line} failed: {done.stderr}")
    return done.stdout


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: str | float) -> None:
    texts = [cell if isinstance(cell, str) else figure(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def figure(number: float) -> str:
    """Two significant digits; timings hold no more."""
    return f"{float(f'{number:.2g}'):,.10g}"
