import itertools
import re
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import EXAMPLES, ROOT, TANK, block, fmu, modelica_plant, table

from fmu_components import InputError, SimulationError, System, simulate
from fmu_components.conformance.hosts import execute
from fmu_components.engine.masters import MASTERS

every_master = pytest.mark.parametrize("master", MASTERS)
FAULTY = str(ROOT / "tests" / "blocks" / "faulty.py")


def at(result, name, time):
    return result[name][np.flatnonzero(np.isclose(result["time"], time, rtol=0, atol=1e-12))[0]]


@every_master
@pytest.mark.parametrize("delay", [block("DelayFixed", initialValue=1), block("PureDelay", initialValue=1)], ids=str)
def test_a_loop_with_a_modelica_plant_converges(master, delay):
    ports = ("u", "y") if delay["block"] == "DelayFixed" else ("inflow", "outflow")
    connections = [f"plant.x -> delay.{ports[0]}", f"delay.{ports[1]} -> plant.measured"]
    system = System(
        {"plant": {"fmu": modelica_plant("constant")}, "delay": delay}, connections, stop_time=3, master=master
    )
    errors = []
    for step in (0.1, 0.01):
        result = simulate(system, step_size=step)
        errors.append(max(abs(at(result, "plant.x", time) - x) for time, x in ((1, 0), (2, -0.5), (3, -1 / 6))))
    assert errors[1] < errors[0] / 3 and errors[1] < 0.006


@every_master
def test_a_chain_of_delays_has_neither_lag_nor_lead(master):
    components = {"c": block("DelayFixed"), "b": block("Conveyor", delayTime=1.5), "a": block("PureDelay", delayTime=2)}
    system = System(
        components, ["a.outflow -> b.inflow", "b.outflow -> c.u"], stop_time=7, step_size=0.5, master=master
    )
    result = simulate(system, input=table(time=[0, 1], a__inflow=[0, 4]))
    fronts = [result["time"][result[name] > 0][0] for name in ("a.outflow", "b.outflow", "c.y")]
    assert fronts == approx([3, 4.5, 5.5])
    assert set(result["c.y"]) == {0, 4}


def test_gauss_seidel_gives_other_fmus_the_newest_values():
    plant = {"fmu": modelica_plant()}
    first = {**plant, "parameters": {"measured": 1}}
    system = System({"second": plant, "first": first}, ["first.x -> second.measured"], stop_time=0.25, step_size=0.25)
    assert [simulate(system, master=m)["second.x"][-1] for m in ("jacobi", "gauss-seidel")] == [0.75, 0.8125]


def test_the_adaptive_master_refuses_an_fmu_whose_rollback_is_broken():
    with pytest.raises(InputError, match="Plant loses its parameter gain"):
        simulate(modelica_plant(), master="adaptive")


def test_the_adaptive_master_meets_a_tighter_tolerance_with_more_steps():
    runs = [
        simulate(
            EXAMPLES / "dead_time" / "system.toml",
            {"sensor.delayTime": 1},
            master="adaptive",
            step_size=0.5,
            stop_time=2,
            tolerance=t,
        )
        for t in (1e-2, 1e-4)
    ]
    coarse, fine = (abs(run["plant.x"][-1] + 0.5) for run in runs)
    assert fine < coarse / 5 and len(runs[1]) > 5 * len(runs[0])


@every_master
@pytest.mark.parametrize("name", ["PureDelay", "Conveyor", "DelayN"])
@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.floats(0.01, 2), st.floats(0, 9), st.floats(0.1, 3)), min_size=1, max_size=6),
    st.floats(0.1, 1.5),
    st.sampled_from([0, 7]),
    st.sampled_from([0, 0, 0.4]),
)
def test_a_tank_ends_up_with_exactly_what_went_in(master, name, rows, step, load, period):
    lengths, rates, delays = zip(*rows)
    feed = table(time=np.cumsum([0, *lengths]), a__inflow=[*rates, 0], a__u=[*delays, 1])
    first = block(name, hasConstantDelayTime=False, initialValue=load, samplingPeriod=period)
    components = {"tank": block(TANK), "b": block("PureDelay", delayTime=0.37), "a": first}
    system = System(components, ["a.outflow -> b.inflow", "b.outflow -> tank.inflow"], stop_time=45, step_size=step)
    result = simulate(system, input=feed, master=master, tolerance=0.2)
    entered = result["a.cumulativeInflow"][-1] if period else np.dot(lengths, rates)
    assert result["tank.level"][-1] == approx(load + entered, rel=1e-11, abs=1e-11)
    assert np.diff(result["tank.level"]).min() >= 0


