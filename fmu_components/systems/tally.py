"""Statistics over the time of a run."""

from collections.abc import Sequence

import numpy as np

from .results import Rows

STATISTICS = ("last", "mean", "min", "max")


class Tally:
    """Each column's `STATISTICS` from a time on. Between rows it `is_held`, or else moves in a line."""

    def __init__(self, is_held: Sequence[bool], since: float | None = None) -> None:
        self.lean = np.array([0.0, *(0.0 if held else 0.5 for held in is_held)])
        self.since = since
        self.last: Rows = np.empty(0)
        self.first: float | None = None

    def __call__(self, rows: Rows) -> None:
        joined = np.vstack([self.last, rows]) if self.last.size else rows
        self.last = rows[-1].copy()
        if self.first is None:
            if self.since is not None and self.last[0] < self.since:
                return
            joined = self._from(self.since, joined) if self.since is not None and joined[0, 0] < self.since else joined
            self.first, self.lowest, self.highest, self.area = joined[0, 0], joined[0], joined[0], 0 * self.lean
        self.area += np.diff(joined[:, 0]) @ (joined[:-1] + self.lean * np.diff(joined, axis=0))
        self.lowest, self.highest = np.minimum(self.lowest, joined.min(0)), np.maximum(self.highest, joined.max(0))

    def _from(self, time: float, rows: Rows) -> Rows:
        after = int(np.searchsorted(rows[:, 0], time, "right"))
        before, rest = rows[after - 1], rows[after:]
        share = (time - before[0]) / (rest[0, 0] - before[0]) if len(rest) else 0.0
        first = before + 2 * self.lean * share * ((rest[0] if len(rest) else before) - before)
        return np.vstack([[time, *first[1:]], rest])

    def values(self) -> dict[str, list[float]]:
        """For each statistic, that of each column after the time."""
        if self.first is None or self.first == self.last[0]:
            return {name: self.last[1:].tolist() for name in STATISTICS}
        found = (self.last, self.area / (self.last[0] - self.first), self.lowest, self.highest)
        return {name: row[1:].tolist() for name, row in zip(STATISTICS, found)}
