"""Block RAM that any synthesis tool infers, and that Yosys maps without harm."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib.memory import Memory

from teachuse.gateware.blocks import WAKE_CYCLES, blocks_for
from teachuse.gateware.terminal import named


class Ram:
    """`data` is the line asked for one cycle earlier. Never use a line read while it is written.

    Yosys 0.71 corrupts the contents of an iCE40 block RAM that has unused bits. So lines are
    padded to whole words of a block, with copies of a real bit, which Yosys cannot trim away;
    and a ROM leaves out its constant bits, before Yosys does.
    """

    def __init__(
        self,
        m: Module,
        name: str,
        width: int,
        depth: int,
        init: Sequence[int] = (),
        *,
        writable: bool = True,
    ) -> None:
        self._m = m
        self._writers: list[Value] = []
        always = 0 if writable else reduce(and_, init, -1) if init else 0
        varying = (1 << width) - 1 if writable else reduce(or_, init, 0) & ~always
        kept = [bit for bit in range(width) if varying >> bit & 1]
        if len(kept) < width:
            init = [sum((line >> bit & 1) << n for n, bit in enumerate(kept)) for line in init]

        blocks, word = blocks_for(len(kept), depth)
        self._padding = -len(kept) % word
        pad = (1 << self._padding) - 1 << len(kept)
        self.read_line = Signal(range(depth), name=f"{name}_read_line")
        stored: Value = Cat()
        if kept:
            memory = Memory(
                shape=len(kept) + self._padding,
                depth=depth + (-depth % (16 // word) if blocks else 0),
                init=[line | pad if line & 1 else line for line in init],
                attrs={"no_rw_check": "1"},
            )
            m.submodules[name] = memory
            read: Any = memory.read_port()
            read.addr.name, read.data.name = f"{name}_read_addr", f"{name}_read_data"
            m.d.comb += read.addr.eq(self.read_line)
            stored = read.data
            if writable:
                port: Any = memory.write_port()
                self._write = port
                port.addr.name, port.data.name = f"{name}_write_addr", f"{name}_write_data"
                port.en.name = f"{name}_write"
        places = {bit: n for n, bit in enumerate(kept)}
        line = [stored[places[b]] if b in places else Const(always >> b & 1) for b in range(width)]
        self.data = named(m, f"{name}_line", stored[:width] if writable else Cat(line))

    def write(self, enable: Value, line: Value, data: Value) -> None:
        """Add a writer; a later one has priority."""
        m, port = self._m, self._write
        padded = Cat(data, data[0].replicate(self._padding))
        with m.If(enable if self._writers else 1):
            m.d.comb += [port.addr.eq(line), port.data.eq(padded)]
        self._writers.append(enable)
        m.d.comb += port.en.eq(Cat(self._writers).any())


def awake(m: Module) -> Signal:
    """High once block RAM can be trusted. Counted from power-up, not from `rst`."""
    count = Signal(range(WAKE_CYCLES + 1), name="wake_count", reset_less=True)
    with m.If(~count[-1]):
        m.d.sync += count.eq(count + 1)
    return named(m, "awake", count[-1])
