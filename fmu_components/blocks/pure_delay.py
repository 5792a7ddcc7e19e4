from ..kernels.material.shipments import Shipments
from ..slave import Block, Law, done_by, part
from .parts.delay_time import DelayTime
from .parts.initial_load import ShapedInitialLoad
from .parts.material_flow import MaterialFlow
from .parts.outflow_split import OutflowSplit
from .parts.sampling import Sampling


class PureDelay(Block, tag="PureDelay", fields=""):
    """Delays a flow by exactly the delay time with which it entered.

    What enters at time t leaves at t + D(t), and load′ = inflow − outflow. With delayTime = 2, an inflow of 10 from
    time 1 to 3 gives an outflow of 10 from time 3 to 5.

    Later material can overtake. While D drifts, the outflow is the inflow ÷ (1 + D′). A jump up in D leaves a gap in
    the outflow, and a jump down makes it overlap. The initial load leaves evenly over the first delay time.
    """

    initial = part(ShapedInitialLoad)
    delay = part(DelayTime)
    sampling = part(Sampling)
    split = part(OutflowSplit)
    flow = part(MaterialFlow, delay, sampling, split)

    def start(self) -> None:
        rate, delay = self.flow.first_inputs()
        load, is_variable = self.initial.amount(rate, delay), not self.delay.hasConstantDelayTime
        self.flow.start(Shipments(load, self.initial.profile(), rate, delay, can_drift=is_variable))

    def continuous_law(self) -> Law:
        from ..kernels.continuous import shipments
        from .laws.material import MaterialLaw

        store = shipments.Shipments(self.flow.store.load, self.initial.profile(), self.flow.last_delay)
        return MaterialLaw(self.flow, store, is_punctual=True)

    step = done_by("flow.step")
    sampling_step = done_by("flow.sampling_step")
