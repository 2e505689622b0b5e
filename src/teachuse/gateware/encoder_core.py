"""The encoder in hardware: raw words in, a core's codes out, with no added cycle."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from amaranth import Const, Module, Mux, Shape, Signal, Value

from teachuse.gateware.stage import StageCore
from teachuse.gateware.terminal import named, pipeline_reg, shape_of, words_of
from teachuse.interface.fixed import Format
from teachuse.interface.stream import Terminal

Key = TypeVar("Key", bound=Hashable)
Case = tuple[int, int, int]  # the least and the greatest value, and their code


@dataclass(frozen=True)
class Scale:
    """The code is ((word << up) + add) >> down, clipped. On a bipolar input, 0 is -1."""

    word: int  # its place in the raw sample
    add: int = 0
    up: int = 0
    down: int = 0
    bends: tuple[tuple[int, "Scale"], ...] = ()  # from each value up, another scale holds
    cases: tuple[Case, ...] = ()  # values that have a code of their own

    @property
    def comparisons(self) -> int:
        return len(self.bends) + len(self.cases)


@dataclass(frozen=True)
class Pick:
    """The code that goes with the word's value."""

    word: int
    cases: tuple[Case, ...]
    otherwise: int

    @property
    def comparisons(self) -> int:
        return len(self.cases)


