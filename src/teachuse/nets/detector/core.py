"""The routine of the novelty detector."""

from amaranth import Cat, Const, Mux, Shape, Signal, Value, signed

from teachuse.gateware.products import product
from teachuse.gateware.routine import Routine
from teachuse.gateware.sums import at_least
from teachuse.gateware.terminal import delayed_valid, named, pipeline_reg
from teachuse.interface.fixed import index_bits
from teachuse.nets.detector.design import (
    FARTHEST,
    GLITCH_SHIFT,
    LOG_POINT,
    MOST_SCALE,
    NEIGHBOURS,
    SCORE_BITS,
    SPREAD_POINT,
    TICK_BITS,
    WIDENING,
    Counter,
    Detector,
)

STAGES = 3  # from a gap to the distance
CELLS_SCALE = 0.52  # routed, against what the routine counts: most of its reads share one address


def _at_most(value: Value, most: int) -> Value:
    return Mux(at_least(value, most + 1), most, value)[: most.bit_length()]


def _below(index: Value, count: Value) -> Value:
    """With a carry chain only as long as the index."""
    return count[len(index) :].any() | (index < count[: len(index)])


class Watch:
    """|query - row| ──▶ ÷ scale ──▶ Σ or max ──▶ the nearest four ──▶ mean ──▶ > threshold

    The query is the sample, or a stored row that is being scored anew. Every slot is visited,
    used or not, so the time is fixed.
    """

    def __init__(self, r: Routine, design: Detector) -> None:
        self.r, self.design, self.counters = r, design, r.state["counters"]
        self.rows, self.scores = r.state["rows"], r.state["scores"]
        self.query = r.scratch("query", Shape(design.code.bits), design.inputs)
        self.columns = r.counter("column", design.inputs)
        self.slots = r.counter("slot", design.capacity)
        self.own = r.register("own", index_bits(design.capacity))  # a row that was picked
        self.sweeping = r.register("sweeping", 1)
        self.row = named(r.m, "row", Mux(self.sweeping, self.slots.index.ahead, self.own))
        self.seen = r.register("seen", 16)
        self.used = pipeline_reg(r.m, "used", _below(self.row, self.seen))
        self.mask = named(r.m, "mask", Cat(self.seen[n:].any() for n in range(16)))
        self.tick = r.register("tick", TICK_BITS * bool(design.overlap))  # the query's
        self.found = r.register("found", SCORE_BITS)
        self.reaches = named(r.m, "reaches", self.scores.word >= self.found)
        self.wanders = r.register("wanders", 1)
        self._distances()

    def write(self) -> None:
        self._answer()
        with self.r.teaching():
            self._draw()
            self._learn_scales()
            self._score_anew()
            self._store()
            self._set_threshold()
        self.r.cells *= CELLS_SCALE

    def _distances(self) -> None:
        """The datapath that the answer and the teaching share."""
        r, m, d = self.r, self.r.m, self.design
        self.feed, self.from_last = Signal(name="feed"), Signal(name="from_last")
        self.begin, self.offer = Signal(name="begin_query"), Signal(name="offer")
        self.add_up = Signal(name="add_up")
        other, scale = self.rows.word, r.state["scales"].word
        if d.drifting:
            other = Mux(self.from_last, r.state["last"].word, other)
        self.gap = pipeline_reg(m, "gap", abs(self.query.word - other)[: d.code.bits])
        scale = pipeline_reg(m, "gap_scale", scale)
        # 1/(1 + f) is about 1 - f/2, so that nothing is divided.
        weight = Cat(~scale[:LOG_POINT], Const(1, 1))
        weighed = product(m, "weighing", Cat(self.gap, 0).as_signed(), weight)
        weighed = weighed[: len(self.gap) + len(weight)].shift_left(d.point - len(weight))
        octaves = pipeline_reg(m, "octaves", scale[LOG_POINT:])
        term = pipeline_reg(m, "weighed", weighed) >> octaves
        term = pipeline_reg(m, "term", Cat(term[:SCORE_BITS], term[SCORE_BITS:].any()))
        r.cells += 16 * d.code.bits

        # The nearest are a ring. As it turns, each trades places with a smaller distance.
        self.distance = distance = r.register("distance", SCORE_BITS)
        self.counts = r.register("counts", 1)  # the row may be a neighbour
        ring = [r.register(f"nearest_{n}", SCORE_BITS) for n in range(NEIGHBOURS)]
        total = r.register("total", SCORE_BITS + index_bits(NEIGHBOURS))
        self.score = total[-SCORE_BITS:]
        rival = Mux(self.offer, ring[0], term[:SCORE_BITS]) if d.distance == "largest" else ring[0]
        is_nearer = named(m, "is_nearer", distance < rival)
        met_itself = r.register("met_itself", 1)
        is_itself = named(m, "is_itself", self.offer & self.counts & ~met_itself & (distance == 0))
        trades = named(m, "trades", self.offer & self.counts & is_nearer & ~is_itself)
        with m.If(is_itself):
            r.set(met_itself, 1)
        fed = delayed_valid(m, "fed", self.feed, STAGES)
        more = distance + term if d.distance == "sum" else term
        with m.If(is_itself | fed & more[SCORE_BITS:].any()):
            r.set(self.counts, 0)
        with m.If(trades if d.distance == "sum" else trades | fed & is_nearer):
            r.set(distance, rival)
        if d.distance == "sum":
            with m.If(fed):
                r.set(distance, more)
        with m.If(self.offer | self.add_up):
            r.set(Cat(ring), Cat(*ring[1:], Mux(trades, distance, ring[0])))
        with m.If(self.add_up):
            r.set(total, total + ring[0])
        with m.If(self.begin):
            r.set(Cat(ring), -1)
            r.set(total, 0)
            r.set(met_itself, 0)

    def _measure(self, name: str, *, is_stored: bool) -> None:
        """Leaves the query's `score`."""
        r, m, d, row = self.r, self.r.m, self.design, self.row
        with r.step():
            r.set(self.sweeping, 1)
            m.d.comb += self.begin.eq(1)
        with r.loop(name, self.slots):
            with r.scan(1):
                counts = self.used & ((row != self.own) if is_stored else 1)
                if d.overlap:
                    counts &= at_least((r.state["ticks"][row] - self.tick + 1)[:TICK_BITS], 3)
                r.set(self.counts, counts)
                r.set(self.distance, 0)
            with r.scan(self.columns) as i:
                _ = self.query[i], self.rows[row, i], r.state["scales"][0, i]
                m.d.comb += self.feed.eq(1)
            for cycle in range(STAGES + NEIGHBOURS):
                with r.step():
                    m.d.comb += self.offer.eq(cycle >= STAGES)
        for _ in range(NEIGHBOURS):
            with r.step():
                r.set(self.sweeping, 0)
                m.d.comb += self.add_up.eq(1)

    def _code(self, x: Value) -> Value:
        """`x` less the lowest that the port takes."""
        d = self.design
        if d.bipolar:
            return Cat(Const(0, 1), ~x[-1])
        return Cat(x[:-1], ~x[-1]) if d.signed else x

    def _answer(self) -> None:
        r, d = self.r, self.design
        with r.scan(self.columns) as i:
            self.query.put(i, self._code(r.x[i]))
            r.set(self.seen, self.counters[0, Counter.SEEN])
        if d.overlap:
            with r.scan(1):
                r.set(self.tick, self.counters[0, Counter.TICK])
        self._measure("tried", is_stored=False)
        with r.scan(1):
            ready = at_least(self.seen, d.enough)
            alarm = ready & (self.score > self.counters[0, Counter.THRESHOLD])
            r.give(y=alarm, undecided=~ready, net=self.score)

    def _draw(self) -> None:
        """Picks a stored row at random, with a 16-bit xorshift generator."""
        r, own = self.r, self.own
        with r.scan(1):
            random = self.counters[0, Counter.RANDOM]
            random = (random ^ random.shift_left(7))[:16]
            random = random ^ random.shift_right(9)
            random = (random ^ random.shift_left(8))[:16]
            self.counters.update(random | (self.counters.word == 0))
        with r.scan(1):
            r.set(own, self.counters[0, Counter.RANDOM] & self.mask)
        with r.scan(1), r.m.If(~self.used | at_least(own, self.design.capacity)):
            r.set(own, own[1:])
        with r.step():
            r.set(self.wanders, 0)

    def _learn_scales(self) -> None:
        """One adder does it all, since ~(mean + ~gap) is gap - mean."""
        r, m, d = self.r, self.r.m, self.design
        means, width = r.state["spreads"], d.code.bits + SPREAD_POINT
        top = max(width, d.floors[0].bit_length())  # the highest bit of a mean with its floor
        value, octaves = r.register("value", signed(top + 1)), r.register("top_bit", range(top + 1))
        added = named(m, "added", means.word + ~value, value.shape())
        log = Cat(value[top - LOG_POINT : top], octaves)
        step = r.register("step", len(log) * bool(d.drifting))
        with r.loop("scaled", self.columns) as i:
            with r.loop("mean", 1 + bool(d.drifting)) as turn:
                is_step = turn == 0 if d.drifting else Const(0)
                with r.step():
                    r.set(step, log)
                with r.scan(2):  # the gap is ready in the second cycle
                    _ = self.query[i], self.rows[self.row, i], means[is_step, i]
                    if d.drifting:
                        _ = r.state["last"][0, i]
                        m.d.comb += self.from_last.eq(is_step)
                    is_glitch = self.gap[GLITCH_SHIFT:] > means.word[SPREAD_POINT:]
                    most = Cat(Const(-1, GLITCH_SHIFT), means.word[SPREAD_POINT:])
                    gap = Mux(is_glitch, most[: len(self.gap)], self.gap)
                    r.set(value, gap.shift_left(SPREAD_POINT))
                with r.scan(1):
                    _ = means[is_step, i]
                    r.set(value, added)
                with r.loop("halving", SPREAD_POINT) as n, r.step():
                    with m.If(self.mask[1:].bit_select(n, 1)):
                        r.set(value, value.shift_right(1))
                with r.scan(1):
                    _ = means[is_step, i]
                    r.set(value, Mux(is_step, ~d.floors[1], ~d.floors[0]))
                    with m.If(self.mask[0]):
                        means.update(added)
                with r.scan(1):
                    _ = means[is_step, i]
                    r.set(value, added)
                    r.set(octaves, top)
                with r.loop("doubling", top), r.step(), m.If(~value[top]):
                    r.set(value, value.shift_left(1))
                    r.set(octaves, octaves - 1)
            with r.scan(1):
                scale, _ = log - (SPREAD_POINT << LOG_POINT), r.state["scales"][0, i]
                if d.drifting:
                    _ = r.state["last"][0, i]
                    r.state["last"].update(self.query[i])
                    excess = log - step - d.wandering
                    wanders = ~at_least(i, d.drifting) & ~excess[-1]
                    scale += Mux(wanders, WIDENING << LOG_POINT, 0)
                    r.set(self.wanders, self.wanders | wanders)
                r.state["scales"].update(_at_most(scale.as_unsigned(), MOST_SCALE))

    def _score_anew(self) -> None:
        """The row that was drawn, and the next below the last whose score reaches the anchor."""
        r, m, d, row, own = self.r, self.r.m, self.design, self.row, self.own
        is_found = r.register("is_found", 1)
        with r.loop("turn", 2) as is_suspect:
            with r.scan(self.columns) as i:
                self.query.put(i, self.rows[row, i])
                r.set(self.found, self.counters[0, Counter.ANCHOR])
                if d.overlap:
                    r.set(self.tick, r.state["ticks"][row])
            self._measure("compared", is_stored=True)
            with r.scan(1):
                _ = self.scores[row]
                self.scores.update(self.score)
                r.set(is_found, 0)
                r.set(self.sweeping, 1)
            with r.scan(self.slots) as n:
                _, is_next = self.scores[row], _below(n.now, self.counters[0, Counter.SUSPECT])
                with m.If(is_next & self.used & self.reaches):
                    r.set(own, n.now)
                    r.set(is_found, 1)
            with r.scan(1):
                _ = self.counters[0, Counter.SUSPECT]
                r.set(self.sweeping, 0)
                with m.If(~is_suspect):
                    self.counters.update(Mux(is_found, own, 0xFFFF))

    def _store(self) -> None:
        r, m, d, row, seen = self.r, self.r.m, self.design, self.row, self.seen
        is_kept = r.register("is_kept", 1)
        with r.scan(1):
            drawn = self.counters[0, Counter.RANDOM] & self.mask
            place = Mux(at_least(seen, d.capacity), drawn, seen)
            r.set(self.own, place)
            r.set(is_kept, ~at_least(place, d.capacity))
        with r.scan(self.columns, slow=True) as i, m.If(is_kept):
            _ = self.rows[row, i]
            self.rows.update(self._code(r.x[i]))
        with r.scan(1), m.If(is_kept):
            _ = self.scores[row]
            self.scores.update(r.given("net"))
            if d.overlap:
                _ = r.state["ticks"][row]
                r.state["ticks"].update(self.counters[0, Counter.TICK])
        following = (self.counters.word + 1)[:16]
        with r.scan(1), m.If(~at_least(self.counters[0, Counter.SEEN], d.horizon)):
            self.counters.update(following)
        if d.overlap:
            ended = r.register("ended", 1)
            with r.scan(1):
                r.set(ended, is_last := at_least(self.counters[0, Counter.PHASE], d.overlap - 1))
                self.counters.update(Mux(is_last, 0, following))
            with r.scan(1), m.If(ended):
                _ = self.counters[0, Counter.TICK]
                self.counters.update(following)
        with r.scan(1):
            r.set(seen, self.counters[0, Counter.SEEN])
            r.set(self.sweeping, 1)

    def _set_threshold(self) -> None:
        """Finds the anchor and then the threshold, a bit at a time from the top."""
        r, m, d, found = self.r, self.r.m, self.design, self.found
        (anchor, alarm), one = d.ranks, 1 << d.share_bits
        tally = r.register("tally", signed(d.share_bits + index_bits(2 * d.capacity) + 1))
        any_reach = r.register("any_reach", 1)
        drifts = self.wanders & (d.distance == "largest")
        short = Cat(found[0] & ~found.all(), found[1:])  # so that the farthest score is above it
        with r.loop("rank", 2) as is_second:
            is_alarm = is_second & ~drifts
            with r.step():
                r.set(found, 0)
            with r.loop("bit", SCORE_BITS) as bit:
                trial = Cat(bit == SCORE_BITS - 1 - n for n in range(SCORE_BITS))
                with r.step():
                    r.set(tally, Mux(is_alarm, alarm.start, anchor.start))
                    r.set(any_reach, 0)
                    r.set(found, found ^ trial)
                with r.scan(self.slots), m.If(self.used):
                    _ = self.scores[self.row]
                    less = Mux(is_alarm, one - alarm.share, one - anchor.share)[: d.share_bits]
                    r.set(tally, tally + Cat(less, ~self.reaches).as_signed())
                    r.set(any_reach, any_reach | self.reaches)
                with r.scan(1):
                    is_far = found[2:] > self.counters[0, Counter.ANCHOR] | 1 << d.point - 2
                    with m.If(tally[-1] | ~any_reach | is_alarm & is_far):
                        r.set(found, found ^ trial)
            with r.scan(1), m.If(~is_second):
                _ = self.counters[0, Counter.ANCHOR]
                self.counters.update(short)
        with r.scan(1), m.If(drifts | ~at_least(self.seen, d.few)):
            margin = Mux(drifts, found, (found - self.counters[0, Counter.ANCHOR])[1:SCORE_BITS])
            r.set(found, _at_most(found + margin, FARTHEST))
        with r.scan(1):
            _ = self.counters[0, Counter.THRESHOLD]
            self.counters.update(short)
