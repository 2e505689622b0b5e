"""A core's ports behind a shift register, on four pins."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring

from teachuse.gateware.terminal import Core, delayed


class ScanChain(wiring.Component):
    """At each rise of `shift`, one bit goes in and one comes out, low bits first.

    In go the core's inputs but `out_ready`, in port order. A rise of `apply` offers them: each
    of `in_valid` and `state_valid` that was set is held until the core is ready. Out come the
    latest answer and then the latest state word. Inputs must be synchronous to the clock.
    """

    shift: Signal
    apply: Signal
    data_in: Signal
    data_out: Signal

    def __init__(self, core: Core) -> None:
        self._core = core
        inputs = {name: wiring.In(1) for name in ("shift", "apply", "data_in")}
        super().__init__(inputs | {"data_out": wiring.Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, core = Module(), self._core
        m.submodules.core = core
        shift = delayed(m, "shifting", self.shift & ~delayed(m, "shift_before", self.shift))
        apply = delayed(m, "applying", self.apply & ~delayed(m, "apply_before", self.apply))

        inputs = {
            port.name: Signal(port.width, name=f"scan_{port.name}", reset_less=True)
            for port in core.ports
            if port.is_input and port.name != "out_ready"
        }
        handshakes = {"in_valid": core.in_ready, "state_valid": core.state_ready}
        for name, register in inputs.items():
            port = getattr(core, name)
            if name not in handshakes:
                m.d.comb += port.eq(register)
                continue
            with m.If(apply):
                m.d.sync += port.eq(register)
            with m.Elif(handshakes[name]):
                m.d.sync += port.eq(0)

        answer = Cat(getattr(core, p.name) for p in core.terminal.answer_ports if p in core.ports)
        kept_answer = Signal(len(answer), reset_less=True)
        kept_word = Signal(0 if core.frozen else len(core.state_rdata), reset_less=True)
        going_in, coming_out = Cat(*inputs.values()), Cat(kept_answer, kept_word)
        m.d.comb += [core.out_ready.eq(1), self.data_out.eq(coming_out[0])]
        with m.If(shift):
            m.d.sync += [
                going_in.eq(Cat(going_in[1:], self.data_in)),
                coming_out.eq(coming_out[1:]),
            ]
        with m.If(core.out_valid):
            m.d.sync += kept_answer.eq(answer)
        with m.If(core.state_ready):
            m.d.sync += kept_word.eq(core.state_rdata)
        return m
