"""Blocks with a width, as FMUs. A lane has to do what a lone block does."""

import json
import random
import re
import zipfile

import numpy as np
import pytest
from compiled import Compiled, apart_from_events
from fmpy import instantiate_fmu, simulate_fmu
from fmpy.validation import validate_fmu
from pytest import approx
from support import ROOT, SCRATCH, TANK, command, fmu, refusal, table

from fmu_components import InputError, build, simulate
from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.hosts import HOSTS, Experiment
from fmu_components.packaging.registry import make_component

VARIABLE = {"hasConstantDelayTime": False}
MATERIAL = {"inflow": (0, 5), "u": (0.5, 3)}
SIGNAL = {"u": (-5, 5), "u_delayTime": (0.5, 3)}
CASES = {
    "PureDelay": ({**VARIABLE, "initialValue": (1, 0, 7), "maxDelayTime": (9, 2.01, 9)}, MATERIAL),
    "Conveyor": (
        {"hasConstantDelayTime": (False, False, False), "init": ("Free", "SteadyState", "FixedValue"), "nOutflows": 2},
        {**MATERIAL, "weights[1]": (0, 1), "weights[2]": (1, 2)},
    ),
    "SimpleConveyor": (
        {"delayTime": (2.01, 0, 0.3), "samplingPeriod": (0, 0, 0.25), "hasStockInfoOutput": True},
        {"inflow": (0, 5)},
    ),
    "DelayN": ({**VARIABLE, "n": (1, 3, 8)}, MATERIAL),
    "DelayFixed": ({**VARIABLE, "interpolate": (True, False, False), "history": ("", "-2 5; 0 7", "")}, SIGNAL),
    "DelayInformation": ({**VARIABLE, "initialValue": (1, 2, 3)}, SIGNAL),
    "SmoothN": ({**VARIABLE, "n": (2, 1, 5), "init": "SteadyState"}, SIGNAL),
    "PlugFlow": ({"length": (1, 2.01, 0.4), "coolingTime": (0, 3, 0)}, {"u": (0, 9), "velocity": (-1, 2)}),
    "Stock": ({"initialValue": (1, -2, 3)}, {"inflow": (0, 5), "outflow": (0, 5)}),
    "Formula": ({"expression": ("a * b", "a if time < 2.01 else b", "b - a")}, {"a": (0, 5), "b": (0, 5)}),
    TANK: ({"drainRate": (0, 0.5, 2)}, {"inflow": (0, 5)}),
}
"""For each block its values, with tuples for those of three lanes, and the range of each input."""
BLOCKS = pytest.mark.parametrize("block", CASES, ids=lambda name: name.rpartition("/")[2])
LANES = (1, 2, 3)


def of_lane(values, lane):
    return {name: value[lane - 1] if isinstance(value, tuple) else value for name, value in values.items()}


def element(name, lane):
    return name.replace("[", f"[{lane},") if "[" in name else f"{name}[{lane}]"


def drawn(ranges, count, seed):
    """Rows of inputs for each lane, which now and then stay as they are."""
    generator, rows = random.Random(seed), []
    for _ in range(count):
        new = [{name: generator.uniform(*span) for name, span in ranges.items()} for _ in LANES]
        rows.append([old if generator.random() < 0.5 else row for old, row in zip(rows[-1] if rows else new, new)])
    return rows


def side_by_side(row):
    return {element(name, lane): value for lane, inputs in zip(LANES, row) for name, value in inputs.items()}


def wide_and_lone(block, **more):
    values = {**CASES[block][0], **more}
    return fmu(block, width=3, **values), [fmu(block, **of_lane(values, lane)) for lane in LANES]


