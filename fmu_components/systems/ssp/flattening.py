"""Turning a system's blocks into FMUs. Each network of entity blocks becomes one, which any master couples right."""

import json
from itertools import count
from typing import Any

from ...core.errors import InputError, at
from ...engine.graph import groups
from ...engine.ports import Port
from ...packaging.builder import as_identifier
from ...packed.table import InputTable
from ..cache import BlockBuilder, cached
from ..packing import packed_files
from ..plan import Plan
from ..system import SINGLE, System
from .reader import Extras


def as_fmus(plan: Plan) -> System:
    """The same system, of nothing but FMUs. Its `ports` lead from the old names of the results to any new ones."""
    members, builder = plan.members, BlockBuilder()
    components: dict[str, dict[str, Any]] = {}
    moved: dict[Port, Port] = {}

    def free_name(stem: str) -> str:
        names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        return next(name for name in names if name not in {*plan.models, *components})

    def now_at(port: Port) -> Port:
        return moved.get(port, Port(port.component or plan.models[SINGLE].name, port.variable))

    networks = _networks(plan)
    for network in networks:
        name = free_name("entities") if len(network) > 1 else network[0]
        ports, reals = _ports(plan, network)
        labels = {port: port.variable if len(network) == 1 else str(port) for port in ports}
        named = {label: [port] for port, label in labels.items()}
        files = packed_files(plan, "Entities", network, named, reals=[labels[port] for port in reals])
        components[name] = {"fmu": cached("Entities", files)}
        moved.update({port: Port(name, label) for port, label in labels.items()})
    home = {name: index for index, network in enumerate(networks) for name in network}
    for name in (name for name in plan.models if name not in home):
        with at(name and f"components.{name}"):
            if name in members.fmus:
                spec = {"fmu": members.fmus[name].path, "parameters": plan.values[name]}
            else:
                block, parameters = members.made_from[name]
                spec = builder.as_fmu({"block": block, "parameters": {**parameters, **plan.values[name]}})
        components[name or plan.models[name].name] = spec
    connections = [
        f"{now_at(source)} -> {now_at(target)}"
        for target, source in (*plan.sources.items(), *plan.sources.at_start.items())
        if home.get(source.component, -1) != home.get(target.component, -2)
    ]
    if fed := {
        port: f"{as_identifier(str(port))}_{n}" for n, port in enumerate(plan.fed, 1) if port.component not in home
    }:
        components[table := free_name("table")] = builder.as_fmu(_table(plan, fed))
        connections += [f"{table}.{column} -> {now_at(port)}" for port, column in fed.items()]
    origins = (plan.sources.get(port, port) if port.component in home else port for port in plan.columns)
    shown = dict(zip(plan.names, origins))
    shown = {name: now_at(port) for name, port in shown.items() if port in moved or port.component not in home}
    shown = {str(port): port for port in shown.values()} if SINGLE in plan.models else shown
    return System(
        components,
        connections,
        plan.start_time,
        plan.stop_time,
        plan.step_size,
        record=list(shown),
        midpoint=plan.midpoint,
        ports={name: str(port) for name, port in shown.items() if name != str(port)},
        **{
            key: getattr(plan.system, key)
            for key in ("master", "tolerance", "conserve", "output_interval", "time_unit")
        },
        ssp=Extras({str(now_at(target)): change for target, change in plan.sources.conversions.items()}, {}),
    )


def _table(plan: Plan, names: dict[Port, str]) -> dict[str, Any]:
    """The component that gives these inputs their columns."""
    assert plan.table
    columns = []
    for port, cells in zip(plan.fed, (column.tolist() for column in plan.table.columns)):
        variable = plan.variable(port)
        if port in names and variable.causality != "input":
            raise InputError(f"the table drives {port}, and SSP cannot connect a parameter. Remove that column")
        if port in names:
            is_linear = plan.system.interpolate and variable.type == "Real" and not variable.is_discrete
            columns.append((names[port], plan.value(port), cells, is_linear))
    contents = json.dumps({"times": plan.table.times.tolist(), "columns": columns})
    return {"block": InputTable, "parameters": {"contents": contents}}


def _networks(plan: Plan) -> list[list[str]]:
    """The entity blocks that belong together. One that stands alone needs no packing, unless it is driven oddly."""
    members = plan.members
    stations = [name for name in plan.models if members.is_station(name)]
    pools = {name: plan.value(Port(name, "pool")) for name in stations if "pool" in plan.models[name].variables}
    ties = [(link.source, link.target) for link in plan.links]
    ties += [(source.component, target.component) for target, source in plan.sources.items()]
    ties += [(name, other) for name, pool in pools.items() for other in pools if pool and pools[other] == pool]
    tied = {name for tie in ties if all(end in stations for end in tie) for name in tie}
    odd = {end.component for pair in plan.sources.items() if _differ(plan, *pair) for end in pair}
    odd.update(port.component for port in plan.fed)
    found = groups(stations, [*ties, *((end, start) for start, end in ties)])
    return [sorted(group, key=stations.index) for group in found if group[0] in tied | odd and group[0]]


def _differ(plan: Plan, one: Port, other: Port) -> bool:
    return plan.variable(one).type != plan.variable(other).type


def _ports(plan: Plan, network: list[str]) -> tuple[list[Port], list[Port]]:
    """All that is connected from outside, recorded or given a number; and of those, the Integers that meet a Real."""
    crossing = [pair for pair in plan.sources.items() if sum(end.component in network for end in pair) == 1]
    ends = [end for pair in crossing for end in pair if end.component in network]
    shown = [plan.sources.get(port, port) for port in plan.columns]
    given = [Port(name, key) for name in network for key in plan.members.made_from[name][1]]
    numbers = [
        port for port in given if plan.variable(port).causality == "parameter" and plan.variable(port).type == "Real"
    ]
    ports = [
        port for port in dict.fromkeys([*ends, *shown, *numbers]) if port.component in network and port not in plan.fed
    ]
    return ports, [end for pair in crossing if _differ(plan, *pair) for end in pair if end.component in network]
