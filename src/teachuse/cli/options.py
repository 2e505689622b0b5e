"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
ModelOutput = Annotated[
    Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")
]
Folder = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write to.")]
_BOARDS = "serial[:PORT] or bitstream:DIR."
On = Annotated[str, Option(metavar="DEVICE", help=f"model, amaranth, icarus, compiled, {_BOARDS}")]
OnBoard = Annotated[str, Option(metavar="DEVICE", help=_BOARDS)]
Built = Annotated[Path, Argument(metavar="DIR", help="What `build` or `demo` wrote.")]
Board = Annotated[str, Option(metavar="B", help="`teachuse boards` lists them; or file.py:Class.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds everything random.")]
Blank = Annotated[bool, Option("--blank", help="Power up with nothing learned.")]
Frozen = Annotated[
    bool, Option("--frozen", help="Fix the state; drop teaching and the state port.")
]
Lanes = Annotated[int | None, Option(metavar="N", help="Inputs a beat, if not the model's.")]
Stages = Annotated[
    int | None, Option(metavar="N", help="Frozen: cycles from a sample to its answer.")
]
WithEncoder = Annotated[
    bool, Option("--with-encoder", help="Take raw whole numbers, and scale them in the Verilog.")
]
Pace = Annotated[float | None, Option(metavar="SECONDS", help="Time for each step of the lesson.")]

_DESIGN_OPTIONS: dict[str, tuple[type, str]] = {
    "inputs": (int, "Number of inputs."),
    "outputs": (int, "Number of independent nodes."),
    "classes": (int, "Number of classes, with one neuron each."),
    "input_bits": (int, "Bits of each input, 1 to 16."),
    "signed": (bool, "Inputs are two's complement."),
    "bipolar": (bool, "Inputs are -1 or +1, one bit each."),
    "lanes": (int, "Inputs a beat. Fewer take less area and more cycles."),
    "weight_bits": (int, "Bits of each weight."),
    "bias_bits": (int, "Bits of each bias, if not a weight's."),
    "rate": (str, "Learning rate, such as 1, 0.1 or 1/8."),
    "theta": (str, "Perceptron: nets from -theta to theta are undecided."),
    "margin": (str, "Go on teaching until a right answer leads by more than this."),
    "scale": (int, "The integer that stands for a weight of 1."),
    "bias_gain": (int, "The bias moves by this many times the rate."),
    "start": (str, "First weights: zero or random."),
    "tables": (int, "N-tuple: how many lookup tables."),
    "tuple_bits": (int, "N-tuple: comparisons that pick a table's row."),
    "dice_bits": (int, "N-tuple: a correction touches (shortfall + 1) / 2^N of the rows."),
    "memory": (str, "N-tuple: block or spram."),
    "capacity": (int, "TAN: how many patterns the store holds."),
}


def with_design_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `**options` into the design options."""
    signature = inspect.signature(command)
    parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    for name, (kind, text) in _DESIGN_OPTIONS.items():
        metavar = None if kind is bool else "N" if kind is int else "VALUE"
        flag = f"--{name.replace('_', '-')}"
        option = Option(flag, help=text, metavar=metavar, rich_help_panel="Design options")
        annotation: Any = Annotated[kind | None, option]
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command
