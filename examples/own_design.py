"""A core inside an Amaranth design of your own: a branch predictor that learns as it runs.

The last eight outcomes are the inputs, and each new outcome is taught as the target. The answer
to a teach comes from the weights before it, so it is an honest prediction.
"""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.sim import Simulator

import teachuse

HISTORY = 8


class Predictor(wiring.Component):
    taken: wiring.In(1)
    valid: wiring.In(1)
    ready: wiring.Out(1)
    misses: wiring.Out(16)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = teachuse.design("tlu", inputs=HISTORY, bipolar=True).core()
        history = Signal(HISTORY)
        m.d.comb += [
            core.in_valid.eq(self.valid),
            self.ready.eq(core.in_ready),
            core.in_x.eq(history),
            core.in_teach.eq(1),
            core.in_target.eq(self.taken),
            core.out_ready.eq(1),
        ]
        with m.If(self.valid & self.ready):
            m.d.sync += history.eq(Cat(self.taken, history))
        # The outcome that this answer is for has just entered the history.
        with m.If(core.out_valid & (core.out_y != history[0])):
            m.d.sync += self.misses.eq(self.misses + 1)
        return m


if __name__ == "__main__":
    predictor = Predictor()

    async def run_a_loop_of_five(context) -> None:  # noqa: ANN001
        context.set(predictor.valid, 1)
        for branch in range(1, 401):
            context.set(predictor.taken, branch % 5 != 0)
            await context.tick().until(predictor.ready)
            if branch % 100 == 0:
                print(f"{context.get(predictor.misses)} misses in {branch} branches")

    simulator = Simulator(predictor)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_a_loop_of_five)
    simulator.run()
