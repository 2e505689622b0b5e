"""Golden model of the n-tuple net."""

import numpy as np

from teachuse.interface.fixed import Flags, Ints, ceil_div
from teachuse.interface.state import State
from teachuse.interface.stream import Answers, Samples
from teachuse.nets.base import Model
from teachuse.nets.jit import argmax, compiled, helper
from teachuse.nets.ntuple.design import NTuple
from teachuse.nets.ntuple.transpose import transpose
from teachuse.nets.ntuple.vector import BATCH, LANES, compare, sum_rows


class NTupleModel(Model):
    design: NTuple

    def __init__(self, design: NTuple, state: State | None = None) -> None:
        super().__init__(design, state)
        wires, thresholds = design.wiring
        self._wiring = np.dstack([wires, design.subtracted, thresholds]), np.array(design.places)

    def _run(self, samples: Samples) -> Answers:
        d, answers = self.design, Answers.empty(len(samples), self.terminal.nodes)
        weights, x = self.state["weights"], self.codes(samples.x)
        blocks = np.zeros((ceil_div(d.neurons, LANES), len(weights), LANES), np.int8)
        parts = [weights[:, first : first + LANES] for first in range(0, d.neurons, LANES)]
        for block, part in zip(blocks, parts, strict=True):
            block[:, : part.shape[1]] = part
        digits = self.state["corrections"][0] if d.halvings else np.zeros(0, np.int16)
        shifts = d.weight_bits * np.arange(len(digits))
        count = _run(
            blocks,
            self._wiring,
            x,
            np.ascontiguousarray(samples.teach),
            np.ascontiguousarray(samples.target, np.int32),
            np.ascontiguousarray(samples.skip),
            (d.neurons, d.group_size, d.margin, d.weight.high),
            bool(d.classes),
            (d.draw_bits, d.dice_step),
            (int((digits << shifts).sum()), d.steady_bits, d.halvings),
            answers.y,
            answers.undecided,
            answers.net,
            answers.changed,
        )
        if answers.changed.any():
            digits[:] = count >> shifts & (1 << d.weight_bits) - 1
            for block, part in zip(blocks, parts, strict=True):
                part[:] = block[:, : part.shape[1]]
        return answers


@helper
def _draw(
    rows: Ints, group: int, shortfall: int, seed: int, dice: tuple[int, int], touched: Ints
) -> Ints:
    """The picked rows whose draw is at most the shortfall, as the start of `touched`."""
    dice_bits, dice_step = dice
    draw, count = 0, np.uintp(0)
    for bit in range(dice_bits):  # reversed, since a net's low bits vary most
        draw = draw << 1 | seed >> bit & 1
    draw += group * len(rows) * dice_step
    for row in rows:  # with no branch to guess wrong
        touched[count] = row
        count += np.uintp(draw & (1 << dice_bits) - 1 <= shortfall)
        draw += dice_step
    return touched[:count]


@helper
def _move(blocks: Ints, rows: Ints, neuron: int, sign: int, high: int) -> bool:
    """Move one neuron's weight in each of the rows, saturating."""
    weights, lane = blocks[neuron // LANES], np.uintp(neuron % LANES)
    end, changed = high if sign > 0 else ~high, False
    for row in rows:
        moves = weights[np.uintp(row), lane] != end
        weights[np.uintp(row), lane] += sign * moves
        changed |= moves
    return changed


@compiled
def _run(
    blocks: Ints,
    wiring: tuple[Ints, Ints],
    x: Ints,
    teach: Flags,
    target: Ints,
    skip: Flags,
    deciding: tuple[int, int, int, int],
    classes: bool,
    dice: tuple[int, int],
    falling: tuple[int, int, int],
    y: Ints,
    undecided: Flags,
    net: Ints,
    changed: Flags,
) -> int:
    """Returns the count of corrections."""
    count, steady_bits, halvings = falling
    neurons, group_size, margin, high = deciding
    comparisons, places = wiring
    tables, tuple_bits, _ = comparisons.shape
    lookups = tables * len(places)
    columns, results = np.zeros((x.shape[1], BATCH), x.dtype), np.empty((lookups, BATCH), np.uint16)
    by_sample, first_rows = np.empty((BATCH, lookups), np.uint16), np.empty(lookups, np.int32)
    for lookup in range(lookups):
        first_rows[lookup] = lookup % tables << tuple_bits
    rows, sums = np.empty(lookups, np.int32), np.empty(len(blocks) * LANES, np.int32)
    nets, shortfalls = sums[:neurons], np.empty(neurons, np.int64)
    spare = np.empty(lookups, np.int32)
    for row in range(len(x)):
        if row % BATCH == 0:
            transpose(x[row : row + BATCH], columns)
            for n, place in enumerate(places):
                for table in range(tables):
                    compare(columns, comparisons, table, place, results, n * tables + table)
            transpose(results, by_sample)
        own_results = by_sample[row % BATCH]
        for lookup in range(lookups):
            rows[lookup] = first_rows[lookup] + own_results[lookup]
        for block in range(len(blocks)):
            sum_rows(blocks[block], rows, sums[block * LANES :])

        to_come = halvings
        while to_come and count >> steady_bits + halvings - to_come:
            to_come -= 1
        if classes:
            y[row, 0] = winner = argmax(nets)
            net[row, 0] = nets[winner]
            wanted = int(np.intp(target[row, 0]))
            if teach[row] and wanted < neurons:
                own, nets[wanted] = int(nets[wanted]), np.iinfo(np.int32).min
                rival = argmax(nets)
                shortfall, seed = margin - (own - nets[rival]), own ^ nets[rival]
                if shortfall >= 0:
                    group, shortfall = wanted // group_size, shortfall << to_come
                    touched = _draw(rows, group, shortfall, seed, dice, spare)
                    changed[row] |= _move(blocks, touched, wanted, 1, high)
                    if rival // group_size != group:
                        touched = _draw(rows, rival // group_size, shortfall, seed, dice, spare)
                    changed[row] |= _move(blocks, touched, rival, -1, high)
            count += changed[row] and to_come > 0
            continue
        shortfall = 0  # the nodes share their draws, so they share a shortfall: the OR of all
        for n in range(neurons):
            net[row, n], y[row, n], undecided[row, n] = nets[n], nets[n] > 0, nets[n] == 0
            taught = teach[row] and not (neurons > 1 and skip[row, n])
            shortfalls[n] = margin - nets[n] * (2 * target[row, n] - 1) if taught else -1
            shortfall |= max(shortfalls[n], 0)
        for n in range(neurons):
            if shortfalls[n] >= 0:
                group, sign, seed = n // group_size, 2 * target[row, n] - 1, int(nets[-1])
                touched = _draw(rows, group, shortfall << to_come, seed, dice, spare)
                changed[row] |= _move(blocks, touched, n, sign, high)
        count += changed[row] and to_come > 0
    return count
