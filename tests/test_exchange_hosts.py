"""Model Exchange with default settings in FMPy, PyFMI and OMSimulator."""

import json
import re
from functools import cache

import numpy as np
import pytest
from compiled import loop_solution, peak_memory
from fmpy import instantiate_fmu, simulate_fmu
from pytest import approx
from support import ROOT, SCRATCH, TANK, fmu, table

from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import execute, program, python_with, run_omc

MATERIAL = ["PureDelay", "Conveyor", "SimpleConveyor", "DelayN"]


def in_fmpy(block, stop, inputs, solver="CVode", start=0.0, **values):
    options = {"fmi_type": "ModelExchange", "solver": solver, "start_values": values, "record_events": True}
    return simulate_fmu(str(fmu(block)), start_time=start, stop_time=stop, input=inputs, **options)


@pytest.mark.parametrize("solver", ["CVode", "Euler"])
@pytest.mark.parametrize("block", MATERIAL)
@pytest.mark.parametrize("start", [0.0, 1000.0])
def test_fmpy_delivers_a_pulse_and_a_ramp(block, solver, start):
    times = start + np.array([0, 1.37, 1.37, 2.37, 2.37, 5, 7, 9, 50])
    inputs = table(time=times, inflow=[0, 0, 50, 50, 0, 0, 25, 0, 0])
    result = in_fmpy(block, start + 50, inputs, solver, start, delayTime=2.01)
    assert result["cumulativeOutflow"][-1] == approx(100, rel=1e-5)
    if block != "DelayN":
        edges = np.flatnonzero(abs(np.diff(result["outflow"])) == 50)  # FMPy records the value before each
        assert result["time"][edges] - start == approx([3.38, 4.38], abs=1e-9)


def test_fmpy_follows_a_variable_delay_and_a_pipe():
    times = np.linspace(0, 20, 20001)
    inputs = table(time=times, u=np.sin(times), u_delayTime=2 + 1.5 * np.sin(times))
    result = in_fmpy("DelayFixed", 20, inputs, hasConstantDelayTime=False)
    then = result["time"] - 2 - 1.5 * np.sin(result["time"])
    assert result["y"] == approx(np.sin(np.maximum(then, 0)), abs=1e-5)
    result = in_fmpy("PlugFlow", 20, table(time=times, u=times, velocity=times), length=8)
    assert result["y"][result["time"] > 5] == approx(np.sqrt(result["time"][result["time"] > 5] ** 2 - 16), abs=1e-6)


def test_fmpy_has_events_only_for_entities():
    inputs = np.array([(0, 0), (1.37, 0), (1.37, 1), (9, 1)], dtype=[("time", float), ("arrivals", np.int32)])
    result = in_fmpy("EntityDelay", 9, inputs, delayTime="2.01")
    assert result["time"][np.flatnonzero(np.diff(result["size"]))] == approx([1.37, 3.38], abs=1e-12)
    assert len(result) <= len(in_fmpy("EntityDelay", 9, None)) + 4


def test_fmpy_gives_a_plugin_a_pulse_between_its_samples():
    inputs = table(time=[0, 1.0031, 1.0031, 1.0061, 1.0061, 2], inflow=[0, 0, 1000, 1000, 0, 0])
    assert in_fmpy(TANK, 2, inputs)["level"][-1] == approx(3)


def instance(block, **values):
    model = unpacked(fmu(block, **values))
    made = instantiate_fmu(str(model.folder), model.description, "ModelExchange")
    made.enterInitializationMode()
    made.exitInitializationMode()
    return made, {name: [details.valueReference] for name, details in model.details.items()}


def test_an_event_that_changes_outputs_asks_for_another_iteration():
    block, at = instance("PureDelay", inflow=3.0)
    assert block.newDiscreteStates() == (False, False, False, False, True, 1.0)
    block.setTime(1.0)
    block.completedIntegratorStep()
    assert block.getReal(at["outflow"]) == [0]
    assert [block.newDiscreteStates()[0] for _ in range(2)] == [True, False]
    assert block.getReal(at["outflow"]) == [3]
    block.freeInstance()


