"""Choosing the comparisons from the training rows.

Tables are wired one after another, each comparison being the one that best separates the
errors that the tables before it leave: gradient boosting of oblivious trees. Only the wiring
is kept. The weights fitted on the way are thrown away, and the net learns its own from blank.
"""

from dataclasses import dataclass

import numpy as np

from teachuse.interface.array_codes import looked_up
from teachuse.interface.fixed import Floats, Format, Ints, ceil_div
from teachuse.nets.jit import argmax, compiled, copy, helper
from teachuse.nets.ntuple.bit_windows import BitWindows
from teachuse.nets.ntuple.column_pairs import ColumnPairs
from teachuse.nets.ntuple.pixel_pairs import PixelPairs
from teachuse.nets.ntuple.transpose import transposed
from teachuse.nets.ntuple.vector import ODDS, TRIES, multiply, tally

MOST_LEVELS = 48  # thresholds tried for one input, besides those that fence in a rare class
BATCH = 64  # errors whose pixels are fetched together
STRIP = 2_080  # rows whose cells stay in the cache; a power of two would crowd its sets
TWO_PARTS = 2 * ODDS
Errors = tuple[Ints, Ints, Ints]  # where each starts among the pixels, its class, and its rival
SMOOTHING = 5.0  # a pseudo-count in every cell, which keeps small cells from deciding


@dataclass(frozen=True)
class Search:
    tuple_bits: int
    places: Ints
    candidates: Ints  # tables × inputs that each may use; a single row serves them all
    tries: int  # candidates looked at for each comparison
    errors: int  # rows drawn for each table, the worse answered the likelier
    rate: float
    pairs: PixelPairs | None = None  # if differences of pixels are tried too
    column_pairs: ColumnPairs | None = None  # likewise, in a table
    redone: float = 0  # the first tables saw only easy errors; this share are wired again last


