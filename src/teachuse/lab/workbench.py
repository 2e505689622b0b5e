"""A bench: one net on one device, for one tab."""

import threading
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict

from teachuse.devices import SIMULATORS, is_board, open_device, simulator_class
from teachuse.errors import BoardError, InputError, TeachuseError, ToolError
from teachuse.interface.device import Device
from teachuse.interface.state import State
from teachuse.interface.stream import Answers, Samples
from teachuse.jobs.on_board import load_onto
from teachuse.lab.boards import LOADED, LOST, REDESIGNED, TAKEN, Ports
from teachuse.lab.waves import simulated_apart
from teachuse.network import Network
from teachuse.progress import Progress

Frame = dict[str, Any]  # all that the page draws
VIRTUAL = "virtual"
QUICK = ("model", "compiled")  # fast enough to answer a whole picture at every step
HANDOVER_SECONDS = 5
_NOT_WORK = ("_devices", "_lock", "_notes", "_device", "on", "_undo", "_offer")


class Asked(BaseModel):
    """The arguments of an action."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Devices:
    """What a tab may choose. A port or a folder is named at the launch, never by a request."""

    def __init__(self, boards: list[str]) -> None:
        self.ports = Ports()
        self.titles = {
            "model": "Model (Python)",
            **{name: f"RTL ({name})" for name in SIMULATORS},
            VIRTUAL: "Virtual board",
            "serial": "Board (USB serial)",
            **{name: f"Board ({name})" for name in boards if name != "serial"},
        }

    def checked(self, name: str) -> str:
        if name not in self.titles:
            raise InputError(f"there is no device {name!r}; choose from {', '.join(self.titles)}")
        return name


class _Notes(Progress):
    def __init__(self) -> None:
        self.texts: list[str] = []

    def note(self, text: str) -> None:
        self.texts.append(text)


def _copied(value: Any) -> Any:
    """Lists are copied at any depth, and a dict or set but not what it holds."""
    if isinstance(value, list):
        return [_copied(item) for item in value]
    return copy(value) if isinstance(value, dict | set) else value


class Workbench:
    """A subclass has a method for each of its `actions`, and a `frame`."""

    actions: ClassVar[dict[str, type[Asked]]]
    network: Network
    state: State  # as it was last read from the device

    def __init__(self, devices: Devices) -> None:
        self._devices, self._lock, self._notes = devices, threading.Lock(), _Notes()
        self._device: Device | None = None
        self._last: tuple[State, Samples] | None = None
        self.on = "model"
        self._undo: dict[str, Any] | None = None
        self._offer = ""

    def act(self, action: str, body: bytes) -> Frame:
        if action == "wave":
            with self._lock:
                last, design = self._last, self._last and self.network.design
            return simulated_apart(design, *last) if design and last else {"signals": []}
        if action == "show" and self._device is None:
            action = "start"
        if action not in (actions := {"show": Asked, "undo": Asked} | self.actions):
            raise InputError(f"there is no action {action!r}")
        asked = actions[action].model_validate_json(body or "{}")
        with self._lock:
            if action != "start" and self._device is None:
                raise InputError("no device is open; choose one")
            try:
                self._attempt(action, asked)
            except BoardError:
                if self._device is None:
                    raise
                self._to_model()
                self._notes.note(LOST)  # an error would vanish at the next move of a drag
                self._attempt(action, asked)  # so that even this click is not lost
            return self.shown()

    def _attempt(self, action: str, asked: Asked) -> None:
        network, work, undo = getattr(self, "network", None), self._work(), self._undo
        try:
            getattr(self, action)(asked)
        except Exception as error:
            self._undo, self._offer = undo, ""
            # A start that could not open its device loses nothing, and nor does a lost board.
            is_unopened = action == "start" and getattr(self, "network", None) is network
            if is_unopened or isinstance(error, BoardError):
                vars(self).update(work)
            raise

    def show(self, asked: Asked) -> None:
        """A page that opens, or is reloaded, asks only for the frame."""

    def _work(self) -> dict[str, Any]:
        return {name: _copied(value) for name, value in vars(self).items() if name not in _NOT_WORK}

    def duplicate(self) -> Self:
        """On the model, so that this bench keeps any board."""
        twin = type(self)(self._devices)
        with self._lock:
            vars(twin).update(deepcopy(self._work()))
            if self._device:
                twin._to_model()
        return twin

    def undoable(self, said: str) -> None:
        """Call this before work is replaced. The page shows `said`, with an Undo button."""
        if self._device:
            self._undo, self._offer = self._work(), said

    def undo(self, asked: Asked) -> None:
        if (work := self._undo) is None:
            raise InputError("there is nothing to undo")
        self.undoable("Undone. Undo again to go back.")
        self.open(replace(work["network"], state=work["state"]), self.on)
        vars(self).update(work)

    def shown(self) -> Frame:
        notes, self._notes.texts = self._notes.texts, []
        source = f"Every number comes from the device: {self._devices.titles[self.on]}."
        if self.on not in QUICK:
            source = (
                f"Steps and weights come from the device: {self._devices.titles[self.on]}. To be "
                "quick, shading and scores come from the model, holding the state read from it."
            )
        common = {"on": self.on, "source": source, "rule": self.network.design.rule()}
        offer, self._offer = self._offer, ""
        return common | {"notes": notes, "undo": offer} | self.frame()

    def frame(self) -> Frame:
        raise NotImplementedError

    def open(self, network: Network, on: str) -> None:
        """Put `network` on a fresh device. If that fails, the bench keeps the net that it had."""
        on = self._devices.checked(on)
        if self._device and is_board(on) and is_board(self.on):  # a port opens only once
            is_redesigned = (
                on == self.on and network.design.identity != self.network.design.identity
            )
            self._to_model()
            if is_redesigned:
                on = "model"
                self._notes.note(REDESIGNED)
        device = self._opened(network, on)
        try:
            state = device.read_state()
        except BaseException:
            device.close()
            raise
        self._take_device(device, on)
        self.network, self.state, self._last = network, state, None

    def _take_device(self, device: Device, on: str) -> None:
        self._release()
        self._device, self.on = device, on

    def _to_model(self) -> None:
        self._take_device(self.network.design.model(self.state), "model")

    def _give_up_board(self) -> None:
        """Another bench wants the port."""
        if self._lock.acquire(timeout=HANDOVER_SECONDS):
            try:
                if self._device and is_board(self.on):
                    self._to_model()
                    self._notes.note(TAKEN)
            finally:
                self._lock.release()

    def _opened(self, network: Network, on: str) -> Device:
        design, state = network.design, network.state
        if on == VIRTUAL:
            from teachuse.devices.board.rtl import virtual_board

            if missing := simulator_class("compiled").missing():
                raise ToolError(f"the virtual board cannot start: {missing}")
            return virtual_board(design, state)
        if not is_board(on):
            return open_device(on, design, state)
        with self._devices.ports.taking(on, self._give_up_board):
            front = network.encoder.front_end
            device = open_device(on, design, state, front and front.stage)
            try:
                load_onto(device, network, None, self._notes)
                self._notes.note(LOADED)
            except BaseException:
                device.close()
                raise
        return device

    @property
    def device(self) -> Device:
        assert self._device
        return self._device

    def run(self, samples: Samples) -> Answers:
        """The last sample goes alone, so that the state before it is known for its waveform."""
        parts = [self.device.run(samples[:-1])] if len(samples) > 1 else []
        if parts and parts[0].changed.any():
            self.state = self.device.read_state()
        self._last = self.state, samples[-1:]
        parts.append(self.device.run(samples[-1:]))
        if parts[-1].changed.any():
            self.state = self.device.read_state()
        return Answers.join(parts)

    def write(self, state: State) -> None:
        self.device.write_state(state)
        self.state, self._last = self.device.read_state(), None

    def survey(self, x: Any) -> Answers:
        """Many uses, for a picture or a score."""
        return (self.device if self.on in QUICK else self.network.design.model(self.state)).use(x)

    def model_file(self) -> str:
        with self._lock:
            if self._device is None:
                raise InputError("there is no net on this bench yet")
            return replace(self.network, state=self.state).to_json()

    def _release(self) -> None:
        if self._device:
            with suppress(TeachuseError, OSError):  # its cable may have been pulled
                self._device.close()
            self._device = None

    def close(self) -> None:
        with self._lock:
            self._release()
