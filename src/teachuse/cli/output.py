"""Plain tables on stdout, and progress on stderr."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Self

from teachuse.progress import Progress


def printable(text: str) -> str:
    """The user's own text cannot steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def say_json(value: dict[str, Any]) -> None:
    print(json.dumps(value))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 0) -> str:
    """Columns are aligned right, but for the first `left`."""
    lines = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligned = (
        [
            c.ljust(w) if n < left else c.rjust(w)
            for n, (c, w) in enumerate(zip(line, widths, strict=True))
        ]
        for line in lines
    )
    return "\n".join("  " + "  ".join(cells).rstrip() for cells in aligned)


class Bar(Progress):
    """A progress bar on a terminal; elsewhere only the notes."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._task: Any = None

    def stage(self, what: str, total: int | None = None) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.start()
        else:
            self._bar.remove_task(self._task)
        self._task = self._bar.add_task(what, total=total)

    def advance(self, units: int) -> None:
        if self._bar:
            self._bar.advance(self._task, units)

    def note(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)

    def hide(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()
