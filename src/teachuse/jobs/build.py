"""`build`: from a model file to a bitstream."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Elaboratable

from teachuse import tools
from teachuse.checking import Check
from teachuse.data.table import Table
from teachuse.errors import FitError, InputError
from teachuse.export.module import Module
from teachuse.export.portsheet import port_sheet
from teachuse.files import PathLike, check_output, write_files
from teachuse.fpga.boards import Board, find_board
from teachuse.fpga.fit import fitted_to, refusal
from teachuse.fpga.netlist import check_netlist
from teachuse.fpga.shell import ExportedCore, LessonShell, ScanShell
from teachuse.fpga.toolchain import Routed, TooLargeError, route, synthesise
from teachuse.gateware.lesson import LessonPlayer
from teachuse.jobs.flash import MANIFEST
from teachuse.nets.base import Design
from teachuse.network import Network, load
from teachuse.progress import SILENT, Progress
from teachuse.stream import Samples
from teachuse.training.loop import teach
from teachuse.training.schedule import Schedule

SEEDS, NEAR_MISS = 8, 0.85
PACE = 0.4  # seconds a step
LONGEST_LESSON = 60  # seconds; a longer one is played faster
LESSON_EPOCHS, LESSON_EPOCHS_IF_IT_CONVERGES = 20, 1_000


@dataclass(frozen=True)
class Build:
    board: Board
    design: Design
    bitstream: Path
    routed: Routed
    clock_mhz: float
    netlist_check: Check | None  # None: no simulator was at hand
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "bitstream": str(self.bitstream),
            "board": self.board.name,
            "identity": self.design.identity,
            "lanes": self.design.lane_count,
            **asdict(self.routed),
            "clock_mhz": self.clock_mhz,
            "cycles_per_use": self.design.timing.use,
            "cycles_per_teach": self.design.timing.teach,
            "netlist_checked": self.netlist_check is not None,
            "netlist_check": self.netlist_check and asdict(self.netlist_check),
            "notes": self.notes,
        }


def build(
    model: PathLike | Network,
    output: PathLike,
    *,
    board: str = "icebreaker",
    blank: bool = False,
    frozen: bool = False,
    lesson: PathLike | Table | None = None,
    pace: float | None = None,
    lanes: int | None = None,
    progress: Progress = SILENT,
) -> Build:
    """With a `lesson`, the core starts blank and teaches itself, a row every `pace` seconds.

    Without one, its ports are behind a shift register on the first PMOD.
    """
    folder, chosen, network, notes = Path(output), find_board(board), load(model), []
    check_output(folder, folder=True)
    if lesson is not None and frozen:
        raise InputError("a frozen core cannot learn a lesson; drop --frozen or --lesson")
    if pace is not None and (lesson is None or not 0 < pace <= 60):
        raise InputError("--pace goes with --lesson, and is above 0 and at most 60 seconds")
    module = Module.of(network, blank=blank or lesson is not None, frozen=frozen, lanes=lanes)
    design = fitted_to(module.design, chosen, frozen=frozen)
    if design.lane_count != module.design.lane_count:
        notes.append(f"Folded to {design.lane_count} lane(s) to fit the {chosen.title}.")
    module = replace(module, design=design)

    if module.state_file_name:
        notes.append(
            "The weights are in SPRAM, which a bitstream cannot fill: it powers up blank. "
            f"Teach it, or load core/{module.state_file_name} through the state port."
        )
    rows = None if lesson is None else _lesson_rows(network, network.encoder.read(lesson), notes)

    def shell(mhz: float) -> Elaboratable:
        core = ExportedCore(design, frozen=frozen)
        if rows is None:
            return ScanShell(chosen, core, fast=mhz != chosen.clock_mhz)
        return LessonShell(chosen, _player(module, core, rows, chosen, pace, notes))

    tools.announce_first_run(progress, "yosys")
    fast = design.is_pipelined and lesson is None
    with tools.scratch() as work:
        text = module.verilog()
        for mhz in dict.fromkeys([chosen.fast_mhz if fast else chosen.clock_mhz, chosen.clock_mhz]):
            progress.stage("Synthesising")
            synthesise(chosen, shell(mhz), text, module.name, work)
            progress.stage("Placing and routing")
            routed = _best_route(design, chosen, work, mhz)
            if routed.fmax_mhz >= mhz:
                break
            notes.append(f"It reached only {routed.fmax_mhz:g} MHz, not {mhz:g}.")
        else:
            raise FitError(
                f"the routed design misses the {chosen.title}'s clock. {notes[-1]} "
                "Use fewer --lanes, or narrower inputs or weights."
            )
        progress.stage("Checking the netlist against the model")
        checked = check_netlist(module, work, rows)
        result = Build(chosen, design, folder / f"{module.name}.bin", routed, mhz, checked, notes)
        manifest = result.to_dict() | {"bitstream": result.bitstream.name}
        write_files(
            {
                result.bitstream: (work / "top.bin").read_bytes(),
                folder / f"{module.name}.pcf": (work / "top.pcf").read_bytes(),
                folder / "core" / f"{module.name}.v": text,
                folder / "core" / f"{module.name}_ports.md": port_sheet(module),
                **{folder / "core" / name: text for name, text in module.state_file().items()},
                folder / "route.log": (work / "route.log").read_bytes(),
                folder / MANIFEST: json.dumps(manifest, indent=1) + "\n",
            }
        )
    return result


def _best_route(design: Design, board: Board, work: Path, mhz: float) -> Routed:
    """Placement is a lottery, so a near miss gets a few more seeds."""
    try:
        routed = route(board, work, mhz, seed=1)
        for seed in range(2, SEEDS + 1):
            if not NEAR_MISS * mhz <= routed.fmax_mhz < mhz:
                break
            routed = route(board, work, mhz, seed)
    except TooLargeError as error:
        raise refusal(design, board, str(error)) from None
    return routed


def _lesson_rows(network: Network, table: Table, notes: list[str]) -> Samples:
    samples = network.samples(table, notes)
    if not samples.teach.any():
        raise InputError(f"{table.source} has no target column, so it teaches nothing")
    return samples[samples.teach]


def _player(
    module: Module,
    core: ExportedCore,
    rows: Samples,
    board: Board,
    pace: float | None,
    notes: list[str],
) -> LessonPlayer:
    design = module.design
    lesson_bits = 2 * rows.x.size * design.input_bits
    if lesson_bits > 2 * board.chip.block_rams * 4_096:
        raise FitError(
            f"the lesson is {lesson_bits // 16:,} bytes, and the {board.title} has "
            f"{board.chip.block_rams * 512:,} of block RAM in all. Give fewer rows."
        )
    schedule = Schedule(LESSON_EPOCHS_IF_IT_CONVERGES, shuffled=False, balanced=False)
    rehearsal = teach(design, rows, schedule, start=module.state)
    epochs = rehearsal.epochs if rehearsal.stopped == "converged" else LESSON_EPOCHS
    pace = pace or min(PACE, LONGEST_LESSON / (epochs * len(rows)))
    ending = (
        "is learned in" if rehearsal.stopped == "converged" else "is never learned; it stops after"
    )
    notes.append(f"The lesson {ending} {epochs} epochs, about {epochs * len(rows) * pace:.2g} s.")

    shown = rows[:16]
    if design.input_bits == 1 and design.inputs <= len(board.input_leds):
        patterns = np.arange(1 << design.inputs)[:, None] >> np.arange(design.inputs)[::-1] & 1
        shown = Samples.using(design.x.from_bits(patterns), design.outputs)
    return LessonPlayer(
        core,
        rows,
        shown,
        # The chip sees for itself that an epoch changed nothing; this is only a limit.
        epochs=max(2 * epochs if rehearsal.stopped == "converged" else 0, LESSON_EPOCHS),
        step_cycles=round(pace * board.clock_mhz * 1e6),
        leds=len(board.input_leds),
        buttons=len(board.input_buttons),
    )
