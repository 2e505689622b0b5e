"""Training a multilayer perceptron: how many hidden units, and how fast."""

from contextlib import suppress
from typing import Any

import numpy as np

from teachuse.errors import FitError
from teachuse.interface.state import State
from teachuse.interface.stream import Samples
from teachuse.nets.delta.design import DeltaRule
from teachuse.nets.delta.recipe import FEW_ROWS, DeltaRecipe, power_of_two
from teachuse.nets.recipe import Budget, Example, Lesson, Run

FEWEST_UNITS, MOST_UNITS = 8, 64


class MlpRecipe(DeltaRecipe):
    def example(self) -> Example:
        return Example.built_in("xor")

    def variants(self, budget: Budget) -> list[dict[str, Any]]:
        small = {"hidden": 4, "weight_bits": 12, "table_bits": 8}
        return [{}, {"hidden": 16}, {"hidden": 8}, small]

    def suited(self, lesson: Lesson, powers: np.ndarray) -> dict[str, Any]:
        rows = len(lesson.samples)
        if lesson.plain and rows <= FEW_ROWS and not lesson.shape.get("target_bits"):
            hidden = int(np.clip(int(power_of_two(rows / 2)), FEWEST_UNITS, MOST_UNITS))
            return {"hidden": hidden, "rate": power_of_two(min(1 / powers.mean(), 1 / 4))}
        hidden = int(np.clip(int(power_of_two(rows**0.5 / 2)), 2 * FEWEST_UNITS, MOST_UNITS))
        # Each layer's step moves an output by about the rate times its inputs' squared length.
        length = lesson.options.get("hidden", hidden)
        rate = power_of_two(1 / (float(length) + powers.mean()))
        return {"hidden": hidden, "loss": "entropy", "rate": rate}

    def design(self, lesson: Lesson) -> DeltaRule:
        """With fewer units, if that is what the budget allows."""
        design: Any = super().design(lesson)
        while "hidden" not in lesson.options and design.hidden > 2:
            with suppress(FitError):
                lesson.budget.fit(design)
                break
            design = design.but(hidden=design.hidden * 3 // 4)
        return design

    def can_converge(self, design: DeltaRule, samples: Samples, state: State) -> bool:
        """On a small truth table, backpropagation may creep for long before it finds its way."""
        return len(samples) <= FEW_ROWS and (design.input_bits == 1 or design.task == "numbers")

    def resized(self, lesson: Lesson, run: Run[DeltaRule]) -> DeltaRule:
        return run.design  # a weight at its limit only keeps a unit from saturating further

    def work(self, design: DeltaRule) -> int:
        return 2 * design.layout.words
