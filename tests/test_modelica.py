"""Through OpenModelica's importFMU. The conformance suite runs every block that way as well."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import EXAMPLES, STEADY_STATE, fmu, series, started

from fmu_components.conformance.hosts import Experiment, HostError, execute, in_modelica, program, simulate_in_omc

STEADY = "init = PureDelay_me_FMU.Init.SteadyState"


def grid(start, stop, count):
    return np.linspace(start, stop, count + 1).tolist()


@pytest.mark.parametrize("start", [0, 1000, -3])
def test_two_instances_and_another_fmu_in_a_chain(start, tmp_path):
    source = f"""model M
      PureDelay_me_FMU a(delayTime = 1, communicationStep = 0.5, {STEADY});
      PureDelay_me_FMU b(delayTime = 2, communicationStep = 0.5, {STEADY});
      DelayFixed_me_FMU c(delayTime = 0.5, communicationStep = 0.25, initialValue = 9);
    equation
      a.inflow = if time >= {start + 1} then 5 else 2; a.u = 0; b.u = 0; c.u_delayTime = 0;
      connect(a.outflow, b.inflow); connect(b.outflow, c.u);
    end M;"""
    fmus = [fmu("PureDelay"), fmu("DelayFixed")]
    trace = simulate_in_omc(tmp_path, fmus, source, grid(start, start + 5, 10), ["a.outflow", "b.outflow", "c.y"])
    assert trace == {"a.outflow": [2] * 4 + [5] * 7, "b.outflow": [2] * 8 + [5] * 3, "c.y": [9] + [2] * 8 + [5] * 2}


def test_a_loop_straight_from_outflow_to_inflow(tmp_path):
    source = """model M
      PureDelay_me_FMU a(delayTime = 1, communicationStep = 0.5, initialValue = 6,
        hasExogenousHistory = true, history = "0 1; 0.5 1; 0.5 2; 1 2");
    equation connect(a.outflow, a.inflow); a.u = 0; end M;"""
    trace = simulate_in_omc(tmp_path, [fmu("PureDelay")], source, grid(0, 4, 8), ["a.outflow", "a.load"])
    assert trace == {"a.outflow": approx([4, 8] * 4 + [4]), "a.load": approx([6] * 9)}


def test_a_loop_through_an_integrator_equals_co_simulation(tmp_path):
    source = """model M
      PureDelay_me_FMU a(initialValue = 1, communicationStep = 0.1);
      Real x(start = 1, fixed = true);
    equation a.inflow = x; a.u = 0; der(x) = -a.outflow; end M;"""
    expected = [1.0]
    for k in range(30):
        expected.append(expected[-1] - 0.1 * (expected[k - 10] if k >= 10 else 1))
    assert simulate_in_omc(tmp_path, [fmu("PureDelay")], source, grid(0, 3, 30), ["x"])["x"] == approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("init", [1, 2, 3])
def test_every_start_with_a_variable_delay_and_odd_names(init, tmp_path):
    path = fmu("PureDelay", nOutflows=2, hasStockInfoOutput=True)
    parameters = {"init": init, "initialValue": 8.0, "hasConstantDelayTime": False}
    trace = in_modelica(Experiment(path, parameters, [{"inflow": 3.0, "u": 4.0, "weights[2]": 3.0}] * 2, 1.0), tmp_path)
    load = 12 if init == STEADY_STATE else 8
    assert trace["y_stockInfo.infoLevel"][0] == load
    assert trace["splitOutflow[2]"] == approx([0.75 * load / 4] * 3)


@pytest.mark.parametrize("delay", [1e-3, 3.1536e7])
def test_any_delay_works_by_default(delay, tmp_path):
    source = f"""model M PureDelay_me_FMU a(delayTime = {delay});
    equation a.inflow = time / {delay}; a.u = 0; end M;"""
    trace = simulate_in_omc(tmp_path, [fmu("PureDelay")], source, grid(0, 3 * delay, 6), ["a.outflow"])
    assert trace["a.outflow"] == approx([0, 0, 0, 0.5, 1, 1.5, 2], abs=1e-4)


@pytest.mark.parametrize("options", ['method="euler"', 'method="cvode"', "tolerance=1e-3", "tolerance=1e-10"])
def test_no_solver_setting_moves_a_sample(options, tmp_path):
    source = """model M
      PureDelay_me_FMU a(delayTime = 30, communicationStep = 10);
      Real x(start = 0, fixed = true);
    equation a.inflow = 1 + floor(time / 10); a.u = 0; der(x) = a.outflow; end M;"""
    trace = simulate_in_omc(tmp_path, [fmu("PureDelay")], source, grid(0, 500, 50), ["a.outflow"], options)
    assert trace["a.outflow"] == [0, 0, 0, *range(1, 49)]


def test_a_bad_relation_reaches_the_log(tmp_path):
    experiment = Experiment(fmu("PureDelay"), {"delayTime": 5.0, "maxDelayTime": 4.0}, [{}], 1.0)
    with pytest.raises(HostError, match=r"delayTime = 5\.0: use a value from minDelayTime"):
        in_modelica(experiment, tmp_path)


def errors_against_builtin(tmp_path, block, declaration, equations):
    """The mean error of `y` against `exact`, for three steps that each are a quarter of the one before."""
    steps = (0.08, 0.02, 0.005)
    parts = "".join(f"{block}_me_FMU b{i}({declaration}, communicationStep = {h});" for i, h in enumerate(steps))
    wiring = "".join(equations[1].replace("b.", f"b{i}.") for i in range(3))
    source = f"model M {parts} {equations[0]} {wiring} end M;"
    trace = simulate_in_omc(tmp_path, [fmu(block)], source, grid(0, 8, 200), ["exact", "b0.y", "b1.y", "b2.y"])
    return [np.abs(np.subtract(trace[f"b{i}.y"], trace["exact"])).mean() for i in range(3)]


def test_delay_fixed_converges_to_delay(tmp_path):
    model = "Real u = sin(time), d = 1.5 + 0.5 * sin(0.7 * time), exact = delay(u, d, 3); equation"
    errors = errors_against_builtin(
        tmp_path, "DelayFixed", "hasConstantDelayTime = false", (model, "b.u = u; b.u_delayTime = d;")
    )
    assert errors[0] > 2.5 * errors[1] > 6 * errors[2] and errors[2] < 0.003


def test_plug_flow_converges_to_spatial_distribution(tmp_path):
    model = """Real v = 0.6 + cos(time), near = sin(time), far = 0.3 * time, x(start = 0, fixed = true), back, exact;
    equation der(x) = v; (back, exact) = spatialDistribution(near, far, x, v >= 0, {0.0, 1.0}, {0.0, 0.0});"""
    wiring = "b.u = near; b.u_reverse = far; b.velocity = v;"
    errors = errors_against_builtin(tmp_path, "PlugFlow", "length = 1", (model, wiring))
    assert errors[0] > 2 * errors[1] > 4 * errors[2] and errors[2] < 0.01


def test_entities_pass_between_imported_blocks(tmp_path):
    idle = "".join(
        f"{name}.commands = 0; {name}.command = 1; {name}.commandEntity = 0; {name}.entity_size = 0;"
        f"{name}.entity_speed = 0; {name}.entity_priority = 0;"
        for name in "qd"
    )
    source = f"""model M
      EntitySource_me_FMU s(entity_size = "1.5", communicationStep = 0.01);
      EntityQueue_me_FMU q(communicationStep = 0.01);
      EntityDelay_me_FMU d(delayTime = "entity.size", communicationStep = 0.01);
    equation
      {idle} q.capacity = 100; d.capacity = 1; s.rate = 1; d.down = 0; d.u = 0; d.commandTime = 0;
      q.arrivals = s.departures; q.entitiesIn = s.entitiesOut; s.departureLimit = 1000;
      d.arrivals = q.departures; d.entitiesIn = q.entitiesOut; q.departureLimit = pre(d.credit); d.departureLimit = 1000;
    end M;"""
    fmus = [fmu(name) for name in ("EntitySource", "EntityQueue", "EntityDelay")]
    trace = simulate_in_omc(tmp_path, fmus, source, grid(0, 9, 3), ["d.departures", "d.meanTimeInBlock", "q.size"])
    assert trace["d.departures"] == [0, 1, 3, 5]
    assert trace["d.meanTimeInBlock"][-1] == approx(1.5)


def test_the_example_runs_as_it_is(tmp_path):
    shutil.copytree(EXAMPLES / "modelica", tmp_path / "example")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    output = execute([program("omc"), "run.mos"], tmp_path / "example", environment)
    printed = {name: float(value) for name, value in re.findall(r"(\w+) at \d+: (\S+)", output)}
    assert printed == {"stock": approx(35), "x": approx(-0.5, abs=1e-4)}
    with started("PureDelay", delayTime=3, init=STEADY_STATE, inflow=5) as block:
        series(block, "load", 2, [{}] + [{"inflow": 8}] * 4)
        assert printed["stock"] == approx(20 + block["cumulativeOutflow"] - 50)
