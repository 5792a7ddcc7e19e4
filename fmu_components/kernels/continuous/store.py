"""What all continuous material delays have in common."""

from ..profile import Point, Profile
from .kernel import Kernel
from .trace import Trace


class Store(
    Kernel, tag="continuous store", fields="initial rate outflow entered released highest has_negative outlets"
):
    """Material that enters at a rate and leaves later."""

    def __init__(self, load: float) -> None:
        super().__init__()
        self.initial = load
        self.rate = self.outflow = self.entered = self.released = 0.0
        self.highest, self.has_negative = 0.0, load < 0.0
        """The highest rate that has entered, and whether any was below 0."""
        self.outlets = Trace([(0.0, 0.0, [], [])], ())
        """Rows with the amount released, the outlets' shares, and their totals."""

    def evaluate(self, time: float, near: float, rate: float, delay: float) -> None:
        """Set `rate` and `outflow`, and the amounts `entered` and `released` so far."""
        raise NotImplementedError

    def divide(self, time: float, near: float, shares: list[float]) -> list[float]:
        """The total that has left through each outlet, given their present shares. Call this after `evaluate`."""
        _, released, old_shares, totals = self.outlets.rewind(time, near)
        parts = zip(totals or [0.0] * len(shares), old_shares or shares, shares)
        totals = [total + (old + new) / 2 * (self.released - released) for total, old, new in parts]
        self.outlets.add((time, self.released, shares, totals), near)
        return totals

    def confirm(self) -> None:
        if self.rate > self.highest:
            self.highest = self.rate
        self.outlets.confirm()

    def forget(self, time: float) -> None:
        self.outlets.forget(time)


def as_past(load: float, profile: list[Point], delay: float) -> tuple[list[Point], float]:
    """An initial load as an inflow that ended at time 0, and the delay that lets it out as the profile says."""
    if not (load and (profile or delay)):
        return [(-delay, 0.0)], delay
    if not profile:
        return [(-delay, load / delay), (0.0, load / delay)], delay
    end, scale = profile[-1][0], load / Profile(profile).areas[-1]
    return [(time - end, rate * scale) for time, rate in [(profile[0][0], 0.0), *profile]], end