@pytest.mark.parametrize("name", [*MATERIAL, "DelayFixed", "DelayInformation", "SmoothN", "PlugFlow", "Stock"])
def test_wild_trials_and_a_state_through_bytes_change_nothing(name):
    def run(is_rough):
        (block, at), seen = instance(name), []
        source, result = (at["inflow"], at["load"]) if "load" in at else (at["u"], at["y"])
        block.newDiscreteStates()
        for time in np.arange(1, 600) * 0.013:
            for trial in (time + 5, time + 0.3, time) if is_rough else ():
                block.setTime(trial)
                block.setReal(source, [1e3])
                block.getReal(result)
            block.setTime(time)
            block.setReal(source, [1 - np.cos(time)])
            block.completedIntegratorStep()
            seen += block.getReal(result)
            if is_rough and len(seen) % 200 == 0:
                data = block.serializeFMUstate(block.getFMUstate())
                block.freeInstance()
                block = instance(name)[0]
                block.setFMUstate(block.deSerializeFMUstate(data))
        block.freeInstance()
        return seen

    smooth = run(False)
    assert run(True) == approx(smooth, abs=1e-9) and max(smooth) > 1


def test_a_sampled_state_of_format_1_goes_on():
    saved = json.loads((ROOT / "tests" / "states" / "exchange" / "PureDelay-1.json").read_text())
    block, at = instance("PureDelay")
    block.setFMUstate(block.deSerializeFMUstate(saved["state"].encode()))
    for time, outflow in saved["outflows"]:
        block.setTime(time)
        block.setReal(at["inflow"], [0.0])
        block.newDiscreteStates()
        assert block.getReal(at["outflow"]) == [outflow]
    block.freeInstance()


PYFMI = """import json, sys, numpy as np, pyfmi
model = pyfmi.load_fmu(sys.argv[1], kind="ME")
model.set("hasConstantDelayTime", False)
inputs = (["inflow", "u"], lambda t: np.array([1 - np.cos(t), 4 + 1.5 * np.sin(0.3 * t)]))
result = model.simulate(100, 130, input=inputs, options={"ncp": 500, "result_handling": "memory", "solver": sys.argv[2]})
json.dump([list(result[name]) for name in ("time", "outflow", "cumulativeOutflow")], open("result.json", "w"))
"""


@pytest.mark.parametrize("solver", ["CVode", "ExplicitEuler", "Radau5ODE"])
def test_pyfmi_follows_a_drift(solver, tmp_path):
    execute([python_with("pyfmi"), "-I", "-c", PYFMI, fmu("PureDelay"), solver], tmp_path)
    time, outflow, total = np.array(json.loads((tmp_path / "result.json").read_text()))
    entry = np.linspace(100, 130, 100_001)
    entered = np.interp(time, entry + 4 + 1.5 * np.sin(0.3 * entry), entry)
    flowing = entered > 100.1
    assert outflow[flowing] == approx(((1 - np.cos(entered)) / (1 + 0.45 * np.cos(0.3 * entered)))[flowing], abs=1e-4)
    assert total == approx(entered - 100 - np.sin(entered) + np.sin(100), abs=1e-4)


# FMUs that are wired together.

CVODE = {"fmpy": "CVode", "pyfmi": "CVode", "omsimulator": "cvode"}
EULER = {"fmpy": "Euler", "pyfmi": "ExplicitEuler", "omsimulator": "explicit_euler"}
every_solver = pytest.mark.parametrize(("host", "solver"), [*CVODE.items(), *EULER.items()])


def prepared(folder, host, solver, fmus, wires, outputs, start, stop):
    """The command that runs them in a folder. A wire is `"a.y b.u"`."""
    wires, fmus = [wire.split() for wire in wires], {name: str(path) for name, path in fmus.items()}
    if host != "omsimulator":
        job = {"fmus": fmus, "wires": wires, "outputs": outputs, "start": start, "stop": stop, "solver": solver}
        (folder / "job.json").write_text(json.dumps(job))
        return ["timeout", 60, python_with(host), "-I", ROOT / "tests" / "coupled.py", host]
    script = [
        f'oms_newModel("m") oms_addSystem("m.r", oms_system_sc) oms_setSolver("m.r", oms_solver_sc_{solver})',
        *(f'oms_addSubModel("m.r.{name}", [==[{path}]==])' for name, path in fmus.items()),
        *(f'oms_addConnection("m.r.{source}", "m.r.{target}")' for source, target in wires),
        f'oms_setStartTime("m", {start}) oms_setStopTime("m", {stop}) oms_setResultFile("m", "result.csv")',
        'oms_removeSignalsFromResults("m", ".*")',
        *(f'oms_addSignalsToResults("m", [==[m.r.{re.escape(name)}]==])' for name in outputs),
        'oms_instantiate("m") oms_initialize("m") oms_simulate("m") oms_terminate("m")',
    ]
    (folder / "run.lua").write_text("\n".join(script))
    return ["timeout", 60, program("OMSimulator"), "run.lua"]


