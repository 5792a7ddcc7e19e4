"""What all stations have in common: a calendar, doors, a capacity, counts and statistics."""

from collections.abc import Iterator, Sequence
from heapq import heappush
from math import inf
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...core.errors import InputError, SimulationError
from ...core.stateful import Stateful
from ..profile import Point
from .calendar import ALARM, SLACK, Calendar, Event
from .deadlock import deadlock, describe
from .doors import Entrance, Exit
from .line import Row
from .scene import Scene
from .statistics import Moments, Statistics
from .watch import LEFT, REJECTED, REMOVED, Callback, Record, Watch, still_waiting

S = TypeVar("S", bound="Station")

Rank = tuple[float, float]
"""An entity's priority, negated, and the time since which it waits. The lowest is first."""

_DEEPEST = 20

_UNSUMMED = 4096
"""Entities that come one by one from outside have their observations summed up once there are this many."""


class Visit(NamedTuple):
    """An entity inside."""

    id: int
    entity: Any
    elapsed: float
    remaining: float
    position: Point | None


_FIELDS = """calendar index entrance exits _capacity arrivals removed warm_up watch
    moments _dwell _since _stays _waits"""


class Station(Stateful, tag="station", fields=_FIELDS):
    """Time starts at 0 and moves with `advance`, for all linked stations at once.

    Callbacks get the entity, and `now` is the time of their event. Statistics start anew at `warm_up`.
    A new kind of station says how much `room` it has, what it does when it has to `take` an entity, and how it lets
    entities `flow` on. It may ask for an alarm by `alarm_time`.
    """

    unsaved: ClassVar[tuple[str, ...]] = ("name", "exit", "_alarm")
    is_boundless: bool = False
    """Whether it always has room."""
    is_choosy: bool = False
    """Whether it may admit one entity while it refuses another."""

    def __init__(
        self,
        capacity: float = inf,
        *,
        reject_when_full: bool = False,
        on_enter: Callback | None = None,
        on_exit: Callback | None = None,
        on_remove: Callback | None = None,
        warm_up: float = inf,
        name: str = "",
    ) -> None:
        """A subclass calls this last."""
        self.name = name or type(self).__name__
        self._capacity = checked_capacity(capacity)
        self.entrance, self.exits = Entrance(rejects=reject_when_full), [Exit()]
        self.arrivals = self.removed = 0
        self.warm_up = warm_up
        self.watch = Watch(on_enter, on_exit, on_remove) if on_enter or on_exit or on_remove else None
        self.calendar, self.index = Calendar(), 0
        self.reset_statistics()
        self.calendar.adopt([self])

    # What a kind of station defines.

    @property
    def size(self) -> int:
        """The number of entities inside."""
        return 0

    @property
    def room(self) -> float:
        """How many more would be let in now."""
        return max(0, self._capacity - self.size)

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        """Let in an entity that it admits, and count it in `arrivals`. Call `tick` before `size` changes."""
        raise NotImplementedError

    def flow(self, now: float) -> None:
        """`send` on all that can leave now."""

    def alarm_time(self) -> float:
        """When `ring` has to be called. Call `arm` whenever this may have come nearer."""
        return inf

    def ring(self, now: float, due: float) -> None:
        """Do what was to be done by `due`, which differs from `now` by no more than round-off."""

    def entities(self) -> list[Visit]:
        """Those inside, and then those at the entrance."""
        return [Visit(id, entity, self.now - since, inf, None) for id, since, _, entity in self.entrance.line.rows()]

    def waits_for(self) -> list["Station"]:
        """The stations of which one has to move before this one can. None, if it may move by itself."""
        return []

    # Using a station.

    def to(self, target: S) -> S:
        """Send all that leave on to another station, which is returned. They share a calendar from now on."""
        self.join(target)
        self._free_exit().target = target
        self.calendar.adopt(self.calendar.stations)
        return target

    def join(self, other: "Station") -> None:
        """Share a calendar with another station."""
        if other.calendar is not self.calendar:
            stations = [*self.calendar.stations, *other.calendar.stations]
            if any(station.arrivals or station.now for station in stations):
                raise InputError("link all stations before the first entity enters, and before time moves on")
            self.calendar.adopt(stations)

    def _free_exit(self) -> Exit:
        if self.exit.target:
            raise InputError(f"{self.name} already leads to {self.exit.target.name}. Put a Select between them")
        return self.exit

    def enter(
        self, entity: Any, time: float | None = None, id: int | None = None, created: float | None = None
    ) -> int | None:
        """Offer an entity, after advancing to `time`. Returns its id, or None if it is rejected."""
        if time is not None:
            self.advance(time)
        calendar, entrance = self.calendar, self.entrance
        now, number = calendar.now, calendar.count + 1
        entrance.has_given_ids = entrance.has_given_ids or id is not None
        id, created = number if id is None else id, now if created is None else created
        if entrance.has_given_ids and self.holds(id):
            raise InputError(f"an entity with id {id} is already inside. Give each its own")
        is_admitted = self.is_boundless or (not entrance.line.entries and self.admits(id, entity))
        if not (is_admitted or entrance.rejects or entrance.offered < entrance.credit):
            raise InputError(
                f"arrivals = {entrance.offered + 1}: the block is full (capacity {self._capacity:g}). Put a queue in "
                "front, with this block's credit as its departureLimit, or set rejectWhenFull"
            )
        calendar.count = number
        entrance.offered += 1
        if is_admitted:
            self.take(now, id, created, entity)
        elif entrance.offered <= entrance.credit:
            self._hold(id, created, entity)
        else:
            self.reject(id, created, entity)
            return None
        if not number % _UNSUMMED:
            calendar.sum_up()
        return id

    def enter_copies(self, entity: Any, count: int) -> None:
        """Offer one entity `count` times, each time under a new id."""
        for _ in range(count):
            self.enter(entity)

    def advance(self, until: float) -> None:
        """Let all happen that is due by `until`. A deadlock raises SimulationError."""
        calendar, tolerance = self.calendar, SLACK * until
        if not calendar.now - tolerance <= until < inf:
            raise InputError(f"time = {until}: use a finite time from {calendar.now} on")
        calendar.run_before(until, tolerance)
        calendar.run_due(tolerance)
        if calendar.may_lock and (ring := deadlock(calendar)):
            raise SimulationError(describe(ring))

    def remove(self, id: int) -> Any:
        """Take an entity out early, and return it."""
        entity = self._take_out(id)
        self.move_on(self.now)
        self._settle()
        return entity

    def remove_all(self) -> None:
        """Take out all that are inside or at the entrance."""
        for visit in reversed(self.entities()):  # from the back, so that nobody is admitted just to be removed
            self._take_out(visit.id)
        self.offer_room()
        self._settle()

    def _take_out(self, id: int) -> Any:
        if not self.holds(id):
            raise absent(id)
        self.tick()
        line = self.entrance.line
        _, since, created, entity = line.remove(id) if id in line.entries else self._withdraw(id)
        self.removed += 1
        self.discard(id, REMOVED, created, since, entity)
        return entity

    def holds(self, id: int) -> bool:
        """Whether the entity is inside or at the entrance."""
        return id in self.entrance.line.entries

    def _withdraw(self, id: int) -> Row:
        raise absent(id)

    def _settle(self) -> None:
        """Let happen what a call from outside has made possible."""
        self.calendar.run_due(SLACK * self.now)

    @property
    def now(self) -> float:
        """The time on its calendar."""
        return self.calendar.now

    @property
    def next_event_time(self) -> float:
        """That of any linked station."""
        return self.calendar.next_event_time

    @property
    def departures(self) -> int:
        """The total that have left, by all exits."""
        return sum([exit.departures for exit in self.exits])

    @property
    def rejected(self) -> int:
        """The total turned away."""
        return self.entrance.rejected

    @property
    def waiting(self) -> int:
        """The number of entities at the entrance."""
        return len(self.entrance.line.entries)

    @property
    def capacity(self) -> float:
        """Lowering it evicts nobody, and admits nobody until there is room again."""
        return self._capacity

    @capacity.setter
    def capacity(self, capacity: float) -> None:
        self.resize(capacity)
        self._settle()

    def resize(self, capacity: float) -> None:
        """Set the capacity. Entities move when the calendar next runs."""
        self.sum_up()
        self._capacity = checked_capacity(capacity)
        self.calendar.wake(self, self.now)

    @property
    def departure_limit(self) -> float:
        """The total that may leave. Beyond it, finished entities wait inside."""
        return self.exit.limit

    @departure_limit.setter
    def departure_limit(self, limit: float) -> None:
        self.set_limit(self.exit, limit)
        self._settle()

    def set_limit(self, exit: Exit, limit: float) -> None:
        """Set an exit's limit. Entities move when the calendar next runs."""
        exit.limit = limit
        exit.wire()
        self.calendar.wake(self, self.now)

    def promise(self) -> None:
        """Raise the credit to cover the room that there is now."""
        entrance = self.entrance
        entrance.credit = max(entrance.credit, self.credited - len(entrance.line.entries) + self.room)

    @property
    def credited(self) -> int:
        """The arrivals that count against the credit."""
        return self.arrivals if self.entrance.has_only_links else self.entrance.offered

    def watched(self) -> Watch:
        """The watch, made if there is none."""
        self.watch = self.watch or Watch()
        return self.watch

    @property
    def scene(self) -> Scene | None:
        """What is drawn of it, if anything."""
        return self.watch.scene if self.watch else None

    def open_visits(self) -> Iterator[Record]:
        """The log's records of those that have not left."""
        return still_waiting(self.entrance.line.rows())

    # Moving entities.

    def admits(self, id: int, entity: Any) -> bool:
        """Whether it would take this entity now. After a no it wakes its feeders as soon as it has room."""
        return self.room > 0 or self.refuse()

    def refuse(self) -> bool:
        """Note that an entity is blocked, and return False."""
        self.entrance.has_refused = True
        return False

    def is_about_to_make_room(self) -> bool:
        """Whether an entity is due to leave now, but for round-off."""
        return False

    def forget(self, id: int) -> None:
        """Drop what was decided for an entity that will not come after all."""

    def send(self, id: int, created: float, arrived: float, entity: Any, exit: Exit | None = None) -> None:
        """Pass on an entity that is no longer inside, and that the exit `is_open` for."""
        now, exit = self.calendar.now, self.exit if exit is None else exit
        exit.departures += 1
        self._stays.append(now - arrived)
        if self.watch is not None:
            self.watch.ended(now, id, LEFT, created, arrived, None, entity)
        take = exit.take
        take(now, id, created, entity)

    def reject(self, id: int, created: float, entity: Any) -> None:
        """Count an arrival that is turned away."""
        self.arrivals += 1
        self.entrance.rejected += 1
        if self.watch:
            self.watch.ended(self.now, id, REJECTED, created, self.now, None, entity)

    def discard(self, id: int, how: str, created: float, arrived: float, entity: Any) -> None:
        """Tell of an entity that has gone, but not by an exit."""
        if self.exit.target:
            self.exit.target.forget(id)
        if self.watch:
            self.watch.ended(self.now, id, how, created, arrived, None, entity)

    def _hold(self, id: int, created: float, entity: Any) -> None:
        self.arrivals += 1
        self.entrance.line.push((id, self.now, created, entity))
        self.refuse()

    def offer_room(self, *, at_once: bool = True) -> None:
        """Let in those at the entrance, and tell the stations that have been refused. Call this last."""
        entrance, calendar = self.entrance, self.calendar
        if not entrance.has_refused:
            return
        entrance.has_refused = False
        if entrance.line.entries and not self._empty_entrance():
            return
        # Several feeders have to take turns, and a long line of blocked ones would overflow the stack.
        if at_once and len(entrance.feeders) == 1 and calendar.depth < _DEEPEST:
            calendar.depth += 1
            entrance.feeders[0].move_on(calendar.now)
            calendar.depth -= 1
        else:
            for feeder in entrance.feeders:
                feeder.wake()

    def _empty_entrance(self) -> bool:
        line = self.entrance.line
        while line.entries:
            id, _, created, entity = line.head()
            if not self.admits(id, entity):
                return False
            line.remove(id)
            self.arrivals -= 1
            self.take(self.now, id, created, entity)
        return True

    def move_on(self, now: float) -> None:
        """Try again all that could not be done."""
        self.flow(now)
        if self.entrance.has_refused:
            self.offer_room()

    def wake(self) -> None:
        """Hear that the next station has made room."""
        rank = self.blocked_rank()
        self.calendar.wake(self, rank[1] if rank else self.now)

    def blocked_rank(self) -> Rank | None:
        """That of the first entity that waits to leave."""
        return None

    # Events.

    def plan(self) -> None:
        """Draw what has to be known of the first event."""

    def take_up(self) -> None:
        """Get ready on a calendar that has none of its events yet."""
        self.exit, self._alarm = self.exits[0], inf
        for exit in self.exits:
            exit.wire()
            if exit.target:
                exit.target.entrance.feeders.append(self)
        self.arm()

    def own_event_time(self) -> float:
        """When its own next event is due."""
        return min(self.warm_up, self.alarm_time())

    def arm(self) -> None:
        """Make sure of an event by `alarm_time`."""
        if (due := min(self.warm_up, self.alarm_time())) < self._alarm:
            self._alarm = due
            heappush(self.calendar.heap, (due, ALARM, self.index))

    def fire(self, now: float, event: Event) -> None:
        """Handle an event, which may have been called off."""
        if event[1] < 0:
            self.move_on(now)
        elif event[1] == ALARM and event[0] == self._alarm:
            if self.warm_up <= event[0]:
                self.warm_up = inf
                self.reset_statistics()
            if self.alarm_time() <= event[0]:
                self.ring(now, event[0])
                self.offer_room()
            self.pass_over(event)

    def expects(self, event: Event) -> bool:
        """Whether an event is still on."""
        return bool(event[1] < 0 or (event[1] == ALARM and event[0] == min(self.warm_up, self.alarm_time())))

    def pass_over(self, event: Event) -> None:
        """Hear that an event has left the calendar."""
        if event[1] == ALARM and event[0] == self._alarm:
            self._alarm = inf
            self.arm()

    # Statistics.

    def statistics(self) -> Statistics:
        """Those since the start or the last reset."""
        self.sum_up()
        return Statistics(*[moments.summary() for moments in self.moments.values()])

    def reset_statistics(self) -> None:
        """Start them anew."""
        self.moments = {name: Moments() for name in Statistics._fields}
        self._dwell: dict[int, float] = {}
        """The time spent at each level, which is the size unless a subclass says otherwise."""
        self._since = self.now
        self._stays: list[float] = []
        self._waits: list[float] = []

    def tick(self) -> None:
        """Book the time since the last change."""
        self.book(self.calendar.now, self._current_level())

    def book(self, now: float, level: int) -> None:
        """The same, for a caller that knows the time and the level."""
        try:
            self._dwell[level] += now - self._since
        except KeyError:
            self._dwell[level] = now - self._since
        self._since = now

    def _current_level(self) -> int:
        return self.size

    def _occupancy(self, levels: list[int]) -> tuple[Sequence[float], Sequence[float], float]:
        """For each level the size and the places in use, and then the number of places."""
        return levels, levels, self._capacity

    def sum_up(self) -> None:
        """Bring `moments` up to date."""
        self.tick()
        size, utilization, time_in_block, waiting_time = self.moments.values()
        if dwell := {level: duration for level, duration in self._dwell.items() if duration}:
            (sizes, used, places), durations = self._occupancy(list(dwell)), list(dwell.values())
            size.add(sizes, durations)
            utilization.add([n / places if n < places else 1.0 if n else 0.0 for n in used], durations)
        self._dwell.clear()
        if self._stays:
            time_in_block.add(self._stays)
            self._stays.clear()
        if self._waits:
            waiting_time.add(self._waits)
            self._waits.clear()

    @property
    def backlog(self) -> int:
        """The number of entities that are known to be still to come through."""
        return self.size + self.waiting


def checked_capacity(capacity: float) -> float:
    """The same, if it can be one."""
    if not (capacity == inf or (capacity >= 0 and capacity == int(capacity))):
        raise InputError(f"capacity = {capacity}: use a whole number from 0, or math.inf")
    return capacity


def absent(id: int) -> InputError:
    """The error for an id that a station does not hold."""
    return InputError(f"no entity with id {id} is inside")
