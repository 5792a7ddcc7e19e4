"""The rows of a run, kept for drawing in bounded memory. Every point that is kept is one that was recorded."""

from math import ceil, log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..systems.results import Rows

_FEWEST_ROWS = 64


class Points(NamedTuple):
    """Values with their times: of one column, or of several side by side."""

    times: Rows
    values: Rows

    def thinned(self, start: float, spans: int) -> "Points":
        """Each column's lowest and highest, in each of up to so many spans of time from `start` on.

        A span is a power of two long, so a later, longer span is made of whole earlier ones.
        """
        times, values = (array.reshape(len(array), -1) for array in self)
        length = 2.0 ** ceil(log2((times[-1, 0] - start or 1) / spans))
        firsts = np.flatnonzero(np.diff((times[:, 0] - start) // length, prepend=-1))
        counts, rows = np.diff(firsts, append=len(times)), np.arange(len(times), dtype=np.int32)[:, None]

        def row_of(extreme: np.ufunc) -> NDArray[np.intp]:
            is_extreme = values == extreme.reduceat(values, firsts).repeat(counts, axis=0)
            return np.maximum(np.maximum.reduceat(is_extreme * rows, firsts), firsts[:, None])  # also if all are NaN

        chosen = np.sort(np.stack([row_of(np.fmin), row_of(np.fmax)], axis=1), axis=1).reshape(-1, values.shape[1])
        return Points(
            *(np.take_along_axis(each, chosen, 0).reshape(-1, *self.times.shape[1:]) for each in (times, values))
        )

    def outline(self, spans: int) -> "Points":
        """One column, thinned, but still from its first point to its last."""
        first, last = (Points(self.times[end], self.values[end]) for end in (slice(1), slice(-1, None)))
        return _joined(first, self.thinned(self.times[0], spans), last)


def _joined(*parts: Points) -> Points:
    """Those of one column, with none twice."""
    times, values = map(np.concatenate, zip(*parts))
    is_new = np.diff(times, prepend=-np.inf) > 0
    return Points(times[is_new], values[is_new])


class Envelope:
    """An observer. It keeps up to `limit` rows whole, and beyond that the lows and highs of neighbouring rows."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count = max(limit, _FEWEST_ROWS), 0
        self.first: Rows = np.empty(0)
        self.thinned: Points | None = None
        self.recent: list[Rows] = []
        """The rows that have not been thinned."""
        self.room = self.limit

    def __call__(self, rows: Rows) -> None:
        if not self.count:
            self.first = rows[:1].copy()
        self.count, self.room = self.count + len(rows), self.room - len(rows)
        self.recent.append(rows)
        if self.room < 0:
            self._thin()

    def _thin(self) -> None:
        rows = self._recent_rows()
        points = Points(np.broadcast_to(rows[:, :1], rows.shape), rows)
        if self.thinned:
            points = Points(*map(np.concatenate, zip(self.thinned, points)))
        self.thinned = points.thinned(self.first[0, 0], self.limit // 4)
        self.recent, self.room = [rows[-1:].copy()], self.limit // 2 - 4

    def _recent_rows(self) -> Rows:
        if len(self.recent) > 1:
            self.recent = [np.concatenate(self.recent)]
        return self.recent[0]

    def points(self, index: int) -> Points:
        """Those of a column, counted from 0 after the time."""
        first, recent = (Points(rows[:, 0], rows[:, index + 1]) for rows in (self.first, self._recent_rows()))
        if not self.thinned:
            return recent
        return _joined(first, Points(*(array[:, index + 1] for array in self.thinned)), recent)