def together(folder, *system):
    execute(prepared(folder, *system), folder)
    with (folder / "result.csv").open() as file:
        names = [name.strip(' "\n').removeprefix("m.r.") for name in file.readline().split(",")]
        return dict(zip(names, np.loadtxt(file, delimiter=",").T))


START = 1000

RIG = """model Rig "Sources, tanks and a PI loop"
  Real t(start = 0, fixed = true) "A state, since Euler's method in OMSimulator misses time events";
  output Real pulse = if t >= 0.3 and t < 0.7 then 250 else 0, long = if t < 2 then 50 else 0,
    ramp = if t < 0.1 then 0 elseif t < 1.1 then 100 * (t - 0.1) elseif t < 2.1 then 100 * (2.1 - t) else 0,
    drift = 0.7 + 0.3 * sin(1.5 * t), wave = 1 - cos(t), speed = t;
  input Real flows[5], y; output Real tanks[5](each start = 0, each fixed = true), c = 1.2 * (5 * der(i) + i);
  output Real x(start = 0, fixed = true); Real i(start = 0, fixed = true);
equation
  der(t) = 1; der(tanks) = flows; der(i) = ((if t >= 1 then 1 else 0) - x) / 5; 5 * der(x) = y - x;
end Rig;"""


@cache
def rig():
    """As an FMU, so that the host's solver has states."""
    (SCRATCH / "rig").mkdir()
    run_omc(SCRATCH / "rig", [], RIG, 'buildModelFMU(Rig, version="2.0", fmuType="me");')
    return {"rig": SCRATCH / "rig" / "Rig.fmu"}


def error_of(solver):
    """CVODE's steps may each be off by 1e-4 with the hosts' defaults, and Euler's method is of first order."""
    return 3e-3 if solver in CVODE.values() else 1e-2


@every_solver
@pytest.mark.parametrize("source", ["pulse", "ramp", "long"])
def test_a_tank_holds_what_went_in(host, solver, source, tmp_path):
    fmus, wires = {**rig()}, []
    for number, block in enumerate(MATERIAL, 1):
        drifts = source == "long" and block != "SimpleConveyor"
        fmus[block] = fmu(block, hasConstantDelayTime=False) if drifts else fmu(block, delayTime=0.51)
        wires += [f"rig.drift {block}.u"] * drifts
        wires += [f"rig.{source} {block}.inflow", f"{block}.outflow rig.flows[{number}]"]
    fmus["through"] = fmu("Formula", expression="u")
    wires += [f"rig.{source} through.u", "through.y rig.flows[5]"]
    tanks = [f"rig.tanks[{number}]" for number in range(1, 6)]
    result = together(tmp_path, host, solver, fmus, wires, tanks, START, START + (5.5 if source == "long" else 4))
    *held, given = (result[name][-1] for name in tanks)
    assert given == approx(100, rel=0.03)  # Euler's method finds the edges late
    assert held == approx([given] * 4, rel=error_of(solver))


@every_solver
def test_a_variable_delay_and_a_pipe(host, solver, tmp_path):
    fmus = {**rig(), "d": fmu("DelayFixed", hasConstantDelayTime=False), "p": fmu("PlugFlow", length=2.0)}
    wires = ["rig.wave d.u", "rig.drift d.u_delayTime", "rig.wave p.u", "rig.speed p.velocity"]
    wires += ["d.y rig.flows[1]", "p.y rig.flows[2]"]
    result = together(tmp_path, host, solver, fmus, wires, ["d.y", "p.y"], START, START + 5)
    t, error = result["time"] - START, 1e-3 if solver == "explicit_euler" else 1e-5  # its events have old inputs
    assert result["d.y"] == approx(1 - np.cos(np.maximum(t - 0.7 - 0.3 * np.sin(1.5 * t), 0)), abs=error)
    assert result["p.y"] == approx(1 - np.cos(np.sqrt(np.maximum(t**2 - 4, 0))), abs=error)


