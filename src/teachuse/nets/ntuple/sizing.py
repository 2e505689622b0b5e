"""How large an n-tuple net should be, for its data and its budget."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from teachuse.errors import FitError
from teachuse.interface.fixed import Ints, ceil_div
from teachuse.interface.ice40 import SPRAM_LINES
from teachuse.nets.ntuple.design import WORD_BITS, line_shape
from teachuse.nets.recipe import Budget
from teachuse.nets.shading import MANY_IMAGES

# At 48 MHz these give over 40,000 and 268,000 inferences per second.
CYCLES = {"accuracy": 1_160, "speed": 176}
ONE_BIT_CYCLES = 96  # for speed, with one-bit pixels: 500,000 a second
WINDOW, TEXTURE_WINDOW = 0.39, 0.18  # of an image's side: what one table may look at
FEWEST_TABLES = 32  # for an image; the other lookups go to places
MOST_TABLES = 256  # for a table of data; more gain little
MANY_ROWS = 2_500  # from so many, differences of columns find more than noise
ROWS_A_SAMPLE = 48  # more rows of weights than this would stay unused


@dataclass(frozen=True)
class Size:
    tables: int
    tuple_bits: int
    weight_bits: int
    places: tuple[int, ...] = (0,)


def _rows_that_fit(neurons: int, weight_bits: int, budget: Budget) -> int:
    groups, group_size = line_shape(neurons, weight_bits)
    words = ceil_div(group_size * weight_bits, WORD_BITS)
    in_blocks = budget.block_rams // 2 // words * 256  # the rest are for samples and wiring
    rows = max(budget.sprams // words * SPRAM_LINES, in_blocks) // groups
    if budget.max_bytes is not None:
        rows = min(rows, 8 * budget.max_bytes // (neurons * weight_bits))
    elif not budget.is_a_board:  # very many classes outgrow the usual chip
        rows = max(rows, min(2_048, (1 << 23) // neurons))
    return rows


def _rows_and_width(
    neurons: int, wanted: int, budget: Budget, widths: list[int]
) -> tuple[int, int]:
    """The widest weights that cost no rows."""
    fitting = {bits: min(_rows_that_fit(neurons, bits, budget), wanted) for bits in widths}
    bits = max(widths, key=lambda bits: (fitting[bits], bits))
    if fitting[bits] < 2:
        raise FitError(
            f"an n-tuple net of {neurons} neuron(s) needs at least {ceil_div(neurons * bits, 4)} "
            "bytes of state, which is more than there is room for. Raise --max-bytes, or choose "
            "a larger board."
        )
    return fitting[bits], bits


def _lookups(neurons: int, weight_bits: int, budget: Budget) -> int:
    groups = line_shape(neurons, weight_bits)[0]
    return max(CYCLES[budget.prefer] // groups - 1, 32 if budget.prefer == "speed" else 128)


def for_table(samples: int, neurons: int, budget: Budget, widths: list[int]) -> Size:
    rows, weight_bits = _rows_and_width(
        neurons, max(ROWS_A_SAMPLE * samples, 2_048), budget, widths
    )
    # About as many tables as rows in each.
    tuple_bits = max(1, min((rows.bit_length() - 1) // 2, 8, budget.block_rams // 3))
    most = min(MOST_TABLES, _lookups(neurons, weight_bits, budget))
    if samples >= MANY_ROWS and tuple_bits > 5 and rows >> tuple_bits - 1 <= most:
        tuple_bits -= 1  # differences say more than single columns, so fewer do for a table
    return Size(min(rows >> tuple_bits, most), tuple_bits, weight_bits)


def for_images(
    samples: int,
    shape: tuple[int, int, int],
    neurons: int,
    budget: Budget,
    widths: list[int],
    *,
    pixel_bits: int,
    strokes: bool,
) -> Size:
    height, width, channels = shape
    rows, weight_bits = _rows_and_width(
        neurons, max(ROWS_A_SAMPLE * samples, 4_096), budget, widths
    )
    lookups = _lookups(neurons, weight_bits, budget)
    if hurried := budget.prefer == "speed" and pixel_bits == 1:
        arriving = ceil_div(math.prod(shape), WORD_BITS) + 2
        groups = line_shape(neurons, weight_bits)[0]
        lookups = min(lookups, max(max(ONE_BIT_CYCLES, arriving) // groups - 1, 32))
    # A stroke means the same a little way off, so its table's places cover a fifth of each side.
    # In other pictures position matters more, and more tables serve better than more places.
    parts = 4.7 if strokes else 9 if samples >= MANY_IMAGES else 14
    reach = [max(1 + (side >= 8), round(side / parts)) for side in (height, width)]
    most = max(1, math.isqrt(lookups // FEWEST_TABLES))
    counts = [min(side, most) for side in reach]
    if hurried and most == 1:  # too few lookups for a square of places, so they lie in a row
        counts[1] = min(reach[1], lookups // 30)
    strides = [
        max(1, min(side // count, max(height, width) // 14))
        for side, count in zip(reach, counts, strict=True)
    ]
    places = tuple(
        (down * strides[0] * width + across * strides[1]) * channels
        for down in range(counts[0])
        for across in range(counts[1])
    )
    tables = min(lookups // len(places), MOST_TABLES)
    tuple_bits = min(max((rows // tables).bit_length() - 1, min(6, rows.bit_length() // 2)), 10)
    tables = min(tables, rows >> tuple_bits)
    return Size(tables, tuple_bits, weight_bits, places if tables > 1 else (0,))


def overridden(size: Size, given: dict[str, Any]) -> Size:
    """With the user's choices. Of tables and tuple bits, one left open keeps the rows in bounds."""
    rows = size.tables << size.tuple_bits
    size = replace(size, **{n: given[n] for n in ("tables", "tuple_bits", "places") if n in given})
    if min(size.tables, size.tuple_bits) < 1:
        return size  # the design will say what is wrong
    if "tables" not in given:
        return replace(size, tables=max(1, min(size.tables, rows >> size.tuple_bits)))
    if "tuple_bits" not in given:
        most = (rows // size.tables).bit_length() - 1
        return replace(size, tuple_bits=max(1, min(size.tuple_bits, most)))
    return size


def windows(
    images: Ints, shape: tuple[int, int, int], size: Size, share: float, random: np.random.Generator
) -> Ints:
    """For each table, the pixels of a window that it may use; busy places get more tables."""
    height, width, channels = shape
    last_down, last_across = divmod(max(size.places) // channels, width)
    tall = min(max(round(height * share), 4), height - last_down)
    wide = min(max(round(width * share), 4), width - last_across)
    spread = images[:2_000].astype(np.float32).std(axis=0).reshape(shape).mean(axis=2)
    views = np.lib.stride_tricks.sliding_window_view(spread, (tall + last_down, wide + last_across))
    interest = np.round(views.mean(axis=(2, 3), dtype=float) ** 2, 4) + 1e-4
    down, across = np.unravel_index(
        random.choice(interest.size, size.tables, p=interest.ravel() / interest.sum()),
        interest.shape,
    )
    pixels = np.arange(math.prod(shape)).reshape(shape)
    return ((down * width + across) * channels)[:, None] + pixels[:tall, :wide].ravel()
