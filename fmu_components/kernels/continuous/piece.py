"""A stretch of an input that has no jump."""

from bisect import bisect_right
from math import inf
from operator import itemgetter

from ...core.stateful import Stateful
from .curves import Curve, Row, fitted

TIME, VALUE = 0, 1
"""The first channels of every row."""

NOISE = 1e-6
"""A change by this share of a signal's size is no jump and no pulse. Solvers probe their Jacobians with about 1e-8."""

UNSEEN = 1e-3
"""A solver is not trusted to notice a pulse of which its step shows less than this share."""

_SPARE_ROWS = 16
"""Kept before the oldest row that is needed, for the curves that start there."""


class Piece(Stateful, tag="piece", fields="rows first direction index seen pulse known low high before after curves"):
    """Rows that are read by interpolation. It remembers the interval that was sought last, with its curves."""

    def __init__(self, rows: list[Row], direction: float = 1.0) -> None:
        self.rows = rows
        self.first = self.before = self.after = rows[0]
        """`first` is kept even after `forget`. `before` and `after` are the rows at the ends of the interval."""
        self.direction = direction
        """Whether the axis along which it is read rises (1), falls (−1) or stands still (0)."""
        self.index = self.known = 0
        """The interval's first row, and how many rows its curves rest on."""
        self.seen = self.pulse = 0
        """The interval that the solver confirmed last, and the first row of a pulse that it has stepped over, or 0."""
        self.low, self.high = inf, -inf
        """The ends of the interval along the axis. Setting `low` to infinity makes `seek` find it afresh."""
        self.curves: dict[int, Curve] = {}

    def seek(self, position: float, axis: int = TIME) -> float:
        """Go to the interval with this position, or to the nearest. Returns the share of it that comes before."""
        if not self.low <= position <= self.high:
            self._go_to(self._count_before(position, axis) - 1, axis)
            position = self.low if position < self.low else self.high if position > self.high else position
        start: float = self.before[axis]
        width: float = self.after[axis] - start
        return (position - start) / width if width else 1.0

    def _count_before(self, position: float, axis: int) -> int:
        if axis and self.direction < 0.0:
            return bisect_right(self.rows, -position, key=lambda row: -row[axis])
        return bisect_right(self.rows, position, key=itemgetter(axis))

    def _go_to(self, index: int, axis: int) -> None:
        rows = self.rows
        last = len(rows) - 1
        if index >= last:
            index = last - 1
        if index < 0:
            index = 0
        self.index, self.before, self.after = index, rows[index], rows[index + 1 if last else 0]
        start, end = self.before[axis], self.after[axis]
        self.low, self.high = (start, end) if start <= end else (end, start)
        self.known = last if index + 2 <= last else last + 1  # the last row may be a trial
        self.curves = {}
        if abs(index - self.seen) > 2 and self.seen < last:  # a shorter way has no room for a pulse
            self._look_for_pulse()

    def _look_for_pulse(self) -> None:
        """Set `pulse` if the solver has stepped over one. After a long level output, its steps are long enough to."""
        way = range(self.seen, self.index + 2) if self.seen < self.index else range(self.seen + 1, self.index - 1, -1)
        level = self.rows[way[0]][VALUE]
        departures = [abs(self.rows[index][VALUE] - level) for index in way]
        least = UNSEEN * max(departures)
        if max(departures[1], departures[-2], departures[-1]) < least > UNSEEN * NOISE * abs(level):
            self.pulse = next(index for index, departure in zip(way, departures) if departure >= least) - way.step

    def curve(self, channel: int) -> Curve:
        """The curve of a channel over the interval, as a function of time."""
        if channel not in self.curves:
            is_single = self.before is self.after
            level = (self.before[channel], 0.0, 0.0, 0.0, 0.0)
            self.curves[channel] = level if is_single else fitted(self.rows, self.index, channel, TIME, self.known)
        return self.curves[channel]

    def value(self, share: float) -> float:
        """The value at a share of the interval."""
        a, b, c, d, e = self.curves.get(VALUE) or self.curve(VALUE)  # `value_at`, written out to save a call
        return a + share * (b + share * (c + share * (d + share * e)))

    def forget(self, position: float, axis: int = TIME) -> None:
        """Drop the rows that come before a position."""
        if (count := self._count_before(position, axis) - _SPARE_ROWS) > 0:
            del self.rows[:count]
            self.index, self.seen, self.known = self.index - count, max(0, self.seen - count), self.known - count
            if self.index < 0:
                self.low = inf
