"""`verify`: does the core do exactly what the model does?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from teachuse import tools
from teachuse.checking import Check, check, check_board, effort
from teachuse.data.raw import RawInputs
from teachuse.data.table import Table
from teachuse.devices import SIMULATORS, is_board, simulator_class
from teachuse.devices.simulator import Sources
from teachuse.errors import CheckError, InputError, NoRowsError
from teachuse.export.module import Module
from teachuse.files import PathLike, check_output, read_file, write_files
from teachuse.jobs.borrowing import borrowed
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.proofs.result import Proof
from teachuse.stream import Samples

SECONDS = 3  # of random checking on each device
FEWEST_STEPS = 24
BOARD_STEPS = 90


@dataclass(frozen=True)
class Verification:
    checks: list[Check]
    skipped: dict[str, str]  # simulators left out of the default choice, and why
    proofs: list[Proof] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return bool(self.checks) and all(check.ok for check in (*self.checks, *self.proofs))

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "checks": list(map(asdict, self.checks)),
            "skipped": self.skipped,
            "proofs": [proof.to_dict() for proof in self.proofs],
        }


def verify(
    model: PathLike | Network,
    *,
    on: str | Sequence[str] = (),
    data: PathLike | Table | None = None,
    verilog: PathLike | None = None,
    vcd: PathLike | None = None,
    prove: bool = False,
    with_encoder: bool = False,
    frozen: bool = False,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Verification:
    """Compare answers and state on the devices `on`, or else on every simulator at hand.

    `verilog` names an exported file to check in place of a fresh core. `vcd` gets the waveform
    of the first check that fails, or else of the first. `with_encoder` and `frozen` check the
    export that has those options. `prove` adds the proofs; the waveform of one that fails goes
    to `vcd`, or else to NAME_proof.vcd.
    """
    network = load(model)
    if seed < 0 or (steps is not None and steps < 1):
        raise InputError("--steps should be 1 or more, and --seed 0 or more")
    if vcd:
        check_output(Path(vcd), *(p for p in (model, data, verilog) if isinstance(p, str | Path)))
    if verilog:
        module = _exported(network, Path(verilog), frozen=frozen, with_encoder=with_encoder)
    elif frozen or with_encoder:
        module = _fresh(network, frozen=frozen, with_encoder=with_encoder)
    else:
        module = None
    if prove and verilog and module and module.raw:
        raise InputError(f"proofs are of the bare core; export {verilog} without --with-encoder")
    design, state = (module.design, module.state) if module else (network.design, network.state)
    try:
        table = None if data is None else network.encoder.read(data)
        rows = None if table is None else network.samples(table)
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
    if (vcd or module) and any(map(is_board, names)):
        raise InputError(
            "--vcd, --verilog, --frozen and --with-encoder go with a simulator, not a board"
        )
    also_encoder = bool(rows and not names and not module and _scales_whole_numbers(network))
    skipped = {}
    if not names:
        work = (2 * len(rows or ()) + FEWEST_STEPS) * design.timing.teach
        for name in SIMULATORS:
            simulator = simulator_class(name)
            if verilog and name == "amaranth":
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
            names = ["icarus" if verilog else "amaranth"]
            skipped.pop(names[0])

    raw_rows = cache(partial(_as_raw, progress=progress))

    def on_a_board(name: str) -> Check:
        """The board is left as it was found."""
        with borrowed(name, network, model, progress) as device:
            result = check_board(device, design, state, steps or BOARD_STEPS, rows, seed)
        return replace(result, device=name)

    def one(name: str, sources: Sources | None, waves: Path | None, seconds: float) -> Check:
        if is_board(name):
            return on_a_board(name)
        simulator, given = simulator_class(name), rows
        if sources and sources.raw and table and rows:
            given = raw_rows(sources.raw, table, rows)
        affordable, words = effort(design, simulator.pace, seconds)
        with simulator(design, state, sources=sources, vcd=waves) as device:
            count = steps or max(min(affordable, 600 if waves else affordable), FEWEST_STEPS)
            return check(device, state, steps=count, data=given, seed=seed, words=words)

    checks = []
    with tools.scratch() as folder:
        if module and verilog:
            sources = Sources([Path(verilog)], module.name, [], module.frozen, module.raw)
        else:
            sources = _written(module, folder) if module else None
        for name in names:
            progress.stage(f"Checking on {name}")
            checks.append(one(name, sources, folder / f"{name}.vcd" if vcd else None, SECONDS))
        readers = [name for name in names if name != "amaranth"]
        if also_encoder and (design.in_spram or not readers):
            skipped["the encoder"] = "ask for it with --with-encoder"
        elif also_encoder:
            progress.stage(f"Checking the encoder on {readers[0]}")
            sources = _written(_fresh(network, frozen=False, with_encoder=True), folder)
            name = f"{readers[0]} with encoder"
            result = one(readers[0], sources, folder / f"{name}.vcd" if vcd else None, SECONDS / 3)
            checks.append(replace(result, device=name))
        if vcd:
            shown = next((check for check in checks if not check.ok), checks[0])
            write_files({Path(vcd): (folder / f"{shown.device}.vcd").read_bytes()})
    if not prove:
        return Verification(checks, skipped)
    given, waves = Path(verilog) if verilog else None, Path(vcd or f"{network.name}_proof.vcd")
    subject = module if module and given else _fresh(network, frozen=frozen, with_encoder=False)
    return Verification(checks, skipped, _proofs(subject, given, waves, progress))


def _proofs(module: Module, given: Path | None, waves: Path, progress: Progress) -> list[Proof]:
    """A fresh learning core brings its frozen form along."""
    from teachuse.proofs.prove import FROZEN_IS_RIGHT, prove

    proofs = prove(module, verilog=given, waves=waves, progress=progress)
    if given or module.frozen:
        return proofs
    frozen = _fresh(module.network, frozen=True, with_encoder=False)
    if any(proof.waveform for proof in proofs):
        waves = waves.with_stem(f"{waves.stem}_frozen")
    return proofs + prove(frozen, waves=waves, progress=progress, only=(FROZEN_IS_RIGHT,))


def _exported(network: Network, path: Path, *, frozen: bool, with_encoder: bool) -> Module:
    module = Module.written(network, read_file(path).decode(errors="replace"))
    if module is None:
        raise InputError(f"{path} holds no teachuse core; `teachuse verilog` writes one")
    if frozen and not module.frozen:
        raise InputError(f"{path} is not frozen; drop --frozen, or export it again with that")
    if with_encoder and not module.raw and RawInputs.of(network.encoder, network.design.x):
        raise InputError(f"{path} has no encoder; drop --with-encoder, or export it with that")
    return module


def _fresh(network: Network, *, frozen: bool, with_encoder: bool) -> Module:
    # SPRAM would power up blank, and the model's own state would go unchecked.
    network = replace(network, design=network.design.with_spram(False))
    return Module.of(network, name="core", frozen=frozen, with_encoder=with_encoder)


def _written(module: Module, folder: Path) -> Sources:
    (folder / "core.v").write_text(module.verilog(), encoding="utf-8")
    return Sources([folder / "core.v"], module.name, [], module.frozen, module.raw, module.core)


def _scales_whole_numbers(network: Network) -> bool:
    try:
        raw = RawInputs.of(network.encoder, network.design.x)
    except InputError:
        return False
    return raw is not None


def _as_raw(raw: RawInputs, table: Table, rows: Samples, progress: Progress) -> Samples:
    samples = replace(rows, x=raw.words(table, rows.x))
    if len(unlike := np.flatnonzero((raw.encode(samples).x != rows.x).any(axis=1))):
        progress.note(
            f"{len(unlike)} row(s) have a cell that no raw word stands for, such as a missing "
            f"one, first at {table.line(unlike[0])}. The nearest whole numbers were checked."
        )
    return samples
