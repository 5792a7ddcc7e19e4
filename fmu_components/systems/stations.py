"""What a system tells its entity blocks: pools, capacities, the warm-up, and the attributes that they get."""

from collections.abc import Collection
from itertools import filterfalse

from ..blocks.parts.records import ATTRIBUTES
from ..core.errors import InputError, at, unknown
from ..core.variables import Role
from ..engine.graph import loops
from ..engine.ports import Port
from .attributes import Attributes
from .connections import Connections

_INSTANT = ("EntitySelect", "EntityAssign")


def prepare_stations(connections: Connections, driven: Collection[Port]) -> None:
    """Check the entity blocks, and give them the values that follow from the system."""
    members, attributes = connections.members, Attributes(connections, driven)
    attributes.check()
    attributes.check_priorities()
    for name in attributes.names:
        variables = members.models[name].variables
        if imposed := attributes.imposed[name]:
            given = str(members.value(Port(name, "overrides"))).split()
            members.values[name]["overrides"] = " ".join(dict.fromkeys([*given, *imposed]))
        reaching = attributes.reaching(name) if "attributes" in variables else []
        if more := [each for each in reaching if each not in ATTRIBUTES]:
            members.rebuild(name, {"attributes": " ".join([str(variables["attributes"].start), *more]).strip()})
    _check_pools(connections)
    _lift_default_capacities(connections, driven)
    _warm_up(connections)
    passages = [name for name, model in members.models.items() if model.name in _INSTANT]
    for loop in loops(passages, [(link.source, link.target) for link in connections.links]):
        raise InputError(f"these blocks form a loop that takes no time: {', '.join(loop)}. Put a delay into it")


def pool_of(connections: Connections, name: str) -> str:
    """The pool that a block draws on, if any."""
    members = connections.members
    has_pool = members.is_station(name) and "pool" in members.models[name].variables
    return str(members.value(Port(name, "pool"))) if has_pool else ""


def _check_pools(connections: Connections) -> None:
    members, pools = connections.members, connections.system.pools
    users = {name: pool for name in members.models if (pool := pool_of(connections, name))}
    for name, pool in users.items():
        if pool not in pools:
            with at(name and f"components.{name}"):
                raise unknown("pool", pool, pools)
    for pool in pools.keys() - users.values():
        raise InputError(f'pools.{pool}: nothing draws on it. Give an EntityService pool = "{pool}"')


def _lift_default_capacities(connections: Connections, driven: Collection[Port]) -> None:
    """A capacity that nobody has chosen limits neither the share of a pool, nor a queue that would only block."""
    members = connections.members
    for name in filter(members.is_station, members.models):
        is_queue = "preemption" in members.models[name].variables
        only_blocks = is_queue and not any(members.value(Port(name, each)) for each in ("preemption", "rejectWhenFull"))
        limits = Port(name, "capacity"), Port(name, "maximumCapacity")
        is_chosen = any(port in driven or members.is_given(port) for port in limits)
        if (only_blocks or pool_of(connections, name)) and not is_chosen:
            members.values[name]["maximumCapacity"] = True


def _warm_up(connections: Connections) -> None:
    members, time = connections.members, connections.system.warm_up
    ports = [
        Port(name, model.roles[Role.WARM_UP]) for name, model in members.models.items() if Role.WARM_UP in model.roles
    ]
    if time is None:
        return
    if not ports:
        raise InputError("warm_up: there is no entity block, whose statistics it would start")
    for port in filterfalse(members.is_given, ports):
        members.values[port.component][port.variable] = float(time)
