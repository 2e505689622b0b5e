"""The encoder: columns to integer codes, labels to classes, and answers back to labels."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from teachuse.data.dontcare import expand_dont_cares
from teachuse.data.read import read_table
from teachuse.data.rules import MISSING_WORDS, Pixels, Rule, Unchanged, match, numbers_of
from teachuse.data.table import Column, Table, called, listed, unnamed
from teachuse.errors import InputError
from teachuse.files import PathLike
from teachuse.fixed import Format, Ints
from teachuse.stream import Answers, Samples, Terminal

UNDECIDED = "?"
DONT_CARE = {"-", "x", "~", "*"}


class Target(BaseModel):
    """A column of labels. A label's place in `labels` is its class number."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    labels: list[str] = Field(min_length=2)

    def classes_of(self, table: Table, column: Column, strict: bool) -> Ints:
        """-1 where there is no label; `len(labels)` for an unknown one, unless `strict`."""
        texts, which = column.spelled()
        found = match(texts, self.labels)
        # The textbook writes the negative class as 0 in one table and as -1 in the next.
        for ours, theirs in (("0", "-1"), ("-1", "0")):
            if self.labels == [ours, "1"] and theirs in texts and ours not in texts:
                found[texts.index(theirs)] = 0
        for n in np.flatnonzero(found < 0):
            if texts[n].casefold() not in MISSING_WORDS | DONT_CARE:
                if strict:
                    problem = f"the model's labels are {listed(self.labels)}, not {texts[n]!r}"
                    raise table.error(int(np.argmax(which == n)), column, problem)
                found[n] = len(self.labels)
        return found[which]


