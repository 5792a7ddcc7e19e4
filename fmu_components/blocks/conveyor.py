from ..kernels.material.belt import Belt
from ..slave import Block, Law, Role, done_by, for_master, part
from .parts.delay_time import DelayTime
from .parts.initial_load import ShapedInitialLoad
from .parts.material_flow import MaterialFlow
from .parts.outflow_split import OutflowSplit
from .parts.sampling import Sampling


class Conveyor(Block, tag="Conveyor", fields=""):
    """Delays a flow and keeps its order.

    Material leaves when its age reaches the current delay time D. While D drifts, the outflow is
    inflow(t − D) × (1 − D′), or 0 while D grows faster than time. The initial load ages as if it had entered over the
    first delay time.

    A new delay time acts from the end of the step that reads it. After a jump down, all that is overdue starts to
    leave together, and what entered during one step takes as long to leave.
    """

    initial = part(ShapedInitialLoad)
    delay = part(DelayTime)
    sampling = part(Sampling)
    split = part(OutflowSplit)
    flow = part(MaterialFlow, delay, sampling, split)

    def start(self) -> None:
        rate, delay = self.flow.first_inputs()
        self.flow.start(Belt(self.initial.amount(rate, delay), self.initial.profile(), rate, delay))

    @for_master("The time that steps have to resolve.", "coupling.resolvedTime", unit="s", role=Role.RESOLVED_TIME)
    def resolved_time(self) -> float:
        return self.delay.current()

    def continuous_law(self) -> Law:
        from ..kernels.continuous import belt
        from .laws.material import MaterialLaw

        return MaterialLaw(self.flow, belt.Belt(self.flow.store.load, self.initial.profile(), self.flow.last_delay))

    step = done_by("flow.step")
    sampling_step = done_by("flow.sampling_step")
