"""What delays and queues have in common: a clock, a capacity, counts, callbacks and statistics."""

from collections import defaultdict
from collections.abc import Callable
from math import inf
from typing import Any, ClassVar, NamedTuple

from ...core.clock import ROUND_OFF
from ...core.errors import InputError
from ...core.stateful import Stateful
from ..profile import Point
from .scene import Scene
from .statistics import Moments, Statistics

Callback = Callable[[Any], object]

SLACK = 2 * ROUND_OFF
"""The default tolerance, relative to the time."""

BATCH = 2048
"""Observations are listed, which is cheap, and summed up once there are this many."""


class Visit(NamedTuple):
    """An entity inside."""

    id: int
    entity: Any
    elapsed: float
    remaining: float
    position: Point | None


_FIELDS = """_capacity _departure_limit reject_when_full now arrivals departures rejected removed credit departed scene
    moments _dwell _stays _waits"""


class Station(Stateful, tag="station", fields=_FIELDS):
    """Time starts at 0 and moves with `advance`. Callbacks get the entity, and `now` is the time of their event."""

    unsaved: ClassVar[tuple[str, ...]] = ("on_enter", "on_exit", "on_remove")

    def __init__(
        self,
        capacity: float,
        *,
        reject_when_full: bool = False,
        on_enter: Callback | None = None,
        on_exit: Callback | None = None,
        on_remove: Callback | None = None,
    ) -> None:
        self._capacity = checked_capacity(capacity)
        self._departure_limit = inf
        self.reject_when_full = reject_when_full
        self.on_enter, self.on_exit, self.on_remove = on_enter, on_exit, on_remove
        self.now = 0.0
        self.arrivals = self.departures = self.rejected = self.removed = 0
        self.credit: float = 0
        """The total of arrivals that must be taken even without room. They wait at the entrance."""
        self.departed: list[tuple[int, Any]] | None = None
        """If a list, it gets the id and entity of each departure."""
        self.scene: Scene | None = None
        self.reset_statistics()

    def enter(self, entity: Any, time: float | None = None, id: int | None = None) -> int | None:
        """Offer an entity, after advancing to `time`. Returns its id, or None if it is rejected."""
        raise NotImplementedError

    def enter_copies(self, entity: Any, count: int) -> None:
        """Offer one entity `count` times, each time under a new id."""
        for _ in range(count):
            self.enter(entity)

    def advance(self, until: float, tolerance: float | None = None) -> None:
        """Let all happen that is due by `until`, or within `tolerance` of it. The default allows for round-off."""
        raise NotImplementedError

    def remove(self, id: int) -> Any:
        """Take an entity out early, and return it."""
        raise NotImplementedError

    def entities(self) -> list[Visit]:
        raise NotImplementedError

    @property
    def next_event_time(self) -> float:
        raise NotImplementedError

    @property
    def size(self) -> int:
        """The number of entities inside."""
        raise NotImplementedError

    @property
    def waiting(self) -> int:
        """The number of entities at the entrance."""
        raise NotImplementedError

    @property
    def room(self) -> float:
        """How many more would be let in now."""
        raise NotImplementedError

    def _flow(self) -> None:
        """Let out and let in all that can move now."""
        raise NotImplementedError

    @property
    def capacity(self) -> float:
        """Lowering it evicts nobody, and admits nobody until there is room again."""
        return self._capacity

    @capacity.setter
    def capacity(self, capacity: float) -> None:
        self.sum_up()
        self._capacity = checked_capacity(capacity)
        self._flow()

    @property
    def departure_limit(self) -> float:
        """The total that may leave. Beyond it, finished entities wait inside."""
        return self._departure_limit

    @departure_limit.setter
    def departure_limit(self, limit: float) -> None:
        self._departure_limit = limit
        self._flow()

    def promise(self) -> None:
        """Raise the credit to cover the room that there is now."""
        self.credit = max(self.credit, self.arrivals + self.room)

    def statistics(self) -> Statistics:
        self.sum_up()
        return Statistics(*[moments.summary() for moments in self.moments.values()])

    def reset_statistics(self) -> None:
        self.moments = {name: Moments() for name in Statistics._fields}
        self._dwell: defaultdict[int, float] = defaultdict(float)
        """The time spent at each size."""
        self._stays: list[float] = []
        self._waits: list[float] = []

    def sum_up(self) -> None:
        size, utilization, time_in_block, waiting_time = self.moments.values()
        if self._dwell:
            sizes, durations, capacity = list(self._dwell), list(self._dwell.values()), self._capacity
            size.add(sizes, durations)
            utilization.add([n / capacity if n < capacity else 1.0 if n else 0.0 for n in sizes], durations)
            self._dwell.clear()
        if self._stays:
            time_in_block.add(self._stays)
            self._stays.clear()
        if self._waits:
            waiting_time.add(self._waits)
            self._waits.clear()

    def _check_time(self, until: float) -> None:
        if not self.now - SLACK * until <= until < inf:
            raise InputError(f"time = {until}: use a finite time from {self.now} on")

    def _refuse(self) -> None:
        if not self.reject_when_full:
            self.arrivals -= 1
            raise InputError(
                f"arrivals = {self.arrivals + 1}: the block is full (capacity {self._capacity:g}). Put a queue in "
                "front, with this block's credit as its departureLimit, or set rejectWhenFull"
            )
        self.rejected += 1

    def _depart(self, id: int, arrived: float, entity: Any) -> None:
        self.departures += 1
        self._stays.append(self.now - arrived)
        if self.departed is not None:
            self.departed.append((id, entity))
        if self.scene is not None:
            self.scene.leave(id, self.now)
        if self.on_exit is not None:
            self.on_exit(entity)

    def _discard(self, id: int, entity: Any) -> None:
        if self.scene:
            self.scene.leave(id, self.now)
        if self.on_remove:
            self.on_remove(entity)


def checked_capacity(capacity: float) -> float:
    if not (capacity == inf or (capacity >= 0 and capacity == int(capacity))):
        raise InputError(f"capacity = {capacity}: use a whole number from 0, or math.inf")
    return capacity


def absent(id: int) -> InputError:
    return InputError(f"no entity with id {id} is inside")


def duplicate(id: int) -> InputError:
    return InputError(f"an entity with id {id} is already inside. Give each its own")
