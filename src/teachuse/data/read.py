"""Reading a table from whatever file or folder the user has."""

import os
from collections.abc import Sequence
from pathlib import Path

from teachuse.data.readers import (
    arff,
    delimited,
    foreign,
    idx,
    images,
    logisim,
    numpy_files,
    pla,
    spreadsheet,
)
from teachuse.data.readers.source import Options
from teachuse.data.readers.text import TextSource
from teachuse.data.table import Table
from teachuse.files import PathLike

# Each has `recognises(source)` and `read(source, options)`. The first to recognise a file reads it.
FORMATS = (idx, numpy_files, spreadsheet, images, foreign, arff, pla, logisim)


def read_table(
    source: PathLike | Table,
    *,
    header: bool | None = None,
    sheet: str | None = None,
    like: Sequence[str] | None = None,
    image: tuple[int, int, int] | None = None,
) -> Table:
    """Read a file or folder; docs/files.md lists the formats.

    `header` says whether the first row holds names, and `sheet` which sheet of a workbook to read.
    For rows that go with an earlier table, `like` is that table's column names, and `image` the
    height, width and channels that pictures are brought to.
    """
    if isinstance(source, Table):
        return source
    path, options = Path(source), Options(header, sheet, like, image)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        return (idx if idx.recognises_folder(path) else images).read_folder(path, options)
    file = TextSource(path)
    reader = next((format for format in FORMATS if format.recognises(file)), delimited)
    return reader.read(file, options)
