"""Designs compared by score, size and speed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from teachuse.network import Network

AIMS = ("accuracy", "size", "speed")  # as a candidate's objectives are ordered
SACRIFICE = 0.02  # of accuracy, or of the least RMS error, for size or speed


@dataclass(frozen=True, eq=False)
class Candidate:
    network: Network
    options: dict[str, Any]  # what `train` was given, with the lanes
    measure: str
    score: float
    test: float | None
    cells: int  # of the core, and of its front end
    clock_mhz: float
    build: dict[str, Any] = field(default_factory=dict)  # empty while cells are an estimate
    model: Path | None = None

    @property
    def signed_score(self) -> float:
        return -self.score if self.measure == "rmse" else self.score

    @property
    def cycles(self) -> int:
        return self.build.get("cycles_per_use") or self.network.design.timing.use

    @property
    def samples_per_second(self) -> float:
        """With a front end, they are the sensor's."""
        if front := self.network.encoder.front_end:
            estimate = partial(front.stage.max_sample_rate, self.clock_mhz * 1e6)
            return self.build.get("max_sample_rate") or int(estimate(self.network.design))
        return self.clock_mhz * 1e6 / self.cycles

    @property
    def front_end_cells(self) -> int:
        front = self.network.encoder.front_end
        return (
            (self.build.get("front_end_cells") or 0)
            if self.build or not front
            else front.stage.cells
        )

    @property
    def objectives(self) -> tuple[float, float, float]:
        return self.signed_score, -self.cells, self.samples_per_second

    def to_dict(self) -> dict[str, Any]:
        design = self.network.design
        return self.build | {
            "model": self.model and str(self.model),
            "kind": design.kind,
            "options": self.options,
            f"validation_{self.measure}": self.score,
            f"test_{self.measure}": self.test,
            "state_bytes": design.layout.bytes,
            "routed": bool(self.build),
            "inputs": design.inputs,
            "core_cells": self.cells - self.front_end_cells,
            "front_end_cells": self.front_end_cells or None,
            "clock_mhz": self.clock_mhz,
            "samples_per_second": self.samples_per_second,
        }


def front_of(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The Pareto front, the best score first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: c.objectives, reverse=True):
        if not any(np.greater_equal(kept.objectives, candidate.objectives).all() for kept in front):
            front.append(candidate)
    return front


def preferred(front: Sequence[Candidate], prefer: str) -> Candidate:
    """The best score; or the smallest or fastest of those that come near it."""
    best = front[0]
    lag = SACRIFICE * (best.score if best.measure == "rmse" else 1) + 1e-12
    near = [c for c in front if c.signed_score >= best.signed_score - lag]
    return max(near, key=lambda c: c.objectives[AIMS.index(prefer)])


def spread_over(front: Sequence[Candidate], count: int, prefer: str) -> list[Candidate]:
    """The preferred, the best in each objective, and then each time the farthest from those."""
    if len(front) <= count:
        return list(front)
    places = np.array([c.objectives for c in front], float)
    places[:, 1], places[:, 2] = -np.log(-places[:, 1]), np.log(places[:, 2])
    # By rank, so that a few hopeless scores do not make all the good ones look alike.
    places[:, 0] = np.searchsorted(np.sort(places[:, 0]), places[:, 0])
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-12)
    first = front.index(preferred(front, prefer))
    taken = list(dict.fromkeys([first, *places.argmax(axis=0).tolist()]))
    while len(taken) < count:
        gaps = np.linalg.norm(places[:, None] - places[taken], axis=2).min(axis=1)
        taken.append(
            int((gaps * (0.5 + places[:, 0]) - np.isin(range(len(front)), taken)).argmax())
        )
    return [front[n] for n in sorted(taken[:count])]
