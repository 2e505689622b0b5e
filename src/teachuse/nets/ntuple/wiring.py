"""Choosing the comparisons from the training rows.

Tables are wired one after another, each comparison being the one that best separates the
errors that the tables before it leave: gradient boosting of oblivious trees. Only the wiring
is kept. The weights fitted on the way are thrown away, and the net learns its own from blank.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from teachuse.fixed import Floats, Format, Ints

MOST_LEVELS = 48  # thresholds tried for one input
SMOOTHING = 5.0  # imagined rows in every cell, which keep small cells from deciding


@dataclass(frozen=True)
class Search:
    tuple_bits: int
    places: Ints
    candidates: Ints  # tables × inputs that each may use; a single row serves them all
    tries: int  # candidates looked at for each comparison
    errors: int  # rows drawn for each table, the worse answered the likelier
    rate: float


def _levels(column: Ints, x: Format) -> Ints:
    """Thresholds worth trying: between the values met, and near evenly spread among the rows."""
    values = np.unique(column).astype(np.int64)
    upper = values[1:]
    if len(upper) >= MOST_LEVELS:
        shares = np.arange(1, MOST_LEVELS - 8) / (MOST_LEVELS - 8)
        # Some are spread over the range too, for a rare class far out in a tail.
        found = np.quantile(column, shares, method="higher"), upper[:: len(upper) // 7]
        upper = np.intersect1d(np.concatenate(found), upper)[:MOST_LEVELS]
    if x.bipolar or not len(upper):
        return np.array([x.high])
    return (values[np.searchsorted(values, upper) - 1] + upper + 1) // 2


def choose_wiring(
    x: Ints, word: Format, labels: Ints, classes: int, tables: int, search: Search, seed: int
) -> tuple[Ints, Ints]:
    """Wires and thresholds. `labels` is rows × tasks; the tables take the tasks in turn."""
    if search.places.max():  # a table moves over the image, so all pixels share their levels
        levels = [_levels(x[:: max(1, len(x) // 200)].ravel(), word)] * x.shape[1]
        ranks = np.searchsorted(levels[0], np.arange(word.low, word.high + 1), "right")
        by_code = ranks.astype(np.uint8)
        columns = np.array([by_code[column.astype(np.intp) - word.low] for column in x.T])
    else:
        levels = [_levels(column, word) for column in x.T]
        ranks = [np.searchsorted(a, column, "right") for a, column in zip(levels, x.T, strict=True)]
        columns = np.array(ranks, np.uint8)
    columns, counts = np.ascontiguousarray(columns), np.array([len(found) + 1 for found in levels])
    wires, chosen = np.zeros((2, tables, search.tuple_bits), np.int64)
    random, tasks = np.random.default_rng(seed), labels.shape[1]
    for task in range(min(tasks, tables)):
        known = labels[:, task] >= 0
        mine = np.arange(task, tables, tasks)
        wires[mine], chosen[mine] = _boost(
            columns if known.all() or not known.any() else np.ascontiguousarray(columns[:, known]),
            counts,
            (labels[known, task] if known.any() else np.zeros(len(x))).astype(np.int64),
            classes,
            len(mine),
            search,
            random,
        )
    thresholds = [levels[w][rank - 1] for w, rank in zip(wires.flat, chosen.flat, strict=True)]
    return wires, np.reshape(thresholds, wires.shape)


def _boost(
    columns: Ints,
    counts: Ints,
    labels: Ints,
    classes: int,
    tables: int,
    search: Search,
    random: np.random.Generator,
) -> tuple[Ints, Ints]:
    wires, ranks = np.zeros((2, tables, search.tuple_bits), np.int64)
    odds = np.ones((len(labels), classes), np.float32)
    errors = min(search.errors, 4 * len(labels))
    for table in range(tables):
        rows, rivals = _draw_errors(odds, labels, random.random((2, errors)))
        candidates = search.candidates[table % len(search.candidates)]
        tried = random.permuted(np.tile(candidates, (search.tuple_bits, 1)), axis=1)[
            :, : search.tries
        ]
        _wire_table(
            columns,
            counts,
            (rows, labels[rows], rivals),
            search.places,
            np.ascontiguousarray(tried),
            search.rate,
            odds,
            wires[table],
            ranks[table],
        )
    return wires, ranks


@njit(cache=True, nogil=True)
def _draw_errors(odds: Floats, labels: Ints, dice: Floats) -> tuple[Ints, Ints]:
    """Rows in proportion to their chance of a wrong answer, and a likely wrong answer for each."""
    wrong, running = np.empty(len(odds)), np.empty(len(odds))
    total = 0.0
    for row in range(len(odds)):
        own, others = odds[row, labels[row]], np.float32(0)
        for n in range(odds.shape[1]):
            others += odds[row, n] if n != labels[row] else np.float32(0)
        scale = np.float32(1) / (own + others)
        for n in range(odds.shape[1]):
            odds[row, n] = max(odds[row, n] * scale, np.float32(1e-12))
        wrong[row] = others * scale
        total += wrong[row] + 1e-9
        running[row] = total
    count = dice.shape[1]
    rows = np.searchsorted(running[:-1], (np.arange(count) + dice[0]) / count * total)
    rivals = np.empty(count, np.int64)
    for draw, row in enumerate(rows):
        left = dice[1, draw] * wrong[row]
        for n in range(odds.shape[1]):
            if n != labels[row]:
                rivals[draw] = n
                left -= odds[row, n]
                if left <= 0:
                    break
    return rows, rivals


@njit(cache=True, nogil=True)
def _gains(
    values: Ints, order: Ints, starts: Ints, ups: Ints, downs: Ints, levels: int, classes: int
) -> Floats:
    """For each threshold, how much of the error a further split of every cell would explain.

    Error i pushes class `ups[i]` up and `downs[i]` down. `order` lists the errors cell by cell.
    Moving them across one at a time keeps the cost free of the number of classes.
    """
    steps = np.zeros(levels + 1)
    left, right = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    firsts, by_level = np.empty(levels + 1, np.int64), np.empty(len(order), np.int64)
    for cell in range(len(starts) - 1):
        members = order[starts[cell] : starts[cell + 1]]
        firsts[:] = 0
        left_squares = right_squares = 0
        for i in members:
            firsts[values[i] + 1] += 1
            right_squares += 2 * (right[ups[i]] - right[downs[i]] + 1)
            right[ups[i]] += 1
            right[downs[i]] -= 1
        for level in range(levels):
            firsts[level + 1] += firsts[level]
        for i in members:
            by_level[firsts[values[i]]] = i
            firsts[values[i]] += 1
        before = right_squares / (len(members) + SMOOTHING)
        for moved in range(1, len(members) + 1):
            i = by_level[moved - 1]
            left_squares += 2 * (left[ups[i]] - left[downs[i]] + 1)
            right_squares -= 2 * (right[ups[i]] - right[downs[i]] - 1)
            left[ups[i]] += 1
            left[downs[i]] -= 1
            right[ups[i]] -= 1
            right[downs[i]] += 1
            if moved == len(members) or values[by_level[moved]] != values[i]:
                now = left_squares / (moved + SMOOTHING)
                now += right_squares / (len(members) - moved + SMOOTHING)
                steps[values[i] + 1] += now - before
                before = now
        for i in members:
            left[ups[i]] = left[downs[i]] = 0
    return np.cumsum(steps[:levels])


@njit(cache=True, nogil=True)
def _wire_table(
    columns: Ints,
    counts: Ints,
    errors: tuple[Ints, Ints, Ints],
    places: Ints,
    tried: Ints,
    rate: float,
    odds: Floats,
    wires: Ints,
    ranks: Ints,
) -> None:
    """Fill in one table's `wires` and `ranks`, and take what it explains into `odds`."""
    # Each error is looked at in a few of the places, and each place by its share of them.
    looks = min(len(places), 8)
    rows, ups, downs = errors[0].repeat(looks), errors[1].repeat(looks), errors[2].repeat(looks)
    offsets = places[np.arange(len(rows)) * 7919 % len(places)]
    cells, values = np.zeros(len(rows), np.int64), np.empty(len(rows), np.uint8)
    for k in range(len(wires)):
        order = np.argsort(cells, kind="mergesort")
        starts = np.flatnonzero(np.diff(cells[order])) + 1
        starts = np.concatenate((np.array([0]), starts, np.array([len(rows)])))
        best = -np.inf
        for wire in tried[k]:
            for i in range(len(rows)):
                values[i] = columns[wire + offsets[i], rows[i]]
            gains = _gains(values, order, starts, ups, downs, int(counts[wire]), odds.shape[1])
            for earlier in range(k):
                if wires[earlier] == wire:
                    gains[ranks[earlier]] = -1e9
            rank = 1 + np.argmax(gains[1:])
            if gains[rank] > best:
                best, wires[k], ranks[k] = gains[rank], wire, rank
        for i in range(len(rows)):
            cells[i] |= (columns[wires[k] + offsets[i], rows[i]] >= ranks[k]) << k

    pushes, met = np.zeros((2, 1 << len(wires), odds.shape[1]), np.float32)
    for i in range(len(rows)):
        pushes[cells[i], ups[i]] += 1
        pushes[cells[i], downs[i]] -= 1
        met[cells[i], ups[i]] += 1
        met[cells[i], downs[i]] += 1
    # (1 + v/32)^32 for e^v: plain arithmetic gives the same wiring on every machine.
    factors = (1 + rate / len(places) * pushes / (met + SMOOTHING) / 32).astype(np.float32)
    for _ in range(5):
        factors *= factors
    every = np.empty(columns.shape[1], np.uint16)
    for place in places:
        every[:] = 0
        for k in range(len(wires)):
            column, rank, bit = columns[wires[k] + place], np.uint8(ranks[k]), np.uint16(1 << k)
            for row in range(len(every)):
                every[row] |= bit if column[row] >= rank else np.uint16(0)
        for row in range(len(every)):
            for n in range(odds.shape[1]):
                odds[row, n] *= factors[every[row], n]
