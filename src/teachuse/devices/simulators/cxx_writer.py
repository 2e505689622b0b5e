"""A design with one clock as plain C++, in the shape that the shims expect of CXXRTL.

CXXRTL's templates are slow to compile, and it works out every cell in every cycle. Here the cells
are cut into blocks of neighbours, and a block runs only if something that it reads has changed.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import takewhile

from teachuse.devices.simulators.cxx_cells import HELPERS, WORD_BITS, Bits, UnsupportedError, ones
from teachuse.devices.simulators.cxx_steps import Logic, Step, Word

BLOCK_STEPS, STEADY_BLOCK_STEPS = 4, 20  # the fewest; the most is twice that
SKIPPING_STEPS = 600
BLOCKS_A_FUNCTION = 8  # a compiler's time grows faster than a function's length
_CORE = """\
#include <cstdint>
#include <cstring>

namespace cxxrtl_design {{
{helpers}
template <size_t N> struct port {{
  static constexpr size_t bits = N;
  uint32_t data[(N + 31) / 32] = {{}};
  void set(bool level) {{ data[0] = level; }}
}};
// Keeps a value, and gives all ones if it has changed.
template <class T> INLINE word keep(T &kept, word value) {{
  const bool differs = kept != T(value);
  kept = value;
  return -word(differs);
}}
{contents}
struct p_core {{
  port<1> prev_p_clk;
  // A bit for each block that must run: in this cycle, and after the edge.
  struct {{ word bits[{due_words}]; }} due, later = {{}};
  struct {{ {registers} }} now = {{}}, next;
  {members}
  p_core() {{ std::memset(&due, 0xff, sizeof due); {power_up} next = now; }}
  bool eval() {{
    word changed;
    {evaluate}
    due = {{}};
    return true;
  }}
  void step() {{ eval(); }}
  void commit() {{
    now = next, due = later, later = {{}};
    {commit}
  }}
}};
}}
"""


def to_cxx(netlist: str, *, of_gates: bool = False) -> str:
    """From Yosys's JSON of a flat module, `core`, whose memories are read with no clock.

    Every block always runs where watching for changes would cost more than it saves: in a design
    `of_gates`, a small one, or one with no RAM, which works on all its words at once.
    """
    return _Writer(Logic(json.loads(netlist)["modules"]["core"]), of_gates).text()


def _blocks_of(steps: list[Step], fewest: int) -> dict[Step, int]:
    """Best cut where a register's logic ends, since what follows may be idle at other times."""
    blocks, block, taken = dict[Step, int](), 0, 0
    for step in steps:
        blocks[step], taken = block, taken + 1
        if taken >= fewest * (1 if step.is_end else 2):
            block, taken = block + 1, 0
    return blocks


