from ..core.clock import NEVER
from ..kernels.relaxation import BRIEF, MAX_ORDER, relaxed
from ..slave import Block, Input, Law, Output, Parameter, part
from .parts import common
from .parts.delay_time import FollowedDelayTime, delay_input
from .parts.recorded_signal import SIGNAL_BEFORE


class SmoothN(Block, tag="SmoothN", fields="levels"):
    """Exponential smoothing of order n.

    Each of the n stages follows the one before it: level′ = (before − level) × n ÷ D. So D is the mean lag of all
    together. They are solved in closed form.
    """

    u = Input(0.0, "The signal.")
    y = Output(
        0.0,
        "The delayed signal.",
        coupling=common.DELAYED._replace(next="coupling.next.y", input="u", dead_time="", stepwise=""),
    )
    init = common.INIT
    initialValue = SIGNAL_BEFORE
    delay = part(FollowedDelayTime, 0.5, requested=delay_input("u_delayTime"))
    n = Parameter(3, "The number of stages.", min=1, max=MAX_ORDER)
    look_ahead = common.LOOK_AHEAD

    def start(self) -> None:
        self.delay.start()
        first = self.u if self.init == common.Init.SteadyState else self.initialValue
        self.levels = [first] * self.n
        self.y = first if self.delay.current() else self.u

    def step(self, dt: float) -> None:
        self.levels = relaxed(self.levels, self.u, dt, self.delay.read(dt))
        self.y = self.levels[-1]

    def continuous_law(self) -> Law:
        from .laws.smooth import SmoothLaw

        return SmoothLaw(self)

    def sampling_step(self) -> float:
        return self.delay.sampling_step()

    @common.time_of_next_event("y next jumps")
    def timeOfNextEvent(self) -> float:
        return NEVER

    @common.time_to_jump
    def time_to_jump(self) -> float:
        return 0.0 if self.u != self.y and not self.delay.current() else NEVER

    @common.coming_mean("y")
    def next_y(self) -> float:
        span, delay = self.look_ahead, self.delay.current()
        if span <= BRIEF * delay:
            return self.y
        # What y falls short of u is what the stages gain.
        gain = sum(after - before for after, before in zip(relaxed(self.levels, self.u, span, delay), self.levels))
        return self.u - gain * delay / self.n / span

    @common.mean_delay
    def mean_delay(self) -> float:
        return self.delay.current()
