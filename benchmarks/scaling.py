"""Time and memory at a usual size and at ten times that."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import SCRATCH, fastest, heading, row, seconds

from fmu_components import System, simulate
from fmu_components.kernels.expression import Expression
from fmu_components.packaging.archives import unpack, write_file, zipped
from fmu_components.packaging.registry import find_block
from fmu_components.systems.table import Table


def one_step(name: str, step: float = 1.0, **values: Any) -> Callable[[], object]:
    block_class = find_block(name)

    def run() -> object:
        block = block_class(values)
        block.enter_initialization_mode()
        block.exit_initialization_mode()
        block.do_step(0, step)
        return block

    return run


def overlapping(count: int) -> Callable[[], object]:
    times = np.arange(count + 1.0)
    columns = [times, np.where(times < count, 1 + times % 7, 0), 2 * count - times + times / count]
    table = np.rec.fromarrays(columns, names=["time", "inflow", "u"])
    values = {"hasConstantDelayTime": False}
    return partial(simulate, "PureDelay", values, input=table, stop_time=2 * count + 3, step_size=1, record=["load"])


def loop(delays: list[float], steps: int, master: str) -> Callable[[], object]:
    """A stock that is drained by its own delayed loads."""
    names = [f"d{index}" for index in range(len(delays))]
    components = {
        name: {"block": "DelayFixed", "parameters": {"hasConstantDelayTime": False, "u_delayTime": delay}}
        for name, delay in zip(names, delays)
    }
    components["x"] = {"block": "Stock", "parameters": {"initialValue": 1}}
    components["drain"] = {"block": "Formula", "parameters": {"expression": f"({' + '.join(names)}) / 4 + sin(time)"}}
    connections = [f"x.load -> {name}.u" for name in names] + [f"{name}.y -> drain.{name}" for name in names]
    system = System(components, [*connections, "drain.y -> x.outflow"], record=["x.load"], tolerance=0.02)
    return partial(simulate, system, stop_time=steps / 10, step_size=0.1, master=master)


def table_with_commas(rows: int) -> Callable[[], object]:
    path = SCRATCH / f"{rows}.csv"
    path.write_text("time;u\n" + "".join(f"{k};{k},5\n" for k in range(rows)))
    return lambda: Table(path).numbers(1)


def archive(megabytes: int) -> Callable[[], object]:
    path = SCRATCH / f"{megabytes}.zip"
    write_file(path, zipped({str(number): bytes(1_000_000) for number in range(megabytes)}))
    return partial(unpack, path, SCRATCH / "unpacked")


CASES: dict[str, tuple[int, Callable[[int], Callable[[], object]]]] = {
    "entities in a step": (20_000, lambda n: one_step("EntityService", 1e9, arrivals=n, capacity=10)),
    "order n, short step": (100, lambda n: one_step("DelayN", 1 / n, n=n, inflow=1)),
    "order n, a step of one delay time": (100, lambda n: one_step("DelayN", n=n, inflow=1)),
    "samples in a step": (10_000, lambda n: one_step("Conveyor", samplingPeriod=1 / n, inflow=1)),
    "characters in an expression": (200, lambda n: partial(Expression, f"max({'u+1,' * (n // 4 - 2)}1)")),
    "rows of a table with decimal commas": (
        10_000,
        table_with_commas,
    ),
    "parcels that leave at once": (2000, overlapping),
    "steps of a loop with the delays 1, √2 and π": (2000, lambda n: loop([1, 2**0.5, np.pi], n, "jacobi")),
    "steps of a loop with a variable delay, adaptive": (2000, lambda n: loop([1.5], n, "adaptive")),
    "MB in an archive": (10, archive),
}


def peak(action: Callable[[], object]) -> int:
    tracemalloc.start()
    action()
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most


def tenfold() -> None:
    heading("At ten times the size", "input", "usual size", "time", "memory")
    for label, (size, prepare) in CASES.items():
        usual, large = prepare(size), prepare(10 * size)
        a, b = fastest(partial(seconds, usual), partial(seconds, large), repeats=3)
        row(label, f"{size:,}", f"{b / a:.1f}×", f"{peak(large) / peak(usual):.1f}×")
