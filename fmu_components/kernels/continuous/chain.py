"""Equal first-order stages. Their number is a parameter, so they cannot be states of the solver."""

from ...core.clock import NEVER
from ..relaxation import followed
from .curves import backwards, fitted, mean_of, value_at
from .kernel import Kernel
from .piece import NOISE, TIME, UNSEEN, VALUE
from .trace import Trace

DELAY, PHASE, LEVELS = 2, 3, 4
"""The channels of a row after its time and its target."""

_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))
"""The three points of Gauss's rule, with their weights."""

_SPREAD = 10.0
"""A step can hide a whole pulse only if its phase grows by more than this. The stages spread any pulse so far."""


class Chain(Kernel, tag="continuous chain", fields="trace levels"):
    """Levels that follow a target, solved in closed form for the curve through its last points.

    The phase counts the stages that a particle has passed on average. Along it, the delay is constant.
    """

    def __init__(self, levels: list[float], target: float, delay: float) -> None:
        super().__init__()
        self.levels = levels
        self.trace = Trace([(0.0, target, delay, 0.0, levels)], (VALUE, DELAY))

    def evaluate(self, time: float, near: float, target: float, delay: float) -> None:
        """Set `levels`."""
        trace = self.trace
        _, _, old_delay, phase, levels = trace.rewind(time, near)
        trace.add((time, target, delay, phase, levels), near)
        if not delay:
            levels = [target] * len(levels)
        elif trace.is_trial:
            rows, pace = trace.last.rows, 1 / delay
            if delay != old_delay:
                curve, least = fitted(rows, len(rows) - 2, DELAY), min(delay, old_delay or delay) / 2
                pace = sum(weight / max(value_at(curve, share), least) for share, weight in _GAUSS)
            passed = len(levels) * (time - rows[-2][TIME]) * pace
            phase += passed
            trace.amend((time, target, delay, phase, levels))
            curve, before = fitted(rows, len(rows) - 2, VALUE, PHASE), levels
            levels = followed(levels, (target, *backwards(curve)[1:]), passed)
            # The stages gain what the last level falls short of the target. That gives the last level's mean.
            if passed > _SPREAD and _hides_pulse(
                before[-1], mean_of(curve) - (sum(levels) - sum(before)) / passed, levels[-1]
            ):
                self.due = min(self.due, (rows[-2][TIME] + time) / 2)
        trace.amend((time, target, delay, phase, levels))
        self.levels, self.overrun = levels, time - self.due - near

    def confirm(self) -> None:
        self.trace.confirm()

    def settle(self, time: float, near: float) -> None:
        if self.due <= time + near:
            self.due = NEVER

    def forget(self, time: float) -> None:
        self.trace.forget(time)


def _hides_pulse(first: float, mean: float, last: float) -> bool:
    """Whether a step's mean is far from its first value, though its last value is back there."""
    departure = abs(mean - first)
    return abs(last - first) < UNSEEN * departure and departure > NOISE * abs(first)
