"""Entities that wait until the next station, or the departure limit, lets them go."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from ...core.clock import NEVER
from ...core.errors import InputError
from .line import Discipline, Line, PriorityLine, QuickLine, Rank, Row, line_for, own_priority
from .station import Station, Visit
from .watch import PREEMPTED, TIMED_OUT, Record, still_waiting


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
        if size < self._capacity or self.preemption or (not size and self.exit.is_open(id, entity)):
            return True
        self.entrance.has_refused = True  # as `refuse` does, without the call
        return False

    def forget(self, id: int) -> None:
        if self.exit.target and not self._capacity:
            self.exit.target.forget(id)

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self.arrivals += 1
        if self.watch is not None:
            self.watch.entered(entity)
        line, admits = self._line, self.exit.admits
        if not line.entries and (admits is None or admits(id, entity)):
            return self.send(id, created, now, entity)
        self.book(now, len(line.entries))
        line.push((id, now, created, entity), self.priority(entity) if type(line) is PriorityLine else 0.0)
        if self.watch is not None:
            self.watch.lined_up(now, id)
        if type(line) is not QuickLine or self.preemption or self.timeout < NEVER:
            self._apply_rules()

    def _apply_rules(self) -> None:
        """To a newcomer."""
        if self.preemption and self.size > self._capacity:
            self.preempted += 1
            self._drop(self._withdraw(self._indexed_line().tail()[0]), PREEMPTED)
        if len(self._line.entries) == 1:  # or an older one has set it
            self.alarm.arm()
        if self.exit.target and self.exit.target.is_choosy:  # the newcomer may be first, and bound for another exit
            self.wake()

    def flow(self, now: float) -> None:
        admits = self.exit.admits
        while entries := self._line.entries:
            id, since, created, entity = self._line.head()
            if admits is not None and not admits(id, entity):
                return
            self.book(now, len(entries))
            self._line.pop()
            self.send(id, created, since, entity)

    def blocked_rank(self) -> Rank | None:
        return self._line.head_rank() if self._line.entries else None

    def waits_for(self) -> list[Station]:
        is_held = self.size or (self.entrance.has_refused and not self._capacity)
        return self.exit.blockers() if is_held and self.alarm_time() >= NEVER else []

    def alarm_time(self) -> float:
        return self._line.oldest()[1] + self.timeout if self.timeout < NEVER and self._line.entries else inf

    def ring(self, now: float, due: float) -> None:
        self.book(now, len(self._line.entries))
        self.timed_out += 1
        self._drop(self._line.pop_oldest(), TIMED_OUT)
        self.flow(now)

    def _drop(self, row: Row, how: str) -> None:
        id, since, created, entity = row
        self.discard(id, how, created, since, entity)

    def entities(self) -> list[Visit]:
        """In the order in which they would leave. The remaining time is that to the timeout."""
        now, rows = self.now, self._line.rows()
        inside = [Visit(id, entity, now - since, since + self.timeout - now, None) for id, since, _, entity in rows]
        return inside + super().entities()

    def open_visits(self) -> Iterator[Record]:
        yield from still_waiting(self._line.rows())
        yield from super().open_visits()

    def holds(self, id: int) -> bool:
        return id in self._indexed_line().entries or super().holds(id)

    def _indexed_line(self) -> Line:
        self._line = line = self._line.indexed()
        return line

    def _withdraw(self, id: int) -> Row:
        return self._indexed_line().remove(id)
