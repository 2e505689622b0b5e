"""The encoder as a stage: which columns can reach a core as whole numbers, and in what format.

Its model is the encoder's own rules, so they are what the hardware is compared with.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from teachuse.errors import InputError
from teachuse.features.encoder import Encoder
from teachuse.features.raw_column import RawColumn
from teachuse.features.rules import OneHot, Pixels, Rule, Scaled, Thermometer, TwoValued, Unchanged
from teachuse.interface.fixed import Format, Ints, round_half_up
from teachuse.interface.stage import Stage, StageModel
from teachuse.interface.stream import Samples, Terminal
from teachuse.tables.readers.numbers import value
from teachuse.tables.table import Table, listed

if TYPE_CHECKING:
    from teachuse.gateware.encoder_core import Pick, Scale
    from teachuse.gateware.stage import StageCore

LARGEST = 1 << 44  # with room to clip, and halves, it is still exact as a float


@dataclass(frozen=True, eq=False)
class RawInputs(Stage, StageModel):
    """It has no running state, so it is its own model."""

    encoder: Encoder
    x: Format  # of a code
    columns: list[RawColumn]

    @classmethod
    def of(cls, encoder: Encoder, x: Format) -> "RawInputs | None":
        """None where every value is its own code."""
        if encoder.is_plain or encoder.plain_range:
            return None
        raw = cls(encoder, x, [_column(rule, x) for rule in encoder.inputs])
        if all(column.ready for column in raw.columns):
            raise InputError(
                f"no column can go in raw: {raw.why_ready}. Train on whole numbers, such as a "
                "sensor's counts, or drop --with-encoder and send the codes in the port sheet."
            )
        return raw

    @property
    def why_ready(self) -> str:
        """The columns that cannot go in raw, with the causes; empty if there are none."""
        names: dict[str, list[str]] = {}
        for column in self.columns:
            name = "the image" if isinstance(column.rule, Pixels) else column.rule.column
            names.setdefault(column.ready, []).append(name)
        return "; ".join(f"{listed(some, 6)} ({why})" for why, some in names.items() if why)

    @cached_property
    def word(self) -> Format:
        return Format.holding(min(c.low for c in self.columns), max(c.high for c in self.columns))

    @cached_property
    def spans(self) -> list[slice]:
        """Each column's words in a sample."""
        ends = np.cumsum([column.words for column in self.columns]).tolist()
        return [slice(end - c.words, end) for c, end in zip(self.columns, ends, strict=True)]

    def parameters(self) -> Any:
        return [column.rule.model_dump(mode="json") for column in self.columns]

    def terminal(self, core: Terminal) -> Terminal:
        words = self.spans[-1].stop
        return replace(core, inputs=words, lanes=min(core.lanes, words), x=self.word)

    def model(self) -> StageModel:
        return self

    def run(self, x: Ints) -> tuple[Ints, Ints]:
        pairs = zip(self.columns, self.spans, strict=True)
        parts = [column.codes(x[:, span], self.x).astype(self.x.dtype) for column, span in pairs]
        return np.hstack(parts), np.arange(len(x))

    @cached_property
    def _steps(self) -> "list[Scale | Pick]":
        from teachuse.features.raw_steps import steps_of

        pairs = zip(self.columns, self.spans, strict=True)
        return [step for column, span in pairs for step in steps_of(column, span.start, self.x)]

    def core(self, behind: Terminal) -> "StageCore":
        from teachuse.gateware.encoder_core import EncoderCore

        return EncoderCore(self.terminal(behind), behind, self._steps)

    def cells_for(self, lanes: int) -> int:
        """Fitted to synthesised encoders: a lane's adder and comparators, and their constants."""
        tests = [step.comparisons for step in {replace(step, word=0) for step in self._steps}]
        return round(self.word.bits * (lanes * (3 + max(tests)) + 0.27 * (len(tests) + sum(tests))))

    def encode(self, samples: Samples) -> Samples:
        """Samples of raw words, as samples of codes."""
        return self.coded(samples)[0]

    def words(self, table: Table, codes: Ints) -> Ints:
        """The nearest raw words to a table's rows, whose `codes` serve the ready columns."""
        word = self.word
        if self.encoder.image:
            values = self.encoder.pixels(table)
            whole: np.ndarray = values if values.dtype.kind in "iu" else round_half_up(values)
            if word.holds(whole):
                return whole.astype(word.dtype)
            return np.clip(whole.astype(float), word.low, word.high).astype(word.dtype)
        located, parts, first = self.encoder.locate(table), [], 0
        for column in self.columns:
            rule = column.rule
            if column.ready or isinstance(rule, Unchanged):
                parts.append(codes[:, first : first + rule.width])
            else:
                parts.append(column.numbers(table, located[rule.column])[:, None])
            first += rule.width
        return np.clip(np.hstack(parts), word.low, word.high).astype(word.dtype)

    def stimulus(self, random: Generator, core: Terminal, rows: int, **mix: float) -> Samples:
        """Random words would nearly all clip, so fold most rows onto the values that matter."""
        samples = super().stimulus(random, core, rows, **mix)
        folded = samples.x.astype(np.int64)
        for column, span in zip(self.columns, self.spans, strict=True):
            if column.marks:
                near = np.array([*column.marks * 2, *(mark - 1 for mark in column.marks)])
                folded[:, span] = np.append(near, column.high)[folded[:, span] % (len(near) + 1)]
            else:
                folded[:, span] = column.low + folded[:, span] % (column.high - column.low + 1)
        return replace(
            samples, x=np.where(random.random((len(folded), 1)) < 0.65, folded, samples.x)
        )