@BLOCKS
def test_lanes_equal_lone_blocks_bit_for_bit_and_go_on_from_saved_states(block):
    (path, paths), rows = wide_and_lone(block), drawn(CASES[block][1], 40, 1)
    assert validate_fmu(str(path)) == []
    wide = Driver(path, side_by_side(rows[0])).initialize(7.0)
    lones = [Driver(each, inputs).initialize(7.0) for each, inputs in zip(paths, rows[0])]
    for count, row in enumerate(rows):
        if count == 12:  # a detour, and back
            state = wide.fmu.getFMUstate()
            wide.fmu.doStep(wide.time, 5.0)
            wide.fmu.setFMUstate(state)
        if count == 25:  # on in another instance
            data, wide = wide.save(), Driver(path)
            wide.restore(data)
        outputs = [lone.outputs() for lone in lones]
        events = [each.pop("timeOfNextEvent") for each in outputs if "timeOfNextEvent" in each]
        assert wide.outputs() == {**side_by_side(outputs), **({"timeOfNextEvent": min(events)} if events else {})}
        wide.step(size := 0.1 * (1 + count % 3), side_by_side(row))
        for lone, inputs in zip(lones, row):
            lone.step(size, inputs)


@BLOCKS
def test_lanes_equal_lone_blocks_in_model_exchange(block):
    more = {"samplingPeriod": 0} if block == "SimpleConveyor" else {}
    (path, paths), rows = wide_and_lone(block, **more), drawn(CASES[block][1], 6, 2)
    times = [0, *np.repeat([1.37, 2.5, 3.11, 4.6, 5.03], 2), 9]

    def run(path, rows):
        inputs = table(time=times, **{name: [row[name] for row in rows for _ in "ab"] for name in rows[0]})
        result = simulate_fmu(str(path), fmi_type="ModelExchange", stop_time=9, output_interval=0.5, input=inputs)
        return result[np.searchsorted(result["time"], np.arange(0.5, 9, 1))]

    wide = run(path, list(map(side_by_side, rows)))
    for lane, each in zip(LANES, paths):
        lone = run(each, [row[lane - 1] for row in rows])
        for name in set(lone.dtype.names) - {"timeOfNextEvent", "time"}:
            assert wide[element(name, lane)] == approx(lone[name], abs=1e-8), (lane, name)


def test_model_exchange_drops_trials_and_goes_on_from_bytes():
    model = unpacked(fmu("PureDelay", width=2, delayTime=(2.01, 0.7)))
    inflows, loads = (
        [model.details[f"{name}[{lane}]"].valueReference for lane in (1, 2)] for name in ("inflow", "load")
    )

    def instance():
        made = instantiate_fmu(str(model.folder), model.description, "ModelExchange")
        made.enterInitializationMode()
        made.exitInitializationMode()
        return made

    (block := instance()).newDiscreteStates()
    for count, time in enumerate(np.arange(1, 400) * 0.013):
        for when, values in ((time + 5, [1e3, 1e3]), (time, [1 - np.cos(time), 2 - 2 * np.cos(time)])):
            block.setTime(when)
            block.setReal(inflows, values)
            seen = block.getReal(loads)
        block.completedIntegratorStep()
        if count % 150 == 100:
            data, block = block.serializeFMUstate(block.getFMUstate()), instance()
            block.setFMUstate(block.deSerializeFMUstate(data))
    exact = [size * (delay - np.sin(time) + np.sin(time - delay)) for size, delay in ((1, 2.01), (2, 0.7))]
    assert seen == approx(exact, abs=1e-6)


@pytest.mark.parametrize("host", ["pyfmi", "libcosim", "omsimulator"])
def test_other_hosts_step_lanes(host, tmp_path):
    rows = [{"inflow[1]": 1.0 * (step == 1), "inflow[2]": 2.0 * step} for step in range(5)]
    outputs = ["outflow[1]", "outflow[2]"]
    trace = HOSTS[host](Experiment(fmu("PureDelay", width=2), {"delayTime[2]": 1.5}, rows, 0.5, 0, outputs), tmp_path)
    assert [trace[name][1:] for name in outputs] == [[0, 0, 1, 0, 0], [0, 0, 0, 2, 4]]


def test_model_exchange_samples_lanes_only_at_one_period():
    def run(**values):
        path = fmu("SimpleConveyor", width=2, delayTime=(0.9, 1.1), inflow=2, **values)
        return simulate_fmu(str(path), fmi_type="ModelExchange", stop_time=3.2, output_interval=0.4)[-1]

    assert (run(samplingPeriod=0.5)["load[1]"], run(samplingPeriod=0.5)["load[2]"]) == approx((2, 3))
    assert run(samplingPeriod=(0.5, 0.2), communicationStep=0.1)["load[2]"] == approx(2.4)
    component = make_component("SimpleConveyor", {"width": 2, "samplingPeriod": [0.5, 0]})
    with pytest.raises(InputError, match="all lanes need the same samplingPeriod"):
        component.continuous_law()


