"""Equal first-order stages. Their number is a parameter, so they cannot be states of the solver."""

from ...core.clock import NEVER
from ..relaxation import followed
from .bursts import Bursts
from .curves import backwards, fitted, mean_of, value_at
from .kernel import Kernel
from .piece import NOISE, TIME, UNSEEN, VALUE
from .store import Store
from .tally import Tally
from .trace import Trace

DELAY, PHASE, LEVELS = 2, 3, 4

_GAUSS = ((0.5 - 0.15**0.5, 5 / 18), (0.5, 8 / 18), (0.5 + 0.15**0.5, 5 / 18))
"""The three points of Gauss's rule, with their weights."""

_SPREAD = 10.0
"""No pulse can come and go in a step in which fewer stages are passed: so few would spread it out too far."""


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
            # What the last level falls short of the target is what the stages gain.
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
    departure = abs(mean - first)
    return abs(last - first) < UNSEEN * departure and departure > NOISE * abs(first)


class Stages(Store, tag="continuous stages", fields="chain tally bursts"):
    """Material in a chain: each level is the amount in a stage. A jump to no delay makes all of it overdue."""

    def __init__(self, load: float, order: int, rate: float, delay: float) -> None:
        super().__init__(load)
        self.chain = Chain([load / order] * order, rate * delay / order, delay)
        self.tally = Tally([(0.0, rate, 0.0)])
        self.bursts = Bursts()

    def evaluate(self, time: float, near: float, rate: float, delay: float) -> None:
        chain = self.chain
        residence = delay / len(chain.levels)
        chain.evaluate(time, near, rate * residence, delay)
        self.outflow = chain.levels[-1] / residence if residence else rate
        self.rate, self.entered = rate, self.tally.put(time, near, rate)
        self.released = self.initial + self.entered - sum(chain.levels)
        self.overrun = chain.overrun
        if self.bursts.items or not delay:
            self._burst(time, near, delay)

    def _burst(self, time: float, near: float, delay: float) -> None:
        bursts, pieces = self.bursts, self.chain.trace.pieces
        bursts.rewind(time, near)
        if not delay and len(pieces) > 1 and (before := pieces[-2].rows[-1])[TIME] >= time - near and before[DELAY]:
            bursts.add(before[TIME], sum(before[LEVELS]), before[DELAY])
        rate, overdue = bursts.evaluate(time, near)
        self.outflow, self.released = self.outflow + rate, self.released - overdue
        self.overrun = max(self.overrun, bursts.overrun)

    def confirm(self) -> None:
        super().confirm()
        self.chain.confirm()
        self.tally.confirm()

    def settle(self, time: float, near: float) -> None:
        self.chain.settle(time, near)
        self.bursts.settle(time, near)

    def forget(self, time: float) -> None:
        super().forget(time)
        self.chain.forget(time)
        self.tally.forget(time)
