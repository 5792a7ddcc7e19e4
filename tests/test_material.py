from fractions import Fraction
from itertools import accumulate, pairwise
from math import fsum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.linalg import expm
from scipy.special import gammainc
from support import CASES, FREE, HELD, STEADY_STATE, c_host, c_host_arguments, fmu, reference, refusal, series, started

from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.hosts import HOSTS, Experiment, execute

PIPELINES = ["PureDelay", "Conveyor", "SimpleConveyor"]
MATERIALS = [*PIPELINES, "DelayN"]


def tenths(low, high):
    """Exact for the oracles, inexact as floats, and often hitting the same instant."""
    return st.integers(low, high).map(lambda n: Fraction(n, 10))


STEPS = st.lists(st.tuples(tenths(1, 30), tenths(0, 90), tenths(0, 50)), min_size=1, max_size=40)


def leaving(parcels, time):
    """The outflow and the amount released, for parcels of (start, length, rate)."""
    outflow = sum(rate for start, length, rate in parcels if start <= time < start + length)
    return outflow, sum(rate * min(max(time - start, 0), length) for start, length, rate in parcels)


@pytest.mark.parametrize("case", CASES)
def test_bsl_traces(case):
    name, parameters, rows, expected = reference(case)
    for output in expected:
        with started(name, **parameters, **rows[0]) as block:
            assert series(block, output, 0.25, rows) == expected[output]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("case", ["PureDelay_fixed", "PureDelay_variable"])
def test_bsl_traces_in_every_host(case, host, tmp_path):
    name, parameters, rows, expected = reference(case)
    init = parameters.pop("init") if host in ("omsimulator", "libcosim") else 2  # they set no enumerations
    trace = HOSTS[host](Experiment(fmu(name, init=init), parameters, rows, 0.25), tmp_path)
    for output in expected:
        assert trace[output][1:] == approx(expected[output].expected[1:], abs=1e-8)


def test_a_shrinking_delay_overlaps():
    with started("PureDelay", hasConstantDelayTime=False, init=STEADY_STATE, inflow=10, u=4) as block:
        outflow = series(block, "outflow", 1, [{"u": 4 if time < 5 else 2} for time in range(11)])
    assert outflow == [10] * 7 + [20, 20] + [10] * 3


def test_a_growing_delay_leaves_a_gap():
    with started("PureDelay", init=STEADY_STATE, inflow=10, delayTime=2) as block:
        assert series(block, "outflow", 1, [{"delayTime": 4}] * 5) == [10, 10, 0, 0, 10, 10]


@given(STEPS, st.sampled_from([0.0, -7.3, 1.7e9]), st.randoms(use_true_random=False))
def test_pure_delay_against_a_list_of_parcels_with_rollbacks(steps, start, random):
    parcels, time, entered = [(0, 2, Fraction(3, 2))], 0, 0
    with started("PureDelay", start, hasConstantDelayTime=False, delayTimeChanges=HELD, u=2, initialValue=3) as block:
        for step, rate, delay in steps:
            if random.random() < 0.3:
                saved = block.save()
                block.step(random.uniform(0.1, 9), {"inflow": 99, "u": random.random()})
                block.restore(saved)
            _, before = leaving(parcels, time)
            block.step(float(step), {"inflow": float(rate), "u": float(delay)})
            parcels.append((time + delay, step, rate))
            time, entered = time + step, entered + rate * step
            outflow, released = leaving(parcels, time)
            assert block["outflow"] == approx(outflow + (0 if delay else rate), abs=1e-12)
            assert block["cumulativeOutflow"] == approx(released, abs=1e-11)
            assert block["cumulativeInflow"] == approx(entered, abs=1e-11)
            assert block["load"] == approx(3 + entered - released, abs=1e-11)
            assert block["meanOutflow"] == approx((released - before) / step, abs=1e-10)


@given(STEPS)
def test_conveyor_against_a_list_of_parcels(steps):
    belt, parcels, time, acting = [], [], 0, 2
    with started("Conveyor", hasConstantDelayTime=False, delayTimeChanges=HELD, u=2) as block:
        for step, rate, delay in steps:
            block.step(float(step), {"inflow": float(rate), "u": float(delay)})
            belt.append((time, step, rate))
            time += step
            for entry, length, amount in list(belt):
                if entry + acting < time or entry + delay <= time:
                    belt.remove((entry, length, amount))
                    parcels.append((min(entry + acting, time), length, amount))
            outflow, released = leaving(parcels, time)
            assert block["outflow"] == approx(outflow + (0 if acting else rate), abs=1e-12)
            assert block["cumulativeOutflow"] == approx(released, abs=1e-11)
            acting = delay


