"""Entities waiting their turn."""

from collections import OrderedDict, deque
from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Any

from ...core.stateful import Stateful

Entry = tuple[float, float, Any]
"""The time since which an entity waits, the time at which it was created, and the entity."""

Row = tuple[int, float, float, Any]
"""An id, and the rest of an entry."""

SPARE_ENTRIES = 64
"""A heap is rebuilt once half of it is stale, and this many more, so that a small one is not rebuilt all the time."""


class Discipline(IntEnum):
    FIFO = 1
    LIFO = 2
    Priority = 3


class Line(Stateful, tag="line", fields="newest_first entries"):
    """First in, first out; or last in, first out. `entries` is by id, from the oldest to the newest."""

    def __init__(self, *, newest_first: bool = False) -> None:
        self.newest_first = newest_first
        self.entries: OrderedDict[int, Entry] = OrderedDict()

    def push(self, id: int, entry: Entry, priority: float = 0.0) -> None:
        self.entries[id] = entry

    def first(self) -> int:
        """The id of the next in turn."""
        return next(reversed(self.entries) if self.newest_first else iter(self.entries))

    def last(self) -> int:
        """The id of the last in turn."""
        return next(iter(self.entries) if self.newest_first else reversed(self.entries))

    def priority(self, id: int) -> float:
        return 0.0

    def remove(self, id: int) -> Entry:
        return self.entries.pop(id)

    def pop(self) -> Row:
        """Take out the next in turn."""
        return (id := self.first(), *self.remove(id))

    def head(self) -> Row:
        """The next in turn."""
        return (id := self.first(), *self.entries[id])

    def rows(self) -> list[Row]:
        """All, in the order in which they would leave."""
        return [(id, *self.entries[id]) for id in self._order()]

    def _order(self) -> list[int]:
        return list(reversed(self.entries) if self.newest_first else self.entries)


class QuickLine(Stateful, tag="quick line", fields="entries"):
    """First in, first out, in half the time of a `Line`. It cannot find an entity by its id."""

    def __init__(self) -> None:
        self.entries: deque[Row] = deque()

    def priority(self, id: int) -> float:
        return 0.0

    def pop(self) -> Row:
        return self.entries.popleft()

    def head(self) -> Row:
        return self.entries[0]

    def rows(self) -> list[Row]:
        return list(self.entries)

    def indexed(self) -> Line:
        """The same entities, in a line that can."""
        line = Line()
        line.entries.update((row[0], row[1:]) for row in self.entries)
        return line


class PriorityLine(Line, tag="priority line", fields="pushed ranks front back"):
    """The highest priority first, and of equal ones the oldest. Removed entities stay in the heaps for a while."""

    def __init__(self) -> None:
        super().__init__()
        self.pushed = 0
        self.ranks: dict[int, tuple[float, int, int]] = {}
        self.front: list[tuple[float, int, int]] = []
        self.back: list[tuple[float, int, int]] = []

    def push(self, id: int, entry: Entry, priority: float = 0.0) -> None:
        if len(self.front) + len(self.back) > 2 * (2 * len(self.entries) + SPARE_ENTRIES):
            self.front = list(self.ranks.values())
            self.back = [(-rank, -turn, id) for rank, turn, id in self.front]
            heapify(self.front)
            heapify(self.back)
        self.pushed += 1
        self.entries[id] = entry
        self.ranks[id] = rank = (-priority, self.pushed, id)
        heappush(self.front, rank)
        heappush(self.back, (priority, -self.pushed, id))

    def first(self) -> int:
        return self._top(self.front)

    def last(self) -> int:
        return self._top(self.back)

    def _top(self, heap: list[tuple[float, int, int]]) -> int:
        while True:
            _, turn, id = heap[0]
            if id in self.ranks and self.ranks[id][1] == abs(turn):
                return id
            heappop(heap)

    def priority(self, id: int) -> float:
        return -self.ranks[id][0]

    def remove(self, id: int) -> Entry:
        del self.ranks[id]
        return self.entries.pop(id)

    def _order(self) -> list[int]:
        return [id for _, _, id in sorted(self.ranks.values())]


def line_for(discipline: int) -> Line:
    """An empty line that keeps this discipline."""
    if Discipline(discipline) == Discipline.Priority:
        return PriorityLine()
    return Line(newest_first=discipline == Discipline.LIFO)


def own_priority(entity: Any) -> float:
    """The default priority."""
    return float(entity.priority)
