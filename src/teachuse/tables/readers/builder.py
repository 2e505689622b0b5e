"""From cells of text to columns of numbers and words, a block of rows at a time."""

import mmap
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from teachuse.errors import InputError
from teachuse.interface.fixed import Flags, Ints
from teachuse.tables import limits
from teachuse.tables.readers.numbers import hundredths, is_number, marks_shown, plain, readings
from teachuse.tables.table import NO_WORD, Column, unnamed
from teachuse.tables.words import MISSING

BLOCK_CELLS = 1 << 18
MOST_CODES = 1024  # more distinct zero-padded numbers than this are measurements, not codes
# Words that say nothing about what kind of column they are in.
GAPS = MISSING | {"inf", "-inf"}
# More distinct numbers than these are not labels, so their spelling need not be kept.
MOST_WHOLE_LABELS, MOST_OTHER_LABELS = 4_096, 64
WIDE = 100  # columns; in a wider table, labels are at one end

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\x1a\u200b\u200e\u200f\u2060\ufeff]")
_PLAIN_FORMS = {0xA0: " "} | {code + 0xFEE0: chr(code) for code in range(33, 127)}  # full-width
_PADDED = re.compile(r"^ *0\d+ *$", re.MULTILINE)
_OWN_SPELLING = re.compile(r"[^\d\s-]|(?<!\d)0\d|\d{16}")
_FOURTH_DECIMAL = re.compile(r"(?<=\.\d{3})0$")
_DOT_GROUPED = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\d.])")

Cells = Sequence[str]


