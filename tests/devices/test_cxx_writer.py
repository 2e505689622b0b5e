"""The plain C++ against Icarus, on cells of every type and of many widths."""

import ctypes

import numpy as np
import pytest

from teachuse.devices.simulators import cxx_writer, library
from teachuse.devices.simulators.library import library_for, load_library, verilog_script
from teachuse.errors import ToolError
from teachuse.util import tools

SHIM = """
#include "pins.h"
EXPORT void run(const uint32_t *given, uint32_t *got, int cycles) {
  auto &core = *new cxxrtl_design::p_core;
  const Pin clk = find_pin(core, "clk"), x = find_pin(core, "x"), y = find_pin(core, "y");
  for (; cycles--; given += x.chunks(), got += y.chunks()) {
    x.set(given, 0);
    *clk.next = 0, core.step(), core.step();
    std::memcpy(got, y.now, 4 * y.chunks());
    *clk.next = 1, core.eval(), core.commit();
  }
}
"""
BENCH = """
module bench;
  reg clk = 0;
  reg [95:0] given [0:CYCLES - 1];
  integer n = 0;
  top top(.clk(clk), .x(given[n]));
  initial begin
    $readmemh("given", given);
    for (n = 0; n < CYCLES; n = n + 1) begin #1 $display("%b", top.y); clk = 1; #1 clk = 0; end
  end
endmodule
"""
BINARY, UNARY = "+ - * & | ^ ~^ == != < <= > >= && || << >> >>>", "~ - ! & | ^ ~^"
CLOCKED = """
reg [15:0] lines [2:13], plain = 16'hbeef, enabled = 5, reset, both, gated, chosen, read;
initial begin lines[2] = 7; lines[13] = 16'h8001; end
always @(posedge clk) begin
  plain <= plain + x[15:0];
  if (!x[16]) enabled <= x[40:25];
  reset <= x[17] ? 16'd9 : reset ^ x[50:35];
  if (!x[18]) both <= 3; else if (x[19]) both <= plain;
  if (x[20]) gated <= x[21] ? 16'd77 : enabled;
  case (x[23:22]) 0: chosen <= plain; 1: chosen <= both; 3: chosen <= reset; endcase
  if (x[24]) lines[x[27:25] + 4'd2][7:0] <= x[7:0];
  if (x[28]) lines[x[31:29] + 4'd6] <= x[47:32];
  read <= lines[x[66:64] + 4'd6];
end
wire [63:0] low = x[63:0];
"""
KEPT = ["plain", "enabled", "reset", "both", "gated", "chosen", "read", "lines[x[70:68]+4'd2]"]


def every_cell():
    """The body of a module, and expressions of 64 bits at most."""
    random, lines = np.random.default_rng(0), [CLOCKED]
    names = [*KEPT]

    def operand(signed, widths=(1, 3, 17, 33, 64)):
        return f"{'$signed' * signed}(x[{random.integers(32)} +: {random.choice(widths)}])"

    for signed in (False, True):
        values = [f"{op}{operand(signed)}" for op in UNARY.split()]
        for op in BINARY.split():
            right = operand(False, (2, 6, 7)) if op[:2] in ("<<", ">>") else operand(signed)
            values.append(f"{operand(signed)} {op} {right}")
        values.append(f"low[{operand(signed, (5,))} +: 9]")
        for value in values:
            names.append(f"v{len(names)}")
            lines.append(f"wire [{random.choice([5, 32, 64]) - 1}:0] {names[-1]} = {value};")
    return "\n".join(lines), names


def module(body, names):
    fields = (f"assign y[{64 * n} +: 64] = {name};" for n, name in enumerate(names))
    head = f"module top(input clk, input [95:0] x, output [{64 * len(names) - 1}:0] y);"
    return "\n".join([head, body, *fields, "endmodule"])


def on_icarus(folder, body, names, given):
    """Each cycle's outputs as digits, the highest first."""
    (folder / "a.v").write_text(module(body, names) + BENCH.replace("CYCLES", str(len(given))))
    np.savetxt(folder / "given", given[:, ::-1], "%08x", "")
    tools.run(["iverilog", "a.v"], folder)
    return np.array([list(line.encode()) for line in tools.run(["vvp", "a.out"], folder).split()])


def outputs(folder, body, names, given, **options):
    verilog = module(body, names).encode()
    (shim := folder / "shim.cc").write_text(SHIM)
    built = library_for({"a.v": verilog}, verilog_script(["a.v"], "top", []), shim, **options)
    got = np.zeros((len(given), len(names)), np.uint64)
    load_library(built).run(*(ctypes.c_void_p(a.ctypes.data) for a in (given, got)), len(given))
    return got


def sparse_changes(cycles):
    """Few bits change at once, so that most blocks are skipped."""
    random = np.random.default_rng(1)
    flips = random.random((cycles, 96)) < random.choice([0, 0.02, 0.5], (cycles, 1))
    return np.packbits(flips.cumsum(axis=0) % 2, axis=1).view(np.uint32)


@pytest.mark.parametrize("skipping_steps", [0, 10**6])
def test_every_cell_gives_what_it_does_in_icarus(tmp_path, monkeypatch, skipping_steps):
    monkeypatch.setattr(cxx_writer, "SKIPPING_STEPS", skipping_steps)
    (body, names), given = every_cell(), sparse_changes(1_000)
    expected = on_icarus(tmp_path, body, names, given)[:, ::-1] - ord("0")
    monkeypatch.setattr(library, "UnsupportedError", ())  # so that it cannot fall back
    got = outputs(tmp_path, f"{body} // cached apart: {skipping_steps}", names, given)
    bits, is_defined = np.unpackbits(got.view(np.uint8), 1, bitorder="little"), expected < 2
    assert {names[at // 64] for at in np.nonzero(is_defined & (bits != expected))[1]} == set()
    assert is_defined.mean() > 0.95 and np.mean([len(set(v)) > 1 for v in got.T]) > 0.7


def test_a_wide_word_is_left_to_cxxrtl(tmp_path):
    given = sparse_changes(50)
    got = outputs(tmp_path, "wire [95:0] sum = x + x[79:0];", ["sum[95:32]"], given)
    numbers = (int.from_bytes(row.tobytes(), "little") for row in given)
    assert got[:, 0].tolist() == [(n + n % 2**80) % 2**96 >> 32 for n in numbers]


def test_a_netlist_with_a_second_clock_is_refused(tmp_path):
    body = "reg q; always @(posedge x[0]) q <= x[1];"
    with pytest.raises(ToolError, match="a second clock"):
        outputs(tmp_path, body, ["q"], sparse_changes(1), as_gates=True)
