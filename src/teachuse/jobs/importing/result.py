"""A network that was brought in, and what the change to integers cost."""

from dataclasses import dataclass, field, fields
from typing import Any

from teachuse.errors import Noted
from teachuse.network import Network


@dataclass(frozen=True, eq=False)
class Quantised(Noted):
    """All figures are on the rows given. Accuracies and errors are None without their targets."""

    network: Network
    agreement: float | None = None  # for classes: the share of rows that both answer alike
    float_accuracy: float | None = None
    accuracy: float | None = None
    # For numbers, each is a root mean square in the targets' units.
    difference: float | None = None  # between its answers and those in floating point
    float_error: float | None = None
    error: float | None = None
    board: str | None = None  # that it was made to fit
    notes: list[str] = field(default_factory=list)

    @property
    def accuracy_lost(self) -> float | None:
        if self.float_accuracy is None or self.accuracy is None:
            return None
        return self.float_accuracy - self.accuracy

    @property
    def error_added(self) -> float | None:
        if self.float_error is None or self.error is None:
            return None
        return self.error - self.float_error

    def to_dict(self) -> dict[str, Any]:
        names = [*(it.name for it in fields(self)[1:]), "accuracy_lost", "error_added"]
        design = {"design": self.network.design.summary(), "labels": self.network.encoder.labels}
        return design | {name: getattr(self, name) for name in names}
