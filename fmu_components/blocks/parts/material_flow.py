"""The ports of a material delay, around the store that holds the material."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from ...kernels.material.store import Store
from ...slave import Coupling, Flow, Input, InputError, Part, Setting, computed, for_master
from . import common
from .delay_time import ConstantDelayTime
from .outflow_split import OutflowSplit
from .sampling import Inputs, Sampling


def _coupling(output: str) -> Coupling:
    return common.DELAYED._replace(last=f"coupling.last.{output}", next=f"coupling.next.{output}")


def _last_mean(output: str) -> Callable[[Callable[[Any], float]], float]:
    return for_master(f"The mean of {output} over the last step.", f"coupling.last.{output}")


_OUTFLOW = Flow("cumulativeOutflow", stock="load", inflow="inflow", period="samplingPeriod")
_MEAN = Coupling(total="cumulativeOutflow")


class MaterialFlow(Part, tag="material flow", fields="store is_plain last_delay"):
    """Passes the inflow and the delay time to a `Store`, and shows what comes out."""

    inflow = Input(0.0, "The rate entering.", coupling=Coupling(averaging="coupling.averagesInflow"))
    hasStockInfoOutput = Setting(False, "Adds the y_stockInfo outputs.")
    look_ahead = common.LOOK_AHEAD

    def __init__(self, delay: ConstantDelayTime, sampling: Sampling, split: OutflowSplit) -> None:
        self.delay, self.sampling, self.split = delay, sampling, split

    def first_inputs(self) -> tuple[float, float]:
        """The inflow and the delay time to make the store with."""
        return self.inflow, self.sampling.rounded(self.delay.current())

    def start(self, store: Store) -> None:
        """Call this when the block starts."""
        self.store = store
        self.delay.start()
        self.split.start()
        self.sampling.start(store.outflow, self.split.shares)
        self.is_plain = not (self.sampling.samplingPeriod or self.hasStockInfoOutput or self.split.shares)
        self.last_delay = self.delay.current()

    def check(self) -> None:
        if not self.clock.elapsed and self.store.load and not self.first_inputs()[1]:
            load = self.store.load
            raise InputError(f"initialValue = {load}: a delay time of 0 holds no load. Start with a delay")

    def step(self, dt: float) -> None:
        """The block's whole step."""
        clock, delay, inflow = self.clock, self.delay, self.inflow
        if inflow < 0.0:
            self.warn_of_negative()
        if self.is_plain:
            self.store.advance(clock.elapsed, dt, clock.tolerance, inflow, delay.read(dt), delay.is_drifting)
        elif self.sampling.samplingPeriod:
            self.sampling.step(dt, self.store, inflow, partial(self._read, dt), self._take)
        else:
            self._take(clock.elapsed, dt, clock.tolerance, self._read(dt))

    def warn_of_negative(self) -> None:
        """Tell the user that the inflow is negative."""
        self.block.warn_once("negative", f"inflow = {self.inflow} is negative. It is delayed like any other rate")

    def _read(self, dt: float) -> Inputs:
        return Inputs(self.inflow, self.delay.read(dt), self.split.read())

    def _take(self, until: float, dt: float, tolerance: float, inputs: Inputs) -> None:
        drifts = self.delay.is_drifting and not self.sampling.samplingPeriod
        self.store.advance(until, dt, tolerance, inputs.rate, self.sampling.rounded(inputs.delay), drifts)
        self.split.book(inputs.shares, self.store.mean() * dt)
        self.last_delay = inputs.delay

    # Outputs.

    @computed("The rate leaving.", flow=_OUTFLOW, coupling=_coupling("outflow")._replace(input="inflow"))
    def outflow(self) -> float:
        if self.look_ahead and (store := self.store).is_smoothed():
            return store.coming(self.look_ahead, store.rate, store.delay, False)
        return self.store.shown

    load = computed("The amount inside.")(attrgetter("store.load"))

    @computed("The amount that left in the last step, divided by the step's length.", coupling=_MEAN)
    def meanOutflow(self) -> float:
        return self.sampling.mean_booked if self.sampling.samplingPeriod else self.store.mean()

    @computed("The amount that has entered since the start.")
    def cumulativeInflow(self) -> float:
        return self.store.entered()

    @computed("The amount that has left since the start.")
    def cumulativeOutflow(self) -> float:
        return self.store.released()

    @common.time_of_next_event("outflow next jumps")
    def timeOfNextEvent(self) -> float:
        store = self.store
        if self.sampling.samplingPeriod:
            return common.host_time(self.clock, self.sampling.next_jump(store, store.rate, self.last_delay))
        return common.host_time(self.clock, store.next_jump(store.rate, store.delay, False))

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[float]:
        if self.hasStockInfoOutput:
            for name, description, unit, read in (
                ("Level", "The load.", "", lambda _: self.load),
                ("Inflow", "The inflow last held.", "", lambda _: self.store.rate),
                ("Outflow", "The outflow.", "", lambda _: self.outflow),
                ("NetFlow", "Inflow minus outflow.", "", lambda _: self.store.rate - self.outflow),
                ("MeanResidenceTime", "The clipped delay time.", "s", lambda _: self.last_delay),
            ):
                yield computed(description, name=f"y_stockInfo.info{name}", unit=unit)(read)
        for i in self.split.outlets():
            name, flow = f"splitOutflow[{i}]", _OUTFLOW._replace(total=f"cumulativeSplitOutflow[{i}]", whole="outflow")
            declare = computed(f"The rate leaving through outflow {i}.", name=name, flow=flow, coupling=_coupling(name))
            yield declare(partial(MaterialFlow._rate, outlet=i))
            yield self.split.total_output(i)
            yield _last_mean(name)(partial(MaterialFlow._last, outlet=i))
            yield common.coming_mean(name)(partial(MaterialFlow._next, outlet=i))

    def _rate(self, outlet: int) -> float:
        return self.split.shares[outlet - 1] * self.outflow

    # For a master.

    def _last(self, outlet: int = 0) -> float:
        if not self.is_plain and self.sampling.samplingPeriod:
            return self.sampling.means[outlet]
        return self.split.shares[outlet - 1] * self.store.mean() if outlet else self.store.mean()

    def _next(self, outlet: int = 0) -> float:
        span = self.look_ahead
        if not span:
            return self._rate(outlet) if outlet else self.outflow
        if self.sampling.samplingPeriod:
            inputs = Inputs(self.inflow, self.delay.current(), self.split.current())
            return self.sampling.coming(span, self.store, inputs, outlet)
        delay = self.delay.current()
        mean = self.store.coming(span, self.inflow, delay, self.delay.would_drift())
        return self.split.current()[outlet - 1] * mean if outlet else mean

    last_outflow = _last_mean("outflow")(_last)
    next_outflow = common.coming_mean("outflow")(_next)

    @common.time_to_jump
    def time_to_jump(self) -> float:
        store, delay = self.store, self.delay.current()
        if not self.is_plain:
            if self.sampling.samplingPeriod:
                return self.sampling.next_jump(store, self.inflow, delay) - self.sampling.now
            if store.outflow and self.split.current() != self.split.shares:
                return 0.0
        return store.next_jump(self.inflow, delay, delay != store.delay and self.delay.would_drift()) - store.now

    @common.mean_delay
    def mean_delay(self) -> float:
        return self.first_inputs()[1]

    @common.dead_time
    def dead_time(self) -> float:
        phase = self.sampling.now - self.store.now if self.sampling.samplingPeriod else 0.0
        return self.store.dead_time(self.mean_delay) - phase

    @common.is_stepwise
    def is_stepwise(self) -> int:
        return int(self.store.is_stepwise() and not (self.sampling.samplingPeriod and self.split.shares))

    def sampling_step(self) -> float:
        """The block's step where Model Exchange samples it."""
        return self.sampling.samplingPeriod or self.delay.sampling_step()
