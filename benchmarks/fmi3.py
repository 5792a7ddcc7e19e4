"""FMI 3 beside FMI 2 and PythonFMU3: the single step, landing on jumps, and arrays."""

import site
import subprocess
import sys
from functools import partial
from pathlib import Path

import fmpy
import numpy as np
from harness import SCRATCH, Workload, faster, fastest, heading, row, seconds, within
from steps import BLOCKS, COARSE, PORTS, STEPS

from fmu_components import build
from fmu_components.packaging.locate import shared_library

HERE = Path(__file__).parent


def _in_c(workload: Workload, environment: dict[str, str] | None = None) -> list[float]:
    """As `Workload.in_c`, for FMI 3."""
    identifier = workload.description.coSimulation.modelIdentifier
    library = workload.folder / "binaries" / fmpy.platform_tuple / f"{identifier}.so"
    command = [SCRATCH / "host3", library, f"{workload.folder / 'resources'}/", workload.description.guid]
    command += [workload.warm_up, STEPS, workload.step, *(f"{kind}{at}={value}" for kind, at, value in workload.parts)]
    done = subprocess.run(list(map(str, command)), env=environment or {}, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def _single_steps(two: Path, three: Path) -> None:
    compiler = [sys.executable, "-m", "ziglang", "cc", "-O2", "-DFMI3", HERE / "host.c", "-o", SCRATCH / "host3"]
    subprocess.run(compiler, check=True)
    builder = [sys.executable, "-m", "pythonfmu3", "build", "-f", HERE / "empty_slave3.py", "-d", SCRATCH]
    subprocess.run(builder, check=True, capture_output=True)
    old, new = (Workload(fmu, BLOCKS["PureDelay"], COARSE) for fmu in (two, three))
    peer = Workload(SCRATCH / "EmptySlave3.fmu", PORTS, COARSE)
    helped = {"LD_PRELOAD": shared_library(), "PYTHONHOME": sys.base_prefix, "PYTHONPATH": site.getsitepackages()[0]}
    runs = [(_in_c(new), old.in_c(STEPS), _in_c(peer, helped)) for _ in range(5)]
    (start, step), (_, old_step), (peer_start, peer_step) = (np.min(each, axis=0)[:2].tolist() for each in zip(*runs))
    row("C host, µs per step; FMI 2", step, old_step, within(step, old_step, 1.1))
    row("C host, µs per step; an empty PythonFMU3 slave", step, peer_step, f"{step / peer_step:.2f}×")
    row("first instantiation in a C host, ms; PythonFMU3", start, peer_start, faster(start, peer_start, 2))


def _pulses(two: Path, three: Path) -> None:
    """FMI 2 gets the step that finds each edge to within 0.01."""
    edges = np.repeat(np.cumsum(np.random.default_rng(1).exponential(10, 100)), 2)
    pulses = np.array(list(zip(edges, np.resize([0, 5, 5, 0], 200))), dtype=[("time", float), ("inflow", float)])
    run = {"stop_time": 1000, "input": pulses, "output": ["outflow"], "start_values": {"delayTime": 2.01}}
    landing = {"output_interval": 10, "use_event_mode": True, "early_return_allowed": True}
    jobs = [
        partial(fmpy.simulate_fmu, three, **run, **landing),
        partial(fmpy.simulate_fmu, two, **run, output_interval=0.01),
    ]
    a, b = fastest(*(partial(seconds, job) for job in jobs), repeats=3)
    row("FMPy, 100 edges found exactly, s; FMI 2, to within 0.01", a, b, faster(a, b, 2))


def _lanes(width: int) -> None:
    two, three = (build("PureDelay", SCRATCH / f"{fmi}-{width}", values={"width": width}, fmi=fmi) for fmi in (2, 3))
    run, names = {"stop_time": 10, "output_interval": 0.1}, [f"[{lane + 1}]" for lane in range(width)]
    arrays = {"start_values": {"inflow": [2.0] * width}, "output": ["load"]}
    scalars = {"start_values": {f"inflow{name}": 2.0 for name in names}, "output": {f"load{name}" for name in names}}
    jobs = [partial(fmpy.simulate_fmu, three, **run, **arrays), partial(fmpy.simulate_fmu, two, **run, **scalars)]
    a, b = fastest(*(partial(seconds, job) for job in jobs), repeats=2)
    row(f"FMPy, 100 steps of {width:,} lanes, s; FMI 2", a, b, f"{b / a:.1f}× faster")


def against_fmi2() -> None:
    heading("PureDelay as FMI 3", "work", "FMI 3", "other", "result")
    two, three = (build("PureDelay", SCRATCH / f"fmi{fmi}", fmi=fmi) for fmi in (2, 3))
    _single_steps(two, three)
    _pulses(two, three)
    for width in (10, 1000):
        _lanes(width)
