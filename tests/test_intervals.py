"""Arrivals and failures whose expression changes with the time, against the integral of their rate."""

from random import Random

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support import block, fmu, network, started, table, visits

from fmu_components import SimulationError, simulate
from fmu_components.kernels.bounds import bounds
from fmu_components.kernels.expression import Expression


def door(interval, **values):
    return network(a=block("EntitySource", interarrivalTime=interval, **values))


def open_for_8(time):
    return 10 * (8 * (time // 24) + np.minimum(time % 24, 8))


@pytest.mark.parametrize(
    ("interval", "expected_by"),
    [
        ("exponential(10 if time % 24 < 8 else 0)", open_for_8),
        ("exponential(10 * (sin(time * pi / 12 + pi / 6) > 0.5))", open_for_8),
        ("exponential(10) if time % 24 < 8 else exponential(1e-9)", open_for_8),
        ("exponential(1) * (0.1 if 0 <= time % 24 < 8 else 1e9)", open_for_8),
        ("exponential(3 + 3 * cos(time / 7))", lambda time: 3 * time + 21 * np.sin(time / 7)),
        ("exponential(3000 if time % 100 > 99.9 else 0)", lambda t: 300 * (t // 100) + 3000 * (t % 100 - 99.9).clip(0)),
    ],
)
@pytest.mark.parametrize("start", [0, 2412])
def test_a_rate_that_uses_time_is_followed(interval, expected_by, start, tmp_path):
    simulate(
        door(interval), start_time=start, stop_time=start + 720, output_interval=720, entity_log=tmp_path / "l.csv"
    )
    times = np.array([start, *(float(row["left"]) for row in visits(tmp_path / "l.csv", "a"))])
    assert len(times) == approx(np.diff(expected_by(np.array([start, start + 720.0])))[0], rel=0.07)
    gaps = np.diff(expected_by(times))
    assert gaps.min() > 0 and stats.kstest(gaps, "expon").pvalue > 0.001


def test_the_input_rate_multiplies_such_a_rate():
    rates = table(time=[0, 12, 36], a__rate=[0, 50, 100])
    result = simulate(door("exponential(10 if time % 24 < 8 else 0)"), input=rates, stop_time=72, output_interval=12)
    assert np.diff(result["a.departures"]).tolist() == approx([0, 0, 4000, 0, 8000, 0], rel=0.05)


def test_an_input_that_is_not_the_rate_itself():
    means = table(time=[0, 1], a__rate=[1e6, 0.001])
    assert simulate(door("exponential(1 / rate)"), input=means, stop_time=3)["a.departures"][-1] == approx(2000, 0.1)


def test_an_attribute_that_uses_the_rate_leaves_the_pace():
    assert simulate(door("1", rate=4, **{"entity.size": "rate"}), stop_time=5)["a.departures"][-1] == 20


def test_arrivals_may_end_for_good_and_fail_only_when_they_get_there():
    ended = simulate(door("exponential(50 if time % 2 < 1 and time < 4 else 0)"), stop_time=9)[-1]
    assert (ended["a.departures"], ended["a.timeOfNextEvent"]) == (approx(100, abs=35), 1e60)
    assert simulate(door("exponential(sqrt(5 - time) / 1000)"), stop_time=4.9)["a.departures"][-1] == 0
    with pytest.raises(SimulationError, match="failed at time 5: interarrivalTime"):
        simulate(door("exponential(sqrt(5 - time) / 1000)"), stop_time=6)


def test_a_restored_source_draws_the_same():
    with started(fmu("EntitySource"), interarrivalTime="exponential(9 if time % 24 < 8 else 0.1)") as source:
        source.step(5)
        saved = source.save()
        source.step(100)
        future = source.outputs()
        source.restore(saved)
        source.step(100)
        assert source.outputs() == future


def test_failures_follow_their_rate():
    machine = block("EntityDelay", timeToFailure="exponential(100 if time % 24 > 16 else 0)", timeToRepair="0")
    failures = simulate(network(d=machine), stop_time=48, output_interval=8)["d.failures"]
    assert np.diff(failures).tolist() == approx([0, 0, 800, 0, 0, 800], rel=0.12)


@pytest.mark.parametrize("interval", ["0.1 if time % 24 < 8 else 1000", "1e9 if time < 8 else uniform(1, 2)"])
def test_an_interval_that_skips_opening_hours_is_refused(interval):
    with pytest.raises(SimulationError, match=r"would skip times such as .* drive the input rate"):
        simulate(door(interval), stop_time=100)


@pytest.mark.parametrize(
    ("interval", "count"),
    [
        ("24 - time % 24", 4),
        ("0.125 if time % 24 < 8 else 16", 4 * 65 + 32),
        ("90 if time == 0 else 1", 11),
        ("1 if time < 3 else 1e9", 3),
        ("1 + time", 6),
    ],
)
def test_other_intervals_are_taken_as_they_are(interval, count):
    assert simulate(door(interval), stop_time=100)["a.departures"][-1] == count


@pytest.mark.parametrize(
    "text",
    [
        "time ^ 2 - 3 * time + abs(time) / (2 + cos(time))",
        "(time % 3 == 0 or not time > 1) + (floor(time) != 2 and -time) + time // 0.7 % -2",
        "max(sin(2 * time), 0.3, time - 5) if -2 < time <= 4 else hypot(time, 1) * min(time, cosh(time))",
        "1 / time + tan(time) + 2 ^ time + round(time) % (1 + time ^ 2)",
        "time ^ -2 + (time - 1) ^ 3 + atan2(time, -1)",
    ],
)
def test_no_value_lies_outside_its_bounds(text):
    random, expression = Random(1), Expression(text)
    evaluate = expression.compile("", {"time": lambda: time}, (), random, is_time=False)
    for _ in range(300):
        first = random.uniform(-9, 9)
        last = first + 10 ** random.uniform(-2, 1)
        low, high = bounds(expression.tree, {"time": (first, last)})
        for time in np.linspace(first, last, 9).tolist():  # noqa: B007
            assert low - 1e-9 <= evaluate() <= high + 1e-9
