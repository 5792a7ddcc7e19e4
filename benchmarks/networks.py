"""Whole entity models against SimPy, from their description to their statistics."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any

import numpy as np
import simpy
from fmpy import simulate_fmu
from harness import SCRATCH, faster, fastest, heading, linked, row, seconds, within
from report import with_journal

from fmu_components import System, build, simulate

BUFFER, STATIONS = 2, 5


def simpy_queue(servers: int, stop_time: float, *, is_bare: bool = False) -> list[float]:
    """The waiting time, the time in the system, the size and the utilization. If it `is_bare`, only the first."""
    draw, env = Random(1).expovariate, simpy.Environment()
    desk, waits, stays = simpy.Resource(env, servers), [], []
    size = since = size_area = busy_area = 0.0

    def change(by: int) -> None:
        nonlocal size, since, size_area, busy_area
        span, since = env.now - since, env.now
        size_area += size * span
        busy_area += min(size, servers) * span
        size += by

    def bare_customer() -> Iterator[Any]:
        arrived = env.now
        with desk.request() as request:
            yield request
            waits.append(env.now - arrived)
            yield env.timeout(draw(1.0))

    def customer() -> Iterator[Any]:
        arrived = env.now
        change(1)
        with desk.request() as request:
            yield request
            waits.append(env.now - arrived)
            yield env.timeout(draw(1.0))
        change(-1)
        stays.append(env.now - arrived)

    def source() -> Iterator[Any]:
        while True:
            yield env.timeout(draw(0.9 * servers))
            env.process(bare_customer() if is_bare else customer())

    env.process(source())
    env.run(stop_time)
    if is_bare:
        return [np.mean(waits)]
    return [np.mean(waits), np.mean(stays), *np.percentile(stays, [50, 90, 95, 99]), size_area, busy_area]


def simpy_line(stop_time: float) -> float:
    """One process for each machine, on Stores, and no statistic but the time in the system."""
    draw, env, stays = Random(1).expovariate, simpy.Environment(), []
    stores = [simpy.Store(env), *(simpy.Store(env, BUFFER) for _ in range(STATIONS - 1))]

    def source() -> Iterator[Any]:
        while True:
            yield env.timeout(draw(0.55))
            stores[0].put(env.now)

    def machine(before: simpy.Store, after: simpy.Store | None) -> Iterator[Any]:
        while True:
            made = yield before.get()
            yield env.timeout(draw(1.0))
            if after:
                yield after.put(made)
            else:
                stays.append(env.now - made)

    env.process(source())
    for before, after in pairwise([*stores, None]):
        env.process(machine(before, after))
    env.run(stop_time)
    return sum(stays) / len(stays)


def chain(rate: float, stations: list[tuple[str, dict[str, Any]]], entities: int) -> System:
    blocks = [("EntitySource", {"interarrivalTime": f"exponential({rate})"}), *stations, ("EntitySink", {})]
    return linked(blocks, entities / rate)


def compare(label: str, system: System, target: float, *peers: Callable[[float], object]) -> None:
    *_, last, sink = system.components
    shown = [f"{last}.utilization", f"{last}.meanSize", f"{sink}.meanTimeInSystem", f"{sink}.p95TimeInSystem"]
    packed = str(build(replace(system, ports=dict(zip("abcd", shown))), SCRATCH))
    actions = [partial(simulate, system), partial(simulate_fmu, packed), partial(with_journal, system)]
    actions += [partial(peer, system.stop_time) for peer in peers]
    ours, fmu, journal, peer, *bare = fastest(*(partial(seconds, action) for action in actions), repeats=3)
    against_bare = [f"{time / ours:.1f}×" for time in bare] or [""]
    row(
        label,
        peer,
        ours,
        faster(ours, peer, target),
        *against_bare,
        faster(fmu, peer, target),
        within(journal, ours, 2),
    )


def whole_models() -> None:
    columns = ("model", "SimPy", "`simulate`", "result", "against bare SimPy", "packed, in FMPy", "with the journal")
    heading("Whole entity models, seconds", *columns)
    work = {"delayTime": "exponential(1)"}
    for servers, entities in ((1, 10_000), (1, 1_000_000), (10, 1_000_000), (1000, 300_000)):
        system = chain(0.9 * servers, [("EntityService", {**work, "capacity": servers})], entities)
        peers = (partial(simpy_queue, servers), partial(simpy_queue, servers, is_bare=True))
        compare(f"M/M/{servers}, {entities:,} entities", system, 5, *peers)
    first, rest = [("EntityService", work)], STATIONS - 1
    services = first + [("EntityService", {**work, "queueCapacity": BUFFER})] * rest
    pairs = first + [("EntityQueue", {"capacity": BUFFER}), ("EntityDelay", work)] * rest
    for label, stations, entities in (
        ("services", services, 5000),
        ("services", services, 100_000),
        ("queues and delays", pairs, 100_000),
    ):
        compare(f"a line of five {label}, {entities:,} entities", chain(0.55, stations, entities), 2, simpy_line)
