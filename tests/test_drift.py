"""A delay time that changes smoothly, against the closed forms."""

from math import cos, fsum, sin

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from support import CONTINUOUS, HELD, STEADY_STATE, TANK, block, fmu, series, started, table

from fmu_components import System, simulate
from fmu_components.conformance.hosts import HOSTS, Experiment

both = pytest.mark.parametrize("name", ["PureDelay", "Conveyor"])
STEADY = {"hasConstantDelayTime": False, "init": STEADY_STATE, "inflow": 10.0, "u": 4.0}
FED = {name: value for name, value in STEADY.items() if name != "u"}


def gentle(time):
    return 4 + 1.5 * sin(0.3 * time)


def closed_form(name, time):
    if name == "Conveyor":
        return 10 * (1 - 0.45 * cos(0.3 * time))
    return 10 / (1 + 0.45 * cos(0.3 * brentq(lambda s: s + gentle(s) - time, 0, time))) if time > 4 else 10


def worst_error(name, times, outflow, step):
    kink = 0 if name == "Conveyor" else 4
    return max(abs(rate - closed_form(name, t)) for t, rate in zip(times, outflow) if abs(t - kink) > 5 * step)


@both
@pytest.mark.parametrize(("step", "error"), [(0.05, 0.3), (0.005, 0.03)])
def test_a_smooth_delay_gives_a_smooth_outflow(name, step, error):
    times = step * np.arange(round(40 / step) + 1)
    with started(name, **STEADY) as delay:
        outflow = series(delay, "outflow", step, [{"u": gentle(time)} for time in times[:-1]])
    assert worst_error(name, times, outflow, step) < error


@both
@pytest.mark.parametrize("host", [host for host in HOSTS if host != "modelica" and "exchange" not in host])
def test_it_does_so_in_every_host(name, host, tmp_path):
    rows = [{"inflow": 10.0, "u": gentle(0.05 * k)} for k in range(400)]
    experiment = Experiment(
        fmu(name, init=STEADY_STATE, hasConstantDelayTime=False), {}, rows, 0.05, outputs=["outflow"]
    )
    assert worst_error(name, experiment.times[1:], HOSTS[host](experiment, tmp_path)["outflow"][1:], 0.05) < 0.3


@both
@pytest.mark.parametrize(("source", "master"), [("table", "jacobi"), ("table", "adaptive"), ("formula", "jacobi")])
def test_it_does_so_in_a_system_with_uneven_steps(name, source, master):
    components = {"d": block(name, **STEADY), "other": block("EntitySource", interarrivalTime="exponential(3)")}
    if source == "table":
        times = np.arange(801) * 0.05
        system = System(components, input=table(time=times, d__u=list(map(gentle, times))), interpolate=True)
    else:
        system = System({**components, "f": block("Formula", expression="4 + 1.5 * sin(0.3 * time)")}, ["f.y -> d.u"])
    result = simulate(system, stop_time=40, step_size=0.05, master=master)
    assert len(result) > 900 and worst_error(name, result["time"], result["d.outflow"], 0.05) < 0.3


@both
def test_a_creeping_delay_with_default_settings(name):
    result = simulate(name, FED, input=table(time=[0, 20], u=[4, 4.2]), interpolate=True)
    assert result["outflow"].min() > 9.9 - 1e-9 and result["outflow"].max() < 10 + 1e-9


@both
@pytest.mark.parametrize("step", [0.013, 0.05, 0.3, 1.1])
def test_a_tank_that_holds_the_outflow_gets_what_went_in(name, step):
    count = round(60 / step)
    rows = [{"u": 4 + 2 * sin(k * step), "inflow": 10 * (k < count)} for k in range(count + round(9 / step))]
    with started(name, hasConstantDelayTime=False, u=4, initialValue=25) as delay:
        held = series(delay, "outflow", step, rows)
        assert delay["load"] == 0
    assert min(held) >= 0 and fsum(held) * step == approx(25 + 10 * count * step, abs=2 * 10 * step)


