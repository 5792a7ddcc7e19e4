from ..slave import Block, Law, part
from .parts.delay_time import CONSTANT, FollowedDelayTime, delay_input
from .parts.recorded_signal import RecordedSignal


class DelayInformation(Block, tag="DelayInformation", fields=""):
    """Dead time that never goes back to older information.

    y(t) = u(s), where s is the highest that t − D has been. So while a growing delay points further into the past than
    the output has already been, the output holds.
    """

    delay = part(FollowedDelayTime, 1.0, delayTime=CONSTANT, requested=delay_input("u_delayTime"))
    signal = part(RecordedSignal, delay)

    def start(self) -> None:
        self.signal.start()
        self.signal.earliest = -self.delay.current()

    def step(self, dt: float) -> None:
        signal = self.signal
        signal.earliest = signal.step(dt)
        signal.recording.forget(signal.earliest)

    def continuous_law(self) -> Law:
        from .laws.dead_time import DeadTimeLaw

        return DeadTimeLaw(self.signal, goes_back=False)

    def sampling_step(self) -> float:
        return self.delay.sampling_step()
