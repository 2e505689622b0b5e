"""The order of the rows in time."""

from datetime import UTC, datetime

import numpy as np

from teachuse.data.table import Column, Table, called
from teachuse.errors import InputError

_DATES = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y"]
_DATES += ["%d-%m-%Y", "%m-%d-%Y", "%Y-%m-%d", "%Y-%m", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"]
_DATES += ["%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", ""]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_PATTERNS = [None, *(f"{date}{clock}".strip() or None for date in _DATES for clock in _CLOCKS)]


def _parse(text: str, pattern: str | None) -> float:
    moment = datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _ranks(texts: list[str], patterns: list[str | None]) -> np.ndarray | None:
    """Each text's rank in time, if each fits one of the patterns."""
    times = []
    for text in texts:
        for pattern in patterns:
            try:
                times.append(_parse(text, pattern))
                break
            except ValueError:
                continue
        else:
            return None
    return np.unique(times, return_inverse=True)[1]


def is_time(text: str) -> bool:
    return _ranks([text], _PATTERNS) is not None


def time_order(table: Table, column: Column) -> np.ndarray:
    """A number for each row that grows with its time. The column holds numbers or dates."""
    if column.is_number.all():
        return column.numbers
    texts, which = column.spelled()
    if (iso := _ranks(texts, [None])) is not None:
        return iso[which]
    spellings = (
        [f"{date}{clock}".strip() for clock in _CLOCKS if date or clock] for date in _DATES
    )
    readings = [r for patterns in spellings if (r := _ranks(texts, [*patterns])) is not None]
    if not readings:
        odd = next((n for n, text in enumerate(texts) if not is_time(text)), 0)
        problem = f"{texts[odd]!r} is not a time like the others; write dates as 2024-01-31"
        raise table.error(int(np.argmax(which == odd)), column, problem)
    if any((reading != readings[0]).any() for reading in readings):
        # Rows that are in order under just one reading settle it.
        readings = [r for r in readings if (np.diff(r[which]) >= 0).all()]
        if len(readings) != 1:
            raise InputError(
                f"{table.source}, {called(column.name)}: dates such as {texts[0]} could have the "
                "day or the month first; write them as 2024-01-31"
            )
    return readings[0][which]
