"""Our masters against FMPy's SSP runner, and the command line."""

import json
import shutil
import subprocess
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from fmpy.ssp.simulation import simulate_ssp
from harness import SCRATCH, faster, fastest, heading, row, seconds

from fmu_components import System, export, simulate
from fmu_components.packaging.registry import installed_blocks

EXAMPLES = Path(__file__).parent.parent / "examples"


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
        Path(sys.executable).with_name("fmu-components"),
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


def command_line() -> None:
    def timed(*arguments: object, repeats: int = 3) -> float:
        command = [Path(sys.executable).with_name("fmu-components"), *map(str, arguments)]
        action = partial(subprocess.run, command, check=True, capture_output=True, cwd=SCRATCH)
        return fastest(partial(seconds, action), repeats=repeats)[0]

    heading("The command line, seconds", "command", "time")
    row("`--help` (target 0.2)", timed("--help"))
    row("`build`, all blocks (target 3)", timed("build"))
    for rows in (100, 100_000, 1_000_000):
        table = np.column_stack([np.arange(rows), np.random.default_rng(rows).uniform(0, 9, rows)])
        np.savetxt(SCRATCH / "in.csv", table, fmt="%.9g", delimiter=",", header="time,inflow", comments="")
        run = ("run", "PureDelay", "--input", "in.csv", "--step-size", 1, "--set", "delayTime=7.3")
        row(f"`run PureDelay`, {rows:,} rows, CSV in and out", timed(*run, "--output", "out.csv", repeats=1))
        row("the same with `--plot`", timed(*run, "--plot", "out.png", repeats=1))
        row("the same with `--report`", timed(*run, "--report", "out.html", repeats=1))
    each = {
        name: timed("run", name, "--stop-time", 1000, "--step-size", 0.01, "-o", "out.csv", repeats=1)
        for name in installed_blocks()
    }
    for extreme, name in (("fastest", min(each, key=each.get)), ("slowest", max(each, key=each.get))):
        row(f"`run {name}`, the {extreme} block, 100,000 steps to CSV", each[name])
    for entities in (200, 100_000):
        run = ("run", EXAMPLES / "packets" / "system.toml", "--stop-time", entities / 2, "--report", "out.html")
        row(f"the packets example with `--report`, {entities:,} entities", timed(*run, repeats=1))
