"""A feature as a plain row of numbers: thousands are tried, and few need be built and checked."""

from typing import get_args

from teachuse.features.signals.filters import MOST_TAPS, Band, Feature, Pool, Taps

POOLS: tuple[Pool, ...] = get_args(Pool)
WEIGHTS = slice(4, 4 + MOST_TAPS)

# Channel, other, sign, dilation, the weights padded with 0, threshold, and the place in POOLS.
TapsRow = tuple[int, ...]
Candidate = TapsRow | Feature  # the second only for a band


def padded(weights: tuple[int, ...]) -> tuple[int, ...]:
    return weights + (0,) * (MOST_TAPS - len(weights))


def as_candidate(feature: Feature) -> Candidate:
    if isinstance(taps := feature.filter, Band):
        return feature
    source = taps.channel, taps.other, taps.sign, taps.dilation
    return *source, *padded(taps.weights), taps.threshold, POOLS.index(feature.pool)


def as_feature(candidate: Candidate) -> Feature:
    if isinstance(candidate, Feature):
        return candidate
    channel, other, sign, dilation, *weights, threshold, pool = candidate
    source = {"channel": channel, "other": other, "sign": sign, "dilation": dilation}
    taps = source | {"weights": tuple(filter(None, weights)), "threshold": threshold}
    return Feature(filter=Taps.model_validate(taps), pool=POOLS[pool])


def cycles_of(candidate: Candidate) -> int:
    """About what it takes of each sample's time."""
    if isinstance(candidate, Feature):
        return 4
    reads = (MOST_TAPS - candidate[WEIGHTS].count(0)) * (1 + abs(candidate[2]))
    return max(reads, 2) + 2
