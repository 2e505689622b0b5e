"""A one-hot state machine whose states are named registers, and so read well in Verilog."""

from amaranth import Module, Signal, Value


class Phases:
    def __init__(self, m: Module, *names: str) -> None:
        self._m = m
        self._active = {n: Signal(name=f"phase_{n}", init=n == names[0]) for n in names}

    def __getitem__(self, name: str) -> Signal:
        return self._active[name]

    def go(self, source: str, destination: str, when: Value | int = 1) -> None:
        """Moves out of one phase must exclude each other."""
        moving = Signal(name=f"{source}_to_{destination}")
        self._m.d.comb += moving.eq(self[source] & when)
        with self._m.If(moving):
            self._m.d.sync += [self[source].eq(0), self[destination].eq(1)]
