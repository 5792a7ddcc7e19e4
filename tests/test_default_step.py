"""With no step_size, smooth systems agree with their closed forms, or with SciPy, to about 1%."""

import numpy as np
import pytest
from fmpy import simulate_fmu
from probes import probe
from pytest import approx
from scipy.integrate import solve_ivp
from support import block, network, table

from fmu_components import SimulationError, build, export, simulate
from fmu_components.systems.trials import Trials


def formula(expression):
    return block("Formula", expression=expression)


def test_a_formula_of_time_does_not_beat_with_the_step():
    system = network("f.y -> s.inflow", f=formula("10 + 5 * sin(2 * pi * time + 1)"), s=block("Stock"))
    assert simulate(system, stop_time=365)["s.load"][-1] == approx(3650, rel=1e-4)


def saturated():
    system = network("s.load -> f.x", "f.y -> s.inflow", s=block("Stock"), f=formula("min(5, (100 - x) / 0.3)"))
    system.stop_time, system.ports = 1000, {"level": "s.load"}
    return system


def test_a_loop_that_is_saturated_at_the_start_settles():
    load = simulate(saturated())["s.load"]
    assert load.max() < 100.5 and load[-1] == approx(100)


def test_a_packed_or_exported_system_keeps_the_checked_step(tmp_path):
    expected = simulate(saturated(), stop_time=25)["s.load"]
    assert simulate_fmu(str(build(saturated(), tmp_path)), stop_time=25)["level"][-1] == approx(100, rel=1e-4)
    system = saturated()
    system.stop_time = 25
    assert simulate(export(system, tmp_path / "a.ssp"))["s.load"].tolist() == expected.tolist()


def test_an_undamped_oscillator_keeps_its_amplitude():
    system = network("x.load -> v.outflow", "v.load -> x.inflow", x=block("Stock", initialValue=1), v=block("Stock"))
    result = simulate(system, stop_time=100)
    assert result["x.load"] == approx(np.cos(result["time"]), abs=0.01)


def test_an_epidemic_through_the_load_of_a_delay():
    system = network(
        *("s.load -> f.s", "i.load -> f.i", "f.y -> s.outflow", "f.y -> i.inflow"),
        s=block("Stock", initialValue=1e6),
        i=block("DelayN", n=1, delayTime=3, initialValue=1),
        f=formula("1.5 * s * i / 1e6"),
    )
    result = simulate(system, stop_time=365)

    def rates(_, levels):
        infections = 1.5 * levels[0] * levels[1] / 1e6
        return [-infections, infections - levels[1] / 3]

    healthy, ill = solve_ivp(rates, (0, 365), [1e6, 1], rtol=1e-10, t_eval=result["time"]).y
    assert result["i.load"] == approx(ill, abs=0.015 * ill.max())
    assert result["s.load"][-1] == approx(healthy[-1], rel=0.005)


@pytest.mark.parametrize("name", ["PureDelay", "DelayN"])
def test_the_integral_of_a_load_is_the_amount_times_the_delay(name):
    system = network("a.load -> s.inflow", a=block(name, delayTime=2.01), s=block("Stock"))
    pulse = table(time=[0, 1.1, 2.1, 1000], a__inflow=[0, 100, 0, 0])
    assert simulate(system, input=pulse)["s.load"][-1] == approx(201, rel=0.01)


def test_a_square_of_a_quick_decay():
    quick = block("DelayN", delayTime=0.5, n=1, initialValue=10)
    system = network("a.outflow -> f.a", "f.y -> s.inflow", a=quick, f=formula("a * a"), s=block("Stock"))
    assert simulate(system, stop_time=1000)["s.load"][-1] == approx(100, rel=0.01)


def test_a_delay_time_that_swings_faster_than_the_first_step():
    road = block("PureDelay", hasConstantDelayTime=False, inflow=10)
    result = simulate(network("f.y -> road.u", f=formula("4 + 1.5 * sin(0.3 * time)"), road=road), stop_time=110)
    outflow = result["road.outflow"][result["time"] > 20]
    assert (outflow.min(), outflow.max()) == approx((10 / 1.45, 10 / 0.55), rel=0.01)


def test_a_given_step_is_eulers_unless_midpoint_is_set():
    system = network("x.load -> x.outflow", x=block("Stock", initialValue=1))
    for midpoint, factor in ((None, 1 - 0.1), (True, 1 - 0.1 + 0.1**2 / 2)):
        result = simulate(system, stop_time=1, step_size=0.1, midpoint=midpoint)
        assert result["x.load"] == approx(factor ** np.arange(11))


def test_trials_say_nothing_and_a_failure_comes_from_the_real_run(caplog):
    system = network("f.y -> a.inflow", f=formula("log(3 - time) - 5"), a=block("PureDelay"))
    with pytest.raises(SimulationError) as failure:
        simulate(system, stop_time=10)
    assert failure.value.result["time"][-1] == approx(2.9, abs=0.1) and caplog.text.count("is negative") == 1


