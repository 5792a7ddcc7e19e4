"""An importer's duties. The mock aborts the process on any call that the standard forbids."""

import os
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from probes import probe
from pytest import approx
from support import block, command, network, table

from fmu_components import InputError, SimulationError, export, simulate
from fmu_components.systems.plan import Plan

both_versions = pytest.mark.parametrize("version", [2, 3])
VARIES = 'canHandleVariableCommunicationStepSize="true"'
EVENTS = f'{VARIES} hasEventMode="true" mightReturnEarlyFromDoStep="true"'


def tank(*arguments, **parameters):
    return {"fmu": probe(*arguments), "parameters": parameters}


def pulse(**values):
    return block("PureDelay", initialValue=3, delayTime=0.7, **values)


@both_versions
@pytest.mark.parametrize(("start", "stop"), [(0, 86400), (0.1, 0.7), (1.7e9, 1.7e9 + 2.01)])
def test_it_is_told_the_true_stop_time_and_its_own_tolerance(version, start, stop):
    last = simulate(probe(version, VARIES, 'tolerance="1e-8"'), {"u": 1}, start_time=start, stop_time=stop)[-1]
    assert (last["time"], last["stop"], last["tolerance"], last["x"]) == (
        stop,
        stop,
        1e-8,
        approx(stop - start, rel=1e-5),
    )


def test_fixed_steps_are_kept_and_lose_no_flow():
    slow, quick = (tank(2, "", f'stepSize="{step}"') for step in (0.6, 0.25))
    system = network("tap.outflow -> slow.u", "tap.outflow -> quick.u", tap=pulse(), slow=slow, quick=quick)
    for settings in ({}, {"step_size": 1.5}, {"step_size": 0.07}, {"input": table(time=[0.33], tap__inflow=[0])}):
        last = simulate(system, stop_time=3, **settings)[-1]
        names = [
            f"{name}.{variable}" for name in ("slow", "quick") for variable in ("calls", "shortest", "longest", "x")
        ]
        assert last[names].tolist() == approx((5, 0.6, 0.6, 3, 12, 0.25, 0.25, 3))


def test_steps_are_multiples_of_a_fixed_internal_step():
    system = network("tap.outflow -> a.u", tap=pulse(), a=tank(3, f'{VARIES} fixedInternalStepSize="0.03"'))
    last = simulate(system, stop_time=30)[-1]
    assert [last[name] / 0.03 % 1 for name in ("a.shortest", "a.longest")] in [
        approx([a, b], abs=1e-9) for a in (0, 1) for b in (0, 1)
    ]
    assert last["a.x"] == approx(3)


@both_versions
def test_a_discrete_input_is_not_interpolated(version):
    rows = table(time=[0, 2], gear=[1, 3], u=[1, 3])
    result = simulate(probe(version, EVENTS if version == 3 else VARIES), input=rows, interpolate=True, step_size=1)
    assert (result["gear"].tolist(), result["u"].tolist()) == ([1, 1, 3], [1, 2, 3])


@both_versions
@pytest.mark.parametrize("quit_at", [1.25, 2])
def test_a_request_to_stop_ends_the_run_with_its_last_row(version, quit_at):
    system = network(a=tank(version, u=2, quitAt=quit_at), b=block("Stock", inflow=1))
    for settings in ({"step_size": 1}, {"output_interval": 4}):
        assert simulate(system, stop_time=9, **settings)[["time", "a.x", "b.load"]][-1].tolist() == approx(
            (quit_at, 2 * quit_at, quit_at)
        )


def test_a_stop_is_no_failure_on_the_command_line():
    run = command("run", probe(), "--set", "quitAt=2", "--stop-time", 9, "--step-size", 1, "--record", "calls")
    assert (run.returncode, run.stdout.split()[-1]) == (0, "2.0,2.0") and "has asked to stop at time 2" in run.stderr


@both_versions
def test_a_discarded_step_is_tried_again_in_parts(version):
    rolls_back = probe(version, f'{VARIES} canGetAndSetFMU{"s" if version == 2 else "S"}tate="true"')
    values = {"u": 2, "mostStep": 0.3}
    assert simulate(rolls_back, values, stop_time=2, step_size=1)[["x", "longest"]].tolist() == [
        (0, 0),
        (2, 0.25),
        (4, 0.25),
    ]
    for path, most in ((probe(version), 0.3), (rolls_back, 0)):
        with pytest.raises(SimulationError, match="failed at time 0: it could not complete the step"):
            simulate(path, {"mostStep": most}, stop_time=2, step_size=1)


