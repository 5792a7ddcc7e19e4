"""The times in which a station stands still."""

from collections.abc import Callable
from math import inf

from ...core.errors import InputError
from ...core.stateful import Stateful

Draw = Callable[[], float]


class Outages(Stateful, tag="outages", fields="is_switched_off has_failed failures due since began lost"):
    """A station is down while it is switched off, and from each failure until its repair.

    The time to a failure counts from the last repair, whether the station works or not.
    """

    unsaved = ("time_to_failure", "time_to_repair")

    def __init__(self, time_to_failure: Draw | None = None, time_to_repair: Draw | None = None) -> None:
        if bool(time_to_failure) != bool(time_to_repair):
            raise InputError("give both a time to failure and a time to repair, or neither")
        self.time_to_failure, self.time_to_repair = time_to_failure, time_to_repair
        self.is_switched_off = self.has_failed = False
        self.failures = 0
        self.due: float | None = None
        """When it next fails, or is repaired. The first time is drawn when it is asked for."""
        self.since = self.began = self.lost = 0.0

    @property
    def is_down(self) -> bool:
        """Whether work stands still."""
        return self.is_switched_off or self.has_failed

    def next_change(self) -> float:
        """The time of the next failure or repair."""
        if self.due is None and self.time_to_failure:
            self.due = _checked(self.time_to_failure())
        return inf if self.due is None else self.due

    def change(self, now: float) -> None:
        """Fail, or be repaired."""
        self._book(now)
        self.has_failed = not self.has_failed
        self.failures += self.has_failed
        draw = self.time_to_repair if self.has_failed else self.time_to_failure
        self.due = now + _checked(draw()) if draw else inf

    def switch(self, now: float, *, off: bool) -> None:
        """Switch the station off or on."""
        self._book(now)
        self.is_switched_off = off

    def _book(self, now: float) -> None:
        self.lost += (now - self.since) * self.is_down
        self.since = now

    def availability(self, now: float) -> float:
        """The share of the time in which it has not been down."""
        lost = self.lost + (now - self.since) * self.is_down
        return 1.0 - lost / (now - self.began) if now > self.began else float(not self.is_down)

    def reset_statistics(self, now: float) -> None:
        """Count from now."""
        self.since, self.began, self.lost = now, now, 0.0


def _checked(time: float) -> float:
    if not time >= 0:
        raise InputError(f"time to failure or repair = {time}: it cannot be negative")
    return time
