"""A person at a virtual board, who follows a script: one plain command a line."""

import math
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from teachuse.devices.board.player import Player, recordings_in
from teachuse.errors import BoardError, InputError
from teachuse.features.signals.recordings import Recording
from teachuse.gateware.standalone.controls import BUTTONS
from teachuse.interface.sensing import (
    CHOOSING_SECONDS,
    HURRIED_TICK_CYCLES,
    LONG_HOLD_SECONDS,
    TICKS_A_SECOND,
)
from teachuse.network import Network

COMMANDS = (
    "choose CLASS, press BUTTON, hold BUTTON, release BUTTON, forget, forget all, play FILE, "
    "wait SECONDS, wait saved, wait host, unplug, plug, power cut"
)
KEYS = {"c": "press choose", "t": "hold teach", "r": "release teach", "f": "forget"}
TYPING_HELP = (
    f"Type a command, and Enter: {COMMANDS}. "
    f"For short: {', '.join(f'{key} is {command}' for key, command in KEYS.items())}."
)
UNPLUGGED = "the sensor is unplugged; `plug` it in first"

SECOND_CYCLES = TICKS_A_SECOND * HURRIED_TICK_CYCLES  # as the hurried controls count it
PRESS_CYCLES = 4 * HURRIED_TICK_CYCLES
PATIENCE_SECONDS = 2  # of the board's own time, with no sample taken
MOST_WAIT_SECONDS = 86_400

Steps = Iterator[int]  # each is the most cycles that the board may run before the next
Command = Callable[["Operator"], Steps]


class Operator:
    def __init__(self, player: Player) -> None:
        self.player, self._board = player, player.board
        self._held = self._chosen = self._choice_shows_until = 0
        self.has_host = False  # one is talking to the board

    def _cycles(self, count: int) -> Steps:
        end = self._board.cycles + count
        while (left := end - self._board.cycles) > 0:
            yield left

    def _until(self, is_over: Callable[[], bool]) -> Steps:
        while not is_over():
            yield PRESS_CYCLES

    def _idle(self) -> Steps:
        """As a person would, wait for a boot or a save to end."""
        yield from self._cycles(PRESS_CYCLES)
        yield from self._until(lambda: not self.player.outputs.busy)

    def set(self, button: str, pressed: bool) -> Steps:
        if pressed and button != "teach":
            if self._held >> BUTTONS.index("teach") & 1:
                raise InputError(f"the board ignores {button} while teach is held; release teach")
            yield from self._until(lambda: not self.player.outputs.teaching)
        if pressed:
            yield from self._idle()
        bit = 1 << BUTTONS.index(button)
        if pressed and button == "choose" and not self._held & bit:
            self._chosen = (self._chosen + 1) % class_count(self.player.network)
        self._held = self._held & ~bit | bit * pressed
        self._board.press(self._held)
        yield from self._cycles(PRESS_CYCLES)
        if button != "teach":
            self._choice_shows_until = self._board.cycles + CHOOSING_SECONDS * SECOND_CYCLES

    def press(self, button: str, seconds: float = 0) -> Steps:
        yield from self.set(button, True)
        yield from self._cycles(round(seconds * SECOND_CYCLES))
        yield from self.set(button, False)
        if button == "forget":
            yield from self._idle()

    def choose(self, number: int) -> Steps:
        while self._chosen != number:
            yield from self.press("choose")

    def play(self, recordings: list[Recording]) -> Steps:
        player, board = self.player, self._board
        if player.is_unplugged:
            raise InputError(UNPLUGGED)
        if not player.outputs.teaching:  # the chosen class would hide the first answers
            yield from self._cycles(self._choice_shows_until - board.cycles)
        for recording in recordings:
            end, cuts = player.play(recording), player.power_cuts
            played, deadline = -1, 0.0
            while board.played < end and cuts == player.power_cuts:
                if board.played != played or player.outputs.busy or player.is_unplugged:
                    played, deadline = board.played, board.seconds + PATIENCE_SECONDS
                elif board.seconds > deadline:
                    raise BoardError(
                        f"the board takes its {player.sensor.name} for missing or stuck, so "
                        f"{recording.file} cannot be played"
                    )
                yield (end - board.played) * player.sensor.hurried_cycles

    def wait(self, seconds: float) -> Steps:
        """Haste makes a second of the sensor's and one of the controls' unlike: the longer."""
        sensor = self.player.sensor
        return self._cycles(
            round(seconds * max(SECOND_CYCLES, sensor.rate * sensor.hurried_cycles))
        )

    def finishing(self) -> int | None:
        """Cycles to run, if the board has yet to boot, or to save what it was taught."""
        outputs = self.player.outputs
        will_save = outputs.unsaved and self._board.flash and not self._held
        return SECOND_CYCLES if outputs.busy or will_save else None

    def let_go(self) -> Steps:
        for number, button in enumerate(BUTTONS):
            if self._held >> number & 1:
                yield from self.set(button, False)

    def wait_saved(self) -> Steps:
        yield from self._cycles(PRESS_CYCLES)
        while cycles := self.finishing():
            yield cycles

    def wait_host(self) -> Steps:
        return self._until(lambda: self.has_host)

    def unplug(self, unplugged: bool) -> Steps:
        player, deadline = self.player, self._board.seconds + PATIENCE_SECONDS
        player.unplug(unplugged)
        yield from self._until(
            lambda: player.outputs.sensor_ok != unplugged or self._board.seconds > deadline
        )

    def power_cut(self) -> Steps:
        self._held = self._chosen = 0
        self.player.power_cut()
        yield from self._idle()


