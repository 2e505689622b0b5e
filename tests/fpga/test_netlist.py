"""The netlist check covers every word, on each family, and fails when one is wrong."""

import re
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import teachuse
from teachuse.errors import CheckError, InputError
from teachuse.export.module import Module
from teachuse.fpga import netlist
from teachuse.fpga.cells import with_models
from teachuse.fpga.families import FAMILIES
from teachuse.fpga.netlist import check_netlist
from teachuse.fpga.shell import CORE
from teachuse.fpga.toolchain import Flow, Routed
from teachuse.interface.stimulus import random_state
from teachuse.util import tools


def filled(kind, **options):
    design = teachuse.design(kind, **options)
    return teachuse.Network.of(design, random_state(np.random.default_rng(0), design.layout, 0))


LAYER = filled("perceptron", inputs=128, input_bits=4, classes=16, weight_bits=8, lanes=1)
SPRAM = filled("ntuple", inputs=5, classes=3, tables=2, tuple_bits=2, memory="spram")


def synthesised(verilog, top, steps, files=()):
    with tools.scratch() as folder:
        for name, text in {"core.v": verilog, **dict(files)}.items():
            (folder / name).write_text(text)
        script = ["read_verilog core.v", f"rename {top} top", *steps, f"rename top {CORE}"]
        script += ["chtype -map SB_SPRAM256KA teachuse_spram", "splitnets", "opt_clean -purge"]
        tools.yosys([*script, "write_verilog -noattr netlist.v"], folder)
        return (folder / "netlist.v").read_text()


@cache
def core_on(family, spram=False):
    """The core alone, which is far quicker to synthesise than a bitstream."""
    module = Module.of(SPRAM if spram else LAYER, name="net")
    module = replace(module, design=module.design.with_core(dsps=1), linked=spram)
    steps = [re.sub("^synth_gowin", r"\g<0> -noiopads", s) for s in FAMILIES[family].synthesis]
    return module, synthesised(module.verilog(), "net", steps, FAMILIES[family].files)


def checked(module, family, text, folder):
    (folder / "netlist.v").write_text(text)
    return check_netlist(module, family, folder / "netlist.v", None)


def spoiled(text):
    """One bit is flipped, deep in the last block RAM that holds anything there."""
    *_, found = re.finditer(r"\.INIT(?:_|VAL_0|_RAM_0)B\(\d+'h0*[1-9a-f]\w*(\w)\)", text)
    return f"{text[: found.start(1)]}{int(found[1], 16) ^ 1:x}{text[found.end(1) :]}"


@pytest.fixture
def no_compiler(monkeypatch):
    monkeypatch.setattr(tools, "find_compiler", lambda: None)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_wrong_word_of_a_large_memory_fails(family, tmp_path, request):
    module, text = core_on(family)
    result = checked(module, family, text, tmp_path)
    assert (result.device, result.ok, result.words_read) == ("compiled", True, 129 * 16)
    assert result.steps >= 48
    assert result.words_taught > 100

    request.getfixturevalue("no_compiler")  # Icarus takes the same models, with nothing to compile
    with pytest.raises(CheckError, match=r"after step 0 \(power-up\): the state word at address"):
        checked(module, family, spoiled(text), tmp_path)


def test_every_word_of_spram_is_written_and_read(tmp_path, monkeypatch):
    monkeypatch.setattr(netlist, "SECONDS", 0)
    module, text = core_on("ice40", spram=True)
    result = checked(module, "ice40", text, tmp_path)
    assert result.words_loaded == result.words_read == SPRAM.design.layout.words

    confused = re.sub(r"(\.ADDRESS\(\{.*), [^,]* \}\)", r"\1, 1'h0 })", text)
    with pytest.raises(CheckError, match="synthesis changed"):
        checked(module, "ice40", confused, tmp_path)


