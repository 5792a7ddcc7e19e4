from ..kernels.material.shipments import Shipments
from ..slave import Block, Law, done_by, part
from .parts.delay_time import ConstantDelayTime
from .parts.initial_load import ShapedInitialLoad
from .parts.material_flow import MaterialFlow
from .parts.outflow_split import OutflowSplit
from .parts.sampling import Sampling


class SimpleConveyor(Block, tag="SimpleConveyor", fields=""):
    """Delays a flow by a constant time.

    outflow(t) = inflow(t − delayTime). The initial load leaves evenly over the first delay time.
    """

    initial = part(ShapedInitialLoad)
    delay = part(ConstantDelayTime)
    sampling = part(Sampling)
    split = part(OutflowSplit)
    flow = part(MaterialFlow, delay, sampling, split)

    def start(self) -> None:
        rate, delay = self.flow.first_inputs()
        self.flow.start(Shipments(self.initial.amount(rate, delay), self.initial.profile(), rate, delay))

    def continuous_law(self) -> Law:
        from ..kernels.continuous import shipments
        from .laws.material import MaterialLaw

        store = shipments.Shipments(self.flow.store.load, self.initial.profile(), self.flow.last_delay)
        return MaterialLaw(self.flow, store, is_punctual=True)

    step = done_by("flow.step")
    sampling_step = done_by("flow.sampling_step")
