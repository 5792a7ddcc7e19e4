"""The input table, as values that change with the time."""

from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from .ports import Port


class InputTable(NamedTuple):
    """Values that hold until the next row. A repeated time is a jump."""

    times: Sequence[float] = ()
    columns: Mapping[Port, Sequence[float]] = {}
    interpolate: bool = False
    """Whether continuous Reals are joined linearly instead."""
    logged: Collection[Port] = ()
    """The columns that are long records of a signal: evenly spaced, with a new value in most rows."""


class Column:
    """One input's value. Before the table's first row that is its start value."""

    def __init__(self, cells: Sequence[float], start: Any, *, is_linear: bool, is_logged: bool = False) -> None:
        self.cells, self.kind, self.is_linear, self.is_logged = cells, type(start), is_linear, is_logged
        self.value = self.mean = start
        """Now, and on average over the coming step."""
        self.slope = 0.0
        self.has_jumped = False
        """Whether a linear column has just got to its value by a jump."""


class Feed:
    """Moves the columns on. Its times count from the start of the run."""

    def __init__(self, times: Sequence[float], columns: dict[Port, Column], start: float, slack: float) -> None:
        self.times, self.columns, self.start, self.slack = times, columns, start, slack
        self._length, self._all = len(times), list(columns.values())
        self.linear = [column for column in columns.values() if column.is_linear]
        self.passed = 0
        self.last_time = -inf
        self.next_time = times[0] - start if len(times) else inf
        """That of the first row that has not been reached."""
        self.totals: list[Column] = []
        """A row that changes one of these counts, even if the next has the same time."""
        self.tied_at = -inf
        """When the table last stopped at such a row."""

    def move_to(self, now: float) -> None:
        """Set each column's value."""
        if now + self.slack >= self.next_time and now != self.tied_at:
            self._pass_rows(now)
            if not self.linear:
                return
            now = now if now > self.last_time + self.slack else self.last_time
        elif now > self.last_time + self.slack:
            for column in self.linear:
                column.has_jumped = False
        for column in self.linear:
            if column.slope:
                column.value = column.cells[self.passed - 1] + column.slope * (now - self.last_time)

    def skip_to(self, row: int) -> None:
        """Make this row the next."""
        self.passed, self.next_time = row, self.times[row] - self.start

    def pass_tie(self, now: float) -> bool:
        """Go on to the next row of this time, if the table has stopped before one."""
        if now != self.tied_at:
            return False
        self.tied_at = -inf
        self.move_to(now)
        return True

    def _pass_rows(self, now: float) -> None:
        first = row = self.passed
        while True:
            row += 1
            self.last_time = self.next_time
            self.next_time = later = self.times[row] - self.start if row < self._length else inf
            if later > now + self.slack:
                break
            if self._changes_a_total(row - 1):
                self.tied_at = now
                break
        self.passed = row
        for column in self._all:
            cell = column.cells[row - 1]
            if column.is_linear:
                column.has_jumped = cell != (column.cells[first] if first else column.value)
                span = self.next_time - self.last_time
                column.slope = (column.cells[row] - cell) / span if 0 < span < inf else 0.0
            column.value = column.kind(cell)

    def _changes_a_total(self, row: int) -> bool:
        return any(column.cells[row] != column.value for column in self.totals)

    def look_ahead(self, span: float) -> None:
        """Set each linear column's mean over the coming step, which crosses no row."""
        for column in self.linear:
            column.mean = column.value + column.slope * span / 2
