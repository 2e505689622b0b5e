"""Rows that would leak across a validation split: copies, and neighbours in a log."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from teachuse.errors import InputError
from teachuse.interface.fixed import Ints
from teachuse.tables.clocks import CLOCK
from teachuse.tables.columns import DATES
from teachuse.tables.times import time_order
from teachuse.training.dataset import Dataset

SAMPLE_COLUMNS, SAMPLE_ROWS = 64, 50_000
ONE_ALIKE, ALL_ALIKE = 0.5, 0.2  # correlations of each row with the next: one column's; the mean
NEIGHBOURS, MOST_SEARCHED = 12, 5_000  # of each row, in looking for near copies; rows
FEW_VALUES, OFTEN = 16, 5  # in each column of a table of discrete patterns; rows for each pattern


class LogOrder(NamedTuple):
    order: Ints  # the rows, earliest first
    why: str


def log_order(dataset: Dataset) -> LogOrder | None:
    """None where the rows are independent examples, in whatever order."""
    rows, table = np.arange(len(dataset.rows)), dataset.table
    if 1 < dataset.files.max() + 1 < len(rows) / 2:
        return LogOrder(rows, "the rows are recordings")
    if _neighbours_are_alike(dataset, rows):
        return LogOrder(rows, "neighbouring rows are alike")
    for name, why in dataset.encoder.left_out.items():
        if why in (CLOCK, DATES):
            with suppress(InputError):  # a column that gives no order shows no log
                times = time_order(table, table.columns[table.names.index(name)])[dataset.rows]
                if np.mean(np.diff(times) >= 0) > 0.9:
                    return LogOrder(rows, f"the rows are a log, in order of {name}")
                if _neighbours_are_alike(dataset, order := np.argsort(times, kind="stable")):
                    return LogOrder(order, f"rows that are near in {name} are alike")
    return None


def _neighbours_are_alike(dataset: Dataset, order: Ints) -> bool:
    """More than rows of one class are anyway, and not merely because the table is sorted."""
    order = order[:SAMPLE_ROWS]
    order = order[np.argsort(dataset.classes[order], kind="stable")]
    classes, rows = dataset.classes[order], dataset.rows[order]
    paired, sizes = classes[1:] == classes[:-1], np.maximum(np.bincount(classes), 1)
    inputs, found = dataset.encoder.input_columns(dataset.table), []
    for column in inputs[:: len(inputs) // SAMPLE_COLUMNS + 1]:
        values, which, counts = np.unique(
            column.numbers[rows], return_inverse=True, return_counts=True
        )
        ranks = (np.cumsum(counts) - counts / 2)[which]  # ranks, to be robust to outliers
        steps = np.diff(ranks)[paired]
        rising = np.mean(steps[steps != 0] > 0) if steps.any() else 1
        if np.isfinite(values).sum() > 2 and 0.1 < rising < 0.9:
            ranks -= (np.bincount(classes, ranks) / sizes)[classes]
            found.append((ranks[1:] * ranks[:-1])[paired].sum() / (ranks @ ranks))
    chance = 3.5 / np.sqrt(max(paired.sum(), 1))
    return bool(found) and bool(
        max(found) > max(ONE_ALIKE, chance)
        or np.mean(found) > max(ALL_ALIKE, chance / len(found) ** 0.25)
    )


def copies(dataset: Dataset, *, is_log: bool) -> Ints:
    """For each row, the first that it is a copy of; or itself.

    Where columns have few values, rows recur by chance, as new rows will, and are not copies.
    """
    rows, random = np.arange(len(dataset.rows)), np.random.default_rng(0)
    cells = _cells(dataset)
    patterns = _row_numbers(cells)
    count = int(patterns.max()) + 1
    if count <= len(rows) / 2:
        # In a table that was written out n times, each n like rows are one observation.
        labelled = _row_numbers(np.column_stack([patterns, dataset.classes]))
        times = int(np.gcd.reduce(np.bincount(labelled)))
        some = cells[:, :: cells.shape[1] // SAMPLE_COLUMNS + 1]
        values = [len(np.unique(column)) for column in some.T]
        discrete = max(values) <= FEW_VALUES
        if discrete and math.prod(values) == count == labelled.max() + 1:
            return rows  # a whole function, which any new row must repeat
        by_chance = is_log and _row_numbers(random.permuted(some, axis=0)).max() < 1.5 * count
        if by_chance or (discrete and count * times * OFTEN <= len(rows)):
            patterns[np.argsort(labelled, kind="stable")] = rows // times
    first = np.unique(patterns, return_index=True)[1]
    if not is_log and count > len(rows) / 2:
        first = first[_near_copies(dataset, first)]
    return first[patterns]


def _near_copies(dataset: Dataset, rows: Ints) -> Ints:
    """For each of the rows, the place of one that it was rounded or jittered from; or its own."""
    own, inputs = np.arange(len(rows)), dataset.encoder.input_columns(dataset.table)
    if not NEIGHBOURS < len(rows) <= MOST_SEARCHED:
        return own
    measured = [c for c in inputs[:SAMPLE_COLUMNS] if len(c.distinct_numbers) > FEW_VALUES]
    if len(measured) < 3:
        return own
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    points = np.column_stack([np.nan_to_num(c.numbers[dataset.rows[rows]]) for c in measured])
    points = np.argsort(np.argsort(points, axis=0), axis=0)
    distances, nearest = map(np.asarray, KDTree(points).query(points, NEIGHBOURS + 1))
    close = distances < distances[:, -1:] / 4
    if close[:, 1].mean() < 0.25:  # so few are near by chance
        return own
    links = coo_array((close[close], (np.nonzero(close)[0], nearest[close])), (len(rows),) * 2)
    groups = connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def _cells(dataset: Dataset) -> Ints:
    """Rows × columns of whole numbers, equal where the inputs are."""
    if dataset.encoder.image or dataset.fitted.plain:
        return dataset.codes
    inputs = dataset.encoder.input_columns(dataset.table)
    cells = np.empty((len(inputs), len(dataset.rows)), np.int32)
    for row, column in zip(cells, inputs, strict=True):
        bits = (column.numbers[dataset.rows] + 0.0).astype(float).view(np.int64) % 2_147_483_647
        row[:] = bits if column.word_at is None else bits ^ column.word_at[dataset.rows]
    return cells.T


def _row_numbers(cells: Ints) -> Ints:
    """The same number for equal rows, counted from 0."""
    factors = np.random.default_rng(0).integers(1, 1 << 62, cells.shape[1])
    step = max(1, (1 << 18) // cells.shape[1])
    hashes = np.concatenate([cells[n : n + step] @ factors for n in range(0, len(cells), step)])
    return np.unique(hashes, return_inverse=True)[1]
