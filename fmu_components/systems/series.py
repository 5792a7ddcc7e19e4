"""Delaying a pandas Series."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..packaging.registry import make_component
from .periods import kind_of
from .plan import Plan
from .readouts import rows_at
from .system import SINGLE, System
from .units import duration_unit
from .units import time_unit as named_time_unit
from .values import as_quantity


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
    row, so that nothing is lost between rows. `values` are the block's other parameters, in `time_unit`.
    """
    import pandas as pd

    ordered = series.sort_index(kind="stable")
    index = _as_times(ordered.index)
    delay, time_unit = _in_time_unit(delay, index, time_unit)
    is_flow = "inflow" in make_component(block).model.variables
    system = System(
        {SINGLE: {"block": block}},
        input={"time": index, "inflow" if is_flow else "u": ordered},
        record=["cumulativeOutflow" if is_flow else "y"],
        time_unit=time_unit,
        interpolate=interpolate,
        row_length=np.inf if is_flow and not interpolate else None,  # as in the result
    )
    if index.nunique() < 2:
        raise InputError("the series needs rows at two or more times")
    with Plan(system.overridden({"delayTime": delay, **(values or {})})) as plan:
        times, rows_of = np.unique(plan.table.times if plan.table else (), return_inverse=True)
        if is_flow:  # the last row lasts as long as the one before
            times = np.append(times, 2 * times[-1] - times[-2])
        plan.stop_time = float(times[-1])
        shown = rows_at(plan, times)[:, 0]
    result = np.diff(shown) / np.diff(times) if is_flow else shown
    return pd.Series(result[rows_of][np.argsort(series.index.argsort(kind="stable"))], series.index, name=series.name)


def _as_times(index: Any) -> Any:
    import pandas as pd

    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    return pd.DatetimeIndex(index) if index.inferred_type == "date" else index


def _in_time_unit(delay: Any, index: Any, time_unit: str | None) -> tuple[Any, str | None]:
    """The delay as a number, with the unit. Months and days are the calendar's only on a clock that counts in them."""
    import pandas as pd

    has_units = index.dtype.kind in "Mm"
    if not (isinstance(delay, str | np.timedelta64) or hasattr(delay, "total_seconds")):
        if has_units and not time_unit:
            raise InputError(f'delay = {delay!r}: the index has dates, so give a duration as in "{delay} days"')
        return delay, time_unit
    if not (has_units or time_unit):
        raise InputError(f"delay = {delay!r}: the index has no dates, so give a number, or time_unit")
    number, name = as_quantity(delay) or (0.0, "")
    own = duration_unit(name) if name else None
    try:
        seconds = number * own.to_base.factor if own else pd.Timedelta(delay).total_seconds()
    except (ValueError, OverflowError):
        raise InputError(f'delay = {delay!r}: use a duration such as "36h", "2 days" or "1 month"') from None
    if own and kind_of(own.to_base.factor) == "M" and index.dtype.kind == "M":
        if time_unit and kind_of(named_time_unit(time_unit).to_base.factor) != "M":
            raise InputError(f"delay = {delay!r}: months are not all as long in {time_unit}. Leave out time_unit")
        time_unit = time_unit or "month"
    is_daily = index.dtype.kind == "M" and (index.hour * 3600 + index.minute * 60 + index.second).nunique() == 1
    time_unit = time_unit or ("day" if is_daily else "s")
    return seconds / named_time_unit(time_unit).to_base.factor, time_unit