class EncoderCore(StageCore):
    """`steps` says how to make each of the core's codes.

        in_x ──┬─────────▶ choose a word ──▶ add, shift, clip ──▶ the core's in_x
               └─▶ kept ──▶               └─▶ or compare

    Each of the core's lanes has one such circuit, whose constants follow the beat. Where a
    word makes several codes the core has more beats than the port: on those that need no new
    word, `in_ready` is low and the core is fed from the beat that was kept.
    """

    def __init__(self, before: Terminal, behind: Terminal, steps: Sequence[Scale | Pick]) -> None:
        super().__init__(before, behind)
        self._steps, self._beat = steps, Signal(range(behind.beats), name="encoder_beat")

    def elaborate(self, platform: object) -> Module:
        m, source, sink, lanes = Module(), self.input, self.output, self.behind.lanes
        beats = [self._steps[n : n + lanes] for n in range(0, len(self._steps), lanes)]
        # A core's beat spans no more words than a raw beat has, so it needs at most one new one.
        newest = [beat[-1].word // self.before.lanes for beat in beats]
        fresh = [n == 0 or newest[n] > newest[n - 1] for n in range(len(beats))]

        wanted = self._constant(m, "raw_wanted", dict(enumerate(map(int, fresh))))
        take = named(m, "raw_taken", source.valid & source.ready)
        m.d.comb += [source.ready.eq(sink.ready & wanted), sink.valid.eq(source.valid | ~wanted)]
        with m.If(sink.valid & sink.ready):
            m.d.sync += self._beat.eq(Mux(self._beat == len(beats) - 1, 0, self._beat + 1))
        kept = {
            name: pipeline_reg(m, f"kept_{name}", source.payload[name], take)
            for name, _ in source.payload.shape()
        }
        for name in (name for name in kept if name != "x"):
            m.d.comb += sink.payload[name].eq(Mux(wanted, source.payload[name], kept[name]))

        arriving = words_of(source.payload.x, self.before.x)
        words = dict(enumerate([*arriving, *words_of(kept["x"], self.before.x)]))
        for lane, code in enumerate(words_of(sink.payload.x, Format(self.behind.x.bits))):
            steps = {n: beat[lane] for n, beat in enumerate(beats) if lane < len(beat)}
            sources = {}
            for n, step in steps.items():
                raw_beat, place = divmod(step.word, len(arriving))
                sources[n] = place + (0 if fresh[n] and raw_beat == newest[n] else len(arriving))
            word = self._chosen(m, f"raw_{lane}", sources, words, shape_of(self.before.x))
            m.d.comb += code.eq(self._code(m, f"code_{lane}", word, steps))
        return m

    def _code(self, m: Module, name: str, word: Value, steps: Mapping[int, Scale | Pick]) -> Value:
        ways: dict[type, Value] = {}
        if scales := {n: step for n, step in steps.items() if isinstance(step, Scale)}:
            scaled = self._scaled(m, name, word, scales)
            ways[Scale] = self._picked(m, f"{name}_sentinel", word, scales, scaled)
        if picks := {n: step for n, step in steps.items() if isinstance(step, Pick)}:
            rest = self._constant(
                m, f"{name}_otherwise", {n: s.otherwise for n, s in picks.items()}
            )
            ways[Pick] = self._picked(m, name, word, picks, rest)
        kinds = {n: type(step) for n, step in steps.items()}
        return self._chosen(m, name, kinds, ways, Shape(self.behind.x.bits))

    def _scaled(self, m: Module, name: str, word: Value, steps: Mapping[int, Scale]) -> Value:
        piece, steps = self._piece(m, name, word, steps)
        ups, downs = {n: s.up for n, s in steps.items()}, {n: s.down for n, s in steps.items()}
        lefts = {up: word.shift_left(up) for up in set(ups.values())}
        widened = self._chosen(m, f"{name}_widened", ups, lefts, lefts[max(lefts)].shape(), piece)
        add = self._constant(m, f"{name}_add", {n: step.add for n, step in steps.items()}, piece)
        total = named(m, f"{name}_sum", widened + add, Shape(max(len(widened), len(add)) + 2, True))
        rights = {down: total[min(down, len(total) - 1) :].as_signed() for down in downs.values()}
        count = self._chosen(m, f"{name}_steps", downs, rights, rights[min(rights)].shape(), piece)
        x = self.behind.x
        low, high = (0, 1) if x.bipolar else (x.low, x.high)
        return Mux(count < low, low, Mux(count > high, high, count))

    def _piece(
        self, m: Module, name: str, word: Value, steps: Mapping[int, Scale]
    ) -> tuple[Value, Mapping[int, Scale]]:
        """The number of the scale that holds for the word, and the scales by their numbers.

        A beat's first scale has the beat's number. All share one adder.
        """
        piece: Value = self._beat
        scales, never = dict(steps), self.before.x.high + 1
        for k in range(max(len(step.bends) for step in steps.values())):
            starts, numbers = dict.fromkeys(steps, never), {}
            for n, step in steps.items():
                if k < len(step.bends):
                    numbers[n] = self.behind.beats + len(scales) - len(steps)
                    starts[n], scales[numbers[n]] = step.bends[k]
            start = self._constant(m, f"{name}_bend_{k}", starts)
            piece = Mux(word >= start, self._constant(m, f"{name}_piece_{k}", numbers), piece)
        return piece if piece is self._beat else named(m, f"{name}_piece", piece), scales

    def _picked(
        self, m: Module, name: str, word: Value, steps: Mapping[int, Scale | Pick], code: Value
    ) -> Value:
        """`code`, unless the word is one of the cases."""
        least, never = self.before.x.low, self.before.x.high + 1
        for k in range(max(len(step.cases) for step in steps.values())):
            cases = {n: step.cases[k] for n, step in steps.items() if k < len(step.cases)}
            lows = dict.fromkeys(steps, never) | {n: max(c[0], least) for n, c in cases.items()}
            low = self._constant(m, f"{name}_value_{k}", lows)
            result = self._constant(m, f"{name}_result_{k}", {n: c[2] for n, c in cases.items()})
            found = word == low
            if any(first != last for first, last, _ in cases.values()):
                highs = {n: min(c[1], never) for n, c in cases.items()}
                found = (word >= low) & (word <= self._constant(m, f"{name}_last_{k}", highs))
            code = Mux(found, result, code)
        return code

    def _constant(
        self, m: Module, name: str, values: Mapping[int, int], by: Value | None = None
    ) -> Value:
        shape = shape_of(Format.holding(min(values.values()), max(values.values())))
        options = {value: Const(value, shape) for value in values.values()}
        return self._chosen(m, name, values, options, shape, by)

    def _chosen(
        self,
        m: Module,
        name: str,
        keys: Mapping[int, Key],
        options: Mapping[Key, Value],
        shape: Shape,
        by: Value | None = None,
    ) -> Value:
        """The option whose key goes with the beat, or with `by`. Where none does, any will do."""
        beats: dict[Key, list[int]] = {}
        for beat, key in keys.items():
            beats.setdefault(key, []).append(beat)
        commonest = max(beats, key=lambda key: len(beats[key]))
        chosen = named(m, name, options[commonest], shape)
        if len(beats) > 1:
            with m.Switch(self._beat if by is None else by):
                for key in (key for key in beats if key != commonest):
                    with m.Case(*beats[key]):
                        m.d.comb += chosen.eq(options[key])
        return chosen
