"""The memory array itself: an Amaranth memory, or a small Verilog module of the same behaviour.

Amaranth spends microseconds on every bit of a memory that it converts, and always gives it
contents, which rules out SPRAM. So exports get the Verilog form.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from amaranth import ClockSignal, Elaboratable, Instance, Module, Signal
from amaranth.lib.memory import Memory


@dataclass
class MemoryModules:
    """Given to Amaranth as the platform, it collects the Verilog of each memory."""

    prefix: str
    zeroed: bool = True  # False for a simulator whose memories start at 0 by themselves
    texts: list[str] = field(default_factory=list)


class MemoryCell(Elaboratable):
    """`read_data` is line `read_line` of the cycle before.

    With `single_port`, a write goes to `read_line` and nothing is read. With `huge` as well,
    synthesis makes it SPRAM, which powers up as noise.
    """

    def __init__(
        self,
        name: str,
        width: int,
        depth: int,
        init: Sequence[int],
        *,
        writable: bool,
        single_port: bool = False,
        huge: bool = False,
    ) -> None:
        self._name, self._width, self._depth, self._init = name, width, depth, init
        self._writable, self._single_port, self._huge = writable, single_port, huge
        self.read_line = Signal(range(max(depth, 2)), name=f"{name}_read_line")
        self.read_data = Signal(width, name=f"{name}_read_data")
        self.write = Signal(name=f"{name}_write")
        self.write_line = Signal(range(max(depth, 2)), name=f"{name}_write_line")
        self.write_data = Signal(width, name=f"{name}_write_data")

    def _ports(self) -> list[str]:
        writing = ["write", "write_data"] + ([] if self._single_port else ["write_line"])
        return ["read_line", *(writing if self._writable else [])]

    def elaborate(self, platform: Any) -> Module | Instance:
        if isinstance(platform, MemoryModules):
            module = f"{platform.prefix}_{self._name}"
            platform.texts.append(self._verilog(module, platform.zeroed))
            inputs = {f"i_{port}": getattr(self, port) for port in self._ports()}
            return Instance(module, i_clk=ClockSignal(), o_read_data=self.read_data, **inputs)
        m = Module()
        m.submodules.memory = memory = Memory(
            shape=self._width, depth=self._depth, init=self._init, attrs={"no_rw_check": "1"}
        )
        read = memory.read_port()
        m.d.comb += [read.addr.eq(self.read_line), self.read_data.eq(read.data)]
        if self._writable:
            write, line = memory.write_port(), self.write_line
            if self._single_port:
                line = self.read_line
                m.d.comb += read.en.eq(~self.write)
            m.d.comb += [
                write.en.eq(self.write),
                write.addr.eq(line),
                write.data.eq(self.write_data),
            ]
        return m

    def _verilog(self, module: str, zeroed: bool) -> str:
        top, last = self._width - 1, self._depth - 1
        ports = [f"  input  wire [{len(getattr(self, p)) - 1}:0] {p}," for p in self._ports()]
        hint = 'ram_style = "huge"' if self._huge else "no_rw_check"
        access = ["read_data <= lines[read_line];"]
        if self._writable and self._single_port:
            access = ["if (write) lines[read_line] <= write_data;", f"else {access[0]}"]
        elif self._writable:
            access.append("if (write) lines[write_line] <= write_data;")
        contents = []
        if any(self._init):
            values = [*self._init, *[0] * (self._depth - len(self._init))]
            # Yosys is slow on one long block.
            line = f"  initial lines[{{}}] = {self._width}'h{{:x}};".format
            contents = list(map(line, range(self._depth), values))
        elif zeroed and not self._huge:
            contents = [
                "  integer n;",
                f"  initial for (n = 0; n <= {last}; n = n + 1) lines[n] = 0;",
            ]
        return "\n".join(
            [
                f"module {module} (",
                "  input  wire clk,",
                *(port.replace("[0:0] ", "") for port in ports),
                f"  output reg  [{top}:0] read_data",
                ");",
                f"  (* {hint} *) reg [{top}:0] lines [0:{last}];",
                "  always @(posedge clk) begin",
                *(f"    {statement}" for statement in access),
                "  end",
                *contents,
                "endmodule\n",
            ]
        )
