from fractions import Fraction
from math import sin

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import gammainc
from support import STEADY_STATE, fmu, refusal, series, started

from fmu_components.conformance.driver import Driver

TENTHS = st.integers(0, 40).map(lambda n: Fraction(n, 10))
STEPS = st.lists(st.tuples(TENTHS.filter(bool), TENTHS), min_size=1, max_size=60)


def ramp(start, stop):
    return [{"u": time} for time in range(start, stop)]


def test_no_delay_gives_the_input_last_held():
    with started("DelayFixed", delayTime=0) as block:
        assert series(block, "y", 1, ramp(0, 3)) == [0, 0, 1, 2]


def test_a_rollback_forgets_what_came_after():
    with started("DelayFixed", delayTime=2) as block:
        series(block, "y", 1, ramp(0, 3))
        saved = block.save()
        series(block, "y", 1, [{"u": 99}] * 2)
        block.restore(saved)
        assert series(block, "y", 1, ramp(3, 5))[-1] == 3


@pytest.mark.parametrize("name", ["DelayFixed", "DelayInformation"])
@given(STEPS, st.sampled_from([0.0, 1.7e9]))
def test_lookups_against_a_list_of_all_samples(name, steps, start):
    starts, time, looked_up, expected, outputs = [], 0, -2, -1, []
    with started(name, start, hasConstantDelayTime=False, u_delayTime=2, maxDelayTime=3, initialValue=-1) as block:
        for index, (step, delay) in enumerate(steps):
            block.step(float(step), {"u": index, "u_delayTime": float(delay)})
            starts.append(time)
            time += step
            if name == "DelayFixed" or time - min(delay, 3) >= looked_up:
                looked_up = time - min(delay, 3)
                expected = sum(begin <= looked_up for begin in starts) - 1
            assert block["y"] == expected
            outputs.append(block["y"])
    assert name == "DelayFixed" or outputs == sorted(outputs)


def test_history_is_the_signal_before_the_start():
    with started("DelayFixed", delayTime=3, history="-2 4; 0 8", u=1) as block:
        assert series(block, "y", 1, [{}] * 3) == [4, 4, 6, 1]
    with Driver(fmu("DelayFixed")) as block, refusal(block, "up to 0"):
        block.set({"history": "0 1; 2 3"})


@pytest.mark.parametrize("name", ["DelayFixed", "DelayInformation", "SmoothN", "PlugFlow"])
def test_steady_state_starts_at_the_input(name):
    with started(name, init=STEADY_STATE, u=7, initialValue=1) as block:
        assert series(block, "y", 0.4, [{}] * 4) == approx([7] * 5)


def test_interpolation_is_of_second_order():
    def error(step):
        times = step * np.arange(round(4 / step) + 1)
        with started("DelayFixed", delayTime=1 + step / 2, interpolate=True) as block:
            y = series(block, "y", step, [{"u": sin(time)} for time in times[:-1]])
        return np.abs(y - np.sin(times - 1 - step / 2))[times > 2].max()

    assert error(0.1) / error(0.05) == approx(4, rel=0.05)


@pytest.mark.parametrize(
    ("name", "values", "samples"),
    [
        ("DelayFixed", {"delayTime": 50}, 50),
        ("DelayFixed", {"hasConstantDelayTime": False, "u_delayTime": 1, "maxDelayTime": 200}, 200),
        ("DelayInformation", {"hasConstantDelayTime": False, "u_delayTime": 20}, 20),
    ],
)
def test_only_the_history_that_can_be_needed_is_kept(name, values, samples):
    with started(name, **values) as block:
        empty = len(block.save())
        series(block, "y", 1, ramp(0, 3000))
        kept = (len(block.save()) - empty) / len("2999.0,2999.0,")
    assert samples <= kept <= 1.1 * samples + 15


def test_the_delay_of_delay_fixed_cannot_be_tuned():
    with started("DelayFixed") as block, refusal(block, "too late"):
        block.set({"delayTime": 2})


@pytest.mark.parametrize("order", [1, 3, 20])
def test_smoothing_gives_the_erlang_response(order):
    with started("SmoothN", n=order, delayTime=2, initialValue=1, u=4) as block:
        assert series(block, "y", 0.7, [{}] * 9) == approx(1 + 3 * gammainc(order, order * 0.7 * np.arange(10) / 2))


