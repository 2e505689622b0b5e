"""A core as one self-contained Verilog-2005 module."""

import textwrap

from amaranth.back import rtlil

from teachuse import tools
from teachuse.export.tidy import tidy
from teachuse.gateware.terminal import Core
from teachuse.nets.base import Design

_SCRIPT = [
    "read_rtlil core.il",
    # As multiplexers, not always blocks, which Icarus leaves at X until an input changes.
    "proc -norom",
    "flatten",
    "opt -nodffe -nosdff -keepdc",
    "wreduce -keepdc",
    "pmuxtree",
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


def heading(design: Design, name: str, powers_up: str) -> str:
    """The comment that opens an exported file. It holds none of the user's own text."""
    terminal, timing = design.terminal, design.timing
    paragraphs = [
        f"{name}: a {design.kind} made by teachuse (design {design.identity}). It {powers_up}. "
        f"{name}_ports.md describes every port.",
        " ".join(design.rule()),
        f"A sample is {terminal.inputs} codes of {terminal.x}, in {terminal.beats} beat(s) of "
        f"{terminal.lanes}. Cycles between answers: {timing.use} for a use, at most "
        f"{timing.teach} for a teach.",
    ]
    ascii_only = str.maketrans({"·": "*", "≥": ">=", "≤": "<="})
    blocks = [textwrap.fill(p.translate(ascii_only), 96) for p in paragraphs]
    return textwrap.indent("\n\n".join(blocks), "// ", lambda _: True).replace("// \n", "//\n") + "\n"
