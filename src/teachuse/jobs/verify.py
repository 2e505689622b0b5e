"""`verify`: does the core do exactly what the model does?"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from teachuse import tools
from teachuse.checking import Check, check, check_board, effort
from teachuse.data.table import Table
from teachuse.devices import SIMULATORS, is_board, simulator_class
from teachuse.devices.simulator import Sources
from teachuse.errors import CheckError, InputError, NoRowsError
from teachuse.export.module import BLANK
from teachuse.files import PathLike, check_output, read_file, write_files
from teachuse.jobs.on_board import connect, load_onto
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress

SECONDS = 3  # of random checking on each device
FEWEST_STEPS = 24
BOARD_STEPS = 90


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    skipped: dict[str, str]  # simulators left out of the default choice, and why

    @property
    def ok(self) -> bool:
        return bool(self.checks) and all(check.ok for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "checks": list(map(asdict, self.checks)), "skipped": self.skipped}


def verify(
    model: PathLike | Network,
    *,
    on: str | Sequence[str] = (),
    data: PathLike | Table | None = None,
    verilog: PathLike | None = None,
    vcd: PathLike | None = None,
    prove: bool = False,
    with_encoder: bool = False,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Verification:
    """Compare answers and state on the devices `on`, or else on every simulator at hand.

    `verilog` names an exported file to check in place of a fresh core. `vcd` gets the waveform
    of the first check that fails, or else of the first.
    """
    network = load(model)
    design, state, sources = network.design, network.state, None
    if seed < 0 or (steps is not None and steps < 1):
        raise InputError("--steps should be 1 or more, and --seed 0 or more")
    if vcd:
        check_output(Path(vcd), *(p for p in (model, data, verilog) if isinstance(p, str | Path)))
    if verilog:
        sources, blank, lanes = _exported(Path(verilog))
        design = design.but(lanes=lanes) if lanes else design
        state = design.layout.blank() if blank else state
    try:
        rows = None if data is None else network.samples(network.encoder.read(data))
    except NoRowsError as error:
        raise CheckError(f"{error}, so there is nothing to check") from None

    names = list(
        dict.fromkeys(
            name if is_board(name) else name.lower()
            for name in ([on] if isinstance(on, str) else on)
        )
    )
    if "model" in names:
        raise InputError(f"verify compares with the model; choose from {', '.join(SIMULATORS)}")
    if (vcd or verilog) and any(map(is_board, names)):
        raise InputError("--vcd and --verilog go with a simulator, not a board")
    skipped = {}
    if not names:
        work = (2 * len(rows or ()) + FEWEST_STEPS) * design.timing.teach
        for name in SIMULATORS:
            simulator = simulator_class(name)
            if sources and name == "amaranth":
                continue
            if reason := simulator.missing():
                skipped[name] = reason
            elif (
                name != "compiled"
                and effort(design, simulator.pace, 60)[0] * design.timing.teach < work
            ):
                skipped[name] = f"it would be slow on this much; ask for it with --on {name}"
            else:
                names.append(name)
        if not names:
            names = ["icarus" if sources else "amaranth"]
            skipped.pop(names[0])

    def on_a_board(name: str) -> Check:
        """The board is left as it was found."""
        with connect(name, network, progress) as device:
            held = None if device.frozen else load_onto(device, network, model, progress)
            result = check_board(device, design, state, steps or BOARD_STEPS, rows, seed)
            if held is not None:
                device.write_state(held)
        return replace(result, device=name)

    def one(name: str, waves: Path | None = None) -> Check:
        if is_board(name):
            return on_a_board(name)
        simulator = simulator_class(name)
        affordable, words = effort(design, simulator.pace, SECONDS)
        with simulator(design, state, sources=sources, vcd=waves) as device:
            count = steps or max(min(affordable, 600 if waves else affordable), FEWEST_STEPS)
            return check(device, state, steps=count, data=rows, seed=seed, words=words)

    checks = []
    with tools.scratch() as folder:
        for name in names:
            progress.stage(f"Checking on {name}")
            checks.append(one(name, folder / f"{name}.vcd" if vcd else None))
        if vcd:
            shown = next((check for check in checks if not check.ok), checks[0])
            write_files({Path(vcd): (folder / f"{shown.device}.vcd").read_bytes()})
    return Verification(checks, skipped)


def _exported(path: Path) -> tuple[Sources, bool, int | None]:
    """The module in an exported file, whether it powers up blank, and its lanes."""
    text = read_file(path).decode(errors="replace")
    module = re.search(r"^module (\w+)\s*\((.*?)\);", text, re.MULTILINE | re.DOTALL)
    if not module or "in_valid" not in module[2]:
        raise InputError(f"{path} holds no teachuse core; `teachuse verilog` writes one")
    heading = " ".join(text[: module.start()].replace("//", " ").split())
    lanes = re.search(r"beat\(s\) of (\d+)", heading)
    sources = Sources([path], module[1], frozen="in_teach" not in module[2])
    return sources, BLANK in heading, int(lanes[1]) if lanes else None
