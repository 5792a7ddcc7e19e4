"""Our masters against FMPy's SSP runner, OMSimulator and libcosim."""

import json
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from fmpy import read_model_description
from fmpy.ssp.simulation import simulate_ssp
from harness import COMMAND, SCRATCH, faster, fastest, heading, row, seconds

from fmu_components import System, build, export, simulate


def chain(count: int, steps: int, *, all_outputs: bool = False) -> System:
    """A ring of PureDelays with material going round, so that no link is idle."""
    names = [f"d{index}" for index in range(count)]
    return System(
        {
            name: {"block": "PureDelay", "parameters": {"initialValue": 1 + index % 2}}
            for index, name in enumerate(names)
        },
        [f"{a}.outflow -> {b}.inflow" for a, b in pairwise([*names, names[0]])],
        stop_time=steps / 16,
        step_size=1 / 16,
        record=None if all_outputs else [f"{name}.{port}" for name in names for port in ("inflow", "outflow")],
    )


def against_fmpy() -> None:
    steps = 10_000
    heading(f"10 FMUs from one SSP, {steps:,} steps, µs per step with loading", "run", "ours", "simulate_ssp", "result")
    for label, all_outputs, settings in (
        ("connected ports, plain coupling", False, {"conserve": False}),
        ("connected ports, conserving", False, {}),
        ("all outputs, conserving", True, {}),
    ):
        system = chain(10, steps, all_outputs=all_outputs)
        ssp = export(system, SCRATCH / "chain.ssp")
        ours = partial(simulate, ssp, record=system.record, **settings)
        peer = partial(simulate_ssp, str(ssp), stop_time=system.stop_time, step_size=system.step_size)
        a, b = (1e6 * time / steps for time in fastest(partial(seconds, ours), partial(seconds, peer), repeats=5))
        row(label, a, b, faster(a, b, 3))


def _system_file(source: str, delays: list[float], steps: int) -> Path:
    """Ten PureDelays in a row, fed by a formula or, with none, by the last of them."""
    names = [f"d{index}" for index in range(len(delays))]
    connections = [f"{a}.outflow -> {b}.inflow" for a, b in pairwise(names)]
    connections.append("source.y -> d0.inflow" if source else f"{names[-1]}.outflow -> d0.inflow")
    lines = [f"stop_time = {steps / 16}", "step_size = 0.0625", f"connections = {json.dumps(connections)}"]
    lines += [f'components.source = {{ block = "Formula", parameters.expression = "{source}" }}'] * bool(source)
    for index, (name, delay) in enumerate(zip(names, delays)):
        parameters = f"{{ delayTime = {delay}, initialValue = {1 + index % 2} }}"
        lines.append(f'components.{name} = {{ block = "PureDelay", parameters = {parameters} }}')
    (SCRATCH / "chain.toml").write_text("\n".join(lines))
    return SCRATCH / "chain.toml"


def against_omsimulator() -> None:
    title = "10 PureDelays, 100,000 steps, seconds from the command line"
    heading(title, "flow", "delays", "`run`, one column to CSV", "OMSimulator, no result file", "result")
    if not shutil.which("OMSimulator"):
        return row("", "", "", "", "not run: OMSimulator is not on PATH")
    calls = ('importFile("chain.ssp")', 'setResultFile("model", "")', 'instantiate("model")', 'initialize("model")')
    (SCRATCH / "chain.lua").write_text(" ".join(f"oms_{call}" for call in (*calls, 'simulate("model")')))
    ours = [
        COMMAND,
        "run",
        "chain.toml",
        "--record",
        "d9.outflow",
        "-o",
        "out.csv",
    ]
    whole, odd = [1.0] * 10, [round(1 + 0.37 * index, 2) for index in range(10)]
    for flow, source, kind, delays in (
        ("a ring, a jump every 16 steps", "", "whole steps", whole),
        ("a ring, with jumps", "", "odd", odd),
        ("a sine", "5 + 4 * sin(time)", "whole steps", whole),
        ("a sine", "5 + 4 * sin(time)", "odd", odd),
    ):
        export(_system_file(source, delays, 100_000), SCRATCH / "chain.ssp")
        commands = (
            partial(subprocess.run, words, check=True, capture_output=True, cwd=SCRATCH)
            for words in (ours, ["OMSimulator", "chain.lua"])
        )
        a, b = fastest(*(partial(seconds, command) for command in commands), repeats=3)
        row(flow, kind, a, b, faster(a, b, 1.5))


def by_size() -> None:
    heading("Masters, µs per component and step", "components", "jacobi", "gauss-seidel", "adaptive")
    for count in (2, 10, 100, 500):
        costs = []
        for master, work in (("jacobi", 300_000), ("gauss-seidel", 300_000), ("adaptive", 300_000)):
            steps = max(4, work // count)
            short, long = (partial(simulate, chain(count, length), master=master) for length in (1, 1 + steps))
            a, b = fastest(partial(seconds, short), partial(seconds, long), repeats=2)
            costs.append(1e6 * (b - a) / count / (len(long()) - len(short())))
        row(count, *costs)


def against_libcosim() -> None:
    from libcosimpy.CosimExecution import CosimExecution
    from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
    from libcosimpy.CosimSlave import CosimLocalSlave

    log_output_level(CosimLogLevel.ERROR)
    fmu = build("PureDelay", SCRATCH, values={"initialValue": 1, "delayTime": 1.37})
    references = {each.name: each.valueReference for each in read_model_description(fmu).modelVariables}

    def peer(steps: int) -> None:
        execution = CosimExecution.from_step_size(1e9 / 16)
        slaves = [execution.add_local_slave(CosimLocalSlave(str(fmu), f"d{index}")) for index in range(10)]
        for a, b in pairwise([*slaves, slaves[0]]):
            execution.connect_real_variables(a, references["outflow"], b, references["inflow"])
        execution.step(steps)

    title = "A ring of 10 PureDelay FMUs, seconds with loading"
    heading(title, "steps", "`simulate`, one column", "libcosim, no results", "result")
    for steps in (100, 30_000):
        system = replace(chain(10, steps), record=["d0.load"])
        system.components = {name: {"fmu": fmu} for name in system.components}
        a, b = fastest(partial(seconds, partial(simulate, system)), partial(seconds, partial(peer, steps)), repeats=3)
        row(f"{steps:,}", a, b, faster(a, b, 2))
