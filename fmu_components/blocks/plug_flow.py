from ..core.clock import NEVER
from ..kernels.signals.pipe import Pipe
from ..slave import Block, Input, Law, Parameter, computed
from .parts import common


class PlugFlow(Block, tag="PlugFlow", fields="pipe last_entering"):
    """Carries a value, such as a temperature, through a pipe without mixing.

    The flow may stop or reverse. y is the value at the far end and y_reverse that at the near end, whichever way
    the fluid moves. The initial contents count as having entered at the start, unless the start is a steady state.

    With a coolingTime τ, fluid that entered with the value u and has been inside for the time a has the value
    ambient + (u − ambient) × exp(−a ÷ τ).
    """

    init = common.INIT
    u = Input(0.0, "The value entering at the near end while the velocity is positive.")
    u_reverse = Input(0.0, "The value entering at the far end while the velocity is negative.")
    velocity = Input(1.0, "The velocity from the near end to the far end.", unit="m/s")
    length = Parameter(1.0, "The length of the pipe.", unit="m", min=1e-12)
    initialValue = Parameter(0.0, "The value in the pipe at the start. In steady state it is the one entering.")
    ambient = Parameter(0.0, "The value that the fluid decays towards.")
    coolingTime = Parameter(0.0, "The time constant of the decay. 0: there is none.", unit="s", min=0)
    look_ahead = common.LOOK_AHEAD

    def start(self) -> None:
        is_steady = self.init == common.Init.SteadyState
        self.last_entering = self._entering()
        value = self.last_entering if is_steady else self.initialValue
        self.pipe = Pipe(
            self.length, value, self.velocity, steady=is_steady, ambient=self.ambient, cooling_time=self.coolingTime
        )

    def check(self) -> None:
        if self.ambient and not self.coolingTime:
            self.warn_once("ambient", "ambient is ignored. Set coolingTime above 0 to use it")

    def step(self, dt: float) -> None:
        self.last_entering = self._entering()
        self.pipe.advance(self.elapsed, dt, self.tolerance, self.velocity, self.last_entering)

    def continuous_law(self) -> Law:
        from .laws.pipe import PipeLaw

        return PipeLaw(self)

    def sampling_step(self) -> float:
        return self.length / (abs(self.velocity) or 1.0) / common.STEPS_PER_DELAY

    def _entering(self) -> float:
        return self.u if self.velocity >= 0 else self.u_reverse

    @computed("The value at the far end.", coupling=common.DELAYED._replace(next="coupling.next.y"))
    def y(self) -> float:
        return self.pipe.value(far=True)

    @computed("The value at the near end.", coupling=common.DELAYED._replace(next="coupling.next.y_reverse"))
    def y_reverse(self) -> float:
        return self.pipe.value(far=False)

    @computed("How long the fluid at the downstream end has been in the pipe.", unit="s")
    def residenceTime(self) -> float:
        return self.pipe.residence_time()

    @common.time_of_next_event("the value at the downstream end next jumps")
    def timeOfNextEvent(self) -> float:
        return min(self.time + self.pipe.time_to_jump(self.pipe.velocity, self.last_entering), NEVER)

    @common.time_to_jump
    def time_to_jump(self) -> float:
        return self.pipe.time_to_jump(self.velocity, self._entering())

    @common.coming_mean("y")
    def next_y(self) -> float:
        return self.pipe.mean(self.look_ahead, self.velocity, self._entering(), far=True)

    @common.coming_mean("y_reverse")
    def next_y_reverse(self) -> float:
        return self.pipe.mean(self.look_ahead, self.velocity, self._entering(), far=False)

    @common.mean_delay
    def mean_delay(self) -> float:
        return self.length / abs(self.velocity) if self.velocity else NEVER

    dead_time = common.dead_time(lambda self: self.mean_delay)

    @common.is_stepwise
    def is_stepwise(self) -> int:
        return int(not self.coolingTime)
