"""Material that leaves when its age reaches the current delay."""

from collections import deque
from heapq import heappush

from ...core.clock import NEGLIGIBLE, ROUND_OFF
from ..profile import Point
from ..total import Total
from .outlet import Outlet

Parcel = tuple[float, float, float, float]
"""The times between which it entered, its rate and its amount."""

_PATIENCE = 16
"""For how many short steps the lag stays. After them it shrinks by one step in this many."""


class Belt(Outlet, tag="belt", fields="first_delay waiting changes total dispatched gate busy_until lag short_steps"):
    """Keeps the order. A new delay acts from the end of the step that brings it.

    After a jump, each parcel takes as long to leave as it took to enter. Under a drift, the belt's outlet moves
    evenly from one delay to the next, and parcels are stretched or squeezed to suit.
    The initial load ages as if it had entered before the start.
    """

    def __init__(self, load: float, profile: list[Point], rate: float, delay: float) -> None:
        super().__init__(load, profile, rate, delay)
        self.first_delay = delay
        self.waiting: deque[Parcel] = deque()
        self.changes = deque([0.0] if rate and delay else [])
        """The times at which the inflow jumped."""
        self.total, self.dispatched = Total(), Total()
        self.gate = -delay
        """All that entered before this time has started to leave."""
        self.busy_until = 0.0
        """The end of the last parcel that has."""
        self.lag, self.short_steps = 0.0, 0
        """How long a drifting delay takes to act, and for how many steps less would have done."""

    def advance(self, until: float, dt: float, tolerance: float, rate: float, delay: float, drifts: bool) -> None:
        waiting, old_delay = self.waiting, self.delay
        if rate != self.rate:
            self.changes.append(self.now)
            if rate < 0.0:
                self.has_negative = True
        if rate:
            self.total.add(amount := rate * dt)
            waiting.append((self.now, until, rate, amount))
        self.rate, self.delay, self.dt = rate, delay, dt
        while waiting and (waiting[0][0] + old_delay < until - tolerance or old_delay <= tolerance):
            self._dispatch(waiting[0][0] + old_delay, waiting[0][1] + old_delay, tolerance)
        if delay != old_delay and (initial := self.bypass.initial).remaining:
            if aged := initial.release(until + self.bypass.head_start, tolerance):  # under the old delay
                self._send_initial(aged, self.now, until)
            self.bypass.head_start = self.first_delay - delay
        if drifts and delay > tolerance:
            if 2.0 * dt != self.lag or self.short_steps:
                self._choose_lag(dt, tolerance)
            self._stretch(until, dt, tolerance, old_delay)
            self.smooth_until = (self.busy_until if self.busy_until > until else until) + self.lag
        else:
            self._start_overdue(until, dt, tolerance, has_jumped=delay != old_delay)
        while self.changes and self.changes[0] + delay <= until + tolerance:
            self.changes.popleft()
        if old_delay <= tolerance:
            self._pass_through(rate)
        self.unsent = self.total.minus(self.dispatched) if waiting else 0.0
        self._discharge(until, tolerance)

    def _dispatch(self, start: float, end: float, tolerance: float) -> None:
        """Send the oldest parcel."""
        _, self.gate, rate, amount = self.waiting.popleft()
        self.dispatched.add(amount)
        self._send(self.end if abs(start - self.end) <= tolerance else start, end, rate, amount)
        if end > self.busy_until:
            self.busy_until = end

    def _send_initial(self, amount: float, start: float, end: float) -> None:
        self.bypass.initial.hand_on(amount)
        self.bypass.overlaps.add(start, end, amount / (end - start), amount)
        self.busy_until = max(self.busy_until, end)

    def _start_overdue(self, until: float, dt: float, tolerance: float, *, has_jumped: bool) -> None:
        waiting, delay = self.waiting, self.delay
        if has_jumped and self.busy_until > until:
            heappush(self.jumps, self.busy_until)
        while waiting and waiting[0][0] + delay <= until + tolerance:
            start, end = waiting[0][:2]
            if start + delay < until - tolerance:
                heappush(self.jumps, until + (end - start))
                self._dispatch(until, until + (end - start), tolerance)
            else:
                self._dispatch(start + delay, end + delay, tolerance)
        if has_jumped and (overdue := self.bypass.initial.release(until + self.bypass.head_start, tolerance)):
            heappush(self.jumps, until + dt)
            self._send_initial(overdue, until, until + dt)

    def _choose_lag(self, dt: float, tolerance: float) -> None:
        """A delay is read as one step begins, and the outlet must have got there by the end of the next.

        The lag stays the same through a few short steps, since any change of it would show in the outflow.
        """
        if 2 * dt >= self.lag - tolerance or self.smooth_until <= self.now + tolerance:
            self.lag, self.short_steps = 2 * dt, 0
        elif self.short_steps < _PATIENCE:
            self.short_steps += 1
        else:
            self.lag = max(2 * dt, self.lag - dt / _PATIENCE)

    def _stretch(self, until: float, dt: float, tolerance: float, old_delay: float) -> None:
        """Send what comes of age while the outlet moves on to the new delay.

        That is what entered from `first` to `last`, and it leaves from `start` to `end`. Comparisons stand for `min`
        and `max` here, since those calls would take a tenth of the step.
        """
        waiting, delay = self.waiting, self.delay
        start = self.busy_until if self.busy_until > until else until
        first = self.gate if self.gate > until - old_delay else until - old_delay
        end = self.now + self.lag
        if end > until + delay:
            end = until + delay
        if end <= start + tolerance:
            if first + delay >= until:
                return
            end = start + dt
        last = end - delay if end - delay < until else until
        if last <= first + tolerance:  # the delay grows faster than anything ages
            return
        scale = (end - start) / (last - first)
        if self.bypass.initial.remaining:
            closing = start + scale * (self.bypass.initial.profile.times[-1] - self.first_delay - first)
            amount = self.bypass.initial.release(last + self.first_delay, tolerance)
            self._send_initial(amount, start, closing if start + tolerance < closing < end else end)
        while self.changes and self.changes[0] < last:
            heappush(self.jumps, start + scale * (self.changes.popleft() - first))
        sent, short_of_last = 0.0, last - tolerance
        while waiting:
            entered, ended, rate, amount = waiting[0]
            if entered >= short_of_last:
                break
            if ended > last + tolerance:
                part = rate * (last - entered)
                waiting[0], amount = (last, ended, rate, amount - part), part
            else:
                waiting.popleft()
            opens = start + scale * (entered - first)
            closes = end if ended >= short_of_last else start + scale * (ended - first)
            self._send(self.end if abs(opens - self.end) <= tolerance else opens, closes, rate / scale, amount)
            sent += amount
        self.dispatched.add(sent)
        self.gate, self.busy_until = last, end

    def entered(self) -> float:
        return self.total.value

    def coming(self, span: float, rate: float, delay: float, drifts: bool) -> float:
        last = self.now + span - self.delay
        more = rate * (span - self.delay) if self.delay < span else 0.0
        for entered, ended, parcel_rate, amount in self.waiting:
            if entered >= last - NEGLIGIBLE * span:
                break
            more += amount if ended <= last else parcel_rate * (last - entered)
        return self._coming(span, more)

    def next_jump(self, rate: float, delay: float, drifts: bool) -> float:
        now = self.now
        times = [self.jumps[0], self.bypass.next_jump(now)]
        if self.changes or rate != self.rate:
            times.append((self.changes[0] if self.changes else now) + self.delay)
        if self.waiting:  # a gap that a longer delay has opened ends
            resumes = self.waiting[0][0] + self.delay
            if resumes > self.busy_until * (1 + 2 * ROUND_OFF):
                times.append(resumes)
        return min(times)

    def dead_time(self, delay: float) -> float:
        return self.delay
