"""The memory array itself: an Amaranth memory, or a small Verilog module of the same behaviour.

Amaranth spends microseconds on every bit of a memory that it converts, and always gives it
contents, which rules out SPRAM. So exports get the Verilog form.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from amaranth import ClockSignal, Elaboratable, Instance, Module, Signal
from amaranth.lib.memory import Memory

# Yosys stops at "huge" on a chip that has no such RAM, and no attribute is for one chip alone.
# But synth_ice40 flattens and synth_xilinx does not, so a hint outside the array's module
# reaches only the first. It needs a gate of its own, or its wire is merged away too early.
_SPRAM = """\
module {module} (
  input  wire clk,
{ports}
  output wire [{top}:0] read_data
);
  // This asks Yosys for iCE40 SPRAM, once flattened. low_bit is read_line[0], and costs nothing.
`ifndef TEACHUSE_BLOCK_RAM
  (* ram_style = "huge" *)
`endif
  wire low_bit;
  assign low_bit = read_line[0] & (read_line[0] | write);
  {module}_array array (
    .clk(clk), .read_line({line}), .write(write), .write_data(write_data),
    .read_data(read_data)
  );
endmodule

"""


@dataclass
class MemoryModules:
    """Given to Amaranth as the platform, it collects the Verilog of each memory."""

    prefix: str
    zeroed: bool = True  # False for a simulator whose memories start at 0 by themselves
    texts: list[str] = field(default_factory=list)


class MemoryCell(Elaboratable):
    """`read_data` is line `read_line` of the cycle before.

    With `single_port`, a write goes to `read_line` and nothing is read. With `huge` as well,
    synthesis for an iCE40 makes it SPRAM, which powers up as noise.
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
        ports = [port.replace("[0:0] ", "") for port in ports]
        outer = ""
        if self._huge:
            bits = len(self.read_line)
            address = f"{{read_line[{bits - 1}:1], low_bit}}" if bits > 1 else "low_bit"
            outer = _SPRAM.format(module=module, ports="\n".join(ports), top=top, line=address)
            outer = outer if bits > 1 else outer.replace("read_line[0]", "read_line")
            module += "_array"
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
        return outer + "\n".join(
            [
                f"module {module} (",
                "  input  wire clk,",
                *ports,
                f"  output reg  [{top}:0] read_data",
                ");",
                f"  (* no_rw_check *) reg [{top}:0] lines [0:{last}];",
                "  always @(posedge clk) begin",
                *(f"    {statement}" for statement in access),
                "  end",
                *contents,
                "endmodule\n",
            ]
        )