@both_versions
def test_no_instance_is_called_after_a_fatal_error(version, tmp_path):
    path = probe(version).as_posix()
    (tmp_path / "system.toml").write_text(
        f'stop_time = 9\ncomponents.a.fmu = "{path}"\ncomponents.b = {{ fmu = "{path}", parameters.fatalAt = 3 }}'
    )
    run = command("run", "system.toml", folder=tmp_path)
    assert run.returncode == 1 and "b failed at time 3" in run.stderr


def test_a_local_is_not_read_during_initialization():
    system = network("a.hidden -> b.inflow", a=tank(), b=block("PureDelay", init="Free"))
    assert simulate(system, stop_time=2, step_size=1)["b.cumulativeInflow"][-1] == 7
    with pytest.raises(InputError, match=r"a\.hidden is a local variable"):
        simulate(system, stop_time=2, initial={"a.hidden": 1})


def test_each_integer_type_has_its_own_range():
    assert simulate(probe(3), {"trim": -128, "serial": 3_000_000_000}, stop_time=1)[["trimSeen", "serialSeen"]][
        -1
    ].tolist() == (-128, 3e9)
    for name, value in (("trim", 128), ("serial", -1), ("serial", 2**64)):
        with pytest.raises(InputError, match=f"{name} = {value}: use a whole number from"):
            simulate(probe(3), {name: value}, stop_time=1)
    with pytest.raises(SimulationError, match="trim = 150: use a whole number from -128 to 127"):
        simulate(network("a.number -> b.trim", a=tank(3, serial=150), b=tank(3)), stop_time=1)


def test_64_bit_integers_keep_all_their_digits(tmp_path):
    serials = [2**64 - 1, 2**53 + 1, 7]
    rows = "".join(f"{time},{serial}\n" for time, serial in enumerate(serials))
    (tmp_path / "serials.csv").write_text("time,serial\n" + rows)
    for source in (tmp_path / "serials.csv", {"time": [0, 1, 2], "serial": np.array(serials, np.uint64)}):
        result = simulate(probe(3), input=source, step_size=1, stop_time=3, record=["serial", "serialSeen"])
        assert result["serial"].tolist()[:3] == serials and set(result["serialSeen"].tolist()) == set(serials)
    run = command("run", probe(3), "--input", "serials.csv", "--step-size", 1, "--record", "serial", folder=tmp_path)
    assert [int(line.split(",")[1]) for line in run.stdout.split()[1:]] == serials
    with pytest.raises(InputError, match=f"row 1: {2**64} is not a valid Integer"):
        simulate(probe(3), input={"time": [0], "serial": [str(2**64)]}, stop_time=1)
    with pytest.raises(InputError, match=r"row 2: 128 is not a valid Integer\. Use a whole number from -128 to 127"):
        simulate(probe(3), input={"time": [0, 1], "trim": [1, 128]})


def test_arrays_and_their_structural_parameter():
    system = network(
        "a.w -> b.v",
        "b.w[3] -> c.inflow",
        a=tank(3, lanes=3, v=[1, 2, 3], **{"v[2]": 5}),
        b=tank(3, lanes=3),
        c=block("Stock"),
    )
    last = simulate(system, stop_time=1, input=table(time=[0.5], **{"a__v[1]": [4]}))[-1]
    assert [last[f"b.w[{index}]"] for index in (1, 2, 3)] + [last["c.load"]] == approx([16, 20, 12, 12])
    assert simulate(system, stop_time=1, record=["b.w"]).dtype.names == ("time", "b.w[1]", "b.w[2]", "b.w[3]")
    for values, text in (
        ({"a.v": "1 2"}, "v has 3 elements, but is given 2"),
        ({"b.lanes": 2}, "a.w has 3 elements, but b.v has 2"),
    ):
        with pytest.raises(InputError, match=text):
            simulate(system, values, stop_time=1)


def test_the_whole_system_stops_where_an_fmu_returns_early():
    a, b = (tank(3, EVENTS, u=1, alarm=alarm) for alarm in (1.37, 1.21))
    result = simulate(network("a.x -> s.inflow", a=a, b=b, s=block("Stock")), stop_time=3, step_size=1)
    assert result["time"] == approx([0, 1, 1.21, 1.37, 2, 3])
    assert result["a.x"][[1, 3, 5]] == approx([1, 0, 1.63]) and result["b.x"][[1, 2, 3, 5]] == approx(
        [1, 0, 0.16, 1.79]
    )
    assert result["s.load"][4] == approx(0.37)


