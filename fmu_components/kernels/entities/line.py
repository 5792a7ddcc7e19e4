"""Entities waiting their turn."""

from collections import OrderedDict
from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Any

from ...core.stateful import Stateful

Entry = tuple[float, float, Any]
"""The time since which an entity waits, the time at which it was created, and the entity."""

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

    def order(self) -> list[int]:
        """The ids, in the order in which they would leave."""
        return list(reversed(self.entries) if self.newest_first else self.entries)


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

    def order(self) -> list[int]:
        return [id for _, _, id in sorted(self.ranks.values())]


def line_for(discipline: int) -> Line:
    """An empty line that keeps this discipline."""
    if Discipline(discipline) == Discipline.Priority:
        return PriorityLine()
    return Line(newest_first=discipline == Discipline.LIFO)


def own_priority(entity: Any) -> float:
    """The default priority."""
    return float(entity.priority)
