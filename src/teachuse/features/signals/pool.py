"""The candidate features from which a filter bank's are chosen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from teachuse.features.signals.bank import Feature
from teachuse.features.signals.candidates import (
    POOLS,
    WEIGHTS,
    Candidate,
    TapsRow,
    as_candidate,
    padded,
)
from teachuse.features.signals.filters import MOST_TAPS, Band, Taps
from teachuse.interface.fixed import Floats, Ints, index_bits

HISTORY_WORDS = 1_024  # of samples that the filters may reach back to: four block RAMs
LONG_WINDOW = 512  # from here a window resolves narrow, evenly spaced bands
QUANTILES = 16  # thresholds on each channel's own value
THRESHOLDS = 3  # on each random filter's output
# Filters that are cheaper than nine taps, for when cycles are short. Each sums to 0.
SHORT = ((1, -1), (-1, 2, -1), (1, -1, -1, 1), (1, -1, 1, -1), (1, 1, -1, -1), (2, -1, -1))
SHORT_SHARE = 0.25
_COUNT, _MAGNITUDE = POOLS.index("count"), POOLS.index("magnitude")


@dataclass(frozen=True, eq=False)
class Pool:
    """`samples` is some of the recordings, end to end; thresholds are quantiles at `instants`."""

    samples: Ints
    instants: Ints
    floors: Ints  # for each instant, where its recording starts
    window: int
    random: Generator

    @property
    def channels(self) -> int:
        return self.samples.shape[1]

    @property
    def reach(self) -> int:
        """How far back a filter may look."""
        return max(min(self.window, HISTORY_WORDS >> index_bits(self.channels)) - 1, 1)

    def general(self, bands: int) -> list[Feature]:
        """What describes any signal, with no labels to go by: level, spread and bands."""
        features = []
        for channel, (median,) in enumerate(self._at_quantiles(self._own, np.array([0.5]))):
            lag = max(min(self.window // 4, self.reach), 1)
            features += [
                Feature(filter=Taps(channel=channel, weights=(1,), threshold=median), pool="level"),
                Feature(filter=Taps(channel=channel, weights=(1, -1), dilation=lag)),
                *self._by_octaves(channel, bands),
            ]
        return features

    def candidates(self, filters: int) -> list[Candidate]:
        """The general features, finer ones, and `filters` random ones after MiniRocket's."""
        few = self.channels <= 3
        general = self.general(24 if few else 12 if self.channels <= 16 else 4)
        features = list(map(as_candidate, general))
        shares = np.linspace(0.04, 0.96, QUANTILES if self.channels <= 16 else 4)
        for channel, levels in enumerate(self._at_quantiles(self._own, shares)):
            features += [(*self._own[channel], level, _COUNT) for level in levels]
            if few and self.window >= LONG_WINDOW:
                for count in (48, 96)[: 1 + (self.window >= 4 * LONG_WINDOW)]:
                    centres = (np.arange(count) + 0.5) / count / 2
                    features += [Feature(filter=Band.at(channel, c, 0.5 / count)) for c in centres]
        drawn = [(self._random_filter(), self.random.random()) for _ in range(filters)]
        taps, offsets = [row for row, _ in drawn], np.array([offset for _, offset in drawn])
        shares = 0.02 + 0.96 * (offsets[:, None] + np.arange(THRESHOLDS)) / THRESHOLDS
        for row, levels in zip(taps, self._at_quantiles(taps, shares), strict=True):
            features += [*((*row, level, _COUNT) for level in levels), (*row, 0, _MAGNITUDE)]
        return list(dict.fromkeys(features))

    def _by_octaves(self, channel: int, count: int) -> Iterator[Feature]:
        lowest, highest = np.clip(1.5 / self.window, 0.003, 0.2), 0.42
        count = min(count, 1 + int(4 * np.log2(highest / lowest)))
        for centre in np.geomspace(lowest, highest, count):
            yield Feature(
                filter=Band.at(channel, centre, centre * np.log(highest / lowest) / count)
            )

    def _random_filter(self) -> TapsRow:
        """As far as its weights."""
        random, places = self.random, list(range(MOST_TAPS))
        random.shuffle(places)
        weights = tuple(2 if place < 3 else -1 for place in places)
        if random.random() < SHORT_SHARE or self.reach < MOST_TAPS - 1:
            weights = SHORT[random.integers(len(SHORT))]
        most = max(self.reach // (len(weights) - 1), 1)
        random.shuffle(channels := list(range(self.channels)))
        sign = (0, 0, 1, -1)[random.integers(4)] if self.channels > 1 else 0
        dilation = int((most + 1) ** random.random())
        return channels[0], channels[1] if sign else 0, sign, dilation, *padded(weights)

    @cached_property
    def _own(self) -> list[TapsRow]:
        """The filter that passes each channel as it is."""
        return [(channel, 0, 0, 1, *padded((1,))) for channel in range(self.channels)]

    def _at_quantiles(self, filters: list[TapsRow], shares: Floats) -> list[list[int]]:
        """Each filter's outputs at these shares, which may have a row for each."""
        rows = np.array(filters, np.int32)
        (channel, other, sign, dilation), weights = rows[:, :4].T, rows[:, WEIGHTS].T
        delays = np.arange(MOST_TAPS)[:, None] * dilation * (weights != 0)
        at = np.maximum(self.instants - np.arange(delays.max() + 1)[:, None], self.floors)
        past, paired = self.samples.T.take(at, axis=1), np.flatnonzero(sign)
        outputs = np.zeros((len(rows), len(self.instants)), np.int32)
        for weight, delay in zip(weights, delays, strict=True):
            inputs = past[channel, delay]
            inputs[paired] += sign[paired, None] * past[other[paired], delay[paired]]
            outputs += weight[:, None] * inputs
        outputs.sort()
        places = (np.atleast_2d(shares) * len(self.instants)).astype(int)
        return np.take_along_axis(outputs, places, axis=1).tolist()
