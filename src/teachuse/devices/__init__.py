"""The devices: the golden model, and three simulators of the core."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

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


def simulator_class(name: str) -> "type[Simulator]":
    if name.lower() not in SIMULATORS:
        raise InputError(f"there is no device {name!r}; choose from model, {', '.join(SIMULATORS)}")
    module, _, attribute = SIMULATORS[name.lower()].partition(":")
    return getattr(import_module(module), attribute)


def open_device(
    name: str, design: Design, state: State | None = None, *, vcd: Path | None = None
) -> Device:
    """A device that holds `state`, or else the design's initial state."""
    if name.lower() == "model":
        return design.model(state)
    return simulator_class(name)(design, state, vcd=vcd)
