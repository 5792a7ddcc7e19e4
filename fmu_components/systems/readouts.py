"""The results of a run at given times, which `fit` and `delayed` need."""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SimulationError
from ..engine.ports import Port
from .plan import Plan
from .results import Rows
from .simulation import run

_JUST_BEFORE = 1e-4
"""A share of the time since the last row."""


def rows_at(plan: Plan, times: NDArray[np.float64]) -> Rows:
    """Run a plan. Returns its columns at some times, which have to rise."""
    stops = times
    if switches := _interpolation_switches(plan):
        for port in switches:
            plan.values[port.component][port.variable] = True
        # A delay shorter than the step shows the last sample, so there has to be a fresh one.
        stops = np.union1d(times, times[1:] - _JUST_BEFORE * np.diff(times))
    chunks: list[Rows] = []
    plan.output_times = stops.tolist()
    run(plan, [chunks.append])
    if len(rows := np.concatenate(chunks)) < len(stops):
        raise SimulationError(f"the run has stopped at time {rows[-1, 0]:g}, before {times[-1]:g}")
    return rows[np.searchsorted(stops, times), 1:]


def _interpolation_switches(plan: Plan) -> list[Port]:
    """Those of the signal delays that get lines with no jumps from the table, and would give back stairs."""
    if not (plan.system.interpolate and plan.table and np.diff(plan.table.times).all()):
        return []
    names = ((port.component, plan.variable(port).coupling.sampling) for port in plan.fed)
    switches = (Port(component, name) for component, name in names if name and component in plan.members.blocks)
    return [port for port in switches if not plan.members.is_given(port)]
