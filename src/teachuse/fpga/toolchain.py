"""Synthesis, place and route, and packing, with the tools from PyPI and no shell."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from amaranth import Elaboratable

from teachuse import tools
from teachuse.devices.simulator import Sources
from teachuse.errors import FitError, ToolError
from teachuse.fpga.boards import Board
from teachuse.fpga.shell import CORE

SYNTHESIS = [
    "synth_ice40 -top {top} -run :map_ram",
    # Yosys 0.71 lets undefined bits of a block RAM corrupt their neighbours: define them first.
    "memory_libmap -lib +/ice40/brams.txt -lib +/ice40/spram.txt -no-auto-huge",
    "setundef -zero -params t:$__ICE40_RAM4K_",
    "synth_ice40 -top {top} -run map_ram:",
]


@dataclass(frozen=True)
class Routed:
    logic_cells: int
    core_cells: int
    block_rams: int
    sprams: int
    dsps: int
    fmax_mhz: float


class TooLargeError(FitError):
    """The argument says what the design needs."""


def netlist_sources(folder: Path, top: str, *, frozen: bool = False) -> Sources:
    cells = tools.yosys_share() / "ice40" / "cells_sim.v"
    spram = Path(__file__).with_name("spram.v")
    return Sources(
        [folder / "netlist.v", cells, spram], top, ["NO_ICE40_DEFAULT_ASSIGNMENTS"], frozen
    )


def synthesise(board: Board, top: Elaboratable, core_verilog: str, name: str, folder: Path) -> None:
    """Leaves top.json for `route`, and the core's part of it as netlist.v."""
    plan = board.platform().build(top, name="top", do_build=False, emit_src=False)
    for file in ("top.il", "top.pcf"):
        (folder / file).write_text(plan.files[file])
    (folder / "core.v").write_text(core_verilog)
    script = [
        "read_verilog core.v",
        f"rename {name} {CORE}" if name != CORE else "",
        # Kept whole, so that the netlist that is checked is the one that is routed.
        f"setattr -mod -set keep_hierarchy 1 {CORE}",
        "read_rtlil top.il",
        *(line.format(top="top") for line in SYNTHESIS),
        "write_json top.json",
        f"select {CORE}",
        "chtype -map SB_SPRAM256KA teachuse_spram",
        # One wire a bit: a simulator would otherwise wake a whole bus for each of its bits.
        "splitnets",
        "opt_clean -purge",
        "write_verilog -noattr -selected netlist.v",
    ]
    tools.yosys(script, folder)


def route(board: Board, folder: Path, mhz: float, seed: int) -> Routed:
    """Leaves the bitstream as top.bin, and nextpnr's log as route.log."""
    arguments = [*board.chip.nextpnr, "--json", "top.json", "--pcf", "top.pcf", "--asc", "top.asc"]
    arguments += [
        "--freq",
        str(mhz),
        "--seed",
        str(seed),
        "--report",
        "report.json",
        "--write",
        "routed.json",
    ]
    arguments += ["--timing-allow-fail", "--quiet", "--log", "route.log"]
    try:
        tools.run_packaged("nextpnr-ice40", arguments, folder)
    except ToolError:
        log = (folder / "route.log").read_text() if (folder / "route.log").exists() else ""
        used = dict(re.findall(r"ICESTORM_(LC|RAM):\s+(\d+)/", log))
        if used and re.search(r"Unable to (place|find (a|legal) placement)|Failed to expand", log):
            needs = f"{int(used['LC']):,} logic cells and {used['RAM']} block RAMs"
            raise TooLargeError(needs) from None
        raise
    tools.run_packaged("icepack", ["top.asc", "top.bin"], folder)

    report = json.loads((folder / "report.json").read_text())
    used = {kind: entry["used"] for kind, entry in report["utilization"].items()}
    (routed,) = json.loads((folder / "routed.json").read_text())["modules"].values()
    logic = [name for name, cell in routed["cells"].items() if cell["type"] == "ICESTORM_LC"]
    return Routed(
        logic_cells=used["ICESTORM_LC"],
        # Cells that nextpnr adds to carry chains have no owner; they are counted to the core.
        core_cells=sum(name.startswith(("shell.core.", "$nextpnr")) for name in logic),
        block_rams=used.get("ICESTORM_RAM", 0),
        sprams=used.get("ICESTORM_SPRAM", 0),
        dsps=used.get("ICESTORM_DSP", 0),
        fmax_mhz=round(min(clock["achieved"] for clock in report["fmax"].values()), 2),
    )