@pytest.mark.parametrize("master", ["jacobi", "gauss-seidel", "adaptive"])
def test_events_are_handled_behind_a_flow_too(master):
    flags = f'{EVENTS} canGetAndSetFMUState="true"'
    system = network(
        "tap.outflow -> a.u", "a.x -> s.inflow", tap=pulse(), a=tank(3, flags, alarm=0.35, tick=0.77), s=block("Stock")
    )
    result = simulate(system, stop_time=3, step_size=1, master=master)
    assert result["a.x"][-1] == approx(1.5)
    assert result["time"][np.searchsorted(result["a.events"], [1, 2, 3])] == approx([0.77, 1.54, 2.31])


def test_a_library_that_does_not_load_leaves_the_process_where_it_was():
    folder = os.getcwd()
    with pytest.raises(SimulationError, match="does not load"):
        simulate(probe(binary=b"no library"), stop_time=1)
    assert os.getcwd() == folder and len(simulate(probe(), stop_time=1, step_size=1)) == 2


def joined(first, second, **more):
    return network(
        "a.y -> b.u", a={"fmu": probe(unit=first, **more), "parameters": {"u": 36}}, b={"fmu": probe(3, unit=second)}
    )


@pytest.mark.parametrize(
    ("first", "second", "more", "value"),
    [
        ("t/h", "kg/s", {}, 10),
        ("degC", "K", {}, 309.15),
        ("degC", "K", {"relative": "true"}, 36),
        ("sacks", "sacks", {}, 36),
    ],
)
def test_units_are_converted(first, second, more, value, tmp_path):
    system = joined(first, second, **more)
    system.stop_time, system.record = 2, ["b.u", "b.x"]
    for each in (system, export(system, tmp_path / "system.ssp")):
        assert simulate(each)[-1].tolist() == approx((2, value, 2 * value))


@pytest.mark.parametrize(
    ("second", "text"),
    [("K", "t/h cannot be converted to K, which has another dimension"), ("sacks", "sacks is not defined")],
)
def test_units_that_do_not_fit_are_refused(second, text):
    with pytest.raises(InputError, match=re.escape(text)):
        simulate(joined("t/h", second), stop_time=1)


def test_a_parameter_may_come_with_its_unit():
    assert simulate(probe(unit="kg/s"), {"u": "36 t/h"}, stop_time=1)["x"][-1] == approx(10)
    assert simulate("PureDelay", {"inflow": 1, "delayTime": "36 h"}, time_unit="day", stop_time=9)["load"][
        -1
    ] == approx(1.5)
    for values, text in (({"u": "3 K"}, "another dimension"), ({"gain": "3 K"}, "declares no unit")):
        with pytest.raises(InputError, match=text):
            simulate(probe(unit="kg/s"), values, stop_time=1)


@pytest.mark.parametrize(("time_unit", "delay"), [(None, 90), ("min", 1.5)])
def test_a_blocks_times_are_in_the_systems_unit(time_unit, delay):
    a = {"fmu": probe(unit="ms"), "parameters": {"u": 90_000}}
    system = network("a.y -> b.u", a=a, b=block("PureDelay", hasConstantDelayTime=False, inflow=1))
    assert simulate(system, stop_time=200, time_unit=time_unit)["b.load"][-1] == approx(delay)


@pytest.mark.parametrize(
    ("old", "new"), [('start="1e30"', 'start="x"'), ('<Unit name="sacks"', "<Unit"), ('value="2"', 'value="high"')]
)
def test_a_damaged_description_is_refused(old, new, tmp_path):
    with zipfile.ZipFile(probe()) as good, zipfile.ZipFile(tmp_path / "bad.fmu", "w") as bad:
        bad.writestr("modelDescription.xml", good.read("modelDescription.xml").decode().replace(old, new))
    with pytest.raises(InputError, match="has a damaged model description"):
        simulate(tmp_path / "bad.fmu")


@pytest.mark.parametrize(
    ("dimension", "message"),
    [('valueReference="30"', "damaged model description"), ('start="0"/><Dimension start="99999999999"', "the limit")],
)
def test_an_impossible_array_is_refused(dimension, message, tmp_path):
    with zipfile.ZipFile(probe(3)) as good, zipfile.ZipFile(tmp_path / "bad.fmu", "w") as bad:
        text = good.read("modelDescription.xml").decode().replace('name="trim"', 'name="lanes"')  # twice
        bad.writestr("modelDescription.xml", text.replace('<Dimension valueReference="30"', f"<Dimension {dimension}"))
    with pytest.raises(InputError, match=message):
        simulate(tmp_path / "bad.fmu")


def test_an_error_that_an_fmu_logs_and_survives_is_shown(caplog):
    with Plan(replace(network(a={"fmu": probe()}), stop_time=1)) as plan:
        plan.start().network.components["a"].instance.hear(3, b"the solver did not converge")
    assert "a: the solver did not converge" in caplog.text
