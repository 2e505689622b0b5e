"""The sensor: its channels, its rate, and how a reading becomes a raw whole number."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from teachuse.errors import InputError
from teachuse.features.signals.filters import Parameters
from teachuse.features.signals.logs import (
    RATE_TOLERANCE,
    Pace,
    clock_unit,
    file_starts,
    read_clock,
    values_of,
)
from teachuse.interface.fixed import Format
from teachuse.tables.clip import Clip, channel_names
from teachuse.tables.clocks import CLOCK, clocks_among
from teachuse.tables.columns import DATES, is_numeric, why_useless
from teachuse.tables.measures import shared_unit
from teachuse.tables.stereo import channels_in, is_stereo
from teachuse.tables.table import Table, called, counted, listed

USUAL_BITS, MOST_BITS = 16, 24
MOST_CHANNELS = 64
HEADROOM = 2  # times the largest value in training
FINE = 16  # counts in a standard deviation; with fewer, rounding costs detail
QUIET = 0.1  # the share of recordings that may be coarser than that

Scale = float | str | Mapping[str, float] | None


class Sensor(Parameters):
    channels: tuple[str, ...] = Field(min_length=1, max_length=MOST_CHANNELS)
    scales: tuple[PositiveFloat, ...]  # counts a unit; a sound's unit is a count of 16 bits
    sample: Format = Format(USUAL_BITS, signed=True)
    rate: PositiveFloat | None = None  # samples a second
    clock: str | None = None
    step: PositiveFloat | None = None  # of a clock whose unit is not known, for each sample
    group: str | None = None  # the column whose every change ends a recording
    # Those of the training log, by which a file without names is matched.
    columns: tuple[str, ...] = ()
    has_header: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.scales) != len(self.channels):
            raise ValueError("each channel needs a scale")
        return self

    @classmethod
    def fit(
        cls,
        table: Table,
        channels: Sequence[str],
        clock: str | None,
        *,
        group: str | None = None,
        sample_rate: float | None = None,
        scale: Scale = None,
        notes: list[str],
    ) -> Self:
        """`find_channels` gives `channels` and `clock`."""
        if not 1 <= len(channels) <= MOST_CHANNELS:
            raise InputError(
                f"{table.source} has {len(channels)} channels, and a front end takes from 1 to "
                f"{MOST_CHANNELS}. A log has a row for each instant, and a column a channel."
            )
        if sample_rate is not None and not 0 < sample_rate < math.inf:
            raise InputError(f"--sample-rate is {sample_rate:g}, but it should be above 0")
        if table.sounds:
            check_channels(table, len(channels), table.files[0] if table.files else table.source)
            rate, step = _rate_of_clips(table, sample_rate), None
        else:
            rate, step = _rate_of_log(table, clock, sample_rate, notes)
        given, is_sound = _given_scales(scale, channels), any(c.rate for c in table.sounds)
        if table.sounds:
            ranges = _ranges_of_clips(table.sounds, len(channels))
        else:
            ranges = _ranges_of_log(table, channels)
        scales = [
            given.get(name) or found.scale(is_sound=is_sound)
            for name, found in zip(channels, ranges, strict=True)
        ]
        return cls(
            channels=tuple(channels),
            scales=tuple(scales),
            sample=_word(channels, ranges, scales),
            rate=rate,
            clock=clock,
            step=step,
            group=group,
            columns=() if table.sounds else tuple(table.names),
            has_header=table.has_header and not table.sounds,
        )

    def describe(self) -> str:
        rate = f"at {self.rate:,g} Hz" if self.rate else "at a rate that is not stated"
        pairs = zip(self.channels, self.scales, strict=True)
        scaled = [f"{name} × {scale:.10g}" for name, scale in pairs if scale != 1]
        if len(scaled) > 1 and len(set(self.scales)) == 1:
            scaled = [f"each × {self.scales[0]:.10g}"]
        counts = f"{', '.join(scaled)}, rounded" if scaled else "unscaled"
        channels = f"{counted(len(self.channels), 'channel')} ({listed(self.channels)})"
        return f"{channels} {rate}; {self.sample}; {counts}"

    def samples_in(self, length: int | str, option: str) -> int:
        """The value of --window or --hop: a count such as 128, or a time such as 2.5s or 20ms."""
        found = re.fullmatch(r"(\d{1,12})|(\d{1,9}\.?\d*|\.\d+) ?(s|ms|min)", str(length).strip())
        if not found:
            raise InputError(
                f"{option} is {length}, but it should count samples, such as 128, or be a time, "
                "such as 2.5s or 20ms"
            )
        if found[1]:
            count = int(found[1])
        elif self.rate:
            count = round(float(found[2]) * {"s": 1, "ms": 1e-3, "min": 60}[found[3]] * self.rate)
        else:
            raise InputError(
                f"{option} {length} needs the sample rate, which the data does not state. Give "
                "--sample-rate, or a number of samples."
            )
        if count < 1:
            raise InputError(f"{option} {length} is less than one sample")
        return count

    def check_pace(self, paces: list[Pace], unit: float | None) -> None:
        """Refuse a log whose clock runs at another rate."""
        step = 1 / (self.rate * unit) if self.rate and unit else self.step
        _check_paces(paces, step, unit, "the model's")


def find_channels(
    table: Table, aside: Mapping[int, str], kept: Iterable[int] = ()
) -> tuple[list[str], str | None, dict[str, str]]:
    """The channels, the clock, and why each other column is left out.

    `aside` is the columns that have another role, the targets among them, and `kept` those that are
    channels though they look like clocks.
    """
    if table.sounds:
        return channel_names(channels_in(table.sounds)), None, {}
    kept = set(kept)
    clocks = clocks_among(table, {*aside, *kept})
    left_out = {**aside, **clocks}
    for n, column in enumerate(table.columns):
        if n in left_out or n in kept or shared_unit(column):
            continue
        if why := why_useless(table, column) or (not is_numeric(column) and "not a measurement"):
            left_out[n] = why

    def merit(n: int) -> tuple[bool, bool, int]:
        column = table.columns[n]
        distinct = len(column.distinct_numbers) + len(column.words)
        fine = distinct > len(table) / 2
        return fine and bool(clock_unit(table, column)), fine, distinct

    # A number that stays the same for a whole session says nothing of the rate.
    timing = [n for n, why in clocks.items() if why in (CLOCK, DATES) or merit(n)[1]]
    clock = table.names[max(timing, key=merit)] if timing else None
    channels = [name for n, name in enumerate(table.names) if n not in left_out]
    others = {table.names[n]: why for n, why in left_out.items() if n not in table.targets}
    return channels, clock, others


def check_channels(table: Table, count: int, whose: str) -> None:
    for row, clip in enumerate(table.sounds):
        if clip.channels != count and not (count == 1 and is_stereo(clip)):
            name = table.files[row] if table.files else table.columns[0].cell(row)
            raise InputError(
                f"{name} has {counted(clip.channels, 'channel')}, and {whose} has {count}. Give "
                "every recording the same channels."
            )


def _rate_of_clips(table: Table, stated: float | None) -> float | None:
    """The lowest, since every file can be brought down to it."""
    rates = sorted({clip.rate for clip in table.sounds if clip.rate})
    if stated and rates and stated not in rates:
        raise InputError(
            f"--sample-rate is {stated:g}, but {table.source} was recorded at "
            f"{listed([f'{rate:,}' for rate in rates])} Hz. Drop --sample-rate."
        )
    return stated or min(rates, default=None)


def _rate_of_log(
    table: Table, clock: str | None, stated: float | None, notes: list[str]
) -> tuple[float | None, float | None]:
    """The rate, if it is known, and the clock's step if its unit is not."""
    if clock is None:
        return stated, None
    column = table.columns[table.names.index(clock)]
    unit, (_, paces) = clock_unit(table, column), read_clock(table, column, file_starts(table))
    if not paces:
        return stated, None
    if stated and unit:
        _check_paces(paces, 1 / (stated * unit), unit, "--sample-rate")
        return stated, None
    longest = max(paces, key=lambda pace: pace.steps)
    _check_paces(paces, longest.elapsed / longest.steps, unit, f"{longest.file}'s")
    steps, elapsed = sum(pace.steps for pace in paces), sum(pace.elapsed for pace in paces)
    if unit:
        rate, doubt = steps / (elapsed * unit), sum(pace.doubt for pace in paces) / elapsed
        near = min(max(doubt, 1e-3), RATE_TOLERANCE / 2) * rate
        rounded = (float(f"{rate:.{digits}g}") for digits in range(1, 5))
        return next(short for short in rounded if abs(short - rate) <= near), None
    if not stated:
        notes.append(f"{called(clock)} has no unit, so the rate is not known; give --sample-rate")
    return stated, float(f"{elapsed / steps:.6g}")


