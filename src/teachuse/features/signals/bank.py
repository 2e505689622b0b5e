"""The filter bank: a table of filters, each pooled over a sliding window into one code."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from teachuse.features.signals.bank_costs import block_rams, cells, period
from teachuse.features.signals.bank_sizes import Sizes
from teachuse.features.signals.bank_stimulus import stimulus
from teachuse.features.signals.filters import GAIN_BITS, LOG_BITS, Band, Feature, Parameters, Pool
from teachuse.features.signals.spans import Spans
from teachuse.interface.fixed import Format, Ints, ceil_div
from teachuse.interface.stage import Stage
from teachuse.interface.stream import Samples, Terminal

if TYPE_CHECKING:
    from teachuse.features.signals.bank_model import BankModel, Tables
    from teachuse.gateware.stage import StageCore
    from teachuse.nets.base import Design

__all__ = ["GAIN_BITS", "LOG_BITS", "Feature", "FilterBank", "Pool"]

MOST_SAMPLE_BITS, MOST_CODE_BITS, MOST_BUFFER = 24, 32, 4_096
MOST_STATE_BITS, MOST_TOTAL_BITS = 42, 52  # beyond them the model's doubles would round
MOST_SUMS = 1 << 20  # features × open windows


class FilterBank(Parameters, Stage):
    """Window k is samples k · hop up to k · hop + window. The filters run on between windows."""

    has_running_state: ClassVar[bool] = True

    shape: Literal["windows"] = "windows"
    channels: int = Field(ge=1, le=64)
    sample: Format
    window: int = Field(ge=1, le=1 << 24)
    hop: int = Field(ge=1, le=1 << 24)
    features: tuple[Feature, ...] = Field(min_length=1, max_length=4_096)
    code: Format
    buffer: int = Field(default=0, ge=0, le=MOST_BUFFER)  # samples that may wait in the core

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, word, most in (
            ("sample", self.sample, MOST_SAMPLE_BITS),
            ("code", self.code, MOST_CODE_BITS),
        ):
            if word.bipolar or not 1 <= word.bits <= most:
                raise ValueError(f"a {name} has 1 to {most} bits and is not bipolar; got {word}")
        for feature in self.features:
            row = feature.filter
            if max(row.channel, getattr(row, "other", 0)) >= self.channels:
                raise ValueError("a filter reads a channel that is not there")
            if isinstance(row, Band) and feature.pool != "magnitude":
                raise ValueError("a band is pooled by magnitude")
        if self.width * self.slots > MOST_SUMS:
            raise ValueError(
                f"{self.width:,} features in {self.slots:,} open windows need more than "
                f"{MOST_SUMS:,} sums: lengthen the hop"
            )
        for what, word, most in (
            ("a band rings so strongly that it needs", self.sizes.state, MOST_STATE_BITS),
            ("a window is so long that its sum needs", self.sizes.total, MOST_TOTAL_BITS),
        ):
            if word.bits > most:
                raise ValueError(f"{what} {word.bits} bits; the most is {most}")
        return self

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Built afresh, so that it is checked and inherits nothing that was cached."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**{**fields, **(update or {})})

    @property
    def slots(self) -> int:
        """How many windows are open at once."""
        return ceil_div(self.window, self.hop)

    @property
    def decimation(self) -> int:
        return self.hop

    def parameters(self) -> Any:
        return self.model_dump(mode="json", exclude={"buffer"})

    def terminal(self, core: Terminal) -> Terminal:
        return replace(core, inputs=self.channels, lanes=self.channels, x=self.sample)

    @property
    def width(self) -> int:
        return len(self.features)

    def names(self, channels: list[str], rate: float | None) -> list[str]:
        """A short, distinct name for each code. Those that would be alike are numbered."""
        names = [_name(feature, channels, rate) for feature in self.features]
        counts, seen = Counter(names), Counter[str]()
        for n, name in enumerate(names):
            while counts[name] > 1 and names[n] in counts:
                seen[name] += 1
                names[n] = f"{name} {seen[name]}"
        return names

    def describe(self, rate: float | None) -> str:
        kinds = Counter("band" if isinstance(f.filter, Band) else f.pool for f in self.features)
        listed = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
        lasting = f" ({self.window / rate:.3g} s)" if rate else ""
        window = f"{self.window:,} sample{'s' * (self.window > 1)}{lasting}"
        return f"windows of {window}, every {self.hop:,}: {listed}"

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self)

    @property
    def cycles(self) -> int:
        """Counting a sample's wait in the buffer."""
        return self._cycles_for(self.buffer + 1)

    def _cycles_for(self, samples: int) -> int:
        sizes, windows = self.sizes, ceil_div(samples, self.hop)
        return samples * (sizes.storing + sizes.filtering) + windows * sum(sizes.closing)

    def output_cycles(self, top: Terminal) -> int:
        """A recording's first output takes a whole window."""
        each = self.sizes.storing + self.sizes.filtering
        return self._cycles_for(self.hop) + self._lead * each

    @property
    def _lead(self) -> int:
        return max(self.window - self.hop, 0)

    def stimulus(self, random: Generator, core: Terminal, rows: int, **mix: float) -> Samples:
        count = self._lead + rows * self.hop + min(self.hop, self.window) // 2
        return stimulus(random, self, self.terminal(core), count, **mix)

    @property
    def cells(self) -> int:
        return cells(self.sizes)

    @property
    def block_rams(self) -> int:
        return block_rams(self.sizes)

    def max_sample_rate(self, clock_hz: float, design: "Design | None") -> float:
        return clock_hz / period(self.sizes, design, self.buffer)

    def buffered_for(self, clock_hz: float, rate: float, design: "Design | None") -> Self:
        """This bank with the least buffer that sustains `rate`, or else that comes nearest."""

        def reached(buffer: int) -> float:
            return clock_hz / period(self.sizes, design, buffer)

        wanted = min(rate, reached(MOST_BUFFER))
        least = bisect_left(range(MOST_BUFFER), wanted, key=reached)
        return self if least == self.buffer else self.model_copy(update={"buffer": least})

    @cached_property
    def tables(self) -> "Tables":
        from teachuse.features.signals.bank_model import Tables  # numba is slow to load

        return Tables(self)

    def model(self) -> "BankModel":
        return self.tables.model()

    def spans(self, blocks: Iterable[Ints]) -> Spans:
        """Every window of one recording."""
        model, none = self.model(), np.zeros((0, self.width), self.code.dtype)
        return self._spans(np.concatenate([none, *(model.run(block)[0] for block in blocks)]))

    def spans_of_short(self, recordings: Iterable[Ints]) -> list[Spans]:
        """As `spans` gives for each, but quicker for many. Each is taken whole."""
        parts = map(self.tables.codes, self.tables.each_alone(recordings))
        return [self._spans(codes) for part in parts for codes in part]

    def _spans(self, codes: Ints) -> Spans:
        start = np.arange(len(codes)) * self.hop
        return Spans(codes, start, start + self.window, start + self.window - 1)

    def core(self, behind: Terminal) -> "StageCore":
        from teachuse.features.signals.bank_core import BankCore

        return BankCore(self, behind)


def _name(feature: Feature, channels: list[str], rate: float | None) -> str:
    row = feature.filter
    source = channels[row.channel]
    if isinstance(row, Band):
        centre = float(f"{row.centre * (rate or 1):.3g}")
        return f"{source} {centre:g}{' Hz' if rate else '/sample'}"
    if row.sign:
        source += "+-"[row.sign < 0] + channels[row.other]
    return f"{source} {feature.pool}"
