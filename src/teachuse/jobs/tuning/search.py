"""`tune`: train many designs, route the most promising, and keep the front."""

import hashlib
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from teachuse import nets
from teachuse.errors import FitError, InputError, Noted, worded
from teachuse.fpga.board import Board
from teachuse.fpga.boards import find_board
from teachuse.fpga.fit import budget_for, fitted_to
from teachuse.interface.options import TrainOptions
from teachuse.jobs.csv_output import write_columns
from teachuse.jobs.front_ends import is_recording
from teachuse.jobs.tuning import trials
from teachuse.jobs.tuning.front import AIMS, Candidate, front_of, preferred, spread_over
from teachuse.jobs.tuning.trials import Result, Shared
from teachuse.jobs.tuning.workers import Workers
from teachuse.plots.front import front_png
from teachuse.progress import SILENT, Progress
from teachuse.tables.read import Data, read_table
from teachuse.util.files import PathLike, check_files, check_output, paths_among, write_files

USUAL_KINDS = ("perceptron", "nearest", "ntuple", "mlp", "adaline")
ROUTES = 8
FEATURES, USUAL_FEATURES = (128, 64, 32, 16), 64  # the most of a front end's


@dataclass(frozen=True, eq=False)
class Tuning(Noted):
    board: Board
    folder: Path
    front: list[Candidate]  # the best score first
    candidates: list[Candidate]  # every design and count of lanes, as estimated
    rows_scored: str
    refused: list[dict[str, Any]]
    ran: int
    reused: int  # pieces of work that an earlier run had done
    notes: list[str]
    prefer: str

    @property
    def preferred(self) -> Candidate:
        return preferred(self.front, self.prefer)

    @property
    def plot(self) -> Path:
        return self.folder / "front.png"

    def to_dict(self) -> dict[str, Any]:
        return {
            "board": self.board.name,
            "measure": self.front[0].measure,
            "rows_scored": self.rows_scored,
            "front": [candidate.to_dict() for candidate in self.front],
            "preferred": str(self.preferred.model),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "refused": self.refused,
            "plot": str(self.plot),
            "ran": self.ran,
            "reused": self.reused,
            "notes": self.notes,
        }


def tune(
    data: Data,
    output: PathLike,
    *,
    board: str = "icebreaker",
    kinds: Sequence[str] = (),
    routes: int = ROUTES,
    prefer: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    test: Data | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    skip_broken: bool = False,
    force: bool = False,
    progress: Progress = SILENT,
    **options: Any,
) -> Tuning:
    """`options` go to every `train`, as `target=` or `seed=` do. A `test` table decides nothing.

    `prefer` chooses among the results, and leaves the training as it is.
    With no `routes`, cells and clocks are estimates. Run again, it goes on where it stopped.
    """
    folder, chosen = Path(output), find_board(board)
    check_output(folder, folder=True)
    check_files([folder / f"front.{suffix}" for suffix in ("json", "csv", "png")], force)
    if missing := [path for path in paths_among(test) if not path.exists()]:
        raise InputError(f"cannot read {missing[0]}: there is no such file. Check the path.")
    if routes < 0:
        raise InputError(f"--routes is {routes}, but it should be 0 or more")
    if (prefer := prefer or AIMS[0]) not in AIMS:
        raise InputError(f"--prefer is {prefer!r}, but it should be accuracy, size or speed")
    options = {name: value for name, value in options.items() if value is not None}
    asked = TrainOptions.of(**options)
    variants = [
        {"kind": kind, **variant}
        for kind in dict.fromkeys(kind.lower() for kind in kinds or USUAL_KINDS)
        for variant in nets.design_class(kind).recipe().variants(budget_for(chosen))
    ]
    progress.stage("Reading")
    target = options.get("target")
    table = read_table(data, header=header, sheet=sheet, skip_broken=skip_broken, target=target)
    notes = list(table.notes)
    if is_recording(table, asked) and not asked.features:
        variants = _with_front_ends(variants)

    with Workers(folder / "work", jobs, scheduler) as workers:
        workers.callback(trials.findings_for.cache_clear)
        shared = Shared.of(table, options | {"board": board})
        pieces = [(shared, variant) for variant in variants]
        results = workers.run(trials.trained, pieces, "Training", progress)
        if test is not None:
            results = _tested(results, test, skip_broken, notes)
        candidates, refused = _candidates(variants, results, chosen)
        front = front_of(candidates)
        if routes:
            front = _routed(candidates, routes, prefer, board, workers, refused, progress)

    refused = [entry | {"why": worded(entry["why"])} for entry in refused]
    named = [replace(c, model=folder / _file_name(c)) for c in front]
    rows = next(result["rows"] for result in results if "rows" in result)
    work = workers.ran, workers.reused
    done = Tuning(chosen, folder, named, candidates, rows, refused, *work, notes, prefer)
    files = {c.model: c.network.to_json() for c in named if c.model}
    report = json.dumps(done.to_dict(), indent=1) + "\n"
    tables = {folder / "front.json": report, folder / "front.csv": _as_csv(named)}
    write_files({**files, **tables, done.plot: front_png(done.to_dict(), chosen.title)}, force)
    return done


