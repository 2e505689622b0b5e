"""Chooses the channels, ranges and rate at which a chip gives what a model was trained on."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from teachuse.errors import InputError
from teachuse.gateware.sensors.base import Wanted
from teachuse.gateware.sensors.microphone import RATE_ERROR
from teachuse.gateware.sensors.registers import units
from teachuse.gateware.sensors.registers.chip import BUILT_IN, Chip, Group, Range, Writes

SCALE_ERROR = 0.002  # data sheets round: 16.4 counts stands for 16.375
_Refused = tuple[Group, Sequence[Range], list[str]]  # with the model's names for its channels
_USUAL_NAMES = {
    "a": "(?:a|acc|accl|accel|acceleration|accelerometer)?",
    "g": "(?:g|gy|gyr|gyro|gyroscope)",
    "m": "(?:m|mag|magnetometer)",
}


@dataclass(frozen=True)
class Source:
    """Where one of the model's channels comes from."""

    at: int  # its first register, or its number in a frame
    shift: int  # to the left


@dataclass(frozen=True)
class Setting:
    sources: tuple[Source, ...]
    writes: Writes
    rate: float
    notes: tuple[str, ...]


def choose(chip: Chip, wanted: Wanted, named: Sequence[str] = ()) -> Setting:
    """`named` is the ranges, and the log's units, that follow the sensor's name."""
    if not wanted.word.signed:
        raise InputError(f"the model's samples are {wanted.word}; train it on a log with --window")
    known = [span.name for group in chip.groups for span in group.ranges]
    for name in named:
        if name not in known and not any(units.stated(group, "", [name]) for group in chip.groups):
            known += [unit for group in chip.groups for unit in units.sizes(group)]
            raise InputError(
                f"{chip.name} has no range or unit {name!r}; it has {', '.join(known) or 'none'}"
            )
    own = _channels(chip, wanted.channels)
    rate, writes = _rate(chip, wanted.rate)
    scales = dict(zip(own, wanted.scales, strict=True))
    notes, shifts, refused = [], {}, []
    if own != list(wanted.channels):
        pairs = zip(wanted.channels, own, strict=True)
        notes.append(", ".join(f"{theirs!r} is its {ours}" for theirs, ours in pairs))
    for group in chip.groups:
        used = {name: scales[name] for name in own if name in group.channels}
        ranges = [span for span in group.ranges if span.name in named] or group.ranges
        if len(ranges) > 1 and ranges is not group.ranges:
            raise InputError(f"{' and '.join(s.name for s in ranges)} are ranges of one thing")
        if not used:
            continue
        theirs = {name: wanted.channels[own.index(name)] for name in used}
        stated = {name: units.stated(group, theirs[name], named) for name in used}
        if found := _range(chip, wanted, group, ranges, used, stated):
            writes += found[0]
            shifts |= found[1]
            notes.append(f"{', '.join(used)}: {found[2]}")
        else:
            refused.append((group, ranges, list(theirs.values())))
    if refused:
        raise _scale_error(chip, wanted, named, refused)
    sources = tuple(Source(chip.channels[name], shifts[name]) for name in own)
    return Setting(sources, chip.setup + writes, rate, tuple(notes))


def _usual(name: str) -> str:
    """AccX, accel_x (g) and x are all ax."""
    name = re.sub(r"[(\[].*|[\W_]", "", name.lower())
    for letter, stem in _USUAL_NAMES.items():
        if found := re.fullmatch(f"{stem}([xyz])|([xyz]){stem}", name):
            return letter + (found[1] or found[2])
    return "temp" if name == "temperature" else name


def _channels(chip: Chip, names: tuple[str, ...]) -> list[str]:
    """The chip's name for each. An ADC's inputs, and columns with no names, go in order."""
    usual = {_usual(name): name for name in chip.channels}
    own = [name if name in chip.channels else usual.get(_usual(name), "") for name in names]
    if all(own) and len(set(own)) == len(own):
        return own
    unnamed = names == tuple(f"ch{n + 1}" for n in range(len(names)))
    if (unnamed or (chip.frame and not any(own))) and len(names) <= len(chip.channels):
        return list(chip.channels)[: len(names)]
    odd = next(name for n, name in enumerate(names) if not own[n] or own[n] in own[:n])
    raise InputError(
        f"{chip.name} has no channel for the model's {odd!r}. Its channels are "
        f"{', '.join(chip.channels)}: train on columns with those names, and no others."
    )


def offered_rates(chip: Chip) -> list[tuple[float, Writes]]:
    offers: list[tuple[float, Writes]] = []
    for rate in chip.rates:
        if rate.divider is None:
            offers.append((rate.hz, rate.setup))
            continue
        divided = ((rate.hz / (n + 1), (*rate.setup, (rate.divider, n))) for n in range(256))
        offers += [offer for offer in divided if offer[0] >= rate.least_hz]
    return offers


