"""What a sweep keeps of a run."""

from collections.abc import Sequence
from math import nan

import numpy as np

from ..engine.ports import Port
from .plan import Plan
from .results import Rows
from .simulation import run
from .tally import Tally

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

    run(plan, [tally, note_first])
    values = tally.values()
    if first and (span := tally.last[0] - first[0][0]):
        for index, mean in zip(totals, ((tally.last - first[0])[1 + count :] / span).tolist()):
            values["mean"][index] = mean
    unseen = [_is_unobserved(plan, port) for port in plan.columns[:count]]
    return {name: [nan if is_unseen else value for value, is_unseen in zip(values[name], unseen)] for name in names}


def _is_unobserved(plan: Plan, port: Port) -> bool:
    """A block shows 0 for the times of no entities, which would rank as the best and count in a mean."""
    members = plan.members
    return members.is_station(port.component) and members.blocks[port.component].slave.is_unobserved(port.variable)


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
