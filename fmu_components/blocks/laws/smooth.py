"""Smoothing in continuous time."""

from typing import Any

from ...kernels.continuous.stages import Chain
from ...slave.law import Law


class SmoothLaw(Law):
    """Shows what `SmoothN` does."""

    kernel: Chain

    def __init__(self, block: Any) -> None:
        self.block, self.kernel = block, Chain([*block.levels], block.u, block.delay.current())

    def evaluate(self, time: float, near: float) -> None:
        self.kernel.evaluate(time, near, self.block.u, self.block.delay.current())
        self.y = self.kernel.levels[-1]

    def has_odd_inputs(self) -> bool:
        return bool(self.block.delay.is_odd())

    def warn(self) -> None:
        self.block.delay.warn()