def first_arrivals(name, delays, count):
    """For each of the first `count` steps, when material that enters in that step alone starts to leave."""
    times = []
    for marked in range(count):
        with started(name, hasConstantDelayTime=False, u=delays[0]) as block:
            rows = [{"inflow": float(index == marked), "u": delay} for index, delay in enumerate(delays + [1] * 10)]
            times.append(np.flatnonzero(series(block, "cumulativeOutflow", 1, rows))[0])
    return times


@given(st.lists(st.floats(0, 8), min_size=5, max_size=8))
def test_a_conveyor_never_reorders(delays):
    times = first_arrivals("Conveyor", delays, 5)
    assert times == sorted(times)


def test_a_pure_delay_can_reorder():
    assert first_arrivals("PureDelay", [6, 1], 2) == [7, 3]


@given(st.lists(st.integers(1, 8), min_size=1, max_size=12))
def test_a_conveyor_that_starts_steady_acts_as_one_that_has_run_long(delays):
    rows = [{"u": delay} for delay in delays]
    values = {"hasConstantDelayTime": False, "u": 6, "inflow": 2}
    with started("Conveyor", init=STEADY_STATE, **values) as steady, started("Conveyor", **values) as old:
        series(old, "load", 1, [{}] * 10)
        for row in rows:
            for block in (steady, old):
                block.step(1, row)
            assert (steady["outflow"], steady["load"]) == approx((old["outflow"], old["load"]))


@given(STEPS, tenths(0, 50), st.sampled_from([0, 0.3]))
def test_the_pipelines_agree_at_a_constant_delay(steps, delay, period):
    traces = []
    for name in PIPELINES:
        with started(name, delayTime=float(delay), initialValue=float(delay), samplingPeriod=period) as block:
            traces.append([(block.step(float(h), {"inflow": float(rate)}), block.outputs())[1] for h, rate, _ in steps])
    assert traces[0] == [approx(row, abs=1e-11) for row in traces[1]]
    assert traces[0] == traces[2]


@pytest.mark.parametrize("name", ["PureDelay", "Conveyor", "DelayN"])
@given(
    st.lists(st.tuples(st.floats(1e-6, 50), st.floats(0, 1e9), st.floats(0, 20)), min_size=1, max_size=50),
    st.sampled_from([0, 0.7]),
)
def test_material_is_conserved_and_the_load_is_never_negative(name, steps, period):
    with started(name, hasConstantDelayTime=False, u=3, initialValue=5, samplingPeriod=period) as block:
        left = []
        for step, rate, delay in [*steps, (1, 0, 1), (2000, 0, 1)]:
            block.step(step, {"inflow": rate, "u": delay})
            total = 5 + block["cumulativeInflow"]
            left.append(block["meanOutflow"] * step)
            assert block["load"] >= 0 and block["outflow"] >= 0
            assert total - block["cumulativeOutflow"] == approx(block["load"], abs=1e-12 * total)
            assert fsum(left) == approx(block["cumulativeOutflow"], abs=1e-12 * total)
        assert block["load"] == block["outflow"] == 0