def _column(rule: Rule, x: Format) -> RawColumn:
    def ready(why: str) -> RawColumn:
        return RawColumn(rule, x.low, x.high, ready=why)

    marks: list[int] = []
    if isinstance(rule, Unchanged):
        return RawColumn(rule, x.low, x.high)
    if isinstance(rule, TwoValued | OneHot):
        numbers = [value(text) for text in rule.values if text]
        if not numbers or not all(number.is_integer() for number in numbers):
            return ready("text" if np.isnan(numbers).any() or not numbers else "decimals")
        marks = sorted(set(map(int, numbers)))
        low, high = marks[0] - (marks[0] != 0), marks[-1] + 1
    elif isinstance(rule, Pixels):
        if rule.whole_range is None:
            return ready("decimals")
        low, high = rule.whole_range
        high = max(high, 127 if low < 0 else 255)  # a byte at least
    elif rule.measure is None or not rule.measure.whole:
        return ready("decimals")
    else:
        low, high = int(rule.measure.low), int(rule.measure.high)
        room = (high - low) // 2 + 1
        low, high = low - room, high + room
        if isinstance(rule, Thermometer):
            marks = [math.ceil(threshold) for threshold in rule.thresholds]
        else:
            # Both end codes are within reach, so clipping a value to the port changes no code.
            ends = rule.values(np.array([x.low - 1, x.high + 1]))
            low, high = min(low, math.floor(ends[0])), max(high, math.ceil(ends[1]))
            if rule.bends or rule.sentinels:  # most of the range then has few of the codes
                edges = rule.values(np.linspace(x.low, x.high, 64).round() + 0.5).tolist()
                starts = [bend.start for bend in rule.bends]
                near = [min(max(n, low), high) for s in rule.sentinels for n in (s.low, s.high)]
                marks = [math.ceil(value) for value in (*edges, *starts, *near)]
    if max(-low, high) > LARGEST:
        return ready("values past 44 bits")
    lines = rule.pieces if isinstance(rule, Scaled) else [rule] if isinstance(rule, Pixels) else []
    if any(math.frexp(line.step)[0] != 0.5 for line in lines):
        return ready("a step that is no power of two")
    return RawColumn(rule, low, high, tuple(marks))
