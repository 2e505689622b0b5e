"""Which rows are held out for validation."""

import numpy as np

from teachuse.data.columns import sorted_values
from teachuse.data.times import time_order
from teachuse.data.words import match
from teachuse.errors import InputError
from teachuse.fixed import Flags, Ints
from teachuse.training.dataset import Dataset, Roles

FOLDS = 5
FEWEST_ROWS = 20
ALL_FOLDS_UP_TO = 2_000  # rows; past this one fold is steady enough


def _alike(codes: Ints) -> Ints:
    """The same number for rows with the same codes, so that no row is tested by its own copy."""
    factors = np.random.default_rng(0).integers(1, 1 << 62, codes.shape[1])
    step = max(1, (1 << 22) // codes.shape[1])
    hashes = np.concatenate([codes[n : n + step] @ factors for n in range(0, len(codes), step)])
    return np.unique(hashes, return_inverse=True)[1]


def _folds(groups: Ints, labels: np.ndarray, seed: int, parts: int) -> list[Flags]:
    """Deal whole groups out, in order of target, so that each fold has its share of each."""
    count = int(groups.max()) + 1
    label_of = np.zeros(count, labels.dtype)
    label_of[groups] = labels
    order = np.lexsort((np.random.default_rng(seed).permutation(count), label_of))
    fold_of = np.empty(count, np.int64)
    fold_of[order] = np.arange(count) % parts
    every = len(groups) <= ALL_FOLDS_UP_TO or count < 4 * parts
    return [fold_of[groups] == fold for fold in range(min(parts if every else 1, count))]


def stratified(
    dataset: Dataset, seed: int, parts: int = FOLDS, *, repeats_together: bool = True
) -> list[Flags]:
    """A mask for each run; none if there are too few rows for it to mean anything."""
    if len(dataset.codes) < FEWEST_ROWS:
        return []
    groups = _alike(dataset.codes) if repeats_together else np.arange(len(dataset.codes))
    if groups.max() + 1 < len(groups) / 2:  # a few patterns, often met: new rows repeat them
        groups = np.arange(len(groups))
    return _folds(groups, dataset.wanted[:, 0], seed, parts)


def held_out(dataset: Dataset, roles: Roles, seed: int) -> list[Flags]:
    """A mask for each validation run."""
    table = dataset.table
    if roles.time:
        times = time_order(table, table.columns[table.select(roles.time)[0]])[dataset.rows]
        cut = max(np.quantile(times, 1 - 1 / FOLDS, method="higher"), np.unique(times)[:2].max())
        if times.min() == times.max():
            raise InputError("--time names a column with only one time in it")
        return [times >= cut]
    if roles.group:
        texts, which = table.columns[table.select(roles.group)[0]].spelled()
        groups = np.unique(
            match(texts, sorted_values(texts))[which][dataset.rows], return_inverse=True
        )[1]
        if groups.max() == 0:
            raise InputError("--group names a column with only one group in it")
        return _folds(groups, dataset.wanted[:, 0], seed, FOLDS)
    return stratified(dataset, seed)
