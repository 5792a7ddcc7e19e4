"""Material that keeps the delay with which it entered."""

from heapq import heappush
from math import inf, nextafter

from ..profile import Point
from .outlet import Outlet

_THINNEST = 1e-3
"""A drift squeezes a parcel to no less than this share of its step, which keeps its rate finite."""


class Shipments(Outlet, tag="shipments", fields="can_drift unsent_start changes"):
    """What enters from t₀ to t₁ leaves from t₀ + D to t₁ + D, so it can overtake.

    Under a drift it leaves until t₁ + D(t₁) instead, which closes the seam to the next parcel. That delay comes only
    with the next step. So if the delay `can_drift`, a step's parcel stays `unsent` until then.
    """

    def __init__(
        self, load: float, profile: list[Point], rate: float, delay: float, *, can_drift: bool = False
    ) -> None:
        super().__init__(load, profile, rate, delay)
        self.can_drift = can_drift
        self.unsent_start = 0.0
        self.changes = 0
        """In how many steps in a row the inflow has changed under a drift. Past a pulse's two, it drifts as well."""
        if rate and delay:
            heappush(self.jumps, delay)

    def advance(self, until: float, dt: float, tolerance: float, rate: float, delay: float, drifts: bool) -> None:
        start = self.now + delay
        if drifts:
            if start > self.smooth_until:
                self.smooth_until = start
            if (unsent := self.unsent) != 0.0:
                if (width := start - self.unsent_start) > _THINNEST * self.dt:
                    self._send(self.unsent_start, start, unsent / width, unsent)
                else:
                    first, last = self._widened(self.unsent_start, start)
                    self.smooth_until = max(self.smooth_until, last)
                    self._send(first, last, unsent / (last - first), unsent)
        else:
            if self.unsent:
                self._send(self.unsent_start, self.now + self.delay, self.rate, self.unsent)
            if delay != self.delay and self.rate:
                heappush(self.jumps, self.now + self.delay)
                self.rate = 0.0
        if rate != self.rate:
            if not drifts or self.changes < 2:
                self.changes = self.changes + 1 if drifts else 0
                heappush(self.jumps, start)
            self.rate = rate
            if rate < 0.0:
                self.has_negative = True
        else:
            self.changes = 0
        self.delay = delay
        self.dt = dt
        if self.can_drift and delay > dt + tolerance:
            self.unsent = rate * dt
            self.unsent_start = start
        else:
            self.unsent = 0.0
            if rate:
                self._send(start, until + delay, rate, rate * dt)
                if delay <= tolerance:
                    self._pass_through(rate)
        self._discharge(until, tolerance)

    def _widened(self, first: float, last: float) -> tuple[float, float]:
        """The times of a parcel that leaves in reverse order, or all at once."""
        first, last = min(first, last), max(first, last)
        return first, max(last, first + _THINNEST * self.dt, nextafter(first, inf))

    def entered(self) -> float:
        return self.sent + self.bypass.overlaps.entered.value + self.unsent

    def coming(self, span: float, rate: float, delay: float, drifts: bool) -> float:
        more, until = 0.0, self.now + span
        if self.unsent and (self.unsent_start < until or delay < span):
            first, last = self.unsent_start, self.now + self.delay
            if drifts:
                first, last = self._widened(first, self.now + delay)
            more = self.unsent * min(max((until - first) / ((last - first) or span), 0.0), 1.0)
        return self._coming(span, more + rate * (span - delay) if delay < span else more)

    def next_jump(self, rate: float, delay: float, drifts: bool) -> float:
        due = self.jumps[0]
        if delay != self.delay and not drifts:
            due = min(due, self.now + self.delay if self.rate else due, self.now + delay if rate else due)
        elif rate != self.rate and self.now + delay < due:
            due = self.now + delay
        return min(due, self.bypass.next_jump(self.now)) if self.is_busy else due

    def dead_time(self, delay: float) -> float:
        return delay