def tidy(cell: str) -> str:
    """One spelling for texts that look the same."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).translate(_PLAIN_FORMS)
    cell = cell.strip()
    quoted = len(cell) > 1 and cell[0] + cell[-1] in ("''", "“”") and cell[0] not in cell[1:-1]
    return cell[1:-1].strip() if quoted else cell


def unique_names(names: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    wanted = [" ".join(name.split()) or unnamed(n) for n, name in enumerate(names)]
    avoided, taken, copies, result = set(wanted), set(reserved), Counter[str](), []
    for name in wanted:
        free = name
        while free in taken or (free != name and free in avoided):
            copies[name] += 1
            free = f"{name} ({copies[name] + 1})"
        taken.add(free)
        result.append(free)
    return result


@dataclass
class _Text:
    """What one column holds besides its numbers."""

    mark: str | None = None  # its decimal mark, once known
    plain: bool = True  # so far, every cell was a number as a program writes it
    commas: bool = False  # but for a decimal comma
    words: dict[str, int] = field(default_factory=dict)
    word_at: dict[int, Ints] = field(default_factory=dict)  # by the first row of a block
    percent_at: dict[int, Flags] = field(default_factory=dict)  # likewise
    codes: set[str] = field(default_factory=set)
    cells: dict[str, int] | None = field(default_factory=dict)  # None once they are too many
    cell_at: dict[int, Ints] = field(default_factory=dict)  # by the first row of a block


class ColumnBuilder:
    """Keeps no text but distinct words, so memory stays near that of the finished columns."""

    def __init__(self, source: str, width: int, literal: Sequence[int] = ()) -> None:
        """In the `literal` columns only plain numbers are numbers: 10% stays a word."""
        limits.check_size(source, 0, width)
        self.source, self.width, self.rows = source, width, 0
        self.block_rows = max(BLOCK_CELLS // width, 64)
        self.notes: dict[str, None] = {}  # an ordered set
        self.place = "line"
        self.usual_mark: str | None = None  # the decimal mark, if the cells show none
        self._literal = set(literal)
        self._texts = [_Text() for _ in range(width)]
        self._marks: set[str] = set()  # the decimal marks that the whole table shows
        self._lines: list[Ints] = []
        self._blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def plain_columns(self, mark: str) -> list[bool]:
        """Those that have held nothing but plain numbers, with this decimal mark if any."""
        return [text.plain and (mark == "," or not text.commas) for text in self._texts]

    @property
    def shows_commas(self) -> bool:
        return self._marks == {","}

    @property
    def decimal_mark(self) -> str | None:
        if not self._marks:
            return self.usual_mark
        return next(iter(self._marks)) if len(self._marks) == 1 else None

    def add_rows(self, lines: Sequence[int], rows: Sequence[Cells]) -> None:
        if rows:
            texts: dict[int, Cells] = dict(enumerate(zip(*rows, strict=True)))
            self.add_mixed(np.array(lines), np.empty((self.width, len(lines))), texts)

    def add_mixed(self, lines: Ints, block: np.ndarray, texts: dict[int, Cells]) -> None:
        """`block` is columns × rows of finite numbers, but for the columns given in `texts`."""
        limits.check_size(self.source, self.rows + len(lines), self.width)
        joined = {n: "\n".join(cells) for n, cells in texts.items()}
        if self.usual_mark == "," or any("," in text for text in joined.values()):
            self._learn_marks(texts, joined)
        for n, cells in texts.items():
            block[n] = self._numbers(n, cells, joined[n], lines)
            self._keep_spelling(n, cells, joined[n], block[n])
        # Buffer whole-number columns as int16.
        with np.errstate(invalid="ignore"):
            small = block.astype(np.int16)
        whole = (small == block).all(axis=1)
        self._blocks.append((whole, _returnable(small[whole]), _returnable(block[~whole])))
        self._lines.append(lines)
        self.rows += len(lines)

    def _keep_spelling(self, n: int, cells: Cells, joined: str, numbers: np.ndarray) -> None:
        """Any column may turn out to be labels, among which 1.1 and 1.10 can differ."""
        text = self._texts[n]
        if text.cells is None or (self.width > WIDE and 0 < n < self.width - 1):
            return
        if not (text.cell_at or _OWN_SPELLING.search(joined)) or np.isnan(numbers).all():
            return
        index = dict.fromkeys(cells, 0)
        whole = not (numbers % 1 > 0).any()
        if len(index) + len(text.cells) > 2 * (MOST_WHOLE_LABELS if whole else MOST_OTHER_LABELS):
            text.cells, text.cell_at = None, {}
            return
        for cell in index:
            # A typed value comes with the fourth decimal that `as_text` adds.
            written = tidy(cell) if self.place == "line" else _FOURTH_DECIMAL.sub("", tidy(cell))
            index[cell] = text.cells.setdefault(written, len(text.cells))
        text.cell_at[self.rows] = np.array([index[cell] for cell in cells], np.int16)
        # Only here can two labels share a float, so only here must every cell come as text.
        text.plain &= whole and not np.nanmax(np.abs(numbers)) >= 2**53

    def _learn_marks(self, texts: dict[int, Cells], joined: dict[int, str]) -> None:
        for n, cells in texts.items():
            text = self._texts[n]
            if text.mark is None and ("," in joined[n] or "." in joined[n]):
                shown = marks_shown(cells) if _mostly_numbers(cells) else set[str]()
                self._marks |= shown
                text.mark = shown.pop() if len(shown) == 1 else None

    def _numbers(self, n: int, cells: Cells, joined: str, lines: Ints) -> np.ndarray:
        text = self._texts[n]
        mark = text.mark or self.decimal_mark
        if (
            mark == ","
            and text.mark is None
            and _DOT_GROUPED.search(joined)
            and _mostly_numbers(cells)
        ):
            self.notes[f"{unnamed(n)}: a dot is read as a thousands separator"] = None
        if not self.rows and _PADDED.search(joined):
            text.codes.add("")
        if text.codes and len(text.codes) <= MOST_CODES:
            text.codes.update(map(str.strip, cells))
        text.plain &= not text.codes
        text.commas |= mark == ","
        if "_" not in joined and not (mark == "," and "." in joined):
            try:
                pointed = joined.replace(",", ".").split("\n") if mark == "," else cells
                numbers = np.array(pointed, float)
                if len(numbers) == len(cells) and np.isfinite(numbers).all():
                    return numbers
            except ValueError:
                pass
        text.plain = False
        return self._numbers_and_words(n, cells, mark, lines)

    def _numbers_and_words(self, n: int, cells: Cells, mark: str | None, lines: Ints) -> np.ndarray:
        text = self._texts[n]
        index = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        which = np.array([index[cell] for cell in cells])
        formatted = n not in self._literal and _mostly_numbers(cells)
        numbers, word_at = np.array([plain(cell) for cell in index]), np.full(len(index), NO_WORD)
        percent = np.zeros(len(index), bool)
        for (raw, at), settled in zip(index.items(), np.isfinite(numbers).tolist(), strict=True):
            if settled and not (mark == "," and "." in raw):
                continue
            cell = tidy(raw)
            found = readings(cell) if formatted else {}
            if found and "%" in cell:  # kept as written until the whole column is known
                percent[at], found = True, readings(cell.replace("%", "").replace(" )", ")"))
            if len(set(found.values())) > 1:
                if mark is None and "," in cell:
                    raise InputError(
                        f"{self.source}, {self.place} {lines[cells.index(raw)]}, {unnamed(n)}: "
                        f"{cell!r} could be {found['.']:g} or {found[',']:g}. Write the column "
                        "with decimal points and no thousands separators."
                    )
                numbers[at] = found[mark or "."]
            else:
                numbers[at] = next(iter(found.values()), plain(cell))
            if cell and np.isnan(numbers[at]):
                word_at[at] = text.words.setdefault(cell, len(text.words))
        if (word_at != NO_WORD).any():
            text.word_at[self.rows] = word_at.astype(np.int32)[which]
        if percent.any():
            text.percent_at[self.rows] = percent[which]
        return numbers[which]

    def finish(self, names: Sequence[str]) -> tuple[list[Column], Ints, np.ndarray | None]:
        """The columns, each row's line, and one array of the first columns if they are pixels."""
        always = np.logical_and.reduce([whole for whole, _, _ in self._blocks])
        always &= [not text.percent_at for text in self._texts]
        lead = self.width if always.all() else int(always.argmin())
        if lead < max(self.width - 1, 2) or self.rows * self.width <= BLOCK_CELLS:
            lead = 0
        bytewide = all(not (small[:lead] >> 8).any() for _, small, _ in self._blocks)
        matrix = np.empty((lead, self.rows), np.uint8 if bytewide else np.int16)
        rest = np.empty((self.width - lead, self.rows))
        end = self.rows
        while self._blocks:
            whole, small, other = self._blocks.pop()
            rows = slice(end - small.shape[1], end)
            matrix[:, rows] = small[:lead]
            rest[whole[lead:], rows], rest[~whole[lead:], rows] = small[lead:], other
            end = rows.start
        parts = zip(names, [*matrix, *rest], self._texts, strict=True)
        columns = [_column(*part) for part in parts]
        return columns, np.concatenate(self._lines), matrix.T if lead else None


