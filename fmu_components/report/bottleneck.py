"""How busy the servers were, and where entities were held up."""

from math import isnan
from typing import NamedTuple

import numpy as np

from ..engine.ports import Port
from ..systems.plan import Plan
from ..systems.stations import pool_of
from .readings import Readings
from .stays import Stays
from .wording import label


class Workload(NamedTuple):
    """The shares of its time that a block's servers, or a pool's, were at work, down and blocked."""

    name: str
    working: float
    down: float
    blocked: float

    @property
    def active(self) -> float:
        """Time in which it could not have done more. A blocked server is held up by another."""
        return min(1.0, self.working + self.down)


class Line(NamedTuple):
    """The mean number that were queued in a block, or could not leave it."""

    name: str
    mean: float


def workloads(plan: Plan, readings: Readings, stays: Stays, since: float) -> list[Workload]:
    """Of all blocks with a limited number of servers, from the most active to the least."""
    held = np.bincount(stays.block, stays.within(stays.started, stays.left, since), len(stays.blocks))
    blocked = np.bincount(stays.block, stays.within(stays.done, stays.left, since), len(stays.blocks))
    stopped = np.bincount(stays.block, stays.stopped(since), len(stays.blocks))
    pools: dict[str, list[Workload]] = {}
    loads: list[Workload] = []
    for number, name in enumerate(stays.blocks):
        pool = pool_of(plan.connections, name)
        if not readings.has(name, "availability") or (readings.last(name, "maximumCapacity") and not pool):
            continue
        per_held = readings.last(name, "utilization") * _share_of_pool(plan, readings, name, pool) / (held[number] or 1)
        working = per_held * ((held[number] or 1) - blocked[number] - stopped[number])
        load = Workload(label(plan, name), working, 1 - readings.last(name, "availability"), per_held * blocked[number])
        (pools.setdefault(pool, []) if pool else loads).append(load)
    for pool, members in pools.items():
        names, working_shares, down_shares, blocked_shares = zip(*members)
        name = f"{pool} ({', '.join(names)})"
        loads.append(Workload(name, sum(working_shares), min(down_shares), sum(blocked_shares)))
    return sorted((load for load in loads if not isnan(load.working)), key=lambda load: -load.active)


def _share_of_pool(plan: Plan, readings: Readings, name: str, pool: str) -> float:
    """A service that may take only some of a pool's servers has its utilization as a share of those."""
    if not pool or readings.last(name, "maximumCapacity"):
        return 1.0
    return min(1.0, readings.of(Port(name, "capacity")) / max(1, plan.system.pools[pool]))


def longest_line(plan: Plan, stays: Stays, since: float) -> Line | None:
    queued = np.bincount(stays.block, stays.within(stays.arrived, np.minimum(stays.started, stays.left), since))
    if stays.until <= since or not queued.any():
        return None
    return Line(label(plan, stays.blocks[queued.argmax()]), queued.max() / (stays.until - since))
