"""Material that passes through equal first-order stages."""

from ...core.clock import NEVER
from ..relaxation import BRIEF, INSTANT, relaxed
from ..total import Total
from .store import Store


class Stages(Store, tag="stages", fields="levels initial_load total last_mean owed"):
    """Each level is the amount in a stage."""

    def __init__(self, load: float, order: int, rate: float, delay: float) -> None:
        super().__init__(load, load / delay if delay else rate, rate, delay)
        self.levels = [load / order] * order
        self.initial_load = load
        self.total = Total()
        self.last_mean = self.outflow
        self.owed = 0.0
        """The round-off in the balance that is in no mean yet."""

    def advance(self, until: float, dt: float, tolerance: float, rate: float, delay: float, drifts: bool) -> None:
        if rate < 0.0:
            self.has_negative = True
        residence = delay / len(self.levels)
        before = self.load
        self.total.add(rate * dt)
        self.levels = levels = relaxed(self.levels, rate * residence, dt, delay)
        self.outflow = self.shown = levels[-1] / residence if residence > INSTANT * dt else rate
        self.load = after = sum(levels)
        self.now, self.rate, self.delay = until, rate, delay
        left = before - after + rate * dt + self.owed
        if dt > BRIEF * delay and (left >= 0.0 or self.has_negative):
            self.last_mean, self.owed = left / dt, 0.0
        else:
            self.last_mean = self.outflow if dt <= BRIEF * delay else 0.0
            self.owed = left - self.last_mean * dt

    def mean(self) -> float:
        return self.last_mean

    def entered(self) -> float:
        return self.total.value

    def released(self) -> float:
        # From the balance: a sum over the steps would gather the weights' round-off.
        released = self.initial_load - self.load + self.total.value
        return released if released > 0.0 or self.has_negative else 0.0

    def coming(self, span: float, rate: float, delay: float, drifts: bool) -> float:
        if span <= BRIEF * delay:
            return self.outflow
        left = self.load - sum(relaxed(self.levels, rate * delay / len(self.levels), span, delay)) + rate * span
        return left / span if left > 0.0 or self.has_negative or rate < 0.0 else 0.0

    def next_jump(self, rate: float, delay: float, drifts: bool) -> float:
        return self.now if (delay != self.delay and not drifts) or (not delay and rate != self.rate) else NEVER