@pytest.mark.parametrize("name", ["PureDelay", "Conveyor"])
@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0, 3)), min_size=1, max_size=30))
def test_a_neighbour_at_a_fixed_step_gets_all_that_entered(name, rows):
    with started(name, hasConstantDelayTime=False, delayTimeChanges=HELD, u=1) as block:
        held = series(block, "outflow", 0.3, [{"inflow": rate, "u": delay} for rate, delay in rows + [(0, 1)] * 12])
    assert fsum(held) == approx(fsum(rate for rate, _ in rows))


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("start", [0, 1e6, 1.7e9])
@pytest.mark.parametrize("clock", ["multiplied", "added up"])
@pytest.mark.parametrize(("step", "count"), [(0.1, 3), (0.01, 700), (1 / 12, 120)])
def test_round_off_does_not_move_a_front(name, start, clock, step, count):
    times = [start + k * step for k in range(count + 9)]
    if clock == "added up":
        times = list(accumulate([step] * (count + 8), initial=start))
    with started(name, start, delayTime=count * step) as block:
        outflow = []
        for k, (time, end) in enumerate(pairwise(times)):
            outflow.append(block["outflow"])
            block.time = time
            block.step(end - time, {"inflow": k + 1})
    assert outflow == [0] * count + [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_front_and_the_totals_are_exact_after_ten_million_steps(tmp_path):
    path, steps = fmu("PureDelay", delayTime=0.3), 10_000_000
    at = {name: variable.valueReference for name, variable in unpacked(path).details.items()}
    ports = [f"~{at['inflow']}=1:2", *(f"?{at[name]}" for name in ("outflow", "load", "cumulativeOutflow"))]
    printed = execute([c_host(), *c_host_arguments(path)[:4], steps, 0.1, *ports], tmp_path)
    inflow = 1.5 + 0.5 * np.sin(2 * np.pi * 0.1 * (np.arange(steps) % 1_000_003) / 50)  # as in host.c
    expected = [inflow[-3], 0.1 * inflow[-3:].sum(), 0.1 * inflow[:-3].sum()]
    assert list(map(float, printed.split()[2:])) == approx(expected, rel=1e-11)


def test_totals_stay_exact_next_to_a_huge_amount():
    with started("PureDelay", delayTime=2) as block:
        series(block, "load", 1, [{"inflow": 1e15}] + [{"inflow": 1e-3}] * 9)
        assert (block["outflow"], block["load"]) == approx((1e-3, 2e-3), rel=1e-12)


def test_memory_follows_what_is_in_transit():
    with started("PureDelay", delayTime=1e6) as block:
        empty = len(block.save())
        series(block, "load", 1, [{"inflow": 0}] * 3000 + [{"inflow": 2}] * 3000)
        assert block["load"] == 6000
        assert len(block.save()) < empty + 300


def test_the_sampled_mode():
    with started("PureDelay", samplingPeriod=0.01, delayTime=0.07, inflow=1) as block:
        assert series(block, "outflow", 0.01, [{}] * 8) == [0] * 7 + [1, 1]
    with started("PureDelay", samplingPeriod=1, delayTime=0) as block:
        rows = [{"inflow": rate} for rate in (4, 99, 6, 99, 0, 0)]
        assert series(block, "load", 0.5, rows) == [0, 0, 4, 4, 6, 6, 0]
    with started("PureDelay", samplingPeriod=1, delayTime=2.5, inflow=2, init=STEADY_STATE) as block:
        assert series(block, "outflow", 4.2, [{}] * 3) == [2] * 4


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("history", ["0 1; 2 3; 4 0", "[0, 1; 2, 3; 4, 0]", " 0 1\n2 3 ;4 0;"])
def test_history_shapes_the_initial_load(name, history):
    with started(name, hasExogenousHistory=True, history=history, initialValue=14) as block:
        rows = [(block["outflow"], block["load"], block.step(1))[:2] for _ in range(6)]
    assert rows == [approx(row) for row in [(2, 14), (4, 11), (6, 6), (3, 1.5), (0, 0), (0, 0)]]


@pytest.mark.parametrize("name", MATERIALS)
def test_initialization_follows_each_value(name):
    with Driver(fmu(name)) as block:
        block.fmu.enterInitializationMode()
        for values, outflow, load in [
            ({"initialValue": 6}, 6, 6),
            ({"delayTime": 3}, 2, 6),
            ({"init": FREE, "initialValue": 9}, 3, 9),
            ({"init": STEADY_STATE, "inflow": 5}, 5, 15),
            ({"delayTime": 0}, 5, 0),
        ]:
            block.set(values)
            assert (block["outflow"], block["load"]) == (outflow, load)


@pytest.mark.parametrize("name", MATERIALS)
def test_no_delay_gives_the_input_last_held(name):
    with started(name, delayTime=0) as block:
        assert series(block, "outflow", 1, [{"inflow": rate} for rate in (3, 5, 0)]) == [0, 3, 5, 0]
        assert (block["load"], block["cumulativeOutflow"]) == (0, 8)


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ({"delayTime": 0, "initialValue": 1}, "initialValue = 1.0: a delay time of 0"),
        ({"delayTime": 5, "maxDelayTime": 4}, "delayTime = 5.0"),
        ({"minDelayTime": 5, "maxDelayTime": 4, "hasConstantDelayTime": False}, "minDelayTime = 5.0"),
        ({"hasExogenousHistory": True}, "history is empty"),
    ],
)
def test_relations_are_checked_when_initialization_ends(values, text):
    with Driver(fmu("PureDelay"), values) as block:
        block.fmu.enterInitializationMode()
        block.outputs()
        with refusal(block, text):
            block.fmu.exitInitializationMode()


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("history", "0 1; 2", "'2' is not two numbers"),
        ("history", "2 1; 1 1", "order of time"),
        ("history", "0 0; 1 0", "nothing would leave"),
        ("history", "0 %s", "'0 %s' is not two numbers"),
        ("init", 4, "3 (SteadyState)"),
        ("initialValue", -1, "at least 0"),
        ("load", 1, "is an output"),
    ],
)
def test_single_values_are_checked_when_set(name, value, text):
    with Driver(fmu("PureDelay")) as block, refusal(block, text):
        block.set({name: value})


def test_tuning_past_a_limit_is_refused():
    with started("PureDelay", maxDelayTime=4) as block, refusal(block, "delayTime = 5.0"):
        block.set({"delayTime": 5})


