"""The filter bank's integer model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np
from numba import njit

from teachuse.features.signals.candidates import POOLS, WEIGHTS, Candidate, as_candidate
from teachuse.features.signals.filters import (
    DROPPED_BITS,
    FRACTION_BITS,
    GAIN_BITS,
    LOG_BITS,
    MOST_TAPS,
    Band,
)
from teachuse.interface.fixed import Floats, Ints
from teachuse.interface.stage import StageModel

if TYPE_CHECKING:
    from teachuse.features.signals.bank import FilterBank

BLOCK = 4_096  # samples at a time, which stay in the processor's cache
WORDS_AT_ONCE = 1 << 18


class Tables:
    """A bank's parameters as arrays. Recordings share them."""

    def __init__(self, bank: "FilterBank", trial: Sequence[Candidate] = ()) -> None:
        """A `trial` stands in for the bank's own features, and has values but no codes."""
        features = trial or list(map(as_candidate, bank.features))
        self.bank, self.width = bank, len(features)
        taps = [(*row, n) for n, row in enumerate(features) if isinstance(row, tuple)]
        self.taps = np.array(taps, np.int64).reshape(len(taps), 4 + MOST_TAPS + 3)
        reaches = (np.count_nonzero(self.taps[:, WEIGHTS], axis=1) - 1) * self.taps[:, 3]
        self.span = int(reaches.max(initial=1))
        rows = [
            (n, b.channel, b.mirrored, b.tuning.value, b.damping.value)
            for n, feature in enumerate(features)
            if not isinstance(feature, tuple) and isinstance(b := feature.filter, Band)
        ]
        self.bands = np.array(rows, float).reshape(len(rows), 5).T.copy()
        linear = self.taps[self.taps[:, -2] != POOLS.index("magnitude"), -1]
        self.logs = np.delete(np.arange(self.width), linear)

    def pool(self, lines: Ints, cuts: Ints, first: int, resonators: Floats, sums: Ints) -> None:
        if len(self.taps):
            _pool_taps(lines, cuts, self.taps, sums)
        if self.bands.size:
            _pool_bands(lines, cuts, first, self.bands, resonators, sums)

    def each_alone(self, recordings: Iterable[Ints]) -> Iterator[Ints]:
        """The values of whole recordings, as recordings × windows × features, a few at a time.

        Short ones of one length share all but the filtering.
        """
        bank = self.bank
        for length, alike in groupby(recordings, len):
            cuts, starts, ends = _pieces(bank.window, bank.hop, 0, length)
            size = bank.channels * (self.span + length) + len(cuts) * self.width
            while some := list(islice(alike, WORDS_AT_ONCE // size + 1)):
                x = np.array(some, np.int32).transpose(0, 2, 1)
                lines = np.empty((len(x), bank.channels, self.span + length), np.int32)
                lines[:, :, : self.span], lines[:, :, self.span :] = x[:, :, :1], x
                totals = np.zeros((len(x), len(cuts), self.width), np.int64)
                for line, sums in zip(lines, totals, strict=True):
                    resting = np.zeros((2, self.bands.shape[1]))
                    self.pool(line, cuts + self.span, 0, resting, sums[1:])
                for cut in range(2, len(cuts)):  # quicker than `cumsum` across rows
                    totals[:, cut] += totals[:, cut - 1]
                opened = np.append(0, starts + 1)[: len(ends)]
                yield self.values(totals[:, ends + 1] - totals[:, opened])

    def model(self) -> "BankModel":
        return BankModel(self)

    @cached_property
    def _scales(self) -> Ints:
        return np.array([(f.shift, f.offset) for f in self.bank.features], np.int64).T

    def values(self, sums: Ints) -> Ints:
        """Windows × features, before they are scaled."""
        fraction, exponent = np.frexp(sums[..., self.logs] + 1)
        sums[..., self.logs] = (exponent - 2 << LOG_BITS) + (fraction * (2 << LOG_BITS)).astype(int)
        return sums

    def codes(self, values: Ints) -> Ints:
        (shift, offset), code = self._scales, self.bank.code
        codes = (values << GAIN_BITS >> shift) - offset
        return np.minimum(np.maximum(codes, code.low), code.high).astype(code.dtype)


class BankModel(StageModel):
    """It keeps each feature's total since the recording began, and that at each open window's
    start.
    """

    def __init__(self, tables: Tables) -> None:
        bank = tables.bank
        self.bank, self.tables, self.taken = bank, tables, 0
        self._history = np.zeros((bank.channels, 0), np.int32)
        self._resonators = np.zeros((2, self.tables.bands.shape[1]))
        self._total = np.zeros(tables.width, np.int64)
        self._opened = self._total[None, :].copy()

    def run(self, x: Ints) -> tuple[Ints, Ints]:
        first, step = self.taken, BLOCK * min(self.bank.hop, 64)
        parts = [
            self.tables.codes(self.values(x[n : n + step])) for n in range(0, len(x) or 1, step)
        ]
        ends = _between(self.bank.window, self.bank.hop, first, self.taken)
        return np.concatenate(parts), ends - first - 1

    def values(self, x: Ints) -> Ints:
        """Those of the windows that these samples complete, before they are scaled."""
        tables, first = self.tables, self.taken
        if not len(x):
            return np.zeros((0, len(self._total)), np.int64)
        lines = np.empty((self.bank.channels, tables.span + len(x)), np.int32)
        lines[:, : tables.span], lines[:, tables.span :] = self._history if first else x[:1].T, x.T
        self._history, self.taken = lines[:, -tables.span :].copy(), first + len(x)
        cuts, starts, ends = _pieces(self.bank.window, self.bank.hop, first, self.taken)
        cuts, sums = cuts + tables.span, np.zeros((len(cuts) - 1, len(self._total)), np.int64)
        tables.pool(lines, cuts, first, self._resonators, sums)
        sums[0] += self._total
        totals = sums.cumsum(axis=0, out=sums) if len(sums) > 1 else sums
        self._total = totals[-1].copy()
        opened = np.concatenate([self._opened, totals[starts]])
        self._opened = opened[len(ends) :].copy()
        return tables.values(totals[ends] - opened[: len(ends)])


def _between(offset: int, hop: int, first: int, last: int) -> Ints:
    """Each offset + k · hop that is above `first`, and no more than `last`."""
    return np.arange(max(offset, first + 1 + (offset - first - 1) % hop), last + 1, hop)


@lru_cache(maxsize=1)  # clips of one length are all cut alike
def _pieces(window: int, hop: int, first: int, last: int) -> tuple[Ints, Ints, Ints]:
    """Where to cut these samples, and the pieces after which a window starts, and ends."""
    starts, ends = _between(0, hop, first, last), _between(window, hop, first, last)
    cuts = np.unique(np.concatenate([np.arange(first, last, BLOCK), starts, ends, [last]]))
    return cuts - first, np.searchsorted(cuts[1:], starts), np.searchsorted(cuts[1:], ends)


@njit(cache=True, nogil=True)
def _pool_taps(lines: Ints, cuts: Ints, taps: Ints, sums: Ints) -> None:
    """Fills in the sum between each cut and the next."""
    y, piece = np.empty(2 * BLOCK, np.int32), 0
    while piece < len(sums):
        begin, stop = cuts[piece], piece + 1
        while stop < len(sums) and cuts[stop + 1] - begin <= BLOCK:
            stop += 1
        # A slice costs as much as a short recording, and a signed index is not vectorised.
        length = np.uint64(cuts[stop] - begin)
        for n in range(len(taps)):
            differ = n == 0  # neighbours that differ only in threshold or pooling share the work
            for k in range(4 + MOST_TAPS):
                differ |= taps[n, k] != taps[max(n - 1, 0), k]
            if differ:
                for t in range(length):
                    y[t] = 0
                for k in range(2 * MOST_TAPS):
                    weight = np.int32(taps[n, 4 + k // 2] * (taps[n, 2] if k % 2 else 1))
                    if weight:
                        line = np.uint64(taps[n, k % 2])
                        first = np.uint64(begin - k // 2 * taps[n, 3])
                        for t in range(length):
                            y[t] += weight * lines[line, first + t]
            threshold, pool = np.int32(taps[n, -3]), taps[n, -2]
            for at in range(piece, stop):
                low, high, total = np.uint64(cuts[at] - begin), np.uint64(cuts[at + 1] - begin), 0
                if pool == 0:
                    count = np.int32(0)
                    for t in range(low, high):
                        count = np.int32(count + np.int32(y[t] > threshold))
                    total = np.int64(count)
                elif pool == 1:
                    for t in range(low, high):
                        total += abs(np.int32(y[t] - threshold))
                else:
                    for t in range(low, high):
                        total += y[t] - threshold
                sums[at, taps[n, -1]] = total
        piece = stop


@njit(cache=True, nogil=True)
def _pool_bands(
    lines: Ints, cuts: Ints, first: int, bands: np.ndarray, state: np.ndarray, sums: Ints
) -> None:
    """Whole numbers in doubles, which are exact at these widths and which the compiler can work
    on several bands at once.
    """
    places, channels, mirrored, tuning, damping = bands[0], bands[1], bands[2], bands[3], bands[4]
    count, begin = len(places), 0
    while begin < count:
        stop = begin + 1
        while stop < count and channels[stop] == channels[begin]:
            stop += 1
        line, flipped = lines[int(channels[begin])], mirrored[begin:stop].copy()
        low, band = state[0, begin:stop].copy(), state[1, begin:stop].copy()
        f, q, total = tuning[begin:stop].copy(), damping[begin:stop].copy(), np.zeros(stop - begin)
        if first == 0:
            for b in range(len(low)):
                low[b] = 0.0 if flipped[b] else line[cuts[0]] * 2.0**FRACTION_BITS
        for piece in range(len(sums)):
            for t in range(cuts[piece], cuts[piece + 1]):
                sample = line[t] * 2.0**FRACTION_BITS
                change = sample - line[t - 1] * 2.0**FRACTION_BITS
                change = -change if (first + t - cuts[0]) & 1 else change
                for b in range(len(low)):
                    low[b] += np.floor(f[b] * band[b])
                    high = (change if flipped[b] else sample) - low[b] - np.floor(q[b] * band[b])
                    band[b] += np.floor(f[b] * high)
                    total[b] += abs(np.floor(band[b] * 0.5**DROPPED_BITS))
            for b in range(len(low)):
                sums[piece, int(places[begin + b])], total[b] = total[b], 0.0
        for b in range(len(low)):
            state[0, begin + b], state[1, begin + b] = low[b], band[b]
        begin = stop
