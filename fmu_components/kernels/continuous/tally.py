"""A rate with its integral."""

from itertools import pairwise
from math import inf

from ..profile import Point
from .curves import Row, fitted, mean_of
from .piece import TIME, VALUE, Piece
from .trace import Trace

INTEGRAL = 2
"""The channel after the value."""


class Tally(Trace, tag="tally", fields=""):
    """A trace that also keeps the integral of its value."""

    def put(self, time: float, near: float, value: float, *others: float) -> float:
        """Note the value at a time, and any further channels. Returns the integral up to then."""
        last = self.rewind(time, near)
        integral: float = last[INTEGRAL] + last[VALUE] * (time - last[TIME])
        self.add((time, value, integral, *others), near)
        if self.is_trial and value != last[VALUE]:
            rows = self.last.rows
            integral = last[INTEGRAL] + _area(rows, len(rows) - 2)
            rows[-1] = (time, value, integral, *others)
        return integral

    def confirm(self) -> None:
        """Keep the last row, and integrate the interval before it again, which now has points on both sides."""
        rows = self.last.rows
        if self.is_trial and len(rows) > 2 and rows[-3][VALUE] != rows[-2][VALUE]:
            gain = rows[-3][INTEGRAL] + _area(rows, len(rows) - 3) - rows[-2][INTEGRAL]
            rows[-2:] = [(*row[:INTEGRAL], row[INTEGRAL] + gain, *row[INTEGRAL + 1 :]) for row in rows[-2:]]
            if len(rows) - 2 < self.last.known:
                self.last.low = inf
        super().confirm()


def _area(rows: list[Row], index: int) -> float:
    before, after = rows[index], rows[index + 1]
    mean: float = before[VALUE] if before[VALUE] == after[VALUE] else mean_of(fitted(rows, index, VALUE))
    return mean * float(after[TIME] - before[TIME])


def with_integrals(points: list[Point]) -> list[Row]:
    """The rows for points up to time 0, at which the integral is 0."""
    points = [*points, (0.0, points[-1][1])] if points[-1][0] < 0.0 else points
    integrals = [0.0]
    for (later, after), (earlier, before) in pairwise(reversed(points)):
        integrals.append(integrals[-1] - (later - earlier) * (before + after) / 2)
    return [(*point, integral) for point, integral in zip(points, reversed(integrals))]


def integral_within(piece: Piece, share: float) -> float:
    """The integral at a share of a piece's interval, by Hermite's cubic."""
    before, after, rest = piece.before, piece.after, 1.0 - share
    width, rise = after[TIME] - before[TIME], after[INTEGRAL] - before[INTEGRAL]
    bend = rest * (before[VALUE] * width - rise) - share * (after[VALUE] * width - rise)
    return float(before[INTEGRAL] + share * (rise + rest * bend))
