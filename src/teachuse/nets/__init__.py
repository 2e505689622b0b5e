"""The catalog of network kinds."""

from typing import Any

from teachuse.errors import InputError
from teachuse.nets.base import Design
from teachuse.nets.delta.design import Adaline, Hebb, Sigmoid, Stochastic
from teachuse.nets.mlp.design import Mlp
from teachuse.nets.neuron.design import Perceptron, Tlu
from teachuse.nets.ntuple.design import NTuple
from teachuse.nets.tan.design import Tan

KINDS: dict[str, type[Design]] = {
    "perceptron": Perceptron,
    "tlu": Tlu,
    "tan": Tan,
    "ntuple": NTuple,
    "hebb": Hebb,
    "adaline": Adaline,
    "sigmoid": Sigmoid,
    "stochastic": Stochastic,
    "mlp": Mlp,
}


def design_class(kind: str) -> type[Design]:
    if kind.lower() not in KINDS:
        raise InputError(f"there is no kind {kind!r}; choose from {', '.join(KINDS)}")
    return KINDS[kind.lower()]


def design(kind: str, **options: Any) -> Design:
    """A validated design. Options that are None take their defaults."""
    return design_class(kind)(**{k: v for k, v in options.items() if v is not None})
