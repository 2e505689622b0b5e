"""Reading a table from a CSV file."""

import csv
import io
from pathlib import Path

import numpy as np

from teachuse.data.table import NO_WORD, Column, Table, unnamed
from teachuse.errors import InputError, NoRowsError
from teachuse.files import PathLike, read_file


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _column(name: str, cells: list[str]) -> Column:
    numbers = np.array([_number(cell) for cell in cells])
    words = sorted({c for c, number in zip(cells, numbers, strict=True) if c and np.isnan(number)})
    index = {word: n for n, word in enumerate(words)}
    word_at = np.array([index.get(cell, NO_WORD) for cell in cells]) if words else None
    return Column(name, numbers, words, word_at)


def read_table(source: PathLike | Table) -> Table:
    if isinstance(source, Table):
        return source
    text = read_file(Path(source)).decode("utf-8-sig", errors="replace")
    reader = csv.reader(io.StringIO(text, newline=""))
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    for line, row in rows:
        if len(row) != len(rows[0][1]):
            raise InputError(f"{source}, line {line}: {len(row)} cells, not {len(rows[0][1])}")
    has_header = bool(rows) and all(np.isnan(_number(cell)) for cell in rows[0][1])
    if len(rows) <= has_header:
        raise NoRowsError(f"{source} has no rows")
    names = rows[0][1] if has_header else [unnamed(n) for n in range(len(rows[0][1]))]
    body = rows[has_header:]
    columns = [_column(name, [row[n] for _, row in body]) for n, name in enumerate(names)]
    return Table(str(source), columns, has_header, np.array([line for line, _ in body]), "CSV")
