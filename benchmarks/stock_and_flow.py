"""The supply chain example against PySD, and a delayed Series against NumPy."""

import warnings
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import EXAMPLES, SCRATCH, faster, fastest, heading, row, seconds

from fmu_components import delayed, simulate

SUPPLY_CHAIN = EXAMPLES / "supply_chain" / "system.toml"
ECHELONS = ("shop", "wholesaler", "distributor", "factory")


def _vensim_model() -> Path:
    equations = ["demand orders = 10 + STEP(2, 5)"]
    for customer, name in pairwise(("demand", *ECHELONS)):
        equations += [
            f"{name} = INTEG(to {name} - {customer} orders, 40)",
            f"{name} orders = MAX(0, {customer} orders + (40 - {name}) / 4)",
            f"to {name} = DELAY FIXED({name} orders, 4, 10)",
        ]
    equations += ["INITIAL TIME = 0", "FINAL TIME = 60", "TIME STEP = 0.1", "SAVEPER = TIME STEP"]
    path = SCRATCH / "supply_chain.mdl"
    path.write_text("".join(f"{equation}\n\t~\t\n\t~\t\t|\n\n" for equation in equations))
    return path


def against_pysd() -> None:
    import pysd

    warnings.filterwarnings("ignore", module="pysd")
    title = "The supply chain example, seconds; the error is the largest in the factory's stock over 60 weeks"
    heading(title, "weeks", "`simulate`", "error", "PySD's step", "PySD", "error", "result")
    translated = pysd.read_vensim(_vensim_model()).py_model_file
    columns = [*ECHELONS, *(f"{name} orders" for name in ("demand", *ECHELONS))]
    exact = simulate(SUPPLY_CHAIN, step_size=0.005, midpoint=True, output_interval=0.1)["factory.load"]

    def peer(weeks: int, step: float) -> np.ndarray:
        results = pysd.load(translated).run(final_time=weeks, time_step=step, saveper=0.1, return_columns=columns)
        return results["factory"].to_numpy()

    def ours(weeks: int) -> np.ndarray:
        return simulate(SUPPLY_CHAIN, stop_time=weeks, output_interval=0.1)["factory.load"]

    for weeks, step in product((60, 600), (0.1, 0.01)):
        runs = (partial(ours, weeks), partial(peer, weeks, step))
        errors = [f"{np.abs(run()[: len(exact)] - exact).max() / np.ptp(exact):.2%}" for run in runs]
        a, b = fastest(*(partial(seconds, run) for run in runs), repeats=2)
        row(weeks, a, errors[0], step, b, errors[1], faster(a, b, 2))


def _smoothed_in_a_loop(values: np.ndarray, time: float) -> np.ndarray:
    result, share = np.zeros_like(values), 1 - np.exp(-1 / time)
    for index in range(1, len(values)):
        result[index] = result[index - 1] + share * (values[index - 1] - result[index - 1])
    return result


def _shipped_in_a_loop(rates: np.ndarray, time: float) -> np.ndarray:
    whole, part = int(time), time % 1
    result = np.zeros(len(rates) + whole + 1)
    for index in range(len(rates)):
        result[index + whole] += (1 - part) * rates[index]
        result[index + whole + 1] += part * rates[index]
    return result[: len(rates)]


def against_numpy() -> None:
    heading("A Series through `delayed`, seconds", "block", "rows", "ours", "a loop over a NumPy array", "result")
    for block, loop, values in (("PureDelay", _shipped_in_a_loop, {}), ("SmoothN", _smoothed_in_a_loop, {"n": 1})):
        for rows in (1000, 300_000):
            series = pd.Series(np.random.default_rng(rows).uniform(0, 9, rows))
            ours, peer = partial(delayed, series, 7.3, block, values), partial(loop, series.to_numpy(), 7.3)
            assert np.allclose(ours()[:-1], peer()[:-1])
            a, b = fastest(partial(seconds, ours), partial(seconds, peer), repeats=3)
            row(block, f"{rows:,}", a, b, faster(a, b, 2))
