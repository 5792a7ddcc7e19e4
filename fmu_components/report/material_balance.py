"""Where the material has gone."""

from math import isnan
from typing import NamedTuple

from ..engine.ports import Port
from ..systems.plan import Plan
from .readings import Readings
from .wording import label

_ROUND_OFF = 1e-9


class Account(NamedTuple):
    """One block's material. A stock does not count what enters and leaves."""

    name: str
    first: float
    entered: float | None
    left: float | None
    last: float

    @property
    def gap(self) -> float:
        if self.entered is None or self.left is None:
            return 0.0
        return _difference(self.first + self.entered, self.left + self.last)


class MaterialBalance(NamedTuple):
    """`handovers` are the connections at which more or less arrived than had left, each with that difference."""

    accounts: list[Account]
    handovers: dict[str, float]


def material_balance(plan: Plan, readings: Readings, *, is_complete: bool) -> MaterialBalance | None:
    """In a run that is not complete some blocks may be a step ahead, so their handovers are not compared."""
    accounts = []
    for name, first in readings.first_loads.items():
        totals = ("cumulativeInflow", "cumulativeOutflow")
        entered, left = (readings.last(name, each) if readings.has(name, each) else None for each in totals)
        lanes = len(readings.elements[name, "load"])
        title = label(plan, name) + (f" (sum of {lanes:,} lanes)" if lanes > 1 else "")
        accounts.append(Account(title, first, entered, left, readings.last(name, "load")))
    accounts = [account for account in accounts if not isnan(account.last)]
    # These book their totals only when a period is over.
    sampled = {name for name in readings.first_loads if readings.last(name, "samplingPeriod")}
    handovers = {}
    for target, source in plan.sources.items() if is_complete else ():
        flow, total = plan.variable(source).flow, target.variable.replace("inflow", "cumulativeInflow")
        is_counted = total != target.variable and total in plan.models[target.component].variables
        is_sampled = source.component in sampled or target.component in sampled
        if flow and is_counted and not is_sampled and target not in plan.sources.conversions:
            arrived, sent = readings.of(Port(target.component, total)), readings.of(Port(source.component, flow.total))
            if gap := _difference(arrived, sent):
                handovers[f"{source} → {target}"] = gap
    return MaterialBalance(accounts, handovers) if accounts else None


def _difference(one: float, other: float) -> float:
    return 0.0 if abs(one - other) <= _ROUND_OFF * max(abs(one), abs(other)) else one - other
