"""Arithmetic that cores share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from amaranth import Const, Mux, Shape, Value

T = TypeVar("T")


def tree(combine: Callable[[T, T], T], items: Sequence[T]) -> T:
    """Combine in a balanced tree, keeping the order: the depth grows with the log of the count."""
    if len(items) == 1:
        return items[0]
    half = (len(items) + 1) // 2
    return combine(tree(combine, items[:half]), tree(combine, items[half:]))


def total(terms: Sequence[Value]) -> Value:
    return tree(lambda a, b: a + b, terms)


def saturate(value: Value, bits: int) -> Value:
    """A signed value, stopped at the ends of `bits` bits."""
    if len(value) <= bits:
        return value
    top = value[bits - 1 :]
    shape = Shape(bits, signed=True)
    end = Mux(value[-1], Const(-(1 << bits - 1), shape), Const((1 << bits - 1) - 1, shape))
    return Mux(top.all() | ~top.any(), value[:bits].as_signed(), end)


def times(value: Value, constant: int) -> Value:
    """`value` × a positive constant; a power of two is only wiring."""
    if constant & constant - 1:
        return value * constant
    return value.shift_left(constant.bit_length() - 1)
