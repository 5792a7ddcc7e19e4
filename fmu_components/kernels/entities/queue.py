"""Entities that wait until the departure limit lets them go."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from ...core.errors import InputError
from .line import Discipline, Line, PriorityLine
from .station import BATCH, SLACK, Station, Visit, absent, duplicate

MAX_ENTITIES_PER_STEP = 10_000_000
_PACE_SAMPLE = 100_000
"""A source judges by the pace of this many entities, so that it refuses at once and not after millions."""


class Queue(Station, tag="queue", fields="timeout preemption timed_out preempted _is_ranked _line _entrance"):
    """Holds up to `capacity` entities. Raise `departure_limit` to let them out; while it is unlimited they pass.

    An entity that has waited for `timeout` leaves. With `preemption` a full queue takes a newcomer, and drops
    whoever is then last in turn. `on_remove` hears of both.
    """

    unsaved = (*Station.unsaved, "priority")

    def __init__(
        self,
        capacity: float = 100,
        *,
        discipline: int = Discipline.FIFO,
        priority: Callable[[Any], float] = lambda entity: entity.priority,
        timeout: float = inf,
        preemption: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(capacity, **options)
        if not timeout >= 0:
            raise InputError(f"timeout = {timeout}: it cannot be negative")
        self.priority = priority
        self.timeout = timeout
        self.preemption = preemption
        self.timed_out = self.preempted = 0
        self._is_ranked = Discipline(discipline) == Discipline.Priority
        self._line = PriorityLine() if self._is_ranked else Line(newest_first=discipline == Discipline.LIFO)
        self._entrance = Line()

    @property
    def size(self) -> int:
        return len(self._line.entries)

    @property
    def waiting(self) -> int:
        return len(self._entrance.entries)

    @property
    def room(self) -> float:
        return inf if self.preemption else max(0, self._capacity - self.size - self.waiting)

    @property
    def next_event_time(self) -> float:
        for since, _ in self._line.entries.values():
            return since + self.timeout
        return inf

    def enter(self, entity: Any, time: float | None = None, id: int | None = None) -> int | None:
        if time is not None:
            self.advance(time)
        number = self.arrivals + 1
        if id is None:
            id = number
        if id in self._line.entries or id in self._entrance.entries:
            raise duplicate(id)
        self.arrivals = number
        if self._can_admit() or self.preemption:
            self._admit(id, entity)
        elif number <= self.credit:
            self._entrance.push(id, self.now, entity)
        else:
            self._refuse()
            return None
        return id

    def advance(self, until: float, tolerance: float | None = None) -> None:
        for _ in self._events(until, tolerance):
            self.timed_out += 1
            self._drop(next(iter(self._line.entries)))

    def _events(self, until: float, tolerance: float | None) -> Iterator[None]:
        """Move the clock to `until`, and pause at each `next_event_time` on the way."""
        if tolerance is None:
            self._check_time(until)
            tolerance = SLACK * until
        while (due := self.next_event_time) <= until + tolerance:
            self._wait(due if due < until - tolerance else until)
            yield
        self._wait(until)
        if len(self._stays) > BATCH:
            self.sum_up()

    def entities(self) -> list[Visit]:
        """In the order in which they would leave. The remaining time is that to the timeout."""
        entries = ((id, *self._line.entries[id]) for id in self._line.order())
        return [
            Visit(id, entity, self.now - since, since + self.timeout - self.now, None) for id, since, entity in entries
        ]

    def remove(self, id: int) -> Any:
        if id not in self._line.entries:
            raise absent(id)
        self.removed += 1
        return self._drop(id)

    def _wait(self, until: float) -> None:
        if until > self.now:
            self._dwell[len(self._line.entries)] += until - self.now
            self.now = until

    def _can_admit(self) -> bool:
        size = len(self._line.entries)
        return size < self._capacity or (not size and self.departures < self._departure_limit)

    def _admit(self, id: int, entity: Any) -> None:
        line = self._line
        if self.on_enter:
            self.on_enter(entity)
        if not line.entries and self.departures < self._departure_limit:
            self._depart(id, self.now, entity)
            return
        line.push(id, self.now, entity, self.priority(entity) if self._is_ranked else 0.0)
        if self.scene:
            self.scene.line_up(id, self.now)
        if len(line.entries) > self._capacity:
            id, (_, entity) = line.pop_last()
            self.preempted += 1
            self._discard(id, entity)

    def _drop(self, id: int) -> Any:
        _, entity = self._line.remove(id)
        self._discard(id, entity)
        self._flow()
        return entity

    def _flow(self) -> None:
        while self._line.entries and self.departures < self._departure_limit:
            id, (since, entity) = self._line.pop_first()
            self._depart(id, since, entity)
        while self._entrance.entries and self._can_admit():
            id, (_, entity) = self._entrance.pop_first()
            self._admit(id, entity)


class Source(Queue, tag="source", fields="_due"):
    """Makes an entity after each `interarrival_time()`. Those that may not leave yet wait, and more keep coming."""

    unsaved = (*Queue.unsaved, "interarrival_time", "make_entity")

    def __init__(self, interarrival_time: Callable[[], float], make_entity: Callable[[], Any] = object, **options: Any):
        super().__init__(inf, **options)
        self.interarrival_time = interarrival_time
        self.make_entity = make_entity
        self._due: float | None = None

    @property
    def next_event_time(self) -> float:
        if self._due is None:
            gap = self.interarrival_time()
            if not gap >= 0:
                raise InputError(f"interarrival time = {gap}: it cannot be negative")
            self._due = self.now + gap
        return self._due

    def advance(self, until: float, tolerance: float | None = None) -> None:
        began = checked = self.now
        for made, _ in enumerate(self._events(until, tolerance), 1):
            self._due = None
            self.enter(self.make_entity())
            if not made % _PACE_SAMPLE:
                if _PACE_SAMPLE * (until - began) >= MAX_ENTITIES_PER_STEP * (self.now - checked):
                    raise InputError(
                        f"over {MAX_ENTITIES_PER_STEP} entities would arrive in one step. "
                        "Use a longer interarrival time or a shorter step"
                    )
                checked = self.now