def test_results_that_do_not_settle_get_a_warning(caplog, monkeypatch):
    monkeypatch.setattr("fmu_components.systems.trials.AFFORDABLE_WORK", 1000)
    simulate(network("f.y -> s.inflow", f=formula("sin(1e4 * time)"), s=block("Stock")), stop_time=100)
    assert "still depends on the step" in caplog.text


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(("before", "after"), [(8, 2), (2, 8)])
def test_a_conveyor_acts_at_once_on_a_new_delay_time(before, after, width):
    system = network(belt=block("Conveyor", hasConstantDelayTime=False, inflow=10, width=width))
    lane = "[2]" * (width > 1)
    result = simulate(system, input={"time": [0, 100, 200], f"belt.u{lane}": [before, after, after]})
    time, load, outflow = result["time"], result[f"belt.load{lane}"], result[f"belt.outflow{lane}"]
    later = time > 100.05
    assert load[later] == approx(np.minimum(10 * (before + time[later] - 100), 10 * after), abs=0.2)
    assert np.diff(time) @ outflow[:-1] == approx(result[f"belt.cumulativeOutflow{lane}"][-1])


ROLLS_BACK = 'canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true"'


def regulated(tank):
    return network("tank.x -> f.x", "f.y -> tank.u", tank=tank, f=formula("min(5, (100 - x) / 0.3)"))


def test_a_loop_through_another_tools_fmu_settles(caplog):
    result = simulate(regulated({"fmu": probe(flags=ROLLS_BACK)}), stop_time=1000)
    assert result["tank.x"].max() < 100.5 and result["tank.x"][-1] == approx(100) and not caplog.text


def test_an_fmu_that_cannot_roll_back_is_run_once_and_the_user_is_told(caplog):
    assert len(simulate(regulated({"fmu": probe()}), stop_time=1000)) == 101
    assert "the step of 10 is a guess, since tank declares none" in caplog.text


def test_a_fatal_error_on_trial_leaves_the_real_run_its_rows():
    with pytest.raises(SimulationError) as failure:
        simulate(regulated({"fmu": probe(flags=ROLLS_BACK), "parameters": {"fatalAt": 9.55}}), stop_time=10)
    assert failure.value.result["time"][-1] == approx(9.5)


def test_a_daily_rate_of_arrivals_does_not_beat_with_the_step():
    rate, door = formula("2 + 2 * sin(2 * pi * time + 1)"), block("EntitySource", interarrivalTime="1")
    system = network("f.y -> door.rate", "door => out", f=rate, door=door, out=block("EntitySink"))
    assert simulate(system, stop_time=365)["out.count"][-1] == approx(730, abs=2)


def test_a_quick_loop_behind_random_entities_settles():
    system = network(
        *("door => out", "out.count -> f.n", "s.load -> f.x", "f.y -> s.inflow"),
        door=block("EntitySource", interarrivalTime="exponential(0.01)"),
        out=block("EntitySink"),
        s=block("Stock"),
        f=formula("min(5, (99 + min(n, 1) - x) / 0.3)"),
    )
    load = simulate(system, stop_time=1000)["s.load"]
    assert load.max() < 100.5 and load[-1] == approx(100)


def test_trials_do_not_follow_every_one_of_many_entities(monkeypatch):
    monkeypatch.setattr("fmu_components.systems.trials._MOST_EVENTS", 100)
    monkeypatch.setattr("fmu_components.engine.recorder._CHUNK_VALUES", 100)
    ends, compare = [], Trials._compare
    monkeypatch.setattr(Trials, "_compare", lambda *given: ends.append(given[2].times[-1]) or compare(*given))
    system = network(
        *("door => out", "out.count -> f.n", "s.load -> f.x", "f.y -> s.inflow"),
        door=block("EntitySource", interarrivalTime="0.01"),
        out=block("EntitySink"),
        s=block("Stock"),
        f=formula("n - x"),
    )
    assert simulate(system, stop_time=30)["s.load"][-1] == approx(2900, abs=1)
    assert ends and max(ends) < 10


def test_a_quick_loop_through_entities():
    """The rate is the time since the start, less the count. So it ends up rising from 0.5 to 1.5 for each entity."""
    system = network(
        *("door => out", "out.count -> f.n", "s.load -> f.x", "f.y -> door.rate"),
        door=block("EntitySource", interarrivalTime="1"),
        out=block("EntitySink"),
        s=block("Stock", inflow=1),
        f=formula("max(0, x - n)"),
    )
    result = simulate(system, stop_time=200)
    assert result["f.y"][result["time"] > 50].min() == approx(0.5, abs=0.02)
