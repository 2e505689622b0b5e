"""A kind of your own: Littlestone's Winnow (1988), which doubles and halves its weights.

It learns an OR of a few among many 0/1 inputs with few mistakes. docs/extending.md explains it.

    export TEACHUSE_KINDS=examples/winnow.py
    teachuse train rows.csv --kind winnow -o winnow.json
    teachuse verify winnow.json
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from amaranth import Const, Mux
from pydantic import Field

from teachuse.extending import (
    Answers,
    Format,
    Layout,
    Model,
    Programmed,
    Region,
    Routine,
    Samples,
    State,
    saturate,
)


class Winnow(Programmed):
    """Doubles or halves the weights of the active inputs after each mistake."""

    kind: str = "winnow"
    exponent_bits: int = Field(default=4, ge=2, le=5, description="A weight is 2^exponent.")

    def check_kind(self) -> None:
        super().check_kind()
        if self.input_bits != 1 or self.signed or self.outputs != 1 or self.classes:
            raise ValueError("a winnow takes one-bit inputs (--input-bits 1) and has one output")
        if self.inputs > 1 << self.exponent.high:
            raise ValueError("no weight could reach the threshold; raise --exponent-bits")

    @property
    def exponent(self) -> Format:
        return Format(self.exponent_bits, signed=True)

    @property
    def threshold(self) -> int:
        """The number of inputs. Like the net, it counts in units of the smallest weight."""
        return self.inputs << -self.exponent.low

    @cached_property
    def net(self) -> Format:
        return Format.holding(0, self.threshold << self.exponent.high)

    @cached_property
    def layout(self) -> Layout:
        # A cleared state is all zeros: every weight is 1, which is where Winnow starts.
        return Layout((Region("exponents", "node", "input", 1, self.inputs, self.exponent, 1),))

    def rule(self) -> list[str]:
        return [
            f"The answer is 1 if the weights of the active inputs add up to {self.inputs} or more.",
            "After a wrong 0 those weights double, and after a wrong 1 they halve.",
        ]

    def model(self, state: State | None = None) -> Model:
        return WinnowModel(self, state)

    def program(self) -> Callable[[Routine], None]:
        """Delete this method and `routine`, and Winnow is a model alone."""
        return self.routine

    def routine(self, r: Routine) -> None:
        exponents, net = r.state["exponents"], r.register("net", self.net.bits)
        with r.step():
            r.set(net, 0)
        with r.scan(self.inputs) as i, r.m.If(r.x[i] > 0):
            places = (exponents[0, i] - self.exponent.low)[: self.exponent_bits]
            r.set(net, net + (Const(1) << places))
        with r.step():
            r.give(y=net >= self.threshold, net=net)
        with r.teaching(), r.scan(self.inputs) as i:
            moved = exponents[0, i] + Mux(r.target, 1, -1)
            with r.m.If((r.given("y") != r.target) & (r.x[i] > 0)):
                exponents.update(saturate(moved, self.exponent_bits))


class WinnowModel(Model):
    def __init__(self, design: Winnow, state: State | None) -> None:
        super().__init__(design, state)
        self.design = design

    def _run(self, samples: Samples) -> Answers:
        answers, word = Answers.empty(len(samples), 1), self.design.exponent
        (exponents,) = self.state["exponents"]
        for row, active in enumerate(samples.x > 0):
            before, target = exponents[active].astype(np.int64), samples.target[row, 0]
            net = (1 << before - word.low).sum()
            answers.net[row], answers.y[row] = net, net >= self.design.threshold
            if samples.teach[row] and answers.y[row, 0] != target:
                exponents[active] = np.clip(before + (1 if target else -1), word.low, word.high)
                answers.changed[row] = (exponents[active] != before).any()
        return answers
