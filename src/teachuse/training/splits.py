"""Which rows are held out, so that validation estimates what new data will give."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teachuse.errors import InputError
from teachuse.interface.fixed import Flags, Ints
from teachuse.tables.columns import sorted_values
from teachuse.tables.times import time_order
from teachuse.tables.words import match
from teachuse.tasks.roles import Roles
from teachuse.training.dataset import Dataset
from teachuse.training.likeness import copies, log_order

FOLDS = 5
FEWEST_ROWS = 20
ALL_FOLDS_UP_TO = 2_000  # rows; past this one fold is steady enough
ALL_FOLDS_VALUES = 30_000_000  # likewise, of samples × channels in recordings
CLIP_ROWS = 4  # files with no more windows than this are clips, whose order means nothing
# Shares of rows that are copies. Fewer do not matter; more mean a table that was written out twice.
RECURRING = (0.05, 0.45)
LEAST_LEFT = 0.4  # the share of each class that a fold of stretches must leave to learn from


class Fold(NamedTuple):
    held: Flags  # out of training
    scored: Flags  # those of them with no copy in training


@dataclass(frozen=True, eq=False)
class Split:
    folds: list[Fold]
    method: str = ""  # for the summary
    is_log: bool = False
    rows_recur: bool = False  # so new rows may repeat old ones, which no fold gives credit for


def held_out(dataset: Dataset, roles: Roles, seed: int) -> Split:
    table, labels = dataset.table, dataset.y_true[:, 0]
    if not (roles.time or roles.group) and len(labels) < FEWEST_ROWS:
        return Split([])
    log = None if roles.time or roles.group or table.spans else log_order(dataset)
    original = np.arange(len(labels)) if table.spans else copies(dataset, is_log=log is not None)
    if roles.time:
        column = table.columns[table.select(roles.time)[0]]
        times = time_order(table, column)[dataset.rows]
        if times.min() == times.max():
            raise InputError("--time names a column with only one time in it")
        cut = max(np.quantile(times, 1 - 1 / FOLDS, method="higher"), np.unique(times)[:2].max())
        masks, method = [times >= cut], f"the latest fifth by {column.name}"
    elif roles.group:
        column = table.columns[table.select(roles.group)[0]]
        texts, which = column.spelled()
        groups = _numbered(match(texts, sorted_values(texts))[which][dataset.rows])
        if groups.max() == 0:
            raise InputError("--group names a column with only one group in it")
        masks, method = dealt(groups, labels, seed), f"whole groups by {column.name}"
    elif table.spans:
        masks, method = _of_recordings(dataset, seed)
    elif len(firsts := np.unique(original)) < FOLDS:
        return Split([])
    elif log:
        # A copy goes where its original does.
        order = log.order[np.isin(log.order, firsts)]
        masks, unit = in_stretches(dataset, order)
        masks, method = [mask[original] for mask in masks], f"whole {unit}, as {log.why}"
    else:
        masks = dealt(_numbered(original), labels, seed)
        method = "rows at random" + ", each with its copies" * (len(firsts) < len(labels))
    folds = [Fold(held, held & ~np.isin(original, original[~held])) for held in masks]
    if table.spans:
        folds = [Fold(_with_overlaps(dataset, held), held) for held in masks]
    folds = [fold for fold in folds if fold.scored.any() and not fold.held.all()]
    method = (f"{len(folds)} folds that hold out " if len(folds) > 1 else "holds out ") + method
    copied = np.mean(original != np.arange(len(original)))
    rows_recur = not (log or roles.time or roles.group) and RECURRING[0] < copied < RECURRING[1]
    return Split(folds, method if folds else "", bool(log or table.spans), bool(rows_recur))


def _of_recordings(dataset: Dataset, seed: int) -> tuple[list[Flags], str]:
    """Every fold is used unless the recordings are long, since files differ far more than rows."""
    spans, rows = dataset.table.spans, np.arange(len(dataset.rows))
    assert spans
    every = sum(len(r) * len(r.sensor.channels) for r in spans.recordings) <= ALL_FOLDS_VALUES
    if np.bincount(dataset.files).max() <= CLIP_ROWS:
        files = _numbered(dataset.files)
        return dealt(files, dataset.y_true[:, 0], seed, every=every), "whole files, at random"
    masks, unit = in_stretches(dataset, rows, every=every)
    return masks, f"whole {unit}"


def _with_overlaps(dataset: Dataset, held: Flags) -> Flags:
    """These rows, and those that share a sample with one of them."""
    spans = dataset.table.spans
    assert spans
    apart = spans.recording[dataset.rows].astype(np.int64) << 40
    start, end = apart + spans.start[dataset.rows], apart + spans.end[dataset.rows]
    return np.searchsorted(start[held], end) > np.searchsorted(end[held], start, "right")


def dealt(
    groups: Ints, labels: np.ndarray, seed: int, parts: int = FOLDS, *, every: bool = False
) -> list[Flags]:
    """Stratified group folds: whole groups are dealt out in order of target."""
    count = int(groups.max()) + 1
    label_of = np.zeros(count, labels.dtype)
    label_of[groups] = labels
    order = np.lexsort((np.random.default_rng(seed).permutation(count), label_of))
    fold_of = np.empty(count, np.int64)
    fold_of[order] = np.arange(count) % parts
    every |= len(groups) <= ALL_FOLDS_UP_TO or count < 4 * parts
    return [fold_of[groups] == fold for fold in range(min(parts if every else 1, count))]


def in_stretches(
    dataset: Dataset, order: Ints, parts: int = FOLDS, *, every: bool = False
) -> tuple[list[Flags], str]:
    """Folds of neighbours among the rows in `order`, the latest first; and what they keep whole.

    Whole files are tried first, then stretches of the log, then stretches of each class.
    """
    classes, files = dataset.classes[order], dataset.files[order]
    new_file = np.diff(files, prepend=-1) != 0
    runs = np.cumsum(new_file | (np.diff(classes, prepend=-1) != 0))
    # A run that is most of its class has to be cut, or the class would never be learned.
    cut = np.bincount(runs)[runs] > np.bincount(classes)[classes] * (1 - LEAST_LEFT)
    runs = np.cumsum(cut | (np.diff(runs, prepend=-1) != 0))
    together = np.zeros(len(order), int)
    for units, within in ((np.cumsum(new_file), together), (runs, together), (runs, classes)):
        fold_of = _by_middle(units, within, parts)
        masks = [fold_of == fold for fold in np.unique(fold_of)[::-1]]
        masks = masks if every or len(order) <= ALL_FOLDS_UP_TO else masks[:1]
        if within is classes or (_is_fair(masks, classes) and not (units is runs and cut.any())):
            break
    whole = np.zeros((len(masks), len(dataset.rows)), bool)
    whole[:, order] = masks
    folds = [mask for mask in whole if mask.sum() < len(order)]
    whole_files = all(not (np.diff(mask[order]) & ~new_file[1:]).any() for mask in folds)
    is_cut = units is runs and not (whole_files and dataset.table.spans)
    return folds, "stretches" if is_cut else "files"


def _by_middle(units: Ints, within: Ints, parts: int) -> Ints:
    """The part, of its own group in `within`, where the middle of each row's unit falls."""
    sizes = np.bincount(within)
    rank = np.empty(len(units))
    rank[np.argsort(within, kind="stable")] = np.arange(len(units)) + 0.5
    place = (rank - (np.cumsum(sizes) - sizes)[within]) / sizes[within]
    middles = np.bincount(units, place) / np.maximum(np.bincount(units), 1)
    return (middles[units] * parts).astype(int)


def _is_fair(masks: list[Flags], classes: Ints) -> bool:
    """Whether each class is scored, and each fold leaves enough of it to learn from."""
    totals = np.bincount(classes)
    held = np.array([np.bincount(classes[mask], minlength=len(totals)) for mask in masks])
    fair = (held <= (1 - LEAST_LEFT) * totals).all(axis=0) & held.any(axis=0)
    return bool(np.all(fair | (totals < FOLDS)))


def _numbered(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1]
