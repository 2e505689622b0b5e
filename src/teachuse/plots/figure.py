"""The figure that every plot draws on, and its file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teachuse.errors import InputError
from teachuse.files import PathLike, check_output, write_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Lines differ in dashes and markers as well as colour, so they can be told apart in grey.
LINES: tuple[dict[str, Any], ...] = (
    {"color": "#0072b2", "linestyle": "-", "marker": "o"},
    {"color": "#d55e00", "linestyle": "--", "marker": "x"},
    {"color": "#009e73", "linestyle": "-.", "marker": "s"},
)
REFERENCE: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 1.2}

_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in the user's names stays a $
    "svg.hashsalt": "teachuse",  # with no date, the same numbers give the same bytes
    "svg.fonttype": "none",
}
_METADATA: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}}


def check_plot(file: PathLike, *inputs: PathLike | None) -> None:
    """Refuse a file that cannot be written, before any long work."""
    if Path(file).suffix.lower() not in _METADATA:
        raise InputError(f"--plot is {file}, but its name should end in .png or .svg")
    try:
        check_output(Path(file), *inputs)
    except InputError as error:
        raise InputError(str(error).replace(" -o", " --plot")) from None


@contextmanager
def figure(file: PathLike, inches: tuple[float, float] = (6.4, 4.2)) -> Iterator["Figure"]:
    """Draw inside the block; the file is written at its end. It needs no display."""
    from matplotlib import style
    from matplotlib.figure import Figure

    check_plot(file)
    suffix, picture = Path(file).suffix.lower(), io.BytesIO()
    with style.context(["default", _STYLE]):
        drawn = Figure(figsize=inches, layout="constrained")
        yield drawn
        drawn.savefig(picture, format=suffix[1:], dpi=150, metadata=_METADATA[suffix])
    write_files({Path(file): picture.getvalue()})
