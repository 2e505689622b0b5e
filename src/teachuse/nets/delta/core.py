"""The routine of a layer trained by the delta rule. The MLP builds on its parts."""

from amaranth import Cat, Const, Mux, Value, signed

from teachuse.gateware.routine import Routine
from teachuse.gateware.routine_arrays import Index, IndexedArray, Learned
from teachuse.gateware.sums import plus_rounded, rounded, saturate, times, xorshift
from teachuse.gateware.terminal import named, shape_of
from teachuse.interface.fixed import Format
from teachuse.nets.delta.design import CURVE_SPAN_BITS, DeltaRule


class Layers:
    """x ──▶ Σ weights·x + bias ──▶ curve ──▶ answer; target - output ──▶ error ──▶ weights

    One product a cycle. Errors wait in RAM until every neuron has answered.
    """

    def __init__(self, r: Routine, design: DeltaRule, *nets: Format) -> None:
        self.r, self.design = r, design
        self.net = r.register("net", signed(max(net.bits for net in (design.net, *nets))))
        self.error = r.register("error", shape_of(design.error))
        self.errors = r.scratch("errors", shape_of(design.error), design.neurons)
        self.output = r.register("output", signed(design.fraction_bits + 2))
        self.slope = r.register("slope", signed(design.fraction_bits + 2))
        self._curves: dict[str, IndexedArray] = {}

    def write(self) -> None:
        self.answer(self.r.x)
        with self.r.teaching(), self.r.loop("taught", self.design.neurons) as unit:
            self.learn("", unit, self.errors, self.r.x, self.design.input_point)

    def sum(self, prefix: str, unit: Value, signals: IndexedArray, point: int) -> None:
        r = self.r
        with r.scan(1):
            r.set(self.net, r.state[f"{prefix}biases"][unit].shift_left(point))
        with r.scan(signals.length) as i:
            r.set(self.net, self.net + r.multiply(r.state[f"{prefix}weights"][unit, i], signals[i]))

    def squash(self, shape: str, point: int) -> None:
        """From `net` to `output`."""
        r, d = self.r, self.design
        if shape not in self._curves:
            self._curves[shape] = r.rom(f"{shape}_curve", self.output.shape(), d.curve(shape))
        span = CURVE_SPAN_BITS - (shape == "tanh")  # which is the bipolar curve, twice as steep
        steps = rounded(self.net, d.fraction_bits + point + span - d.curve_bits)
        place = named(r.m, "curve_place", saturate(steps, d.curve_bits), signed(d.curve_bits))
        with r.scan(1):
            r.set(self.output, self._curves[shape][Cat(place[:-1], ~place[-1])])

    def times_slope(self, shape: str) -> None:
        """Multiply `error` by the curve's slope where it gives `output`."""
        r, bits, one, output = self.r, self.design.fraction_bits, self.design.one, self.output
        with r.step():
            square = r.multiply(output, output)
            if shape != "logistic":
                r.set(self.slope, rounded((one << bits) - square, bits + (shape == "bipolar")))
            else:
                r.set(self.slope, rounded(output.shift_left(bits) - square, bits))
        with r.step():
            r.set(self.error, rounded(r.multiply(self.error, self.slope), bits))

    def answer(self, signals: IndexedArray) -> None:
        r, d = self.r, self.design
        with r.loop("unit", d.neurons) as unit:
            self.sum("", unit, signals, d.signal_point)
            if d.activation in ("logistic", "bipolar"):
                self.squash(d.activation, d.signal_point)
            with r.step():
                self._decide(unit)
                r.set(self.error, saturate(self._shortfall(unit), d.error.bits))
            with r.teaching():
                if d.uses_slope:
                    self.times_slope(d.activation)
                with r.step():
                    factor, bits, _ = d.gain
                    self.errors.put(unit, rounded(times(self.error, factor), bits))

    def _shortfall(self, unit: Value) -> Value:
        r, d = self.r, self.design
        if d.task == "numbers":
            target = r.target.word_select(unit, d.y.bits).as_signed()
            wanted = rounded(target, d.y_point - d.fraction_bits)
        else:
            high = r.target == unit if d.classes else r.target.bit_select(unit, 1)
            wanted = Mux(high, Const(d.one), Const(0 if d.activation == "logistic" else -d.one))
        outputs = {"none": Const(0), "linear": rounded(self.net, d.signal_point)}
        untaught = r.target >= d.classes if d.classes else r.skip.bit_select(unit, 1)
        difference = wanted - outputs.get(d.activation, self.output)
        return Mux(untaught, Const(0, signed(2)), difference)

    def _decide(self, unit: Value) -> None:
        r, d, net = self.r, self.design, self.net
        if d.task == "numbers":
            number = rounded(net, d.fraction_bits + d.signal_point - d.y_point)
            r.give(y=saturate(number, d.y.bits), net=net)
        elif d.classes:
            fires = self._draw() if d.fires_at_random else Const(1)
            better = net > r.given("net").as_signed()
            with r.m.If((unit == 0) | (fires & (better | r.given("undecided")))):
                r.give(y=unit, net=net, undecided=~fires)
        elif d.fires_at_random:
            r.give(y=self._draw(), net=net)
        else:
            r.give(y=~net[-1] & net.any(), undecided=net == 0, net=net)

    def _draw(self) -> Value:
        random = self.r.running("dice", 32, self.design.generator_seed)
        self.r.set(random, xorshift(random))
        return random[32 - self.design.fraction_bits :] < self.output

    def learn(
        self,
        prefix: str,
        unit: Value,
        errors: IndexedArray | None,
        signals: IndexedArray,
        point: int,
    ) -> None:
        """Move a unit's bias and weights by its error: that in `errors`, or else `error`."""
        r, shift = self.r, self.design.gain[2]
        with r.scan(1):
            error = self.error if errors is None else errors[unit]
            r.set(self.error, error)
            self.move(r.state[f"{prefix}biases"], (unit, 0), error, shift)
        weights = r.state[f"{prefix}weights"]
        with r.scan(signals.length, slow=weights.spram) as i:
            self.move(weights, (unit, i), r.multiply(self.error, signals[i]), shift + point)

    def move(self, table: Learned, at: tuple[Value, Index | int], step: Value, shift: int) -> None:
        table.update(saturate(plus_rounded(table[at], step, shift), self.design.weight_bits))
