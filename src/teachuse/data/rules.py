"""The rules that turn one column into integer codes. They are stored in the model file."""

import math
from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from teachuse.data.measures import Measure
from teachuse.data.table import Caution, Column, Table, listed, spell
from teachuse.data.words import MISSING_WORDS, as_bits, match, numbers_of
from teachuse.fixed import Format, Ints, round_half_up


class _Rule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str

    @property
    def width(self) -> int:
        """How many inputs the column becomes."""
        return 1


class Unchanged(_Rule):
    """Whole numbers that go in as they are."""

    rule: Literal["unchanged"] = "unchanged"

    def encode(self, table: Table, column: Column, x: Format, notes: list[str]) -> np.ndarray:
        numbers = numbers_of(table, as_bits(column, false=-1 if x.bipolar else 0))
        fits = (numbers >= x.low) & (numbers <= x.high) & (numbers == np.floor(numbers))
        if len(rows := np.flatnonzero(~fits | (x.bipolar & (numbers == 0)))):
            allowed = "-1 or 1" if x.bipolar else f"a whole number from {x.low} to {x.high}"
            found = column.cell(rows[0]) or "an empty cell"
            if x == Format(1) and numbers[rows[0]] == -1:
                found += "; for inputs of -1 and 1, make the model with --bipolar"
            raise table.error(rows[0], column, f"expected {allowed}, found {found}")
        return numbers[:, None]

    def describe(self, x: Format) -> str:
        return "-1 is sent as 0, and +1 as 1" if x.bipolar else "unchanged"


class _Measured(_Rule):
    measure: Measure | None = None

    def numbers(self, table: Table, column: Column, notes: list[str]) -> np.ndarray:
        if self.measure is None:
            return numbers_of(table, column)
        return self.measure.numbers(table, column, notes)

    @property
    def _notation(self) -> str:
        return self.measure.describe() if self.measure else ""


class Scaled(_Measured):
    """A number, as the nearest whole count of steps from an offset."""

    rule: Literal["scaled"] = "scaled"
    offset: float
    step: float = Field(gt=0)
    fill: int  # the code of a missing cell
    flag: int | None = None  # if set, a second input has this code where the cell is missing

    @property
    def width(self) -> int:
        return 1 + (self.flag is not None)

    def encode(self, table: Table, column: Column, x: Format, notes: list[str]) -> np.ndarray:
        numbers = self.numbers(table, column, notes)
        with np.errstate(over="ignore"):
            steps = round_half_up((numbers - self.offset) / self.step)
        codes = np.clip(steps, x.low, x.high)
        if self.measure:
            self.measure.note_clipped(table, column, numbers, codes != steps, notes)
        missing = np.isnan(codes)
        if count := int(missing.sum()):
            codes[missing] = self.fill
            usual = f"{self.offset + self.fill * self.step:.4g}"
            notes.append(f"{column.name}: {count} missing cell(s) taken as the median, {usual}")
        return (
            codes[:, None] if self.flag is None else np.column_stack([codes, missing * self.flag])
        )

    def describe(self, x: Format) -> str:
        flag = "" if self.flag is None else f"; the next input is {self.flag} if missing, else 0"
        formula = _formula(self.offset, self.step, x)
        return f"{formula}{self._notation}; {self.fill} if missing{flag}"


class Levels(_Measured):
    """A number, as a bit for each threshold that it reaches: near numbers differ in few bits."""

    rule: Literal["levels"] = "levels"
    thresholds: list[float] = Field(min_length=1)
    fill: float

    @property
    def width(self) -> int:
        return len(self.thresholds)

    def encode(self, table: Table, column: Column, x: Format, notes: list[str]) -> np.ndarray:
        numbers = self.numbers(table, column, notes)
        if self.measure:
            self.measure.note_clipped(table, column, numbers, column.is_number, notes)
        if count := int(np.isnan(numbers).sum()):
            notes.append(f"{column.name}: {count} missing cell(s) taken as {spell(self.fill)}")
        return np.nan_to_num(numbers, nan=self.fill)[:, None] >= np.array(self.thresholds)

    def describe(self, x: Format) -> str:
        levels = ", ".join(map(spell, self.thresholds))
        missing = f"a missing value is {spell(self.fill)}"
        return f"a bit for each of value ≥ {levels}{self._notation}; {missing}"


