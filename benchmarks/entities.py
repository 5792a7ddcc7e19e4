"""M/M/c at 90% load against SimPy, and the memory of entities."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

import simpy
from harness import SCRATCH, Workload, faster, fastest, heading, row, seconds

from fmu_components import build
from fmu_components.blocks.entity_delay import EntityDelay
from fmu_components.kernels.entities import Service

ENTITIES = 60_000
PER_STEP = 100


def with_simpy(servers: int) -> float:
    """The mean wait. SimPy keeps this one statistic, where Service keeps all of its own."""
    draw, environment, waits = Random(1).expovariate, simpy.Environment(), []
    resource = simpy.Resource(environment, servers)

    def customer() -> Iterator[Any]:
        arrived = environment.now
        with resource.request() as request:
            yield request
            waits.append(environment.now - arrived)
            yield environment.timeout(draw(1.0))

    def source() -> Iterator[Any]:
        for _ in range(ENTITIES):
            yield environment.timeout(draw(0.9 * servers))
            environment.process(customer())

    environment.process(source())
    environment.run()
    return sum(waits) / len(waits)


def with_service(servers: int) -> float:
    draw = Random(1).expovariate
    service, time, rate = Service(lambda _: draw(1.0), servers), 0.0, 0.9 * servers
    for entity in range(ENTITIES):
        time += draw(rate)
        service.enter(entity, time)
    service.advance(time + 1e6)
    return service.statistics().waiting_time.mean


def throughput() -> None:
    title = f"M/M/c at 90% load, thousands of entities per second; the FMU gets {PER_STEP} arrivals a step"
    heading(title, "c", "SimPy", "Python", "result", "FMU in FMPy", "result", "FMU in the C host")
    fmu = build("EntityService", SCRATCH)
    for servers in (1, 10, 1000):
        arguments = (f"Icapacity={servers}", "SdelayTime=exponential(1)", f"+arrivals={PER_STEP}", "#departures")
        workload = Workload(fmu, arguments, PER_STEP / (0.9 * servers), warm_up=50)
        steps = ENTITIES // PER_STEP
        peer, python, in_fmpy, in_c = fastest(
            partial(seconds, partial(with_simpy, servers)),
            partial(seconds, partial(with_service, servers)),
            lambda workload=workload, steps=steps: workload.in_fmpy(steps) * steps / 1e6,
            lambda workload=workload, steps=steps: workload.in_c(steps)[1] * steps / 1e6,
        )
        rates = [ENTITIES / 1000 / time for time in (peer, python, in_fmpy, in_c)]
        row(servers, *rates[:2], faster(python, peer, 5), rates[2], faster(in_fmpy, peer, 5), rates[3])


def by_content() -> None:
    heading("Entity blocks in the C host, µs per step with one arrival", "block", "100 inside", "100,000 inside")
    for name, holding in {
        "EntityDelay": "SdelayTime=uniform(0.5, 1.5) * {0}",
        "EntityService": "SdelayTime=uniform(0.5, 1.5) * {0}",
        "EntityQueue": "Rtimeout={0}",
    }.items():
        closed = ["IdepartureLimit=0"] if name == "EntityQueue" else []
        arguments = ["BmaximumCapacity=1", *closed, "+arrivals=1", "#departures", "#credit", "?timeOfNextEvent"]
        fmu = build(name, SCRATCH)
        workloads = [Workload(fmu, [holding.format(size), *arguments], 1.0, size * 3 // 2) for size in (100, 100_000)]
        row(name, *fastest(*(lambda w=w: w.in_c(30_000)[1] for w in workloads), repeats=3))
    source = Workload(build("EntitySource", SCRATCH), ["SinterarrivalTime=exponential(1)", "#departures"], 1.0)
    row("EntitySource", *fastest(lambda: source.in_c(30_000)[1], repeats=3), "")

    block = EntityDelay({"maximumCapacity": True, "delayTime": "uniform(1e6, 2e6)"})
    block.enter_initialization_mode()
    block.exit_initialization_mode()
    tracemalloc.start()
    for step in range(1000):
        block.entrance.arrivals += 1000
        block.do_step(step, 1)
    print(f"\nA million entities in EntityDelay take {tracemalloc.get_traced_memory()[0] / 1e6:.0f} bytes each.")
    tracemalloc.stop()
