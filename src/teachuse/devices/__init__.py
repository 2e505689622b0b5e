"""The devices: the golden model, three simulators of the core, and boards."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teachuse.device import Device
from teachuse.errors import InputError
from teachuse.nets.base import Design
from teachuse.state import State

if TYPE_CHECKING:
    from teachuse.devices.simulator import Simulator

# Imported only when opened, since each brings its own heavy libraries.
SIMULATORS = {
    "amaranth": "teachuse.devices.amaranth:AmaranthDevice",
    "icarus": "teachuse.devices.icarus:IcarusDevice",
    "compiled": "teachuse.devices.compiled:CompiledDevice",
}
BOARDS = {
    "serial": "teachuse.link.serial:open_serial",
    "bitstream": "teachuse.link.bitstream:open_bitstream",
}


def _imported(path: str) -> Any:
    module, _, attribute = path.partition(":")
    return getattr(import_module(module), attribute)


def is_board(name: str) -> bool:
    return name.partition(":")[0].lower() in BOARDS


def simulator_class(name: str) -> "type[Simulator]":
    if name.lower() not in SIMULATORS:
        choices = ", ".join(["model", *SIMULATORS, "serial[:PORT]", "bitstream:DIR"])
        raise InputError(f"there is no device {name!r}; choose from {choices}")
    return _imported(SIMULATORS[name.lower()])


def open_device(
    name: str, design: Design, state: State | None = None, *, vcd: Path | None = None
) -> Device:
    """A device that holds `state`, or else the design's initial state. A board keeps its own."""
    if is_board(name):
        kind, _, where = name.partition(":")
        return _imported(BOARDS[kind.lower()])(design, where)
    if name.lower() == "model":
        return design.model(state)
    return simulator_class(name)(design, state, vcd=vcd)
