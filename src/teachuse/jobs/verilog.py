"""`verilog`: a core with its testbench and port sheet."""

from dataclasses import dataclass
from pathlib import Path

from teachuse.export.module import Module
from teachuse.export.portsheet import port_sheet
from teachuse.export.testbench import testbench
from teachuse.files import PathLike, check_output, write_files
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.tools import announce_first_run


@dataclass(frozen=True)
class Export:
    name: str
    verilog: Path
    testbench: Path
    port_sheet: Path

    def to_dict(self) -> dict[str, str]:
        return {key: str(value) for key, value in vars(self).items()}


def verilog(
    model: PathLike | Network,
    output: PathLike,
    *,
    name: str | None = None,
    blank: bool = False,
    frozen: bool = False,
    lanes: int | None = None,
    progress: Progress = SILENT,
) -> Export:
    """By default the core powers up with the model's state, and goes on learning."""
    folder = Path(output)
    check_output(folder, folder=True)
    module = Module.of(load(model), name=name, blank=blank, frozen=frozen, lanes=lanes)
    name = module.name
    export = Export(
        name, folder / f"{name}.v", folder / f"{name}_tb.v", folder / f"{name}_ports.md"
    )
    announce_first_run(progress, "yosys")
    progress.stage("Writing Verilog")
    write_files(
        {
            export.verilog: module.verilog(),
            export.testbench: testbench(module),
            export.port_sheet: port_sheet(module),
            **{folder / file: text for file, text in module.state_file().items()},
        }
    )
    return export