def test_openmodelica_imports_lanes_with_their_own_parameters():
    source = """model M
      PureDelay_me_FMU d(delayTime_2_ = 2.01, init = PureDelay_me_FMU.Init.SteadyState, hasConstantDelayTime_3_ = false);
      Real x[3](each start = 0, each fixed = true);
    equation
      {d.inflow_1_, d.inflow_2_, d.inflow_3_} = {if time < 1.3 then 0 else 2, 3 + sin(time), if time < 2 then 1 else 0};
      {d.u_1_, d.u_2_, d.u_3_} = {0, 0, 0.7};
      der(x) = {d.outflow_1_, d.outflow_2_, d.outflow_3_};
    end M;"""
    result = Compiled(source, 0, 10, [fmu("PureDelay", width=3, delayTime=4, hasConstantDelayTime=(True,) * 3)]).run()
    kept = apart_from_events(result)
    time = result["time"][kept]
    assert result["d.outflow_1_"][kept] == approx(2 * (time > 5.3))
    assert result["d.outflow_2_"][kept] == approx(3 + np.sin(np.maximum(time - 2.01, 0)), abs=1e-5)
    assert result["d.outflow_3_"][kept] == approx(1 * (time < 2.7))
    assert [result[f"x[{lane}]"][-1] for lane in LANES] == approx([9.4, 31 - np.cos(7.99), 2.7], rel=2e-5)


def test_the_modelica_library_has_arrays(tmp_path):
    assert not command("modelica", "PureDelay", "Stock", "--set", "width=2", "--output", tmp_path).stderr
    source = """model M
      FMUComponents.PureDelay ship(delayTime = {2.01, 0.5}); FMUComponents.Stock store(outflow = {0, 1});
    equation ship.inflow = {2, 3}; connect(ship.outflow, store.inflow); end M;"""
    result = Compiled(source, 0, 5, [], before=f'loadFile("{tmp_path}/FMUComponents/package.mo");').run()
    assert [result[f"store.load[{lane}]"][-1] for lane in (1, 2)] == approx([2 * 2.99, 3 * 4.5 - 5])


# Values.


@pytest.mark.parametrize(
    "values",
    [
        {"delayTime[2]": "6", "delayTime": "4"},
        {"delayTime": [4, 6, 4]},
        {"delayTime": np.array([4, 6, 4])},
        {"delayTime": "[4, 6, 4]"},
        {"delayTime": "{4 5 4}", "delayTime[ 2 ]": 6},
    ],
)
def test_a_value_is_for_all_lanes_or_for_one(values):
    component = make_component("PureDelay", {"width": "3", **values})
    assert [component.get(f"delayTime[{lane}]") for lane in LANES] == [4, 6, 4]
    assert json.loads(json.dumps(component.values)) == {"width": 3, "delayTime": [4, 6, 4]}


def test_a_host_sets_numbers_by_lane_and_switches_once():
    values = {"delayTime[2]": 2.01, "init": 3, "inflow[1]": 5, "inflow[2]": 100}
    block = Driver(fmu("PureDelay", width=2), values).initialize()
    assert (block["load[1]"], block["load[2]"]) == approx((5, 201))
    block.step(3, {"delayTime[1]": 2})
    assert (block["load[1]"], block["load[2]"]) == approx((10, 201))
    with refusal(block, "initialValue[2] = 1.0: too late"):
        block.set({"initialValue[2]": 1})


