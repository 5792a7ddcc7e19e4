"""Checking the default step against trial runs.

No rule can foresee how quickly a system will move: a formula may be saturated at the start, or beat with the step. So
the system is run with two steps, and the step is shortened until the two agree.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.component import Component
from ..core.errors import InputError, SimulationError
from ..core.variables import Role
from ..engine.levels import levels
from ..engine.ports import Port
from ..engine.simulation import Simulation
from ..engine.step_size import power_of_ten

AGREEMENT = 0.0075
"""The share of its range by which a result may differ between two trials. Its error is then about 1%."""
AFFORDABLE_WORK = 1_000_000
"""Steps times blocks or lanes. A trial of this size takes a few seconds."""

_RATIO = (1 + 5**0.5) / 2
"""The ratio of two trials' steps. No period fits both."""
_QUICK_STEPS = 1000
_NOISE = 1e-6
"""A result that moves by less than this share of its size is steady."""

Components = Callable[[], AbstractContextManager[Mapping[str, Component]]]
"""Makes new components for a trial."""

log = logging.getLogger("fmu_components")
_is_on_trial = ContextVar("is_on_trial", default=False)
log.addFilter(lambda _: not _is_on_trial.get())


@contextmanager
def unheard() -> Iterator[None]:
    """Drop this thread's messages. The real run gives them again."""
    token = _is_on_trial.set(True)
    try:
        yield
    finally:
        _is_on_trial.reset(token)


class Trial(NamedTuple):
    """The rows of a trial run."""

    times: NDArray[np.float64]
    values: NDArray[np.float64]
    has_failed: bool

    def strays(self, other: "Trial", is_smooth: NDArray[np.bool_]) -> NDArray[np.float64]:
        """How far each column leaves the band between the other's rows: at most or, where it jumps, on average."""
        count = np.searchsorted(self.times, other.times[-1], "right")
        times, values = self.times[:count], self.values[:count]
        after = np.searchsorted(other.times, times, "right").clip(1, len(other.times) - 1)
        ends = other.values[after - 1], other.values[after]
        outside = np.maximum(np.minimum(*ends) - values, values - np.maximum(*ends)).clip(0)
        return np.where(is_smooth, outside.max(axis=0), Trial(times, outside, False).mean())

    def mean(self) -> NDArray[np.float64]:
        """Each column's, over time."""
        return np.asarray(np.trapezoid(self.values, self.times, axis=0) / (self.times[-1] - self.times[0]))


class Trials:
    """If the results are to be `tallied`, their means over time have to agree as well."""

    def __init__(self, simulation: Simulation, components: Components, *, is_tallied: bool = False) -> None:
        self.simulation, self.components, self.is_tallied = simulation, components, is_tallied
        self.setup = setup = simulation.setup
        self.length = setup.stop_time - setup.start_time
        self.is_smooth = dict(self._watched()) if self._is_called_for() else {}
        """The outputs to compare, and whether each moves without jumps."""

    def _is_called_for(self) -> bool:
        """Only blocks are run on trial, since other FMUs may be slow or write files. Random ones never agree."""
        simulation, network = self.simulation, self.simulation.network
        models = [each.model for each in network.components.values()]
        if self.setup.step_size or simulation.own_steps or network.stations or self.setup.master == "adaptive":
            return False
        if not all(model.is_block and Role.SEED not in model.roles for model in models):
            return False
        return self.is_tallied or bool(network.sources and simulation.couplings.smooth)

    def _watched(self) -> Iterator[tuple[Port, bool]]:
        couplings, network = self.simulation.couplings, self.simulation.network
        read = set(network.sources.values())
        for component, each in network.components.items():
            stocks = levels(network, component)
            for name in each.model.outputs:
                variable, port = each.model.variables[name], Port(component, name)
                if name in stocks:
                    yield port, True
                elif variable.type == "Real" and (variable.coupling.delay or port in read):
                    yield port, bool(variable.coupling.delay) and not couplings.is_stepwise(port)

    def finer_step(self) -> float | None:
        """The step to take in place of the default, if that is too long."""
        if not self.is_smooth:
            return None
        default, setup = self.simulation.step_size, self.setup
        step = power_of_ten(10 * default) if self.length / default > _QUICK_STEPS else default
        tried, gap, port = inf, 0.0, None
        times = np.asarray(setup.table.times, float)
        between_rows = self.length / (np.count_nonzero((setup.start_time < times) & (times < setup.stop_time)) + 1)
        while self._is_affordable(taken := min(step, between_rows)):
            # A longer step is the cheaper one to compare with, unless the table's rows would cut it short.
            steps = (_RATIO * step, step) if _RATIO * step < between_rows else (step, taken / _RATIO)
            with unheard():
                gap, port = self._compare(*map(self._run, steps))
            if gap <= AGREEMENT:
                return step if step < default else None
            tried, step = step, default if step > default else power_of_ten(taken / _RATIO)
            if gap * step / taken <= AGREEMENT:  # so small a gap shrinks at least as the step does
                return step if step < default else None
        if tried > default:
            return None
        if gap > 10 * AGREEMENT:
            what = f"{port} still depends on the step" if port else "it fails with longer steps"
            log.warning(
                "%s, so the results with steps of %g may be off. Compare a run with a shorter step_size", what, step
            )
        return step

    def _is_affordable(self, step: float) -> bool:
        lanes = sum(each.model.width for each in self.simulation.network.components.values())
        return self.length / step * lanes <= AFFORDABLE_WORK

    def _run(self, step: float) -> Trial:
        setup = self.setup._replace(step_size=step, output_interval=None, output_times=())
        chunks, has_failed = [np.empty(0)], False
        try:
            with self.components() as components:
                Simulation(components, setup).run(list(self.is_smooth), lambda values: chunks.append(np.array(values)))
        except (InputError, SimulationError):
            has_failed = True
        rows = np.concatenate(chunks).reshape(-1, 1 + len(self.is_smooth))
        return Trial(rows[:, 0], rows[:, 1:], has_failed)

    def _compare(self, coarse: Trial, fine: Trial) -> tuple[float, Port | None]:
        """The largest gap between two trials, and where it is. If both fail alike, the real run will say why."""
        if min(len(coarse.times), len(fine.times)) < 2 or coarse.has_failed != fine.has_failed:
            return (0.0 if coarse.has_failed == fine.has_failed else inf), None
        is_smooth, sizes = np.array(list(self.is_smooth.values())), np.abs(fine.values).max(axis=0)
        with np.errstate(all="ignore"):
            scale = np.maximum(np.ptp(fine.values, axis=0), _NOISE * (sizes + _NOISE * sizes.max()))
            gaps = np.maximum(coarse.strays(fine, is_smooth), fine.strays(coarse, is_smooth)) / scale
            if self.is_tallied:
                means = np.abs(coarse.mean() - fine.mean()) / fine._replace(values=np.abs(fine.values)).mean()
                gaps = np.fmax(gaps, means * is_smooth)
        worst = int(np.nan_to_num(gaps).argmax())
        return float(np.nan_to_num(gaps[worst])), list(self.is_smooth)[worst]
