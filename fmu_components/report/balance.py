"""Where the entities and the material have gone."""

from typing import NamedTuple

from ..engine.ports import Port
from ..systems.plan import Plan
from .readings import Readings
from .wording import label

_ROUND_OFF = 1e-9
_LOSSES = {
    "rejected": "were turned away",
    "timedOut": "gave up",
    "preempted": "were pushed out",
    "removed": "were removed",
}


class Fate(NamedTuple):
    """What became of some entities, with their number in each block."""

    what: str
    places: dict[str, float]

    @property
    def total(self) -> float:
        return sum(self.places.values())


class EntityBalance(NamedTuple):
    came: Fate
    fates: list[Fate]

    @property
    def gap(self) -> float:
        return self.came.total - sum(fate.total for fate in self.fates)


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


def entity_exits(plan: Plan, readings: Readings) -> dict[Port, str | None]:
    """The total of departures at each exit, with the entity block that it leads to."""
    exits: dict[Port, str | None] = {}
    for name in entity_blocks(plan, readings):
        ports = readings.elements.get((name, "departures"), [])
        exits |= dict.fromkeys(ports)
        exits |= {ports[link.exit]: link.target for link in plan.links if link.source == name}
    for target, source in plan.sources.items():
        if source in exits and target.variable == "arrivals" and readings.has(target.component, "credit"):
            exits[source] = exits[source] or target.component
    return exits


def entity_blocks(plan: Plan, readings: Readings) -> list[str]:
    return [name for name in plan.models if readings.has(name, "warmUp") and _has_doors(name, readings)]


def _has_doors(name: str, readings: Readings) -> bool:
    return readings.has(name, "entitiesIn") or readings.has(name, "entitiesOut")


def entity_balance(plan: Plan, readings: Readings) -> EntityBalance | None:
    if not (blocks := entity_blocks(plan, readings)):
        return None
    exits, last = entity_exits(plan, readings), readings.last
    passed_to, left = dict.fromkeys(blocks, 0.0), dict.fromkeys(blocks, 0.0)
    for port, target in exits.items():
        if target is None:
            left[port.component] += readings.of(port)
        else:
            passed_to[target] += readings.of(port)
    inside = {name: last(name, "size") + last(name, "waiting") for name in blocks}
    came, on_the_way = {}, {}
    for name in blocks:
        arrivals = Port(name, "arrivals")
        if not readings.has(name, "arrivals"):
            came[name] = last(name, "departures") + inside[name]
        elif exits.get(plan.sources.get(arrivals, arrivals)) == name:
            on_the_way[name] = readings.of(plan.sources[arrivals]) - _offered(plan, readings, name)
        else:
            came[name] = _offered(plan, readings, name)
    batched = sum(
        passed_to[name] + came.get(name, 0) - on_the_way.get(name, 0) - inside[name] - last(name, "departures")
        for name in blocks
        if plan.models[name].name in ("EntityBatch", "EntityUnbatch")
    )

    def fate(what: str, places: dict[str, float]) -> Fate:
        return Fate(what, {label(plan, name): count for name, count in places.items() if count})

    fates = [
        fate("finished", {name: left[name] + last(name, "count") for name in blocks}),
        *(fate(what, {name: last(name, variable) for name in blocks}) for variable, what in _LOSSES.items()),
        fate("are still inside", inside),
        fate("are being handed over", on_the_way),
        Fate("more are in batches, which count as one above", {"": batched}),
    ]
    return EntityBalance(fate("came", came), [each for each in fates if each.total])


def _offered(plan: Plan, readings: Readings, name: str) -> float:
    """How many a block has taken from its input `arrivals`."""
    if plan.members.is_station(name):
        return float(plan.members.blocks[name].slave.station.entrance.offered)
    held = ("size", "waiting", "departures", "count", *_LOSSES)
    counts_batches = plan.models[name].name in ("EntityBatch", "EntityUnbatch")
    return readings.last(name, "arrivals") if counts_batches else sum(readings.last(name, each) for each in held)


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
