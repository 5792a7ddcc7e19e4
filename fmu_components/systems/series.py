"""Delaying a pandas Series."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..packaging.registry import make_component
from .plan import Plan
from .results import Rows
from .simulation import run
from .system import SINGLE, System
from .units import time_unit as named_time_unit


def delayed(
    series: Any,
    delay: Any,
    block: str = "DelayFixed",
    values: Mapping[str, Any] | None = None,
    *,
    time_unit: str | None = None,
    interpolate: bool = False,
) -> Any:
    """What comes out of a block for a Series that goes in, at the same index.

    `delay` is a duration such as "36h", or a number in `time_unit`. A flow comes back as its mean rate until the next
    row, so that nothing is lost between rows. `values` are the block's other parameters.
    """
    import pandas as pd

    if isinstance(delay, str | np.timedelta64) or hasattr(delay, "total_seconds"):
        time_unit = time_unit or ("s" if series.index.dtype.kind in "Mm" else None)
        if not time_unit:
            raise InputError(f"delay = {delay!r}: the index has no dates, so give a number, or time_unit")
        try:
            delay = pd.Timedelta(delay).total_seconds() / named_time_unit(time_unit).to_base.factor
        except ValueError as error:
            raise InputError(f"delay = {delay!r}: {error}") from None
    variables = make_component(block).model.variables
    is_flow, period = "inflow" in variables, "smoothTime" if "smoothTime" in variables else "delayTime"
    ordered = series.sort_index(kind="stable")
    system = System(
        {SINGLE: {"block": block}},
        input={"time": ordered.index, "inflow" if is_flow else "u": ordered},
        record=["outflow", "cumulativeOutflow"] if is_flow else ["y"],
        time_unit=time_unit,
        interpolate=interpolate,
    )
    chunks: list[Rows] = []
    with Plan(system.overridden({period: delay, **(values or {})})) as plan:
        times, rows_of = np.unique(plan.table.times if plan.table else (), return_inverse=True)
        plan.output_times = times.tolist()
        run(plan, [chunks.append])
    rows = np.concatenate(chunks)[: len(times)]
    result = np.append(np.diff(rows[:, 2]) / np.diff(times), rows[-1, 1]) if is_flow else rows[:, 1]
    return pd.Series(result[rows_of][np.argsort(series.index.argsort(kind="stable"))], series.index, name=series.name)