@both
@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0, 3)), min_size=1, max_size=30))
def test_that_holds_for_any_delays(name, rows):
    with started(name, hasConstantDelayTime=False, u=1, delayTimeChanges=CONTINUOUS) as delay:
        held = series(delay, "outflow", 0.3, [{"inflow": rate, "u": u} for rate, u in rows + [(0, 1)] * 14])
    assert fsum(held) == approx(fsum(rate for rate, _ in rows), abs=2 * 9)


@both
@pytest.mark.parametrize("step", [None, 0.37])
def test_in_a_system_the_tank_is_exact(name, step):
    components = {"d": block(name, hasConstantDelayTime=False, initialValue=25), "tank": block(TANK)}
    components.update(
        f=block("Formula", expression="4 + 2 * sin(time)"), g=block("Formula", expression="10 * (time < 30)")
    )
    result = simulate(
        System(components, ["f.y -> d.u", "g.y -> d.inflow", "d.outflow -> tank.inflow"], stop_time=40), step_size=step
    )
    assert result["tank.level"] == approx(result["d.cumulativeOutflow"], abs=1e-12 * 325) and result["tank.level"][
        -1
    ] == approx(325)
    assert (np.diff(result["tank.level"]) <= np.diff(result["time"]) * result["d.outflow"].max() + 1e-9).all()


@pytest.mark.parametrize("step", [0.05, 0.25])
def test_a_jump_on_top_of_a_drift_stays_sharp_and_spares_what_is_inside(step):
    def outflow(jump):
        rows = [{"u": 4 + 0.1 * k * step + jump * (k * step >= 10)} for k in range(round(25 / step))]
        with started("PureDelay", **STEADY) as delay:
            return np.array(series(delay, "outflow", step, rows))

    times, plain, jumped = step * np.arange(round(25 / step) + 1), outflow(0), outflow(3)
    assert jumped[times < 15 - 2.5 * step] == approx(plain[times < 15 - 2.5 * step])
    assert not jumped[(times > 15 + step / 2) & (times < 18 - 1.5 * step)].any()
    assert jumped[times > 18 + 1.5 * step] == approx(10 / 1.1)


def test_an_interpolated_table_tells_its_jumps_from_its_ramps():
    feed = table(time=[0, 10, 10, 30], u=[4, 5, 5.01, 7.01])
    result = simulate("PureDelay", FED, input=feed, interpolate=True, step_size=0.5)
    gap = np.flatnonzero(result["outflow"] == 0)
    assert result["time"][[gap[0], gap[-1] + 1]] == approx([14.95, 15.01])


@both
def test_a_held_table_is_never_taken_for_a_drift(name):
    feed = table(time=np.arange(20), u=4 + 0.25 * np.arange(20))
    auto, held = (simulate(name, {**FED, **mode}, input=feed, step_size=1) for mode in ({}, {"delayTimeChanges": HELD}))
    assert auto.tolist() == held.tolist() and 0 in auto["outflow"]


@pytest.mark.parametrize("name", ["DelayFixed", "DelayInformation", "SmoothN", "DelayN"])
def test_told_of_a_drift_the_other_blocks_follow_it(name):
    is_signal, step = name != "DelayN", 0.1
    value, delay, output = ("u", "u_delayTime", "y") if is_signal else ("inflow", "u", "load")
    if name.startswith("DelayF") or name.startswith("DelayI"):
        values, exact = {"history": "-9 -9; 0 0"}, 3 - gentle(3)
    else:
        law = (lambda t, x: (1 - x) / gentle(t)) if is_signal else (lambda t, x: 1 - x / gentle(t))
        values, exact = {"n": 1}, solve_ivp(law, (0, 3), [0], rtol=1e-11, atol=1e-12).y[0, -1]
    errors = []
    for mode in (HELD, CONTINUOUS):
        with started(name, hasConstantDelayTime=False, delayTimeChanges=mode, **values, **{value: 1, delay: 4}) as each:
            errors.append(abs(series(each, output, step, [{delay: gentle(k * step)} for k in range(30)])[-1] - exact))
    assert errors[1] < errors[0] / 10
