"""Scaling that training did outside the network, such as dividing pixels by 255."""

from collections.abc import Sequence

import numpy as np

from teachuse.errors import InputError
from teachuse.interface.fixed import Floats
from teachuse.jobs.importing.dense import Dense
from teachuse.tables.table import Table

Numbers = str | float | Sequence[float]
# By how much the winning score leads, in a typical row. Training leaves about 1 to 10.
ABSURD_LEAD, JUDGED_ROWS = 100, 1_000


def normalised(net: Dense, table: Table, mean: Numbers | None, std: Numbers | None) -> Dense:
    """The net that takes the table's own values, where this one took (value - mean) / std."""
    colours = table.image[2] if table.image and net.inputs % table.image[2] == 0 else 1
    means = _for_each_input("--mean", 0 if mean is None else mean, net.inputs, colours)
    deviations = _for_each_input("--std", 1 if std is None else std, net.inputs, colours)
    if (deviations <= 0).any():
        raise InputError("--std should be above 0; for a column that never changes, give 1")
    return net.behind(1 / deviations, -means / deviations)


def check_pixel_scale(net: Dense, rows: Floats) -> None:
    """A net that was trained on pixels from 0 to 1 often answers well on bytes, but its scores
    are then so large that it can learn nothing more.
    """
    rows = rows[:: 1 + len(rows) // JUDGED_ROWS]
    if not np.array_equal(rows, np.clip(np.round(rows), 0, 255)):
        return
    scores = np.sort(net.of(rows), axis=1)
    leads = np.abs(scores) if net.outputs == 1 else scores[:, -1] - scores[:, -2]
    if (lead := np.median(leads)) > ABSURD_LEAD:
        raise InputError(
            f"on these bytes the winning score leads by about {lead:,.0f}, so training seems to "
            "have scaled them. Give --std 255 if it took them from 0 to 1, or --mean and --std "
            "in the table's units if it normalised them, or --std 1 if it did neither."
        )


def _for_each_input(flag: str, given: Numbers, inputs: int, colours: int) -> Floats:
    try:
        numbers = np.array(given.split(",") if isinstance(given, str) else given, float).ravel()
    except (TypeError, ValueError):
        numbers = np.array([])
    if len(numbers) not in (1, colours, inputs) or not np.isfinite(numbers).all():
        each = f"{colours} colours or " * (colours > 1)
        raise InputError(f"{flag} should be a number, or one for each of {each}{inputs} inputs")
    return np.tile(numbers, inputs // len(numbers))
