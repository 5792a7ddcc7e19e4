"""The rows of a run, kept for drawing in bounded memory. Every point that is kept is one that was recorded."""

from typing import NamedTuple

import numpy as np

from ..systems.results import Rows

_FIRST_GROUP = 8
_FEWEST_ROWS = 64


class Points(NamedTuple):
    """Values with their times: of one column, or of several side by side."""

    times: Rows
    values: Rows

    def thinned(self, group: int) -> "Points":
        """Of each `group` of rows, every column's lowest and highest. The rows that are left over stay."""
        whole = len(self.values) // group * group
        groups = self.values[:whole].reshape(-1, group, *self.values.shape[1:])
        chosen = np.sort(np.stack([groups.argmin(axis=1), groups.argmax(axis=1)], axis=1), axis=1)

        def pick(array: Rows) -> Rows:
            picked = np.take_along_axis(array[:whole].reshape(groups.shape), chosen, axis=1)
            return np.concatenate([picked.reshape(-1, *array.shape[1:]), array[whole:]])

        return Points(pick(self.times), pick(self.values))

    def outline(self, group: int) -> "Points":
        """One column, thinned, but still from its first point to its last."""
        inner = Points(self.times[1:-1], self.values[1:-1]).thinned(group)
        times, values = (np.concatenate([whole[:1], part, whole[-1:]]) for whole, part in zip(self, inner))
        is_new = np.diff(times, prepend=-np.inf) > 0
        return Points(times[is_new], values[is_new])


class Envelope:
    """An observer. It keeps up to `limit` rows whole, and beyond that the lows and highs of neighbouring rows."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count, self.group = max(limit, _FEWEST_ROWS), 0, _FIRST_GROUP
        self.thinned: Points | None = None
        self.first: Rows = np.empty(0)
        self.recent: list[Rows] = []
        """The rows that have not been thinned."""
        self.recent_count = 0

    def __call__(self, rows: Rows) -> None:
        if not self.count:
            self.first = rows[0].copy()
        self.count += len(rows)
        self.recent.append(rows)
        self.recent_count += len(rows)
        if self.recent_count > (self.limit // 2 if self.thinned else self.limit):
            self._thin()

    def _thin(self) -> None:
        rows = self._recent_rows()
        older, self.recent, self.recent_count = rows[:-1], [rows[-1:].copy()], 1
        # Where a group is longer than these rows, they are one.
        group = min(self.group, len(older))
        points = Points(np.broadcast_to(older[:, :1], older.shape), older).thinned(group)
        if self.thinned:
            points = Points(*map(np.concatenate, zip(self.thinned, points)))
        while len(points.values) > self.limit // 2:
            points, self.group = points.thinned(4), 2 * self.group
        self.thinned = points

    def _recent_rows(self) -> Rows:
        if len(self.recent) > 1:
            self.recent = [np.concatenate(self.recent)]
        return self.recent[0]

    def points(self, index: int) -> Points:
        """Those of a column, counted from 0 after the time."""
        rows, column = self._recent_rows(), index + 1
        if not self.thinned:
            return Points(rows[:, 0], rows[:, column])
        times = np.concatenate([self.first[:1], self.thinned.times[:, column], rows[:, 0]])
        values = np.concatenate([self.first[column : column + 1], self.thinned.values[:, column], rows[:, column]])
        is_new = np.diff(times, prepend=-np.inf) > 0
        return Points(times[is_new], values[is_new])