class Encoder(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: list[str]  # every column of the training table, in order
    has_header: bool
    inputs: list[Rule] = Field(min_length=1)
    targets: list[Target] = Field(min_length=1)
    left_out: dict[str, str] = {}  # column → why

    @classmethod
    def plain(cls, terminal: Terminal, classes: int | None) -> "Encoder":
        """For a model made without a table: codes go in unchanged, by position."""
        inputs = [unnamed(n) for n in range(terminal.inputs)]
        outputs = ["y"] if terminal.nodes == 1 else [f"y{n + 1}" for n in range(terminal.nodes)]
        labels = [str(n) for n in range(classes or 2)]
        return cls(
            columns=inputs + outputs,
            has_header=False,
            inputs=[Unchanged(column=name) for name in inputs],
            targets=[Target(column=name, labels=labels) for name in outputs],
        )

    @property
    def width(self) -> int:
        return sum(rule.width for rule in self.inputs)

    @property
    def image(self) -> Pixels | None:
        return self.inputs[0] if isinstance(self.inputs[0], Pixels) else None

    @property
    def used(self) -> list[str]:
        """The columns that become inputs."""
        if self.image is None:
            return [rule.column for rule in self.inputs]
        return self.columns[self.columns.index(self.image.column) :][: self.width]

    @model_validator(mode="after")
    def _check(self) -> Self:
        named = {rule.column for rule in (*self.inputs, *self.targets)}
        if not named <= set(self.columns) or (self.image and len(self.used) != self.width):
            raise ValueError("it has a rule for a column that it does not list")
        return self

    @property
    def is_plain(self) -> bool:
        return all(isinstance(rule, Unchanged) for rule in self.inputs)

    def read(self, source: PathLike | Table, **options: Any) -> Table:
        """Read another table of the kind that this encoder was fitted to."""
        like = self.columns if self.has_header else None
        table = read_table(source, like=like, image=self.image and self.image.shape, **options)
        if not self.is_plain:
            return table
        located = self.locate(table)
        inputs = {id(located[name]) for name in self.used}
        others = [n for n, column in enumerate(table.columns) if id(column) not in inputs]
        return expand_dont_cares(table, others)

    def locate(self, table: Table) -> dict[str, Column]:
        """Find the training table's columns in another: by name if both have names."""
        used = self.used
        targets = [target.column for target in self.targets]
        if self.image and table.image and table.image != self.image.shape:
            sizes = (" × ".join(map(str, shape)) for shape in (table.image, self.image.shape))
            raise InputError("{} has images of {}; the model takes {}".format(table.source, *sizes))
        if self.has_header and table.has_header and not (self.image and table.image):
            found = {name: table.find(name) for name in self.columns}
            if absent := [name for name in used if found[name] is None]:
                raise InputError(
                    f"{table.source} lacks the column(s) {listed(absent)} that the model was "
                    f"trained on; it has {listed(table.names)}"
                )
            return {name: table.columns[n] for name, n in found.items() if n is not None}
        layouts = [
            self.columns,
            [name for name in self.columns if name not in targets],
            used,
            [name for name in self.columns if name in {*used, *targets}],
        ]
        for names in layouts:
            if len(names) == len(table.columns):
                return dict(zip(names, table.columns, strict=True))
        raise InputError(
            f"{table.source} has {len(table.columns)} columns; the model expects "
            f"{len(layouts[0])} with the target or {len(layouts[1])} without"
        )

    def codes(self, table: Table, x: Format, notes: list[str] | None = None) -> Ints:
        """Rows × inputs. What was done about missing or unseen cells is added to `notes`."""
        columns, notes = self.locate(table), [] if notes is None else notes
        inputs = [columns[name] for name in self.used]
        if self.image:
            return self.image.encode_all(pixel_values(table, inputs), x)
        block = table.block(inputs)
        if block is not None and self.is_plain:
            with np.errstate(invalid="ignore"):
                whole = block.astype(x.dtype, order="C", copy=False)
            if x.holds(whole) and (whole is block or np.array_equal(whole, block)):
                return whole
        codes, start = np.empty((self.width, len(table)), x.dtype), 0
        for rule in self.inputs:
            assert not isinstance(rule, Pixels)
            codes[start : start + rule.width] = rule.encode(table, columns[rule.column], x, notes).T
            start += rule.width
        return np.ascontiguousarray(codes.T)

    def pixels(self, table: Table) -> np.ndarray:
        columns = self.locate(table)
        return pixel_values(table, [columns[name] for name in self.used])

    def has_targets(self, table: Table) -> bool:
        columns = self.locate(table)
        return all(target.column in columns for target in self.targets)

    def classes(self, table: Table, *, strict: bool = True) -> Ints:
        """Rows × targets of class numbers; -1 where a row has no label."""
        columns = self.locate(table)
        for target in self.targets:
            if target.column not in columns:
                raise InputError(f"{table.source} lacks the target, {called(target.column)}")
        return np.column_stack(
            [t.classes_of(table, columns[t.column], strict) for t in self.targets]
        )

    def test_rows(self, table: Table, x: Format, notes: list[str]) -> tuple[Ints, Ints]:
        """Codes and classes to score. A label that training never met counts as wrong."""
        codes, classes = self.codes(table, x, notes), self.classes(table, strict=False)
        unknown = (classes == [len(target.labels) for target in self.targets]).any(axis=1)
        if (unknown | (classes < 0).all(axis=1)).all():
            labels = listed(self.targets[0].labels)
            raise InputError(f"no row of {table.source} has one of the training labels: {labels}")
        if len(rows := np.flatnonzero(unknown)):
            notes.append(f"{len(rows)} row(s) have a new label, first at {table.line(rows[0])}")
        return codes, classes

    def samples(self, codes: Ints, classes: Ints, nodes: int) -> Samples:
        target, skip = np.maximum(classes, 0), classes < 0
        if nodes != len(self.targets):  # a node for each class
            target = target == np.arange(nodes)
        return Samples.teaching(codes, target, skip)

    def answered(self, answers: Answers) -> Ints:
        """Rows × targets of class numbers; -1 for undecided."""
        if answers.y.shape[1] == len(self.targets):
            return np.where(answers.undecided, -1, answers.y)
        return np.where(answers.y.sum(axis=1) == 1, answers.y.argmax(axis=1), -1)[:, None]

    def labels(self, classes: Ints) -> np.ndarray:
        """Class numbers as the user's own labels."""
        named = [np.array([*target.labels, UNDECIDED], object) for target in self.targets]
        return np.column_stack([names[classes[:, n]] for n, names in enumerate(named)])


def pixel_values(table: Table, columns: list[Column]) -> np.ndarray:
    block = table.block(columns)
    values = np.column_stack([numbers_of(table, c) for c in columns]) if block is None else block
    if values.dtype.kind == "f" and np.isnan(values.min()):
        row, place = np.argwhere(np.isnan(values))[0]
        raise table.error(row, columns[place], "a pixel has no value")
    return values