def test_a_front_waits_out_a_standstill():
    rows = [{"u": 1, "velocity": 0 if 0.5 <= k / 10 < 2.5 else 1} for k in range(31)]
    with started("PlugFlow") as block:
        assert series(block, "y", 0.1, rows[:30]) == [0] * 30 + [1]
        assert block["residenceTime"] == approx(3)


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(-4, 4)), min_size=1, max_size=60))
def test_plug_flow_against_a_row_of_cells(steps):
    # Cells of length 0.01 from the near end to the far one: the value, and when each of their ends entered.
    cells, time, is_forward = [(0, 0, 0)] * 30, Fraction(0), True
    with started("PlugFlow", length=0.3) as block:
        for index, (tenths, speed) in enumerate(steps, 1):
            for _ in range(tenths):
                block.step(0.1, {"u": index, "u_reverse": -index, "velocity": speed / 10})
            for cell in range(tenths * abs(speed)):
                first, last = (time + Fraction(edge, 10 * abs(speed)) for edge in (cell, cell + 1))
                cells = [(index, last, first), *cells[:-1]] if speed > 0 else [*cells[1:], (-index, first, last)]
            time += Fraction(tenths, 10)
            is_forward = speed > 0 if speed else is_forward
            assert (block["y_reverse"], block["y"]) == (cells[0][0], cells[-1][0])
            assert block["residenceTime"] == approx(time - (cells[-1][2] if is_forward else cells[0][1]), abs=1e-9)


@pytest.mark.parametrize("velocity", [2, -2])
def test_a_steady_pipe_has_its_transit_time_from_the_start(velocity):
    with started("PlugFlow", init=STEADY_STATE, length=3, velocity=velocity, u=1, u_reverse=2) as block:
        assert series(block, "residenceTime", 0.4, [{}] * 6) == approx([1.5] * 7)
        assert block["y"] == block["y_reverse"] == (1 if velocity > 0 else 2)
        size = len(block.save())
        series(block, "y", 1e-4, [{}] * 1000)
        assert len(block.save()) < size + 200


@given(
    st.lists(
        st.tuples(st.floats(0.05, 2), st.sampled_from([-1.5, 0, 0.3, 2]), st.floats(0, 90)), min_size=1, max_size=12
    )
)
def test_a_pipe_loses_heat_by_its_age_and_hands_on_the_true_mean(steps):
    with (
        started("PlugFlow", ambient=10, coolingTime=3, initialValue=50) as cooled,
        started("PlugFlow", initialValue=50) as plain,
    ):
        for step, velocity, value in steps:
            inputs = {"velocity": velocity, "u": value, "u_reverse": value}
            cooled.set({**inputs, "coupling.lookAhead": step})
            end = "y" if velocity >= 0 else "y_reverse"
            mean, samples = cooled[f"coupling.next.{end}"], series(cooled, end, step / 400, [{}] * 400)
            assert mean == approx(np.trapezoid(samples) / 400, abs=0.7)
            series(plain, end, step / 400, [inputs] * 400)
            if velocity:
                assert cooled[end] == approx(10 + (plain[end] - 10) * np.exp(-plain["residenceTime"] / 3))


@pytest.mark.parametrize(
    "name", ["PureDelay", "Conveyor", "SimpleConveyor", "DelayFixed", "DelayInformation", "PlugFlow"]
)
@given(st.lists(st.tuples(TENTHS.filter(bool), st.sampled_from([0, 0, 3, 7])), min_size=1, max_size=12))
def test_every_block_tells_when_its_output_next_jumps(name, steps):
    value, output = ("inflow", "outflow") if "Conveyor" in name or name == "PureDelay" else ("u", "y")
    with started(name, 100.0, initialValue=2, **{"length" if name == "PlugFlow" else "delayTime": 2.01}) as block:
        for step, rate in steps:
            block.step(float(step), {value: rate})
        for _ in range(len(steps) + 2):
            before, due = block[output], block["timeOfNextEvent"]
            assert series(block, output, (min(due, 1e4) - block.time) / 5, [{}] * 4) == [before] * 5
            if due == 1e60:
                break
            block.step(due - block.time)
            assert block[output] != before
        assert (due, before) == (1e60, rate)
