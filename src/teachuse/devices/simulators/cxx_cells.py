"""What each of Yosys's cells computes, as a C++ expression on words of 64 bits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Bits = list[int | str]  # nets by number, or constants; the lowest first
Reader = Callable[[Bits], str]  # gives an expression with nothing set above those bits

WORD_BITS = 64
FLIP_FLOPS = ("$_DFF_P_", "$dff", "$dffe", "$sdff", "$sdffe", "$sdffce")
HELPERS = """\
typedef uint64_t word;
#define INLINE inline __attribute__((always_inline))
INLINE word pick(word a, word b, word s) { return a ^ ((a ^ b) & s); }
INLINE word left(word a, word by) { return by < 64 ? a << by : 0; }
INLINE word right(word a, word by) { return by < 64 ? a >> by : 0; }
INLINE word right_signed(word a, word by) { return int64_t(a) >> (by < 63 ? by : 63); }
INLINE word either_way(word a, word by) { return int64_t(by) < 0 ? left(a, -by) : right(a, by); }
"""

# Their inputs are extended by their sign, if they have one.
_ARITHMETIC = {
    "not": "~{A}",
    "pos": "{A}",
    "neg": "-{A}",
    "and": "{A} & {B}",
    "or": "{A} | {B}",
    "xor": "{A} ^ {B}",
    "xnor": "~({A} ^ {B})",
    "add": "{A} + {B}",
    "sub": "{A} - {B}",
    "mul": "{A} * {B}",
    "shl": "left({A}, {B})",
    "sshl": "left({A}, {B})",
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_TESTS = {
    "reduce_and": "{A} == {ones}",
    "reduce_or": "{A} != 0",
    "reduce_bool": "{A} != 0",
    "reduce_xor": "__builtin_parityll({A})",
    "reduce_xnor": "!__builtin_parityll({A})",
    "logic_not": "!{A}",
    "logic_and": "!!{A} & !!{B}",
    "logic_or": "!!{A} | !!{B}",
}


class UnsupportedError(Exception):
    """Names what a design has that the writer does not take."""


def ones(width: int) -> str:
    return f"{(1 << width) - 1}ull"


def as_number(digits: str) -> int:
    """Undefined bits are 0, as they are in CXXRTL."""
    return int(digits.strip().replace("x", "0").replace("z", "0") or "0", 2)


def parts(bits: Bits, count: int) -> list[Bits]:
    size = len(bits) // max(count, 1)
    return [bits[n * size : (n + 1) * size] for n in range(count)]


@dataclass(frozen=True, eq=False)
class Cell:
    type: str
    pins: dict[str, Bits]
    parameters: dict[str, Any]

    def number(self, parameter: str, default: str = "0") -> int:
        return as_number(self.parameters.get(parameter, default))

    def value(self, read: Reader) -> str:
        """Its output; of a flip-flop, that after the next edge."""
        if self.type in FLIP_FLOPS:
            return self._next(read)
        name, pins = self.type.strip("$_").lower(), self.pins
        if name in ("mux", "pmux"):
            return self._chosen(read)
        inputs = [pin for pin in "AB" if pin in pins]
        if name in _TESTS:
            words = {pin: read(pins[pin]) for pin in inputs}
            return _TESTS[name].format(**words, ones=ones(len(pins["A"])))
        words = {pin: self._extended(pin, read) for pin in inputs}
        if name in _COMPARISONS:
            cast = "int64_t" if self.number("A_SIGNED") else "word"
            return f"{cast}({words['A']}) {_COMPARISONS[name]} {cast}({words['B']})"
        if name in _ARITHMETIC:
            value = _ARITHMETIC[name].format_map(words)
        elif name == "sshr" and self.number("A_SIGNED"):
            value = f"right_signed({words['A']}, {words['B']})"
        elif name in ("shr", "sshr", "shift", "shiftx"):
            shift = "either_way" if self.number("B_SIGNED") else "right"
            within = ones(max(len(pins["A"]), len(pins["Y"])))
            value = f"{shift}({words['A']} & {within}, {words['B']})"
        else:
            raise UnsupportedError(f"{self.type} cells")
        return f"({value}) & {ones(len(pins['Y']))}"

    def _extended(self, pin: str, read: Reader) -> str:
        word, sign = read(self.pins[pin]), f"{1 << len(self.pins[pin]) >> 1}ull"
        return f"(({word} ^ {sign}) - {sign})" if self.number(f"{pin}_SIGNED") else word

    def _chosen(self, read: Reader) -> str:
        selects, otherwise = self.pins["S"], read(self.pins["A"])
        if len(self.pins["B"]) == 1:  # a branch would cost more than the bit
            return f"pick({otherwise}, {read(self.pins['B'])}, {read(selects)})"
        cases = zip(selects, parts(self.pins["B"], len(selects)), strict=True)
        return "".join(f"{read([select])} ? {read(case)} : " for select, case in cases) + otherwise

    def _next(self, read: Reader) -> str:
        value = read(self.pins["D"])
        # The last is the strongest.
        for pin in ("SRST", "EN") if self.type == "$sdffce" else ("EN", "SRST"):
            if pin in self.pins:
                is_on = f"{read(self.pins[pin])} == {self.number(f'{pin}_POLARITY')}"
                if pin == "EN":
                    value = f"({is_on} ? {value} : {read(self.pins['Q'])})"
                else:
                    value = f"({is_on} ? {self.number('SRST_VALUE')}ull : {value})"
        return value
