"""Reading what a saved model is to be taught or scored on, whose labels it may not know."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

import numpy as np

from teachuse.errors import InputError
from teachuse.features.schema import Target
from teachuse.features.signals.events import Events
from teachuse.interface.fixed import Flags, Ints
from teachuse.network import Network
from teachuse.tables.readers import naming
from teachuse.tables.readers.arrays import LABEL, column_of
from teachuse.tables.table import Column, Table, called, listed
from teachuse.tables.words import MISSING_WORDS, match
from teachuse.tasks import task_of
from teachuse.training.new_classes import class_target, open_encoder


@dataclass(frozen=True, eq=False)
class FieldRows:
    table: Table
    codes: Ints
    labels: Column | None  # if the model answers with one column of classes
    silent: int = 0  # rows that lost their label, having no event

    @classmethod
    def of(
        cls,
        network: Network,
        table: Table,
        label: str | None,
        notes: list[str],
        *,
        to_teach: bool = True,
    ) -> Self:
        """`label`, if given, is that of every row."""
        encoder, target = open_encoder(network), class_target(network)
        notes += table.notes
        codes = encoder.codes(table, network.design.x, notes)
        if not target:
            return cls(table, codes, None)
        column = encoder.locate(table).get(target.column)
        if label is None:
            column = _own_labels(table, column, target, notes)
        else:
            if others := _other_labels(table, column, label):
                notes.append(
                    f"--label {label} takes the place of its own labels: {listed(others, 6)}"
                )
            column = _all_as(table, target, label)
        if column is None or {*map(str.casefold, column.as_written()[0])} <= MISSING_WORDS:
            lacking = "subfolder for each class" if table.spans else called(target.column)
            whole = ", or teach it all as one class with --label NAME" * to_teach
            raise InputError(f"{table.source} has no labels. Give it a {lacking}{whole}.")
        return cls(table, codes, column)

    def as_heard(self, network: Network, notes: list[str]) -> Self:
        """A clip in which the core finds no event loses its label, so that it takes no class."""
        silent = _silent_clips(network, self.table, notes)
        if self.labels is None or not silent.any():
            return self
        cells = np.where(silent, "", _cells(self.labels))
        labels = column_of(self.table.source, self.labels.name, cells)
        return replace(self, labels=labels, silent=int(silent.sum()))

    def y_true(self, network: Network, notes: list[str], *, strict: bool = False) -> np.ndarray:
        if self.labels is None:
            return task_of(open_encoder(network)).read_targets(self.table, notes, strict=strict)
        return network.encoder.targets[0].read(self.table, self.labels, notes, strict)[:, None]


def _silent_clips(network: Network, table: Table, notes: list[str]) -> Flags:
    """A short clip is one row of the table, however many events the core finds in it."""
    front, spans, found = network.encoder.front_end, table.spans, np.ones(len(table), int)
    if spans and front and isinstance(front.stage, Events):
        for row in np.flatnonzero(np.bincount(spans.recording)[spans.recording] == 1):
            recording = spans.recordings[spans.recording[row]]
            found[row] = len(front.stage.spans(recording.blocks()).codes)
    for odd, what in (
        (found == 0, "no event, and nothing"),
        (found > 1, "several events, and only the loudest"),
    ):
        if files := [table.files[row] for row in np.flatnonzero(odd)]:
            notes.append(f"the core finds {what} is taught, in {listed(files, 4)}")
    return found == 0


def _own_labels(
    table: Table, column: Column | None, target: Target, notes: list[str]
) -> Column | None:
    """The label that `record` put in a sound outweighs any that its path suggests."""
    tags = _tags(table)
    is_tagged = tags != ""
    if is_tagged.any():
        notes.append(f"a file's own tag is its label: {listed(sorted({*tags} - {''}), 6)}")
        if is_tagged.all():
            return column_of(table.source, target.column, tags)
    if column is None:
        column = _from_subfolders(table, target, notes)
    if (label := _one_label(table, column, target, notes)) is not None:
        column = _all_as(table, target, label)
    if not is_tagged.any():
        return column
    cells = "" if column is None else _cells(column)
    return column_of(table.source, target.column, np.where(is_tagged, tags, cells))


def _tags(table: Table) -> np.ndarray:
    """For each row, or "" where its file has none."""
    if not (spans := table.spans):
        return np.array([], object)
    return np.array([it.label or "" for it in spans.recordings], object)[spans.recording]


def _cells(column: Column) -> np.ndarray:
    texts, which = column.as_written()
    return np.array(texts, object)[which]


def _all_as(table: Table, target: Target, label: str) -> Column:
    one = column_of(table.source, target.column, np.array([label], object))
    return one.take(np.zeros(len(table), int))


def _is_from_paths(table: Table, column: Column) -> bool:
    return bool(table.files) and column.name == LABEL and column.nominal


def _other_labels(table: Table, column: Column | None, label: str) -> list[str]:
    """Those that the data states, in a column, tags or subfolders. A file's name may be none."""
    stated = sorted({*_tags(table)})
    if column is not None and (_subfolders(table) or not _is_from_paths(table, column)):
        stated = column.as_written()[0]
    texts = [text for text in stated if text.casefold() not in MISSING_WORDS]
    return [text for text, place in zip(texts, match(texts, [label]), strict=True) if place < 0]


def _files(table: Table) -> list[PurePosixPath]:
    return [PurePosixPath(file) for file in dict.fromkeys(table.files)]


def _subfolders(table: Table) -> list[str]:
    files = _files(table)
    return naming.by_subfolder([path for _, path in naming.parts(files)]) if files else []


def _from_subfolders(table: Table, target: Target, notes: list[str]) -> Column | None:
    """For a model that learned its labels from a column, which these files lack."""
    if table.find(LABEL) is not None or not (names := _subfolders(table)):
        return None
    by_file = dict(zip(dict.fromkeys(table.files), names, strict=True))
    notes.append(f"the labels are the subfolders' names: {listed(sorted({*names} - {''}), 6)}")
    cells = np.array([by_file[file] for file in table.files], object)
    return column_of(table.source, target.column, cells)


def _one_label(table: Table, column: Column | None, target: Target, notes: list[str]) -> str | None:
    """The class that a folder or a file is named for, where there are no others to compare.

    A folder's reader then goes by the files' names, which may be those of speakers or takes.
    """
    if (column is not None and not _is_from_paths(table, column)) or _subfolders(table):
        return None
    by_file = [] if column is None else list(filter(None, column.as_written()[0]))
    found, subfolder = None, naming.only_subfolder(_files(table))
    if (target.places(by_file) < 0).all() or by_file == [subfolder]:
        found = subfolder or _own_name(Path(table.source).absolute(), target)
    if found:
        notes.append(f"all of {table.source} is taken as {found!r}, by its path")
    elif by_file:
        notes.append(f"the labels are the files' names: {listed(by_file, 6)}; --label gives one")
    return found


def _own_name(source: Path, target: Target) -> str | None:
    """Only a name that the model has, or one more number, since any folder has a name."""
    if source.is_dir():
        numbered = all(target.labels[n].isdecimal() for n in target.known)
        names = [source.name]
        if numbered and source.name.isdecimal():
            return source.name
    else:
        names = [*naming.by_file([PurePosixPath(source.name)]), source.parent.name]
    known = (name for name in names if target.places([name])[0] >= 0)
    return next(known, None) if source.exists() else None