@pytest.fixture
def unrouted(monkeypatch):
    """Builds stop short of routing. Returns the netlists that they made."""
    netlists = []

    def run(flow, folder, progress):
        if any(line.startswith("select") and "_weights" in line for line in flow.script):
            flow.synthesise(folder)
            netlists.append((folder / "netlist.v").read_text())
        for name in ("top.bin", "route.log", "netlist.v"):
            (folder / name).touch()
        return Routed(1, 1, 0, 0, 0, 1_000)

    monkeypatch.setattr(Flow, "run", run)
    return netlists


def test_every_line_of_a_frozen_cores_rom_is_read(cli, tmp_path, unrouted, monkeypatch):
    monkeypatch.setattr(netlist, "SECONDS", 0)
    network = filled("ntuple", inputs=8, classes=2, tables=2, tuple_bits=8, weight_bits=8)
    network.save(tmp_path / "m.json")
    said = cli("build", "m.json", "-o", "out", "--frozen", "--board", "hx8k").out
    assert int(re.search(r"all (\d+) lines of ROM read", said)[1]) >= 512

    module = Module.of(teachuse.load(tmp_path / "m.json"), frozen=True)
    with pytest.raises(CheckError, match=r"line \d+ of the ROM m_weights is"):
        checked(module, "ice40", spoiled(unrouted[0]), tmp_path)


def test_a_sample_of_the_words_is_not_called_all(tmp_path, no_compiler, monkeypatch):
    monkeypatch.setattr(netlist, "SECONDS", 0)
    monkeypatch.setattr(netlist, "SLOW_SECONDS", 0)
    monkeypatch.setattr(netlist.PinComparison, "stream", lambda self, *_: None)
    monkeypatch.setattr(netlist.NetlistCheck, "ok", True)
    result = checked(core_on("ice40")[0], "ice40", core_on("ice40")[1], tmp_path)
    assert (result.words_read, result.is_complete) == (64, False)


def test_a_build_gives_a_core_in_spram_its_loader(tmp_path, unrouted, monkeypatch):
    monkeypatch.setattr("teachuse.jobs.build.check_netlist", lambda *_: "not wanted here")
    monkeypatch.setattr("teachuse.fpga.needs.Site.adapted", lambda _, design: design)
    SPRAM.save(model := tmp_path / "m.json")
    core = tmp_path / "out" / "core"
    teachuse.build(model, core.parent)
    for command in (
        ["iverilog", "-o", "../tb", "m_loader_tb.v", "m_loader.v", "m.v"],
        ["vvp", "../tb"],
    ):
        said = subprocess.run(command, cwd=core, check=True, capture_output=True, text=True).stdout
    assert "PASS" in said

    (core / "m_loader.v").write_text("// mine\n")
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"m_loader\.v"):
        patch.setattr(Flow, "run", None)  # it is refused before any long work
        teachuse.build(model, core.parent)

    teachuse.build(model, core.parent, blank=True)
    assert {file.name for file in core.glob("m*")} == {"m.v", "m_ports.md", "m_loader.v"}


# Width, address bits, and how it is read: each leads Yosys to another cell or mode.
MEMORIES = [(1, 14, "apart"), (4, 11, "held"), (9, 10, "new"), (18, 9, "old"), (36, 8, "apart")]
READS = {
    "apart": "{q} <= {m}[b[{top}:0]];",
    "held": "if (!write) {q} <= {m}[a[{top}:0]];",
    "new": "{q} <= write ? data : {m}[a[{top}:0]];",
    "old": "{q} <= {m}[a[{top}:0]];",
}
BENCH = """
module bench;
  reg clk = 0, write = 0;
  reg [13:0] a = 0, b = 1;
  reg [35:0] data = 0;
  wire [179:0] wanted, got;
  integer n, wrong = 0;
  blocks source(.clk(clk), .write(write), .a(a), .b(b), .data(data), .out(wanted));
  teachuse_core mapped(.clk(clk), .write(write), .a(a), .b(b), .data(data), .out(got));
  initial begin
    for (n = 0; n < 3000; n = n + 1) begin
      a = $random & 14'h20ff;
      b = a ^ 1 + ($random & 127);
      {write, data} = {$random, $random};
      #1 clk = 1;
      #1 clk = 0;
      if (got !== wanted || ^got === 1'bx) wrong = wrong + 1;
    end
    $display("%0d wrong", wrong);
  end
endmodule
"""


