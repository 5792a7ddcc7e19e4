"""Finding the parameters with which a system best matches measurements, by least squares."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf, isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, SimulationError
from .dates import Calendar
from .measurements import Measurements
from .plan import Plan
from .system import SINGLE, System
from .system_file import load

log = logging.getLogger("fmu_components")

Point = NDArray[np.float64]
"""For each parameter, where it lies in its range, from 0 to 1."""

_SCOUTS = 64
"""For each parameter, how many runs look over its range. A delay has a false minimum at each period of its input."""
_STARTS = 3
_WORST = 1e9
_UNSETTLED = "Held inputs show a delay only to the nearest row: try --interpolate, or find fewer parameters"
_POOR = "Check the ranges, and how the blocks start: try init=SteadyState, or --warm-up"
_NUDGE = 1e-4
"""The share of a range over which slopes are taken, which is far above the noise from a run's steps."""


@dataclass
class Fit:
    """The parameters that fit best, and how well."""

    values: dict[str, float]
    errors: dict[str, float]
    """Standard errors, for independent noise. Infinite where the measurements do not settle a value."""
    rms: dict[str, float]
    """For each output, the root mean square of its residuals."""
    rows: NDArray[Any]
    """`time`, any `date`, and each output's `.measured`, `.fitted` and `.residual`."""
    runs: int
    calendar: Calendar | None
    time_unit: str | None


def fit(
    system: System | str | Path,
    ranges: Mapping[str, tuple[float, float]],
    measured: Any = None,
    *,
    compare: Mapping[str, str] | None = None,
    on_progress: Callable[[int], object] = int,
    **settings: Any,
) -> Fit:
    """Search each parameter's range, lowest to highest, for the values that best explain a `measured` table.

    That is by default the system's input. `compare` maps its headings to outputs, unless they are named after them.
    `settings` change any field of the system, and `on_progress` hears of each run.
    """
    system = replace(load(system), **settings)
    if not ranges:
        raise InputError("there is nothing to find. Name a parameter and its range, as in --find delayTime=0:20")
    for name, (low, high) in ranges.items():
        if not (isfinite(low) and isfinite(high) and low < high):
            raise InputError(f"{name} = {low:g}:{high:g}: give a range from a lower number to a higher one")
    for key in (key for key in ("record", "output_interval") if settings.get(key)):
        raise InputError(f"{key} has no effect on a fit, whose rows are the measurements. Remove it")
    middle = {name: (low + high) / 2 for name, (low, high) in ranges.items()}
    data = Measurements(system, measured, compare or {}, middle)
    with Plan(data.system.overridden(middle), measured=data.table) as plan:
        for name in (name for name in ranges if plan.variable(plan.port(name)).type != "Real"):
            raise InputError(
                f"{name} is not a Real, and only those can be fitted. Try its values with --set or a sweep"
            )
        may_start_steady = _has_open_start(plan, ranges)
    search = _Search(data, ranges, on_progress)
    if may_start_steady:
        _choose_start(search)
    with _quietly():
        point = search.best()
        errors = search.errors(point)
    values = search.values(point)
    for name, share, error in zip(ranges, point, errors):
        if error < inf and not _NUDGE < share < 1 - _NUDGE:
            log.warning("%s lies at an end of its range, so a better value may lie beyond", name)
        elif error > ranges[name][1] - ranges[name][0]:
            log.warning("the measurements do not settle %s, since values near it fit as well. %s", name, _UNSETTLED)
    fitted = data.simulated(values)
    residuals = data.values - fitted
    rms = np.sqrt(np.nanmean(residuals**2, axis=0))
    for name, miss, spread in zip(data.names, rms, np.nanstd(data.values, axis=0)):
        if spread and miss**2 > spread**2 / 2:
            log.warning("the fit explains less than half of how %s varies. %s", name, _POOR)
    columns = {"time": data.times, **({"date": data.calendar.moments(data.times)} if data.calendar else {})}
    for index, name in enumerate(data.names):
        kinds = {"measured": data.values, "fitted": fitted, "residual": residuals}
        columns.update({f"{name}.{kind}": cells[:, index] for kind, cells in kinds.items()})
    return Fit(
        values,
        dict(zip(ranges, errors.tolist())),
        dict(zip(data.names, rms.tolist())),
        np.asarray(np.rec.fromarrays(list(columns.values()), dtype=[(name, c.dtype) for name, c in columns.items()])),
        search.runs,
        data.calendar,
        data.time_unit,
    )


def _has_open_start(plan: Plan, ranges: Collection[str]) -> bool:
    """Whether it is a lone block of ours, and the user has not said how it starts."""
    if SINGLE not in plan.members.blocks or "init" not in plan.models[SINGLE].variables or plan.system.initial:
        return False
    return not {"init", "initialValue", "history"} & {*ranges, *plan.system.components[SINGLE]["parameters"]}


