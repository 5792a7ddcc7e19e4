from ..slave import Block, Law, part
from .parts.delay_time import CONSTANT, FollowedDelayTime, delay_input
from .parts.recorded_signal import RecordedSignal


class DelayFixed(Block, tag="DelayFixed", fields=""):
    """Dead time: y(t) = u(t − D).

    With a constant delay it keeps that much history. With a variable one it keeps history back to maxDelayTime,
    so set that in long runs.
    """

    delay = part(FollowedDelayTime, 1.0, delayTime=CONSTANT, requested=delay_input("u_delayTime"))
    signal = part(RecordedSignal, delay)

    def start(self) -> None:
        self.signal.start()

    def step(self, dt: float) -> None:
        self.signal.step(dt)
        recording = self.signal.recording
        recording.forget(recording.now - self.delay.longest())

    def continuous_law(self) -> Law:
        from .laws.dead_time import DeadTimeLaw

        return DeadTimeLaw(self.signal, goes_back=True)

    def sampling_step(self) -> float:
        return self.delay.sampling_step()
