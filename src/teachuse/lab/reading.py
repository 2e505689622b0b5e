"""What the page shows of a file before it is learned."""

from pathlib import Path
from typing import Any

from teachuse.errors import InputError, worded
from teachuse.interface.options import READING
from teachuse.tables.clocks import CLOCK, clocks_among
from teachuse.tables.read import read_table
from teachuse.tables.readers import images, spreadsheet
from teachuse.tables.readers.text import TextSource
from teachuse.tables.table import counted
from teachuse.tasks.target_column import plainer_label

PREVIEW_ROWS, PREVIEW_COLUMNS, LISTED_COLUMNS = 5, 12, 2_000


def sheets_of(path: Path) -> list[str]:
    if path.is_dir() or not spreadsheet.recognises(source := TextSource(path)):
        return []
    return spreadsheet.sheet_names(source)


def preview(path: Path, asked: dict[str, Any]) -> dict[str, Any]:
    if path.is_file() and images.recognises(TextSource(path)):
        raise InputError(
            f"{path} is one picture, not a table of examples. To learn pictures, choose a folder "
            "that has a subfolder for each class."
        )
    table = read_table(path, **{name: asked[name] for name in READING if name in asked})
    found = None if table.targets else plainer_label(table, table.columns, ("labels",))
    recognised = found and table.columns.index(found) + 1
    named = {recognised, len(table.columns), *(n + 1 for n in table.targets)}
    listed = [
        (n, name) for n, name in enumerate(table.names, 1) if n < LISTED_COLUMNS or n in named
    ]
    shown = table.columns[: PREVIEW_COLUMNS - 1] + table.columns[PREVIEW_COLUMNS - 1 :][-1:]
    size = f"{counted(len(table), 'row')} of {counted(len(table.columns), 'column')}"
    if table.sounds or table.image:
        size = counted(len(table), "recording" if table.sounds else "picture")
    return {
        "about": f"{path.name}: {size} ({table.description})",
        "notes": [worded(note) for note in table.notes],
        "columns": listed,
        "recognised": recognised,
        "declared": [table.names[n] for n in table.targets],
        "is_recording": bool(table.sounds or CLOCK in clocks_among(table, set()).values()),
        "header": [column.name for column in shown],
        "rows": [[c.cell(row) for c in shown] for row in range(min(len(table), PREVIEW_ROWS))],
    }
