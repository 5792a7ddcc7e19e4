"""What all stations have in common: a calendar, an entrance and exits, a capacity, counts and statistics."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...core.errors import InputError, SimulationError
from ...core.stateful import Stateful
from ..profile import Point
from .alarm import Alarm
from .calendar import ALARM, SLACK, Calendar, Event
from .deadlock import deadlock, describe
from .entrance import Entrance
from .exit import Exit
from .line import Rank, Row
from .scene import Scene
from .statistics import Moments, Statistics
from .watch import LEFT, REMOVED, Callback, Record, Watch, still_waiting

S = TypeVar("S", bound="Station")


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

    unsaved: ClassVar[tuple[str, ...]] = ("name", "exit", "alarm")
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
        self.entrance, self.exits = Entrance(self, rejects=reject_when_full), [Exit()]
        self.arrivals = self.removed = 0
        self.warm_up = warm_up
        self.watch = Watch(on_enter, on_exit, on_remove) if on_enter or on_exit or on_remove else None
        self.calendar, self.index = Calendar(), 0
        self.moments = {name: Moments() for name in Statistics._fields}
        self.reset_statistics()
        self.calendar.adopt([self])

    # Using a station.

    def to(self, target: S) -> S:
        """Send all that leave on to another station, which is returned. They share a calendar from now on."""
        self.calendar.merge(target.calendar)
        self._free_exit().target = target
        self.calendar.adopt(self.calendar.stations)
        return target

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
        return self.entrance.offer(entity, id, created)

    def advance(self, until: float) -> None:
        """Let all happen that is due by `until`. A deadlock raises SimulationError."""
        calendar, tolerance = self.calendar, SLACK * until
        if not calendar.now - tolerance <= until < inf:
            raise InputError(f"time = {until}: use a finite time from {calendar.now} on")
        calendar.run_before(until, tolerance)
        calendar.run_due(tolerance)
        if calendar.may_lock and (ring := deadlock(calendar.stations)):
            raise SimulationError(describe(ring))

    def remove(self, id: int) -> Any:
        """Take an entity out early, and return it."""
        entity = self._take_out(id)
        self.move_on(self.now)
        self.calendar.settle()
        return entity

    def remove_all(self) -> None:
        """Take out all that are inside or at the entrance."""
        for visit in reversed(self.entities()):  # from the back, so that nobody is admitted just to be removed
            self._take_out(visit.id)
        self.entrance.offer_room()
        self.calendar.settle()

    def _take_out(self, id: int) -> Any:
        if not self.holds(id):
            raise absent(id)
        self.tick()
        line = self.entrance.line
        _, since, created, entity = line.remove(id) if id in line.entries else self._withdraw(id)
        self.removed += 1
        self.discard(id, REMOVED, created, since, entity)
        return entity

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
    def capacity(self) -> float:
        """Lowering it evicts nobody, and admits nobody until there is room again."""
        return self._capacity

    @capacity.setter
    def capacity(self, capacity: float) -> None:
        self.resize(capacity)
        self.calendar.settle()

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
        self.calendar.settle()

    def set_limit(self, exit: Exit, limit: float) -> None:
        """Set an exit's limit. Entities move when the calendar next runs."""
        exit.limit = limit
        exit.wire()
        self.calendar.wake(self, self.now)

    def watched(self) -> Watch:
        """The watch, made if there is none."""
        self.watch = self.watch or Watch()
        return self.watch

    @property
    def scene(self) -> Scene | None:
        """What is drawn of it, if anything."""
        return self.watch.scene if self.watch else None

    # What a kind of station defines: who is inside.

    @property
    def size(self) -> int:
        """The number of entities inside."""
        return 0

    @property
    def waiting(self) -> int:
        """The number of entities at the entrance."""
        return len(self.entrance.line.entries)

    @property
    def backlog(self) -> int:
        """The number of entities that are known to be still to come through."""
        return self.size + self.waiting

    @property
    def room(self) -> float:
        """How many more would be let in now."""
        return max(0, self._capacity - self.size)

    @property
    def sure_room(self) -> float:
        """How many more it can promise to take, whichever entities come."""
        return self.room

    def entities(self) -> list[Visit]:
        """Those inside, and then those at the entrance."""
        return [Visit(id, entity, self.now - since, inf, None) for id, since, _, entity in self.entrance.line.rows()]

    def open_visits(self) -> Iterator[Record]:
        """The log's records of those that have not left."""
        return still_waiting(self.entrance.line.rows())

    def holds(self, id: int) -> bool:
        """Whether the entity is inside or at the entrance."""
        return id in self.entrance.line.entries

    def _withdraw(self, id: int) -> Row:
        raise absent(id)

    # What a kind of station defines: how entities move.

    def admits(self, id: int, entity: Any) -> bool:
        """Whether it would take this entity now. After a no it wakes its feeders as soon as it has room."""
        return self.room > 0 or self.refuse()

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        """Let in an entity that it admits, and count it in `arrivals`. Call `tick` before `size` changes."""
        raise NotImplementedError

    def keep_waiting(self, now: float, id: int, created: float, entity: Any) -> None:
        """Keep an entity at the entrance, which has come on credit and finds no room."""
        self.arrivals += 1
        self.entrance.line.push((id, now, created, entity))
        self.refuse()

    def flow(self, now: float) -> None:
        """`send` on all that can leave now."""

    def alarm_time(self) -> float:
        """When `ring` has to be called. Call `alarm.arm` whenever this may have come nearer."""
        return inf

    def ring(self, now: float, due: float) -> None:
        """Do what was to be done by `due`, which differs from `now` by no more than round-off."""

    def is_about_to_make_room(self) -> bool:
        """Whether an entity is due to leave now, but for round-off."""
        return False

    def forget(self, id: int) -> None:
        """Drop what was decided for an entity that will not come after all."""

    def blocked_rank(self) -> Rank | None:
        """That of the first entity that waits to leave."""
        return None

    def waits_for(self) -> list["Station"]:
        """The stations of which one has to move before this one can. None, if it may move by itself."""
        return []

    # What it uses to move them.

    def refuse(self) -> bool:
        """Note that an entity is blocked, and return False."""
        self.entrance.has_refused = True
        return False

    def send(self, id: int, created: float, arrived: float, entity: Any, exit: Exit | None = None) -> None:
        """Pass on an entity that is no longer inside, and that the exit `is_open` for."""
        now, exit = self.calendar.now, self.exit if exit is None else exit
        exit.departures += 1
        self._stays.append(now - arrived)
        if self.watch is not None:
            self.watch.ended(now, id, LEFT, created, arrived, None, entity)
        take = exit.take
        take(now, id, created, entity)

    def discard(self, id: int, how: str, created: float, arrived: float, entity: Any) -> None:
        """Tell of an entity that has gone, but not by an exit."""
        if self.exit.target:
            self.exit.target.forget(id)
        if self.watch:
            self.watch.ended(self.now, id, how, created, arrived, None, entity)

    def move_on(self, now: float) -> None:
        """Try again all that could not be done."""
        self.flow(now)
        if self.entrance.has_refused:
            self.entrance.offer_room()

    def wake(self) -> None:
        """Hear that the next station has made room."""
        rank = self.blocked_rank()
        self.calendar.wake(self, rank[1] if rank else self.now)

    # What the calendar calls.

    def take_up(self) -> None:
        """Get ready on a calendar that has none of its events yet."""
        self.entrance.station, self.exit, self.alarm = self, self.exits[0], Alarm(self)
        self._dwell: dict[int, float] = defaultdict(float, self._dwell)  # a saved state may have a plain dict
        for exit in self.exits:
            exit.wire()
            if exit.target:
                exit.target.entrance.feeders.append(self)
        self.alarm.arm()

    def plan(self) -> None:
        """Draw what has to be known of the first event."""

    def own_event_time(self) -> float:
        """When its own next event is due."""
        return self.alarm.due()

    def fire(self, now: float, event: Event) -> None:
        """Handle an event, which may have been called off."""
        if event[1] < 0:
            self.move_on(now)
        elif event[1] == ALARM:
            self.alarm.fire(now, event)

    def expects(self, event: Event) -> bool:
        """Whether an event is still on."""
        return bool(event[1] < 0 or (event[1] == ALARM and event[0] == self.alarm.due()))

    # Statistics. Observations are listed, which is cheap, and summed up later.

    def statistics(self) -> Statistics:
        """Those since the start or the last reset."""
        self.sum_up()
        return Statistics(*[moments.summary() for moments in self.moments.values()])

    def reset_statistics(self) -> None:
        """Start them anew."""
        for moments in self.moments.values():
            moments.clear()
        self._dwell = defaultdict(float)
        """The time spent at each level, which is the size unless a subclass says otherwise."""
        self._since = self.now
        self._stays: list[float] = []
        self._waits: list[float] = []

    def tick(self) -> None:
        """Book the time since the last change."""
        self.book(self.calendar.now, self.size)

    def book(self, now: float, level: int) -> None:
        """The same, for a caller that knows the time and the level."""
        self._dwell[level] += now - self._since
        self._since = now

    def _occupancy(self, level: int) -> tuple[float, float, float]:
        """The size at a level, the places in use, and the number of places."""
        return level, level, self._capacity

    def sum_up(self) -> None:
        """Bring `moments` up to date."""
        if self._since != self.calendar.now:
            self.tick()
        sizes, utilization, time_in_block, waiting_time = self.moments.values()
        for level, duration in self._dwell.items():
            if duration:
                size, used, places = self._occupancy(level)
                sizes.note(float(size), duration)
                utilization.note(used / places if used < places else 1.0 if used else 0.0, duration)
        self._dwell.clear()
        if self._stays:
            time_in_block.take(self._stays)
        if self._waits:
            waiting_time.take(self._waits)


def checked_capacity(capacity: float) -> float:
    """The same, if it can be one."""
    if not (capacity == inf or (capacity >= 0 and capacity == int(capacity))):
        raise InputError(f"capacity = {capacity}: use a whole number from 0, or math.inf")
    return capacity


def absent(id: int) -> InputError:
    """The error for an id that a station does not hold."""
    return InputError(f"no entity with id {id} is inside")
