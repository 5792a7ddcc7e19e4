"""Entities waiting their turn."""

from collections import OrderedDict, deque
from enum import IntEnum
from heapq import heapify, heappop, heappush
from typing import Any

from ...core.stateful import Stateful

Row = tuple[int, float, float, Any]
"""An entity's id, the time since which it waits, the time at which it was created, and the entity."""

Rank = tuple[float, float]
"""An entity's priority, negated, and the time since which it waits. The lowest is first."""

SPARE_ENTRIES = 64
"""A heap is rebuilt once half of it is stale, and this many more, so that a small one is not rebuilt all the time."""


class Discipline(IntEnum):
    """Who is next: the oldest, the newest, or the one of the highest priority."""

    FIFO = 1
    LIFO = 2
    Priority = 3


class Line(Stateful, tag="line", fields="newest_first entries"):
    """First in, first out; or last in, first out. `entries` is by id, from the oldest to the newest."""

    def __init__(self, *, newest_first: bool = False) -> None:
        self.newest_first = newest_first
        self.entries: OrderedDict[int, Row] = OrderedDict()

    def push(self, row: Row, priority: float = 0.0) -> None:
        """Add a newcomer."""
        self.entries[row[0]] = row

    def head(self) -> Row:
        """The next in turn."""
        return next(reversed(self.entries.values())) if self.newest_first else self.oldest()

    def tail(self) -> Row:
        """The last in turn."""
        return self.oldest() if self.newest_first else next(reversed(self.entries.values()))

    def oldest(self) -> Row:
        """The one that came first."""
        return next(iter(self.entries.values()))

    def head_rank(self) -> Rank:
        """That of the next in turn."""
        return 0.0, self.head()[1]

    def remove(self, id: int) -> Row:
        """Take out any entity."""
        return self.entries.pop(id)

    def pop(self) -> Row:
        """Take out the next in turn."""
        return self.remove(self.head()[0])

    def pop_oldest(self) -> Row:
        """Take out the one that came first."""
        return self.remove(self.oldest()[0])

    def rows(self) -> list[Row]:
        """All, in the order in which they would leave."""
        return list(reversed(self.entries.values()) if self.newest_first else self.entries.values())

    def indexed(self) -> "Line":
        """The same entities, in a line that can find one by its id."""
        return self


class QuickLine(Stateful, tag="quick line", fields="entries"):
    """First in, first out, in half the time of a `Line`, whose methods it has as far as they need no index."""

    def __init__(self) -> None:
        self.entries: deque[Row] = deque()

    def push(self, row: Row, priority: float = 0.0) -> None:
        self.entries.append(row)

    def head(self) -> Row:
        return self.entries[0]

    oldest = head

    def head_rank(self) -> Rank:
        return 0.0, self.entries[0][1]

    def pop(self) -> Row:
        return self.entries.popleft()

    pop_oldest = pop

    def rows(self) -> list[Row]:
        return list(self.entries)

    def indexed(self) -> Line:
        line = Line()
        line.entries.update((row[0], row) for row in self.entries)
        return line


class PriorityLine(Line, tag="priority line", fields="pushed ranks front back"):
    """The highest priority first, and of equal ones the oldest. Removed entities stay in the heaps for a while."""

    def __init__(self) -> None:
        super().__init__()
        self.pushed = 0
        self.ranks: dict[int, tuple[float, int, int]] = {}
        self.front: list[tuple[float, int, int]] = []
        self.back: list[tuple[float, int, int]] = []

    def push(self, row: Row, priority: float = 0.0) -> None:
        if len(self.front) + len(self.back) > 2 * (2 * len(self.entries) + SPARE_ENTRIES):
            self.front = list(self.ranks.values())
            self.back = [(-rank, -turn, id) for rank, turn, id in self.front]
            heapify(self.front)
            heapify(self.back)
        self.pushed += 1
        self.entries[id := row[0]] = row
        self.ranks[id] = rank = (-priority, self.pushed, id)
        heappush(self.front, rank)
        heappush(self.back, (priority, -self.pushed, id))

    def head(self) -> Row:
        return self._top(self.front)

    def tail(self) -> Row:
        return self._top(self.back)

    def _top(self, heap: list[tuple[float, int, int]]) -> Row:
        while True:
            _, turn, id = heap[0]
            if id in self.ranks and self.ranks[id][1] == abs(turn):
                return self.entries[id]
            heappop(heap)

    def head_rank(self) -> Rank:
        id, since, _, _ = self.head()
        return self.ranks[id][0], since

    def remove(self, id: int) -> Row:
        del self.ranks[id]
        return self.entries.pop(id)

    def rows(self) -> list[Row]:
        return [self.entries[id] for _, _, id in sorted(self.ranks.values())]


AnyLine = Line | QuickLine


def line_for(discipline: int) -> AnyLine:
    """An empty line that keeps this discipline."""
    if Discipline(discipline) == Discipline.Priority:
        return PriorityLine()
    return Line(newest_first=True) if discipline == Discipline.LIFO else QuickLine()


def own_priority(entity: Any) -> float:
    """The default priority."""
    return float(entity.priority)
