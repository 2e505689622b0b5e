"""An encoder's rules as the whole-number steps that hardware takes."""

import math
from fractions import Fraction

from teachuse.data.raw import RawColumn, RawInputs
from teachuse.data.rules import Categories, Levels, Pixels, Scaled, TwoValued
from teachuse.fixed import Format, round_fraction
from teachuse.gateware.encoder import Encoded, Pick, Scale
from teachuse.gateware.terminal import Core


def with_encoder(core: Core, raw: RawInputs) -> Core:
    pairs = zip(raw.columns, raw.spans, strict=True)
    inputs = [step for column, span in pairs for step in _steps(column, span.start, raw.x)]
    return Encoded(core, raw.terminal(core.terminal), inputs)


def _steps(
    column: RawColumn, word: int, x: Format
) -> list[Scale] | list[Pick] | list[Scale | Pick]:
    rule, words = column.rule, range(word, word + column.words)

    def bits(code: int) -> int:
        return int(code > 0) if x.bipolar else code

    match None if column.ready else rule:
        case Scaled() as scaled:
            never_missing = [Pick(word, (), 0)] * (scaled.flag is not None)
            return [Scale(word, *_shifts(scaled)), *never_missing]
        case Pixels() as pixels if not x.bipolar:
            shifts = _shifts(pixels)
            return [Scale(n, *shifts) for n in words]
        case Levels() as levels:
            return [Scale(word, 1 - math.ceil(threshold)) for threshold in levels.thresholds]
        case TwoValued(off=off, on=on) as pair:
            cases = tuple((value, bits((off, on)[n])) for value, n in column.places().items())
            return [Pick(word, cases, bits((off + on) // 2 if pair.has_halfway(x) else off))]
        case Categories(on=on):
            known = {n: ((value, on),) for value, n in column.places().items()}
            return [Pick(word, known.get(n, ()), 0) for n in range(rule.width)]
        case _:
            return [Scale(n) for n in words]


def _shifts(rule: Scaled | Pixels) -> tuple[int, int, int]:
    """`add`, `up` and `down` for floor((value - offset) / step + 1/2); step is a power of two."""
    power, offset = round(math.log2(rule.step)), Fraction(rule.offset)
    if power < 0:
        return round_fraction(-offset * 2**-power), -power, 0
    return math.floor(Fraction(2**power, 2) - offset), 0, power
