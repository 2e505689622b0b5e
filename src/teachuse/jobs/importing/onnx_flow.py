"""A tensor of an ONNX graph, as the dense network that computes it from the input."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from teachuse.interface.fixed import Floats, Ints
from teachuse.jobs.importing.dense import Affine


class UnsupportedError(Exception):
    """Its text says how the operator is used, and follows the operator's name."""


@dataclass(frozen=True, eq=False)
class Flow:
    """A tensor that depends on the input: whole layers, then `weights` and `biases`."""

    shape: tuple[int, ...]  # with the batch first
    weights: Floats  # only the diagonal, until a matrix comes
    biases: Floats
    layers: tuple[Affine, ...] = ()
    units: tuple[str, ...] = ()  # the operator after each of those
    mixed: bool = False  # whether a product with a matrix has followed the last of them
    answers: Literal["labels", "numbers"] | None = None
    stage: Literal["open", "scores", "class"] = "open"  # past "open", only the winner matters
    labels: list[Any] | None = None
    rivals: bool = False  # whether the outputs compete, as after a Softmax or an ArgMax

    @classmethod
    def entering(cls, shape: tuple[int, ...]) -> Self:
        width = math.prod(shape[1:])
        return cls(shape, np.ones(width), np.zeros(width))

    @property
    def affine(self) -> Affine:
        return Affine(
            np.diag(self.weights) if self.weights.ndim == 1 else self.weights, self.biases
        )

    def scaled(self, scale: Any = 1.0, offset: Any = 0.0) -> Self:
        shape = np.broadcast_shapes(self.shape, np.shape(scale), np.shape(offset))
        scale, offset = (np.broadcast_to(it, shape).reshape(shape[0], -1) for it in (scale, offset))
        alike = all(np.array_equal(it[1:], it[:-1]) for it in (scale, offset))
        if not alike or scale.shape != (self.shape[0], len(self.biases)):
            raise UnsupportedError("with a constant that is not one number a column")
        biases = self.biases * scale[0] + offset[0]
        return replace(self, shape=shape, weights=self.weights * scale[0], biases=biases)

    def times(self, matrix: Floats) -> Self:
        if self.shape[-1] != len(self.biases) or matrix.ndim > 2:
            raise UnsupportedError("on a tensor that is not one flat row a sample")
        shape, matrix = (*self.shape[:-1], *matrix.shape[1:]), matrix.reshape(len(matrix), -1)
        weights = (
            self.weights[:, None] * matrix if self.weights.ndim == 1 else self.weights @ matrix
        )
        return replace(self, shape=shape, weights=weights, biases=self.biases @ matrix, mixed=True)

    def reshaped(self, shape: tuple[int, ...]) -> Self:
        return replace(self, shape=shape or (1,))

    def picked(self, choose: Callable[[Ints], Ints]) -> Self:
        """With the values that `choose` takes from an array of this shape, in its order."""
        if self.stage == "class" and self.rivals:  # a row has just the one value
            return self
        batch, width = self.shape[0], len(self.biases)
        places = choose(np.arange(math.prod(self.shape)).reshape(self.shape))
        if not self.is_in_rows or not places.size or places.size % batch:
            raise UnsupportedError("that does not take the same values from every row")
        rows = places.reshape(batch, -1) - width * np.arange(batch)[:, None]
        if (rows != (columns := rows[0])).any() or columns.max() >= width:
            raise UnsupportedError("that does not take the same values from every row")
        weights, biases = self.affine
        weights, biases = weights[:, columns], biases[columns]
        if self.rivals and width == 2 and len(columns) == 1:  # the chance of one class of two
            weights = weights - self.affine.weights[:, 1 - columns]
            biases = biases - self.biases[1 - columns]
        elif self.rivals and sorted(columns) != list(range(width)):
            raise UnsupportedError("that leaves out some of the classes")
        return replace(self.reshaped(places.shape), weights=weights, biases=biases)

    @property
    def is_in_rows(self) -> bool:
        """skl2onnx may end with all the outputs in one column, which does no harm there."""
        return math.prod(self.shape[1:]) == len(self.biases)

    def check_axis(self, axis: int) -> None:
        if self.shape[axis] != len(self.biases) or not axis % len(self.shape):
            raise UnsupportedError(f"along axis {axis}, which is not that of the outputs")

    def check_within_rows(self, axis: int) -> None:
        if not axis % len(self.shape):
            raise UnsupportedError("along the batch")

    def as_scores(self) -> Self:
        """Without a final Sigmoid, which changes no class."""
        if self.stage != "open":
            return self
        flow = replace(self, answers="labels", stage="scores")
        if not self.ends_in_sigmoid:
            return flow
        *layers, last = self.layers
        signs = self.affine.weights
        if signs.tolist() == [[-1, 1]]:  # the chances of no and of yes, which are one output
            signs = signs[:, 1:]
        last = last.then(Affine(signs, np.zeros(signs.shape[1])))
        return replace(flow, **last._asdict(), layers=tuple(layers), units=self.units[:-1])

    @property
    def ends_in_sigmoid(self) -> bool:
        """Each output is some Sigmoid's p, or 1 - p, which is the Sigmoid of the opposite net."""
        if self.units[-1:] != ("Sigmoid",) or self.mixed or self.stage != "open":
            return False
        weights, biases = self.affine
        is_one = (np.count_nonzero(weights, axis=0) == 1) & (np.abs(weights.sum(axis=0)) == 1)
        return bool(is_one.all()) and np.array_equal(biases, weights.sum(axis=0) < 0)
