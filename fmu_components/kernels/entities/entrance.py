"""The way into a station: who is turned away, who waits outside, and who has to be told of new room."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.stateful import Stateful
from .line import Line, Rank
from .watch import REJECTED

if TYPE_CHECKING:
    from .station import Station

_DEEPEST = 20
"""Room is passed back through this many stations by calls, and from there on by events, to spare the stack."""

_UNSUMMED = 4096
"""Entities that come one by one from outside have their observations summed up once there are this many."""


class Entrance(Stateful, tag="entrance", fields="rejects rejected offered has_given_ids credit has_refused line"):
    """Entities come by links from the `feeders`, or are offered from outside the network."""

    unsaved = ("station", "feeders", "stamp", "has_only_links")

    def __init__(self, station: "Station", *, rejects: bool) -> None:
        self.station, self.rejects, self.rejected = station, rejects, 0
        self.offered = 0
        """The total that have come from outside the network."""
        self.has_given_ids = False
        """Whether any came with an id, which could clash."""
        self.credit: float = 0
        """How many of those must be taken even without room. They wait in `line`."""
        self.line = Line()
        self.has_refused = False
        self.feeders: list[Station] = []
        self.has_only_links = False
        """Whether nobody comes from outside, so that the credit can count those that come by links."""
        self.stamp: Callable[[Any], Any] | None = None
        """Changes each entity that comes by a link."""

    def offer(self, entity: Any, id: int | None = None, created: float | None = None) -> int | None:
        """Deal with an entity from outside the network. Returns its id, or None if it is rejected."""
        station = self.station
        calendar = station.calendar
        now, number = calendar.now, calendar.count + 1
        self.has_given_ids = self.has_given_ids or id is not None
        id, created = number if id is None else id, now if created is None else created
        if self.has_given_ids and station.holds(id):
            raise InputError(f"an entity with id {id} is already inside. Give each its own")
        is_admitted = station.is_boundless or (not self.line.entries and station.admits(id, entity))
        if not (is_admitted or self.rejects or self.offered < self.credit):
            raise InputError(
                f"arrivals = {self.offered + 1}: the block is full (capacity {station.capacity:g}). Put a queue in "
                "front, with this block's credit as its departureLimit, or set rejectWhenFull"
            )
        calendar.count = number
        self.offered += 1
        if is_admitted:
            station.take(now, id, created, entity)
        elif self.offered <= self.credit:
            station.keep_waiting(now, id, created, entity)
        else:
            self.reject(now, id, created, entity)
            return None
        if not number % _UNSUMMED:
            calendar.sum_up()
        return id

    def reject(self, now: float, id: int, created: float, entity: Any) -> None:
        """Count an arrival that is turned away."""
        station = self.station
        station.arrivals += 1
        self.rejected += 1
        if station.watch:
            station.watch.ended(now, id, REJECTED, created, now, None, entity)

    def promise(self) -> None:
        """Raise the credit to cover the room that there is now."""
        station = self.station
        taken = (station.arrivals if self.has_only_links else self.offered) - len(self.line.entries)
        if (credit := taken + station.sure_room) > self.credit:
            self.credit = credit

    def offer_room(self, *, at_once: bool = True) -> None:
        """Let in those that wait here, and tell the feeders if one has been refused. Call this last."""
        if not self.has_refused:
            return
        self.has_refused = False
        if self.line.entries and not self._let_in():
            return
        calendar = self.station.calendar
        if at_once and len(self.feeders) == 1 and calendar.depth < _DEEPEST:  # several have to take turns
            calendar.depth += 1
            self.feeders[0].move_on(calendar.now)
            calendar.depth -= 1
        else:
            for feeder in self.feeders:
                feeder.wake()

    def _let_in(self) -> bool:
        """Whether there was room for all in line."""
        station, line = self.station, self.line
        while line.entries:
            id, _, created, entity = line.head()
            if not station.admits(id, entity):
                return False
            line.remove(id)
            station.arrivals -= 1  # `take` counts it again
            station.take(station.now, id, created, entity)
        return True

    def first_blocked(self) -> Rank | None:
        """The rank of the first entity that waits in any feeder."""
        return min(filter(None, [feeder.blocked_rank() for feeder in self.feeders]), default=None)
