"""Finding the smallest net that validates as well as the best."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from teachuse.tasks.labels import LabelScores
from teachuse.tasks.scores import Scores

FEW_ROWS = 2  # a lead of no more rows than this is never a reason for a larger net


class Thrift(NamedTuple):
    """How far a smaller net may lag, and which sizes are tried."""

    errors: float  # standard errors of the paired differences
    least: float  # whatever those come to, in the share of rows
    most: float
    sizes: tuple[int, ...]  # bytes, rising

    def allows(self, scores: Scores, best: Scores) -> bool:
        """Both are of the same rows, so only those on which they differ bring noise."""
        lag = best.score - scores.score
        if not (isinstance(scores, LabelScores) and isinstance(best, LabelScores)):
            return lag <= self.least
        (right, weights), (best_right, _) = scores.marked(), best.marked()
        leads = best_right.astype(int) - right
        noise = np.std(leads * weights / weights.mean()) / np.sqrt(len(leads))
        if lag <= np.clip(self.errors * noise, self.least, self.most):
            return True
        # Rows of a rare class count for more, and a few of them may be all that there are.
        return bool(leads.sum() <= FEW_ROWS and lag <= few_rows(len(leads)))

    def descend(self, state_bytes: int, is_as_good: Callable[[int], bool]) -> int | None:
        """The least of some smaller sizes that `is_as_good`, by bisection."""
        sizes = [size for size in self.sizes if size <= 0.75 * state_bytes]
        place = bisect_left(sizes, True, key=is_as_good)
        return sizes[place] if place < len(sizes) else None


# 8 KiB fits in block RAM. Below that a net loses more than a small table's validation can show.
USUAL = Thrift(1, 0.002, 0.01, (8_192, 32_768))
FOR_SIZE = Thrift(2, 0.02, 0.03, tuple(128 << n for n in range(10)))
# The rows of a stretch err together, so its score is noisier than their number suggests.
NOT_CLEARLY_WORSE = Thrift(3, 0.02, 0.05, ())


def few_rows(rows: int) -> float:
    """The score that a few rows are worth, with room for classes a little unequal."""
    return min(1.25 * FEW_ROWS / rows, 0.025)
