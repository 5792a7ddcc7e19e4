"""How long entities took, from their creation to each place where they leave the system."""

from math import ceil, floor, log10, remainder
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.entities import Sink
from ..kernels.entities.watch import LEFT
from ..systems.plan import Plan
from .entity_balance import entity_exits
from .readings import Readings
from .stays import OUTCOMES, Numbers, Stays
from .wording import label

_MOST_BARS, _MOST_LABELS = 30, 6


class TimeInSystem(NamedTuple):
    """`counts` are those from each of the `edges` up to the next. `is_partial` if the journal ended early."""

    name: str
    total: int
    mean: float
    median: float
    p95: float
    longest: float
    edges: list[float]
    counts: list[int]
    is_partial: bool = False
    is_estimate: bool = False

    def is_marked(self, edge: int) -> bool:
        """Whether the axis has a label at an edge."""
        width, span = self.edges[1] - self.edges[0], self.edges[-1] - self.edges[0]
        step = max(width, _round_above(span / _MOST_LABELS))
        return abs(remainder(self.edges[edge], step)) < width / 10


def times_in_system(plan: Plan, readings: Readings, stays: Stays, since: float) -> list[TimeInSystem]:
    """For each sink, and each block with an exit that leads nowhere, from the busiest on."""
    exits = entity_exits(plan, readings)
    open_ends = {port.component for port, target in exits.items() if target is None}
    linked = {port.component for port, target in exits.items() if target is not None}
    found = []
    for number, name in enumerate(stays.blocks):
        is_sink = readings.has(name, "meanTimeInSystem")
        if is_sink and stays.is_cut:
            found.append(_of_sink(label(plan, name), plan.members.blocks[name].slave.station))
        elif is_sink or name in open_ends:
            chosen = (stays.block == number) & (stays.outcome == OUTCOMES.index(LEFT))
            chosen &= stays.left >= (plan.members.blocks[name].slave.station.began if is_sink else since)
            if name in linked:
                chosen &= _is_last(stays)
            # A lone FMU does not tell when an entity was made, but there it is when it came.
            created = np.minimum(stays.created, stays.arrived) if len(stays.blocks) == 1 else stays.created
            chosen &= created < np.inf
            found.append(_of_ages(label(plan, name), stays.left[chosen] - created[chosen], is_partial=stays.is_cut))
    return sorted(filter(None, found), key=lambda each: -each.total)


def _is_last(stays: Stays) -> NDArray[np.bool_]:
    """For each stay, whether its entity had no later one."""
    is_last = np.zeros(len(stays.id), bool)
    is_last[-1 - np.unique(stays.id[::-1], return_index=True)[1]] = True
    return is_last


def _of_ages(name: str, ages: Numbers, *, is_partial: bool) -> TimeInSystem | None:
    if not len(ages):
        return None
    median, p95 = np.percentile(ages, [50, 95])
    ages_shown = np.round(ages, 9 - floor(log10(ages.max() or 1)))  # or round-off would split a fixed delay's bar
    edges = _edges(ages_shown.min(), ages_shown.max())
    counts = np.histogram(ages_shown, edges)[0].tolist()
    return TimeInSystem(name, len(ages), ages.mean(), median, p95, ages.max(), edges, counts, is_partial)


def _of_sink(name: str, sink: Sink) -> TimeInSystem | None:
    """A sink has seen the whole run, but has kept only its percentiles."""
    ages, total = sink.time_in_system(), int(sink.ages.weight)
    if not total:
        return None
    percents, edges = np.linspace(0, 100, 2001), _edges(ages.minimum, ages.maximum)
    below = np.interp(edges[1:-1], [sink.percentile(percent) for percent in percents], percents / 100 * total)
    counts = np.diff([0, *below.round(), total]).astype(int).tolist()
    median, p95 = sink.percentile(50), sink.percentile(95)
    return TimeInSystem(name, total, ages.mean, median, p95, ages.maximum, edges, counts, is_estimate=True)


def _round_above(least: float) -> float:
    """The next of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** floor(log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _edges(lowest: float, highest: float) -> list[float]:
    """Round numbers, with the highest value below the last."""
    width = _round_above(max(highest - lowest, highest / 100) / _MOST_BARS or 1.0)
    edges = [float(f"{n * width:.12g}") for n in range(floor(lowest / width) - 1, ceil(highest / width) + 2)]
    return edges[np.searchsorted(edges, lowest, "right") - 1 : np.searchsorted(edges, highest, "right") + 1]
