"""Material that flows through a chain of equal stages."""

from .bursts import Bursts
from .chain import DELAY, LEVELS, Chain
from .piece import TIME
from .store import Store
from .tally import Tally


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
