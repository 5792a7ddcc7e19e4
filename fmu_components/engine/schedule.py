"""Where steps end: on the regular grid, on the input table's rows, and where components ask."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import inf

from ..core.clock import NEGLIGIBLE, ROUND_OFF
from .calendar import CalendarRunner
from .couplings import Couplings
from .events import Events
from .jumps import Jumps

_TINY = 1e-10
"""The length of a step that only passes values on, and at most that share of a regular step."""

_GLIMPSE = 100 * NEGLIGIBLE
"""An output that takes an input's last value shows a change after a step of this share of a regular one."""

_DIGITS = 14
"""A sum of delays that is within round-off of a number with this many digits is that number."""


def resolution(start: float, stop: float) -> float:
    """Times of a run that are closer than this differ only by round-off."""
    return 2 * ROUND_OFF * max(abs(start), abs(stop))


class Grid:
    """The multiples of an interval, as they are written in decimals: 3 × 0.1 is 0.3."""

    def __init__(self, interval: float | None) -> None:
        self.numerator, self.denominator = Fraction(str(interval or 0)).as_integer_ratio()
        self.count = 0
        self.last, self.next = 0.0, 0.0 if interval else inf

    def move_on(self) -> None:
        """Pass the next point."""
        self.count += 1
        self.last, self.next = self.next, self.count * self.numerator / self.denominator


class Listed:
    """Given times, in place of a `Grid`."""

    def __init__(self, times: Iterable[float]) -> None:
        self.times = iter(times)
        self.move_on()

    def move_on(self) -> None:
        """Pass the next point."""
        self.next = next(self.times, inf)


class Schedule:
    """Its times count from the start of the run, so that a large start time costs no digits."""

    def __init__(
        self,
        couplings: Couplings,
        calendar: CalendarRunner | None,
        stop_time: float,
        step_size: float,
        output_interval: float | None,
        output_times: Sequence[float] = (),
        tallied_from: float | None = None,
    ) -> None:
        network = couplings.network
        self.start, self.feed = network.clock.start, network.feed
        self.step_size = step_size
        self.end_at(stop_time - self.start)
        self.tiny = _TINY * min(step_size, 1.0)
        self.steps = Grid(step_size)
        self.outputs = Listed(time - self.start for time in output_times) if output_times else Grid(output_interval)
        self.regular, self.regular_steps = 0.0, 0
        """The next end of a step that no component has asked for, and how many such steps have begun."""
        self.has_output_interval = bool(output_interval or output_times)
        self.jumps = Jumps(
            couplings,
            max(self.length / step_size, len(self.feed.times)),
            are_shown=not self.has_output_interval,
        )
        self.events = Events(couplings, calendar, self.slack, 0.0 if output_interval else self.length)
        self.events.shows_all = tallied_from is not None
        self.tallied_from = (tallied_from or 0.0) - self.start if self.events.shows_all else inf
        self.has_jumps, self.has_events = bool(self.jumps.allowances), self.events.may_come
        self.is_result = True
        """Whether the time that the last step was asked for is a row of the results."""
        self.can_be_calm = couplings.is_predictable and all(c.model.can_vary_step for c in network.components.values())
        self.next_change = self.calm_until = 0.0
        """In steps that end before this time, all inputs stay as they are."""

    def end_at(self, length: float) -> None:
        """Set how far the steps go."""
        self.length = length
        self.slack = self.feed.slack = resolution(self.start, self.start + length) + 1e-12 * self.step_size

    def regular_end(self, now: float) -> float:
        """Where the step from `now` ends, unless a component asks otherwise."""
        slack, steps = self.slack, self.steps
        if now == self.regular:
            self.regular_steps += 1
        if steps.next <= now + slack:
            steps.move_on()
        end = steps.next if steps.next < self.length - slack else self.length
        if now + slack < self.feed.next_time < end - slack:
            end = self.feed.next_time
        if now + slack < self.tallied_from < end - slack:
            end = self.tallied_from
        if self.has_output_interval:
            self.is_result = self.outputs.next <= now + slack
            if self.is_result:
                self.outputs.move_on()
            if self.outputs.next < end - slack:
                end = self.outputs.next
        self.regular = end
        return end

    def free_until(self, now: float) -> float:
        """Up to this time `regular_end` has nothing but the table's rows to go by."""
        tallied_from = self.tallied_from if self.tallied_from > now + self.slack else inf
        return min(self.steps.next, self.outputs.next, self.length, tallied_from) - self.slack

    def before_row(self, now: float, end: float) -> float:
        """The same, if the table has moved on since."""
        if now + self.slack < self.feed.next_time < end - self.slack:
            self.regular = end = self.feed.next_time
        return end

    def asked_end(self, now: float, end: float) -> float:
        """The same after hearing the components, whose inputs must have their present values."""
        first = self.feed.next_time
        if self.has_events:
            if (due := self.events.next_time(now, end)) < first:
                first = due
            end = self._ending_at(due, now, end)
            if not self.has_output_interval:
                self.is_result = self.events.settling_steps < 2  # the steps within a handover are no results
        if self.has_jumps:
            # A block takes a jump this close to the end of its step as being at the end.
            span = (end - now) * (1 - NEGLIGIBLE / 2) - ROUND_OFF * end
            if (wait := self.jumps.first_within(span, self.regular_steps)) < span:
                wait = wait if wait > 0.0 else _GLIMPSE * self.step_size
                due, rounded = now + wait, float(f"{now + wait:.{_DIGITS}g}")
                end = self._ending_at(rounded if abs(rounded - due) < NEGLIGIBLE / 2 * wait else due, now, end)
            if now + self.jumps.earliest < first:
                first = now + self.jumps.earliest
        # Not straight after a change, since a component may know what that leads to only once it has stepped.
        first -= 2 * (self.slack + NEGLIGIBLE * self.step_size)
        self.calm_until = first if self.can_be_calm and now < self.next_change else 0.0
        self.next_change = first
        return end

    def length_of(self, now: float, end: float) -> float:
        """The length of a step. That of a regular one is free of round-off."""
        is_regular = now == self.steps.last and -self.slack <= end - self.steps.next <= self.slack
        return self.step_size if is_regular else end - now

    def _ending_at(self, due: float, now: float, end: float) -> float:
        if due >= end:
            return end
        shortest = max(self.tiny, 8 * ROUND_OFF * abs(self.start + now), 8 * ROUND_OFF * abs(self.start))
        due = due if due > now + shortest else now + shortest
        return due if due < end - shortest / 2 else end
