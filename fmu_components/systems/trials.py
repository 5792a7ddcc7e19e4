"""Checking the default step against trial runs.

No rule can foresee how quickly a system will move: a formula may be saturated at the start, or beat with the step. So
the system is run with two steps, and the step is shortened until the two agree.
"""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, SimulationError, StopRequested
from ..core.model import role_of
from ..engine.levels import levels
from ..engine.ports import Port
from ..engine.simulation import Setup, Simulation
from ..engine.step_size import power_of_ten
from .trial_part import narrowed, trial_part

AGREEMENT = 0.0075
"""The share of its range by which a result may differ between two trials. Its error is then about 1%."""
AFFORDABLE_WORK = 1_000_000
"""Steps times blocks or lanes. A trial of this size takes a few seconds."""
UNRULY_WORK = 10
"""Another tool's FMU, or an entity block, counts as this many blocks."""

_RATIO = (1 + 5**0.5) / 2
"""The ratio of two trials' steps. No period fits both."""
_QUICK_STEPS = 1000
_MOST_EVENTS = 5000
"""A trial ends after this many steps to the events of entities. They then set the pace, and not the step."""
_NOISE = 1e-6
"""A result that moves by less than this share of its size is steady."""

Double = Callable[[Collection[str], Setup], AbstractContextManager[Simulation]]
"""Makes a run with new copies of some components."""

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


def _warn_of_unchecked(simulation: Simulation, part: Collection[str]) -> None:
    network = simulation.network
    for target in (port for port in simulation.couplings.smooth if port in network.sources):
        for name in (network.sources[target].component, target.component):
            model = network.components[name].model
            if not (name in part or model.is_block or model.longest_step or name in simulation.own_steps):
                message = "the step of %g is a guess, since %s declares none and gets no trial runs. Set step_size"
                return log.warning(message, simulation.step_size, name)
    return None


class Trials:
    """If the results are to be `tallied`, their means over time have to agree as well."""

    def __init__(
        self, simulation: Simulation, double: Double, may_repeat: Callable[[str], bool], *, is_tallied: bool = False
    ) -> None:
        self.simulation, self.double, self.is_tallied = simulation, double, is_tallied
        setup, components = simulation.setup, simulation.network.components
        is_chosen = setup.step_size or setup.master == "adaptive"
        part = set() if is_chosen else trial_part(simulation, may_repeat, is_tallied=is_tallied)
        if not is_chosen:
            _warn_of_unchecked(simulation, part)
        self.models = {name: each.model for name, each in components.items() if name in part}
        self.stations = simulation.network.on_calendar & part
        self.unruly = self.stations | {name for name, model in self.models.items() if not model.is_block}
        """Those that may hold noise or chance, which no step removes."""
        self.setup, self.length = narrowed(setup, part), setup.stop_time - setup.start_time
        self.is_smooth = dict(self._watched())
        """The outputs to compare, and whether each moves without jumps."""

    def _watched(self) -> Iterator[tuple[Port, bool]]:
        couplings, network = self.simulation.couplings, self.simulation.network
        read = set(network.sources.values())
        for component, model in self.models.items():
            stocks = levels(network, component)
            for name in () if component in self.stations else model.outputs:
                variable, port = model.variables[name], Port(component, name)
                is_result = variable.coupling.delay or port in read or not (model.is_block or role_of(variable))
                if name in stocks:
                    yield port, True
                elif variable.type == "Real" and is_result:
                    yield port, bool(variable.coupling.delay) and not couplings.is_stepwise(port)

    def finer_step(self) -> float | None:
        """The step to take in place of the default, if that is too long."""
        if not self.is_smooth:
            return None
        default, setup = self.simulation.step_size, self.setup
        longest = min(model.longest_step or inf for model in self.models.values())
        step = power_of_ten(10 * default)
        if self.length / default <= _QUICK_STEPS or _RATIO * step > longest:
            step = default
        tried, gaps, port = inf, list[float](), None
        times = np.asarray(setup.table.times, float)
        between_rows = self.length / (np.count_nonzero((setup.start_time < times) & (times < setup.stop_time)) + 1)
        while self._is_affordable(taken := min(step, between_rows)):
            # A longer step is the cheaper one to compare with, unless it is too long for the table or for an FMU.
            steps = (_RATIO * step, step) if _RATIO * step < min(between_rows, longest) else (step, taken / _RATIO)
            with unheard():
                gap, port = self._compare(*map(self._run, steps))
            if gap <= AGREEMENT:
                return step if step < default else None
            gaps.append(gap)
            tried, step = step, default if step > default else power_of_ten(taken / _RATIO)
            if gap * step / taken <= AGREEMENT:  # so small a gap shrinks at least as the step does
                return step if step < default else None
        if tried > default:
            return None
        is_noise = self.unruly and len(gaps) > 1 and gaps[-1] > max(gaps) / 2
        if not self.stations if is_noise else gaps[-1] > 10 * AGREEMENT:
            what = f"{port} still depends on the step" if port else "it fails with longer steps"
            message = "%s, so the results with steps of %g may be off. Compare a run with a shorter step_size"
            log.warning(message, what, default if is_noise else step)
        return None if is_noise else step

    def _is_affordable(self, step: float) -> bool:
        work = sum(model.width for model in self.models.values()) + (UNRULY_WORK - 1) * len(self.unruly)
        return self.length / step * work <= AFFORDABLE_WORK

    def _run(self, step: float) -> Trial:
        setup = self.setup._replace(step_size=step, output_interval=None, output_times=())
        chunks, has_failed, width = [np.empty(0)], False, 1 + len(self.is_smooth)
        most_rows = self.length / step + len(setup.table.times) + _MOST_EVENTS if self.stations else inf

        def keep(values: list[float]) -> None:
            chunks.append(np.array(values))
            if sum(map(len, chunks)) > most_rows * width:
                raise StopRequested("enough")

        try:
            with suppress(StopRequested), self.double(self.models, setup) as simulation:
                simulation.run(list(self.is_smooth), keep)
        except (InputError, SimulationError):
            has_failed = True
        rows = np.concatenate(chunks).reshape(-1, width)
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