def _choose_start(search: "_Search") -> None:
    """A log rarely begins with an empty plant, and its first rows would then outweigh all others."""
    data, costs = search.data, []
    systems = [data.system, data.system.with_values({"init": "SteadyState"})]
    points = np.linspace(0, 1, 17)[1::2, None].repeat(len(search.names), axis=1)
    with _quietly():
        for data.system in systems:
            costs.append(min(np.mean(search.residuals(point) ** 2) for point in points))
    data.system = systems[is_steady := bool(costs[1] < 0.99 * costs[0])]
    if is_steady:
        log.warning("the block is started with init=SteadyState, which fits better than a start from 0")


class _Search:
    def __init__(
        self, data: Measurements, ranges: Mapping[str, tuple[float, float]], on_progress: Callable[[int], object]
    ) -> None:
        self.data, self.names, self.on_progress, self.runs = data, list(ranges), on_progress, 0
        self.low, self.high = np.array(list(ranges.values()), float).T
        self.is_measured = ~np.isnan(data.values)
        if (count := int(self.is_measured.sum())) <= len(ranges):
            raise InputError(f"{count} measurements are too few to find {len(ranges)} parameters")
        # Each output counts by its own spread, so that its unit makes no difference.
        spreads = np.nanstd(data.values, axis=0)
        self.scales = np.where(spreads > 0, spreads, 1.0)
        self.failure: Exception | None = None

    def values(self, point: Point) -> dict[str, float]:
        return dict(zip(self.names, np.clip(self.low + point * (self.high - self.low), self.low, self.high).tolist()))

    def residuals(self, point: Point) -> NDArray[np.float64]:
        """Values that the system refuses, or fails with, fit worse than any others."""
        self.runs += 1
        self.on_progress(1)
        try:
            misses = (self.data.simulated(self.values(point)) - self.data.values) / self.scales
        except (InputError, SimulationError) as error:
            self.failure, misses = error, np.full(self.is_measured.shape, _WORST)
        return np.clip(np.nan_to_num(misses[self.is_measured], nan=_WORST), -_WORST, _WORST)

    def slopes(self, point: Point) -> NDArray[np.float64]:
        columns = []
        for nudge in _NUDGE * np.eye(len(point)):
            lower, upper = np.clip([point - nudge, point + nudge], 0, 1)
            columns.append((self.residuals(upper) - self.residuals(lower)) / (upper - lower).sum())
        return np.array(columns).T

    def best(self) -> Point:
        from scipy.optimize import direct, least_squares  # slow to import

        seen: list[tuple[float, Point]] = []

        def cost(point: Point) -> float:
            seen.append((float(np.mean(self.residuals(point) ** 2)), np.array(point)))
            return float(np.log1p(seen[-1][0]))

        # An even scan of each parameter finds a narrow valley, and DIRECT how the parameters go together.
        centre = np.full(len(self.names), 0.5)
        for index in range(len(centre)):
            for share in (np.arange(_SCOUTS) + 0.5) / _SCOUTS:
                cost(np.where(np.arange(len(centre)) == index, share, centre))
            centre = min(seen, key=lambda each: each[0])[1]
        direct(cost, [(0, 1)] * len(centre), maxfun=_SCOUTS * len(centre), locally_biased=False)
        seen.sort(key=lambda each: each[0])
        if self.failure and seen[0][0] >= _WORST**2 / 2:
            raise self.failure
        starts: list[Point] = []
        for _, point in seen:
            if len(starts) < _STARTS and all(abs(point - other).max() > 2 / _SCOUTS for other in starts):
                starts.append(point)
        with np.errstate(all="ignore"):  # where nothing has a slope
            ends = [least_squares(self.residuals, x, self.slopes, (0, 1), ftol=1e-7, max_nfev=30) for x in starts]
        return np.asarray(min(ends, key=lambda end: end.cost).x)

    def errors(self, point: Point) -> NDArray[np.float64]:
        residuals, slopes = self.residuals(point), self.slopes(point)
        variance = residuals @ residuals / (len(residuals) - len(point))
        errors = []
        for index, own in enumerate(slopes.T):
            # What a parameter does that no change of the others can.
            others = np.delete(slopes, index, axis=1)
            effect = float(np.linalg.norm(own - others @ np.linalg.lstsq(others, own)[0]))
            errors.append(variance**0.5 / effect if effect > 1e-6 * max(1.0, float(np.linalg.norm(own))) else inf)
        return np.asarray(errors * (self.high - self.low))


@contextmanager
def _quietly() -> Iterator[None]:
    """What blocks say of values that are only tried is of no interest."""

    def is_shown(record: logging.LogRecord) -> bool:
        return False

    log.addFilter(is_shown)
    try:
        yield
    finally:
        log.removeFilter(is_shown)
