"""Where entities are made."""

from collections.abc import Callable, Sequence
from heapq import heappush
from math import inf
from typing import Any

from ...core.errors import InputError
from .calendar import ARRIVAL, Event
from .queue import Queue


class Source(Queue, tag="source", fields="_next _rate _owed _summed"):
    """Makes an entity after each `interarrival_time()`. Those that may not leave yet wait, and more keep coming.

    `rate` is the speed at which those times pass. So intervals with a mean of 1 give `rate` entities per unit of time.
    """

    unsaved = (*Queue.unsaved, "interarrival_time", "make_entity", "planned", "is_paced", "draws_anew", "pace")
    planned = 0
    """How many it is known to make in all."""
    draws_anew = False
    """Whether a change of the rate drops the interval that is under way. An exponential one has no memory."""

    def __init__(self, interarrival_time: Callable[[], float], make_entity: Callable[[], Any] = object, **options: Any):
        self.interarrival_time = interarrival_time
        self.make_entity = make_entity
        self.is_paced = True
        """False if the intervals already go by the rate, which then only stretches one that is under way."""
        self._rate = 1.0
        self._next: Event | None = None
        self._owed: float | None = None
        """While the rate is 0, what is left of the interval."""
        self.pace, self._summed = 1.0, 0
        super().__init__(inf, **options)

    @classmethod
    def from_log(cls, times: Sequence[float], entities: Sequence[Any], **options: Any) -> "Source":
        """A source of these entities at these times, which are in order."""
        source = cls(float, **options)
        source.follow(times, lambda row: entities[row])
        return source

    def follow(self, times: Sequence[float], make_entity: Callable[[int], Any]) -> None:
        """Make an entity at each of the times, from the number of its row."""
        self.planned = len(times)
        self.interarrival_time = lambda: (
            max(0.0, times[self.arrivals] - self.now) if self.arrivals < len(times) else inf
        )
        self.make_entity = lambda: make_entity(self.arrivals)

    @property
    def rate(self) -> float:
        """It may be 0."""
        return self._rate

    @rate.setter
    def rate(self, rate: float) -> None:
        if not 0 <= rate < inf:
            raise InputError(f"rate = {rate}: use a finite number from 0")
        if self._next:
            self._owed = None if self.draws_anew else max(0.0, self._next[0] - self.now) * self._rate
            self._next = None
            self.calendar.note_stale()
        self._rate = rate
        self.wake()

    def take_up(self) -> None:
        super().take_up()
        if self._next:
            self._next = (self._next[0], ARRIVAL, self.index)
            heappush(self.calendar.heap, self._next)
        else:  # the first interval is drawn late, when all functions are in place
            self.calendar.wake(self, self.now)

    @property
    def next_event_time(self) -> float:
        self.calendar.settle()
        return self.calendar.next_event_time

    def flow(self, now: float) -> None:
        self.plan()
        super().flow(now)

    def plan(self) -> None:
        """Put the next arrival on the calendar, unless it is there or the rate is 0."""
        self.pace = self._rate if self.is_paced else 1.0
        if not self._next and self._rate:
            owed, self._owed = self._owed, None
            gap = self.interarrival_time() / self.pace if owed is None else owed / self._rate
            self._next = (self.now + _checked(gap), ARRIVAL, self.index)
            heappush(self.calendar.heap, self._next)

    def fire(self, now: float, event: Event) -> None:
        if event is not self._next:
            return Queue.fire(self, now, event)
        calendar, exit, make, draw = self.calendar, self.exit, self.make_entity, self.interarrival_time
        calendar.count = id = calendar.count + 1
        entity = make()  # before it is counted, since a log's row goes by the count
        if exit.admits is None and self.watch is None:  # `take` would do the same, and list a stay of 0
            self.arrivals += 1
            exit.departures += 1
            take = exit.take
            take(now, id, now, entity)
        else:
            self.take(now, id, now, entity)
        gap = draw()
        self._next = event = (now + (gap if gap >= 0.0 else _checked(gap)) / self.pace, ARRIVAL, self.index)
        heappush(calendar.heap, event)

    def own_event_time(self) -> float:
        due = self.alarm.due()
        return self._next[0] if self._next and self._next[0] < due else due

    def expects(self, event: Event) -> bool:
        return event is self._next or super().expects(event)

    def sum_up(self) -> None:
        unlisted, self._summed = self.exit.departures - self._summed - len(self._stays), self.exit.departures
        super().sum_up()
        if unlisted:
            self.moments["time_in_block"].note(0.0, unlisted)

    def reset_statistics(self) -> None:
        super().reset_statistics()
        self._summed = self.exits[0].departures

    @property
    def backlog(self) -> int:
        return self.size + max(0, (self.planned or 0) - self.arrivals)


def _checked(gap: float) -> float:
    if not gap >= 0.0:
        raise InputError(f"interarrival time = {gap}: it cannot be negative")
    return gap
