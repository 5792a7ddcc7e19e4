"""Whole commands: small ones, long tables, and sweeps."""

import os
import subprocess
from functools import partial

import numpy as np
from harness import COMMAND, EXAMPLES, SCRATCH, fastest, heading, row, seconds

from fmu_components.packaging.registry import installed_blocks


def peak_megabytes(*arguments: object) -> float:
    """Run a command to its end."""
    process = subprocess.Popen([COMMAND, *map(str, arguments)], cwd=SCRATCH, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, arguments
    return usage.ru_maxrss / 1000


def timed(*arguments: object, repeats: int = 3) -> float:
    return fastest(partial(seconds, partial(peak_megabytes, *arguments)), repeats=repeats)[0]


def small_commands() -> None:
    heading("The command line, seconds", "command", "time")
    row("`--help` (target 0.2)", timed("--help"))
    row("`build`, all blocks (target 3)", timed("build"))
    row("`build --fmi 3`, all blocks", timed("build", "--fmi", 3))
    steps = ("--stop-time", 1000, "--step-size", 0.01, "-o", "out.csv")
    each = {name: timed("run", name, *steps, repeats=1) for name in installed_blocks()}
    for extreme, name in (("fastest", min(each, key=each.get)), ("slowest", max(each, key=each.get))):
        row(f"`run {name}`, the {extreme} block, 100,000 steps to CSV", each[name])
    for path in sorted(EXAMPLES.glob("*/system.toml")):
        row(f"`run` of the example {path.parent.name}, to CSV", timed("run", path, "-o", "out.csv", repeats=2))


def long_tables() -> None:
    title = "`run PureDelay` on a random inflow from CSV, with a delay of 7.3 rows; seconds (target 3 for a million)"
    heading(title, "rows", "all eight columns to CSV", "peak MB", "`--record outflow`", "`--plot`", "`--report`")
    for rows in (100, 1_000_000, 10_000_000):
        table = np.column_stack([np.arange(rows), np.random.default_rng(rows).uniform(0, 9, rows)])
        np.savetxt(SCRATCH / "in.csv", table, fmt="%.9g", delimiter=",", header="time,inflow", comments="")
        del table
        run, peaks = ("run", "PureDelay", "--input", "in.csv", "--set", "delayTime=7.3"), []
        whole = seconds(lambda run=run, peaks=peaks: peaks.append(peak_megabytes(*run, "-o", "out.csv")))
        others = (("--record", "outflow", "-o", "out.csv"), ("--plot", "out.png"), ("--report", "out.html"))
        row(f"{rows:,}", whole, *peaks, *(timed(*run, *each, repeats=1) if rows < 2e6 else "" for each in others))


def sweeps() -> None:
    heading("`sweep` of the production line example, seconds", "runs", "one worker", "two", "gain")
    for seeds in (4, 64):
        sweep = ("sweep", EXAMPLES / "production_line" / "system.toml", "--seeds", seeds, "--workers")
        one, two = (timed(*sweep, workers, repeats=2) for workers in (1, 2))
        row(seeds, one, two, f"{one / two:.2f}×")
