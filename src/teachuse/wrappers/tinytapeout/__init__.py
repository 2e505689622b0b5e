"""A Tiny Tapeout project around any core, by the rules of the sky130 Verilog template."""

from dataclasses import replace

from teachuse.export.module import Module
from teachuse.wrappers import Wrapped
from teachuse.wrappers.tinytapeout import fit, paperwork, suite
from teachuse.wrappers.tinytapeout.gates import synthesise
from teachuse.wrappers.tinytapeout.pins import Chip
from teachuse.wrappers.tinytapeout.reset import with_reset_for_power_up
from teachuse.wrappers.tinytapeout.top import top_verilog


def project(module: Module) -> Wrapped:
    fit.refuse_the_hopeless(module)
    # A core in SPRAM would start blank, and this chip has none.
    chip = Chip(replace(module, design=module.design.with_spram(False)))
    sources = {"project.v": top_verilog(chip), "core.v": with_reset_for_power_up(chip)}
    netlist = synthesise(sources, chip.top)
    size = fit.size_for(module, netlist)
    files = {
        "info.yaml": paperwork.info_yaml(chip, size, list(sources)),
        "docs/info.md": paperwork.datasheet(chip, size),
        "src/config.json": paperwork.flow_settings(),
        **{f"src/{name}": text for name, text in sources.items()},
        **{
            f"test/{name}": text for name, text in suite.files(chip, list(sources), netlist).items()
        },
    }
    notes = [
        size.describe(),
        "Set `author` in info.yaml, and copy the folder over a repository made from Tiny "
        "Tapeout's Verilog template, whose workflows place and route it.",
        f"The top module, {chip.top}, must be unique on the shuttle: put your GitHub name in "
        "--name.",
    ]
    return Wrapped(chip.module, files, notes)
