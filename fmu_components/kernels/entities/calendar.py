"""The clock and the coming events of linked stations."""

from collections.abc import Callable, Iterable
from heapq import heapify, heappop, heappush
from itertools import repeat
from math import inf
from typing import TYPE_CHECKING, Any

from ...core.clock import ROUND_OFF
from ...core.errors import InputError
from ...core.stateful import Stateful
from .deadlock import may_lock
from .line import SPARE_ENTRIES

if TYPE_CHECKING:
    from .station import Station

Event = tuple[Any, ...]
"""The time, the turn among the events of that time, the station's index, and what else the station needs.

First come the entities that were blocked, with turns below 0, and then those whose time is up, by their ids.
"""

ALARM, ARRIVAL = 2**62, 2**63
"""The last turns. So one who is served just in time does not give up, and a newcomer finds the room that was left."""

SLACK = 2 * ROUND_OFF
"""The default tolerance, relative to the time."""

MAX_ENTITIES_PER_STEP = 10_000_000

_NO_EVENT = (inf, -inf, 0)
_CHUNK = 8192
"""Observations are listed, which is cheap, and summed up after this many events."""
_UNSUMMED_STEPS = 32
"""Or after this many steps, each of which has had fewer."""
_PACE_SAMPLE = 200_000
"""A runaway is judged by the pace of this many events, so that it is refused at once and not after millions."""


