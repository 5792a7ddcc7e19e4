"""Tables that leave out the days on which nothing flowed, as exports of orders and sales do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.clock import NEGLIGIBLE
from ..core.errors import InputError
from ..core.units import Unit
from .table import Table

_DAY, _HOUR = 86400.0, 3600.0
_FEWEST_ROWS = 5
"""A shorter table is a plan that someone has typed."""
_SKIPPED = 1.5
"""A gap of this many times the shortest is no difference between months."""


def refuse_unclear_gaps(table: Table, column: int, unit: Unit | None) -> None:
    """A flow that is never 0 may be meant to go on through a gap, or to pause."""
    is_export = table.is_picked or (
        len(table.times) >= _FEWEST_ROWS and (table.dates or table.labels or not table.is_strict)
    )
    if not is_export or not table.numbers(column).all():
        return
    if table.dates:
        counts, slack = table.times / _DAY, _HOUR / _DAY  # for daylight saving time
    elif unit and unit.to_base.factor < _DAY:  # a logger's, whose gaps are lost samples
        return
    else:
        counts, slack = table.times, 0.0
    whole = np.round(counts)
    steps = np.diff(np.unique(whole))
    if not len(steps) or np.abs(counts - whole).max() > slack + NEGLIGIBLE:
        return
    for (row,) in np.argwhere((np.diff(whole) > _SKIPPED * steps.min()) & table.goes_on())[:1]:
        raise InputError(
            f"{table.name}: there is a gap after {table.sheet.place(row, table.time_column)}, and "
            f"{table.heading(column)!r} is never 0. If nothing flows in the gaps, say how long a row lasts, "
            "as in --row-length 1. If each flow goes on until the next row, give --row-length inf"
        )


class Pauses:
    """The table's rows, and one more wherever a flow ends before its lane's next row."""

    def __init__(self, table: Table, times: NDArray[np.float64], row_length: float | None) -> None:
        self.times, self.lanes, self._rows = times, table.lanes, None
        if row_length and row_length < np.inf:
            following = np.where(np.append(table.goes_on(), False), np.roll(times, -1), np.inf)
            has_pause = following - times > row_length * (1 + 1e-6)
            self._rows = rows = np.repeat(np.arange(len(times)), 1 + has_pause)
            self._is_added = np.append(False, rows[1:] == rows[:-1])
            self.times, self.lanes = times[rows] + row_length * self._is_added, table.lanes[rows]

    def cells(self, cells: NDArray[Any], *, is_flow: bool) -> NDArray[Any]:
        """A column for those rows. Anything but a flow keeps its value."""
        if self._rows is None:
            return cells
        return np.where(self._is_added & is_flow, 0, cells[self._rows]).astype(cells.dtype)
