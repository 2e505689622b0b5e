"""A table's recordings, as the whole numbers that the sensor would give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from teachuse.errors import InputError
from teachuse.features.signals.logs import clock_unit, file_starts, fill, read_clock, values_of
from teachuse.features.signals.sensor import Sensor, check_channels
from teachuse.interface.fixed import Floats, Ints, ceil_div, round_half_up
from teachuse.tables.clip import BLOCK, Clip
from teachuse.tables.stereo import one_side
from teachuse.tables.table import Caution, Table, counted, listed

HELD_VALUES = 1 << 24  # recordings are kept in memory up to this many, and else read each time
LOWEST_RATE = 0.9  # of the model's; a slower recording lacks frequencies that the model uses


@dataclass(eq=False)
class Recording:
    """Samples with no gap between them."""

    file: str  # its path within the data
    sensor: Sensor
    length: int
    read: Callable[[int, int], Floats]  # in the file's units, at the sensor's rate
    rows: range  # in the table: one for each sample of a log, and one in all for a clip
    first: int = 0  # its first sample's number in the file
    stride: Fraction = Fraction(1)  # the file's samples for each of these, if it is resampled
    label: str | None = None  # if the file states one
    is_held: bool = False
    clipped: dict[int, Ints] = field(default_factory=dict)  # for each block read, by channel
    _held: Ints | None = None

    def __len__(self) -> int:
        return self.length

    def samples(self, start: int = 0, stop: int | None = None) -> Ints:
        """Samples × channels."""
        start, stop, _ = slice(start, stop).indices(self.length)
        if not self.is_held:
            return self._counts(start, max(start, stop))[0]
        if self._held is None:
            self._held, self.clipped[0] = self._counts(0, self.length)
        return self._held[start:stop]

    def blocks(self) -> Iterator[Ints]:
        for start in range(0, self.length, BLOCK):
            stop = min(start + BLOCK, self.length)
            if self.is_held:
                yield self.samples(start, stop)
            else:
                block, self.clipped[start] = self._counts(start, stop)
                yield block

    def _counts(self, start: int, stop: int) -> tuple[Ints, Ints]:
        word = self.sensor.sample
        counts = round_half_up(self.read(start, stop) * self.sensor.scales)
        clipped = np.zeros(counts.shape[1], int)
        if not word.holds(counts):  # type: ignore[arg-type]
            # Full scale itself rounds to one count more than a word holds.
            clipped = ((counts < word.low) | (counts > word.high + 1)).sum(axis=0)
            counts = np.clip(counts, word.low, word.high)
        return counts.astype(np.int32), clipped


def recordings_of(table: Table, sensor: Sensor, notes: list[str]) -> list[Recording]:
    """The table's columns have the sensor's names, unless its rows are clips."""
    recordings = (_clips if table.sounds else _stretches)(table, sensor, notes)
    room = HELD_VALUES
    for recording in recordings:
        room -= len(recording) * len(sensor.channels)
        recording.is_held = room >= 0
    return recordings


def note_clipped(recordings: list[Recording], notes: list[str]) -> None:
    """Of the samples that have been read."""
    found = [(r, counts) for r in recordings for counts in r.clipped.values() if counts.any()]
    if found:
        sensor, counts = recordings[0].sensor, np.sum([counts for _, counts in found], axis=0)
        names = [name for name, count in zip(sensor.channels, counts, strict=True) if count]
        note = (
            f"{counted(counts.sum(), 'sample')} of {listed(names)} did not fit the sensor's "
            f"{sensor.sample.bits} bits and were clipped, first in {found[0][0].file}"
        )
        many = counts.max() > sum(map(len, recordings)) / 20
        notes.append(Caution(f"{note}. Is the unit the same?") if many else note)


def _clips(table: Table, sensor: Sensor, notes: list[str]) -> list[Recording]:
    check_channels(table, len(sensor.channels), "the model")
    recordings, stereo = [], []
    for row, clip in enumerate(table.sounds):
        file, stride = table.files[row] if table.files else table.columns[0].cell(row), Fraction(1)
        if clip.channels != len(sensor.channels):
            clip = one_side(clip)
            stereo.append(file)
        if clip.rate and sensor.rate and clip.rate != sensor.rate:
            if clip.rate < LOWEST_RATE * sensor.rate:
                raise InputError(
                    f"{file} was recorded at {clip.rate:,} Hz, so it lacks frequencies that a "
                    f"model at {sensor.rate:,g} Hz uses. Record at that rate, or train at this one."
                )
            stride = Fraction(clip.rate / sensor.rate).limit_denominator(1_000)
        read = clip.read if stride == 1 else partial(_resampled, clip, stride)
        length = max(clip.length * stride.denominator // stride.numerator, 1)
        rows = range(row, row + 1)
        recordings.append(Recording(file, sensor, length, read, rows, 0, stride, clip.label))
    if stereo:
        notes.append(f"read as mono, from the left side unless that is silent: {listed(stereo, 3)}")
    if others := [recording.file for recording in recordings if recording.stride != 1]:
        notes.append(
            f"resampled to {sensor.rate:,g} Hz, the rate that the core takes: {listed(others, 3)}"
        )
    return recordings


def _resampled(clip: Clip, stride: Fraction, start: int, stop: int) -> Floats:
    """Enough is read on each side that the result does not depend on where blocks are cut."""
    from scipy.signal import resample_poly

    down, up = stride.numerator, stride.denominator
    margin = ceil_div(10 * max(up, down), up * down) + 1  # its filter reaches 10 periods each way
    low, high = max(start // up - margin, 0), ceil_div(stop, up) + margin
    samples = clip.read(low * down, min(high * down, clip.length))
    return resample_poly(samples, up, down, padtype="edge")[start - low * up : stop - low * up]


def _stretches(table: Table, sensor: Sensor, notes: list[str]) -> list[Recording]:
    columns, files = dict(zip(table.names, table.columns, strict=True)), file_starts(table)
    starts = set(files)
    if sensor.group in columns:
        starts.update((1 + np.flatnonzero(np.diff(columns[sensor.group].spelled()[1]))).tolist())
    if sensor.clock in columns:
        gaps, paces = read_clock(table, columns[sensor.clock], files)
        sensor.check_pace(paces, clock_unit(table, columns[sensor.clock]))
        if gaps := [row for row in gaps if row not in starts]:
            notes.append(
                f"{sensor.clock} skips or runs backwards in {counted(len(gaps), 'place')}, where a "
                f"new recording starts; first at {table.line(gaps[0])}"
            )
        starts.update(gaps)
    channels, lost = [], np.zeros(len(table), bool)
    held: dict[str, Ints] = {}
    for name, scale in zip(sensor.channels, sensor.scales, strict=True):
        values = values_of(table, columns[name])
        filled, absent = fill(values, sorted(starts))
        if absent.all():
            raise InputError(f"{table.source} has no values of {name}")
        if len(rows := np.flatnonzero(np.isnan(values) & ~absent)):
            held[name] = rows
        if (
            0 < np.nanstd(values) * scale < 1
            and (values[~np.isnan(values)] * scale % 1 > 0.01).any()
        ):
            notes.append(Caution(f"{name} varies by less than one count. Is the unit the same?"))
        channels.append(filled)
        lost |= absent
    if held:
        count, first = sum(map(len, held.values())), min(rows[0] for rows in held.values())
        notes.append(
            f"{counted(count, 'missing cell')} of {listed(list(held))} took the value before, "
            f"first at {table.line(first)}"
        )
    if lost.any():
        notes.append(
            f"{counted(lost.sum(), 'row')} in which a channel stays missing are left out as gaps, "
            f"first at {table.line(int(lost.argmax()))}"
        )
        starts.update((1 + np.flatnonzero(np.diff(lost))).tolist())
    recordings = []
    for start, stop in pairwise(sorted(starts)):
        if not lost[start]:
            file = table.files[start] if table.files else Path(table.source).name
            first = start - files[np.searchsorted(files, start, "right") - 1]
            read = partial(_side_by_side, [values[start:stop] for values in channels])
            recordings.append(
                Recording(file, sensor, stop - start, read, range(start, stop), first)
            )
    if not recordings:
        raise InputError(f"no row of {table.source} has a value for every channel")
    return recordings


def _side_by_side(channels: list[np.ndarray], start: int, stop: int) -> Floats:
    return np.column_stack([values[start:stop] for values in channels])
