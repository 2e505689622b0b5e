"""The front of a search: the score against size, and against speed."""

import io
from typing import Any

from teachuse.plots.figure import canvas

_MARKS = (("o", "#0072b2"), ("s", "#d55e00"), ("^", "#009e73"), ("D", "#cc79a7"), ("v", "black"))
_AXES = {"cells": "logic cells in the core", "samples_per_second": "inferences per second"}
_SENSOR_AXES = {
    "cells": "logic cells in the front end and the core",
    "samples_per_second": "the sensor's samples per second, at most",
}


def front_png(report: dict[str, Any], board: str) -> bytes:
    """`report` is what `tune --json` prints. Points are numbered as the table's rows are."""
    from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

    measure = report["measure"]
    front, candidates = (
        [entry | {"cells": entry["core_cells"] + (entry["front_end_cells"] or 0)} for entry in part]
        for part in (report["front"], report["candidates"])
    )
    titles = _SENSOR_AXES if front[0]["front_end_cells"] else _AXES
    key, scale = f"validation_{measure}", 1 if measure == "rmse" else 100
    kinds = list(dict.fromkeys(entry["kind"] for entry in (*front, *candidates)))
    picture = io.BytesIO()
    with canvas(picture, ".png", (9.6, 4.6)) as drawn:
        panels = drawn.subplots(1, 2, sharey=True)
        for axes, (across, title) in zip(panels, titles.items(), strict=True):
            for n, kind in enumerate(kinds):
                marker, colour = _MARKS[n % len(_MARKS)]
                for entries, style in (
                    (candidates, {"s": 14, "facecolors": "none", "alpha": 0.45}),
                    (front, {"s": 55, "facecolors": colour}),
                ):
                    own = [entry for entry in entries if entry["kind"] == kind]
                    axes.scatter(
                        [entry[across] for entry in own],
                        [scale * entry[key] for entry in own],
                        marker=marker,
                        edgecolors=colour,
                        label=kind if entries is front and axes is panels[0] else None,
                        **style,
                    )
            for number, entry in enumerate(front, 1):
                spot = entry[across], scale * entry[key]
                offset = (0, 9 if number % 2 else -10)  # by turns, as neighbours are often close
                style = {"ha": "center", "va": "center", "size": 8, "textcoords": "offset points"}
                axes.annotate(str(number), spot, offset, **style)
            axes.set(xscale="log", xlabel=title)
            low, high = axes.get_xlim()
            if high < 4 * low:
                axes.xaxis.set_major_locator(MaxNLocator(6))
            elif across == "cells":
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid()
            axes.set_axisbelow(True)
        name = "RMS error" if measure == "rmse" else f"{measure} (%)"
        panels[0].set_ylabel(f"{name} on {report['rows_scored']} rows")
        how = "routed" if front[0]["routed"] else "estimated"
        drawn.suptitle(f"The front on the {board} (filled: {how}; hollow: all, estimated)")
        drawn.legend(loc="outside lower center", ncols=len(kinds))
    return picture.getvalue()
