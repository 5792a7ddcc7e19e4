"""Whole systems as one FMU."""

import csv
import re
import zlib
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from compiled import Compiled
from fmpy import simulate_fmu
from fmpy.validation import validate_fmu
from pytest import approx
from support import EXAMPLES, ROOT, SCRATCH, block, command, network, refusal, require_libpython, started, table

from fmu_components import InputError, System, build, export, load, simulate
from fmu_components.conformance.driver import Driver
from fmu_components.conformance.hosts import execute, program

LINE = EXAMPLES / "production_line" / "system.toml"


@cache
def packed(example):
    return build(EXAMPLES / example / "system.toml", SCRATCH / "packed", name=example)


@cache
def shipping():
    system = network(
        *("ship => store", "twice.y -> ship.inflow", "store => shelf"),
        twice=block("Formula", expression="2 * u"),
        ship=block("PureDelay", delayTime=2.01),
        store=block("Conveyor", delayTime=0.33),
        shelf=block("Stock"),
    )
    ports = {
        "inflow": "twice.u",
        "doubled": "twice.y",
        "outflow": "store.outflow",
        "load": "shelf.load",
        "lead": "ship.delayTime",
    }
    return build(replace(system, ports=ports), SCRATCH / "packed", name="Shipping")


@pytest.mark.parametrize(
    "example", ["bank", "production_line", "packets", "supply_chain", "district_heating", "dead_time", "overtaking"]
)
def test_an_example_gives_the_numbers_of_its_system_file(example):
    system = load(EXAMPLES / example / "system.toml")
    assert not validate_fmu(str(packed(example)))
    with started(packed(example)) as whole:
        whole.step(system.stop_time or simulate(system)["time"][-1])
        outputs = {name: value for name, value in whole.outputs().items() if not name.endswith("timeOfNextEvent")}
    last = simulate(system, record=list(outputs))[-1]
    assert outputs == approx({name: last[name] for name in outputs}, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("step", [0.37, 50, 4999.5])
@pytest.mark.parametrize("start", [0, 1.7e9])
def test_a_network_is_exact_at_any_step(step, start):
    expected = simulate(
        LINE, stop_time=(count := int(9999 / max(step, 5))) * step, warm_up=100, record=["made", "leadTime"]
    )[-1]
    with started(packed("production_line"), start, warmUp=start + 100) as line:
        for _ in range(count):
            line.step(step)
        assert (line["made"], line["leadTime"]) == approx((expected["made"], expected["leadTime"]), rel=1e-9)


@pytest.mark.parametrize("step", [0.5, 1, 3])
def test_a_pulse_is_exact_at_any_step(step):
    with started(shipping(), lead=1.21) as ship:
        for index in range(round(12 / step)):
            ship.set({"inflow": 5.0 * (index * step < 3)})
            assert ship["doubled"] == 2 * ship["inflow"]
            ship.step(step)
            assert ship["load"] == approx(10 * np.clip((index + 1) * step - 1.54, 0, 3), abs=1e-9)


@pytest.mark.parametrize(
    ("example", "step"),
    [("production_line", 310.7), ("bank", 33.3), ("supply_chain", 1.7), ("district_heating", 431), ("dead_time", 0.77)],
)
def test_a_rollback_changes_nothing(example, step):
    def future(instance):
        return [(instance.step(step), instance.outputs())[1] for _ in range(5)]

    with started(packed(example)) as first, Driver(packed(example)) as second:
        future(first)
        saved, handle, expected = first.save(), first.fmu.getFMUstate(), future(first)
        for instance in (first, second):
            instance.restore(saved)
            assert future(instance) == expected
        first.fmu.setFMUstate(handle)
        first.time = 5 * step
        assert future(first) == approx_rows(expected)


def test_a_state_with_an_impossible_start_is_refused():
    with started(shipping(), lead=3.25) as first, Driver(shipping()) as second:
        *head, _, text = first.save().split(b" ", 4)
        text = text.replace(b"3.25".hex().encode(), b"null".hex().encode())
        with refusal(second, "ship failed at time 0"):
            second.restore(b" ".join([*head, b"%08x" % zlib.crc32(text), text]))
        assert "SimulationError" not in second.messages[-1]


def approx_rows(rows):
    return [approx(row) for row in rows]


def test_ports_drive_a_network():
    values, inputs = (
        {"bufferSize": 1},
        table(time=[0, 2000, 2000, 2500, 2500, 4000], pace=[1.1] * 6, stopped=[0, 0, 1, 1, 0, 0]),
    )
    expected = simulate(LINE, values, input=inputs, stop_time=4000, record=["made", "leadTime"])[-1]
    by_fmu = simulate(packed("production_line"), values, input=inputs, stop_time=4000)[-1]
    assert (by_fmu["made"], by_fmu["leadTime"]) == approx((expected["made"], expected["leadTime"]))


def test_a_pool_and_the_seed_can_be_set():
    bank = load(EXAMPLES / "bank" / "system.toml")
    served = [
        simulate_fmu(str(packed("bank")), start_values=values)["served"][-1]
        for values in ({"tellers": 2}, {}, {"seed": 1})
    ]
    assert served[0] == simulate(bank, {"tellers": 2})["out.count"][-1] and len(set(served)) == 3


def test_packed_systems_are_components():
    ship = {"fmu": shipping()}
    system = network(
        "tap => one",
        "one => two",
        "two => end",
        tap=block("PureDelay", initialValue=3, delayTime=0.7),
        one=ship,
        two=ship,
        end=block("Stock"),
    )
    result = simulate(system, stop_time=10, step_size=1)
    assert result["end.load"][-1] == approx(12, rel=1e-12)
    assert result["time"][np.flatnonzero(result["two.outflow"])[0]] == approx(4.68)
    twins = simulate(System({name: {"fmu": packed("bank")} for name in "ab"}, stop_time=500))[-1]
    assert twins["a.timeInBank"] != twins["b.timeInBank"]


def test_entities_pass_through_a_packed_system(tmp_path):
    inner = network(
        "q => gate", q=block("EntityQueue"), gate=block(str(ROOT / "tests" / "blocks" / "gate.py"), period=2.5)
    )
    ports = {
        "arrivals": "q.arrivals",
        "entitiesIn": "q.entitiesIn",
        "departures": "gate.departures",
        "entitiesOut": "gate.entitiesOut",
    }
    middle = {"fmu": build(replace(inner, ports=ports), tmp_path)}
    result = simulate(
        network("a => m", "m => k", a=block("EntitySource", interarrivalTime="1.1"), m=middle, k=block("EntitySink")),
        stop_time=6,
    )
    assert result[["k.count", "k.meanTimeInSystem"]][-1].tolist() == (4, approx(1))


def test_a_standalone_system_from_the_command_line(tmp_path):
    require_libpython()
    assert command("build", LINE, "--standalone", "--name", "Line", folder=tmp_path).stdout.strip() == "Line.fmu"
    execute(
        [
            "env",
            "-i",
            program("OMSimulator"),
            "--mode=cs",
            "--stopTime=3000",
            "--stepSize=100",
            "--resultFile=out.csv",
            "Line.fmu",
        ],
        tmp_path,
    )
    assert last_row(tmp_path / "out.csv")["made"] == simulate(LINE, stop_time=3000)["shipped.count"][-1]


def last_row(path):
    with path.open() as file:
        *_, row = csv.DictReader(file, skipinitialspace=True)
    return {re.sub(r"^model\.root\.\w+\.", "", name): float(cell) for name, cell in row.items() if name and cell}


@pytest.mark.parametrize("example", ["packets", "bank", "production_line"])
def test_an_export_is_right_in_omsimulator(example, tmp_path):
    expected = simulate(path := EXAMPLES / example / "system.toml")[-1]
    again = simulate(export(path, tmp_path / "system.ssp"))[-1]
    execute([program("OMSimulator"), "--resultFile=out.csv", "system.ssp"], tmp_path)
    names = [name for name in again.dtype.names if not name.endswith("timeOfNextEvent")]
    assert len(names) > 30 and again[names].tolist() == approx(expected[names].tolist())
    row = last_row(tmp_path / "out.csv")
    assert [row[name] for name in names] == approx(expected[names].tolist())


def test_an_export_joins_a_network_to_its_neighbours(tmp_path):
    system = network(
        *("a => s", "s.size -> cost.n", "cost.y -> total.inflow"),
        a=block("EntitySource", interarrivalTime="exponential(1)"),
        s=block("EntityService", delayTime="0.8"),
        cost=block("Formula", expression="3 * n"),
        total=block("Stock"),
    )
    last = simulate(export(replace(system, stop_time=50), tmp_path / "system.ssp"))[-1]
    assert last["total.load"] == approx(3 * 50 * last["s.meanSize"]) and last["s.meanSize"] > 0.5


def test_openmodelica_imports_packed_systems():
    source = """model M
      production_line_me_FMU line(pace = 1, stopped = 0, bufferSize = 3);
      Shipping_me_FMU ship(lead = 1.21, inflow = if time > 1 and time < 4 then 5 else 0, communicationStep = 0);
      Real tank(start = 0, fixed = true);
    equation
      der(tank) = ship.outflow;
    end M;"""
    result = Compiled(source, 0, 200, [packed("production_line"), shipping()]).run("dassl")
    assert result["line.made"][-1] == simulate(LINE, stop_time=200, warm_up=None)["shipped.count"][-1] > 20
    assert result["tank"][-1] == approx(30, rel=1e-5)


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"ports": {"x": "a.inflo"}}, "ports.x: unknown variable 'inflo'"),
        ({"ports": {"x": "b.inflow"}}, "ports.x: b.inflow is already driven by a.outflow"),
        ({"ports": {"x": ["a.load", "b.load"]}}, "only if they are inputs, or parameters"),
        ({"ports": {"flow": "a.load"}}, "reserved in Modelica"),
        ({"components": {"a": {"fmu": "A.fmu"}}}, "components.a is an FMU, and only blocks can be packed"),
    ],
)
def test_what_cannot_be_packed_is_refused(changes, text, tmp_path):
    with pytest.raises(InputError, match=re.escape(text)):
        build(replace(network("a => b", a=block("PureDelay"), b=block("PureDelay")), **changes), tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_run_that_stops_at_time_0_takes_the_step_of_its_system_file(tmp_path):
    parts = {"rate": block("Formula", expression="sin(time / 50)"), "tank": block("Stock")}
    system = replace(network("rate.y -> tank.inflow", **parts), start_time=-700, stop_time=0)
    with Driver(build(system, tmp_path)).initialize(-700) as driver:
        driver.step(700)
        assert driver["tank.load"] == approx(simulate(system)["tank.load"][-1], rel=1e-9)
