"""A core as one self-contained Verilog-2005 module."""

from amaranth.back import rtlil  # pyright: ignore[reportAttributeAccessIssue]

from teachuse import tools
from teachuse.export.tidy import tidy
from teachuse.gateware.terminal import Core

_SCRIPT = [
    "read_rtlil core.il",
    # As multiplexers, not always blocks, which Icarus leaves at X until an input changes.
    "proc -norom",
    "flatten",
    "opt -nodffe -nosdff -keepdc",
    "wreduce -keepdc",
    "pmuxtree",
    "opt_clean -purge",
    # Or Verilator sees a loop in a wire whose top bits repeat its own sign.
    "splitnets -driver -format _",
    "opt_clean -purge",
    "memory_collect",
    "attrmap -remove amaranth.decoding -remove enum_base_type -remove unused_bits",
    "attrmap -remove hdlname -remove full_case",
    "attrmap -modattr -remove generator -remove top",
    "write_verilog core.v",
]


def to_rtlil(core: Core, name: str) -> str:
    return rtlil.convert(core, name=name, emit_src=False)


def to_verilog(core: Core, name: str) -> str:
    with tools.scratch() as folder:
        (folder / "core.il").write_text(to_rtlil(core, name))
        tools.yosys(_SCRIPT, folder)
        return tidy((folder / "core.v").read_text(), name, core.ports)