def _levels(column: Ints, x: Format, rare_rows: Ints) -> Ints:
    """Thresholds worth trying: between the values met, and near evenly spread among the rows."""
    values = np.unique(column).astype(np.int64)
    upper = values[1:]
    if len(upper) >= MOST_LEVELS:
        shares = np.arange(1, MOST_LEVELS - 8) / (MOST_LEVELS - 8)
        # Some are spread over the range too, for a rare class far out in a tail.
        found = np.quantile(column, shares, method="higher"), upper[:: len(upper) // 7]
        rare = np.isin(values, column[rare_rows])
        across = upper[(np.diff(values) > (values[-1] - values[0]) / 16) & (rare[1:] | rare[:-1])]
        beyond = (column[:, None] >= across).sum(axis=0)
        across = across[np.minimum(beyond, len(column) - beyond) >= 3]  # a stray row is no class
        upper = np.union1d(np.intersect1d(np.concatenate(found), upper)[:MOST_LEVELS], across)
    if x.bipolar or not len(upper):
        return np.array([x.high])
    return (values[np.searchsorted(values, upper) - 1] + upper + 1) // 2


def choose_wiring(
    x: Ints, word: Format, labels: Ints, classes: int, tables: int, search: Search, seed: int
) -> tuple[Ints, Ints, Ints]:
    """Wires, thresholds and subtracted wires. `labels` is rows × tasks, taken in turn by tables."""
    if search.pairs:
        levels, ranks = [], x.astype(np.uint8, copy=False)
    elif search.places.max():  # a table moves over the image, so all pixels share their levels
        levels = [_levels(x[:: max(1, len(x) // 200)].ravel(), word, np.zeros(0, int))] * x.shape[1]
        # A negative code counts from the end.
        codes = np.roll(np.arange(word.low, word.high + 1), word.low)
        of_code = np.searchsorted(levels[0], codes, "right").astype(np.uint8)
        are_ranks = x.dtype == np.uint8 and np.array_equal(of_code, codes)
        ranks = x if are_ranks else looked_up(of_code, x)
    else:
        _, which, sizes = np.unique(labels[:, 0], return_inverse=True, return_counts=True)
        rare_rows = np.flatnonzero(sizes[which] < len(x) / MOST_LEVELS)
        levels = [_levels(column, word, rare_rows) for column in x.T]
        found = [np.searchsorted(a, column, "right") for a, column in zip(levels, x.T, strict=True)]
        if search.column_pairs:
            more_levels, more_ranks = search.column_pairs.levels_and_ranks(x)
            levels, found = levels + more_levels, found + more_ranks
        ranks = np.array(found, np.uint8).T
    counts = np.array([len(found) + 1 for found in levels])
    wires, chosen, subtracted = np.zeros((3, tables, search.tuple_bits), np.int64)
    random, tasks = np.random.default_rng(seed), labels.shape[1]
    for task in range(min(tasks, tables)):
        known = labels[:, task] >= 0
        mine = np.arange(task, tables, tasks)
        wires[mine], chosen[mine], subtracted[mine] = _boost(
            np.ascontiguousarray(ranks if known.all() or not known.any() else ranks[known]),
            counts,
            (labels[known, task] if known.any() else np.zeros(len(x))).astype(np.int64),
            classes,
            len(mine),
            search,
            random,
        )
    if search.pairs:
        return wires, chosen, subtracted
    thresholds = [levels[w][rank - 1] for w, rank in zip(wires.flat, chosen.flat, strict=True)]
    if search.column_pairs:
        wires, subtracted = search.column_pairs.wires[wires], search.column_pairs.subtracted[wires]
    return wires, np.reshape(thresholds, wires.shape), subtracted


def _boost(
    samples: Ints,
    counts: Ints,
    labels: Ints,
    classes: int,
    tables: int,
    search: Search,
    random: np.random.Generator,
) -> Ints:
    wiring = np.full((3, tables, search.tuple_bits), -1, np.int64)
    odds = np.ones((len(labels), ceil_div(classes, ODDS) * ODDS), np.float32)
    columns = transposed(samples)
    errors = min(search.errors, 4 * len(labels))
    turns = tables + int(search.redone * tables)
    for turn in range(turns):
        table = turn % tables
        rows, rivals = _draw_errors(odds, classes, labels, random.random((2, errors)))
        candidates = search.candidates[table % len(search.candidates)]
        shuffled = random.permuted(np.tile(candidates, (search.tuple_bits, 1)), axis=1)
        factors = _wire_table(
            samples,
            counts,
            (rows, labels[rows], rivals),
            search,
            np.ascontiguousarray(shuffled[:, : search.tries]),
            classes,
            wiring[:, table],
        )
        if turn + 1 < turns:
            _update_odds(columns, search.places, wiring[:, table].copy(), factors, odds)
    return wiring


@compiled
def _draw_errors(odds: Floats, classes: int, labels: Ints, uniform: Floats) -> tuple[Ints, Ints]:
    """Rows in proportion to their chance of a wrong answer, and a likely wrong answer for each."""
    wrong, running = np.empty(len(odds)), np.empty(len(odds))
    total = 0.0
    for row in range(len(odds)):
        own, others = odds[row, labels[row]], np.float32(0)
        for n in range(classes):
            others += odds[row, n] if n != labels[row] else np.float32(0)
        scale = np.float32(1) / (own + others)
        for n in range(classes):
            odds[row, n] = max(odds[row, n] * scale, np.float32(1e-12))
        wrong[row] = others * scale
        total += wrong[row] + 1e-9
        running[row] = total
    count = uniform.shape[1]
    rows, rivals, row = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for draw in range(count):
        while row < len(odds) - 1 and running[row] < (draw + uniform[0, draw]) / count * total:
            row += 1
        rows[draw], left = row, uniform[1, draw] * wrong[row]
        for n in range(classes):
            if n != labels[row]:
                rivals[draw] = n
                left -= odds[row, n]
                if left <= 0:
                    break
    return rows, rivals


@helper
def _ordered(keys: Ints, count: int, order: Ints) -> Ints:
    """Fill `order` as a stable argsort would. Returns where the run of each key ends."""
    ends = np.zeros(count + 1, np.uint32)
    for key in keys:
        ends[key + 1] += 1
    for key in range(count):
        ends[key + 1] += ends[key]
    for i in range(len(keys)):
        order[ends[keys[i]]] = i
        ends[keys[i]] += 1
    return ends[:count]


@compiled
def _gains_by_sorting(
    pixels: Ints, errors: Errors, cells: Ints, tried: Ints, levels: int, classes: int
) -> Floats:
    """Wires × thresholds: how much of the error a further split of every cell would explain.

    An error pushes one class up and one down. Moving the errors across the split one at a time
    keeps the cost free of the number of classes.
    """
    count = len(cells)
    order, by_level = np.empty(count, np.uint32), np.zeros(count + 1, np.uint32)
    ends = _ordered(cells, cells.max() + 1, order)
    firsts, cell_of = np.empty(count, np.uintp), np.empty(count, np.uint32)
    # Each class that is pushed in a cell gets a slot, for the sum of those pushes.
    slots, slot_of = np.empty((count, 2), np.uint32), np.full(classes, -1)
    whole = np.zeros(2 * count, np.int32)
    squares, members = np.zeros(len(ends)), np.zeros(len(ends))
    used = start = 0
    for cell, end in enumerate(ends):
        first_slot, members[cell] = used, end - start
        for i in range(start, end):
            firsts[i], cell_of[i] = errors[0][order[i]], cell
            for side, pushed in enumerate((errors[1][order[i]], errors[2][order[i]])):
                if slot_of[pushed] < first_slot:
                    slot_of[pushed], used = used, used + 1
                slots[i, side] = slot_of[pushed]
                whole[slots[i, side]] += 1 - 2 * side
        for slot in range(first_slot, used):
            squares[cell] += float(whole[slot]) ** 2
        start = end
    gains, values = np.zeros((len(tried), levels)), np.empty(count, np.uint8)
    left, sides = np.empty(used, np.int32), np.empty((len(ends), 4))
    for n, wire in enumerate(tried):
        for i in range(count):
            values[i] = pixels[firsts[i] + np.uintp(wire)]
        level_ends = _ordered(values, levels, by_level)
        left[:] = 0
        for cell in range(len(ends)):  # how many are on the left, each side's squares, their worth
            sides[cell, 0], sides[cell, 1], sides[cell, 2] = 0, 0, squares[cell]
            sides[cell, 3] = squares[cell] / (members[cell] + SMOOTHING)
        at = np.uintp(0)
        for level in range(levels - 1):
            step, end = 0.0, level_ends[level]
            while at < end:
                i, at = by_level[at], at + np.uintp(1)
                cell, up, down = cell_of[i], slots[i, 0], slots[i, 1]
                lead = left[up] - left[down]
                left[up] += 1
                left[down] -= 1
                moved = sides[cell, 0] + 1
                ours = sides[cell, 1] + 2 * (lead + 1)
                theirs = sides[cell, 2] - 2 * (whole[up] - whole[down] - lead - 1)
                sides[cell, 0], sides[cell, 1], sides[cell, 2] = moved, ours, theirs
                now = ours / (moved + SMOOTHING) + theirs / (members[cell] - moved + SMOOTHING)
                if at == end or cell_of[by_level[at]] != cell:
                    step += now - sides[cell, 3]
                    sides[cell, 3] = now
            gains[n, level + 1] = gains[n, level] + step
    return gains


@compiled
def _gains_by_counting(
    pixels: Ints, errors: Errors, cells: Ints, tried: Ints, levels: int, classes: int
) -> Floats:
    """The same gains, for up to TRIES wires at once: quicker where levels and classes are few."""
    firsts, ups, downs = errors
    wires, values = np.zeros(TRIES, np.uintp), np.empty((BATCH, TRIES), np.uint8)
    copy(wires, tried)
    # Of the errors at or above each level: their pushes on each class, and last their number.
    sums = np.zeros((cells.max() + 1, levels - 1, classes + 1, TRIES), np.int32)
    whole = np.zeros((len(sums), classes + 1), np.int32)
    for start in range(0, len(cells), BATCH):
        size = min(BATCH, len(cells) - start)
        for row in range(size):
            first = np.uintp(firsts[start + row])
            for n in range(TRIES):
                values[row, n] = pixels[first + wires[n]]
        for row in range(size):
            cell, up, down = cells[start + row], ups[start + row], downs[start + row]
            whole[cell, classes] += 1
            whole[cell, up] += 1
            whole[cell, down] -= 1
            for level in range(1, levels):
                at = (cell * (levels - 1) + level - 1) * (classes + 1)
                tally(sums, (at + classes, at + up, at + down), values, row, level)
    steps, (before, left, right) = np.zeros((levels, TRIES)), np.empty((3, TRIES))
    for cell in range(len(whole)):
        members, squares = whole[cell, classes], 0.0
        if not members:
            continue
        for c in range(classes):
            squares += float(whole[cell, c]) ** 2
        before[:] = squares / (members + SMOOTHING)
        for level in range(1, levels):
            above, left[:], right[:] = sums[cell, level - 1], 0, 0
            for c in range(classes):
                for n in range(TRIES):
                    left[n] += float(whole[cell, c] - above[c, n]) ** 2
                    right[n] += float(above[c, n]) ** 2
            for n in range(TRIES):
                now = left[n] / (members - above[classes, n] + SMOOTHING)
                now += right[n] / (above[classes, n] + SMOOTHING)
                steps[level, n] += now - before[n]
                before[n] = now
    gains = np.zeros((len(tried), levels))
    for n in range(len(tried)):
        for level in range(1, levels):
            gains[n, level] = gains[n, level - 1] + steps[level, n]
    return gains


def _wire_table(
    samples: Ints,
    counts: Ints,
    drawn: tuple[Ints, Ints, Ints],
    search: Search,
    tried: Ints,
    classes: int,
    wiring: Ints,
) -> Floats:
    """Fill in one table's `wiring`. Returns each cell's factor for each class's odds."""
    places, rate, (wires, ranks, subtracted) = search.places, search.rate, wiring
    # Each error is looked at in a few of the places, and each place by its share of them.
    looks = min(len(places), 8)
    rows, ups, downs = drawn[0].repeat(looks), drawn[1].repeat(looks), drawn[2].repeat(looks)
    firsts = rows * samples.shape[1] + places[np.arange(len(rows)) * 7919 % len(places)]
    pixels, cells = samples.ravel(), np.zeros(len(rows), np.int64)
    count = tried.shape[1]
    one_bit = looks > 1 and not search.pairs and counts.max() == 2
    windows = BitWindows.of(pixels, firsts, tried) if one_bit else None

    def gains(k: int, values: Ints, starts: Ints, columns: Ints, levels: int) -> Floats:
        few = levels <= count <= TRIES and (levels - 1) * classes << k <= 2 * len(rows)
        if few and windows:
            return windows.gains(ups, downs, cells, columns, classes, SMOOTHING)
        method = _gains_by_counting if few else _gains_by_sorting
        return method(values, (starts, ups, downs), cells, columns, levels, classes)

    for k in range(len(wires)):
        if pairs := search.pairs:
            ours, others = pairs.candidates(tried[k], wires[k - 1] if k else None)
            values, most = (
                pairs.ranks(pixels, firsts, ours, others),
                max(map(len, pairs.thresholds)),
            )
            starts = np.arange(len(rows)) * count
            found = gains(k, values.ravel(), starts, np.arange(count), most + 1)
            best, rank = divmod(int(found[:, 1:].argmax()), most)
            wires[k], subtracted[k] = ours[best], others[best]
            ranks[k] = pairs.thresholds[int(others[best] >= 0)].take(rank, mode="clip")
            cells |= (values[:, best] > rank).astype(np.int64) << k
            continue
        if k and search.column_pairs:
            tried[k] = search.column_pairs.candidates(tried[k], wires[k - 1])
        found = gains(k, pixels, firsts, tried[k], int(counts[tried[k]].max()))
        _choose(found, counts, tried[k], wires[: k + 1], ranks)
        if windows:
            windows.split(cells, wires[k], k)
        else:
            _split(cells, pixels[wires[k] :], firsts, ranks[k], k)

    shape = 1 << len(wires), ceil_div(classes, ODDS) * ODDS
    up, down = (
        np.bincount(cells * shape[1] + pushed, minlength=shape[0] * shape[1]).reshape(shape)
        for pushed in (ups, downs)
    )
    pushes, met = up - down, up + down
    # (1 + v/32)^32 for e^v: plain arithmetic gives the same wiring on every machine.
    factors = (1 + rate / len(places) * pushes / (met + SMOOTHING) / 32).astype(np.float32)
    for _ in range(5):
        factors *= factors
    return factors


@compiled
def _choose(found: Floats, counts: Ints, tried: Ints, wires: Ints, ranks: Ints) -> None:
    """Make the best new comparison the last of `wires` and `ranks`."""
    k, best = len(wires) - 1, -np.inf
    for n, wire in enumerate(tried):
        gains = found[n, : counts[wire]]
        for earlier in range(k):
            if wires[earlier] == wire:
                gains[ranks[earlier]] = -1e9
        rank = 1 + argmax(gains[1:])
        if gains[rank] > best:
            best, wires[k], ranks[k] = gains[rank], wire, rank


@compiled
def _split(cells: Ints, pixels: Ints, firsts: Ints, rank: int, k: int) -> None:
    for i in range(len(cells)):
        cells[i] |= (pixels[np.uintp(firsts[i])] >= rank) << k


@compiled
def _update_odds(columns: Ints, places: Ints, wiring: Ints, factors: Floats, odds: Floats) -> None:
    """Multiply each row's `odds` by the factors of its cells in one table."""
    wires, ranks, subtracted = wiring[0], wiring[1], wiring[2]
    cells, parts = np.empty((len(places), STRIP), np.uint16), odds.shape[1] // ODDS
    for first in range(0, len(odds), STRIP):
        size = min(STRIP, len(odds) - first)
        for n, place in enumerate(places):
            every = cells[n, :size]
            every[:] = 0
            for k in range(len(wires)):
                column = columns[wires[k] + place][first:]
                rank, bit = np.uint8(ranks[k]), np.uint16(1 << k)
                if subtracted[k] >= 0:
                    other, least = columns[subtracted[k] + place][first:], np.int16(ranks[k])
                    for row in range(size):
                        difference = np.int16(np.int16(column[row]) - np.int16(other[row]))
                        every[row] |= bit if difference >= least else np.uint16(0)
                    continue
                for row in range(size):
                    every[row] |= bit if column[row] >= rank else np.uint16(0)
        for row in range(size):
            if parts == 2:  # both at once, so that each cell is fetched once
                multiply(odds, first + row, factors, 0, cells, row, TWO_PARTS)
                continue
            for part in range(parts):
                multiply(odds, (first + row) * parts + part, factors, part, cells, row, ODDS)
