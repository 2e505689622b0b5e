"""CSV and its relatives: cells between commas, semicolons, tabs, bars or spaces."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np

from teachuse.data.readers.columns import tidy
from teachuse.data.readers.dialect import SPACES, Dialect, declared, sniff
from teachuse.data.readers.grid import Grid
from teachuse.data.readers.layout import SAMPLE_ROWS, Row, used
from teachuse.data.readers.source import Options
from teachuse.data.readers.text import TextSource
from teachuse.data.table import Table

_SAMPLE_CHARACTERS = 1 << 19
_FOOTER_LINES = 1_000
_SWAP_MARKS = str.maketrans(",.", ".,")


def _first_rows(source: TextSource, lines: Iterator[str]) -> tuple[Dialect, list[Row]]:
    """The file's dialect and its first rows. `lines` is left at the row after them."""
    _ = source.start  # refuses what is not text
    head: list[str] = []
    size = count = 0
    for line in lines:
        head.append(line)
        if line.strip() and line[0] not in "#%":
            size, count = size + len(line), count + 1
        if (
            count >= SAMPLE_ROWS
            or len(head) > 50 * SAMPLE_ROWS
            or (size > _SAMPLE_CHARACTERS and count > 12)
        ):
            break
    if head and (dialect := declared(head[0])):
        head[0] = "\n"
    else:
        dialect = sniff(head)
    return dialect, list(_rows(source, dialect, head, lines, 1))


def _rows(
    source: TextSource, dialect: Dialect, block: list[str], rest: Iterator[str], first: int
) -> Iterator[Row]:
    """The rows that begin in `block`; the last may reach into `rest`."""
    for row in dialect.rows(source, chain(block, rest), first):
        yield row
        if row.line + row.span >= first + len(block):
            return


def read_rows(path: Path) -> list[Row]:
    """Every row that is neither blank nor a # comment, as text."""
    source = TextSource(path)
    with closing(source.lines()) as lines:
        dialect, rows = _first_rows(source, lines)
        rows += dialect.rows(source, lines, rows[-1].line + rows[-1].span) if rows else []
    tidied = [Row(line, [tidy(cell) for cell in cells[: used(cells)]]) for line, cells, _ in rows]
    return [row for row in tidied if row.cells and not row.cells[0].startswith("#")]


def read(source: TextSource, options: Options) -> Table:
    with closing(source.lines()) as lines:
        dialect, sample = _first_rows(source, lines)
        grid = Grid(source.name, sample, options, dialect.separator)
        size, at = grid.builder.block_rows, sample[-1].line + sample[-1].span
        block, start = list(islice(lines, size)), sample
        while block or start:
            # The first block shows what each column holds, and the last may end in a footer.
            quick = size - 1 if len(block) == size else len(block) - _FOOTER_LINES
            if not start and quick > 0 and _add_quickly(grid, dialect, block[:quick], at):
                block, at = block[quick:], at + quick
            else:
                rows = start + list(_rows(source, dialect, block, lines, at) if block else ())
                grid.add(rows)
                block, start, at = [], [], rows[-1].line + rows[-1].span
            block += islice(lines, size - len(block))
    return grid.table(dialect.name, source.notes)


def _add_quickly(grid: Grid, dialect: Dialect, block: list[str], first: int) -> bool:
    """Let NumPy split and convert a block, unless anything in it needs a closer look."""
    commas = grid.builder.shows_commas and dialect.separator != ","
    plain, text = grid.builder.plain_columns("," if commas else "."), "".join(block)
    if grid.held or not any(plain) or "#" in text or text.isspace():
        return False
    if '"' in text and (block[-1].count('"') % 2 or ' "' in text):
        return False
    if dialect.runs and dialect != SPACES:
        block = [dialect.prepared(line) for line in block]
    elif dialect != SPACES and block[0].count(dialect.separator) == len(plain):
        block = [line.rstrip(" \n").removesuffix(dialect.separator) for line in block]
    if commas:  # NumPy knows only the point; text is changed back below
        block, text = [line.translate(_SWAP_MARKS) for line in block], text.translate(_SWAP_MARKS)
    # A run of plain columns is one field, which keeps wide tables quick.
    runs = [(is_plain, len(list(run))) for is_plain, run in groupby(plain)]
    number = float if any(sign in text for sign in ".eEnN") else np.int64  # twice as quick
    fields = np.dtype([("", number if is_plain else object, (count,)) for is_plain, count in runs])
    separator = None if dialect == SPACES else dialect.separator
    try:
        rows = np.loadtxt(block, fields, comments=None, delimiter=separator, quotechar='"', ndmin=1)
    except ValueError:
        return False
    numbers, texts, at = np.zeros((len(plain), len(rows))), {}, 0
    for n, (is_plain, count) in enumerate(runs):
        if is_plain:
            numbers[at : at + count] = rows[f"f{n}"].T
        else:
            texts.update(enumerate(rows[f"f{n}"].T.tolist(), at))
        at += count
    if commas:
        for n, cells in texts.items():
            texts[n] = [cell.translate(_SWAP_MARKS) for cell in cells]
    if len(rows) != len(block) or not np.isfinite(numbers).all():
        return False
    grid.builder.add_mixed(np.arange(first, first + len(block)), numbers, texts)
    return True
