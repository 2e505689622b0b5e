"""A bounded sample of the windows, on which thousands of candidate features can be tried."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.random import Generator

from teachuse.features.signals.bank import FilterBank
from teachuse.features.signals.candidates import Candidate
from teachuse.features.signals.pool import Pool
from teachuse.features.signals.rows import RowSpans
from teachuse.interface.fixed import Ints, ceil_div

MOST_WINDOWS, FEWEST_WINDOWS = 8_000, 400
MOST_VALUES = 5_000_000  # samples × channels, unless that is under the fewest windows
RUN = 64  # neighbouring windows, which share their samples
INSTANTS = 500  # from which a threshold's quantile is taken


class Excerpts:
    """Runs of windows, drawn evenly from the classes. Small data is taken whole."""

    def __init__(
        self, outline: FilterBank, spans: RowSpans, rows: Ints, classes: Ints, random: Generator
    ) -> None:
        """`rows` are those of `spans` that may be taken, and `classes` has one for each."""
        window, hop, start = outline.window, outline.hop, spans.start[rows]
        # Windows that nearly coincide add little.
        hop *= max(min(window // hop // 2, len(rows) // MOST_WINDOWS + 1), 1)
        spaced = np.flatnonzero(start % hop == 0)
        spaced = spaced if set(classes[spaced]) == set(classes) else np.arange(len(rows))
        hop = hop if len(spaced) < len(rows) else outline.hop
        most = np.clip(MOST_VALUES // (hop * outline.channels), FEWEST_WINDOWS, MOST_WINDOWS)
        most = max(min(most, 4 * MOST_VALUES // (hop * outline.channels)), 4 * len(set(classes)))
        length = RUN if len(spaced) <= most else int(np.clip(most // 100, 1, RUN))
        keys = np.column_stack([spans.recording[rows], start // (hop * length)])[spaced]
        runs = np.split(spaced, 1 + np.flatnonzero(np.diff(keys, axis=0).any(axis=1)))
        runs = _evenly(runs, classes, most, random)

        self.outline, self._random = outline.model_copy(update={"hop": hop}), random
        self.places = np.concatenate(runs)  # in `rows`
        self._parts: list[tuple[Ints, Ints]] = []  # samples, and the windows wanted of them
        for run in runs:
            # A window before the run lets the filters settle.
            first = max(int(start[run[0]]) - ceil_div(window, hop) * hop, 0)
            recording = spans.recordings[spans.recording[rows[run[0]]]]
            samples = recording.samples(first, int(start[run[-1]]) + window)
            self._parts.append((samples, (start[run] - first) // hop))

    @property
    def length(self) -> int:
        return sum(len(samples) for samples, _ in self._parts)

    def pool(self) -> Pool:
        random, bank, pieces = self._random, self.outline, []
        reach = min(bank.window, 1_024)
        for part in random.integers(len(self._parts), size=INSTANTS):
            samples, windows = self._parts[part]
            at = windows[random.integers(len(windows))] * bank.hop + random.integers(bank.window)
            pieces.append(samples[max(at - reach, 0) : at + 1])
        ends = np.cumsum([len(piece) for piece in pieces])
        return Pool(np.concatenate(pieces), ends - 1, np.append(0, ends[:-1]), bank.window, random)

    def values(self, features: Sequence[Candidate]) -> np.ndarray:
        """Windows × features, before they are scaled."""
        from teachuse.features.signals.bank_model import Tables  # numba is slow to load

        samples, wanted = zip(*self._parts, strict=True)
        found = chain.from_iterable(Tables(self.outline, features).each_alone(samples))
        parts = [v[windows].astype(np.float32) for v, windows in zip(found, wanted, strict=True)]
        return np.concatenate(parts)


def _evenly(runs: Sequence[Ints], classes: Ints, most: int, random: Generator) -> list[Ints]:
    """About `most` windows' worth of the runs, taking from each class in turn."""
    order = random.permutation(len(runs))
    owners = np.array([classes[runs[n][len(runs[n]) // 2]] for n in order])
    turn = np.zeros(len(runs), int)
    for owner in np.unique(owners):
        turn[owners == owner] = np.arange((owners == owner).sum())
    order = order[np.argsort(turn, kind="stable")]
    taken = np.searchsorted(np.cumsum([len(runs[n]) for n in order]), most) + 1
    return [runs[n] for n in np.sort(order[:taken])]
