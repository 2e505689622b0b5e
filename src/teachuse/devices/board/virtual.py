"""A simulated board, and a line to it that runs in simulated time."""

import ctypes
from collections import deque
from ctypes import c_double, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teachuse.devices.simulators.library import library_for, load_library
from teachuse.interface.fixed import Ints

# Winbond W25Q128JV: waking (at most), a page program and a sector erase (typical).
FLASH_SECONDS = (3e-6, 0.4e-3, 45e-3)
FLASH_HASTE = 100  # programs and erases are this much quicker, or a save would take minutes
SLICE_CYCLES = 2_000


@dataclass(frozen=True)
class VirtualChip:
    """A compiled design, with the pins of `LinkSystem`."""

    library: Path
    clock_hz: int
    baud: int
    description: str

    @classmethod
    def compiled(
        cls,
        sources: dict[str, bytes],
        reading: list[str],
        clock_hz: int,
        baud: int,
        description: str,
        *,
        as_gates: bool = False,
    ) -> "VirtualChip":
        shim = Path(__file__).with_name("board.cc")
        library = library_for(sources, reading, shim, as_gates=as_gates)
        return cls(library, clock_hz, baud, description)


class VirtualBoard:
    """Making one is power-up, and `close` is a power cut: only `flash` outlives it."""

    def __init__(
        self, chip: VirtualChip, flash: bytearray | None = None, *, baud_error: float = 0
    ) -> None:
        self.chip, self.flash, self.cycles = chip, flash or bytearray(), 0
        self._library = library = load_library(chip.library)
        library.teachuse_open.restype = c_void_p
        for count in ("run", "flash_misuses", "played", "log_size"):
            getattr(library, f"teachuse_{count}").restype = c_uint64
        self._baud_error = baud_error
        self._board: c_void_p | None = None
        self.power_up()

    def power_up(self) -> None:
        """After a power cut, if it was on."""
        self.close()
        chip = self.chip
        wake, *jobs = (seconds * chip.clock_hz for seconds in FLASH_SECONDS)
        facts = (c_uint64 * 4)(
            len(self.flash), int(wake), *(int(job / FLASH_HASTE) + 1 for job in jobs)
        )
        self._flash = (ctypes.c_char * len(self.flash)).from_buffer(self.flash)
        bit_cycles = c_double(chip.clock_hz / (chip.baud * (1 + self._baud_error)))
        self._board = c_void_p(self._library.teachuse_open(bit_cycles, self._flash, facts))

    @property
    def seconds(self) -> float:
        return self.cycles / self.chip.clock_hz

    def send(self, data: bytes) -> None:
        self._library.teachuse_send(self._board, data, c_uint64(len(data)))

    def run(self, cycles: int) -> bytes:
        """What the board sent meanwhile."""
        heard = ctypes.create_string_buffer(cycles // 30 + 2)
        count = self._library.teachuse_run(self._board, c_uint64(cycles), heard)
        self.cycles += cycles
        return heard.raw[:count]

    def protect_flash(self) -> None:
        self._library.teachuse_protect_flash(self._board)

    def withhold_flash(self, cycles: int, *, level: bool) -> None:
        """The flash ignores its pins for so long. Undriven, its output rests at `level`."""
        self._library.teachuse_withhold_flash(self._board, c_uint64(cycles), level)

    def press(self, buttons: int) -> None:
        self._library.teachuse_press(self._board, buttons)

    def play(self, chunks: Ints) -> None:
        """Queue packed samples for the sensor's stand-in."""
        words = np.ascontiguousarray(chunks, np.uint32)
        self._library.teachuse_play(self._board, c_void_p(words.ctypes.data), c_uint64(words.size))

    @property
    def played(self) -> int:
        """The samples that the stand-in has taken since power-up, silence included."""
        return self._library.teachuse_played(self._board)

    def unplug(self, unplugged: bool) -> None:
        self._library.teachuse_unplug(self._board, unplugged)

    def take_log(self) -> list[list[int]]:
        """`played` and the harness's `outputs`, at each change of those since the last call."""
        log = np.empty((self._library.teachuse_log_size(self._board) // 2, 2), np.uint64)
        self._library.teachuse_take_log(self._board, c_void_p(log.ctypes.data))
        return log.tolist()

    @property
    def answer_led(self) -> bool:
        return bool(self._library.teachuse_answer(self._board))

    @property
    def flash_misuses(self) -> int:
        """Commands that the flash ignored, being asleep or busy."""
        return self._library.teachuse_flash_misuses(self._board)

    def close(self) -> None:
        if self._board:
            self._library.teachuse_close(self._board)
            self._board = None


class VirtualLine:
    """`latency` is how long the host's side holds what the board sends."""

    def __init__(
        self, board: VirtualBoard, name: str = "the virtual board", latency: float = 0
    ) -> None:
        self.board, self.name, self._latency = board, name, latency
        self._held: deque[tuple[float, bytes]] = deque()

    def now(self) -> float:
        return self.board.seconds

    def write(self, data: bytes) -> None:
        self.board.send(data)

    def read(self, deadline: float) -> bytes:
        while not (self._held and self._held[0][0] <= self.now()):
            if self.now() >= deadline:
                return b""
            if heard := self.board.run(SLICE_CYCLES):
                self._held.append((self.now() + self._latency, heard))
        return self._held.popleft()[1]

    def close(self) -> None:
        self.board.close()
