"""What a sweep keeps of a run."""

from collections.abc import Sequence
from math import inf, nan

import numpy as np

from ..engine.network import Network
from ..engine.ports import Port
from ..engine.schedule import resolution
from .plan import Plan
from .results import Rows
from .simulation import run
from .tally import Tally
from .unobserved import is_unobserved

_TOTALS = {"inflow": "cumulativeInflow", "meanOutflow": "cumulativeOutflow"}
"""Those of a block that no `Flow` declares."""


def run_statistics(plan: Plan, names: Sequence[str]) -> dict[str, list[float]]:
    """Run a plan. For each of the named statistics, that of each column, or NaN if there is none."""
    count, warm_up = len(plan.columns), plan.system.warm_up
    since = plan.start_time if warm_up is None else max(plan.start_time, warm_up)
    if set(names) != {"last"}:
        plan.tallied_from = since
    # A rate is only seen at the rows, but its running total has missed nothing.
    totals = {
        index: total for index, port in enumerate(plan.columns) if "mean" in names and (total := _total(plan, port))
    }
    plan.columns = [*plan.columns, *totals.values()]
    tally, first = Tally(list(map(plan.is_held, plan.columns)), since), list[Rows]()

    def note_first(rows: Rows) -> None:
        if not first and rows[-1, 0] >= since:
            first.append(rows[np.abs(rows[:, 0] - since).argmin()].copy())

    late, has_stations = _LateStarters(plan, since), any(map(plan.members.is_station, plan.models))
    run(plan, [tally, note_first, late], [late.watch] if plan.tallied_from is not None and has_stations else [])
    values = tally.values()
    if first and (span := tally.last[0] - first[0][0]):
        for index, mean in zip(totals, ((tally.last - first[0])[1 + count :] / span).tolist()):
            values["mean"][index] = mean
    for index, port in enumerate(plan.columns[:count]):
        if is_unobserved(plan, port) or index in late.tallies:
            for name in names:
                values[name][index] = nan if is_unobserved(plan, port) else late.tallies[index].values()[name][0]
    return {name: values[name][:count] for name in names}


class _LateStarters:
    """Tallies each statistic of entities' times from its first entity on, if it has none when the others begin.

    Until then it shows 0, which would be its lowest value and count in its mean.
    """

    def __init__(self, plan: Plan, since: float) -> None:
        self.plan, self.since = plan, since - resolution(plan.start_time, plan.stop_time)
        self.awaited = dict(enumerate(plan.columns))
        self.tallies: dict[int, Tally] = {}

    def watch(self, network: Network) -> None:
        for index, port in list(self.awaited.items()) if network.time >= self.since else ():
            if not is_unobserved(self.plan, port):
                del self.awaited[index]
                if index in self.tallies:
                    self.tallies[index].since = network.time
            elif index not in self.tallies:
                self.tallies[index] = Tally([self.plan.is_held(port)], inf)

    def __call__(self, rows: Rows) -> None:
        for index, tally in self.tallies.items():
            tally(rows[:, [0, 1 + index]])


def _total(plan: Plan, port: Port) -> Port | None:
    """The output with the integral of a flow, if there is one."""
    for each in (
        port,
        *([plan.sources[port]] if port in plan.sources and port not in plan.sources.conversions else []),
    ):
        model, flow = plan.models[each.component], plan.variable(each).flow
        total = flow.total if flow else model.beside(each.variable, _TOTALS.get(model.lane_of(each.variable)[0], ""))
        if total in model.variables and (flow or model.is_block):
            return Port(each.component, total)
    return None
