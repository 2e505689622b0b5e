"""`verilog`: a core with its testbench and port sheet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teachuse.export.module import Module
from teachuse.export.portsheet import port_sheet
from teachuse.export.testbench import testbench
from teachuse.files import PathLike, check_output, write_files
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.tools import announce_first_run
from teachuse.wrappers import Wrapped, wrapper_named


@dataclass(frozen=True)
class Export:
    name: str
    verilog: Path
    testbench: Path
    port_sheet: Path
    wrapper: list[Path]  # the files that `wrap` added
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        paths = {key: str(value) for key, value in vars(self).items()}
        return paths | {"wrapper": list(map(str, self.wrapper)), "notes": self.notes}


def verilog(
    model: PathLike | Network,
    output: PathLike,
    *,
    name: str | None = None,
    blank: bool = False,
    frozen: bool = False,
    lanes: int | None = None,
    stages: int | None = None,
    clock: float | None = None,
    dsp: bool = False,
    with_encoder: bool = False,
    wrap: str | None = None,
    progress: Progress = SILENT,
) -> Export:
    """By default the core powers up with the model's state, and goes on learning."""
    folder = Path(output)
    check_output(folder, folder=True)
    wrapper = None if wrap is None else wrapper_named(wrap)
    module = Module.of(
        load(model),
        name=name,
        blank=blank,
        frozen=frozen,
        lanes=lanes,
        stages=stages,
        clock=clock,
        dsp=dsp,
        with_encoder=with_encoder,
    )
    announce_first_run(progress, "yosys")
    progress.stage("Writing Verilog")
    wrapped = wrapper(module) if wrapper else Wrapped(module, {})
    module, name = wrapped.module, module.name
    export = Export(
        name,
        folder / f"{name}.v",
        folder / f"{name}_tb.v",
        folder / f"{name}_ports.md",
        [folder / file for file in wrapped.files],
        [*(_notes_on_encoder(module) if with_encoder else []), *wrapped.notes],
    )
    write_files(
        {
            export.verilog: module.verilog(),
            export.testbench: testbench(module),
            export.port_sheet: port_sheet(module),
            **{folder / f: text for f, text in (module.state_file() | wrapped.files).items()},
        }
    )
    return export


def _notes_on_encoder(module: Module) -> list[str]:
    if not module.raw:
        return ["Every column is its own code, so there is no scaling to put in."]
    notes = [f"in_x takes raw values, each {module.terminal.x}."]
    if ready := module.raw.why_ready:
        notes.append(f"These cannot go in raw, so send their codes, as in the port sheet: {ready}.")
    return notes
