"""Dead time in continuous time."""

from ...kernels.continuous.dead_time import DeadTime
from ..parts.recorded_signal import RecordedSignal
from .delayed import DelayedLaw


class DeadTimeLaw(DelayedLaw):
    """The law of the blocks that are made from a `RecordedSignal`."""

    kernel: DeadTime

    def __init__(self, signal: RecordedSignal, *, goes_back: bool) -> None:
        self.signal, self.delay, self.is_punctual = signal, signal.delay, signal.delay.is_constant()
        past = list(zip(signal.recording.before.times, signal.recording.before.values))
        self.kernel = DeadTime(past, self.delay.current(), signal.delay.longest() if goes_back else None)

    def evaluate(self, time: float, near: float) -> None:
        self.y = self.kernel.evaluate(time, near, self.signal.u, self.delay.current())