class Calendar(Stateful, tag="calendar", fields="now count"):
    """Time starts at 0. The events are not saved, since each station knows its own."""

    unsaved = (
        "stations",
        "heap",
        "most_per_step",
        "may_lock",
        "culprit",
        "depth",
        "_handlers",
        "_chunk",
        "_steps",
        "_stale",
        "_is_running",
    )

    def __init__(self) -> None:
        self.now = 0.0
        self.count = 0
        """The last id that was given out."""

    def adopt(self, stations: Iterable["Station"]) -> None:
        """Become the calendar of these stations, whose exits are linked, and take up their events."""
        self.stations = list(stations)
        self.heap: list[Event] = [_NO_EVENT]
        self.most_per_step = MAX_ENTITIES_PER_STEP
        self.depth = 0
        """How many stations are now telling their feeders of new room."""
        self.culprit: Station | None = None
        """The station that was at work when an error was raised."""
        self._handlers: list[Callable[[float, Event], object]] = [station.fire for station in self.stations]
        self._chunk, self._steps, self._stale, self._is_running = repeat(None, _CHUNK), 0, 0, False
        for index, station in enumerate(self.stations):
            station.calendar, station.index = self, index
            station.entrance.feeders = []
        for station in self.stations:
            station.take_up()
        self.may_lock = may_lock(self.stations)

    def merge(self, other: "Calendar") -> None:
        """Take over the stations of another calendar."""
        if other is not self:
            stations = [*self.stations, *other.stations]
            if any(station.arrivals or station.now for station in stations):
                raise InputError("link all stations before the first entity enters, and before time moves on")
            self.adopt(stations)

    @property
    def next_event_time(self) -> float:
        """That of the first event that is still on."""
        heap = self.heap
        while (event := heap[0]) is not _NO_EVENT and not self.stations[event[2]].expects(event):
            heappop(heap)
            if event[1] == ALARM:
                self.stations[event[2]].alarm.pass_over(event)
        return float(event[0])

    def run_before(self, until: float, tolerance: float) -> None:
        """Let all happen that is due before `until`, and not just within `tolerance` of it. Then move the clock."""
        before = until - tolerance if until - tolerance > self.now else self.now
        if self.heap[0][0] < before:
            self._run(before, until, None)
        if until > self.now:
            self.now = until

    def run_due(self, tolerance: float, doubt: float = 0.0) -> None:
        """Let all happen that is due now.

        What is due within `tolerance` happens now, which keeps round-off from adding up along a chain of entities.
        What is due within `doubt`, the noise in a host's time, keeps its own time, so that the noise moves nothing.
        """
        now = self.now
        if self.heap[0][0] <= (last := now + tolerance + doubt):
            self._run(_after(now + tolerance), now, now)
            if self.heap[0][0] <= last:
                self._run(_after(last), now, None)

    def settle(self) -> None:
        """Let happen what a call from outside has made possible."""
        self.run_due(SLACK * self.now)

    def _run(self, before: float, until: float, instant: float | None) -> None:
        """Most of a network's time is spent in here. With an `instant`, all events happen then."""
        heap, handlers = self.heap, self._handlers
        if self._is_running:  # a callback's own call is served by the loop around it
            return
        self._is_running, pace = True, None
        try:
            while True:
                for _ in self._chunk:
                    event = heappop(heap)
                    now = event[0]
                    if now >= before:
                        return heappush(heap, event)
                    if instant is not None:
                        now = instant
                    self.now = now
                    handlers[event[2]](now, event)
                self.sum_up()
                pace = pace or _Pace(self, until)
                pace.check()
        except Exception as error:
            self.depth = 0
            self.culprit = self._at_work(error) or self.stations[event[2]]
            if isinstance(error, RecursionError):
                raise InputError("entities go round a loop with no delay, or through hundreds of blocks") from None
            raise
        finally:
            self._is_running = False

    def _at_work(self, error: Exception) -> "Station | None":
        """The last station that an error has come through. Noting it at each handover would cost time."""
        found, trace = None, error.__traceback__
        while trace:
            holder = trace.tb_frame.f_locals.get("self")
            found, trace = holder if holder in self.stations else found, trace.tb_next
        return found

    def sum_up(self) -> None:
        """Bring all statistics up to date."""
        self._chunk = repeat(None, _CHUNK)
        for station in self.stations:
            station.sum_up()

    def end_step(self) -> None:
        """Hear that the state may be saved here, so that no later round-off may depend on the events so far.

        Whoever shows statistics sums them up now. Those of the other stations are only kept from piling up.
        """
        self._chunk = repeat(None, _CHUNK)
        self._steps += 1
        if not self._steps % _UNSUMMED_STEPS:
            self.sum_up()

    def note_stale(self) -> None:
        """Call this for each event that has been called off. It stays in the heap for a while."""
        self._stale += 1
        if 2 * self._stale > len(self.heap) + 2 * SPARE_ENTRIES:
            self.heap[:] = [e for e in self.heap if e is _NO_EVENT or e[1] == ALARM or self.stations[e[2]].expects(e)]
            heapify(self.heap)
            self._stale = 0

    def wake(self, station: "Station", since: float) -> None:
        """Have a station try again what it could not do. Those that have been held up longest come first."""
        heappush(self.heap, (self.now, since - self.now - 1.0, station.index))


def _after(time: float) -> float:
    return time + time * ROUND_OFF / 2 + 5e-324


class _Pace:
    """Tells a runaway from a busy stretch, in which each entity that is already there may have a few events."""

    def __init__(self, calendar: Calendar, until: float) -> None:
        self.calendar, self.span = calendar, until - calendar.now
        self._mark()

    def _mark(self) -> None:
        calendar = self.calendar
        self.time, self.count = calendar.now, calendar.count
        self.left = _PACE_SAMPLE + 4 * len(calendar.stations) * sum(station.backlog for station in calendar.stations)

    def check(self) -> None:
        self.left -= _CHUNK
        if self.left > 0:
            return
        calendar = self.calendar
        made, passed = calendar.count - self.count, calendar.now - self.time
        if made and made * self.span >= calendar.most_per_step * passed:
            raise InputError(
                f"over {calendar.most_per_step} entities would arrive in one step. "
                "Use a longer interarrival time or a shorter step"
            )
        if passed <= SLACK * calendar.now:
            raise InputError("events keep coming while no time passes. Is there a loop whose delays are all 0?")
        self._mark()