def hard_blocks(family):
    lines = ["module blocks(input clk, write, input [13:0] a, b, input [35:0] data,"]
    lines += ["  output [179:0] out);"]
    for n, (width, bits, read) in enumerate(MEMORIES):
        lines += [
            f'(* no_rw_check, ram_style = "block" *) reg [{width - 1}:0] m{n} [0:{2**bits - 1}];',
            f"reg [{width - 1}:0] q{n};",
            *(
                f"initial m{n}[{line}] = 64'd{line * 0x9E3779B1 >> 5};"
                for line in [*range(256), *range(8192, 8448 * (bits == 14))]
            ),
            f"always @(posedge clk) begin if (write) m{n}[a[{bits - 1}:0]] <= data;",
            READS[read].format(q=f"q{n}", m=f"m{n}", top=bits - 1) + " end",
        ]
    if family == "gowin":  # its builds use no DSP blocks
        return "\n".join([*lines, "assign out = {q0, q1, q2, q3, q4};", "endmodule\n"])
    lines += [
        "wire [15:0] narrow = $signed(a[7:0]) * $signed(data[7:0]);",
        "wire [31:0] plain = b * data[17:0];",
        "wire [63:0] wide = $signed(data) * $signed({a, b});",
        "assign out = {q0, q1, q2, q3, q4, narrow, plain, wide};",
    ]
    return "\n".join([*lines, "endmodule\n"])


@cache
def hard_blocks_on(family):
    synthesis = {"ecp5": "synth_ecp5 -top top", "gowin": "synth_gowin -top top -noiopads"}
    return synthesised(hard_blocks(family), "blocks", [synthesis[family]])


@pytest.mark.parametrize(
    ("family", "cells"),
    [
        ("ecp5", {"DP16KD", "MULT18X18D"}),
        ("gowin", {"SP", "SPX9", "DPB", "SDPX9B"}),
    ],
)
def test_the_models_do_what_yosys_made_their_cells_from(family, cells, tmp_path):
    text = hard_blocks_on(family)
    assert cells <= set(re.findall(r"(?m)^  (\w+) ", text))
    (tmp_path / "all.v").write_text(BENCH + hard_blocks(family) + with_models(text, family))
    tools.run(["iverilog", "-g2012", "-s", "bench", "-o", "bench", "all.v"], tmp_path)
    assert tools.run(["vvp", "bench"], tmp_path).strip() == "0 wrong"


@pytest.mark.parametrize(
    ("family", "old", "new", "named"),
    [
        ("ecp5", 'REGMODE_B("NOREG")', 'REGMODE_B("OUTREG")', 'DP16KD cell with REGMODE_B = "OUT'),
        ("ecp5", ".CSA1(1'h0)", ".CSA1(write)", "DP16KD cell with CSA1 in use"),
        ("ecp5", "MULT18X18D ", 'MULT18X18D #(\n    .REG_OUTPUT_CLK("CLK0")\n  ) ', "REG_OUTPUT"),
        ("ecp5", "  DP16KD ", "  PDPW16KD ", "no model of a PDPW16KD cell"),
        ("gowin", "READ_MODE(1'h0)", "READ_MODE(1'h1)", "with READ_MODE = 1'h1"),
        ("gowin", "  SP ", "  SDP ", "no model of a SDP cell"),
    ],
)
def test_an_unknown_cell_or_mode_is_an_error(family, old, new, named):
    with pytest.raises(CheckError, match=named):
        with_models(hard_blocks_on(family).replace(old, new), family)
