from ..kernels.material.stages import Stages
from ..kernels.relaxation import MAX_ORDER
from ..slave import Block, Law, Parameter, done_by, part
from .parts.delay_time import FollowedDelayTime
from .parts.initial_load import InitialLoad
from .parts.material_flow import MaterialFlow
from .parts.outflow_split import OutflowSplit
from .parts.sampling import Sampling


class DelayN(Block, tag="DelayN", fields=""):
    """Delays a flow through n equal first-order stages.

    Each stage passes on its amount × n ÷ D per unit of time. So D is the mean delay: material spreads out around it,
    the less the higher n is. The stages are solved in closed form, so no step size makes them oscillate. The initial
    load starts evenly spread over the stages.
    """

    initial = part(InitialLoad)
    delay = part(FollowedDelayTime, 0.5)
    sampling = part(Sampling)
    split = part(OutflowSplit)
    flow = part(MaterialFlow, delay, sampling, split)
    n = Parameter(3, "The number of stages.", min=1, max=MAX_ORDER)

    def start(self) -> None:
        rate, delay = self.flow.first_inputs()
        self.flow.start(Stages(self.initial.amount(rate, delay), self.n, rate, delay))

    def continuous_law(self) -> Law:
        from ..kernels.continuous import stages
        from .laws.material import MaterialLaw

        return MaterialLaw(self.flow, stages.Stages(self.flow.store.load, self.n, *self.flow.first_inputs()))

    step = done_by("flow.step")
    sampling_step = done_by("flow.sampling_step")