@every_solver
def test_a_pi_loop(host, solver, tmp_path):
    fmus, wires = {**rig(), "d": fmu("DelayFixed", delayTime=3.0)}, ["rig.c d.u", "d.y rig.y"]
    result = together(tmp_path, host, solver, fmus, wires, ["rig.x"], START, START + 20)
    assert result["rig.x"] == approx(loop_solution(result["time"] - START), abs=error_of(solver))


@pytest.mark.parametrize(("host", "solver"), [*CVODE.items(), ("fmpy", "Euler"), ("pyfmi", "ExplicitEuler")])
def test_entities_wait_for_room_and_leave_on_time(host, solver, tmp_path):
    fmus = {**rig(), "s": fmu("EntitySource", interarrivalTime="0.41"), "q": fmu("EntityQueue")}
    fmus["d"] = fmu("EntityDelay", delayTime="0.57", capacity=1)
    wires = ["s.departures q.arrivals", "q.departures d.arrivals", "d.credit q.departureLimit"]
    result = together(tmp_path, host, solver, fmus, wires, ["d.departures"], START, START + 4)
    leaves = result["time"][1 + np.flatnonzero(np.diff(result["d.departures"]))] - START
    assert leaves == approx(0.41 + 0.57 * np.arange(1, 7), abs=1e-5 if host == "omsimulator" else 1e-9)


@pytest.mark.parametrize("host", CVODE)
def test_memory_stays_flat(host, tmp_path):
    fmus = {
        **rig(),
        "a": fmu("PureDelay", hasConstantDelayTime=False),
        "b": fmu("Conveyor", hasConstantDelayTime=False),
    }
    wires = ["rig.drift a.u", "rig.wave a.inflow", "rig.drift b.u", "a.outflow b.inflow", "b.outflow rig.flows[1]"]
    stops = (100, 3000)
    if host == "omsimulator":  # it takes steps of 0.001 with no states too, and there the rig's own memory grows
        stops, wires = (2, 15), ["rig.y a.u", "rig.y a.inflow", "rig.y b.u", "a.outflow b.inflow"]
        fmus["rig"] = fmu("Formula", expression="0.7 + 0.3 * sin(1.5 * time)")
    system = (host, CVODE[host], fmus, wires, ["b.load"], START)
    short, long = (peak_memory(prepared(tmp_path, *system, START + stop), tmp_path) for stop in stops)
    assert long < short + 3


@pytest.mark.parametrize("solver", ["cvode", "explicit_euler"])
@pytest.mark.parametrize("period", [0, 0.25])
def test_omsimulator_has_no_lag_in_a_chain(period, solver, tmp_path):
    link = fmu("PureDelay", communicationStep=period)
    fmus = {"a": fmu("PureDelay", communicationStep=period, inflow=5.0), "b": link, "c": link, "tank": fmu("Stock")}
    wires = ["a.outflow b.inflow", "b.outflow c.inflow", "c.outflow tank.inflow"]
    result = together(tmp_path, "omsimulator", solver, fmus, wires, ["c.outflow", "tank.load"], 0, 5)
    assert result["time"][result["c.outflow"] > 0][0] == approx(3, abs=2e-3)
    assert result["tank.load"][-1] == approx(10, abs=5e-3)  # it passes values on once in each step of 0.001


@pytest.mark.parametrize("solver", ["cvode", "explicit_euler"])
def test_omsimulator_solves_a_loop(solver, tmp_path):
    fmus = {"x": fmu("Stock", initialValue=1.0), "d": fmu("DelayFixed", initialValue=1.0)}
    result = together(tmp_path, "omsimulator", solver, fmus, ["x.load d.u", "d.y x.outflow"], ["x.load"], 0, 3)
    assert result["x.load"][-1] == approx(-1 / 6, abs=1e-4)