def _masks(blocks: Iterable[int]) -> Iterable[tuple[int, int]]:
    masks = defaultdict[int, int](int)
    for block in sorted(blocks):
        masks[block // WORD_BITS] |= 1 << block % WORD_BITS
    return masks.items()


def _same_bits(bits: Iterable[int | str], others: Iterable[int | str]) -> int:
    """How many lead both."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(bits, others, strict=False))))


class _Writer:
    def __init__(self, logic: Logic, of_gates: bool) -> None:
        self._logic, self._members, steps = logic, [*logic.members], logic.steps()
        self._skips = not of_gates and len(steps) >= SKIPPING_STEPS and bool(logic.writes)
        self._blocks = _blocks_of(steps, BLOCK_STEPS if self._skips else STEADY_BLOCK_STEPS)
        self._readers = defaultdict[Word, set[int]](set)  # blocks

    def _read(self, block: int, bits: Bits) -> str:
        if len(bits) > WORD_BITS:
            raise UnsupportedError("a wide word")
        terms, at = [f"{sum(1 << n for n, bit in enumerate(bits) if bit == '1')}ull"], 0
        while at < len(bits):
            if bits[at] not in self._logic.sources:
                at += 1
                continue
            word, first = self._logic.sources[bits[at]]
            self._readers[word].add(block)
            is_local = word.step is not None and self._blocks[word.step] == block
            term = f"word({'now.' * word.is_register}{word.name}{'_' * is_local})"
            if (length := _same_bits(bits[at:], [bits[at]] * len(bits))) > 1:  # as a sign repeats
                term = f"(-({term} >> {first} & 1) & {ones(length)})"
            elif (length := _same_bits(bits[at:], word.bits[first:])) < len(word.bits):
                term = f"({term} >> {first} & {ones(length)})"
            terms.append(f"{term} << {at}" if at else term)
            at += length
        return f"({' | '.join([term for term in terms if term != '0ull'] or terms)})"

    def _if_due(self, blocks: Iterable[int], statements: str) -> str:
        tests = " || ".join(f"due.bits[{n}] & {mask}ull" for n, mask in _masks(blocks))
        return f"if ({tests}) {{ {statements} }}" if self._skips else statements

    def _woken(self, blocks: set[int], when: str = "due", whether: str = "changed") -> str:
        wakes = (f"{when}.bits[{n}] |= {whether} & {mask}ull;" for n, mask in _masks(blocks))
        return " ".join(wakes) if self._skips else ""

    def _kept(self, word: Word, value: str, own_block: int | None = None) -> str:
        """Its readers run if it changes: those of a register, after the edge."""
        readers, place, when = self._readers[word], f"next.{word.name}", "later"
        if not word.is_register:
            if not (readers := readers - {own_block}):
                return ""
            self._members.append(f"{word.declared} = 0;")
            place, when = word.name, "due"
        if not self._skips:
            return f"{place} = {value};"
        return f"changed = keep({place}, {value}); {self._woken(readers, when)}"

    def _statements(self) -> list[str]:
        """Of each block."""
        values = {step: step.value(partial(self._read, n)) for step, n in self._blocks.items()}
        blocks = defaultdict[int, str](str)
        for step, block in self._blocks.items():
            target, value = step.target, values[step]
            if step.memory:
                self._readers[step.memory].add(block)
            if isinstance(target, str):
                blocks[block] += f"{target} = {value}; "
            else:
                kept = self._kept(target, f"{target.name}_", block)
                blocks[block] += f"const word {target.name}_ = {value}; {kept} "
        return list(blocks.values())

    def text(self) -> str:
        logic, blocks = self._logic, self._statements()
        evaluate = [self._kept(word, place) for word, place in logic.inputs]
        for first in range(0, len(blocks), BLOCKS_A_FUNCTION):
            some = range(first, min(first + BLOCKS_A_FUNCTION, len(blocks)))
            body = "".join(f"\n    {self._if_due([n], blocks[n])}" for n in some)
            head = f"__attribute__((noinline)) void from_{first}()"
            self._members.append(f"{head} {{ word changed;{body}\n  }}")
            evaluate.append(self._if_due(some, f"from_{first}();"))
        power_up = [f"now.{w.name} = {n}ull;" for w, n in logic.initial_values().items() if n]
        contents = []
        for memory, lines in logic.contents.items():
            name, listed = memory.name, ", ".join(f"{line}u" for line in lines)
            contents.append(f"const {memory.declared}_init[] = {{{listed}}};")
            power_up.append(f"std::memcpy({name}, {name}_init, sizeof {name}_init);")
        writes = (
            f"if ({condition}) {{ {write} {self._woken(self._readers[memory], whether='~0ull')} }}"
            for memory, condition, write in logic.writes
        )
        registers = sorted(logic.registers, key=lambda word: -len(word.bits))  # for no padding
        return _CORE.format(
            helpers=HELPERS,
            contents="\n".join(contents),
            due_words=len(blocks) // WORD_BITS + 1,
            registers=" ".join(f"{word.declared};" for word in registers),
            members="\n  ".join(self._members),
            power_up=" ".join(power_up),
            evaluate="\n    ".join(evaluate),
            commit="\n    ".join(writes),
        )
