"""Golden model of the Toy Adaptive Node."""

import numpy as np
from numba import njit

from teachuse.fixed import Flags, Ints
from teachuse.nets.base import Model
from teachuse.nets.tan.design import TAUGHT, Tan
from teachuse.packing import pack, unpack
from teachuse.state import State
from teachuse.stream import Answers, Samples


class TanModel(Model):
    def __init__(self, design: Tan, state: State | None = None) -> None:
        super().__init__(design, state)
        self.design = design

    def _run(self, samples: Samples) -> Answers:
        d, answers = self.design, Answers.empty(len(samples), self.terminal.nodes)
        if d.is_table:
            patterns = np.arange(d.slots, dtype=np.uint32)[:, None]
        else:
            patterns = pack(self.state["patterns"], d.input_bits)
        taught = samples.teach[:, None] & ~(samples.skip & (d.outputs > 1))
        _run(
            patterns,
            self.state["marks"],
            pack(d.x.to_bits(samples.x), d.input_bits),
            np.ascontiguousarray(taught),
            np.ascontiguousarray(samples.target, np.int32),
            d.is_table,
            d.nowhere,
            answers.y,
            answers.undecided,
            answers.net,
            answers.changed,
            answers.full,
        )
        if not d.is_table and answers.changed.any():
            self.state["patterns"][:] = unpack(patterns, d.input_bits, d.inputs)
        return answers


@njit(cache=True, nogil=True, inline="always")
def ones(chunk: int) -> int:
    word = np.int64(chunk)
    word -= word >> 1 & 0x55555555
    word = (word & 0x33333333) + (word >> 2 & 0x33333333)
    return int(((word + (word >> 4) & 0x0F0F0F0F) * 0x01010101 & 0xFFFFFFFF) >> 24)


@njit(cache=True, nogil=True)
def met(mark: int, distance: int, nearest: int, values_seen: int) -> tuple[int, int]:
    """The last two after one more taught pattern. Bit v: value v is among the nearest."""
    if distance > nearest:
        return nearest, values_seen
    return distance, (values_seen if distance == nearest else 0) | 1 << mark - TAUGHT


@njit(cache=True, nogil=True)
def decided(values_seen: int) -> tuple[bool, bool]:
    """The answer, and whether it is undecided."""
    return values_seen == 0b10, values_seen in (0b00, 0b11)


@njit(cache=True, nogil=True)
def _run(
    patterns: Ints,
    marks: Ints,
    x: Ints,
    taught: Flags,
    target: Ints,
    is_table: bool,
    nowhere: int,
    y: Ints,
    undecided: Flags,
    nearest: Ints,
    changed: Flags,
    full: Flags,
) -> None:
    slots, nodes = marks.shape
    values_seen = np.empty(nodes, np.int64)
    for row in range(len(x)):
        nearest[row], values_seen[:] = nowhere, 0
        match = free = -1
        for slot in range(slots):
            distance = 0
            for chunk in range(x.shape[1]):
                distance += ones(patterns[slot, chunk] ^ x[row, chunk])
            used = False
            for node in range(nodes):
                if marks[slot, node] >= TAUGHT:
                    used = True
                    nearest[row, node], values_seen[node] = met(
                        marks[slot, node], distance, nearest[row, node], values_seen[node]
                    )
            if match < 0 and distance == 0 and (used or is_table):
                match = slot
            if free < 0 and not used:
                free = slot
        for node in range(nodes):
            y[row, node], undecided[row, node] = decided(values_seen[node])
        if not taught[row].any():
            continue
        slot = match if match >= 0 else free
        full[row] = slot < 0
        if slot >= 0:
            patterns[slot] = x[row]
            for node in range(nodes):
                if taught[row, node]:
                    changed[row] |= marks[slot, node] != TAUGHT + target[row, node]
                    marks[slot, node] = TAUGHT + target[row, node]
