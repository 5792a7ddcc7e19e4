"""The recent past of a signal."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from ...core.clock import NEVER
from ...core.stateful import Stateful
from ..profile import Profile, interpolate


class Recording(Stateful, tag="recording", fields="before linear now times values"):
    """Samples of a signal from time 0 on. `before` is the signal at earlier times."""

    def __init__(self, before: Profile, *, linear: bool) -> None:
        self.before = before
        self.linear = linear
        self.now = 0.0
        self.times: list[float] = []
        self.values: list[float] = []

    def record(self, value: float, slope: float, until: float) -> None:
        """Note the value from the end of the recording to `until`. Only `Ramps` can take a slope."""
        if self.linear or not self.values or value != self.values[-1]:
            self.times.append(self.now)
            self.values.append(value)
        self.now = until

    def at(self, time: float, tolerance: float) -> float:
        """The value in force from `time` on; the last one held if that is not yet known."""
        horizon = time + tolerance
        if horizon < 0.0 or not self.times:
            return self.before.at(time, tolerance)
        times = self.times
        index = len(times) - 1
        if horizon < times[index]:
            # With equal steps this guess is right, and spares a search through a long recording.
            index = int((horizon - times[0]) / (self.now - times[0]) * (index + 1))
            if not (index < len(times) and times[index] <= horizon < times[index + 1]):
                index = bisect_right(times, horizon) - 1
        return self._after(index, time)

    def _after(self, index: int, time: float) -> float:
        return interpolate(self.times, self.values, index, time) if self.linear else self.values[index]

    def mean(self, start: float, end: float, tolerance: float, coming: float, slope: float) -> float:
        """The mean from `start` to `end`, if `coming` and `slope` were recorded next."""
        low, high, times = start + tolerance, end - tolerance, self.times
        knots = times[bisect_right(times, low) : bisect_left(times, high)]
        if low < 0.0:
            knots = [time for time in self.before.times if low < time < min(high, 0.0)] + knots
        if low < self.now < high:
            knots.append(self.now)
        if not knots:
            return self._value((start + end) / 2, coming, slope)
        # Between two knots the signal is a line, whose mean is its value in the middle.
        pieces = [(b - a, self._value((a + b) / 2, coming, slope)) for a, b in pairwise([start, *knots, end])]
        base = pieces[0][1]
        return base + sum(length * (value - base) for length, value in pieces) / (end - start)

    def _value(self, time: float, coming: float, slope: float) -> float:
        if time >= self.now:
            return coming + slope * (time - self.now)
        if self.linear and self.times and time > self.times[-1]:
            return interpolate([self.times[-1], self.now], [self.values[-1], coming], 0, time)
        return self.at(time, 0.0)

    def next_jump(self, time: float, coming: float) -> float:
        """The first jump after `time`, if `coming` were recorded next. Samples that are joined have none."""
        times, before = self.times, self.before
        if time < 0.0:
            for index in range(max(1, bisect_right(before.times, time)), len(before.times)):
                if before.times[index] == before.times[index - 1]:
                    return before.times[index]
            if (not times or not times[0]) and (self.values[0] if times else coming) != before.values[-1]:
                return 0.0
        if self.linear or not times:
            return NEVER
        index = max(1, bisect_right(times, time))
        return times[index] if index < len(times) else NEVER if self._goes_on(coming) else self.now

    def _goes_on(self, value: float) -> bool:
        return value == self.values[-1]

    def forget(self, time: float) -> None:
        """Drop what no lookup from `time` on needs. That happens in batches, so it costs little per step."""
        batch = 8 + len(self.times) // 16  # a fixed share, so that moving the rest is paid for by as many steps
        if batch < len(self.times) and self.times[batch] <= time:
            count = bisect_right(self.times, time) - 1
            del self.times[:count], self.values[:count]
