"""`demo`: the whole way from a small table to a bitstream that teaches itself."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from teachuse.errors import CheckError, InputError
from teachuse.files import PathLike, check_output, write_files
from teachuse.fpga.boards import find_board
from teachuse.jobs.build import Build, build
from teachuse.jobs.flash import flash as flash_board
from teachuse.jobs.train import train
from teachuse.jobs.verify import Verification, verify
from teachuse.jobs.verilog import Export, verilog
from teachuse.progress import SILENT, Progress
from teachuse.training.report import Training

# Each has its table in lessons/, and these options for `train`.
DEMOS: dict[str, dict[str, Any]] = {
    "and": {"kind": "perceptron", "theta": "0.2"},
    "or": {"kind": "perceptron", "theta": "0.2"},
    "tlu": {"kind": "tlu", "table": "and"},
    "tan": {"kind": "tan"},
}

Step = Training | Verification | Export | Build


@dataclass(frozen=True)
class Demo:
    model: Path
    training: Training
    verification: Verification
    export: Export
    build: Build
    flashed: bool

    def to_dict(self) -> dict[str, Any]:
        return self.build.to_dict() | {
            "model": str(self.model),
            "verilog": str(self.export.verilog),
            "train": self.training.to_dict(),
            "verify": self.verification.to_dict(),
            "flashed": self.flashed,
        }


def demo(
    name: str = "and",
    output: PathLike | None = None,
    *,
    board: str = "icebreaker",
    flash: bool = False,
    pace: float | None = None,
    progress: Progress = SILENT,
    after_each: Callable[[Step], None] = lambda step: None,
) -> Demo:
    """Files go to `output`, or else to build/NAME-BOARD."""
    name = name.lower()
    if name not in DEMOS:
        raise InputError(f"there is no demo {name!r}; choose from {', '.join(DEMOS)}")
    board = find_board(board).name
    folder = Path(output or Path("build") / f"{name}-{board}")
    check_output(folder, folder=True)
    options = dict(DEMOS[name])
    table = options.pop("table", name)
    lesson, model = folder / f"{name}_demo.csv", folder / f"{name}_demo.json"
    write_files({lesson: (files("teachuse") / "lessons" / f"{table}.csv").read_bytes()})

    training = train(lesson, model, trace=True, progress=progress, **options)
    after_each(training)
    verification = verify(model, on="amaranth", data=lesson, steps=300, progress=progress)
    after_each(verification)
    if not verification.ok:
        raise CheckError(
            f"the core differs from the model: {verification.checks[0].first_mismatch}"
        )
    export = verilog(model, folder, progress=progress)
    after_each(export)
    built = build(model, folder, board=board, lesson=lesson, pace=pace, progress=progress)
    after_each(built)
    if flash:
        progress.stage("Flashing")
        flash_board(folder)
    return Demo(model, training, verification, export, built, flash)
