"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from teachuse.data.readers.archives import members
from teachuse.data.readers.grid import Grid
from teachuse.data.readers.layout import SAMPLE_ROWS, Row
from teachuse.data.readers.source import Options, Source
from teachuse.data.readers.values import as_text
from teachuse.data.table import Table, listed
from teachuse.errors import InputError, NoRowsError


def recognises(source: Source) -> bool:
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        return True
    return any(name.startswith("xl/") or name == "content.xml" for name in members(source))


def read(source: Source, options: Options) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.read()))
        names = book.sheet_names
        hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
        visible_first = sorted(names, key=hidden.__contains__)
        name, sheet = _first_table(source, book, _candidates(source, visible_first, options.sheet))
    except PasswordError:
        raise InputError(f"{source.name} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise source.damaged("spreadsheet") from error
    rows = _rows(sheet)
    sample = list(islice(rows, SAMPLE_ROWS))
    grid = Grid(source.name, sample, options, separator="")
    grid.add(chain(sample, rows))
    others = listed([other for other in names if other != name])
    notes = [f"read sheet {name!r}, not {others}"] if others and options.sheet is None else []
    return grid.table(f"spreadsheet, sheet {name!r}", notes)


def _candidates(source: Source, names: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    found = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if not found:
        raise InputError(f"{source.name} has no sheet {wanted!r}; its sheets are {listed(names)}")
    return found


def _first_table(source: Source, book: Any, names: list[str]) -> tuple[str, Any]:
    """A sheet of one column or one row is a cover or a note, unless there is no other."""
    slight = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.start is not None:
            if sheet.width > 1 and sheet.height > 1:
                return name, sheet
            slight.append((name, sheet))
    if not slight:
        raise NoRowsError(f"{source.name} has no rows")
    return slight[0]


def _rows(sheet: Any) -> Iterator[Row]:
    for line, values in enumerate(sheet.to_python(), sheet.start[0] + 1):
        if any(cells := [as_text(value) for value in values]):
            yield Row(line, cells)
