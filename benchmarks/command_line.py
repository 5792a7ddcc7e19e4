"""Whole commands: small ones, long tables, and sweeps."""

import os
import subprocess
from functools import partial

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


def sweeps() -> None:
    heading("`sweep` of the production line example, seconds", "runs", "one worker", "two", "gain")
    for seeds in (4, 64):
        sweep = ("sweep", EXAMPLES / "production_line" / "system.toml", "--seeds", seeds, "--workers")
        one, two = (timed(*sweep, workers, repeats=2) for workers in (1, 2))
        row(seeds, one, two, f"{one / two:.2f}×")
