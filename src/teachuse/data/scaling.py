"""Choosing the offset and step of a numeric column."""

import math
from typing import Any

import numpy as np

from teachuse.data.rules import Levels, Pixels, Scaled
from teachuse.data.table import Column, Shape
from teachuse.fixed import Format, round_half_up

FLAGGED_FROM = 0.05  # the share of missing cells from which being missing is an input too
LEVELS = 15
SPREAD = 3.0  # standard deviations that the codes cover on each side, at least


def _span(numbers: np.ndarray) -> tuple[float, float]:
    """The range to cover. A wild value is clipped, so that it cannot flatten all the others."""
    low, high = float(numbers.min()), float(numbers.max())
    tail = max(0.01, 1.0 / len(numbers)) if len(numbers) >= 10 else 0
    inner_low, inner_high = np.quantile(numbers, [tail, 1 - tail], method="nearest").tolist()
    if inner_low == inner_high:
        return low, high
    room = 2 * (inner_high - inner_low)
    return max(low, inner_low - room), min(high, inner_high + room)


def _tidy(value: float, step: float) -> float:
    """`value` with no more decimals than `step` can show, so that it is easy to copy."""
    return round(value, 2 - math.floor(math.log10(step)))


def scaled(name: str, cells: np.ndarray, x: Format, flag_code: int, room: float = 1) -> Scaled:
    numbers = cells[~np.isnan(cells)].astype(float)
    low, high = _span(numbers)
    within = np.clip(numbers, low, high)
    mean, codes = float(within.mean()), x.high - x.low
    middle = (x.high + x.low + 1) // 2
    step = room * (high - low or max(abs(low), 1)) / codes
    whole = bool((numbers == np.floor(numbers)).all())
    if whole:
        step = 2.0 ** math.ceil(math.log2(step))
        if step < 1 and 2 * SPREAD * within.std() > step * codes * 1.5:
            step *= 2  # still exact, and nearer the size of the other columns
    else:
        step = max(step * 1.01, 2 * SPREAD * float(within.std()) / codes if x.bits > 4 else 0)
        step = _tidy(step, step)
    # As near to centring the mean as keeps both ends in range.
    least, most = high - x.high * step, low - x.low * step
    offset = min(max(mean - middle * step, least), most)
    if not whole:
        offset = _tidy(offset, step)
    elif math.ceil(least) <= most:
        offset = min(max(round(offset), math.ceil(least)), math.floor(most))
    fill = np.clip(round_half_up((np.median(numbers) - offset) / step), x.low, x.high)
    flagged = len(numbers) <= (1 - FLAGGED_FROM) * len(cells)
    return Scaled(
        column=name, offset=offset, step=step, fill=int(fill), flag=flag_code if flagged else None
    )


def levels(name: str, cells: np.ndarray) -> Levels:
    numbers = cells[~np.isnan(cells)].astype(float)
    thresholds = np.unique(numbers)[1:]
    if len(thresholds) > LEVELS:
        shares = np.arange(1, LEVELS + 1) / (LEVELS + 1)
        found = np.unique(np.quantile(numbers, shares, method="higher"))
        thresholds = found[found > numbers.min()] if found.max() > numbers.min() else thresholds[:1]
    return Levels(column=name, thresholds=thresholds.tolist(), fill=float(np.median(numbers)))


def pixels(
    columns: list[Column], shape: Shape, block: np.ndarray, plain: Format | None, bits: int
) -> tuple[Pixels, Format]:
    """One rule for all the pixels. `plain` is their format if they go in unchanged."""
    place: dict[str, Any] = {"column": columns[0].name, "last": columns[-1].name, "shape": shape}
    if plain:
        return Pixels(**place, offset=0, step=1), plain
    low, high = float(block.min()), float(block.max())
    some = block[:: max(1, len(block) // 2_000)]
    if bits == 1:
        # The one threshold lies between the mean and the middle of the range.
        step = (float(some.mean()) + (low + high) / 2) - 2 * low or 1.0
    else:
        step = (high - low) / (1 << bits) or 1.0
    if block.dtype.kind in "iu" or (some == np.floor(some)).all():
        step = 2.0 ** max(round(math.log2(step)) if bits == 1 else math.ceil(math.log2(step)), 0)
        offset = low if bits == 1 else low + (step // 2)
        place["whole_range"] = math.floor(low), math.ceil(high)
        bits = min(bits, max(int((high - low) / step).bit_length(), 1))
    else:
        offset = low if bits == 1 else low + step / 2
    return Pixels(**place, offset=offset, step=step), Format(bits)
