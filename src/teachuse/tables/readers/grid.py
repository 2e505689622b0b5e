"""From the rows of a text file or sheet to a table. Each row is kept, noted or refused."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from teachuse.errors import InputError, NoRowsError
from teachuse.interface.fixed import Ints
from teachuse.tables.readers import suspects
from teachuse.tables.readers.builder import ColumnBuilder, tidy, unique_names
from teachuse.tables.readers.numbers import is_number
from teachuse.tables.readers.rows import OpenQuote, Row, used
from teachuse.tables.readers.source import Options
from teachuse.tables.readers.strays import (
    ABOVE,
    BELOW,
    HEADER,
    REMARK,
    RESTART,
    TORN,
    Stray,
    Strays,
)
from teachuse.tables.readers.table_layout import TableLayout, find_layout, is_rule, named_layout
from teachuse.tables.table import Table, called

OPEN_QUOTE = "a quote opens here and is not closed"
_MOST_RESTARTS = 100  # each costs a pass over the labels
_BULK_LINES = 5_000  # fewer do not repay loading pyarrow
_NUMBER_START = set("0123456789.")


class Grid:
    def __init__(
        self,
        source: str,
        sample: Sequence[Row],
        options: Options,
        separator: str,
        strays: Strays,
        names: Sequence[str] = (),
    ) -> None:
        """`names` are given where each line names its own values."""
        sample = [row for row in sample if not isinstance(row, OpenQuote)] or sample
        layout = named_layout(sample, names) if names else find_layout(sample, options, separator)
        if layout is None:
            raise NoRowsError(f"{source} has no rows")
        self.source, self.separator, self._strays = source, separator, strays
        self._skip_broken = options.skip_broken
        self._is_later = bool(options.like)  # the model says what each column holds
        self.layout: TableLayout = layout
        self.builder = ColumnBuilder(source, layout.width)
        # Between commas, a dot is no thousands separator, whatever the training table did.
        if not (options.decimal_mark == separator and layout.width > 1):
            self.builder.usual_mark = options.decimal_mark
        lengths = (len(row.cells) for row in sample if len(row.cells) >= layout.width)
        self._margin = min(lengths, default=layout.width) - layout.width
        self._empty: list[int] = []
        self.held: list[Row] = []  # a footer, unless more data follows
        self._kept: list[Row] = []
        self._ends: list[Row] = []  # the first row and the last, as they are written

    def add(self, rows: Iterable[Row]) -> None:
        self._take(rows)
        self._flush()

    def add_first(self, sample: Sequence[Row], lines: list[str]) -> int:
        """The sample, and as many of the lines after it as are plainly rows. Returns how many.

        They are judged together, since the first block shows what each column holds.
        """
        self._take(sample)
        layout, first = self.layout, sample[-1].line + sample[-1].span
        if self.held or first < layout.first_line or not self.separator.isascii():
            return 0
        separator = re.escape(self.separator)
        name = f"(?! *{re.escape(layout.header[0])}{separator})" if layout.header else ""
        text = "".join(lines)
        # Such a line is a footer, a remark or the like, or it has a quote.
        odd = re.search(rf"\n(?!{name} *-?[0-9.])", "\n" + text)
        end = min(odd.start() if odd else len(text), (text + '"').index('"'))
        count = text.count("\n", 0, end)
        if count and lines[count - 1].count(self.separator) != layout.width - 1:
            count -= 1  # the file may stop in mid-line
        kept = "".join(self.separator.join(row.cells) + "\n" for row in self._kept)
        if count < _BULK_LINES or kept.count("\n") != len(self._kept):
            return 0
        # Decimals come back as text, so a long file of them gains too little for pyarrow's 45 MiB.
        if len(lines) == self.builder.block_rows and 2 * lines[0].count(".") > layout.width:
            return 0
        from teachuse.tables.readers.bulk import split_columns  # pyarrow is slow to load

        columns = split_columns(kept + "".join(lines[:count]), self.separator, layout.width)
        if columns is None:
            return 0
        numbers, texts = np.empty((layout.width, len(self._kept) + count)), {}
        for n, column in enumerate(columns):
            if isinstance(column, np.ndarray):
                numbers[n] = column
            else:
                texts[n] = column
        ends = [Row(first + n, lines[n][:-1].split(self.separator)) for n in (0, count - 1)]
        self._ends = [(self._ends or self._kept or ends)[0], ends[1]]
        places = np.array([*(row.line for row in self._kept), *range(first, first + count)])
        self.builder.add_mixed(places, numbers, texts)
        self._kept.clear()
        return count

    def _take(self, rows: Iterable[Row]) -> None:
        layout = self.layout
        first_name = layout.header[0] if layout.header else None
        for row in rows:
            cells = row.cells
            usual = len(cells) == layout.width and cells[0].removeprefix("-")[:1] in _NUMBER_START
            if isinstance(row, OpenQuote):
                self._strays.open.append(Stray(row.line, cells[0], OPEN_QUOTE, short=True))
            elif (
                usual and row.line >= layout.first_line and cells[0] != first_name and not self.held
            ):
                self._kept.append(row)
            else:
                self._sort_out(row)
            if len(self._kept) >= self.builder.block_rows:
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
            if layout.width > 1 or row.line != layout.header_line:
                self._strays.expect_again(self._text(row))
            if row.line != layout.header_line and not is_rule(cells):
                self._strays.skip(ABOVE, row.line)
        elif cells[: used(cells)] == layout.header[: used(layout.header)]:
            self._strays.open.append(Stray(row.line, self._text(row), HEADER, rowlike=False))
        elif layout.is_remark(cells) or (layout.width > 1 and is_rule(cells)):
            self._strays.skip(REMARK, row.line)
        elif (fitted := layout.fit(row.cells)) is None:
            self._stray(row, cells, f"{len(cells)} cells, not {layout.width}")
        elif layout.is_prose([tidy(cell) for cell in fitted]):
            self._stray(row, cells, "words in place of numbers")
        elif self._could_be_footer(cells):
            self.held.append(Row(row.line, fitted))
        else:
            self._kept += [*self.held, Row(row.line, fitted)]
            self.held.clear()

    def _text(self, row: Row) -> str:
        return (self.separator or ",").join(row.cells)

    def _stray(self, row: Row, cells: list[str], problem: str) -> None:
        layout, footer = self.layout, self._could_be_footer(cells)
        readings = layout.resembles_data(cells) or layout.resembles_an_end(cells)
        readings |= self.separator != " " and any(map(is_number, cells))
        # Where no column holds numbers, any words could be a row.
        wordy = not any(column.is_numeric for column in layout.columns)
        rowlike = not footer and (readings or wordy or cells[0][:1] in _NUMBER_START)
        short = len(cells) < layout.width
        self._strays.open.append(Stray(row.line, self._text(row), problem, rowlike, short))

    def _could_be_footer(self, cells: list[str]) -> bool:
        """Words that would be out of place at the start of a row."""
        layout, first, word = self.layout, self.layout.columns[0], cells[0]
        if layout.width == 1 or not word or is_number(word):
            return False
        if suspects.TOTAL.fullmatch(word) and (first.is_numeric or not layout.fit(cells)):
            pairs = zip(cells[1:], layout.columns[1:], strict=False)
            labelled = any(not col.is_numeric and col.repeats and col.holds(c) for c, col in pairs)
            return first.cells.count(word) <= 1 and not labelled
        if layout.fit(cells):
            sentence = layout.width > 2 and " " in word and not first.holds(word)
            return used(cells) == 1 and (sentence or (first.is_numeric and not first.holds(word)))
        if first.holds(word) or 2 * sum(map(is_number, cells)) >= used(cells):
            return False
        sentence = " " in word if self.separator != " " else not layout.resembles_data(cells)
        return first.is_numeric or (sentence and (used(cells) == 1 or self.separator == " "))

    def _flush(self) -> None:
        self._ends = [*(self._ends or self._kept)[:1], *(self._kept or self._ends)[-1:]]
        self.builder.add_rows([row.line for row in self._kept], [row.cells for row in self._kept])
        self._kept.clear()

    def table(self, description: str, notes: Sequence[str] = (), unfinished: int = 0) -> Table:
        """`unfinished` is the last line's number, if the file stops before that line ends."""
        strays = self._strays
        for row in self.held:
            strays.skip(BELOW, row.line)
        if not self.builder.rows:
            strays.explain([0] * len(strays.open), 0, self.layout.header_line)
            strays.notes(0)
            raise NoRowsError(f"{self.source} has no rows")
        table, lines = self._whole_table(description)
        rows_above = np.searchsorted(lines, [stray.line for stray in strays.open])
        strays.explain(rows_above.tolist(), len(lines), self.layout.header_line)
        table = suspects.without(table, self._false_rows(table, lines, unfinished))
        for column in table.columns if self.separator and not self._is_later else ():
            if cell := suspects.bare_hex(column):
                raise InputError(
                    f"{self.source}: {called(column.name)} seems to be hex without 0x, such as "
                    f"{cell!r}, so 10 could be ten or sixteen. Print the values in decimal or "
                    'with 0x. If they are categories, end the column\'s name with "code".'
                )
        return replace(table, notes=[*notes, *strays.notes(len(table)), *table.notes])

    def _false_rows(self, table: Table, lines: Ints, unfinished: int) -> list[int]:
        """Hands them to the strays."""
        strays, usual, last = self._strays, self.layout.columns, len(table) - 1
        left, right = table.columns[0], table.columns[-1]
        start, end = tidy(self._ends[0].cells[0]), tidy(self._ends[-1].cells[-1])
        skipped: dict[int, str] = {last: BELOW} if suspects.is_total(table) else {}
        broken: dict[int, str] = {}
        if lines[last] == unfinished:
            if suspects.lacks_its_end(right, last, end, usual[-1]):
                skipped[last] = TORN
            elif suspects.may_lack_digits(right, last):
                broken[last] = f"the file stops at {end!r}; if that is whole, end the line"
        if lines[0] == 1 and self.separator and not self.layout.names:
            if suspects.lacks_its_start(left, start, usual[0]):
                skipped[0] = TORN
            elif suspects.may_lack_letters(left):
                broken[0] = f"{start!r} may be the end of a label; if it is whole, add a header"
        # A restart can cut a row short, and its banner can then follow on the same line.
        before_restart = (np.searchsorted(lines, strays.restarts[:_MOST_RESTARTS]) - 1).tolist()
        for row, certain in suspects.interrupted(right, before_restart).items():
            if certain:
                skipped[row] = TORN
            elif self.separator:
                broken[row] = f"{right.cell(row)[:40]!r} may be a label cut short by a restart"
        for row in before_restart:
            cell = right.cell(row)
            if not usual[-1].is_numeric and suspects.lacks_its_end(right, row, cell, usual[-1]):
                skipped[row] = TORN
        skipped |= dict.fromkeys(suspects.run_into(right, strays.ends_in_banner), RESTART)
        # In a file that is otherwise sound, such a word matters only if its column is used.
        words = suspects.words_among_numbers(table)
        garbled = any(suspects.GARBLED.fullmatch(word) for word, _ in words.values())
        if self._skip_broken or strays.show_damage or garbled:
            broken |= {row: problem for row, (_, problem) in words.items()}
        for row in broken.keys() - skipped.keys():
            strays.add_broken(int(lines[row]), broken[row])
        for row, why in skipped.items():
            strays.skip(why, int(lines[row]))
        return sorted({*skipped, *broken})

    def _whole_table(self, description: str) -> tuple[Table, Ints]:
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
        table = Table(
            self.source,
            [replace(column, name=name) for column, name in named],
            has_header=bool(self.layout.names),
            lines=lines,
            description=description,
            notes=[*filter(None, [self.layout.note]), *self.builder.notes],
            matrix=matrix,
            decimal_mark=self.builder.decimal_mark,
            blank_margin=0 if self.layout.names or self.separator == "|" else self._margin,
            empty_lines=[line for line in self._empty if line < lines[-1]],
        )
        return table, lines
