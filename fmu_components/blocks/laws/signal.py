"""The ports of the signal delays, around their continuous kernels."""

from typing import Any

from ...kernels.continuous.pipe import Pipe
from ...kernels.continuous.signal import DeadTime
from ...kernels.continuous.stages import Chain
from ...slave.law import Law
from ..parts.common import Init
from ..parts.recorded_signal import RecordedSignal


class DeadTimeLaw(Law):
    """Shows what `RecordedSignal` does."""

    kernel: DeadTime

    def __init__(self, signal: RecordedSignal, *, goes_back: bool) -> None:
        self.signal, self.delay, self.is_punctual = signal, signal.delay, signal.delay.is_constant()
        past = list(zip(signal.recording.before.times, signal.recording.before.values))
        self.kernel = DeadTime(past, self.delay.current(), self.delay.longest() if goes_back else None)

    def evaluate(self, time: float, near: float) -> None:
        self.y = self.kernel.evaluate(time, near, self.signal.u, self.delay.current())

    def confirm(self) -> None:
        self.kernel.confirm()
        self.delay.warn()


class SmoothLaw(Law):
    """Shows what `SmoothN` does."""

    kernel: Chain

    def __init__(self, block: Any) -> None:
        self.block, self.kernel = block, Chain([*block.levels], block.u, block.delay.current())

    def evaluate(self, time: float, near: float) -> None:
        self.kernel.evaluate(time, near, self.block.u, self.block.delay.current())
        self.y = self.kernel.levels[-1]

    def confirm(self) -> None:
        self.kernel.confirm()
        self.block.delay.warn()


class PipeLaw(Law):
    """Shows what `PlugFlow` does."""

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
