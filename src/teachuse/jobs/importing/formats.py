"""A dense network in fixed point: its scales, its number format, and a rate to learn at."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from teachuse import nets
from teachuse.errors import InputError
from teachuse.interface.fixed import Floats, Format, round_half_up
from teachuse.interface.ice40 import SPRAM_BITS
from teachuse.interface.state import State
from teachuse.jobs.importing.dense import SLOPES, Affine, Dense
from teachuse.nets.base import Design
from teachuse.nets.mlp.design import HIDDEN_OPTIONS

RELU_PEAK = 3  # on the user's rows; a unit stops at 8, which leaves room for others
MOST_FRACTION_BITS, MOST_SHIFT = 18, 3
PRODUCT_ROOM = 45  # a sum's 62 bits, less those for a unit's whole part and 4,096 terms
# By task: the share of a row's error that one step may take off it, and the bits of such a step
# that the weights must keep. The errors in numbers are the smaller.
SHARES, STEP_BITS = {"labels": 2.0, "numbers": 0.03}, {"labels": 3, "numbers": 4}


class Precision(NamedTuple):
    input_bits: int
    fraction_bits: int
    table_bits: int
    weight_bits: int | None = None  # if given, the fraction is what the largest weight leaves


# Narrowest first.
PRECISIONS = (Precision(12, 12, 10), Precision(14, 14, 11), Precision(16, 18, 12))
# For a board that has no room for those: narrower weights, down to an SPRAM's word, and then less
# of everything. Weights any narrower could hardly be taught.
NARROWED_BITS = (22, SPRAM_BITS)
SQUEEZED = (Precision(12, 12, 8, 16), Precision(8, 12, 8, 14), Precision(8, 12, 7, 12))


def levelled(net: Dense, rows: Floats) -> Dense:
    """ReLU layers scaled to peak alike. The next layer undoes it, so no answer changes."""
    if net.units != "relu":
        return net
    gains = [1, *(RELU_PEAK / (inner.max() or RELU_PEAK) for inner in net.signals(rows)[1:]), 1]
    steps = zip(net.layers, gains, gains[1:], strict=False)
    layers = (Affine(it.weights * out / into, it.biases * out) for it, into, out in steps)
    return replace(net, layers=tuple(layers))


def centred(net: Dense, rows: Floats) -> Dense:
    """The core teaches each class's score to be above 0 or below it, where softmax heeds only
    their differences. So all are shifted alike, to put 0 between the best two.
    """
    if net.outputs == 2:
        return net.then(Affine(np.array([[-1.0], [1.0]]), np.zeros(1)))
    inner, last = net.signals(rows)[-1], net.layers[-1]
    between = np.sort(last.of(inner), axis=1)[:, -2:].mean(axis=1)
    inner = np.column_stack([inner, np.ones(len(inner))])
    ridge = 1e-3 * len(inner) * np.eye(inner.shape[1])  # keeps the weights small
    shift = np.linalg.solve(inner.T @ inner + ridge, inner.T @ between)
    last = Affine(last.weights - shift[:-1, None], last.biases - shift[-1])
    return replace(net, layers=(*net.layers[:-1], last))


def imbalance(net: Dense) -> int:
    """The bits by which the first layer's weights may grow, as its inputs shrink, and still be no
    larger than the others. One rate must suit every layer, and small weights would hold it down.
    """
    first, *rest = (float(np.abs(layer.weights).max()) for layer in net.layers)
    return min(max(int(max(rest, default=0) / (first or 1)).bit_length() - 1, 0), MOST_SHIFT)


def stable_rate(net: Dense, rows: Floats, task: str) -> Fraction:
    """A step moves an output by rate × error × the squared length of that output's gradient."""
    signals = net.signals(rows)
    back, lengths = np.eye(net.outputs)[np.arange(len(rows)) % net.outputs], np.zeros(len(rows))
    for n in reversed(range(len(signals))):
        lengths += np.sum(back**2, axis=1) * (np.sum(signals[n] ** 2, axis=1) + 1)
        if n:
            back = back @ net.layers[n].weights.T * SLOPES[net.units](signals[n])
    rate = min(SHARES[task] / lengths.mean(), 10 * SHARES[task] / lengths.max())
    return Fraction(1, 1 << min(max(math.ceil(-math.log2(rate)), 0), 30))


def in_fixed_point(
    net: Dense, precision: Precision, task: str, options: dict[str, Any]
) -> tuple[Design, State]:
    """`net` takes inputs and gives numbers as the design of these `options` counts them."""
    largest = max(float(np.abs(part).max()) for layer in net.layers for part in layer)
    whole = int(1.25 * largest).bit_length() + 1  # with a sign, and room to learn
    wanted = options["rate"].denominator.bit_length() - 1 + STEP_BITS[task]
    most = min(MOST_FRACTION_BITS, 32 - whole, (PRODUCT_ROOM - whole) // 2)
    fraction = min(max(precision.fraction_bits, wanted), most)
    if precision.weight_bits:
        fraction = min(precision.weight_bits - whole, most)
    if fraction < 1:
        raise InputError(
            f"on these rows a weight comes to {largest:.3g}, which is too large for "
            f"{precision.weight_bits or 32} bits. Are the columns in the units of its training?"
        )
    word = Format(precision.weight_bits or max(fraction + whole, 16), signed=True)
    options = options | {"fraction_bits": fraction, "weight_bits": word.bits}
    hidden = dict(zip(HIDDEN_OPTIONS, (len(it.biases) for it in net.layers[:-1]), strict=False))
    state: State = {}
    for prefix, layer in zip([*(f"{name}_" for name in hidden), ""], net.layers, strict=True):
        for name, values in (("weights", layer.weights.T), ("biases", layer.biases[:, None])):
            words = np.clip(round_half_up(values * 2.0**fraction), word.low, word.high)
            state[prefix + name] = words.astype(np.int64)
    if task == "labels":
        options["loss"] = "entropy"
    if task == "labels" and not options.get("classes"):
        # With every ReLU unit off, a bias of 0 would leave the answer undecided.
        leaning = np.where(net.layers[-1].biases > 0, 1, -1)[:, None]
        state["biases"] = np.where(state["biases"] == 0, leaning, state["biases"])
    if not hidden:
        return nets.design("sigmoid" if task == "labels" else "adaline", **options), state
    if net.units != "relu":
        options["table_bits"] = precision.table_bits
    design = nets.design("mlp", units=net.units, **hidden, **options)
    return design, state | {"seeded": np.ones((1, 1), np.int64)}
