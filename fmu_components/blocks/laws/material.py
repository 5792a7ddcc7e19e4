"""The ports of a material delay, around a continuous store."""

from ...kernels.continuous.belt import Belt
from ...kernels.continuous.piece import NOISE
from ...kernels.continuous.shipments import Shipments
from ...kernels.continuous.stages import Stages
from ...kernels.continuous.store import Store
from ...slave.law import Law
from ..parts.material_flow import MaterialFlow

_STOCK_INFO = [f"y_stockInfo.info{name}" for name in ("Level", "Inflow", "Outflow", "NetFlow", "MeanResidenceTime")]


class MaterialLaw(Law):
    """Shows what `MaterialFlow` does. With no steps, `meanOutflow` is the outflow."""

    kernel: Store

    def __init__(self, flow: MaterialFlow, store: Store) -> None:
        self.flow, self.delay, self.kernel = flow, flow.delay, store
        self.is_sampled = bool(flow.sampling.samplingPeriod)
        self.is_punctual = isinstance(store, Shipments) or flow.delay.is_constant()
        self.has_extras = flow.hasStockInfoOutput or bool(flow.split.outlets())

    def evaluate(self, time: float, near: float) -> None:
        store, inflow, delay = self.kernel, self.flow.inflow, self.delay.current()
        store.evaluate(time, near, inflow, delay)
        outflow, load = store.outflow, store.initial + store.entered - store.released
        if (outflow < 0.0 or load < 0.0) and not (
            store.has_negative or inflow < -NOISE * store.highest
        ):  # the curves' errors
            outflow, load = max(outflow, 0.0), max(load, 0.0)
        self.outflow = self.meanOutflow = outflow
        self.load, self.cumulativeInflow, self.cumulativeOutflow = load, store.entered, store.released
        if self.has_extras:
            shares = self.flow.split.current()
            for i, (share, total) in enumerate(zip(shares, store.divide(time, near, shares)), 1):
                vars(self).update({f"splitOutflow[{i}]": share * outflow, f"cumulativeSplitOutflow[{i}]": total})
            vars(self).update(zip(_STOCK_INFO, (load, inflow, outflow, inflow - outflow, delay)))

    def confirm(self) -> None:
        self.kernel.confirm()
        self.delay.warn()
        self.kernel.highest = max(self.kernel.highest, self.flow.inflow)
        if self.flow.inflow < -NOISE * self.kernel.highest:  # a ramp down to 0 goes a little beyond before its event
            self.kernel.has_negative = True
            self.flow.warn_of_negative()
        if self.has_extras:
            self.flow.split.read()


def shipments(flow: MaterialFlow, profile: list[tuple[float, float]]) -> Law:
    """For material that keeps the delay with which it entered."""
    return MaterialLaw(flow, Shipments(flow.store.load, profile, flow.first_inputs()[1]))


def belt(flow: MaterialFlow, profile: list[tuple[float, float]]) -> Law:
    """For material that keeps its order."""
    return MaterialLaw(flow, Belt(flow.store.load, profile, flow.first_inputs()[1]))


def stages(flow: MaterialFlow, order: int) -> Law:
    """For material in first-order stages."""
    return MaterialLaw(flow, Stages(flow.store.load, order, *flow.first_inputs()))
