"""Single entity blocks: their steps and their memory."""

import tracemalloc

from harness import SCRATCH, Workload, fastest, heading, row

from fmu_components import build
from fmu_components.blocks.entity_delay import EntityDelay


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
