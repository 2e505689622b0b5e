"""Training a multilayer perceptron: how many hidden units, and how fast."""

from typing import Any

import numpy as np

from teachuse.nets.base import Design
from teachuse.nets.delta.recipe import FEW_ROWS, GradedRecipe, power_of_two
from teachuse.nets.recipe import Example, Lesson, Run, lesson_table

FEWEST_UNITS, MOST_UNITS = 8, 64


class MlpRecipe(GradedRecipe):
    def example(self) -> Example:
        return Example(lesson_table("xor"))

    def suited(self, lesson: Lesson, powers: np.ndarray) -> dict[str, Any]:
        rows = len(lesson.samples)
        hidden = lesson.options.get("hidden") or int(
            np.clip(power_of_two(rows**0.5 / 2), FEWEST_UNITS, MOST_UNITS)
        )
        if lesson.shape.get("target_bits"):
            return {
                "hidden": hidden,
                "rate": power_of_two(1 / (hidden + powers.mean())),
                "spread": 1,
            }
        if rows <= FEW_ROWS and lesson.plain:
            return {"hidden": hidden, "loss": "entropy", "rate": power_of_two(1.5 / powers.mean())}
        return {
            "hidden": hidden,
            "loss": "entropy",
            "rate": power_of_two(2 / (hidden + powers.mean())),
        }

    def design(self, lesson: Lesson) -> Design:
        """With fewer units, if that is what the memory allows."""
        design: Any = super().design(lesson)
        budget = lesson.budget
        room = min(
            budget.max_bytes or 1 << 62, 320 * budget.block_rams if budget.is_a_board else 1 << 62
        )
        while "hidden" not in lesson.options and design.layout.bytes > room and design.hidden > 2:
            design = design.but(hidden=design.hidden * 3 // 4)
        return design

    def resized(self, lesson: Lesson, run: Run) -> Design:
        return run.design  # a weight at its limit only keeps a unit from saturating further

    def work(self, design: Design) -> int:
        return 2 * design.layout.words
