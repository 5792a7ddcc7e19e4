"""Material that travels in parcels, one for each step in which some entered."""

from collections import deque
from heapq import heappop

from ...core.clock import NEGLIGIBLE, NEVER, ROUND_OFF
from ..profile import Point
from .bypass import Bypass
from .initial_load import InitialLoad
from .store import BALANCE, Store

Mark = tuple[float, float, float, float]
"""From this time on the track runs at this rate. Then the amount before it, as a compensated sum."""

_FIELDS = """dt bypass is_busy marks due mark since tail end sent sent_error unsent jumps smooth_until shown_until
    shown_total turn"""


class Outlet(Store, tag="outlet", fields=_FIELDS):
    """Lets parcels leave. Subclasses decide when each one starts and ends.

    Parcels that follow one another form the track, which notes only the changes of rate. The others take the bypass.
    Python's quick access to attributes ends at 29 of them, and `Shipments` has nearly as many.
    """

    def __init__(self, load: float, profile: list[Point], rate: float, delay: float) -> None:
        self.bypass = Bypass(InitialLoad(load, profile or [(0.0, 1.0), (delay, 1.0)]))
        outflow = self.bypass.initial.rate(0.0, 0.0) + (0.0 if delay else rate)
        super().__init__(load, outflow, rate, delay)
        self.dt = 0.0
        """The length of the last step."""
        self.marks: deque[Mark] = deque()
        self.due = NEVER
        """The time of the first of them."""
        self.mark: Mark = (0.0, 0.0, 0.0, 0.0)
        self.since = 0.0
        """The mark that the track has passed last, and when."""
        self.tail = self.end = 0.0
        """The rate and the end of the track's last parcel."""
        self.sent = self.sent_error = 0.0
        self.unsent = 0.0
        """What has entered, but has no times for leaving yet."""
        self.jumps = [NEVER]
        """A heap of the times at which the outflow jumps. The seams of a drift are not among them."""
        self.smooth_until = 0.0
        """The end of the last parcel that a drift has stretched."""
        self.shown_until = self.shown_total = 0.0
        """Up to when a neighbour that holds `shown` has been given material, and how much beyond the bypass's."""
        self.is_busy = True
        """Whether the bypass has to be looked at."""
        self.turn: tuple[Mark, float, float, float, float] | None = None
        """What `mean` needs, unless the outflow was the same throughout the last step."""

    def released(self) -> float:
        return self._released_by_track() + self.bypass.released()

    def _released_by_track(self) -> float:
        _, rate, sent, _ = self.mark
        return sent + rate * (self.now - self.since)

    def mean(self) -> float:
        if self.turn is None:
            return self.outflow
        (was, rate_before, sent_before, error_before), since, began, held, tolerance = self.turn
        time, rate, sent, error = self.mark
        dt, left, is_level = self.dt, self.bypass.left, time == was and rate == rate_before and sent == sent_before
        if is_level:
            left += rate * dt
        else:
            left += (sent - sent_before) - (error - error_before) - rate_before * (began - since)
            left += rate * (self.now - self.since)
        if -(noise := ROUND_OFF * sent) <= left - held * dt <= noise:  # the round-off in the totals explains it
            return held
        if is_level or self.since == self.now:
            return self._as_rate(left, dt, tolerance, held, self.outflow)
        return left / dt if left > 0.0 or self.has_negative else 0.0

    def _as_rate(self, amount: float, span: float, tolerance: float, first: float, second: float) -> float:
        """An amount over a span. Either rate is better if it fits up to round-off, since any change is a jump."""
        noise = 4.0 * tolerance * (abs(first) + abs(second))
        for rate in (first, second):
            gap = amount - rate * span
            if -noise <= gap <= noise and abs(gap) <= BALANCE * abs(self.sent + self.bypass.released() + self.load):
                return rate
        return amount / span if amount > 0.0 or self.has_negative else 0.0

    def is_smoothed(self) -> bool:
        return self.now < self.smooth_until

    def is_stepwise(self) -> bool:
        return self.bypass.initial.profile.is_stepwise()

    def _send(self, start: float, end: float, rate: float, amount: float) -> None:
        """Let a parcel leave from `start` to `end`."""
        if start != self.end:
            if start < self.end:
                self.bypass.overlaps.add(start, end, rate, amount)
                self.is_busy = True
                return
            self._close()
        sent, error = self.sent, self.sent_error
        if rate != self.tail:
            self.tail = rate
            self.marks.append((start, rate, sent, error))
            if start < self.due:
                self.due = start
        self.end = end
        amount -= error  # a `Total`, written out since every step comes here
        self.sent = total = sent + amount
        self.sent_error = (total - sent) - amount

    def _close(self) -> None:
        """Note that nothing follows the track's last parcel."""
        if self.tail:
            self.tail = 0.0
            self.marks.append((self.end, 0.0, self.sent, self.sent_error))
            self.due = min(self.due, self.end)

    def _discharge(self, until: float, tolerance: float) -> None:
        """Let all leave that is due by `until`."""
        horizon = until + tolerance
        if self.end <= horizon:
            self._close()
        while self.jumps[0] <= horizon:
            heappop(self.jumps)
        mark = self.mark
        if self.due <= horizon or self.is_busy:
            self.turn = (mark, self.since, self.now, self.outflow, tolerance)
            marks, due = self.marks, self.due
            while due <= horizon:
                self.mark = mark = marks.popleft()
                self.since = due if due < until - tolerance else until
                self.due = due = marks[0][0] if marks else NEVER
            self.outflow = mark[1]
            if self.is_busy:
                bypass = self.bypass
                self.outflow += (rate := bypass.advance(self.now, until, self.dt, tolerance))
                self.shown_total -= bypass.left
                self.is_busy = bool(rate or bypass.left or not bypass.is_empty())
        else:
            self.turn = None
        self.now = until
        load = (self.sent - mark[2]) - (self.sent_error - mark[3]) - mark[1] * (until - self.since) + self.unsent
        if self.is_busy:
            load += self.bypass.load()
        self.load = 0.0 if load < 0.0 and not self.has_negative else load
        if until >= self.smooth_until:
            self.shown = self.outflow
            return
        # The mean over a step like the last. It also makes up for what the one before has missed.
        dt = self.dt
        ahead = until + dt
        if self.is_busy or self.end < ahead - tolerance:
            total = self._released_by_track() + self.coming(dt, self.rate, self.delay, False) * dt
        else:
            for later in self.marks:
                if later[0] >= ahead:
                    break
                mark = later
            total = mark[2] + mark[1] * (ahead - mark[0])
        if self.shown_until != until and abs(self.shown_until - until) > tolerance:
            self.shown_total = self._released_by_track()
        self.shown_until = ahead
        if total > self.shown_total or self.has_negative:
            self.shown, self.shown_total = (total - self.shown_total) / dt, total
        else:
            self.shown = 0.0

    def _pass_through(self, rate: float) -> None:
        """Show a rate in the outflow that has gone straight through in this step, with a delay of 0."""
        self.bypass.passing, self.is_busy = rate, True

    def _coming(self, span: float, more: float) -> float:
        """The mean over the next `span` of the parcels that have been sent, and of the amount `more`."""
        until = self.now + span
        tolerance = NEGLIGIBLE * span + ROUND_OFF * until  # as the step itself will have it
        horizon = until + tolerance
        mark = current = self.mark
        if self.end <= horizon and self.tail:
            mark = (self.end, 0.0, self.sent, self.sent_error)
        else:
            for later in self.marks:
                if later[0] > horizon:
                    break
                mark = later
        if mark is not current:
            more += (mark[2] - current[2]) - (mark[3] - current[3]) - current[1] * (self.now - self.since)
            more += mark[1] * (until - mark[0]) if mark[0] < until - tolerance else 0.0
        elif self.is_busy or more:
            more += current[1] * span
        else:
            return self.outflow
        if self.is_busy:
            more += self.bypass.coming(self.now, span, tolerance)
        return self._as_rate(more, span, tolerance, self.outflow, self.outflow)
