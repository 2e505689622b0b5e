"""The `compiled` device: the core as C++, at millions of cycles per second."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int64, c_void_p
from pathlib import Path

import numpy as np

from teachuse.devices.simulators.exchange import Exchange, Fault, Outcome
from teachuse.devices.simulators.library import library_for, load_library, verilog_script
from teachuse.devices.simulators.simulator import Simulator, Sources
from teachuse.errors import CheckError
from teachuse.export.verilog import to_rtlil
from teachuse.interface.fixed import Ints, ceil_div
from teachuse.interface.state import State
from teachuse.util import tools


class _Column(ctypes.Structure):
    _fields_ = (("port", c_char_p), ("chunks", c_void_p))


class _Exchange(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("valid", "ready", "reply_valid", "reply_ready", "busy")),
        *((name, POINTER(_Column)) for name in ("requests", "replies")),
        *((name, c_void_p) for name in ("stalls", "reply_cycles")),
        *((name, c_int64) for name in ("request_ports", "reply_ports", "stall_count")),
        *((name, c_int64) for name in ("request_count", "reply_count", "patience", "limit")),
        *((name, c_int64) for name in ("sent", "received", "cycles")),
    )


def _columns(arrays: dict[str, Ints]) -> "ctypes.Array[_Column]":
    return (_Column * len(arrays))(*((port.encode(), a.ctypes.data) for port, a in arrays.items()))


class CompiledDevice(Simulator):
    name = "compiled"
    pace = 1_000_000
    loads_state = True

    _bench: c_void_p | None = None

    @classmethod
    def missing(cls) -> str | None:
        if tools.find_compiler():
            return None
        return f"there is no C++ compiler on PATH. To install one: {tools.how_to_install('c++')}"

    def _start(self, state: State, sources: Sources | None, vcd: Path | None) -> None:
        if sources:
            texts = {f"source{n}.v": file.read_bytes() for n, file in enumerate(sources.files)}
            reading = verilog_script(list(texts), sources.top, sources.defines)
        else:
            # Built blank and loaded through the state port: one library serves every state.
            logic, memories = to_rtlil(self._core(self.layout.blank()), "core", zeroed=False)
            texts = {"core.il": logic.encode(), "memories.v": memories.encode()}
            reading = ["read_rtlil core.il", "read_verilog memories.v", "hierarchy -top core"]
        shim = Path(__file__).with_name("shim.cc")
        level, as_gates = 1 if sources else 3, bool(sources and sources.is_netlist and not vcd)
        self._library = load_library(
            library_for(texts, reading, shim, waves=bool(vcd), level=level, as_gates=as_gates)
        )
        self._library.teachuse_open.restype = c_void_p
        self._bench = c_void_p(self._library.teachuse_open(vcd and os.fsencode(vcd)))
        for port in self.ports:
            if self._library.teachuse_width(self._bench, port.name.encode()) != port.width:
                raise CheckError(f"the Verilog has no port {port.name} of {port.width} bit(s)")
        if not sources:
            words = self.layout.flatten(self.layout.checked(state))
            self.write_words(self.layout.addresses()[words != 0], words[words != 0])

    def _exchange(self, job: Exchange) -> Outcome:
        requests: dict[str, Ints] = {
            port: np.ascontiguousarray(a, np.uint32) for port, a in job.requests.items()
        }
        replies: dict[str, Ints] = {
            port: np.empty((job.replies, ceil_div(width, 32)), np.uint32)
            for port, width in job.watched.items()
        }
        reply_cycles = np.empty(job.replies, np.int64)
        stalls = np.ascontiguousarray(job.stalls, np.uint8)
        call = _Exchange(
            job.valid.encode(),
            job.ready.encode(),
            job.reply_valid.encode(),
            job.reply_ready.encode() if job.reply_ready else None,
            job.busy.encode() if job.busy else None,
            _columns(requests),
            _columns(replies),
            stalls.ctypes.data,
            reply_cycles.ctypes.data,
            len(requests),
            len(replies),
            len(stalls),
            job.count,
            job.replies,
            job.patience,
            job.cycles,
        )
        fault = Fault(self._library.teachuse_exchange(self._bench, ctypes.byref(call)))
        received = {port: chunks[: call.received] for port, chunks in replies.items()}
        return Outcome(received, reply_cycles[: call.received], call.sent, call.cycles, fault)

    def reset(self) -> None:
        self._library.teachuse_reset(self._bench)

    def close(self) -> None:
        if self._bench:
            self._library.teachuse_close(self._bench)
            self._bench = None
