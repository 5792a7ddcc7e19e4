"""Smoothing in continuous time."""

from typing import Any

from ...kernels.continuous.stages import Chain
from .delayed import DelayedLaw


class SmoothLaw(DelayedLaw):
    """Shows what `SmoothN` does."""

    kernel: Chain

    def __init__(self, block: Any) -> None:
        self.block, self.delay = block, block.delay
        self.kernel = Chain([*block.levels], block.u, block.delay.current())

    def evaluate(self, time: float, near: float) -> None:
        self.kernel.evaluate(time, near, self.block.u, self.delay.current())
        self.y = self.kernel.levels[-1]
