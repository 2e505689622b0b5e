"""What `tune` found, worded for a person."""

from typing import TYPE_CHECKING

from teachuse.cli.output import table
from teachuse.cli.summaries import quoted

if TYPE_CHECKING:
    from teachuse.jobs.tuning.search import Tuning


def of_tuning(done: "Tuning") -> str:
    best = done.preferred
    has_test, has_front_end = best.test is not None, bool(best.network.encoder.front_end)

    def score(value: float | None) -> str:
        return "" if value is None else f"{value:.4g}" if best.measure == "rmse" else f"{value:.1%}"

    header = ["", "model", "options", best.measure, *["test"] * has_test]
    header += [*["features"] * has_front_end, "cells", "state bytes", "RAMs", "MHz"]
    rows = [
        [
            number,
            c.model and c.model.name,
            " ".join(f"{name}={value}" for name, value in c.options.items() if name != "kind"),
            score(c.score),
            *[score(c.test)] * has_test,
            *[c.network.design.inputs] * has_front_end,
            f"{c.cells:,}",
            f"{c.network.design.layout.bytes:,}",
            c.build.get("block_rams", ""),
            f"{c.clock_mhz:g}",
            f"{c.samples_per_second:,.0f}",
        ]
        for number, c in enumerate(done.front, 1)
    ]
    how = "routed, not run on a board" if best.build else "estimated; --routes 8 would route them"
    whose = "the front end's and the core's" if has_front_end else "the core's"
    refused = len(done.refused)
    skipped = f"; {refused} did not fit or suit (front.json says why)" if refused else ""
    return "\n".join(
        [
            f"Searched    {len(done.candidates)} designs for the {done.board.title}{skipped}",
            *[f"Resumed     {done.reused} results were there already"] * bool(done.reused),
            f"Front       scored on {done.rows_scored} rows; cells are {whose}, {how}",
            "",
            table([*header, "samples/s"], rows, left=3),
            "",
            f"Saved       the models, front.csv and {done.plot.name} in {done.folder}",
            f"Preferred   number {done.front.index(best) + 1}, for {done.prefer}",
            f"To build it: teachuse build {quoted(best.model or done.folder)} "
            f"--board {done.board.name} -o fpga",
        ]
    )
