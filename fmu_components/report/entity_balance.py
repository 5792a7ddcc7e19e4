"""Where the entities have gone."""

from math import isnan
from typing import NamedTuple

from ..engine.ports import Port
from ..systems.plan import Plan
from .readings import Readings
from .wording import label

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


def entity_exits(plan: Plan, readings: Readings) -> dict[Port, str | None]:
    """The total of departures at each exit, with the entity block that it leads to."""
    exits: dict[Port, str | None] = {}
    for name in _entity_blocks(plan, readings):
        ports = readings.elements.get((name, "departures"), [])
        exits |= dict.fromkeys(ports)
        exits |= {ports[link.exit]: link.target for link in plan.links if link.source == name}
    for target, source in plan.sources.items():
        if source in exits and target.variable == "arrivals" and readings.has(target.component, "credit"):
            exits[source] = exits[source] or target.component
    return exits


def _entity_blocks(plan: Plan, readings: Readings) -> list[str]:
    return [name for name in plan.models if readings.has(name, "entitiesIn") or readings.has(name, "entitiesOut")]


def entity_balance(plan: Plan, readings: Readings) -> EntityBalance | None:
    """From the blocks' own counters. Entities come from sources, and from inputs that no entity block drives."""
    if not (blocks := _entity_blocks(plan, readings)):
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
        if _is_batching(readings, name)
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
    balance = EntityBalance(fate("came", came), [each for each in fates if each.total])
    return None if isnan(balance.gap) else balance


def _is_batching(readings: Readings, name: str) -> bool:
    """Whether a block gathers or splits batches. Its FMU may have any name, but only these have no capacity."""
    return readings.has(name, "size") and not readings.has(name, "capacity")


def _offered(plan: Plan, readings: Readings, name: str) -> float:
    """How many a block has taken from its input `arrivals`."""
    if plan.members.is_station(name):
        return float(plan.members.blocks[name].slave.station.entrance.offered)
    held = ("size", "waiting", "departures", "count", *_LOSSES)
    return (
        readings.last(name, "arrivals")
        if _is_batching(readings, name)
        else sum(readings.last(name, each) for each in held)
    )