def _check_paces(paces: list[Pace], step: float | None, unit: float | None, whose: str) -> None:
    def said(step: float) -> str:
        return f"{1 / (step * unit):,.5g} Hz" if unit else f"a sample every {step:.4g}"

    if step and (odd := next((pace for pace in paces if not pace.allows(step)), None)):
        raise InputError(
            f"{odd.file}: its clock gives a rate of {said(odd.elapsed / odd.steps)}, and {whose} "
            f"is {said(step)}. Use recordings of one rate, or resample this one."
        )


class Range(NamedTuple):
    """One channel's values in training."""

    peak: float
    spread: float = math.inf  # about the standard deviation of a quiet recording
    decimals: int | None = 0  # the fewest that write every value

    def scale(self, *, is_sound: bool) -> float:
        def filling(bits: int) -> float:
            return 2.0 ** math.floor(bits - 1 - math.log2(HEADROOM * self.peak) - 1e-9)

        if not self.peak or (self.decimals == 0 and self.peak <= 1 << MOST_BITS - 1):
            return 1.0
        usual = 1.0 if is_sound and self.peak <= 1 << USUAL_BITS - 1 else filling(USUAL_BITS)
        needed = 2.0 ** math.ceil(math.log2(FINE / self.spread)) if self.spread < math.inf else 0
        scale = max(usual, min(needed, filling(MOST_BITS)))
        return scale if self.decimals is None else min(scale, 10.0**self.decimals)


