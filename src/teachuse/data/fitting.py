"""Choosing an encoder for a table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from teachuse.data.columns import categories, is_numeric, why_useless
from teachuse.data.encoder import Encoder, Target
from teachuse.data.pictures import as_images
from teachuse.data.rules import Categories, Rule, TwoValued, Unchanged
from teachuse.data.scaling import levels, pixels, scaled
from teachuse.data.table import Column, Shape, Table, called
from teachuse.errors import InputError
from teachuse.fixed import Format


@dataclass(frozen=True)
class Wishes:
    """What the user and the kind ask of the inputs."""

    raw: bool = False
    code_bits: int = 8  # for a scaled number, unless `input_bits` is given
    pixel_bits: Callable[[np.ndarray], int] = lambda images: 4
    image: Shape | None = None  # the inputs are images of this shape, whatever the file says
    input_bits: int | None = None
    signed: bool | None = None
    bipolar: bool | None = None
    # Scale every numeric column, constant or not, with this many times its range as room.
    room: float | None = None


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    x: Format
    plain: bool  # every code is the user's own number


def fit_encoder(
    table: Table, targets: list[Target], left_out: dict[str, str], wishes: Wishes
) -> Fitted:
    """Rules for every column that is neither a target nor already `left_out`."""
    taken = {*left_out, *(target.column for target in targets)}
    columns = [column for column in table.columns if column.name not in taken]
    block = table.block(columns)
    x = _raw_format(table, columns, block, wishes) if wishes.raw else None
    x = x or _two_valued_format(columns, block, wishes)
    plain = x is not None
    rules: list[Rule]
    if images := as_images(table, columns, wishes.image):
        shape, values = images
        rule, x = pixels(columns, shape, values, x, wishes.input_bits or wishes.pixel_bits(values))
        rules = [rule]
    elif x is not None:
        rules = [Unchanged(column=column.name) for column in columns]
    else:
        judged = [column for column in columns if not (wishes.room and is_numeric(column))]
        left_out = left_out | {c.name: why for c in judged if (why := why_useless(table, c))}
        rules, x = _rules([column for column in columns if column.name not in left_out], wishes)
    if not rules:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(left_out.items())[:5])
        raise InputError(
            f"{table.source} has no input column to learn from"
            + (f" ({reasons})" if reasons else ". It needs inputs as well as a target.")
        )
    names = table.names
    names += [target.column for target in targets if target.column not in names]
    encoder = Encoder(
        columns=names, has_header=table.has_header, inputs=rules, targets=targets, left_out=left_out
    )
    return Fitted(encoder, x, plain)


def _asked_format(wishes: Wishes, low: int, high: int) -> Format:
    if wishes.bipolar:
        return Format(1, bipolar=True)
    least = Format.holding(low, high, signed=bool(wishes.signed))
    return Format(wishes.input_bits or least.bits, least.signed)


def _two_valued_format(
    columns: list[Column], block: np.ndarray | None, wishes: Wishes
) -> Format | None:
    values: set[float] = set()
    if block is not None:
        low, high = block.min(), block.max()
        if low < -1 or high > 1 or not ((block == low) | (block == high)).all():
            return None
        values = {float(low), float(high)}
    for column in columns if block is None else []:
        if len(column.distinct_numbers) > 2 or not column.is_number.all():
            return None
        values.update(column.distinct_numbers.tolist())
    if values <= {0, 1}:
        return None if wishes.bipolar and 0 in values else _asked_format(wishes, 0, 1)
    if values <= {-1, 1}:
        wide = wishes.signed or (wishes.input_bits or 1) > 1
        return _asked_format(wishes, -1, 1) if wide else Format(1, bipolar=True)
    return None


def _raw_format(
    table: Table, columns: list[Column], block: np.ndarray | None, wishes: Wishes
) -> Format:
    if found := _two_valued_format(columns, block, wishes):
        return found
    if block is None:
        filled = [column.distinct_numbers for column in columns if len(column.distinct_numbers)]
    else:
        filled = [np.array([np.nanmin(block), np.nanmax(block)])]
    low = int(min((numbers[0] for numbers in filled), default=0))
    high = int(max((numbers[-1] for numbers in filled), default=0))
    x = _asked_format(wishes, low, high)
    if x.bits > 16 and not wishes.input_bits:
        raise InputError(
            f"{table.source} has values from {low} to {high}, and an input is at most 16 bits. "
            "Drop --raw to have them scaled."
        )
    return x


def _rules(columns: list[Column], wishes: Wishes) -> tuple[list[Rule], Format]:
    def measured(column: Column) -> bool:
        gapless = column.is_number.all()
        fewest = 1 if wishes.room else 3 if gapless else 2
        return is_numeric(column) and len(column.distinct_numbers) >= fewest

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
                levels(column.name, cells)
                if bits == 1
                else scaled(column.name, cells, x, on, wishes.room or 1)
            )
            continue
        values = categories(column) if column.name not in numeric else []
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
