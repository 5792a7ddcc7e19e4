"""Entities that are each delayed on their own."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from heapq import heappush
from math import inf
from typing import Any

from ...core.errors import InputError
from ..profile import Point
from .calendar import Event
from .line import AnyLine, Line, PriorityLine, QuickLine, Rank, Row, own_priority
from .outages import Draw, Outages
from .pool import Pool
from .scene import Scene
from .station import Station, Visit
from .timers import NEAR, Stay, Timers
from .watch import INSIDE, LEFT, REMOVED, Record, still_waiting

UNLIMITED = 2**30 - 1
"""More than fits in memory. Python compares such small integers several times faster than with infinity."""

_IDLE = 2**32
"""A level is the number of entities, and this much for each place that is idle though one waits.

Each that is inside beyond a lowered capacity counts as minus one such place.
"""


class Delay(Station, tag="delay", fields="_queue_capacity _line inside finished timers outages"):
    """Delays up to `capacity` entities at once. Those due at the same time leave in the order of their ids.

    `delay_time` is a number, or a function of the entity that is called on admission. With `math.inf` an entity is
    held until `finish`. Where a method takes an id, None means all that are being delayed.
    """

    unsaved = (*Station.unsaved, "delay_time", "priority", "pool", "_places", "_fifo", "_level")

    def __init__(
        self,
        delay_time: float | Callable[[Any], float] = 1.0,
        capacity: float = 1,
        *,
        path: Sequence[Point] = (),
        wait_at_points: bool = False,
        time_to_failure: Draw | None = None,
        time_to_repair: Draw | None = None,
        **options: Any,
    ) -> None:
        self.delay_time = delay_time if callable(delay_time) else lambda _: delay_time
        self._queue_capacity = 0
        self._line: AnyLine = QuickLine()
        self.inside: dict[int, Stay] = {}
        self.finished: OrderedDict[int, None] = OrderedDict()
        """Those inside that are done, but blocked."""
        self.timers, self.outages = Timers(), Outages(time_to_failure, time_to_repair)
        self.priority: Callable[[Any], float] = own_priority
        self.pool: Pool | None = None
        super().__init__(capacity, **options)
        if path:
            self.watched().scene = Scene(path, wait_at_points=wait_at_points)

    def take_up(self) -> None:
        super().take_up()
        self.timers.delay = self
        self._count_places()
        for id, stay in self.inside.items():
            if id not in self.finished:
                heappush(self.calendar.heap, stay)

    def _count_places(self) -> None:
        """Call this after any change that `take` and `fire` do not make by their short cut, which needs `_fifo`."""
        busy, line = len(self.inside), self._line
        self._places = 0 if self.pool or self.outages.is_down else int(min(self._capacity, UNLIMITED))
        """Up to this many are started without asking any further."""
        total = busy + len(line.entries)
        self._level = total + _IDLE * (int(min(total, self._capacity)) - busy)
        is_plain = self._places and self._level == total and not self.timers.progress
        self._fifo = line.entries if is_plain and isinstance(line, QuickLine) else None
        """The line itself, while a free place always goes to the first in it, and no time has been changed."""

    @property
    def is_boundless(self) -> bool:  # type: ignore[override]
        return self._queue_capacity == UNLIMITED

    @property
    def busy(self) -> int:
        """The number that are being delayed, or are done but blocked."""
        return len(self.inside)

    @property
    def size(self) -> int:
        return len(self.inside) + self.queue_size

    @property
    def queue_size(self) -> int:
        """How many wait for a place."""
        count = len(self._line.entries)
        return count if count < self._queue_capacity else self._queue_capacity

    @property
    def waiting(self) -> int:
        return len(self._line.entries) - self.queue_size

    @property
    def room(self) -> float:
        if self._queue_capacity == UNLIMITED:
            return inf
        idle = 0 if self.outages.is_down else self._capacity - len(self.inside)
        if self.pool:
            idle = min(idle, self.pool.free)
        room = (idle if idle > 0 else 0) + self._queue_capacity - len(self._line.entries)
        return room if room > 0 else 0

    # The next methods are most of a network's time. Calling `book`, `send` and `refuse` would show in that.

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        fifo, level = self._fifo, self._level
        self._dwell[level] += now - self._since
        self._since = now
        self._level = level + 1
        self.arrivals += 1
        if fifo is None:
            self._take_slowly(now, id, created, entity)
        elif level >= self._places:
            fifo.append((id, now, created, entity))
            if self.watch is not None:
                self.watch.lined_up(now, id)
        else:
            self._start(now, id, now, created, entity)

    def _take_slowly(self, now: float, id: int, created: float, entity: Any) -> None:
        line = self._line
        if not line.entries and self._could_start() and (not self.pool or self.pool.free > 0):
            self._start(now, id, now, created, entity)
        else:
            line.push((id, now, created, entity), self.priority(entity) if type(line) is PriorityLine else 0.0)
            if self.watch is not None:
                self.watch.lined_up(now, id)
        self._count_places()
        if self.pool:
            self.pool.dispatch(now)

    def _start(self, now: float, id: int, arrived: float, created: float, entity: Any) -> None:
        draw = self.delay_time
        try:
            delay = draw(entity)
            if not delay >= 0.0:
                raise InputError(f"delay time = {delay} for entity {id}: it cannot be negative")
        except Exception:
            self.removed += 1  # so that it is accounted for
            self._count_places()
            self.discard(id, REMOVED, created, arrived, entity)
            raise
        self.inside[id] = stay = (now + delay, id, self.index, now, arrived, created, entity)
        heappush(self.calendar.heap, stay)
        self._waits.append(now - arrived)
        if self.watch is not None:
            if self.watch.scene is not None:
                self.watch.scene.move(id, now, 0.0, delay)
            self.watch.entered(entity)

    def fire(self, now: float, event: Event) -> None:
        inside, exit = self.inside, self.exit
        if inside.get(event[1]) is not event:
            return Station.fire(self, now, event)
        _, id, _, started, arrived, created, entity = event
        admits = exit.admits
        if admits is not None and not admits(id, entity):
            return self._block(id)
        level = self._level
        self._dwell[level] += now - self._since
        self._since = now
        self._level = level - 1
        del inside[id]
        exit.departures += 1
        self._stays.append(now - arrived)
        if self.watch is not None:
            self.watch.ended(now, id, LEFT, created, arrived, started, entity)
        if self._fifo is None:
            self.timers.forget(id)
        take = exit.take
        take(now, id, created, entity)
        fifo = self._fifo
        if fifo:
            id, arrived, created, entity = fifo.popleft()
            self._start(now, id, arrived, created, entity)
        elif fifo is None:
            self._count_places()
            self._start_all(now)
        if self.entrance.has_refused:
            self.entrance.offer_room()

    def admits(self, id: int, entity: Any) -> bool:
        if self._level < self._places + self._queue_capacity if self._fifo is not None else self.room > 0:
            return True
        self.entrance.has_refused = True
        return False

    def keep_waiting(self, now: float, id: int, created: float, entity: Any) -> None:
        self.take(now, id, created, entity)  # the line goes on outside

    def _block(self, id: int) -> None:
        self.finished[id] = None
        if self.entrance.rejects:  # one may have waited for this entity's place
            self.entrance.offer_room(at_once=False)

    def flow(self, now: float) -> None:
        finished, exit = self.finished, self.exit
        if len(finished) > 1 and exit.target and exit.target.is_choosy:
            for id in list(finished):
                if id in finished and exit.is_open(id, self.inside[id][6]):
                    del finished[id]
                    self.fire(now, self.inside[id])
        while finished:
            stay = self.inside[next(iter(finished))]
            if exit.admits is not None and not exit.admits(stay[1], stay[6]):
                break
            del finished[stay[1]]
            self.fire(now, stay)
        if self._fifo is None:
            self._start_all(now)

    def _start_all(self, now: float) -> None:
        if self.pool:
            self.pool.dispatch(now)
        while self._line.entries and len(self.inside) < self._places:
            self.start_next(now)

    def start_next(self, now: float) -> None:
        """Begin the delay of the first in line."""
        self.tick()
        try:
            self._start(now, *self._line.pop())
        finally:
            self._count_places()

    def claim(self) -> Rank | None:
        """That of the next entity, in line or blocked before it, if all that it lacks is one of the pool's servers."""
        if not self._could_start():
            return None
        if self._line.entries:
            return self._line.head_rank()
        return self.entrance.first_blocked() if self.entrance.has_refused else None

    def _could_start(self) -> bool:
        return len(self.inside) < self._capacity and not self.outages.is_down

    def blocked_rank(self) -> Rank | None:
        for id in self.finished:
            return 0.0, min(self.inside[id][0], self.now)
        return None

    def waits_for(self) -> list[Station]:
        if len(self.inside) > len(self.finished) or self.outages.is_down:
            return []
        blockers = self.exit.blockers() if self.finished else []
        if self.pool and len(self.inside) < self._capacity and (blockers or not self.finished):
            is_short = self.pool.free <= 0 and (self._line.entries or self.entrance.has_refused)
            blockers += [member for member in self.pool.members if is_short and member.busy]
        return blockers

    def is_about_to_make_room(self) -> bool:
        soon = self.now * (1 + NEAR)
        if self.calendar.heap[0][0] > soon:
            return False
        return any(stay[0] <= soon and id not in self.finished for id, stay in self.inside.items())

    def own_event_time(self) -> float:
        first = self.alarm.due()
        for stay in self.inside.values():
            if stay[0] < first and stay[1] not in self.finished:
                first = stay[0]
        return first

    def expects(self, event: Event) -> bool:
        return self.inside.get(event[1]) is event or super().expects(event)

    def resize(self, capacity: float) -> None:
        super().resize(capacity)
        self._count_places()

    # Standing still.

    @property
    def down(self) -> bool:
        """While it is set, all work stands still and none starts. Those that are done may leave."""
        return self.outages.is_switched_off

    @down.setter
    def down(self, down: bool) -> None:
        self.switch(off=bool(down))
        self.calendar.settle()

    def switch(self, *, off: bool) -> None:
        """Set `down`. Entities move when the calendar next runs."""
        self.outages.switch(self.now, off=off)
        self._follow_outages()

    @property
    def failures(self) -> int:
        """How often it has broken down."""
        return self.outages.failures

    @property
    def availability(self) -> float:
        """The share of the time in which it has been neither down nor broken."""
        return self.outages.availability(self.now)

    def alarm_time(self) -> float:
        return self.outages.next_change()

    def ring(self, now: float, due: float) -> None:
        self.outages.change(now)
        self._follow_outages()

    def _follow_outages(self) -> None:
        self._count_places()
        if self.outages.is_down:
            self.timers.halt()
        else:
            self.timers.go_on()
            self.calendar.wake(self, self.now)

    # Looking inside, and stepping in.

    def entities(self) -> list[Visit]:
        """Those being delayed, and then those in line, whose remaining time is not yet known."""
        visits = [
            Visit(id, stay[6], self.now - stay[3], self.remaining(id), self._position(stay))
            for id, stay in self.inside.items()
        ]
        return visits + [Visit(id, entity, 0.0, inf, None) for id, _, _, entity in self._line.rows()]

    def _position(self, stay: Stay) -> Point | None:
        return self.scene.position(stay[1], self.timers.covered(stay)) if self.scene else None

    def open_visits(self) -> Iterator[Record]:
        for _, id, _, started, arrived, created, entity in self.inside.values():
            yield id, INSIDE, created, arrived, started, None, entity
        yield from still_waiting(self._line.rows())

    def holds(self, id: int) -> bool:
        return id in self.inside or id in self._indexed_line().entries

    def _indexed_line(self) -> Line:
        self._line = line = self._line.indexed()
        self._fifo = None
        return line

    def _withdraw(self, id: int) -> Row:
        if id in self.inside:
            self.finished.pop(id, None)
            self.timers.forget(id)
            row = (id, *self.inside.pop(id)[4:])
            self.calendar.note_stale()
            self.calendar.wake(self, self.now)
        else:
            row = self._indexed_line().remove(id)
        self._count_places()
        return row

    def remaining(self, id: int) -> float:
        """The time that an entity still needs."""
        return self.timers.remaining(id)

    def finish(self, id: int | None = None) -> None:
        """End the delay now."""
        self.timers.finish(id)
        self.calendar.settle()

    def extend(self, duration: float, id: int | None = None) -> None:
        """Lengthen the delay, or with a negative duration shorten it."""
        self.timers.extend(duration, id)
        self.calendar.settle()

    def suspend(self, id: int | None = None) -> None:
        """Stop the time of one entity, or of all."""
        self.timers.suspend(id)

    def resume(self, id: int | None = None) -> None:
        """Let it run again."""
        self.timers.resume(id)
        self.calendar.settle()

    def reschedule(self, id: int, due: float) -> None:
        """Move an entity's event."""
        self.inside[id] = stay = (due, *self.inside[id][1:])
        heappush(self.calendar.heap, stay)
        self.calendar.note_stale()
        self._fifo = None

    # Statistics.

    def tick(self) -> None:
        self.book(self.calendar.now, self._level)

    def _occupancy(self, level: int) -> tuple[float, float, float]:
        capacity, total = self._capacity, level % _IDLE
        used = (total if total < capacity else capacity) - level // _IDLE
        most = used + self._queue_capacity
        return total if total < most else most, used, min(capacity, self.pool.size) if self.pool else capacity

    def reset_statistics(self) -> None:
        super().reset_statistics()
        self.outages.reset_statistics(self.now)