def test_an_overflow_is_an_error():
    with started("PureDelay", delayTime=100) as block:
        block.step(10, {"inflow": 1e308})
        with refusal(block, "overflowed"):
            block["cumulativeInflow"]


def test_warnings_come_once():
    with started("PureDelay", history="0 1; 1 1") as block:
        saved = block.save()
        assert series(block, "outflow", 1, [{"inflow": -2, "u": 3}] * 3) == [0, -2, -2, -2]
        assert block["load"] == -2
        block.restore(saved)
        block.step(1, {"inflow": -2})
    assert [message.split()[1] for message in block.messages] == ["history", "inflow", "u"]


def test_strict_changes_the_messages_and_not_the_values():
    rows, results = [{"inflow": 1, "u": delay} for delay in (2, 9, 9, 2, 0, 9)], {}
    for strict in (True, False):
        with started("PureDelay", hasConstantDelayTime=False, minDelayTime=1, maxDelayTime=3, strict=strict) as block:
            results[strict] = series(block, "outflow", 1, rows), [" ".join(m.split()[4:8]) for m in block.messages]
    assert results[True] == ([0, 0, 1, 0, 1, 3, 0], ["is clipped to maxDelayTime"])
    assert results[False][0] == results[True][0]
    assert [(event.split()[0], event.split()[3][:3]) for event in results[False][1]] == [
        *[("enters", "max"), ("leaves", "max"), ("enters", "min"), ("leaves", "min"), ("enters", "max")]
    ]


def test_stock_information():
    path = fmu("PureDelay", hasStockInfoOutput=True)
    with started(path, hasConstantDelayTime=False, maxDelayTime=2, u=9, initialValue=6) as block:
        block.step(1, {"inflow": 5})
        names = ("Level", "Inflow", "Outflow", "NetFlow", "MeanResidenceTime")
        assert [block[f"y_stockInfo.info{name}"] for name in names] == [8, 5, 3, 2, 2]


def test_split_outflows():
    with started(fmu("PureDelay", nOutflows=3), init=STEADY_STATE, inflow=12) as block:
        assert [block[f"splitOutflow[{i}]"] for i in (1, 2, 3)] == approx([4, 4, 4])
        block.step(2, {"weights[1]": 0, "weights[3]": 3})
        assert [block[f"splitOutflow[{i}]"] for i in (1, 2, 3)] == approx([0, 3, 9])
        assert [block[f"cumulativeSplitOutflow[{i}]"] for i in (1, 2, 3)] == approx([0, 6, 18])
        saved = block.save()
        with refusal(block, "weights[2] = -1.0"):
            block.set({"weights[2]": -1})
        block.restore(saved)
        with refusal(block, "are all 0"):
            block.step(1, {"weights[2]": 0, "weights[3]": 0})


def test_delay_n_does_not_oscillate_at_a_long_step():
    with started("DelayN", init=STEADY_STATE, inflow=10) as block:
        assert series(block, "outflow", 1, [{"inflow": 0}] * 2) == approx([10, 4.2319, 0.6197], abs=5e-5)


def test_delay_n_starts_steady():
    with started("DelayN", delayTime=4, init=STEADY_STATE, inflow=5) as block:
        assert series(block, "outflow", 0.3, [{}] * 5) == approx([5] * 6)
        assert block["load"] == approx(20)


@pytest.mark.parametrize("order", [1, 2, 3, 10, 100, 1000])
@pytest.mark.parametrize("step", [1e-6, 1e-3, 0.1, 0.5, 0.97, 1.3, 30, 1e6])
def test_delay_n_gives_the_erlang_response(order, step):
    times = step * np.arange(12)
    with started("DelayN", n=order, inflow=1) as block:
        assert series(block, "outflow", step, [{}] * 11) == approx(gammainc(order, order * times), abs=1e-10)
        load = times[-1] * (1 - gammainc(order, order * times[-1])) + gammainc(order + 1, order * times[-1])
        assert block["load"] == approx(load, rel=1e-10)


@given(st.integers(1, 6), st.lists(st.tuples(st.floats(0.01, 5), st.floats(0, 9), st.floats(0.1, 9)), max_size=12))
def test_delay_n_against_a_matrix_exponential(order, steps):
    amounts = np.full(order, 6 / order)
    with started("DelayN", n=order, hasConstantDelayTime=False, u=1, initialValue=6) as block:
        for step, rate, delay in steps:
            system = np.zeros((order + 1, order + 1))
            system[:order, :order] = order / delay * (np.eye(order, k=-1) - np.eye(order))
            system[0, order] = rate
            amounts = (expm(system * step) @ [*amounts, 1])[:order]
            block.step(step, {"inflow": rate, "u": delay})
            assert (block["load"], block["outflow"]) == approx((amounts.sum(), amounts[-1] * order / delay), abs=1e-9)
