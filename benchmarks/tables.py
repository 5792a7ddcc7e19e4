"""Long tables through `run`, beside a pandas script that gives the same columns."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from command_line import peak_megabytes, timed
from harness import SCRATCH, faster, fastest, heading, row, seconds

DELAY = 7.3
RUN = ("run", "PureDelay", "--input", "in.csv", "--set", f"delayTime={DELAY}")

WITH_PANDAS = f"""
import numpy as np, pandas as pd
table = pd.read_csv("in.csv")
time, inflow = table["time"].to_numpy(float), table["inflow"].to_numpy()
entered = np.append(0, np.cumsum(inflow[:-1] * np.diff(time)))
left = np.interp(time - {DELAY}, time, entered)
table["outflow"] = np.append(0, inflow)[np.searchsorted(time, time - {DELAY}, "right")]
table["load"], table["meanOutflow"] = entered - left, np.append(0, np.diff(left) / np.diff(time))
table["cumulativeInflow"], table["cumulativeOutflow"] = entered, left
table.to_csv("out.csv", index=False)
"""


def _write(times: object, **layout: str) -> None:
    inflow = np.random.default_rng(1).uniform(0, 9, len(times)).round(6)
    pd.DataFrame({"time": times, "inflow": inflow}).to_csv(SCRATCH / "in.csv", index=False, **layout)


def _job(*command: object) -> partial[float]:
    return partial(seconds, partial(subprocess.run, list(map(str, command)), cwd=SCRATCH, check=True))


def long_tables(earlier: Path | None) -> None:
    """`earlier` is the command of release 0.1.0."""
    title = f"`run PureDelay` on a random inflow, CSV in and out, with a delay of {DELAY} rows; seconds"
    heading(title, "rows", "ours", "peak MB", "pandas", "result", "release 0.1.0", "result")
    for rows in (100, 1_000_000, 10_000_000):
        _write(np.arange(rows))
        peaks: list[float] = []
        jobs = [partial(seconds, lambda peaks=peaks: peaks.append(peak_megabytes(*RUN, "-o", "out.csv")))]
        if rows <= 1_000_000:
            jobs += [_job(sys.executable, "-c", WITH_PANDAS)]
            jobs += [_job(earlier, *RUN, "--step-size", 1, "-o", "out.csv")] if earlier else []
        ours, *peers = fastest(*jobs, repeats=3 if len(jobs) > 1 else 1)
        results = [cell for peer in peers for cell in (peer, faster(ours, peer, 2))]
        memory = peaks[0] if rows > 100 else ""  # a small command shows the peak of this process, which started it
        row(f"{rows:,}", ours, memory, *results, *[""] * (4 - len(results)))

    heading("The same with a million rows, in other forms; seconds", "form", "time")
    even, out = np.arange(1_000_000), ("-o", "out.csv")
    _write(even)
    for options in (
        ("--record", "outflow", *out),
        ("--interpolate", *out),
        ("--plot", "a.png"),
        ("--report", "a.html"),
    ):
        row(f"`{options[0]}`" if options[0] != "--record" else "`--record outflow`", timed(*RUN, *options, repeats=1))
    _write(even, sep=";", decimal=",")
    row("semicolons and decimal commas", timed(*RUN, *out, repeats=1))
    _write(pd.date_range("2024-01-01", periods=len(even), freq="s"))
    row("timestamps, in and out", timed(*RUN, "--time-unit", "s", *out, repeats=1))
    _write(np.cumsum(np.random.default_rng(2).uniform(0.001, 2, len(even))).round(3))
    row("uneven times, so that each jump gets a row of its own", timed(*RUN, *out, repeats=1))