def test_plain_coupling_loses_what_conserving_keeps():
    components = {"a": block("PureDelay", delayTime=0.7, initialValue=7), "tank": block(TANK)}
    system = System(components, ["a.outflow -> tank.inflow"], stop_time=3, step_size=1)
    assert [simulate(system, conserve=conserve)["tank.level"][-1] for conserve in (True, False)] == approx([7, 10])


@every_master
def test_leaks_are_conserved_too(master):
    leaky = block("PureDelay", delayTime=1.3, initialValue=8, nOutflows=2, **{"weights[2]": 3})
    connections = ["a.splitOutflow[1] -> x.inflow", "a.splitOutflow[2] -> y.inflow"]
    last = simulate(
        System({"a": leaky, "x": block(TANK), "y": block(TANK)}, connections, stop_time=4, step_size=1, master=master)
    )[-1]
    assert (last["x.level"], last["y.level"]) == approx((2, 6))


@pytest.mark.parametrize("values", [{"delayTime": 0.2}, {"delayTime": 0}, {"delayTime": 3, "samplingPeriod": 1.5}])
def test_a_steady_flow_stays_steady_under_conservation(values):
    components = {"a": block("PureDelay", init="SteadyState", inflow=5, **values), "tank": block(TANK)}
    result = simulate(System(components, ["a.outflow -> tank.inflow"], stop_time=6, step_size=0.5))
    assert result["tank.level"] == approx(5 * result["time"])


def test_a_chain_starts_in_steady_state():
    components = {f"d{i}": block("DelayN", init="SteadyState", delayTime=i) for i in range(60, 0, -1)}
    connections = [f"d{i}.outflow -> d{i + 1}.inflow" for i in range(1, 60)]
    result = simulate(System(components, connections, stop_time=1, step_size=0.5), {"d1.inflow": 2})
    assert result["d60.load"] == approx([120] * 3)


@pytest.mark.parametrize("gain", [0.5, 0.999, -3])
def test_a_loop_starts_in_steady_state(gain, tmp_path):
    (tmp_path / "mixer.py").write_text(
        "from fmu_components.slave import *\n"
        "class Mixer(Block):\n"
        "    back, gain, out = Input(0.0, ''), Parameter(0.0, ''), Output(0.0, '')\n"
        "    def start(self): self.out = 1 + self.gain * self.back\n"
        "    def step(self, dt): self.start()\n"
    )
    components = {"mix": block(str(tmp_path / "mixer.py"), gain=gain), "d": block("DelayFixed", init="SteadyState")}
    system = System(components, ["mix.out -> d.u", "d.y -> mix.back"], stop_time=1, step_size=0.5)
    assert simulate(system)["d.y"] == approx([1 / (1 - gain)] * 3)
    with pytest.raises(InputError, match="do not settle"):
        simulate(system, {"mix.gain": 1})


@pytest.mark.parametrize("rate", [5, 5e9, 5e-9])
def test_initial_conditions_are_solved_for_the_free_loads(rate):
    components = {
        "a": block("PureDelay", init="Free", delayTime=4),
        "b": block("DelayN", init="SteadyState", delayTime=2),
    }
    system = System(components, ["a.outflow -> b.inflow"], stop_time=1, step_size=1, initial={"b.load": 2 * rate})
    assert simulate(system)["a.load"][0] == approx(4 * rate, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("init", "conditions", "text"),
    [
        ("Free", {"a.outflow": -5}, "a.outflow = -5 has no solution"),
        ("Free", {"a.outflow": 5, "a.load": 1}, "has no solution"),
        ("Free", {"a.cumulativeInflow": 1}, "has no solution"),
        ("FixedValue", {"a.outflow": 5}, "nothing to solve for"),
    ],
)
def test_initial_conditions_without_a_solution(init, conditions, text):
    with pytest.raises(InputError, match=text):
        simulate(System({"a": block("PureDelay", init=init)}, stop_time=1, initial=conditions))


