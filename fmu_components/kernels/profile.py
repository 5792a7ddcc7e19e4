"""Lists of points as users type them, and the curve through them."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from math import isfinite

from ..core.errors import InputError
from ..core.stateful import Stateful

Point = tuple[float, float]


def parse_points(text: str) -> list[Point]:
    """Read `"0 1; 2 3"`, or Modelica's `"[0, 1; 2, 3]"`."""
    points = []
    for part in text.strip().strip("[]").replace("\n", ";").split(";"):
        if not part.strip():
            continue
        try:
            x, y = map(float, part.replace(",", " ").split())
        except ValueError:
            raise InputError(f"{part.strip()!r} is not two numbers. Write points as in '0 1; 2 3.5'") from None
        if not (isfinite(x) and isfinite(y)):
            raise InputError(f"{part.strip()!r} is not finite")
        points.append((x, y))
    return points


def parse_series(text: str) -> list[Point]:
    """Read points whose first numbers are times. A repeated time is a jump."""
    points = parse_points(text)
    for (before, _), (after, _) in pairwise(points):
        if after < before:
            raise InputError(f"time {after:g} comes after {before:g}. List the points in order of time")
    return points


class Profile(Stateful, tag="profile", fields="times values areas"):
    """A curve that is linear between its points and level outside them."""

    def __init__(self, points: list[Point]) -> None:
        self.times = [time for time, _ in points]
        self.values = [value for _, value in points]
        trapezoids = ((t1 - t0) * (v0 + v1) / 2 for (t0, v0), (t1, v1) in pairwise(points))
        self.areas = list(accumulate(trapezoids, initial=0.0))

    def at(self, time: float, tolerance: float = 0.0) -> float:
        """The value in force from `time` on."""
        return interpolate(self.times, self.values, bisect_right(self.times, time + tolerance) - 1, time)

    def is_stepwise(self) -> bool:
        """Whether it is level between its jumps."""
        return all(t0 == t1 or v0 == v1 for (t0, v0), (t1, v1) in pairwise(zip(self.times, self.values)))

    def area(self, time: float) -> float:
        """The area under the curve, between its first and last point, that lies before `time`."""
        index = bisect_right(self.times, time) - 1
        if index < 0:
            return 0.0
        if index == len(self.times) - 1:
            return self.areas[-1]
        mean = (self.values[index] + interpolate(self.times, self.values, index, time)) / 2
        return self.areas[index] + (time - self.times[index]) * mean


def interpolate(times: list[float], values: list[float], index: int, time: float) -> float:
    """The value at `time` on the line from point `index` to the next, if there is one."""
    if index < 0:
        return values[0]
    if index == len(times) - 1 or time <= times[index]:
        return values[index]
    share = (time - times[index]) / (times[index + 1] - times[index])
    return values[index] + share * (values[index + 1] - values[index])
