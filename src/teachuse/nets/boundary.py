"""Where a neuron whose net is weights·x + bias changes its answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Boundary:
    theta: float = 0  # nets from -theta to theta are undecided
    fires_on_it: bool = False  # a net of 0 answers 1
    is_by_chance: bool = False  # past it, 1 is only the likelier answer