def _rate(chip: Chip, wanted: float | None) -> tuple[float, Writes]:
    if not wanted:
        raise InputError(
            f"the model states no sample rate, and {chip.name} must be set to one. Train it again "
            "with --sample-rate and the log's samples a second, as in --sample-rate 50."
        )
    if not chip.rates:
        return wanted, ()
    offers = offered_rates(chip)
    best = min(offers, key=lambda offer: abs(offer[0] - wanted), default=None)
    if best and abs(best[0] / wanted - 1) <= RATE_ERROR:
        return best
    rates = sorted({hz for hz, _ in offers})
    near = [hz for hz in rates if hz < wanted][-1:] + [hz for hz in rates if hz > wanted][:1]
    raise InputError(
        f"{chip.name} cannot come within {RATE_ERROR:.0%} of the model's {wanted:,g} Hz. Train it "
        f"on a log at {' or '.join(f'{hz:,.4g}' for hz in near)} Hz."
    )


def _range(
    chip: Chip,
    wanted: Wanted,
    group: Group,
    ranges: Sequence[Range],
    scales: dict[str, float],
    stated: dict[str, set[str]],
) -> tuple[Writes, dict[str, int], str] | None:
    """The finest range that gives these scales, each channel's shift, and a note."""
    unshifted = dict.fromkeys(scales, 0)
    if set(scales.values()) == {1} and not any(stated.values()):
        note = "the log is taken to be in the chip's own counts"
        if not ranges:
            return (), unshifted, note
        note += f", {ranges[0].counts:g} in 1 {group.unit}"
        if ranges[1:]:
            note += f"; for another range, add it to the sensor's name, as in :{ranges[1].name}"
        return ranges[0].setup, unshifted, note
    # A shift is taken only if the chip then reaches all that the model's word holds.
    spare = wanted.word.bits - 1 - chip.word.format.high.bit_length()
    allowed = [0, *range(max(spare, 1), wanted.word.bits - 1)]
    for span in sorted(ranges, key=lambda span: -span.counts):
        for unit, size in units.sizes(group).items():
            shifts = {
                name: shift
                for name, scale in scales.items()
                if stated[name] == {unit} or not (stated[name] or units.may_be_automatic(scale))
                for shift in (allowed if size == 1 else [0])
                if math.isclose(span.counts * size * 2**shift, scale, rel_tol=SCALE_ERROR)
            }
            if len(shifts) == len(scales):
                return span.setup, shifts, f"the log is in {unit}; range {span.name}"
    return None


def _scale_error(
    chip: Chip, wanted: Wanted, named: Sequence[str], refused: list[_Refused]
) -> InputError:
    scales, parts, unsaid = dict(zip(wanted.channels, wanted.scales, strict=True)), [], []
    advised = dict(scales)  # those that suit too, or training again might change them
    for group, ranges, names in refused:
        sizes = units.sizes(group)
        stated = {name: units.stated(group, name, named) for name in names}
        said = set().union(*stated.values())
        if len(said) > 1:
            return InputError(
                f"{', '.join(map(repr, names))} cannot be in both {' and '.join(sorted(said))}. "
                "State one unit for them."
            )
        # It would suit, if only the unit were known.
        own, supposed = {name: scales[name] for name in names}, said or {group.unit}
        if _range(chip, wanted, group, ranges, own, dict.fromkeys(names, supposed)):
            unsaid += supposed
        offers = [
            f"{' or '.join(f'{span.counts * size:.5g}' for span in ranges)} for a log in {unit}"
            for unit, size in sizes.items()
        ]
        has = ", ".join(f"{name!r} at {scales[name]:g}" for name in names)
        parts.append(f"{has}, where it gives {'; '.join([*offers, '1 for its own counts'])}")
        # `train` fills at most half a word, and a finer range than this might clip the log.
        room = min(own.values()) * 2 * 2.0 ** (chip.word.format.bits - wanted.word.bits)
        counts = [span.counts * sizes[min(supposed)] for span in ranges] or [1]
        advised |= dict.fromkeys(names, max((c for c in counts if c <= room), default=min(counts)))
    example = [f"{name}={counts:.5g}" for name, counts in advised.items()]
    has = f"It has {'. It has '.join(parts)}."
    if len(unsaid) == len(refused):
        given = chip.name if chip.name in BUILT_IN else "FILE.toml"
        return InputError(
            f"the model does not say which unit its log was in. If that was "
            f"{' and '.join(unsaid)}, add it to the sensor's name, as in "
            f"{given}:{','.join([*named, *unsaid])}. If not, train it again with "
            f"--counts-per-unit. {has}"
        )
    return InputError(
        f"{chip.name} cannot give the model's counts in one unit. {has} Train it again with those "
        f"for the log's unit, as in --counts-per-unit {','.join(example)!r}."
    )