@pytest.mark.parametrize(
    ("connections", "text"),
    [
        (["a.outflw -> b.inflow"], "unknown variable 'outflw'. Did you mean 'outflow'?"),
        (["c.outflow -> b.inflow"], "unknown component 'c'"),
        (["s.departures -> b.inflow"], "s.departures is Integer, but b.inflow is Real"),
        (["a.outflow -> b.inflow", "a.load -> b.inflow"], "b.inflow is already driven by a.outflow"),
        (["a.load -> b.u"], "b.u is switched off. Set b.hasConstantDelayTime = false"),
        (["a.inflow -> b.inflow"], "a.inflow is not an output"),
        (["a.load -> b.delayTime"], "b.delayTime is not an input"),
        (["a.load b.inflow"], "write it as"),
    ],
)
def test_bad_connections_are_refused_before_the_run(connections, text):
    components = {"a": block("PureDelay"), "b": block("PureDelay"), "s": block("EntitySource")}
    with pytest.raises(InputError, match=re.escape(f"connection '{connections[-1]}': {text}")):
        simulate(System(components, connections, stop_time=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stoptime = 1", "Did you mean 'stop_time'?"),
        ("stop_time = 1", "give at least one component"),
        ("stop_time = ", "this is not TOML"),
        ("stop_time = 'soon'\n[components.a]\nblock = 'PureDelay'", "stop_time = 'soon': use a finite number"),
        ("[components.a]\nblock = 'PureDelay'", "stop_time is missing"),
        ("stop_time = 1\n[components.a]\nblock = 'puredelay'", "components.a: unknown block 'puredelay'. Did you mean"),
        ("stop_time = 1\n[components.a]\nfmu = 'gone.fmu'", "components.a: there is no file"),
        ("stop_time = 1\n[components.a]\nblock = 'PureDelay'\ndelayTime = 2", "components.a: unknown key 'delayTime'"),
        ("stop_time = 1\n[components.a]\nblock = 'PureDelay'\nparameters.delay = 2", "Did you mean 'delayTime'?"),
        (
            "stop_time = 1\n[components.a]\nblock = 'PureDelay'\nparameters.init = 'Steady'",
            "Did you mean 'SteadyState'",
        ),
    ],
)
def test_bad_system_files(text, message, tmp_path):
    (tmp_path / "system.toml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        simulate(tmp_path / "system.toml")


def test_steps_land_on_table_rows_and_events():
    components = {"a": block("PureDelay"), "s": block("EntitySource", interarrivalTime="0.7")}
    result = simulate(System(components, stop_time=2, step_size=1, input=table(time=[0.25], a__inflow=[4])))
    assert np.unique(result["time"].round(8)) == approx([0, 0.25, 0.7, 1, 1.25, 1.4, 2])
    assert at(result, "a.cumulativeInflow", 2) == 7


def test_steps_land_on_any_components_next_event_time(tmp_path):
    (tmp_path / "alarm.py").write_text(
        "from fmu_components.slave import *\n"
        "class Alarm(Block):\n"
        "    @computed('')\n"
        "    def nextEventTime(self) -> float: return 0.3 if self.elapsed < 0.2 else 1e60\n"
        "    def step(self, dt): pass\n"
    )
    assert simulate(tmp_path / "alarm.py", stop_time=1, step_size=1)["time"].round(8).tolist() == [0, 0, 0.3, 1]


def test_an_fmu_that_cannot_vary_its_step_gets_only_regular_ones(tmp_path):
    flag = b'canHandleVariableCommunicationStepSize="%s"'
    with zipfile.ZipFile(fmu("EntitySource")) as old, zipfile.ZipFile(tmp_path / "rigid.fmu", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(flag % b"true", flag % b"false"))
    assert simulate(tmp_path / "rigid.fmu", stop_time=3, step_size=1.5)["time"].tolist() == [0, 1.5, 3]
    with pytest.raises(InputError, match="takes only equal steps, and none ends at time 4"):
        simulate(tmp_path / "rigid.fmu", stop_time=4, step_size=1.5)


def test_a_recorded_input_is_not_a_row_late():
    components = {"a": block("PureDelay", inflow=1), "b": block("PureDelay")}
    system = System(components, ["a.outflow -> b.inflow"], stop_time=2, step_size=1, record=["b.inflow"])
    assert simulate(system)["b.inflow"].tolist() == [0, 1, 1]


def test_a_failure_names_component_time_and_cause_and_keeps_the_rows():
    with pytest.raises(SimulationError, match=r"bad failed at time 3: ZeroDivisionError: 100% wrong \(") as failure:
        simulate(System({"bad": block(FAULTY, fault="raise")}, stop_time=9, step_size=1))
    assert failure.value.result["bad.y"].tolist() == [0, 1, 2, 3]


def test_an_fmi_3_neighbour(tmp_path):
    source = ROOT / "tests" / "blocks" / "integrator3.py"
    execute([sys.executable, "-m", "pythonfmu3", "build", "-f", source, "-d", tmp_path], tmp_path)
    components = {
        "a": {"fmu": fmu("PureDelay"), "parameters": {"initialValue": 7, "delayTime": 0.7, "init": "fixedvalue"}},
        "s": block("EntitySource"),
        "i": {"fmu": tmp_path / "Integrator3.fmu"},
    }
    system = System(components, ["a.outflow -> i.rate", "s.departures -> i.count"], stop_time=3.5, step_size=1)
    assert simulate(system)[["i.total", "i.doubled", "i.positive"]][-1].tolist() == (approx(7), 6, True)
    with pytest.raises(InputError, match="which i lacks"):
        simulate(system, master="adaptive")


def line(*middle, **source):
    """A source, then the named blocks, all with records and credit."""
    components = {"source": block("EntitySource", seed=3, interarrivalTime="exponential(1)", **source), **dict(middle)}
    names, wires = list(components), ("departures -> {}.arrivals", "entitiesOut -> {}.entitiesIn")
    connections = [f"{a}.{wire.format(b)}" for a, b in itertools.pairwise(names) for wire in wires]
    return System(components, connections + [f"{b}.credit -> {a}.departureLimit" for a, b in itertools.pairwise(names)])


@every_master
@settings(max_examples=8)
@given(st.floats(0.05, 7), st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_no_entity_is_lost_or_duplicated(master, step, capacities):
    system = line(
        ("queue", block("EntityQueue", capacity=2)), ("delay", block("EntityDelay", delayTime="exponential(1)"))
    )
    feed = table(time=[0, 5.5, 11.1, 17], delay__capacity=[*capacities, 2])
    result = simulate(system, master=master, step_size=step, stop_time=40, input=feed)
    made = simulate(line(), stop_time=40, step_size=40)["source.departures"][-1]
    last = result[-1]
    held = ("source.waiting", "queue.size", "queue.waiting", "delay.size", "delay.waiting", "delay.departures")
    assert sum(last[name] for name in held) == made
    assert last["delay.departures"] > 15


@every_master
@pytest.mark.parametrize("step", [0.37, 50])
def test_queue_and_delay_equal_a_service(master, step, caplog):
    work, sizes = {"delayTime": "entity.size", "capacity": 2}, {"entity.size": "exponential(0.55)"}
    apart = line(("queue", block("EntityQueue")), ("server", block("EntityDelay", **work)), **sizes)
    exits = []
    for system in (apart, line(("server", block("EntityService", **work)), **sizes)):
        result = simulate(system, master=master, step_size=step, stop_time=200)
        exits.append(result["time"][np.searchsorted(result["server.departures"], np.arange(1, 151))])
    assert exits[0] == approx(exits[1], abs=1e-6)
    assert not caplog.records


def test_two_random_blocks_are_independent_and_runs_repeat():
    source = block("EntitySource", interarrivalTime="exponential(1)")
    first, second = (simulate(System({"a": source, "b": source}, stop_time=5)) for _ in range(2))
    assert first.tolist() == second.tolist()
    assert first["a.timeOfNextEvent"][0] != first["b.timeOfNextEvent"][0]
