"""Parameters of a layer of neurons in fixed point, whose weights move by rate × error × input."""

import hashlib
from fractions import Fraction
from functools import cached_property
from math import exp, floor
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, model_validator

from teachuse.interface.fixed import Format, Ints, round_fraction
from teachuse.interface.ice40 import BLOCK_BITS
from teachuse.interface.state import Layout, Region, State
from teachuse.nets.base import Exact
from teachuse.nets.boundary import Boundary
from teachuse.nets.programmed import LargeProgrammed
from teachuse.util.decimals import exactly

RATE_BITS = 10  # significant bits kept of a rate
CURVE_SPAN_BITS = 4  # a curve's table covers nets from -8 to 8
RELU_WHOLE_BITS = 3  # a ReLU unit stops just under 8
MAX_PRODUCT_BITS = 62
LARGE_BITS = 16 * BLOCK_BITS  # over half of a UP5K's block RAM


class DeltaRule(LargeProgrammed):
    """An input stands for its code / 2^input_point, a weight for its word / 2^fraction_bits."""

    circuit_only = LargeProgrammed.circuit_only | {"rate"}
    whole_bits: ClassVar[int] = 6  # of a weight, by default

    rate: Exact = Field(default=Fraction(1, 4), description="The learning rate.")
    fraction_bits: int = Field(default=12, ge=0, le=24, description="Of a weight and an output.")
    weight_bits: int = Field(default=18, ge=2, le=32, description="Of a weight and a bias.")
    input_point: int = Field(default=0, ge=0, le=16, description="A code of 2^N stands for 1.")

    @model_validator(mode="before")
    @classmethod
    def _derive_widths(cls, given: dict[str, Any]) -> dict[str, Any]:
        fraction = given.get("fraction_bits", cls.model_fields["fraction_bits"].default)
        if "weight_bits" not in given and str(fraction).isdecimal():
            return {"weight_bits": min(int(fraction) + cls.whole_bits, 32), **given}
        if "fraction_bits" not in given and str(given.get("weight_bits")).isdecimal():
            room = max(int(given["weight_bits"]) - min(cls.whole_bits, 4), 0)
            return {"fraction_bits": min(fraction, room), **given}
        return given

    @model_validator(mode="before")
    @classmethod
    def _suit_the_codes(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A rate that is given applies to the codes themselves; the default must not diverge."""
        try:
            return given if "rate" in given else cls.stable_defaults(given) | given
        except (KeyError, TypeError, ValueError):
            return given  # the field's own check will say what is wrong

    @classmethod
    def stable_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Codes count as numbers of about 1."""
        points = {"input_point": int(given.get("input_bits", 1)) - 1}
        if given.get("target_bits") and "target_point" in cls.model_fields:
            points["target_point"] = int(given["target_bits"]) - 1
        return points

    def check_kind(self) -> None:
        super().check_kind()
        if not Fraction(1, 1 << 30) <= self.rate <= 16:
            raise ValueError(f"--rate is {self.rate}, but it should be from 1/2^30 to 16")
        step_bits = self.error.bits + max(self.signal.bits, self.input_bits + 1) + RATE_BITS
        if max(self.net.bits, step_bits) > MAX_PRODUCT_BITS:
            raise ValueError("the sums would pass 62 bits; use narrower weights or inputs")

    def decisive(self) -> dict[str, Any]:
        return super().decisive() | {"rate": self.gain}

    @property
    def weight(self) -> Format:
        return Format(self.weight_bits, signed=True)

    @property
    def one(self) -> int:
        return 1 << self.fraction_bits

    @property
    def signal(self) -> Format:
        """What the output layer multiplies its weights by."""
        return self.x

    @property
    def signal_point(self) -> int:
        return self.input_point

    @property
    def fan_in(self) -> int:
        return self.inputs

    @property
    def error(self) -> Format:
        """Errors stop at ±4, or at the range of a numeric target."""
        whole = self.y.bits - self.y_point + 1 if self.task == "numbers" else 0
        return Format(self.fraction_bits + max(whole, 3), signed=True)

    @property
    def y_point(self) -> int:
        return 0

    @cached_property
    def gain(self) -> tuple[int, int, int]:
        """The rate as (factor, bits, shift): factor / 2^bits is above 1/2, and at most 1."""
        shift = (self.rate.denominator // self.rate.numerator).bit_length() - 1
        while self.rate * Fraction(2) ** shift > 1:
            shift -= 1
        factor = round_fraction(self.rate * Fraction(2) ** (shift + RATE_BITS))
        kept = Fraction(factor, 1 << RATE_BITS)
        return kept.numerator, kept.denominator.bit_length() - 1, shift

    @property
    def activation(self) -> Literal["none", "linear", "logistic", "bipolar"]:
        """The output that is taken from the target to give the error."""
        return "linear"

    @property
    def uses_slope(self) -> bool:
        return False

    @property
    def fires_at_random(self) -> bool:
        return False

    @property
    def boundary(self) -> Boundary | None:
        return Boundary(is_by_chance=self.fires_at_random)

    @property
    def curve_bits(self) -> int:
        return 10

    @property
    def generator_seed(self) -> int:
        """Never 0, where a xorshift generator would stay."""
        digest = hashlib.sha256(str(getattr(self, "seed", 0)).encode()).digest()
        return int.from_bytes(digest[:4], "little") | 1

    def curve(self, shape: str) -> list[int]:
        """The logistic function, or that stretched to run from -1 to 1; lowest net first."""
        half = 1 << self.curve_bits - 1
        points = (1 / (1 + exp(-n * (1 << CURVE_SPAN_BITS - 1) / half)) for n in range(-half, half))
        return [floor((p if shape == "logistic" else 2 * p - 1) * self.one + 0.5) for p in points]

    def net_of(self, fan_in: int, signal: Format, point: int) -> Format:
        reach = fan_in * max(signal.high, -signal.low) + (1 << point)
        return Format.holding(self.weight.low * reach, -self.weight.low * reach)

    @cached_property
    def net(self) -> Format:
        return self.net_of(self.fan_in, self.signal, self.signal_point)

    def layer(self, prefix: str, unit: str, units: int, fan_in: int) -> tuple[Region, Region]:
        unit_is = f"in units of 1/{self.one}" if self.fraction_bits else ""
        return (
            Region(f"{prefix}weights", unit, "input", units, fan_in, self.weight, 1, unit_is),
            Region(f"{prefix}biases", unit, "", units, 1, self.weight, 1, unit_is),
        )

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.layer("", "neuron", self.neurons, self.inputs))

    @cached_property
    def large_regions(self) -> tuple[str, ...]:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The largest layer, and any other that would crowd block RAM."""
        bits = {it.name: it.lines * it.word.bits for it in self.layout.regions}
        largest = max(bits, key=bits.__getitem__)
        return tuple(name for name in bits if name == largest or bits[name] > LARGE_BITS)

    @property
    def weight_scale(self) -> int:
        return self.one

    @property
    def input_scale(self) -> int:
        return 1 << self.input_point

    @property
    def net_scale(self) -> int:
        return self.one << self.signal_point

    def real(self, words: Ints) -> Any:
        return _scaled(words, self.fraction_bits + self.signal_point - self.y_point)

    def report(self, state: State) -> dict[str, Any]:
        """Weights and biases as they apply to the codes, and give the answer's."""
        return {
            "weights": self.real(state["weights"]),
            "biases": _scaled(state["biases"][:, 0], self.fraction_bits - self.y_point),
            "scale": self.one,
            "integer_weights": state["weights"].tolist(),
            "integer_biases": state["biases"][:, 0].tolist(),
        }

    def answer_rule(self) -> str:
        if self.task == "numbers":
            return f"The answer is net × {1 << self.y_point}, rounded, and stopped at {self.y}."
        if self.classes:
            return "The class with the largest net wins; the lowest number wins a tie."
        return "The answer is 1 if net > 0, 0 if net < 0, and undecided at 0."

    def error_rule(self) -> str:
        wanted = {"numbers": "the target", "labels": "1 or -1"}[self.task]
        wanted = "1 or 0" if self.activation == "logistic" else wanted
        output = {"none": "", "linear": " - net"}.get(self.activation, " - f(net)")
        curve = {"logistic": "1 / (1 + e^-net)", "bipolar": "2 / (1 + e^-net) - 1"}
        where = f", and f is {curve[self.activation]}, from a table" if "f" in output else ""
        error = f"(t{output})·f'(net)" if self.uses_slope else f"t{output}"
        return f"error = {error}, where t is {wanted}{where}."

    def rule(self) -> list[str]:
        unit = f" An input counts as its code / {1 << self.input_point}." * bool(self.input_point)
        return [
            f"net = weights·x + bias.{unit}",
            self.answer_rule(),
            f"Teaching adds {self.rate}·error·x to the weights, and {self.rate}·error to the bias.",
            self.error_rule(),
            f"Weights and biases ({self.weight}, in units of 1/{self.one}) saturate; out_net is "
            f"exact, in units of 1/{self.one << self.signal_point}.",
        ]

    def rule_in_numbers(self) -> list[str]:
        factor, bits, shift = self.gain
        kept = factor / Fraction(2) ** (bits + shift)
        rate, nearest = exactly(kept), " That is the nearest rate that the core can hold."
        low, high = (exactly(end, self.one) for end in (self.weight.low, self.weight.high))
        return [
            "net = weights·x + bias.",
            self.answer_rule(),
            f"Teaching adds {rate}·error·x to the weights, and {rate}·error to the bias."
            + nearest * (kept != self.rate),
            self.error_rule(),
            f"The net is exact. The error stops at ±{-self.error.low // self.one}. It, and each "
            f"product on the way to a change, is rounded to a multiple of 1/{self.one}.",
            f"Weights and biases stop at {low} and {high}.",
        ]


def _scaled(words: Ints, bits: int) -> Any:
    return (words.astype(np.int64) << -bits if bits <= 0 else words / (1 << bits)).tolist()


class Numeric(DeltaRule):
    """It can also answer with a number, and be taught one."""

    tasks = ("labels", "numbers")

    target_bits: int | None = Field(
        default=None, ge=2, le=24, description="Answer a signed number."
    )
    target_point: int = Field(default=0, ge=0, le=24, description="A target of 2^N stands for 1.")

    def check_kind(self) -> None:
        if self.target_bits and self.classes:
            raise ValueError("give --target-bits (a number) or --classes, not both")
        super().check_kind()

    @property
    def task(self) -> str:
        return "numbers" if self.target_bits else "labels"

    @property
    def y(self) -> Format:
        return Format(self.target_bits, signed=True) if self.target_bits else super().y

    @property
    def y_point(self) -> int:
        return self.target_point if self.target_bits else 0


Loss = Literal["squared", "entropy"]
LOSS: Any = Field(default="squared", description="With entropy, the error has no slope in it.")
