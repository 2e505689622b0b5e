"""Parameters of the multilayer perceptron."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pydantic import Field, model_serializer

from teachuse.interface.fixed import Format, index_bits
from teachuse.interface.state import Layout, Region, State
from teachuse.nets.base import MAX_NODES
from teachuse.nets.delta.design import LOSS, MAX_PRODUCT_BITS, RELU_WHOLE_BITS, Loss, Numeric

HIDDEN_OPTIONS = ("hidden", "hidden2", "hidden3", "hidden4")


class HiddenLayer(NamedTuple):
    prefix: str  # of its regions
    units: int
    fan_in: int
    point: int  # of its inputs


def _deeper(which: str) -> Any:
    return Field(default=0, ge=0, le=MAX_NODES, description=f"Units in a {which} hidden layer.")


class Mlp(Numeric):
    """Hidden layers of sigmoid, tanh or ReLU units, taught by backpropagation.

    Weights that are all alike could never come to differ, so the first teach of a blank net
    only draws them at random.
    """

    whole_bits = 4
    size_options = ("hidden",)
    weight_layers = 2

    kind: Literal["mlp"] = "mlp"  # type: ignore[assignment]
    hidden: int = Field(default=8, ge=1, le=MAX_NODES, description="Units in the hidden layer.")
    hidden2: int = _deeper("second")
    hidden3: int = _deeper("third")
    hidden4: int = _deeper("fourth")
    units: Literal["bipolar", "logistic", "tanh", "relu"] = Field(
        default="bipolar", description="A sigmoid from -1 to 1 or from 0 to 1, tanh, or ReLU."
    )
    loss: Loss = LOSS
    table_bits: int = Field(default=10, ge=4, le=16, description="The sigmoid has 2^N entries.")
    spread: int = Field(default=0, ge=-8, le=4, description="Widens the first weights 2^N times.")
    seed: int = Field(default=0, ge=0, description="Of the first weights.")

    @model_serializer(mode="wrap")
    def _as_saved(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        """Layers that it lacks are no part of its file or its identity."""
        return {key: it for key, it in dump(self).items() if key not in HIDDEN_OPTIONS or it}

    def check_kind(self) -> None:
        for before, name in pairwise(HIDDEN_OPTIONS):
            if getattr(self, name) and not getattr(self, before):
                raise ValueError(f"--{name} needs --{before}")
        super().check_kind()
        passed_back = self.error.bits + self.weight_bits + 12
        if max(self.hidden_net.bits, passed_back) > MAX_PRODUCT_BITS:
            raise ValueError("the sums would pass 62 bits; use narrower weights or inputs")

    @property
    def signal(self) -> Format:
        whole = RELU_WHOLE_BITS if self.units == "relu" else 1
        return Format(self.fraction_bits + whole + 1, signed=True)

    @property
    def signal_point(self) -> int:
        return self.fraction_bits

    @property
    def hidden_layers(self) -> list[HiddenLayer]:
        layers, fan_in, point = [], self.inputs, self.input_point
        for name in HIDDEN_OPTIONS:
            if units := getattr(self, name):
                layers.append(HiddenLayer(f"{name}_", units, fan_in, point))
                fan_in, point = units, self.signal_point
        return layers

    @property
    def fan_in(self) -> int:
        return self.hidden_layers[-1].units

    @property
    def boundary(self) -> None:
        return None

    @property
    def hidden_net(self) -> Format:
        """The widest of any hidden layer."""
        nets = [self.net_of(it.fan_in, self.signal, it.point) for it in self.hidden_layers[1:]]
        first = self.net_of(self.inputs, self.x, self.input_point)
        return max([first, *nets], key=lambda net: net.bits)

    @property
    def activation(self) -> Literal["linear", "logistic", "bipolar"]:
        if self.task == "numbers":
            return "linear"
        return "bipolar" if self.units == "bipolar" else "logistic"

    @property
    def uses_slope(self) -> bool:
        return self.task == "labels" and self.loss == "squared"

    @property
    def curve_bits(self) -> int:
        return self.table_bits

    def first_bits(self, prefix: str) -> int:
        """The width of a layer's first weights, which lie within about 2 / √(its inputs) of 0,
        or twice that in a hidden layer.
        """
        fan_ins = {layer.prefix: layer.fan_in for layer in self.hidden_layers}
        fan_in, wider = (fan_ins[prefix], 1 + self.spread) if prefix else (self.fan_in, 0)
        bits = self.fraction_bits + 2 + wider - (index_bits(fan_in) + 1) // 2
        return min(max(bits, 1), self.weight_bits)

    @cached_property
    def layout(self) -> Layout:
        meaning = "0 until the first teach, which draws every weight at random"
        hidden = [self.layer(it.prefix, "unit", it.units, it.fan_in) for it in self.hidden_layers]
        return Layout(
            (
                *(region for regions in hidden for region in regions),
                *self.layer("", "output", self.neurons, self.fan_in),
                Region("seeded", "", "", 1, 1, Format(1), 1, meaning, is_weights=False),
            )
        )

    def report(self, state: State) -> dict[str, Any]:
        hidden = {}
        for n, layer in enumerate(self.hidden_layers):
            weights, biases = f"{layer.prefix}weights", f"{layer.prefix}biases"
            hidden[weights] = (state[weights] / (self.one << (0 if n else layer.point))).tolist()
            hidden[biases] = (state[biases][:, 0] / self.one).tolist()
        return hidden | {
            "weights": (state["weights"] / self.one * (1 << self.y_point)).tolist(),
            "biases": (state["biases"][:, 0] / self.one * (1 << self.y_point)).tolist(),
        }

    def rule(self) -> list[str]:
        return self._with_hidden_layer(*super().rule())

    def rule_in_numbers(self) -> list[str]:
        return self._with_hidden_layer(*super().rule_in_numbers())

    def _with_hidden_layer(self, first: str, *others: str) -> list[str]:
        counts = ", then ".join(str(layer.units) for layer in self.hidden_layers)
        units = {"relu": "ReLU", "tanh": "tanh"}.get(self.units, f"{self.units} sigmoid")
        hidden = f"{counts} hidden {units} units feed the output layer."
        if self.units == "relu":
            hidden += f" They stop just under {1 << RELU_WHOLE_BITS}, where their slope is 0."
        after = "next layer's" if self.hidden2 else "output"
        back = (
            f"A hidden unit's error is the sum of the {after} errors, each times its weight from "
            "before the step, times the unit's slope. A blank net's first teach draws the weights."
        )
        return [hidden, f"For each unit, {first}", *others, back]
