"""The catalog of network kinds."""

from pkgutil import resolve_name
from typing import Any

from teachuse.errors import InputError
from teachuse.nets.base import Design

# Each is imported when it is first used.
KINDS: dict[str, str] = {
    "perceptron": "teachuse.nets.neuron.design:Perceptron",
    "tlu": "teachuse.nets.neuron.design:Tlu",
    "tan": "teachuse.nets.tan.design:Tan",
    "ntuple": "teachuse.nets.ntuple.design:NTuple",
    "hebb": "teachuse.nets.delta.design:Hebb",
    "adaline": "teachuse.nets.delta.design:Adaline",
    "sigmoid": "teachuse.nets.delta.design:Sigmoid",
    "stochastic": "teachuse.nets.delta.design:Stochastic",
    "mlp": "teachuse.nets.mlp.design:Mlp",
    "circuit": "teachuse.nets.circuit.design:Circuit",
    "hopfield": "teachuse.nets.hopfield.design:Hopfield",
    "kohonen": "teachuse.nets.kohonen.design:Kohonen",
    "art1": "teachuse.nets.art1.design:Art1",
}


def design_class(kind: str) -> type[Design]:
    if kind.lower() not in KINDS:
        raise InputError(f"there is no kind {kind!r}; choose from {', '.join(KINDS)}")
    return resolve_name(KINDS[kind.lower()])


def design(kind: str, **options: Any) -> Design:
    """A validated design. Options that are None take their defaults."""
    return design_class(kind)(**{k: v for k, v in options.items() if v is not None})
