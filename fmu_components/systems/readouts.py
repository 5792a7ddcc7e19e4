"""The results of a run at given times, which `fit` and `delayed` need."""

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SimulationError
from .plan import Plan
from .results import Rows
from .simulation import run


def rows_at(plan: Plan, times: NDArray[np.float64]) -> Rows:
    """Run a plan. Returns its columns at some times, which have to rise."""
    chunks: list[Rows] = []
    plan.output_times = times.tolist()
    run(plan, [chunks.append])
    if len(rows := np.concatenate(chunks)) < len(times):
        raise SimulationError(f"the run has stopped at time {rows[-1, 0]:g}, before {times[-1]:g}")
    return rows[: len(times), 1:]
