"""The ports of a material delay, around a continuous store."""

from ...kernels.continuous.piece import NOISE
from ...kernels.continuous.store import Store
from ..parts.material_flow import MaterialFlow
from .delayed import DelayedLaw

_STOCK_INFO = [f"y_stockInfo.info{name}" for name in ("Level", "Inflow", "Outflow", "NetFlow", "MeanResidenceTime")]


class MaterialLaw(DelayedLaw):
    """The law of the blocks that are made from a `MaterialFlow`. With no steps, `meanOutflow` is the outflow."""

    kernel: Store

    def __init__(self, flow: MaterialFlow, store: Store, *, is_punctual: bool = False) -> None:
        self.flow, self.delay, self.kernel = flow, flow.delay, store
        self.is_sampled = bool(flow.sampling.samplingPeriod)
        self.is_punctual = is_punctual or flow.delay.is_constant()
        self.has_extras = flow.hasStockInfoOutput or bool(flow.split.outlets())

    def evaluate(self, time: float, near: float) -> None:
        store, inflow, delay = self.kernel, self.flow.inflow, self.delay.current()
        store.evaluate(time, near, inflow, delay)
        outflow, load = store.outflow, store.initial + store.entered - store.released
        # Unless something negative has entered, a value below 0 is only an error of the interpolation.
        if (outflow < 0.0 or load < 0.0) and not (store.has_negative or self._is_negative()):
            outflow, load = max(outflow, 0.0), max(load, 0.0)
        self.outflow = self.meanOutflow = outflow
        self.load, self.cumulativeInflow, self.cumulativeOutflow = load, store.entered, store.released
        if self.has_extras:
            shares = self.flow.split.current()
            for i, (share, total) in enumerate(zip(shares, store.divide(time, near, shares)), 1):
                vars(self).update({f"splitOutflow[{i}]": share * outflow, f"cumulativeSplitOutflow[{i}]": total})
            vars(self).update(zip(_STOCK_INFO, (load, inflow, outflow, inflow - outflow, delay)))

    def has_odd_inputs(self) -> bool:
        has_no_outlet = self.has_extras and self.flow.split.outlets() and not any(self.flow.split.current())
        return self._is_negative() or super().has_odd_inputs() or bool(has_no_outlet)

    def _is_negative(self) -> bool:
        """Whether the inflow is clearly below 0. A ramp down to 0 overshoots a little before its event."""
        return self.flow.inflow < -NOISE * self.kernel.highest

    def warn(self) -> None:
        super().warn()
        self.flow.split.read()
        if self._is_negative():
            self.kernel.has_negative = True
            self.flow.warn_of_negative()