def _returnable(block: np.ndarray) -> np.ndarray:
    """In pages that go back to the system when it is dropped. The heap would keep them, and a
    large table would then take twice its size.
    """
    if block.nbytes < BLOCK_CELLS:
        return block
    copy = np.frombuffer(mmap.mmap(-1, block.nbytes), block.dtype).reshape(block.shape)
    copy[:] = block
    return copy


def _mostly_numbers(cells: Cells) -> bool:
    filled = [
        cell for cell in map(tidy, cells[:: len(cells) // 50 + 1]) if cell.lower() not in GAPS
    ]
    return 2 * sum(map(is_number, filled)) >= len(filled)


def _column(name: str, numbers: np.ndarray, text: _Text) -> Column:
    codes = [code for code in text.codes if code.isdecimal()]
    spellings = {float(code): code for code in codes}
    if len(spellings) < len(codes) or len(text.codes) > MOST_CODES:
        spellings = {}
    rows, cells = len(numbers), list(text.cells or ())
    column = Column(
        name,
        numbers,
        list(text.words),
        _gathered(text.word_at, rows, np.int32(NO_WORD)) if text.words else None,
        spellings=spellings,
        percent=_gathered(text.percent_at, rows, np.False_) if text.percent_at else None,
        written=(cells, _gathered(text.cell_at, rows, np.int16(-1))) if cells else None,
    )
    if column.has_fractions:
        numbers[column.percent] = hundredths(numbers[column.percent])
    return column.with_words(sorted(text.words)) if text.words else column


def _gathered(blocks: dict[int, np.ndarray], rows: int, elsewhere: np.generic) -> np.ndarray:
    """Blocks by their first rows, as one array."""
    whole = np.full(rows, elsewhere)
    for start, found in blocks.items():
        whole[start : start + len(found)] = found
    return whole
