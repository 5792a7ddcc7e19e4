"""Model Exchange with default settings in FMPy, PyFMI and OMSimulator."""

import csv
import json

import numpy as np
import pytest
from fmpy import instantiate_fmu, simulate_fmu
from pytest import approx
from support import ROOT, TANK, fmu, table

from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import execute, program, python_with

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


def in_omsimulator(folder, fmus, connections, values, stop, solver):
    script = ['oms_newModel("m") oms_addSystem("m.r", oms_system_sc)', f'oms_setSolver("m.r", oms_solver_sc_{solver})']
    script += [f'oms_addSubModel("m.r.{name}", [==[{path}]==])' for name, path in fmus.items()]
    script += [f'oms_addConnection("m.r.{source}", "m.r.{target}")' for source, target in connections]
    script += [f'oms_setStopTime("m", {stop}) oms_setResultFile("m", "r.csv") oms_instantiate("m")']
    script += [f'oms_setReal("m.r.{name}", {value})' for name, value in values.items()]
    (folder / "run.lua").write_text("\n".join([*script, 'oms_initialize("m") oms_simulate("m") oms_terminate("m")']))
    execute(["timeout", 60, program("OMSimulator"), "run.lua"], folder)
    with (folder / "r.csv").open() as file:
        rows = list(csv.DictReader(file, skipinitialspace=True))
    return {name.removeprefix("m.r."): np.array([float(row[name]) for row in rows]) for name in rows[0] if name}


@pytest.mark.parametrize("solver", ["cvode", "explicit_euler"])
@pytest.mark.parametrize("period", [0, 0.25])
def test_omsimulator_has_no_lag_in_a_chain(period, solver, tmp_path):
    values = {"a.inflow": 5, **{f"{name}.communicationStep": period for name in "abc"}}
    fmus = {**dict.fromkeys("abc", fmu("PureDelay")), "tank": fmu("Stock")}
    wires = [("a.outflow", "b.inflow"), ("b.outflow", "c.inflow"), ("c.outflow", "tank.inflow")]
    result = in_omsimulator(tmp_path, fmus, wires, values, 5, solver)
    assert result["time"][result["c.outflow"] > 0][0] == approx(3, abs=2e-3)
    assert result["tank.load"][-1] == approx(10, abs=5e-3)  # it passes values on once in each step of 0.001


@pytest.mark.parametrize("solver", ["cvode", "explicit_euler"])
def test_omsimulator_solves_a_loop(solver, tmp_path):
    fmus = {"x": fmu("Stock", initialValue=1.0), "d": fmu("DelayFixed", initialValue=1.0)}
    result = in_omsimulator(tmp_path, fmus, [("x.load", "d.u"), ("d.y", "x.outflow")], {}, 3, solver)
    assert result["x.load"][-1] == approx(-1 / 6, abs=1e-4)
