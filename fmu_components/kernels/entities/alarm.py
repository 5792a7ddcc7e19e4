"""The one event that a station has for itself, and not for an entity."""

from heapq import heappush
from math import inf
from typing import TYPE_CHECKING

from .calendar import ALARM, Event

if TYPE_CHECKING:
    from .station import Station


class Alarm:
    """Rings at the station's `alarm_time`, and at the end of its warm-up.

    An event that has become too early stays on the calendar, and the alarm is set anew when that comes up.
    """

    def __init__(self, station: "Station") -> None:
        self.station = station
        self.set_for = inf

    def due(self) -> float:
        """When it has to ring."""
        station = self.station
        time = station.alarm_time()
        return time if time < station.warm_up else station.warm_up

    def arm(self) -> None:
        """Make sure of an event by that time."""
        if (due := self.due()) < self.set_for:
            self.set_for = due
            heappush(self.station.calendar.heap, (due, ALARM, self.station.index))

    def fire(self, now: float, event: Event) -> None:
        """Handle one of its events, which may be out of date."""
        station, due = self.station, event[0]
        if due == self.set_for:
            if station.warm_up <= due:
                station.warm_up = inf
                station.reset_statistics()
            if station.alarm_time() <= due:
                station.ring(now, due)
                station.entrance.offer_room()
            self.pass_over(event)

    def pass_over(self, event: Event) -> None:
        """Hear that one of its events has left the calendar."""
        if event[0] == self.set_for:
            self.set_for = inf
            self.arm()