class TwoValued(_Rule):
    """One input: `on` for the second value, `off` for the first."""

    rule: Literal["two-valued"] = "two-valued"
    values: list[str] = Field(min_length=2, max_length=2)
    off: int = 0
    on: int = 1

    def has_halfway(self, x: Format) -> bool:
        """Whether a code lies halfway between the two, for any third value."""
        return (self.on - self.off) % 2 == 0 and not x.bipolar

    def encode(self, table: Table, column: Column, x: Format, notes: list[str]) -> np.ndarray:
        texts, which = column.spelled()
        found = match(texts, self.values)[which]
        if len(rows := np.flatnonzero(found < 0)):
            cell = column.cell(rows[0])
            if not self.has_halfway(x):
                problem = f"expected {' or '.join(self.values)}, found {cell or 'an empty cell'}"
                raise table.error(rows[0], column, problem)
            notes.append(_unseen(table, column, rows, "halfway between the two known values"))
        return np.array([self.off, self.on, (self.off + self.on) // 2])[found][:, None]

    def describe(self, x: Format) -> str:
        neither = f", else {(self.off + self.on) // 2}" * self.has_halfway(x)
        return f"{self.off} for {self.values[0]}, {self.on} for {self.values[1]}{neither}"


class Categories(_Rule):
    """An input for each value: `on` where the cell holds it, else 0. "" stands for missing."""

    rule: Literal["categories"] = "categories"
    values: list[str] = Field(min_length=1)
    on: int = 1

    @property
    def width(self) -> int:
        return len(self.values)

    def encode(self, table: Table, column: Column, x: Format, notes: list[str]) -> np.ndarray:
        texts, which = column.spelled()
        texts = ["" if text.casefold() in MISSING_WORDS else text for text in texts]
        found = match(texts, self.values)[which]
        if len(rows := np.flatnonzero(found < 0)):
            notes.append(_unseen(table, column, rows, "none of the known categories"))
        return (found[:, None] == np.arange(self.width)) * x.dtype.type(self.on)

    def describe(self, x: Format) -> str:
        values = ", ".join(value or "(missing)" for value in self.values)
        return f"an input for each of {values}: {self.on} for the cell's value, else 0"


class Pixels(_Rule):
    """The columns from `column` to `last` are an image, row by row, and share one scale."""

    rule: Literal["pixels"] = "pixels"
    last: str
    shape: tuple[PositiveInt, PositiveInt, PositiveInt]  # height, width, channels
    offset: float
    step: float = Field(gt=0)
    whole_range: tuple[int, int] | None = None  # in training, if the pixels were whole numbers
    shades: tuple[float, float] | None = None  # what a recalled 0 and 1 are written as

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    def encode_all(self, values: np.ndarray, x: Format) -> np.ndarray:
        if x.bipolar:
            return _each(values, lambda part: np.where(part > 0, 1, -1), x.dtype)
        return _each(
            values, lambda part: np.clip(round_half_up(self._steps(part)), x.low, x.high), x.dtype
        )

    def note_clipped(self, values: np.ndarray, x: Format, notes: list[str]) -> None:
        ends, codes = np.array([values.min(), values.max()]), x.high - x.low + 1
        low, high = self._steps(ends)
        if low < x.low - codes or high > x.high + codes:
            found = f"pixels from {ends[0]:g} to {ends[1]:g}"
            notes.append(Caution(f"{found} lie far outside the training range, and were clipped"))

    def finely(self, values: np.ndarray, x: Format) -> np.ndarray:
        """Eight bits a pixel, of which the top ones are its code."""
        if x.bipolar:
            return _each(values, lambda part: np.where(part > 0, 192, 64), np.dtype(np.uint8))
        scale = 256 >> x.bits
        return _each(
            values,
            lambda part: np.clip((self._steps(part) + 0.5) * scale, 0, 255),
            np.dtype(np.uint8),
        )

    def _steps(self, values: np.ndarray) -> np.ndarray:
        return (values.astype(float) - self.offset) / self.step

    def describe(self, x: Format) -> str:
        height, width, channels = self.shape
        each = (
            "unchanged"
            if (self.offset, self.step) == (0, 1)
            else _formula(self.offset, self.step, x)
        )
        colours = f" of {channels} channels" if channels > 1 else ""
        return f"{height} rows of {width} pixels{colours}, each {each}"


def _each(
    values: np.ndarray, convert: Callable[[np.ndarray], np.ndarray], dtype: np.dtype
) -> np.ndarray:
    """`convert` on every pixel, a few rows at a time; bytes go through a table."""
    if values.dtype == np.uint8:
        from teachuse.whole import looked_up  # numba is slow to load

        return looked_up(convert(np.arange(256)).astype(dtype), values)
    result, rows = np.empty(values.shape, dtype), max(1, (1 << 20) // values.shape[1])
    for first in range(0, len(values), rows):
        result[first : first + rows] = convert(values[first : first + rows])
    return result


def _formula(offset: float, step: float, x: Format) -> str:
    shifted = f"value {'+' if offset < 0 else '-'} {spell(abs(offset))}"
    return f"floor(({shifted}) / {spell(step)} + 0.5), clipped to {x.low}..{x.high}"


def _unseen(table: Table, column: Column, rows: Ints, taken_as: str) -> str:
    cells = list(dict.fromkeys(repr(column.cell(row)) for row in rows[:200]))
    return Caution(
        f"{column.name}: {listed(cells, 4)} never seen in training, taken as {taken_as} "
        f"({len(rows)} row(s), first at {table.line(rows[0])})"
    )


Rule = Annotated[
    Unchanged | Scaled | Levels | TwoValued | Categories | Pixels, Field(discriminator="rule")
]
