"""A table made ready to teach: its targets chosen, its columns encoded."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from teachuse.data.dontcare import expand_dont_cares
from teachuse.data.encoder import Encoder, Target
from teachuse.data.fitting import Fitted, Wishes, fit_encoder
from teachuse.data.labels import default_targets, target_of
from teachuse.data.table import Columns, Shape, Table, called, listed
from teachuse.data.words import MISSING_WORDS
from teachuse.errors import InputError
from teachuse.fixed import Flags, Ints
from teachuse.nets.recipe import Budget, Recipe
from teachuse.network import Network

FORMAT_OPTIONS = ("input_bits", "signed", "bipolar")


@dataclass(frozen=True)
class Roles:
    """The user's word on the columns."""

    target: Columns | None = None
    ignore: Columns | None = None
    positive: str | None = None
    group: Columns | None = None
    time: Columns | None = None

    def set_aside(self, table: Table) -> dict[int, str]:
        """Columns that are neither inputs nor targets, and why."""
        aside = dict.fromkeys(table.select(self.ignore) if self.ignore else [], "ignored")
        if self.group and self.time:
            raise InputError("validation rows are split by --group or by --time, not both")
        for option, spec in (("group", self.group), ("time", self.time)):
            if spec and len(found := table.select(spec)) != 1:
                raise InputError(f"--{option} takes one column, not {len(found)}")
            if spec:
                aside[table.select(spec)[0]] = f"splits the validation rows by {option}"
        return aside


@dataclass(frozen=True, eq=False)
class Dataset:
    """Only the rows that have a label; `rows` says which of the table's they are."""

    table: Table
    fitted: Fitted
    codes: Ints
    classes: Ints  # rows × targets; -1 is a don't-care
    rows: Ints
    notes: list[str] = field(default_factory=list)

    @classmethod
    def encoded(cls, table: Table, fitted: Fitted, classes: Ints | None = None) -> "Dataset":
        notes = [*table.notes, *fitted.notes]
        codes = fitted.encoder.codes(table, fitted.x, notes)
        classes = fitted.encoder.classes(table) if classes is None else classes
        labelled = np.asarray((classes >= 0).any(axis=1))
        dataset = cls(table, fitted, codes, classes, np.arange(len(table)), notes)
        if labelled.all():
            return dataset
        if not labelled.any():
            raise InputError(f"no row of {table.source} has a label")
        bare = np.flatnonzero(~labelled)
        lines = listed(list(dict.fromkeys(table.line(row) for row in bare[:10_000])), 6)
        notes.append(f"{len(bare)} row(s) teach nothing, having no label or a don't-care: {lines}")
        columns = fitted.encoder.locate(table)
        words = {word for target in fitted.encoder.targets for word in columns[target.column].words}
        notes += [
            f"the label {word!r} is read as missing; if it is a class, give it another name"
            for word in sorted(words - {"?"})
            if word.casefold() in MISSING_WORDS
        ]
        return dataset.only(labelled)

    def only(self, kept: Flags) -> "Dataset":
        return replace(
            self, codes=self.codes[kept], classes=self.classes[kept], rows=self.rows[kept]
        )

    @property
    def encoder(self) -> Encoder:
        return self.fitted.encoder


def wishes_of(
    recipe: Recipe,
    options: dict[str, Any],
    budget: Budget,
    *,
    raw: bool = False,
    image: Shape | None = None,
) -> Wishes:
    formats = {name: options.get(name) for name in FORMAT_OPTIONS}
    pixel_bits = partial(recipe.pixel_bits, budget=budget)
    return Wishes(raw, recipe.code_bits(options), pixel_bits, image, **formats)


def prepare(table: Table, roles: Roles, wishes: Wishes) -> Dataset:
    aside = roles.set_aside(table)
    chosen = table.select(roles.target) if roles.target else default_targets(table, list(aside))
    if both := set(chosen) & set(aside):
        raise InputError(
            f"{called(table.names[min(both)])} cannot be both the target and set aside"
        )
    # An output that was not chosen is still no input.
    aside = {n: "another output" for n in table.targets if n not in chosen} | aside
    table = expand_dont_cares(table, [*chosen, *aside])
    alone, named = len(chosen) == 1, bool(roles.target or table.targets)
    targets = [
        target_of(table, table.columns[n], roles.positive, alone=alone, named=named) for n in chosen
    ]
    left_out = {table.names[n]: why for n, why in aside.items()}
    return Dataset.encoded(table, fit_encoder(table, targets, left_out, wishes))


def prepare_for(network: Network, table: Table, roles: Roles) -> Dataset:
    """For going on with a saved model, whose encoder stands."""
    design, encoder, x = network.design, network.encoder, network.design.x
    if encoder == Encoder.plain(design.terminal, design.classes):
        # It was made without a table, so it takes this one's names and labels.
        wishes = Wishes(True, input_bits=x.bits, signed=x.signed, bipolar=x.bipolar)
        encoder = prepare(table, roles, wishes).encoder
        labels = [len(target.labels) for target in encoder.targets]
        if design.classes and labels != [design.classes]:
            encoder = encoder.model_copy(update={"targets": [_numbered(encoder, design.classes)]})
        if not design.classes and max(labels) > 2:
            raise InputError(f"{table.source} has {max(labels)} classes; the model answers 0 or 1")
        if encoder.width != design.inputs or len(labels) != design.outputs:
            raise InputError(
                f"{table.source} has {encoder.width} input(s) and {len(labels)} target(s); the "
                f"model has {design.inputs} and {design.outputs}"
            )
    else:
        _check_roles_stand(encoder, table, roles)
    return Dataset.encoded(table, Fitted(encoder, x, encoder.is_plain))


def _check_roles_stand(encoder: Encoder, table: Table, roles: Roles) -> None:
    if roles.positive:
        raise InputError("--positive was fixed when the model was first trained")
    columns, targets = encoder.locate(table), [target.column for target in encoder.targets]
    asked = [table.columns[n] for n in table.select(roles.target or [])]
    if asked and asked != [columns.get(name) for name in targets]:
        raise InputError(f"the model's target is {listed(targets)}; drop --target")
    ignored = {table.columns[n] for n in table.select(roles.ignore or [])}
    if needed := [name for name in (*encoder.used, *targets) if columns.get(name) in ignored]:
        raise InputError(
            f"the model uses {listed(needed)}, and its columns are fixed; drop --ignore, or "
            "train anew without --from"
        )


def _numbered(encoder: Encoder, classes: int) -> Target:
    return encoder.targets[0].model_copy(update={"labels": [str(n) for n in range(classes)]})