@pytest.mark.parametrize(
    ("block", "values", "message"),
    [
        ("PureDelay", {"width": 0}, "width = 0: use at least 1"),
        ("PureDelay", {"width": 2.5}, "use a whole number"),
        ("PureDelay", {"width": 50_001}, "width = 50001: use at most 50000"),
        ("PureDelay", {"width": 1000, "nOutflows": 1000}, "in each lane, use at most 397"),
        ("PureDelay", {"width": 2, "delayTime": [1, 2, 3]}, "delayTime is given 3 values, but the width is 2"),
        ("PureDelay", {"width": 2, "delayTime": []}, "delayTime is given 0 values"),
        ("PureDelay", {"width": 2, "delayTime": "4,5"}, "use a number, with a decimal point"),
        ("PureDelay", {"width": 2, "delayTime": [1, -2]}, "delayTime[2] = -2: use at least 0"),
        ("PureDelay", {"width": 2, "delayTime": [-1, 2]}, "= -1: use at least 0"),
        ("PureDelay", {"width": 2, "delayTime[3]": 1}, "delayTime[3] names no lane. Use a number from 1 to"),
        ("PureDelay", {"width": 2, "delayTime[0]": 1}, "delayTime[0] names no lane"),
        ("PureDelay", {"width": 2, "delaytim[1]": 1}, "Did you mean 'delayTime'?"),
        ("PureDelay", {"width": 2, "outflow[1]": 1}, "unknown parameter of PureDelay 'outflow'"),
        ("PureDelay", {"width": 2, "nOutflows": [2, 3]}, "give all lanes one value"),
        ("PureDelay", {"delayTime[2]": 1}, "delayTime[2] is for a lane. Give the block a width"),
        ("Formula", {"width": 2, "expression": ["a", "a + b"]}, "of the lanes 1 and 2, only one has b"),
        ("EntityDelay", {"width": 2}, "EntityDelay cannot have lanes, since it holds entities"),
        (str(ROOT / "tests/blocks/heater.py"), {"width": 2}, "unknown parameter of Heater 'width'"),
    ],
)
def test_bad_values_are_refused(block, values, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make_component(block, values)


def test_a_width_of_1_is_the_lone_block():
    lone, narrow = fmu("PureDelay", delayTime=2), fmu("PureDelay", width=1, delayTime=(2,))
    assert list(unpacked(narrow).model.variables.values()) == list(unpacked(lone).model.variables.values())
    Driver(narrow).restore(Driver(lone).initialize().save())


def test_a_variable_named_width_keeps_its_meaning():
    assert simulate("Formula", {"expression": "width * u", "width": 2.5, "u": 2}, stop_time=1)["y"][-1] == 5


def test_messages_name_the_lane_and_come_once():
    block = Driver(fmu("PureDelay", width=3, nOutflows=2)).initialize()
    block.step(1, {"inflow[2]": -1, "inflow[3]": -1})
    assert block.messages == ["PureDelay: lane 2: inflow = -1.0 is negative. It is delayed like any other rate"]
    with refusal(block, "lane 3: weights[1] to weights[2] are all 0"):
        block.step(1, {"weights[3,1]": 0, "weights[3,2]": 0})
    block = Driver(fmu("PureDelay", width=2), {"maxDelayTime[2]": 3}).initialize()
    with refusal(block, "lane 2: delayTime = 4.0: use a value from minDelayTime"):
        block.set({"delayTime[1]": 4, "delayTime[2]": 4})
    with refusal(block := Driver(fmu("PureDelay", width=2), {"maxDelayTime[2]": 0.5}), "lane 2: delayTime = 1.0"):
        block.initialize()


def test_a_state_fits_only_its_own_width():
    wide = Driver(fmu("PureDelay", width=2)).initialize()
    with refusal(wide, "built with another width"):
        wide.restore(Driver(fmu("PureDelay", width=3)).initialize().save())
    with refusal(wide, "the state belongs to a PureDelay, not to a PureDelay with lanes"):
        wide.restore(Driver(fmu("PureDelay")).initialize().save())


def test_the_description_grows_in_proportion_and_the_documentation_not_at_all():
    def sizes(width):
        path = build("PureDelay", SCRATCH / f"width-{width}", values={"width": width, "delayTime": range(width)})
        with zipfile.ZipFile(path) as archive:
            return [len(archive.read(name)) for name in ("modelDescription.xml", "documentation/index.html")]

    (description, page), (larger_description, larger_page) = sizes(30), sizes(300)
    assert larger_description < 10.5 * description and larger_page < 1.01 * page
    text = command("info", "PureDelay", "--set", "width=1000", "--set", "delayTime[2]=6").stdout
    assert len(text.splitlines()) == len(command("info", "PureDelay").stdout.splitlines())
    assert "inflow[1..1000] = 0" in text and "By lane: 1, 6, 1, 1, 1, 1, 1, 1, …" in text
