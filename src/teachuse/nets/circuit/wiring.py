"""A circuit's wiring as the model file holds it: named inputs, nodes and outputs."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from teachuse.nets.base import MAX_INPUTS, MAX_NODES
from teachuse.nets.tan.design import TABLE_BITS

MAX_DELAY = 64
MAX_WIRES = 32_768
MAX_WEIGHT_BITS = 16

Name = Annotated[str, Field(min_length=1)]
Weight = Annotated[int, Field(strict=True, gt=-(1 << 15), lt=1 << 15)]
Delay = Annotated[int, Field(strict=True, ge=0, le=MAX_DELAY)]
Bit = Annotated[int, Field(ge=0, le=1)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Wire(Part):
    source: Name  # an input or a node
    delay: Delay = 0  # in samples
    weight: Weight = 0  # at the start

    def __str__(self) -> str:
        return f"{self.source}[t-{self.delay}]" if self.delay else self.source


class Node(Part):
    """A threshold unit, or with no threshold a TAN."""

    name: Name
    wires: tuple[Wire, ...]
    threshold: Weight | None = None  # at the start
    taught: tuple[tuple[str, Bit], ...] = ()  # a TAN's first patterns, the first wire on the left
    learns: Name | None = None  # the output whose target it is taught

    @property
    def is_tan(self) -> bool:
        return self.threshold is None

    @property
    def numbers(self) -> list[int]:
        """A unit's first weights, and then its threshold."""
        return [*(wire.weight for wire in self.wires), self.threshold or 0]

    @model_validator(mode="after")
    def _check(self) -> Self:
        node, count = f"node {self.name!r}", len(self.wires)
        if not count:
            raise ValueError(f"{node} has no wires; connect it to an input or a node")
        if self.is_tan and count > TABLE_BITS:
            raise ValueError(
                f"{node} has {count} wires, and a TAN in a circuit has at most {TABLE_BITS}; "
                "share them among more nodes, with a further layer to join those"
            )
        for pattern, _ in self.taught:
            if not self.is_tan or len(pattern) != count or set(pattern) - {"0", "1"}:
                raise ValueError(
                    f"{node} is taught {pattern!r}, but only a TAN takes patterns, and each has "
                    "a 0 or 1 for each of its wires"
                )
        return self


class Wiring(Part):
    inputs: tuple[Name, ...] = Field(min_length=1, max_length=MAX_INPUTS)
    nodes: tuple[Node, ...] = Field(min_length=1, max_length=MAX_NODES)
    outputs: tuple[Name, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        nodes = [node.name for node in self.nodes]
        for names in ([*self.inputs, *nodes], self.outputs):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"the name {twice[0]!r} is given twice; rename or drop one")
        if strangers := [name for name in self.outputs if name not in nodes]:
            raise ValueError(f"the output {strangers[0]!r} is not a node; add a node of that name")
        if (wires := sum(len(node.wires) for node in self.nodes)) > MAX_WIRES:
            raise ValueError(f"there are {wires:,} wires, and the limit is {MAX_WIRES:,}")
        known = {*self.inputs, *nodes}
        for node in self.nodes:
            if strangers := [wire.source for wire in node.wires if wire.source not in known]:
                raise ValueError(
                    f"node {node.name!r} has a wire from {strangers[0]!r}, which is neither an "
                    "input nor a node; check its spelling"
                )
            if node.learns is not None and node.learns not in self.outputs:
                raise ValueError(
                    f"node {node.name!r} learns {node.learns!r}, which is not an output; name "
                    "one of the outputs"
                )
        self.levels()
        return self

    def signals(self) -> dict[str, int]:
        """A number for each input, and then for each node."""
        names = [*self.inputs, *(node.name for node in self.nodes)]
        return {name: number for number, name in enumerate(names)}

    def levels(self) -> list[list[int]]:
        """The nodes' numbers, so grouped that an immediate wire comes from an earlier group."""
        numbers = {node.name: number for number, node in enumerate(self.nodes)}
        sorter = TopologicalSorter(
            {
                numbers[node.name]: [
                    numbers[w.source] for w in node.wires if not w.delay and w.source in numbers
                ]
                for node in self.nodes
            }
        )
        try:
            sorter.prepare()
        except CycleError as error:
            loop = [self.nodes[number].name for number in error.args[1]]
            raise ValueError(
                f"the loop {' -> '.join(map(repr, loop))} has no delay, so it has no answer. "
                f'Delay one of its wires, as in "{loop[0]}[t-1]", or all wires with delay = 1'
            ) from None
        levels = []
        while sorter.is_active():
            levels.append(sorted(sorter.get_ready()))
            sorter.done(*levels[-1])
        return levels

    def delays(self) -> dict[str, int]:
        """For each signal that is delayed, how many samples back it is needed."""
        longest: dict[str, int] = {}
        for wire in (wire for node in self.nodes for wire in node.wires if wire.delay):
            longest[wire.source] = max(wire.delay, longest.get(wire.source, 0))
        return longest
