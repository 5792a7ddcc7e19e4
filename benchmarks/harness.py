"""Timing FMUs from the C host and from FMPy, and printing comparisons."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fmpy
import numpy as np

from fmu_components import System

REPEATS = 5
COMMAND = Path(sys.executable).with_name("fmu-components")
EXAMPLES = Path(__file__).parent.parent / "examples"

_scratch = TemporaryDirectory(prefix="fmu-components-benchmark-")
SCRATCH = Path(_scratch.name)


@cache
def c_host(name: str = "host") -> Path:
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run([sys.executable, "-m", "ziglang", "cc", "-O2", source, "-o", SCRATCH / name], check=True)
    return SCRATCH / name


@dataclass
class Workload:
    """An FMU with the arguments of host.c, in which names stand for the value references."""

    fmu: Path
    arguments: Sequence[str]
    step: float
    warm_up: int = 200

    def __post_init__(self) -> None:
        self.description = fmpy.read_model_description(self.fmu, validate=False)
        self.folder = Path(fmpy.extract(self.fmu, SCRATCH / f"unpacked-{time.monotonic_ns()}"))
        references = {variable.name: variable.valueReference for variable in self.description.modelVariables}
        self.parts = [
            (text[0], references[text[1:].partition("=")[0]], text.partition("=")[2]) for text in self.arguments
        ]

    def in_c(self, steps: int, environment: dict[str, str] | None = None, wrapper: Sequence[str] = ()) -> list[float]:
        """The milliseconds to instantiate, the microseconds per step, and the last outputs."""
        library = self.folder / "binaries" / "linux64" / f"{self.description.coSimulation.modelIdentifier}.so"
        command = [*wrapper, c_host(), library, (self.folder / "resources").as_uri(), self.description.guid]
        command += [self.warm_up, steps, self.step, *(f"{kind}{at}={value}" for kind, at, value in self.parts)]
        output = subprocess.run(list(map(str, command)), env=environment or {}, capture_output=True, text=True)
        if output.returncode:
            raise RuntimeError(f"{self.fmu.name}: {output.stderr}")
        return [float(word) for word in output.stdout.splitlines()[-1].split()]

    def in_fmpy(self, steps: int) -> float:
        """The microseconds per step."""
        fmu = fmpy.instantiate_fmu(self.folder, self.description, "CoSimulation")
        total, columns, inputs = self.warm_up + steps, [], []
        for kind, reference, value in self.parts:
            if kind in "RIBS":
                setter = {"R": fmu.setReal, "I": fmu.setInteger, "B": fmu.setBoolean, "S": fmu.setString}[kind]
                setter([reference], [{"R": float, "S": str}.get(kind, int)(value)])
            elif kind in "~%":
                low, high = map(float, value.split(":"))
                share = (
                    0.5 + 0.5 * np.sin(np.arange(total) * self.step / 8)
                    if kind == "~"
                    else np.random.default_rng(1).random(total)
                )
                columns.append(low + (high - low) * share)
                inputs.append(reference)
        outputs, counts = ([reference for kind, reference, _ in self.parts if kind == wanted] for wanted in "?#")
        rising, rise = next((([at], float(value)) for kind, at, value in self.parts if kind == "+"), ([], 0.0))
        rows = np.column_stack(columns).tolist() if columns else []
        if inputs:
            fmu.setReal(inputs, rows[0])
        fmu.setupExperiment()
        fmu.enterInitializationMode()
        fmu.exitInitializationMode()
        for k in range(total):
            if k == self.warm_up:
                began = time.perf_counter()
            if inputs:
                fmu.setReal(inputs, rows[k])
            if rising:
                fmu.setInteger(rising, [int(rise * (k + 1))])
            fmu.doStep(k * self.step, self.step)
            if outputs:
                fmu.getReal(outputs)
            if counts:
                fmu.getInteger(counts)
        elapsed = time.perf_counter() - began
        fmu.terminate()
        fmu.freeInstance()
        return 1e6 * elapsed / steps


def seconds(action: Callable[[], Any]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def fastest(*measurements: Callable[[], float], repeats: int = REPEATS) -> list[float]:
    """The least of each measurement. They take turns, so that a busy spell of the machine hits them alike."""
    return [min(times) for times in zip(*([measure() for measure in measurements] for _ in range(repeats)))]


def linked(blocks: list[tuple[str, dict[str, object]]], stop_time: float) -> System:
    """Blocks with their parameters, each linked to the next."""
    components = {f"b{index}": {"block": name, "parameters": values} for index, (name, values) in enumerate(blocks)}
    return System(components, [f"{a} => {b}" for a, b in pairwise(components)], stop_time=stop_time)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = (f"{cell:{'.3g' if cell < 999 else '.0f'}}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def faster(ours: float, peer: float, target: float) -> str:
    ratio = f"{max(peer / ours, ours / peer):.1f}× {'faster' if peer >= ours else 'slower'}"
    ratio = "as fast" if ratio.startswith("1.0×") else ratio
    return f"{ratio} (target {target:g}×{'' if peer / ours >= target else ', missed'})"


def within(cost: float, base: float, limit: float) -> str:
    return f"{cost / base:.2f}× (limit {limit:g}×{'' if cost / base <= limit else ', missed'})"
