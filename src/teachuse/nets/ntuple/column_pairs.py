"""What the wiring search tries in a table besides its columns: differences of two of them."""

import numpy as np

from teachuse.interface.fixed import Ints

MOST_PAIRS, MOST_PARTNERS = 512, 15  # in all; for one column
SAMPLE_ROWS, LEVELS = 2_000, 32
SHARE = 0.8  # of the candidates that are differences


def measured_columns(x: Ints) -> Ints:
    """Those with more than two values, unless they are too many to pair."""
    some = x[:: len(x) // SAMPLE_ROWS + 1]
    found = np.flatnonzero(((some > some.min(axis=0)) & (some < some.max(axis=0))).any(axis=0))
    return found if len(found) <= MOST_PAIRS else found[:0]


class ColumnPairs:
    """Each measurement is paired with those that vary most like it, where a slanted cut gains most.

    The search sees each difference as one more column, numbered after the real ones.
    """

    def __init__(self, x: Ints, random: np.random.Generator) -> None:
        measured, self._random = measured_columns(x), random
        some = x[:: len(x) // SAMPLE_ROWS + 1, measured]
        likeness = np.atleast_2d(np.corrcoef(some, rowvar=False)).round(3)
        np.fill_diagonal(likeness, -2)
        count = min(len(measured) - 1, MOST_PARTNERS, MOST_PAIRS // len(measured))
        partners = measured[np.argsort(-likeness, axis=1, kind="stable")[:, :count]]
        inputs = x.shape[1]
        self.wires = np.r_[np.arange(inputs), partners.ravel()]
        self.subtracted = np.r_[np.full(inputs, -1), measured.repeat(count)]
        pairs = np.arange(inputs, len(self.wires)).reshape(-1, count)
        self._subtracting = dict(zip(measured.tolist(), pairs, strict=True))

    def levels_and_ranks(self, x: Ints) -> tuple[list[Ints], list[Ints]]:
        """For each difference: thresholds spread among the rows, and how many each row reaches."""
        columns, paired = np.ascontiguousarray(x.T), self.subtracted >= 0
        levels, ranks = [], []
        for wire, other in zip(self.wires[paired], self.subtracted[paired], strict=True):
            values = columns[wire].astype(np.int64) - columns[other]
            some = np.sort(values[:: len(values) // SAMPLE_ROWS + 1])
            levels.append(np.unique(some[np.arange(1, LEVELS) * len(some) // LEVELS]))
            ranks.append(np.searchsorted(levels[-1], values, "right").astype(np.uint8))
        return levels, ranks

    def candidates(self, singles: Ints, before: int) -> Ints:
        """Some `singles` give way to differences that subtract the wire compared before."""
        if (pairs := self._subtracting.get(self.wires[before])) is None:
            return singles
        count = min(self._random.binomial(len(singles), SHARE), len(pairs))
        return np.r_[self._random.permutation(pairs)[:count], singles[count:]]
