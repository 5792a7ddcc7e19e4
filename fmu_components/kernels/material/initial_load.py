"""The material that is inside a pipeline at the start."""

from bisect import bisect_right

from ...core.clock import NEGLIGIBLE, NEVER
from ...core.stateful import Stateful
from ..profile import Point, Profile


class InitialLoad(Stateful, tag="initial load", fields="amount remaining handed_on profile position scale"):
    """An amount that leaves along a profile of relative rates."""

    def __init__(self, amount: float, points: list[Point]) -> None:
        self.amount = self.remaining = amount
        self.handed_on = 0.0
        self.profile = Profile(points)
        self.position = 0.0
        area = self.profile.areas[-1]
        self.scale = amount / area if area else 0.0

    def release(self, position: float, tolerance: float) -> float:
        """Let go of all that is due before `position` in the profile, and return that amount."""
        if position <= self.position:
            return 0.0
        self.position = position
        before, self.remaining = self.remaining, self._remaining_at(position, tolerance)
        return before - self.remaining

    def hand_on(self, amount: float) -> None:
        """Note that some of what was let go leaves as a parcel, and is counted there."""
        self.handed_on += amount

    def released(self) -> float:
        """The amount that has left from here."""
        return self.amount - self.remaining - self.handed_on

    def coming(self, position: float, tolerance: float) -> float:
        """The amount that `release` would return."""
        return self.remaining - self._remaining_at(position, tolerance) if position > self.position else 0.0

    def _remaining_at(self, position: float, tolerance: float) -> float:
        if not self.remaining or position + tolerance >= self.profile.times[-1]:
            return 0.0
        return self.amount * max(0.0, 1 - self.profile.area(position) / self.profile.areas[-1])

    def rate(self, position: float, tolerance: float) -> float:
        """The outflow from `position` on. There is none while the position catches up with an earlier one."""
        if not self.remaining or position + tolerance < max(self.position, self.profile.times[0]):
            return 0.0
        return self.scale * self.profile.at(position, tolerance)

    def next_jump(self, position: float) -> float:
        """The next position at which the rate jumps or turns."""
        if not self.remaining:
            return NEVER
        position += NEGLIGIBLE * abs(position)
        if position < self.position:
            return self.position
        times = self.profile.times
        return times[min(bisect_right(times, position), len(times) - 1)]
