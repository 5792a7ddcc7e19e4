"""Which results share a panel."""

import re

from ..engine.ports import Port
from ..systems.plan import Plan
from ..systems.results import Rows

_STATISTIC = re.compile(r"(min|max|std|mean)[A-Z].*|timeOfNextEvent|nextEventTime|credit|pathLength")
_FAMILIES = {
    "rates": re.compile(r"inflow|outflow|splitOutflow.*"),
    "totals": re.compile(r"cumulative.*|arrivals|departures|rejected|removed|timedOut|preempted"),
    "signals": re.compile(r"u|y|u_reverse|y_reverse"),
    "counts": re.compile(r"size|waiting|queueSize"),
}


def panels(plan: Plan, rows: Rows) -> list[list[int]]:
    """Column numbers by panel. Unless the user chose the columns, blocks' statistics and idle outputs are left out."""
    groups: dict[object, list[int]] = {}
    for column, port in enumerate(plan.columns, 1):
        is_block = plan.models[port.component].is_block
        is_minor = is_block and (_STATISTIC.fullmatch(port.variable) or not rows[:, column].any())
        if plan.system.record is not None or not is_minor:
            groups.setdefault((port.component, _family(plan, port)), []).append(column)
    return list(groups.values())


def _family(plan: Plan, port: Port) -> str:
    model = plan.models[port.component]
    if model.is_block and not (port.variable == "u" and model.variables["u"].coupling.changes):
        return next((name for name, pattern in _FAMILIES.items() if pattern.fullmatch(port.variable)), port.variable)
    return port.variable
