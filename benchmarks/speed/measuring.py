"""Clocks, and Markdown tables."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
TEACHUSE = [sys.executable, "-m", "teachuse"]


def cpu() -> float:
    """Seconds used by this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_of_running_children() -> float:
    """With that of their own children, running or finished."""
    seconds = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def cpu_with_running_children() -> float:
    return cpu() + cpu_of_running_children()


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
