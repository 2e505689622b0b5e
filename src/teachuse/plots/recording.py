"""Recordings along time: their samples, the front end's features, and the answers."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from teachuse.drawing.panel import Panel, cut, first_of
from teachuse.errors import InputError
from teachuse.features.signals.recordings import Recording
from teachuse.features.signals.rows import RowSpans
from teachuse.interface.fixed import Floats, Ints
from teachuse.interface.stream import Answers
from teachuse.plots.features import Features
from teachuse.plots.figure import LINES
from teachuse.plots.subject import Subject
from teachuse.tables.clip import BLOCK
from teachuse.tables.columns import sorted_values
from teachuse.tables.table import Table, counted
from teachuse.training.report import Training

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

COLUMNS = 1_600  # everything is drawn at this resolution, however long the recordings
MOST_PIECES, FEWEST_PIECES, MOST_EVENTS = 12, 4, 24
MOST_CHANNELS, MOST_TARGETS, MOST_LANES = 8, 3, 16
BLUE, RED = LINES[0]["color"], LINES[1]["color"]


@dataclass(frozen=True, eq=False)
class Answered:
    table: Table  # of windows or events
    answers: Answers
    which: str = ""

    @classmethod
    def in_training(cls, training: Training) -> Self:
        network, tests = training.network, training.test_table
        table = tests or training.table
        codes = network.encoder.codes(table, network.design.x)
        answers = network.design.model(network.state).use(codes)
        return cls(table, answers, "test " if tests else "training ")


@dataclass(frozen=True, eq=False)
class Piece:
    """A recording up to sample `stop`, and its rows."""

    recording: Recording
    stop: int
    rows: Ints


def _pieces(spans: RowSpans, kinds: np.ndarray) -> list[Piece]:
    """A few recordings, which between them show as many `kinds` of row as they can."""
    firsts = np.searchsorted(spans.recording, np.arange(len(spans.recordings) + 1))
    held: dict[int, set[str]] = defaultdict(set)
    for number, kind in set(zip(spans.recording.tolist(), kinds.tolist(), strict=True)):
        held[number].add(kind)
    chosen, unseen = [], set(kinds.tolist())
    while unseen and len(chosen) < MOST_PIECES:
        chosen.append(max(sorted(held), key=lambda n: len(held[n] & unseen)))
        unseen -= held[chosen[-1]]
    if len(spans.recordings) <= FEWEST_PIECES or not chosen:
        chosen = range(min(len(spans.recordings), FEWEST_PIECES))
    pieces = []
    for number in sorted(chosen):
        recording, rows = spans.recordings[number], np.arange(*firsts[number : number + 2])
        stop, most = len(recording), MOST_EVENTS // len(chosen)
        if spans.noun == "event" and len(rows) > most:  # more would be too thin to see
            stop, rows = max(spans.start[rows[most]], spans.end[rows[most - 1]]), rows[:most]
        pieces.append(Piece(recording, int(stop), rows))
    return pieces


class Timeline:
    """Pieces end to end. Places along it are in samples."""

    def __init__(self, spans: RowSpans, pieces: list[Piece], hop: int | None) -> None:
        self.pieces, self.are_events = pieces, hop is None
        self.edges = np.cumsum([0, *(piece.stop for piece in pieces)])
        self.length = int(self.edges[-1])
        self.columns = min(COLUMNS, self.length)
        self.rows = np.concatenate([piece.rows for piece in pieces])
        before = np.repeat(self.edges[:-1], [len(piece.rows) for piece in pieces])
        self.start, self.end = before + spans.start[self.rows], before + spans.end[self.rows]
        if hop:  # windows overlap, so each is given its middle hop
            spare = np.maximum(self.end - self.start - hop, 0) // 2
            self.start, self.end = self.start + spare, self.end - spare

    def envelope(self) -> tuple[Floats, Floats]:
        """Columns × channels: the least and the greatest sample."""
        low = np.full((self.columns, len(self.pieces[0].recording.sensor.channels)), np.inf)
        high, firsts = -low, np.arange(self.columns) * self.length // self.columns
        for piece, edge in zip(self.pieces, self.edges, strict=False):
            for start in range(0, piece.stop, BLOCK):
                block = piece.recording.samples(start, min(start + BLOCK, piece.stop))
                first, last = np.searchsorted(
                    firsts, edge + start + np.array([0, len(block) - 1]), "right"
                )
                some = slice(first - 1, last)
                cuts = np.maximum(firsts[some] - edge - start, 0)
                low[some] = np.minimum(low[some], np.minimum.reduceat(block, cuts))
                high[some] = np.maximum(high[some], np.maximum.reduceat(block, cuts))
        return low, high

    def image(self, codes: Ints, places: Ints) -> Floats:
        """Features × columns. A column has the row at its middle, and NaN if there is none."""
        image = np.full((len(places), COLUMNS), np.nan)
        at = (np.arange(COLUMNS) + 0.5) * self.length / COLUMNS
        row = np.searchsorted(self.start, at, "right") - 1
        covered = at < np.append(self.end, 0)[row]
        at, row = at[covered], row[covered]
        step = (at - self.start[row]) / (self.end - self.start)[row] * places.shape[1]
        image[:, covered] = codes[self.rows[row], places[:, step.astype(int)]]
        return image

    def bars(self, lanes: Ints, shown: np.ndarray) -> tuple[Ints, Floats, Floats]:
        """Lanes, starts and ends. Each is at least a column wide, and runs are joined."""
        scale, found = COLUMNS / self.length, []
        for lane in np.unique(lanes[shown]):
            own, change = shown & (lanes == lane), np.zeros(COLUMNS + 2, int)
            np.add.at(change, np.floor(self.start[own] * scale).astype(int), 1)
            np.add.at(change, np.ceil(self.end[own] * scale).astype(int), -1)
            ends = np.flatnonzero(np.diff(change.cumsum() > 0, prepend=False)).reshape(-1, 2)
            found += [(lane, *pair) for pair in ends]
        lane, start, end = np.array(found, int).reshape(-1, 3).T
        return lane, start / scale, end / scale


def _truth_and_answers(subject: Subject, answered: Answered) -> tuple[np.ndarray, np.ndarray]:
    """Rows × answers, each of numbers or of text. What is not known is NaN, or empty."""
    task, given = subject.task, subject.task.decode(answered.answers)
    if not task.continuous:
        given = task.written(given, subject.design.x).astype(str)
    truth = np.full(given.shape, np.nan if task.continuous else "")
    with suppress(InputError):  # new recordings need have no targets
        found = task.read_targets(answered.table, [], strict=False) if task.supervised else None
        if found is not None and task.continuous:
            truth = found
        elif found is not None:
            named = [np.array([*t.labels, "(another)", ""]) for t in subject.encoder.targets]
            truth = np.column_stack([names[found[:, n]] for n, names in enumerate(named)])
    return truth, given


def recording_panels(subject: Subject, answered: Answered) -> list[Panel]:
    front, table, spans = subject.encoder.front_end, answered.table, answered.table.spans
    assert front and spans and table.matrix is not None
    codes, is_number = table.matrix, subject.task.continuous
    truth, given = _truth_and_answers(subject, answered)
    kinds = np.zeros(len(table)) if is_number else truth[:, 0] if any(truth[:, 0]) else given[:, 0]
    line = Timeline(spans, _pieces(spans, kinds), getattr(front.stage, "hop", None))
    features, rate = Features(front), front.sensor.rate or 1
    targets = subject.task.answer_columns[:MOST_TARGETS]
    truth, given = truth[line.rows], given[line.rows]
    lanes = [len({*truth[:, n], *given[:, n]}) for n in range(len(targets))]
    heights = [
        0.9 + 0.25 * min(len(front.sensor.channels), MOST_CHANNELS),
        0.6 + 0.115 * min(len(features.names), 26),
        *(1.4 if is_number else 0.4 + 0.17 * min(count, MOST_LANES) for count in lanes),
    ]
    title = f"{len(line.rows):,} of " * (len(line.rows) < len(table))
    title += counted(len(table), answered.which + spans.noun)
    title += f", in {counted(len(line.pieces), 'recording')}"

    def draw(part: "SubFigure") -> None:
        waves, heat, *below = part.subplots(len(heights), sharex=True, height_ratios=heights)
        _waves(waves, line, rate)
        waves.set_title(title)
        image, unit = line.image(codes, features.places), "code"
        if subject.task.learns_scale and len(line.rows):  # its codes share no range
            image, unit = _each_stretched(image), "share of each feature's range"
        extent = (0, line.length / rate, -0.5, len(image) - 0.5)
        shades = heat.imshow(
            image, "cividis", aspect="auto", origin="lower", interpolation="nearest", extent=extent
        )
        if len(seen := image[~np.isnan(image)]):  # a few extremes would leave the rest one shade
            shades.set_clim(*np.quantile(seen, (0.01, 0.99)))
        features.label(heat, len(image))
        part.colorbar(shades, cax=heat.inset_axes((1.008, 0, 0.012, 1)), label=unit)
        for n, (axes, name) in enumerate(zip(below, targets, strict=True)):
            (_numbers if is_number else _labels)(axes, line, rate, truth[:, n], given[:, n])
            axes.set_ylabel(cut(name))
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, handlelength=1)
        for axes in (waves, heat, *below):
            for edge in line.edges[1:-1]:
                axes.axvline(edge / rate, color="black", linewidth=0.8)
        across = "seconds" if front.sensor.rate else "samples"
        below[-1].set(xlim=extent[:2], xlabel=across + ", end to end" * (len(line.pieces) > 1))

    return [Panel(draw, 14, sum(heights) + 1.3)]


def _each_stretched(image: Floats) -> Floats:
    low, high = np.fmin.reduce(image, axis=1)[:, None], np.fmax.reduce(image, axis=1)[:, None]
    return (image - low) / np.maximum(high - low, 1)


def _waves(axes: "Axes", line: Timeline, rate: float) -> None:
    """Each channel is stretched to fill its own lane."""
    channels, (low, high) = line.pieces[0].recording.sensor.channels, line.envelope()
    across, count = np.linspace(0, line.length / rate, len(low)), min(len(channels), MOST_CHANNELS)
    middle, swing = (high.max(axis=0) + low.min(axis=0)) / 2, high.max(axis=0) - low.min(axis=0)
    for n in range(count):
        edges = (n + 0.95 * (ends[:, n] - middle[n]) / (swing[n] or 1) for ends in (low, high))
        axes.fill_between(across, *edges, color=BLUE, linewidth=0.5)
    axes.set_yticks(range(count), [cut(name) for name in channels[:count]], size=9)
    axes.set(ylim=(-0.5, count - 0.5), ylabel=first_of(count, len(channels)).strip())
    if line.are_events:
        for start, end in zip(line.start / rate, line.end / rate, strict=True):
            axes.axvspan(start, end, facecolor="#fdeccb", edgecolor=RED, linewidth=0.6, zorder=0)
    files = axes.secondary_xaxis("top")
    middles, letters = (line.edges[1:] + line.edges[:-1]) / 2, 170 * np.diff(line.edges)
    names = [
        cut(piece.recording.file, min(room, 60)) if room >= 6 else ""
        for piece, room in zip(line.pieces, (letters // line.length).tolist(), strict=True)
    ]
    files.set_ticks(middles / rate, names, size=7)
    files.tick_params(length=0)


def _labels(
    axes: "Axes", line: Timeline, rate: float, truth: np.ndarray, given: np.ndarray
) -> None:
    known = truth != ""
    names = sorted_values(list({*truth[known].tolist(), *given.tolist()}))
    lane_of = {name: n for n, name in enumerate(names)}
    true, answer = (np.array([lane_of.get(n, -1) for n in some], int) for some in (truth, given))
    for label, lanes, shown, style in (
        ("true", true, known, {"color": "0.8", "linewidth": 10}),
        ("answer", answer, np.ones(len(given), bool), {"color": BLUE, "linewidth": 3}),
    ):
        if shown.any() or label == "answer":
            lane, start, end = line.bars(lanes, shown)
            axes.hlines(lane, start / rate, end / rate, label=label, **style)
    if (wrong := known & (true != answer)).any():
        column = (line.start + line.end)[wrong] * (COLUMNS // 4) // (2 * line.length) + 0.5
        at, lane = np.unique([column, answer[wrong]], axis=1)
        at = at * line.length / (COLUMNS // 4) / rate
        axes.plot(at, lane, "x", color=RED, markersize=5, label="wrong")
    ticks = range(0, len(names), -(-len(names) // MOST_LANES) or 1)
    axes.set_yticks(ticks, [cut(names[n]) for n in ticks], size=9)
    axes.set(ylim=(max(len(names), 1) - 0.3, -0.7), axisbelow=True)
    axes.grid(axis="y")


def _numbers(axes: "Axes", line: Timeline, rate: float, truth: Floats, given: Floats) -> None:
    at, marker = (line.start + line.end) / 2 / rate, "." if len(given) <= 200 else ""
    if not np.isnan(truth).all():
        axes.plot(at, truth, color="0.75", linewidth=4, marker=marker, label="true")
    axes.plot(at, given, color=BLUE, linewidth=1, marker=marker, label="answer")
    axes.grid(axis="y")