def _with_front_ends(variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each kind as it usually is at every size, and its other variants at one.

    Those that share a front end are side by side, so that it runs once for all of them.
    """
    usual = [variant for variant in variants if len(variant) == 1]
    return usual + [
        variant | {"features": most}
        for most in FEATURES
        for variant in (variants if most == USUAL_FEATURES else usual)
    ]


def _tested(results: list[Result], test: Data, skip_broken: bool, notes: list[str]) -> list[Result]:
    """Later rows are read through a model's encoder, and here, where their file is."""
    tested, remarks, front, rows = [], [], None, None
    for result in results:
        if result.get("score") is None:
            tested.append(result)
            continue
        network = trials.network_from(result["model"])
        design, encoder = network.design, network.encoder
        read = encoder.read_recordings if encoder.front_end else encoder.read
        test = read(test, skip_broken=skip_broken)  # a table from now on, so read once
        if rows is None or front != encoder.front_end or not front:
            front, rows = encoder.front_end, encoder.read(test)
        codes, y_true = network.task.test_rows(rows, design.x, remarks)
        scores = network.task.scores(codes, y_true, design.model(network.state).use(codes))
        tested.append(result | {"test": getattr(scores, result["measure"])})
    notes += (f"in the test rows, {remark}" for remark in dict.fromkeys(remarks))
    return tested


def _candidates(
    variants: list[dict[str, Any]], results: list[Result], board: Board
) -> tuple[list[Candidate], list[dict[str, Any]]]:
    """Different metrics cannot be compared, so the first that is found is used for all."""
    measure = next((r["measure"] for r in results if r.get("score") is not None), None)
    found: dict[tuple[str, int, str], Candidate] = {}
    refused = []
    for variant, result in zip(variants, results, strict=True):
        if result.get("score") is None or result["measure"] != measure:
            why = result.get("refused") or f"it has no {measure or 'score'}; check --target"
            refused.append({"options": variant, "why": why})
            continue
        for candidate in _with_each_lanes(variant, result, board):
            design, front = candidate.network.design, candidate.network.encoder.front_end
            stage = repr(front and front.stage.parameters())
            found.setdefault((design.identity, design.lane_count, stage), candidate)
    if not found:
        fits_nowhere = any(result.get("is_input") is False for result in results)
        whys = [r["refused"] for r in results if r.get("is_input") is (not fits_nowhere)]
        raise (FitError if fits_nowhere else InputError)(whys[0] if whys else refused[0]["why"])
    return list(found.values()), refused


def _with_each_lanes(variant: dict[str, Any], result: Result, board: Board) -> Iterator[Candidate]:
    """Lanes change no answer, so one training serves for all of them."""
    network = trials.network_from(result["model"])
    inputs, front = network.design.inputs, network.encoder.front_end
    stage = front.stage if front else None  # its buffer was sized for a single lane
    for lanes in sorted({network.design.lane_count, inputs, *(1 << n for n in range(7))}):
        with suppress(InputError, FitError):
            design = fitted_to(network.design.but(lanes=lanes), board, surely=True, stage=stage)
            is_fast = design.costs.is_pipelined and not stage
            yield Candidate(
                replace(network, design=design.with_core(dsps=0)),
                variant | {"lanes": lanes},
                *(result[key] for key in ("measure", "score", "test")),
                cells=design.costs.cells + (stage.cells if stage else 0),
                clock_mhz=board.fast_mhz if is_fast else board.clock_mhz,
            )


def _routed(
    candidates: list[Candidate],
    routes: int,
    prefer: str,
    board: str,
    workers: Workers,
    refused: list[dict[str, Any]],
    progress: Progress,
) -> list[Candidate]:
    """One that proves too large gives its turn to another."""
    built: list[Candidate] = []
    tried: set[Candidate] = set()
    failed: set[Candidate] = set()
    while len(built) < routes and len(failed) <= 2 * routes:
        hopeful = front_of([c for c in candidates if c not in failed])
        untried = [c for c in hopeful if c not in tried]
        if not (chosen := spread_over(untried, routes - len(built), prefer)):
            break
        tried.update(chosen)
        pieces = [(candidate.network.to_json(), board) for candidate in chosen]
        reports = workers.run(trials.routed, pieces, "Routing", progress)
        for candidate, report in zip(chosen, reports, strict=True):
            if "refused" in report:
                failed.add(candidate)
                refused.append({"options": candidate.options, "why": report["refused"]})
            else:
                cells = report["core_cells"] + (report.get("front_end_cells") or 0)
                true = {"cells": cells, "clock_mhz": report["clock_mhz"]}
                built.append(replace(candidate, build=report, **true))
    if not built:
        raise FitError(refused[-1]["why"])
    return front_of(built)


def _file_name(candidate: Candidate) -> str:
    """Named by its hash, so that another search in the same folder cannot overwrite it."""
    digest = hashlib.sha256(candidate.network.to_json().encode()).hexdigest()
    return f"{candidate.network.design.kind}_{digest[:8]}.json"


def _as_csv(front: list[Candidate]) -> str:
    measure, text = front[0].measure, io.StringIO()
    columns = ["model", "kind", f"validation_{measure}", f"test_{measure}", "core_cells"]
    columns += ["logic_cells", "block_rams", "sprams", "dsps", "clock_mhz", "fmax_mhz"]
    columns += ["samples_per_second", "routed"]
    columns += ["inputs", "front_end_cells"] * bool(front[0].network.encoder.front_end)
    rows = [c.to_dict() | {"model": _file_name(c)} for c in front]
    write_columns(text, columns, ([row.get(name) for row in rows] for name in columns))
    return text.getvalue()
