"""A flat Yosys module with one clock, as words and the steps that work them out in a cycle."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from teachuse.devices.simulators.cxx_cells import (
    FLIP_FLOPS,
    WORD_BITS,
    Bits,
    Cell,
    Reader,
    UnsupportedError,
    as_number,
    ones,
    parts,
)

CHUNK_BITS = 32  # of a port


@dataclass(eq=False)
class Word:
    """What steps read: a cell's output, a register, some of a port, or a memory's lines."""

    name: str
    bits: Bits
    is_register: bool = False
    step: "Step | None" = None  # that gives it within the cycle

    @property
    def declared(self) -> str:
        return f"uint{max(8, 1 << (len(self.bits) - 1).bit_length())}_t {self.name}"


@dataclass(eq=False)
class Step:
    value: Callable[[Reader], str]
    needs: Bits
    target: Word | str  # or C++ for a place that no step reads
    memory: Word | None = None  # that it reads

    @property
    def is_end(self) -> bool:
        return isinstance(self.target, str) or self.target.is_register


class Write(NamedTuple):
    memory: Word
    condition: str
    statement: str


class Logic:
    def __init__(self, module: dict[str, Any]) -> None:
        self._nets, self._clock = module["netnames"], module["ports"].get("clk", {}).get("bits")
        self._ends: list[Step] = []
        self._count = 0
        self.sources: dict[int | str, tuple[Word, int]] = {}  # of each net, with its place there
        self.registers: list[Word] = []
        self.inputs: list[tuple[Word, str]] = []
        self.writes: list[Write] = []
        self.members: list[str] = []
        self.contents: dict[Word, list[int]] = {}  # of memories that do not start at 0
        for name, port in module["ports"].items():
            self._add_port(name, port)
        for cell in module["cells"].values():
            self._add_cell(Cell(cell["type"], cell["connections"], cell["parameters"]))

    def _word(self, bits: Bits, *, is_register: bool = False) -> Word:
        if len(bits) > WORD_BITS or any(b in self.sources or isinstance(b, str) for b in bits):
            raise UnsupportedError("a wide word, or a net with two drivers")
        word, self._count = Word(f"w{self._count}", bits, is_register), self._count + 1
        self.sources |= {bit: (word, place) for place, bit in enumerate(bits)}
        return word

    def _add_port(self, name: str, port: dict[str, Any]) -> None:
        member = "p_" + re.sub(r"(?a)\W", lambda c: f"_{ord(c[0]):x}_", name.replace("_", "__"))
        self.members.append(f"/*{port['direction']}*/ port<{len(port['bits'])}> {member};")
        for chunk, start in enumerate(range(0, len(port["bits"]), CHUNK_BITS)):
            bits, place = port["bits"][start : start + CHUNK_BITS], f"{member}.data[{chunk}]"
            if port["direction"] == "input":
                self.inputs.append((self._word(bits), f"{place} & {ones(len(bits))}"))
            elif port["direction"] == "output":
                self._add_end(place, bits)
            else:
                raise UnsupportedError("an inout port")

    def _add_end(self, place: str, bits: Bits) -> None:
        self._ends.append(Step(lambda read: read(bits), bits, place))

    def _check_clock(self, clock: Bits, is_rising: int) -> None:
        if clock != self._clock or not is_rising:
            raise UnsupportedError("a second clock")

    def _add_cell(self, cell: Cell) -> None:
        pins = cell.pins
        needs = [bit for pin, bits in pins.items() if pin != "Y" for bit in bits]
        if cell.type in FLIP_FLOPS:
            self._check_clock(pins.get("CLK") or pins["C"], cell.number("CLK_POLARITY", "1"))
            self.registers.append(word := self._word(pins["Q"], is_register=True))
            self._ends.append(Step(cell.value, needs, word))
        elif cell.type == "$mem_v2":
            self._add_memory(cell)
        elif "Y" in pins:
            word = self._word(pins["Y"])
            word.step = Step(cell.value, needs, word)
        elif cell.type != "$scopeinfo":
            raise UnsupportedError(f"{cell.type} cells")

    def _add_memory(self, cell: Cell) -> None:
        """A read past the end gives 0, and a write there is lost."""
        size, width, offset = map(cell.number, ("SIZE", "WIDTH", "OFFSET"))
        if cell.number("RD_CLK_ENABLE") or width > WORD_BITS:
            raise UnsupportedError("an unusual memory")
        memory = Word(f"memory_{len(self.members)}", ["0"] * width)
        self.members.append(f"{memory.declared}[{size}] = {{}};")
        if as_number(digits := cell.parameters["INIT"]):
            lines = (digits[max(end - width, 0) : end] for end in range(len(digits), 0, -width))
            self.contents[memory] = list(map(as_number, lines))

        def line_at(address: Bits, read: Reader) -> str:
            line = f"{read(address)} - {offset}"
            return f"{line} < {size} ? {memory.name}[{line}] : 0"

        def ports(side: str, *pins: str) -> Iterator[tuple[Bits, ...]]:
            count = cell.number(f"{side}_PORTS")
            return zip(*(parts(cell.pins[f"{side}_{pin}"], count) for pin in pins), strict=True)

        for address, data in ports("RD", "ADDR", "DATA"):
            word = self._word(data)
            word.step = Step(partial(line_at, address), address, word, memory)
        for n, (clock, *pins) in enumerate(ports("WR", "CLK", "ADDR", "EN", "DATA")):
            if isinstance(clock[0], str):  # tied off
                continue
            self._check_clock(clock, cell.number("WR_CLK_POLARITY") >> n & 1)
            names = [f"{memory.name}_{n}_{pin}" for pin in ("address", "mask", "data")]
            self.members.append(f"word {', '.join(names)};")
            for name, bits in zip(names, pins, strict=True):
                self._add_end(name, bits)
            at, mask, data = f"{names[0]} - {offset}", *names[1:]
            write = f"{memory.name}[{at}] = pick({memory.name}[{at}], {data}, {mask});"
            self.writes.append(Write(memory, f"{mask} && {at} < {size}", write))

    def initial_values(self) -> dict[Word, int]:
        """Of the registers."""
        high = set[int | str]()
        for net in self._nets.values():
            levels = zip(net["bits"], net["attributes"].get("init", "")[::-1], strict=False)
            high.update(bit for bit, level in levels if level == "1")
        return {
            word: sum(1 << at for at, bit in enumerate(word.bits) if bit in high)
            for word in self.registers
        }

    def steps(self) -> list[Step]:
        """Each soon after those that it needs. By name, a submodule's registers are together."""
        names: dict[int | str, str] = {}
        for name in sorted(self._nets, key=lambda n: (-self._nets[n]["hide_name"], n.count("."))):
            names |= dict.fromkeys(self._nets[name]["bits"], name)

        def name_of(end: Step) -> str:
            bits = end.target.bits if isinstance(end.target, Word) else end.needs
            return names.get(bits[0], "") if bits else ""

        ordered, entered = dict[Step, None](), set[Step]()
        waiting = [(end, False) for end in sorted(self._ends, key=name_of, reverse=True)]
        while waiting:
            step, is_ready = waiting.pop()
            if is_ready:
                ordered[step] = None
            elif step not in entered:
                entered.add(step)
                found = (self.sources[bit][0].step for bit in step.needs if bit in self.sources)
                waiting += [(step, True), *((s, False) for s in dict.fromkeys(found) if s)]
            elif step not in ordered:
                raise UnsupportedError("a loop of logic")
        return list(ordered)
