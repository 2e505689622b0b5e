"""From the rows of a text file or sheet to a table. Each row is kept, noted or refused."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from teachuse.data.readers.columns import ColumnBuilder, tidy, unique_names
from teachuse.data.readers.layout import Layout, Row, find_layout, is_rule, used
from teachuse.data.readers.numbers import is_number
from teachuse.data.readers.source import Options
from teachuse.data.table import Table, listed
from teachuse.errors import InputError, NoRowsError

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_NUMBER_START = set("0123456789.")


class Grid:
    def __init__(
        self, source: str, sample: Sequence[Row], options: Options, separator: str
    ) -> None:
        layout = find_layout(sample, options, separator)
        if layout is None:
            raise NoRowsError(f"{source} has no rows")
        self.source, self.separator = source, separator
        self.layout: Layout = layout
        self.builder = ColumnBuilder(source, layout.width)
        # Between commas, a dot is no thousands separator, whatever the training table did.
        if not (options.decimal_mark == separator and layout.width > 1):
            self.builder.usual_mark = options.decimal_mark
        lengths = (len(row.cells) for row in sample if len(row.cells) >= layout.width)
        self._margin = min(lengths, default=layout.width) - layout.width
        self._empty: list[int] = []
        self.held: list[Row] = []  # a footer, unless more data follows
        self._skipped: dict[str, list[int]] = {}
        self._kept: list[Row] = []

    def add(self, rows: Iterable[Row]) -> None:
        layout = self.layout
        first_name = layout.header[0] if layout.header else None
        for row in rows:
            cells = row.cells
            usual = len(cells) == layout.width and cells[0].removeprefix("-")[:1] in _NUMBER_START
            if usual and row.line >= layout.first_line and cells[0] != first_name and not self.held:
                self._kept.append(row)
            else:
                self._sort_out(row)
            if len(self._kept) >= self.builder.block_rows:
                self._flush()
        self._flush()

    def _sort_out(self, row: Row) -> None:
        layout, cells = self.layout, [tidy(cell) for cell in row.cells]
        if not any(cells):
            # Separators alone, or "" in a single column, are a row; a blank line is none.
            if len(cells) >= layout.width and self.separator != " ":
                self._empty.append(row.line)
            return
        if row.line < layout.first_line:
            self._empty.clear()
            if cells != layout.header and not is_rule(cells):
                self._skip("above the table", row)
        elif cells[: used(cells)] == layout.header[: used(layout.header)]:
            self._skip("that repeat the header", row)
        elif layout.is_remark(cells) or (layout.width > 1 and is_rule(cells)):
            self._skip("of comment or ruling", row)
        elif self._could_be_footer(cells):
            self.held.append(row)
        else:
            for line, found, _ in (*self.held, row):
                if (fitted := layout.fit(found)) is None:
                    raise InputError(
                        f"{self.source}, {self.builder.place} {line}: {len(found)} cells, not "
                        f"{layout.width}. Correct that row or remove it."
                    )
                self._kept.append(Row(line, fitted))
            self.held.clear()

    def _could_be_footer(self, cells: list[str]) -> bool:
        """Words that would be out of place at the start of a row."""
        layout, first, word = self.layout, self.layout.columns[0], cells[0]
        if layout.width == 1 or not word or is_number(word):
            return False
        if _TOTAL.fullmatch(word):
            return first.cells.count(word) <= 1
        if layout.fit(cells):
            sentence = layout.width > 2 and " " in word and not first.holds(word)
            return used(cells) == 1 and (sentence or (first.is_numeric and not first.holds(word)))
        if first.holds(word) or 2 * sum(map(is_number, cells)) >= used(cells):
            return False
        sentence = " " in word if self.separator != " " else not layout.resembles_data(cells)
        return first.is_numeric or (sentence and (used(cells) == 1 or self.separator == " "))

    def _skip(self, why: str, row: Row) -> None:
        self._skipped.setdefault(why, []).append(row.line)

    def _flush(self) -> None:
        self.builder.add_rows([row.line for row in self._kept], [row.cells for row in self._kept])
        self._kept.clear()

    def table(self, description: str, notes: Sequence[str] = ()) -> Table:
        if not self.builder.rows:
            raise NoRowsError(f"{self.source} has no rows")
        for row in self.held:
            self._skip("below the table", row)
        names = list(self.layout.names or [""] * self.layout.width)
        columns, lines, matrix = self.builder.finish(names)
        # An empty column without a name is a margin; without a header it may be a missing cell.
        vacant = [not (c.name or c.words) and bool(np.isnan(c.numbers).all()) for c in columns]
        if not self.layout.names:
            margins = self.separator in ("|", "") or len(lines) >= 5
            margin = vacant.index(False) if margins and not all(vacant) else 0
            vacant = [n < margin for n in range(len(columns))]
        kept = [column for column, empty in zip(columns, vacant, strict=True) if not empty]
        named = zip(kept, unique_names([column.name for column in kept]), strict=True)
        skipped = [
            f"skipped {len(at)} {self.builder.place}(s) {why}: {listed([str(n) for n in at], 6)}"
            for why, at in self._skipped.items()
        ]
        return Table(
            self.source,
            [replace(column, name=name) for column, name in named],
            has_header=bool(self.layout.names),
            lines=lines,
            description=description,
            notes=[*notes, *skipped, *filter(None, [self.layout.note]), *self.builder.notes],
            matrix=matrix,
            decimal_mark=self.builder.decimal_mark,
            blank_margin=0 if self.layout.names or self.separator == "|" else self._margin,
            empty_lines=[line for line in self._empty if line < lines[-1]],
        )
