"""One block with many lanes, beside as many lone blocks. All times are CPU times."""

import gc
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import isclose
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import fmpy
import numpy as np
from harness import SCRATCH, c_host, heading, row

from fmu_components import System, build
from fmu_components.systems.plan import Plan
from fmu_components.systems.simulation import run

STEP = 0.25
SIZES = {10: 10_000, 10_000: 60}
"""The steps for each number of lanes."""
PORTS = {
    "PureDelay": ("delayTime", "inflow", "outflow"),
    "DelayN": ("delayTime", "inflow", "outflow"),
    "DelayFixed": ("delayTime", "u", "y"),
}


class Timing(NamedTuple):
    start: float
    steps: float
    checksum: float


@cache
def unpacked(block: str, width: int) -> Path:
    fmu = build(block, SCRATCH / f"width-{width}", values={"width": width})
    return Path(fmpy.extract(fmu, fmu.with_suffix("")))


def first_references(description: Any, block: str) -> list[int]:
    references = {variable.name.removesuffix("[1]"): variable.valueReference for variable in description.modelVariables}
    return [references[name] for name in PORTS[block]]


@cache
def c_arguments(block: str, width: int) -> tuple[list[object], list[int]]:
    folder = unpacked(block, width)
    description = fmpy.read_model_description(folder, validate=False)
    library = folder / "binaries" / "linux64" / f"{block}.so"
    return [c_host("lanes_host"), library, (folder / "resources").as_uri(), description.guid], first_references(
        description, block
    )


def in_c(block: str, steps: int, count: int, width: int) -> Timing:
    fmu, references = c_arguments(block, width)
    words = map(str, [*fmu, count, width, steps, STEP, *references])
    return Timing(*map(float, subprocess.run(list(words), capture_output=True, check=True).stdout.split()))


def in_fmpy(block: str, steps: int, count: int, width: int) -> Timing:
    """The same work as in the C host. The start includes reading the model description."""
    folder, began = unpacked(block, width), process_time()
    description = fmpy.read_model_description(folder, validate=False)
    delays, inputs, outputs = (list(range(first, first + width)) for first in first_references(description, block))
    options = {"guid": description.guid, "unzipDirectory": str(folder), "modelIdentifier": block}
    fmus = [fmpy.fmi2.FMU2Slave(instanceName=f"d{index}", **options) for index in range(count)]
    for index, fmu in enumerate(fmus):
        fmu.instantiate()
        fmu.setReal(delays, [2.01 + (index + lane) % 7 * 0.3 for lane in range(width)])
        fmu.enterInitializationMode()
        fmu.exitInitializationMode()
    rows, started = [[1.0 + (phase + lane) % 11 for lane in range(width)] for phase in range(11)], process_time()
    for step in range(steps):
        results = []
        for index, fmu in enumerate(fmus):
            fmu.setReal(inputs, rows[(step + index) % 11])
            fmu.doStep(step * STEP, STEP)
            results += fmu.getReal(outputs)
    timing = Timing(started - began, process_time() - started, sum(results))
    for fmu in fmus:
        fmu.freeInstance()
    return timing


def delays(lanes: range) -> tuple[dict[str, Any], list[str]]:
    """The components and connections for these articles, with `@` at the end of each name."""
    return {"first@": ("PureDelay", {"delayTime": [2 + lane % 7 * STEP for lane in lanes]})}, []


def stores(lanes: range) -> tuple[dict[str, Any], list[str]]:
    """Each orders its demand, and makes up for what its stock lacks."""
    components = {
        "first@": ("Formula", {"expression": "max(0, inflow + (40 - stock) / 9)"}),
        "ship@": ("PureDelay", {"delayTime": [2 + lane % 7 * STEP for lane in lanes]}),
        "store@": ("Stock", {"initialValue": 40, "outflow": 6}),
    }
    return components, ["first@.y -> ship@.inflow", "ship@ => store@", "store@.load -> first@.stock"]


def in_simulate(model: Callable[[range], Any], steps: int, count: int, width: int) -> Timing:
    """A table has a row for every fourth step. The delays are whole steps, so that both sides take the same steps."""
    components, connections = {}, []
    for index in range(count):
        blocks, wires = model(range(index, index + width))
        for name, (block, parameters) in blocks.items():
            components[name.replace("@", str(index))] = {"block": block, "parameters": {**parameters, "width": width}}
        connections += [wire.replace("@", str(index)) for wire in wires]
    times, articles = np.arange(0, steps * STEP, 4 * STEP), np.arange(count * width)
    cells = 1.0 + (np.arange(len(times))[:, None] + articles) % 11
    if width > 1:
        table = {"time": times.repeat(width), "article": np.tile(articles, len(times)), "first0.inflow": cells.ravel()}
    else:
        table = {"time": times, **{f"first{index}.inflow": column for index, column in enumerate(cells.T)}}
    record = [f"{name}.load" for name in components if name.startswith(list(blocks)[-1][:-1])]
    system = System(components, connections, input=table, lanes="article" if width > 1 else None, record=record)

    system = replace(system, stop_time=steps * STEP, step_size=STEP, output_interval=4 * STEP)
    gc.collect()
    marks, chunks = [process_time()], []
    with Plan(system) as plan:  # as `simulate` does, with a look at the clock before each step
        run(plan, [chunks.append], [lambda _: marks.append(process_time())])
    return Timing(marks[1] - marks[0], process_time() - marks[1], chunks[-1][-1, 1:].sum())


def compare(label: str, measure: Callable[[int, int, int], Timing], lanes: int, steps: int) -> None:
    turns = [(measure(steps, 1, lanes), measure(steps, lanes, 1)) for _ in range(5 if lanes < 100 else 1)]
    wide, lone = (Timing(*map(min, zip(*timings))) for timings in zip(*turns))
    if not isclose(wide.checksum, lone.checksum, rel_tol=1e-9):
        raise RuntimeError(f"{label}: the lanes give {wide.checksum}, but the lone blocks {lone.checksum}")
    per_step = (1e6 * timing.steps / steps / lanes for timing in (wide, lone))
    whole = (lone.start + lone.steps) / (wide.start + wide.steps)
    row(label, f"{lanes:,}", f"{steps:,}", *per_step, wide.start, lone.start, f"{whole:.1f}×")


def against_lone_blocks() -> None:
    columns = ("µs per lane and step", "per lone block", "start, s", "of the lone blocks", "whole job faster by")
    heading("One block with lanes, against as many lone blocks", "work", "lanes", "steps", *columns)
    for lanes, steps in SIZES.items():
        for block in PORTS if lanes < 100 else ["PureDelay"]:  # so many lone blocks take long to start
            compare(f"{block}, C host", partial(in_c, block), lanes, steps)
        compare("PureDelay, FMPy", partial(in_fmpy, "PureDelay"), lanes, steps)
        compare("PureDelay from a table, `simulate`", partial(in_simulate, delays), lanes, steps)
        # A system has at most 10,000 components.
        compare("a loop of three blocks, `simulate`", partial(in_simulate, stores), min(lanes, 3333), steps)


if __name__ == "__main__":
    against_lone_blocks()
