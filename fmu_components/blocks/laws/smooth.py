"""Smoothing in continuous time."""

from typing import Any

from ...kernels.continuous.chain import Chain
from .delayed import DelayedLaw


class SmoothLaw(DelayedLaw):
    """The law of `SmoothN`."""

    kernel: Chain

    def __init__(self, block: Any) -> None:
        self.block, self.delay = block, block.delay
        self.kernel = Chain([*block.levels], block.u, block.delay.current())

    def evaluate(self, time: float, near: float) -> None:
        self.kernel.evaluate(time, near, self.block.u, self.delay.current())
        self.y = self.kernel.levels[-1]
