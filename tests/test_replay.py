"""The short cut for a lone block on a table takes the same steps as the engine's own loop."""

import numpy as np
import pytest

from fmu_components import InputError, SimulationError, System, simulate
from fmu_components.engine import replay

BLOCKS = {
    "Stock": ({}, ["inflow", "outflow"]),
    "PureDelay": ({"hasConstantDelayTime": False}, ["inflow", "u"]),
    "DelayFixed": ({"delayTime": 2.01}, ["u"]),
}


def random_system(block, seed):
    random, (parameters, inputs) = np.random.default_rng(seed), BLOCKS[block]
    gaps = random.choice([[0.1], [0.25, 0 if block == "DelayFixed" else 1e-5, 1.5], random.random(50)][seed % 3], 200)
    times = random.choice([-3, 0, 1.7, 1.7e9]) + np.cumsum(gaps).round(9)
    table = {"time": times, **{f"it.{name}": 1 + random.random(len(times)) for name in inputs}}
    return System(
        {"it": {"block": block, "parameters": parameters}},
        input=table,
        start_time=times[0] + random.choice([-1, 0, 2.05]),
        stop_time=times[-1] + random.choice([-2.03, 0, 1]),
        step_size=[None, 0.1, 0.7][random.integers(3)],
        output_interval=None if block == "Stock" and seed % 2 else random.choice([0.1, 0.33]),
    )


@pytest.mark.parametrize("block", BLOCKS)
def test_results_are_those_of_the_general_loop(block, monkeypatch):
    is_plain, answers = replay._is_plain, []
    for seed in range(18):
        monkeypatch.setattr(replay, "_is_plain", lambda run: answers.append(is_plain(run)) or answers[-1])
        quick = simulate(random_system(block, seed))
        monkeypatch.setattr(replay, "_is_plain", lambda run: False)
        assert quick.tobytes() == simulate(random_system(block, seed)).tobytes(), seed
    assert answers and all(answers)


def test_a_failure_names_the_block_and_the_time_and_keeps_the_rows():
    table = {"time": [0, 1, 2, 3, 4], "it.inflow": [1, 1e308, 1e308, 1, 1]}
    with pytest.raises(SimulationError, match=r"it failed at time 2\.8") as raised:
        simulate(System({"it": {"block": "Stock"}}, input=table, stop_time=4, step_size=0.2))
    assert raised.value.result["time"][-1] == pytest.approx(2.6)


def test_a_value_out_of_range_is_refused():
    table = {"time": [0, 1, 2, 3], "it.inflow": [1, 1, np.inf, 1]}
    with pytest.raises((InputError, SimulationError), match="inf"):
        simulate(System({"it": {"block": "Stock"}}, input=table, stop_time=3))


@pytest.mark.parametrize("block", ["PureDelay", "DelayN"])
def test_the_mean_outflow_covers_all_since_the_last_row(block):
    table = {"time": [0, 1.2, 1.3, 6, 20], "inflow": [0, 50, 0, 0.1, 0.1]}
    result = simulate(block, {"delayTime": 2.01}, input=table, output_interval=5)
    assert result["meanOutflow"][1:] == pytest.approx(np.diff(result["cumulativeOutflow"]) / 5)
    if block == "PureDelay":
        assert result["meanOutflow"].tolist() == [0, pytest.approx(1), pytest.approx(0.199 / 5), 0.1, 0.1]


def test_a_parameter_from_the_table_is_checked_at_its_time():
    table = {"time": [0, 1, 2, 3], "delayTime": [1, 2, 9, 1]}
    with pytest.raises(SimulationError, match="at time 2: delayTime = 9"):
        simulate("PureDelay", {"maxDelayTime": 5}, input=table, output_interval=1)
