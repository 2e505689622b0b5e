"""Choosing an encoder for a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from teachuse.data.encoder import Encoder
from teachuse.data.labels import default_targets, sorted_values, target_of
from teachuse.data.rules import MISSING, MISSING_WORDS, Categories, Rule, TwoValued, Unchanged
from teachuse.data.scaling import levels, scaled
from teachuse.data.table import Column, Table, called, spell
from teachuse.errors import InputError
from teachuse.fixed import Format

Columns = str | Sequence[str | int]


@dataclass(frozen=True)
class Wishes:
    """What the user and the kind ask of the encoder."""

    target: Columns | None = None
    ignore: Columns | None = None
    positive: str | None = None
    raw: bool = False
    code_bits: int = 8
    input_bits: int | None = None
    signed: bool | None = None
    bipolar: bool | None = None


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    x: Format
    plain: bool  # every code is the user's own number


def fit_encoder(table: Table, wishes: Wishes) -> Fitted:
    ignored = table.select(wishes.ignore) if wishes.ignore else []
    chosen = table.select(wishes.target) if wishes.target else default_targets(table)
    if both := set(chosen) & set(ignored):
        name = called(table.names[min(both)])
        raise InputError(f"{name} is both the target and ignored; name the target with --target")
    targets = [
        target_of(table, table.columns[n], wishes.positive, alone=len(chosen) == 1) for n in chosen
    ]
    left_out = {table.names[n]: "ignored" for n in ignored}
    taken = {*chosen, *ignored}
    columns = [column for n, column in enumerate(table.columns) if n not in taken]

    x = _raw_format(table, columns, wishes) if wishes.raw else _two_valued_format(columns, wishes)
    plain = x is not None
    if x is not None:
        rules: list[Rule] = [Unchanged(column=column.name) for column in columns]
    else:
        left_out |= {c.name: reason for c in columns if (reason := _useless(c))}
        rules, x = _rules([column for column in columns if column.name not in left_out], wishes)
    if not rules:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(left_out.items())[:5])
        raise InputError(
            f"{table.source} has no input column to learn from"
            + (f" ({reasons})" if reasons else ". It needs inputs as well as a target.")
        )
    encoder = Encoder(
        columns=table.names,
        has_header=table.has_header,
        inputs=rules,
        targets=targets,
        left_out=left_out,
    )
    return Fitted(encoder, x, plain)


def _asked_format(wishes: Wishes, low: int, high: int) -> Format:
    if wishes.bipolar:
        return Format(1, bipolar=True)
    least = Format.holding(low, high, signed=bool(wishes.signed))
    return Format(wishes.input_bits or least.bits, least.signed)


def _two_valued_format(columns: list[Column], wishes: Wishes) -> Format | None:
    values: set[float] = set()
    for column in columns:
        if len(column.distinct_numbers) > 2 or not column.is_number.all():
            return None
        values.update(column.distinct_numbers.tolist())
    if values <= {0, 1}:
        return None if wishes.bipolar and 0 in values else _asked_format(wishes, 0, 1)
    if values <= {-1, 1}:
        wide = wishes.signed or (wishes.input_bits or 1) > 1
        return _asked_format(wishes, -1, 1) if wide else Format(1, bipolar=True)
    return None


def _raw_format(table: Table, columns: list[Column], wishes: Wishes) -> Format:
    if found := _two_valued_format(columns, wishes):
        return found
    filled = [column.distinct_numbers for column in columns if len(column.distinct_numbers)]
    low = int(min((numbers[0] for numbers in filled), default=0))
    high = int(max((numbers[-1] for numbers in filled), default=0))
    x = _asked_format(wishes, low, high)
    if x.bits > 16 and not wishes.input_bits:
        raise InputError(
            f"{table.source} has values from {low} to {high}, and an input is at most 16 bits. "
            "Drop --raw to have them scaled."
        )
    return x


def _is_numeric(column: Column) -> bool:
    """Whether its words, if any, are gaps or slips among numbers rather than categories."""
    if column.word_at is None:
        return True
    real = [n for n, word in enumerate(column.words) if word.casefold() not in MISSING]
    words = int(np.isin(column.word_at, real).sum())
    if not words:
        return len(column.distinct_numbers) > 0
    numbers = column.distinct_numbers
    measured = len(numbers) > 20 or (numbers != np.floor(numbers)).any()
    return measured and words <= 0.1 * column.is_number.sum()


def _categories(column: Column) -> list[str]:
    texts = column.spelled()[0]
    return sorted_values(["" if text.casefold() in MISSING_WORDS else text for text in texts])


def _useless(column: Column) -> str | None:
    if _is_numeric(column):
        numbers = column.distinct_numbers
        if len(numbers) == 0:
            return "empty"
        if len(numbers) == 1 and column.is_number.all():
            return f"constant ({spell(numbers[0])})"
        return None
    values = _categories(column)
    if len(values) == 1:
        return f"constant ({values[0]})" if values[0] else "empty"
    return None


def _rules(columns: list[Column], wishes: Wishes) -> tuple[list[Rule], Format]:
    def measured(column: Column) -> bool:
        gapless = column.is_number.all()
        return _is_numeric(column) and len(column.distinct_numbers) > (2 if gapless else 1)

    numeric = {column.name for column in columns if measured(column)}
    bits = wishes.input_bits or (wishes.code_bits if numeric else 1)
    if not 1 <= bits <= 16:
        raise InputError(f"--input-bits is {bits}, but it should be from 1 to 16")
    x = Format(1, bipolar=True) if wishes.bipolar else Format(bits, signed=bits > 1)
    # Beside scaled numbers, a yes or no must be about as large to count as much.
    on = 1 if bits <= 2 else 1 << bits - 2

    rules: list[Rule] = []
    for column in columns:
        if column.name in numeric and not x.bipolar:
            cells = column.numbers.astype(float, copy=False)
            rules.append(
                levels(column.name, cells) if bits == 1 else scaled(column.name, cells, x, on)
            )
            continue
        values = _categories(column) if column.name not in numeric else []
        if len(values) == 2 and "" not in values:
            off, high = (-1, 1) if x.bipolar else (0, 1) if on == 1 else (-on // 2, on // 2)
            rules.append(TwoValued(column=column.name, values=values, off=off, on=high))
        elif x.bipolar:
            raise InputError(
                f"--bipolar needs two-valued columns, and {called(column.name)} is not"
            )
        else:
            rules.append(Categories(column=column.name, values=values, on=on))
    return rules, x
