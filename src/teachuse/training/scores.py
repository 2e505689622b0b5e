"""How well answers match labels."""

from dataclasses import dataclass

import numpy as np

from teachuse.fixed import Ints
from teachuse.training.schedule import rarity


@dataclass(frozen=True, eq=False)
class Scores:
    """Class numbers, rows × targets. -1 is no label in `wanted`, and undecided in `answered`."""

    wanted: Ints
    answered: Ints

    @classmethod
    def join(cls, parts: "list[Scores]") -> "Scores":
        wanted, answered = [part.wanted for part in parts], [part.answered for part in parts]
        return cls(np.concatenate(wanted), np.concatenate(answered))

    @property
    def accuracy(self) -> float:
        """The share of rows with every target right. Undecided is wrong."""
        labelled = (self.wanted >= 0).any(axis=1)
        right = ((self.wanted == self.answered) | (self.wanted < 0)).all(axis=1)
        return float(right[labelled].mean())

    @property
    def merit(self) -> float:
        """Accuracy for choosing between models: a rare class counts as it does in teaching."""
        right = ((self.wanted == self.answered) | (self.wanted < 0)).all(axis=1)
        weights = rarity(self.wanted[:, 0]) if self.wanted.shape[1] == 1 else None
        return float(np.average(right, weights=weights))

    def confusion(self, classes: int) -> Ints:
        """For one target: a row for each label, a column for each answer, then undecided."""
        wanted, answered = self.wanted[:, 0], self.answered[:, 0] % (classes + 1)
        known = (wanted >= 0) & (wanted < classes)
        cells = wanted[known].astype(np.int64) * (classes + 1) + answered[known]
        return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)

    def recall(self, classes: int) -> list[float | None]:
        table = self.confusion(classes)
        totals = table.sum(axis=1).tolist()
        return [int(table[n, n]) / total if total else None for n, total in enumerate(totals)]
