"""A stock in continuous time."""

from typing import Any

from ...kernels.continuous.integrator import Integrator
from ...slave.law import Law


class StockLaw(Law):
    """The law of `Stock`."""

    kernel: Integrator

    def __init__(self, block: Any) -> None:
        self.block, self.kernel = block, Integrator(block.inflow - block.outflow)

    def evaluate(self, time: float, near: float) -> None:
        self.load = self.block.initialValue + self.kernel.tally.put(time, near, self.block.inflow - self.block.outflow)
