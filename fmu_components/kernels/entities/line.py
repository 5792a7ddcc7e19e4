"""Entities waiting their turn."""

from collections import OrderedDict
from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Any

from ...core.stateful import Stateful

Entry = tuple[float, Any]
"""The time since which an entity waits, and the entity."""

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

    def push(self, id: int, since: float, entity: Any, priority: float = 0.0) -> None:
        self.entries[id] = (since, entity)

    def pop_first(self) -> tuple[int, Entry]:
        return self.entries.popitem(self.newest_first)

    def pop_last(self) -> tuple[int, Entry]:
        return self.entries.popitem(not self.newest_first)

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

    def push(self, id: int, since: float, entity: Any, priority: float = 0.0) -> None:
        if len(self.front) + len(self.back) > 2 * (2 * len(self.entries) + SPARE_ENTRIES):
            self.front = list(self.ranks.values())
            self.back = [(-rank, -turn, id) for rank, turn, id in self.front]
            heapify(self.front)
            heapify(self.back)
        self.pushed += 1
        self.entries[id] = (since, entity)
        self.ranks[id] = rank = (-priority, self.pushed, id)
        heappush(self.front, rank)
        heappush(self.back, (priority, -self.pushed, id))

    def pop_first(self) -> tuple[int, Entry]:
        return self._pop(self.front)

    def pop_last(self) -> tuple[int, Entry]:
        return self._pop(self.back)

    def _pop(self, heap: list[tuple[float, int, int]]) -> tuple[int, Entry]:
        while True:
            _, turn, id = heappop(heap)
            if id in self.ranks and self.ranks[id][1] == abs(turn):
                return id, self.remove(id)

    def remove(self, id: int) -> Entry:
        del self.ranks[id]
        return self.entries.pop(id)

    def order(self) -> list[int]:
        return [id for _, _, id in sorted(self.ranks.values())]