def _range(recordings: Iterable[np.ndarray]) -> Range:
    peak, spreads, decimals = 0.0, [], 0
    for values in recordings:
        values = values[~np.isnan(values)].astype(float, copy=False)
        if len(values):
            peak = max(peak, float(np.abs(values).max()))
            # A glitch must not hide how small the signal is.
            ordered = np.sort(values[:: len(values) // 4_096 + 1])
            last = len(ordered) - 1
            low, high = np.interp([0.01 * last, 0.99 * last], np.arange(last + 1), ordered).tolist()
            spreads.append((high - low) / 4 or math.inf)
            while decimals is not None and not _is_whole(values * 10.0**decimals, decimals):
                decimals = decimals + 1 if decimals < 7 else None
    return Range(peak, np.quantile(spreads or [math.inf], QUIET, method="lower"), decimals)


def _is_whole(values: np.ndarray, decimals: int) -> bool:
    return bool((np.abs(values - np.rint(values)) <= 1e-12 * decimals * np.abs(values)).all())


def _ranges_of_log(table: Table, channels: Sequence[str]) -> list[Range]:
    starts = file_starts(table)[1:-1]
    columns = (table.columns[table.names.index(name)] for name in channels)
    return [_range(np.split(values_of(table, column), starts)) for column in columns]


def _ranges_of_clips(clips: list[Clip], count: int) -> list[Range]:
    if all(clip.is_16_bit for clip in clips):
        return [Range((1 << USUAL_BITS - 1) - 1)] * count
    if clips[0].rate:  # a sound's channels share a scale
        return [_range(block.ravel() for clip in clips for block in clip.blocks())] * count
    return [_range(b[:, n] for clip in clips for b in clip.blocks()) for n in range(count)]


def _word(channels: Sequence[str], ranges: list[Range], scales: list[float]) -> Format:
    peaks = [found.peak * scale for found, scale in zip(ranges, scales, strict=True)]
    peak = max(peaks)
    if peak > 1 << MOST_BITS - 1:
        raise InputError(
            f"--counts-per-unit takes {channels[peaks.index(peak)]} to {peak:,.0f} counts, and a "
            f"sample has at most {MOST_BITS} bits. Give the counts in one unit of the data."
        )
    if peak <= 1 << USUAL_BITS - 1:
        return Format(USUAL_BITS, signed=True)
    return Format(min(int(HEADROOM * peak).bit_length() + 1, MOST_BITS), signed=True)


def _given_scales(scale: Scale, channels: Sequence[str]) -> dict[str, float]:
    if scale is None:
        return {}
    if isinstance(scale, Mapping):
        pairs = list(scale.items())
    elif "=" in str(scale):
        pairs = [part.rpartition("=")[::2] for part in str(scale).split(",")]
    else:
        pairs = [(name, scale) for name in channels]
    try:
        given = {name.strip(): float(value) for name, value in pairs}
    except ValueError:
        given = {"": 0.0}
    if "" in given or not all(0 < value < math.inf for value in given.values()):
        raise InputError(
            f"--counts-per-unit is {scale}, but it should be the counts in one unit: a number "
            "above 0, or one for each channel, as in ax=16384,gx=131"
        )
    if unknown := [name for name in given if name not in channels]:
        raise InputError(
            f"--counts-per-unit names {listed(unknown)}; the channels are {listed(channels)}"
        )
    return given
