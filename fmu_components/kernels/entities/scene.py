"""Where entities are shown."""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from math import dist

from ...core.stateful import Stateful
from ..profile import Point, Profile

GONE, IN_LINE, ON_PATH, AT_POINT = range(4)

Move = tuple[float, int, int, float, float]
"""Time, id and place; then on the path the share covered and its rate of change, or at a point the point's index."""


def path_distances(path: Sequence[Point]) -> list[float]:
    """How far along the path each point is. The last is the path's length."""
    return list(accumulate((dist(a, b) for a, b in pairwise(path)), initial=0.0))


class Scene(Stateful, tag="scene", fields="points length axes wait_at_points spots free_spots journal"):
    """Entities cover a path during their delay, or each waits at the first free point of it."""

    unsaved = ("timings",)

    def __init__(self, path: Sequence[Point], *, wait_at_points: bool, keep_journal: bool = False) -> None:
        self.points = [(float(x), float(y)) for x, y in path] or [(0.0, 0.0)]
        distances = path_distances(self.points)
        self.length = distances[-1]
        self.axes = [Profile(list(zip(distances, axis))) for axis in zip(*self.points)]
        self.wait_at_points = wait_at_points
        self.spots: dict[int, int] = {}
        self.free_spots: list[int] = []
        self.journal: list[Move] | None = [] if keep_journal else None
        self.timings: list[float] | None = None
        """Gets the arguments of `move`, one after the other: when each delay begins or is changed, and to what."""

    def line_up(self, id: int, time: float) -> None:
        """Hear that an entity has joined the line."""
        if self.journal is not None:
            self.journal.append((time, id, IN_LINE, 0.0, 0.0))

    def move(self, id: int, time: float, progress: float, remaining: float) -> None:
        """Hear that a delay has begun, or has been changed."""
        if self.timings is not None:
            self.timings += id, time, progress, remaining
        if not self.wait_at_points:
            if self.journal is not None:
                self.journal.append((time, id, ON_PATH, progress, (1 - progress) / remaining if remaining else 0.0))
        elif id not in self.spots:
            self.spots[id] = heappop(self.free_spots) if self.free_spots else len(self.spots)
            if self.journal is not None:
                self.journal.append((time, id, AT_POINT, self.spots[id] % len(self.points), 0.0))

    def leave(self, id: int, time: float) -> None:
        """Hear that an entity has gone."""
        if id in self.spots:
            heappush(self.free_spots, self.spots.pop(id))
        if self.journal is not None:
            self.journal.append((time, id, GONE, 0.0, 0.0))

    def position(self, id: int, progress: float) -> Point:
        """Where an entity is, with this share of its delay behind it."""
        if id in self.spots:
            return self.points[self.spots[id] % len(self.points)]
        x, y = (axis.at(progress * self.length) for axis in self.axes)
        return x, y
