"""The leaving side, which all entity blocks have."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...core.variables import MAX_INTEGER
from ...kernels.entities.station import Station
from ...slave import Input, Part, Setting, computed
from . import common
from .records import Entity, write_records


class EntityExit(Part, tag="entity exit", fields="station columns last_departed departed_at"):
    """Holds the block's station, and shows who has left it. Nothing enters or leaves before the first step begins."""

    departureLimit = Input(MAX_INTEGER, "The total that may leave. Connect the next block's credit.", min=0)
    hasNextEventTime = Setting(False, "Adds timeOfNextEvent as nextEventTime too, which OpenModelica cannot import.")

    unsaved = ("records",)
    records: str | None
    """The text for `last_departed`, once it has been asked for."""
    departed_at = -1.0
    """The end of the step in which they left."""

    @computed("The total that have left. Connect it to the next block's arrivals.")
    def departures(self) -> int:
        return self.station.departures

    @computed("The id and attributes of the entities that left last. Connect it to the next block's entitiesIn.")
    def entitiesOut(self) -> str:
        if self.records is None:
            first = self.departures - len(self.last_departed) + 1
            self.records = write_records(self.last_departed, first, self.columns)
        return self.records

    @common.time_of_next_event("the next event is due")
    def timeOfNextEvent(self) -> float:
        return common.host_time(self.clock, self.station.next_event_time)

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        if self.hasNextEventTime:
            yield self.declared["timeOfNextEvent"]._replace(name="nextEventTime", attribute="timeOfNextEvent")  # type: ignore[call-arg]

    def start(self, station: Station) -> None:
        """Call this when the block starts."""
        self.station = station
        self.columns = [name.removeprefix("entity.") for name in self.assembly.held if name.startswith("entity.")]
        """The names of the numbers that an entity is a tuple of."""
        self.last_departed: list[tuple[int, Entity]] = []
        self.records = None
        station.departed = []

    def take_limit(self) -> None:
        """Act on the input, at the start of a step."""
        if self.departureLimit != self.station.departure_limit:
            self.station.departure_limit = self.departureLimit

    def advance(self) -> None:
        """Let all happen that is due within the step."""
        station = self.station
        station.advance(self.clock.elapsed, self.clock.tolerance)
        station.sum_up()  # now and not when read, since reading must not change even the round-off
        if station.departed:
            earlier = self.last_departed if self.departed_at == self.clock.elapsed else []  # after a step of length 0
            self.last_departed, station.departed = earlier + station.departed, []
            self.departed_at = self.clock.elapsed
            self.records = None