def class_count(network: Network) -> int:
    return max(len(network.encoder.labels), 1) if network.task.has_classes else 1


def parse_script(
    text: str, name: str, network: Network, folder: Path, notes: list[str]
) -> list[Command]:
    """All is checked, and every file read, before anything is done. Paths start at `folder`."""
    commands, unplugged = [], False
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.lower().split()) or words[0].startswith("#"):
            continue
        unplugged = {"unplug": True, "plug": False}.get(words[0], unplugged)
        try:
            if unplugged and words[0] == "play":
                raise InputError(UNPLUGGED)
            commands.append(parse_command(line, network, folder, notes))
        except InputError as error:
            raise InputError(f"{name}, line {number}: {error.with_flags}") from None
    return commands


def parse_command(line: str, network: Network, folder: Path, notes: list[str]) -> Command:
    verb, *rest = KEYS.get(line.strip().lower(), line).strip().split(None, 1)
    value = "".join(rest)
    match verb.lower(), value.lower():
        case "choose", _ if value:
            return partial(Operator.choose, number=_class_number(network, value))
        case "press", button if button in BUTTONS:
            return partial(Operator.press, button=button)
        case "hold" | "release" as how, button if button in BUTTONS:
            return partial(Operator.set, button=button, pressed=how == "hold")
        case "forget", "" | "all":
            return partial(Operator.press, button="forget", seconds=LONG_HOLD_SECONDS * bool(value))
        case "play", _ if value:
            recordings = recordings_in(network, _path(folder, value), notes)
            return partial(Operator.play, recordings=recordings)
        case "wait", "saved":
            return Operator.wait_saved
        case "wait", "host":
            return Operator.wait_host
        case "wait", _:
            return partial(Operator.wait, seconds=_seconds(value))
        case "unplug" | "plug" as how, "":
            return partial(Operator.unplug, unplugged=how == "unplug")
        case "power", "cut":
            return Operator.power_cut
    raise InputError(
        f"{line.strip()!r} is no command. They are {COMMANDS}; the buttons are {', '.join(BUTTONS)}"
    )


def _unquoted(text: str) -> str:
    """As a shell would read one word. A terminal quotes a file that is dropped on it."""
    with suppress(ValueError):
        [text] = shlex.split(text)
    return text


def _path(folder: Path, text: str) -> Path:
    with suppress(OSError, RuntimeError):  # reading it will say what is wrong with the name
        if not (folder / text).exists():
            return folder / Path(_unquoted(text)).expanduser()
    return folder / text


def _class_number(network: Network, label: str) -> int:
    if class_count(network) == 1:
        raise InputError("this model has no classes to choose from")
    target = network.encoder.class_targets[0]
    label = label if label in target.labels else _unquoted(label)
    if (number := int(target.places([label])[0])) < 0:
        raise InputError(f"the model has no class {label!r}; it has {', '.join(target.labels)}")
    return number


def _seconds(text: str) -> float:
    try:
        seconds = float(text.removesuffix("s"))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= MOST_WAIT_SECONDS:
        raise InputError(f"wait for 0 to {MOST_WAIT_SECONDS:,} seconds, `saved` or `host`")
    return seconds
