"""The cost of set + step + get, for the material and signal delays."""

import site
import subprocess
import sys
from functools import partial
from pathlib import Path

import fmpy
from harness import SCRATCH, Workload, faster, fastest, heading, row, within

from fmu_components import build
from fmu_components.packaging.locate import shared_library

HERE = Path(__file__).parent
STEPS = 100_000
COARSE, FINE = 0.0625, 0.005
FEW, MANY = 5 / 100, 5 / 100_000
"""Steps at which a mean delay of 5 holds 100 and 100,000 of them."""

VARIABLE = "BhasConstantDelayTime=0"
PORTS = ("~inflow=1:2", "~u=3:7", "?outflow", "?load")
SIGNAL = (VARIABLE, "~u=1:2", "~u_delayTime=3:7", "RmaxDelayTime=10", "?y")
BLOCKS = {
    "PureDelay": (VARIABLE, *PORTS),
    "Conveyor": (VARIABLE, *PORTS),
    "SimpleConveyor": ("RdelayTime=5", "~inflow=1:2", "?outflow", "?load"),
    "DelayN": (VARIABLE, *PORTS),
    "DelayFixed": SIGNAL,
    "DelayInformation": SIGNAL,
    "SmoothN": SIGNAL,
    "PlugFlow": ("Rlength=5", "~u=1:2", "~velocity=0.5:1.5", "?y", "?residenceTime"),
}


def per_step(workload: Workload, steps: int = STEPS, environment: dict[str, str] | None = None) -> float:
    return workload.in_c(steps, environment)[1]


def against_peers(peers: list[Path]) -> None:
    ours = build("PureDelay", SCRATCH)
    heading("PureDelay against its peers", "work", "ours", "peer", "result")
    if not peers:
        row("BSL", "", "", "not run: pass --peer")
    for peer in peers:
        step = float(fmpy.read_model_description(peer, validate=False).defaultExperiment.stepSize)
        own, other = Workload(ours, BLOCKS["PureDelay"], step, 2000), Workload(peer, PORTS, step, 2000)
        if abs(own.in_c(5000)[3] / other.in_c(5000)[3] - 1) > 0.1:
            raise RuntimeError(f"{peer} holds another load than PureDelay, so it does other work")
        a, b = fastest(partial(per_step, own), partial(per_step, other, 10_000))
        row(f"C host, step {step}, µs; BSL", a, b, faster(a, b, 40 if step <= FINE else 4))
        if step > FINE:
            a, b = fastest(partial(own.in_fmpy, 20_000), partial(other.in_fmpy, 20_000))
            row(f"FMPy loop, step {step}, µs; BSL", a, b, faster(a, b, 1.5))

    builder = [sys.executable, "-m", "pythonfmu", "build", "-f", HERE / "empty_slave.py", "-d", SCRATCH]
    subprocess.run(builder, check=True, capture_output=True)
    own, stock = Workload(ours, BLOCKS["PureDelay"], COARSE), Workload(SCRATCH / "EmptySlave.fmu", PORTS, COARSE)
    empty = Workload(build(HERE / "empty_block.py", SCRATCH), PORTS, COARSE)
    # A stock PythonFMU loads in a C host only with this help.
    helped = {"LD_PRELOAD": shared_library(), "PYTHONHOME": sys.base_prefix, "PYTHONPATH": site.getsitepackages()[0]}
    a, b = fastest(lambda: own.in_c(1)[0], lambda: stock.in_c(1, helped)[0], repeats=15)
    row("first instantiation in a C host, ms; stock PythonFMU", a, b, faster(a, b, 2))
    a, b, c = fastest(partial(per_step, own), partial(per_step, stock, 10_000, helped), partial(per_step, empty))
    row("C host, µs; an empty stock PythonFMU", a, b, within(a, b, 2.5))
    row("C host, µs; an empty block on our base", a, c, f"{a / c:.2f}×")
    a, b = fastest(partial(own.in_fmpy, 20_000), partial(stock.in_fmpy, 20_000))
    row("FMPy loop, µs; an empty stock PythonFMU", a, b, within(a, b, 2.5))


def by_content() -> None:
    title = "Each block, µs per step, with 100 and with 100,000 steps inside"
    heading(title, "block", "C host, 100", "100,000", "growth", "against PureDelay", "FMPy loop, 100")
    cases = {name: (name, arguments) for name, arguments in BLOCKS.items()}
    for name in ("PureDelay", "DelayFixed"):
        jumping = [text.replace("~", "%") if text.endswith("3:7") else text for text in BLOCKS[name]]
        cases[f"{name}, delay jumping at random"] = (name, jumping)
    base = Workload(build("PureDelay", SCRATCH), BLOCKS["PureDelay"], FEW)
    for label, (name, arguments) in cases.items():
        fmu = build(name, SCRATCH)
        few, many = Workload(fmu, arguments, FEW), Workload(fmu, arguments, MANY, warm_up=200_000)
        a, b, c = fastest(*(partial(per_step, workload) for workload in (few, many, base)))
        (in_fmpy,) = fastest(partial(few.in_fmpy, 10_000), repeats=3)
        row(label, a, b, within(b, a, 1.5), within(a, c, 1.5), in_fmpy)


def memory() -> None:
    heading("Peak memory of the C host with PureDelay", "steps", "MB")
    workload = Workload(build("PureDelay", SCRATCH), BLOCKS["PureDelay"], COARSE)
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    for steps in (10_000, 10_000_000):
        (kilobytes,) = workload.in_c(steps, wrapper=[sys.executable, "-S", "-c", measure])
        row(f"{steps:,}", kilobytes / 1000)
