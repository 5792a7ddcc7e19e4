"""Entities that wait until the next station, or the departure limit, lets them go."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from ...core.clock import NEVER
from ...core.errors import InputError
from .line import Discipline, Entry, PriorityLine, line_for, own_priority
from .station import Rank, Station, Visit
from .watch import INSIDE, PREEMPTED, TIMED_OUT, Record


class Queue(Station, tag="queue", fields="timeout preemption timed_out preempted _line"):
    """Holds up to `capacity` entities. While nothing holds them back they pass.

    An entity that has waited for `timeout` leaves. With `preemption` a full queue takes a newcomer, and drops
    whoever is then last in turn. `on_remove` hears of both.
    """

    unsaved = (*Station.unsaved, "priority")
    # As class attributes these cost an instance nothing. Python reads those with over 29 attributes more slowly.
    timed_out = preempted = 0

    def __init__(
        self,
        capacity: float = 100,
        *,
        discipline: int = Discipline.FIFO,
        priority: Callable[[Any], float] = own_priority,
        timeout: float = inf,
        preemption: bool = False,
        **options: Any,
    ) -> None:
        if not timeout >= 0:
            raise InputError(f"timeout = {timeout}: it cannot be negative")
        self.priority = priority
        self.timeout = timeout
        self.preemption = preemption
        self._line = line_for(discipline)
        super().__init__(capacity, **options)

    @property
    def size(self) -> int:
        return len(self._line.entries)

    @property
    def room(self) -> float:
        return inf if self.preemption else max(0, self._capacity - len(self._line.entries))

    def admits(self, id: int, entity: Any) -> bool:
        size = len(self._line.entries)
        return size < self._capacity or self.preemption or (not size and self.exit.is_open(id, entity)) or self.refuse()

    def forget(self, id: int) -> None:
        if self.exit.target and not self._capacity:
            self.exit.target.forget(id)

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self.arrivals += 1
        if self.watch is not None:
            self.watch.entered(entity)
        self._pass_or_keep(now, id, created, entity)

    def _pass_or_keep(self, now: float, id: int, created: float, entity: Any) -> None:
        line = self._line
        if not line.entries and self.exit.is_open(id, entity):
            self.send(id, created, now, entity)
            return
        self.tick()
        is_ranked = type(line) is PriorityLine
        line.push(id, (now, created, entity), self.priority(entity) if is_ranked else 0.0)
        if self.watch is not None:
            self.watch.lined_up(now, id)
        if self.preemption and len(line.entries) > self._capacity:
            self.preempted += 1
            self._drop(line.last(), PREEMPTED)
        if self._alarm == inf or self.warm_up < inf:
            self.arm()
        if (is_ranked or line.newest_first) and self.exit.target:  # the newcomer may be bound for another exit
            self.wake()

    def flow(self, now: float) -> None:
        line, exit = self._line, self.exit
        while line.entries:
            since, created, entity = line.entries[id := line.first()]
            if not exit.is_open(id, entity):
                return
            self.tick()
            line.remove(id)
            self.send(id, created, since, entity)

    def blocked_rank(self) -> Rank | None:
        if not self._line.entries:
            return None
        id, since, _, _ = self._line.head()
        return -self._line.priority(id), since

    def waits_for(self) -> list[Station]:
        is_held = self.size or (self.entrance.has_refused and not self._capacity)
        return self.exit.blockers() if is_held and self.alarm_time() >= NEVER else []

    def alarm_time(self) -> float:
        for since, _, _ in self._line.entries.values():
            return since + self.timeout
        return inf

    def ring(self, now: float, due: float) -> None:
        self.tick()
        self.timed_out += 1
        self._drop(next(iter(self._line.entries)), TIMED_OUT)
        self.flow(now)
        self.offer_room()

    def _drop(self, id: int, how: str) -> None:
        since, created, entity = self._line.remove(id)
        self.discard(id, how, created, since, entity)

    def entities(self) -> list[Visit]:
        """In the order in which they would leave. The remaining time is that to the timeout."""
        now, entries = self.now, self._line.rows()
        inside = [Visit(id, entity, now - since, since + self.timeout - now, None) for id, since, _, entity in entries]
        return inside + super().entities()

    def open_visits(self) -> Iterator[Record]:
        for id, (since, created, entity) in self._line.entries.items():
            yield id, INSIDE, created, since, None, None, entity
        yield from super().open_visits()

    def holds(self, id: int) -> bool:
        return id in self._line.entries or super().holds(id)

    def _withdraw(self, id: int) -> Entry:
        return self._line.remove(id)
