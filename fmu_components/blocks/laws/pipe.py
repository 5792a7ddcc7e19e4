"""A pipe in continuous time."""

from typing import Any

from ...kernels.continuous.pipe import Pipe
from ...slave.law import Law
from ..parts.common import Init


class PipeLaw(Law):
    """The law of `PlugFlow`."""

    kernel: Pipe

    def __init__(self, block: Any) -> None:
        self.block, is_steady = block, block.init == Init.SteadyState
        value = block.last_entering if is_steady else block.initialValue
        self.kernel = Pipe(block.length, value, block.velocity, steady=is_steady)

    def evaluate(self, time: float, near: float) -> None:
        block, pipe = self.block, self.kernel
        pipe.evaluate(time, near, block.u if pipe.heading > 0.0 else block.u_reverse, block.velocity)
        ends = block.pipe.cooled(*pipe.downstream), block.pipe.cooled(*pipe.upstream)
        self.y, self.y_reverse = ends if pipe.heading > 0.0 else ends[::-1]
        self.residenceTime = pipe.downstream[1]
