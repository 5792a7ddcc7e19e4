"""Entities that are each delayed on their own."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush
from math import inf, isnan
from typing import Any

from ...core.errors import InputError
from ..profile import Point
from .line import SPARE_ENTRIES, Line
from .scene import Scene
from .station import BATCH, SLACK, Station, Visit, absent, checked_capacity, duplicate

Stay = tuple[float, int, float, float, Any]
"""The time due, the id, the times of admission and of arrival, and the entity."""

_UNLIMITED = 2**30 - 1
"""More than fits in memory. Python compares such small integers several times faster than with infinity."""

_FIELDS = "_queue_capacity _has_given_ids _line _inside _schedule _finished _suspended _rescheduled"


class Delay(Station, tag="delay", fields=_FIELDS):
    """Delays up to `capacity` entities at once. Those due at the same time leave in the order of their ids.

    `delay_time` is a number, or a function of the entity that is called on admission. With `math.inf` an entity is
    held until `finish`. Where a method takes an id, None means all that are being delayed.
    """

    unsaved = (*Station.unsaved, "delay_time")

    def __init__(
        self,
        delay_time: float | Callable[[Any], float] = 1.0,
        capacity: float = 1,
        *,
        path: Sequence[Point] = (),
        wait_at_points: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(capacity, **options)
        self.delay_time = delay_time if callable(delay_time) else lambda _: delay_time
        self._queue_capacity = 0
        self.scene = Scene(path, wait_at_points=wait_at_points) if path else None
        self._has_given_ids = False  # its own numbers cannot clash
        self._line = Line()
        self._inside: dict[int, Stay] = {}
        self._schedule: list[Stay] = []  # a heap; an entry that `_inside` no longer agrees with is passed over
        self._finished: OrderedDict[int, None] = OrderedDict()  # those whom the departure limit holds back
        self._suspended: dict[int, float] = {}  # the remaining times
        self._rescheduled: dict[int, tuple[float, float]] = {}  # when, and the share of the path covered by then

    @property
    def size(self) -> int:
        return len(self._inside) + self.queue_size

    @property
    def queue_size(self) -> int:
        return min(len(self._line.entries), self._queue_capacity)

    @property
    def waiting(self) -> int:
        return len(self._line.entries) - self.queue_size

    @property
    def room(self) -> float:
        if self._queue_capacity == _UNLIMITED:
            return inf
        return max(0, max(0, self._capacity - len(self._inside)) + self._queue_capacity - len(self._line.entries))

    @property
    def next_event_time(self) -> float:
        schedule = self._schedule
        while schedule and not self._is_current(schedule[0]):
            heappop(schedule)
        return schedule[0][0] if schedule else inf

    def enter(self, entity: Any, time: float | None = None, id: int | None = None) -> int | None:
        if time is not None:
            self.advance(time)
        inside, in_line = self._inside, self._line.entries
        number = self.arrivals + 1
        if id is None:
            id = number
        else:
            self._has_given_ids = True
        if self._has_given_ids and (id in inside or id in in_line):
            raise duplicate(id)
        self.arrivals = number
        if not in_line and len(inside) < self._capacity:
            self._admit(id, self.now, entity)
        elif len(in_line) < self._queue_capacity or number <= self.credit:
            in_line[id] = (self.now, entity)
            if self.scene is not None:
                self.scene.line_up(id, self.now)
        else:
            self._refuse()
            return None
        return id

    def enter_copies(self, entity: Any, count: int) -> None:
        in_line = self._line.entries
        while count and not in_line:
            self.enter(entity)
            count -= 1
        if not count:
            return
        # Those who would only join the line can do so all at once.
        ids = range(self.arrivals + 1, self.arrivals + 1 + min(count, self._queue_capacity - len(in_line)))
        if self.scene is None and not self._has_given_ids:
            in_line.update(dict.fromkeys(ids, (self.now, entity)))
            self.arrivals += len(ids)
            count -= len(ids)
        super().enter_copies(entity, count)

    def advance(self, until: float, tolerance: float | None = None) -> None:
        if tolerance is None:
            if not self.now <= until < inf:
                self._check_time(until)
            tolerance = SLACK * until
        schedule, inside, in_line = self._schedule, self._inside, self._line.entries
        horizon = until + tolerance
        while True:
            stay = heappop(schedule) if schedule and schedule[0][0] <= horizon else None
            # Snapping to `until` keeps round-off from adding up along a chain of entities.
            time = until if stay is None or stay[0] >= until - tolerance else stay[0]
            if time > self.now:
                queued = len(in_line)
                size = len(inside) + (queued if queued <= self._queue_capacity else self._queue_capacity)
                self._dwell[size] += time - self.now
                self.now = time
            if stay is None:
                break
            _, id, _, arrived, entity = stay
            if inside.get(id) is not stay and not self._is_current(stay):
                continue
            if self.departures >= self._departure_limit:
                self._finished[id] = None
                continue
            del inside[id]
            if self._rescheduled:
                self._rescheduled.pop(id, None)
            self._depart(id, arrived, entity)
            if in_line and len(inside) < self._capacity:
                id, (arrived, entity) = in_line.popitem(False)
                self._admit(id, arrived, entity)
        if len(self._waits) > BATCH:
            self.sum_up()

    def _admit(self, id: int, arrived: float, entity: Any) -> None:
        now = self.now
        try:
            delay = self.delay_time(entity)
            if not delay >= 0.0:
                raise InputError(f"delay time = {delay} for entity {id}: it cannot be negative")
        except Exception:
            self.removed += 1  # so that it is accounted for
            self._discard(id, entity)
            raise
        self._inside[id] = stay = (now + delay, id, now, arrived, entity)
        heappush(self._schedule, stay)
        self._waits.append(now - arrived)
        if self.scene is not None:
            self.scene.move(id, now, 0.0, delay)
        if self.on_enter is not None:
            self.on_enter(entity)

    def _flow(self) -> None:
        while self._finished and self.departures < self._departure_limit:
            _, id, _, arrived, entity = self._take(next(iter(self._finished)))
            self._depart(id, arrived, entity)
        while self._line.entries and len(self._inside) < self._capacity:
            id, (arrived, entity) = self._line.pop_first()
            self._admit(id, arrived, entity)

    def _is_current(self, stay: Stay) -> bool:
        due, id = stay[:2]
        return id in self._inside and self._inside[id][0] == due and id not in self._finished

    # Looking inside, and stepping in.

    def entities(self) -> list[Visit]:
        """Those being delayed, and then those in line, whose remaining time is not yet known."""
        visits = [
            Visit(id, entity, self.now - admitted, self.remaining(id), self._position(id))
            for _, id, admitted, _, entity in self._inside.values()
        ]
        visits += [Visit(id, entity, 0.0, inf, None) for id, (_, entity) in self._line.entries.items()]
        return visits

    def remaining(self, id: int) -> float:
        if id not in self._inside:
            raise absent(id)
        return self._suspended.get(id, max(0.0, self._inside[id][0] - self.now))

    def remove(self, id: int) -> Any:
        entity = self._line.remove(id)[1] if id in self._line.entries else self._take(id)[4]
        self.removed += 1
        self._discard(id, entity)
        self._flow()
        return entity

    def finish(self, id: int | None = None) -> None:
        """End the delay now."""
        for each in self._running(id):
            self._suspended.pop(each, None)
            self._reschedule(each, 0.0)
        self.advance(self.now)

    def extend(self, duration: float, id: int | None = None) -> None:
        """Lengthen the delay, or with a negative duration shorten it."""
        if isnan(duration) or duration == -inf:
            raise InputError(f"duration = {duration}: use a finite number")
        for each in self._running(id):
            remaining = max(0.0, self.remaining(each) + duration)
            if each in self._suspended:
                self._suspended[each] = remaining
            else:
                self._reschedule(each, remaining)
        self.advance(self.now)

    def suspend(self, id: int | None = None) -> None:
        for each in self._running(id):
            self._suspended[each] = self.remaining(each)
            self._reschedule(each, inf)

    def resume(self, id: int | None = None) -> None:
        for each in self._running(id):
            if each in self._suspended:
                self._reschedule(each, self._suspended.pop(each))
        self.advance(self.now)

    def _running(self, id: int | None) -> list[int]:
        if id is not None and id not in self._inside:
            raise absent(id)
        return [each for each in (self._inside if id is None else [id]) if each not in self._finished]

    def _reschedule(self, id: int, remaining: float) -> None:
        progress = self._progress(id)
        self._rescheduled[id] = (self.now, progress)
        self._inside[id] = stay = (self.now + remaining, *self._inside[id][1:])
        heappush(self._schedule, stay)
        self._prune()
        if self.scene:
            self.scene.move(id, self.now, progress if remaining else 1.0, remaining)

    def _take(self, id: int) -> Stay:
        if id not in self._inside:
            raise absent(id)
        for notes in (self._finished, self._suspended, self._rescheduled):
            notes.pop(id, None)
        stay = self._inside.pop(id)
        self._prune()
        return stay

    def _prune(self) -> None:
        if len(self._schedule) > 2 * len(self._inside) + SPARE_ENTRIES:
            self._schedule[:] = [stay for id, stay in self._inside.items() if id not in self._finished]
            heapify(self._schedule)

    def _progress(self, id: int) -> float:
        due, _, admitted, _, _ = self._inside[id]
        since, covered = self._rescheduled.get(id, (admitted, 0.0))
        return 1.0 if due <= self.now else covered + (1 - covered) * (self.now - since) / (due - since)

    def _position(self, id: int) -> Point | None:
        return self.scene.position(id, self._progress(id)) if self.scene else None


class Service(Delay, tag="service", fields=""):
    """A first-come, first-served queue in front of `capacity` servers."""

    def __init__(
        self,
        delay_time: float | Callable[[Any], float] = 1.0,
        capacity: float = 1,
        *,
        queue_capacity: float = inf,
        **options: Any,
    ) -> None:
        super().__init__(delay_time, capacity, **options)
        self._queue_capacity = int(min(checked_capacity(queue_capacity), _UNLIMITED))
