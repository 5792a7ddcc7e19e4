"""Where the material has gone."""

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


def material_balance(plan: Plan, readings: Readings) -> MaterialBalance | None:
    accounts = []
    for name, first in readings.first_loads.items():
        totals = ("cumulativeInflow", "cumulativeOutflow")
        entered, left = (readings.last(name, each) if readings.has(name, each) else None for each in totals)
        accounts.append(Account(label(plan, name), first, entered, left, readings.last(name, "load")))
    handovers = {}
    for target, source in plan.sources.items():
        flow, total = plan.variable(source).flow, target.variable.replace("inflow", "cumulativeInflow")
        is_counted = total != target.variable and total in plan.models[target.component].variables
        if flow and is_counted and target not in plan.sources.conversions:
            arrived, sent = readings.of(Port(target.component, total)), readings.of(Port(source.component, flow.total))
            if gap := _difference(arrived, sent):
                handovers[f"{source} → {target}"] = gap
    return MaterialBalance(accounts, handovers) if accounts else None


def _difference(one: float, other: float) -> float:
    return 0.0 if abs(one - other) <= _ROUND_OFF * max(abs(one), abs(other)) else one - other
