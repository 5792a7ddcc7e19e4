"""The part that every entity block has."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any

from ...core.clock import NEGLIGIBLE, NEVER, Clock
from ...kernels.entities.calendar import SLACK
from ...kernels.entities.station import Station
from ...slave import InputError, Parameter, Part, Role, Setting
from . import common


def tolerances(clock: Clock) -> tuple[float, float]:
    """Those for a calendar. The first does not depend on the start time, and the second is the noise in that."""
    tolerance, most = SLACK * clock.elapsed + NEGLIGIBLE * clock.dt, clock.tolerance
    return (tolerance, most - tolerance) if tolerance < most else (most, 0.0)


def whole(name: str, value: float) -> int:
    """The value of an Integer input, which in a system may come from a formula."""
    if type(value) is int:
        return value
    if value != int(value):
        raise InputError(f"{name} = {value}: use a whole number, as floor() gives")
    return int(value)


class EntityStation(Part, tag="entity station", fields="station columns width has_ages"):
    """Holds the block's kernel. Nothing enters or leaves before the first step begins."""

    warmUp = Parameter(NEVER, "The time at which the statistics start anew.", unit="s", role=Role.WARM_UP)
    hasNextEventTime = Setting(False, "Adds timeOfNextEvent as nextEventTime too, which OpenModelica cannot import.")

    unsaved = ("is_shared",)
    is_shared: bool | None = None
    """Whether the calendar is a network's, which then runs it."""

    @common.time_of_next_event("the next event is due")
    def timeOfNextEvent(self) -> float:
        calendar = self.station.calendar
        is_alone = len(calendar.stations) == 1
        return common.host_time(self.clock, calendar.next_event_time if is_alone else self.station.own_event_time())

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        if self.hasNextEventTime:
            yield self.declared["timeOfNextEvent"]._replace(name="nextEventTime", attribute="timeOfNextEvent")  # type: ignore[call-arg]

    def start(self, station: Station, columns: list[str]) -> None:
        """Call this when the block starts."""
        self.station, self.columns = station, columns
        self.width = len(columns)
        """Every entity has this many of the columns. The others have come with records, and only travel on."""
        self.has_ages = False
        """Whether it is known when the entities were created."""
        station.warm_up = self.warmUp - self.clock.start if self.clock.start < self.warmUp < NEVER else inf
