"""Lanes in a system. Each has to give what the same system gives for its article alone."""

import csv
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import EXAMPLES, block, command, network

from fmu_components import InputError, SimulationError, build, export, fit, load, simulate
from fmu_components.conformance.driver import Driver
from fmu_components.systems.plan import Plan

ARTICLES = ["A2", "A10", "Bolt, M4.5 [zinc]"]
ORDERS = {
    "time": [0, 1.3, 0, 0.4, 0.4, 2, 1.33, 4, 4.5],
    "Article": [ARTICLES[lane] for lane in (1, 1, 0, 2, 0, 2, 1, 0, 2)],
    "ship.inflow": [0, 100, 2, 5, 3, 1, 0, 0, 0],
}
"""Its articles have different times, and one begins late."""
DELAYS = [2.01, 0.37, 1.5]


def at_common_times(wide, lone):
    _, in_wide, in_lone = np.intersect1d(wide["time"].round(9), lone["time"].round(9), return_indices=True)
    return wide[in_wide], lone[in_lone]


def chain(delay, **more):
    return network(
        "ship => belt",
        "belt[1] => store",
        "belt.splitOutflow[2] -> meter.u",
        ship=block("PureDelay", delayTime=delay),
        belt=block("Conveyor", delayTime=0.77, nOutflows=2, **{"weights[1]": 3}),
        store=block("Stock"),
        meter=block("DelayFixed", delayTime=0.11),
        **more,
    )


@pytest.mark.parametrize("master", ["jacobi", "gauss-seidel", "adaptive"])
def test_each_lane_has_the_jumps_and_amounts_of_its_article_alone(master):
    settings = {"input": ORDERS, "stop_time": 9, "step_size": 1, "master": master}
    wide = simulate(chain(DELAYS), lanes="Article", **settings)
    for article, delay, amount in zip(ARTICLES, DELAYS, (11.6, 3, 10.5)):
        lone = simulate(chain(delay), where={"Article": article}, **settings)
        rows, common = at_common_times(wide, lone)
        assert len(common) == len(lone) > 15
        for name in lone.dtype.names[1:]:
            if not name.endswith(("timeOfNextEvent", "meanOutflow")):
                labelled = name.replace("[", f"[{article},") if "[" in name else f"{name}[{article}]"
                assert rows[labelled] == approx(lone[name], abs=1e-9), labelled
        assert wide[f"store.load[{article}]"][-1] == approx(0.75 * amount, rel=1e-12)


def test_an_interpolated_long_table_joins_each_article_s_own_rows():
    table = {"time": [0, 1, 1, 2, 2, 4, 3], "Article": list("ABAAAAB"), "u": [0, 10, 2, 4, 0, 8, 20]}
    settings = {"input": table, "interpolate": True, "stop_time": 5, "output_interval": 0.5, "step_size": 0.5}
    result = simulate("Formula", {"u": 7}, lanes="Article", start_time=0, **settings)
    assert result["y[A]"].tolist() == [0, 1, 2, 3, 0, 2, 4, 6, 8, 8, 8]
    assert result["y[B]"].tolist() == [7, 7, 10, 12.5, 15, 17.5, 20, 20, 20, 20, 20]
    settings.update(columns={"u": "inflow"}, input=pd.DataFrame(table))
    result = simulate("Stock", lanes="Article", **settings)[-1]
    assert (result["load[A]"], result["load[B]"]) == approx((4 + 8 + 8, 30 + 40))


def test_the_supply_chain_needs_only_a_longer_table():
    system = replace(load(EXAMPLES / "supply_chain" / "system.toml"), stop_time=20)
    table = {"time": [0, 5, 0, 7], "Article": [7, 7, 2, 2], "demand.u": [10, 12, 3, 1]}
    wide = simulate(system, {"lead_time": [1.5, 4]}, input=table, lanes="Article")
    for article, lead_time in ((2, 1.5), (7, 4)):
        alone = {"input": table, "where": {"Article": article}, "step_size": 0.01, "midpoint": True}
        rows, lone = at_common_times(wide, simulate(system, {"lead_time": lead_time}, **alone))
        assert len(rows) > 2000 and rows[f"factory.load[{article}]"] == approx(lone["factory.load"], rel=1e-5, abs=1e-5)


def test_a_loop_with_no_dead_time_is_solved_lane_by_lane():
    def ring(**values):
        components = {"tank": block("DelayN", n=1, **values), "back": block("Formula", expression="0.9 * u")}
        components["back"]["parameters"]["width"] = values.get("width", 1)
        system = network("tank.outflow -> back.u", "back.y -> tank.inflow", **components)
        return simulate(system, stop_time=4, step_size=1)

    delays, loads = [0.05, 1, 30], [1e-6, 1, 1e6]
    wide = ring(width=3, delayTime=delays, initialValue=loads)
    for lane, (delay, amount) in enumerate(zip(delays, loads), 1):
        assert wide[f"tank.load[{lane}]"].tolist() == ring(delayTime=delay, initialValue=amount)["tank.load"].tolist()


def test_the_default_step_suits_the_quickest_lane():
    def step(pace):
        width = np.size(pace)
        drain = block("Formula", expression="x / pace", pace=pace, width=width)
        system = network("x.load -> drain.x", "drain.y -> x.outflow", x=block("Stock", width=width), drain=drain)
        with Plan(replace(system, stop_time=100)) as plan:
            return plan.start().step_size

    assert step([50, 20, 70, 90, 0.2, 30]) == step(0.2) < step([50, 20]) == step(20)


def test_a_delay_that_drifts_in_one_lane_and_jumps_in_another():
    table = {"time": [0, 0, 3, 3, 9, 9], "Article": list("ABBBAB"), "u": [2, 3, 3, 1.5, 4.25, 1.5]}
    values, settings = {"hasConstantDelayTime": False, "inflow": 5}, {"input": table, "interpolate": True}
    result = simulate("PureDelay", values, lanes="Article", output_interval=1, **settings)
    assert result["outflow[A]"][3:] == approx(4) and result["outflow[B]"] == approx([0, 0, 0, 5, 5, 10, 5, 5, 5, 5])


def test_start_values_are_solved_for_in_each_lane():
    system = network(ship=block("DelayN", width=3, delayTime=DELAYS, init="Free"))
    start = simulate(system, initial={"ship.outflow": 4}, stop_time=1)[0]
    assert [start[f"ship.load[{lane}]"] for lane in (1, 2, 3)] == approx([4 * delay for delay in DELAYS])


def test_one_value_goes_to_all_lanes_and_all_lanes_flow_into_one_block():
    system = network(
        "rate.y -> ship.inflow",
        "ship => store",
        "extra => store",
        rate=block("Formula", expression="2 * (time < 1)"),
        ship=block("PureDelay", width=120, delayTime=np.repeat([2.01, 3], 60)),
        extra=block("PureDelay", initialValue=0.5),
        store=block("Stock"),
    )
    result = simulate(system, stop_time=5, output_interval=1, record=["store.load"])
    assert result["store.load"] == approx([0, 0.5, 0.5, 0.5 + 120 * 0.99, 240.5, 240.5])


def test_several_links_enter_each_lane():
    sources = {
        name: block("PureDelay", width=2, initialValue=loads) for name, loads in (("a", [1, 2]), ("b", [10, 20]))
    }
    result = simulate(network("a => c", "b => c", **sources, c=block("Stock", width=2)), stop_time=2, record=["c.load"])
    assert result[-1].tolist() == approx((2, 11, 22))


def test_very_many_lanes_get_few_extra_steps_and_lose_nothing():
    ship = block("PureDelay", width=2000, delayTime=(delays := np.linspace(1.001, 1.999, 2000)), inflow=2)
    system = network("ship => store", ship=ship, store=block("Stock", width=2000))
    result = simulate(system, stop_time=3, step_size=1, record=["store.load"])
    assert len(result) < 300 and result[-1].tolist()[1:] == approx(2 * (3 - delays))


@pytest.mark.parametrize("version", [2, 3])
def test_an_fmu_with_lanes_is_coupled_as_the_block_is(version, tmp_path):
    system = replace(chain(DELAYS), input=ORDERS, lanes="Article", stop_time=9, step_size=1, record=["*.load"])
    expected = simulate(system)
    path = build("PureDelay", tmp_path, values={"width": 3}, fmi=version)
    system.components["ship"] = {"fmu": path, "parameters": {"delayTime": 1.5, "delayTime[A2]": 2.01}}
    assert simulate(system, {"ship.delayTime[A10]": 0.37}).tolist() == expected.tolist()


def test_a_packed_system_has_arrays_for_ports_and_rolls_back(tmp_path):
    system = network(
        "order.y -> ship.inflow",
        "ship => store",
        order=block("Formula", expression="2 * u", width=2),
        ship=block("PureDelay", width=2, delayTime=[2.01, 0.3]),
        store=block("Stock", width=2),
    )
    ports = {"demand": "order.u", "ordered": "order.y", "stock": "store.load", "lead": "ship.delayTime"}
    path = build(replace(system, ports=ports), tmp_path)
    packed = Driver(path, {"lead[2]": 0.7}).initialize()
    packed.step(0.5, {"demand[1]": 1, "demand[2]": 10})
    packed.set({"demand[1]": 0, "demand[2]": 3})
    assert (packed["ordered[1]"], packed["ordered[2]"]) == (0, 6)
    other = Driver(path)
    other.restore(packed.save())
    for each in (packed, other):
        each.step(1.75)
        assert (each["stock[1]"], each["stock[2]"]) == approx((2 * 0.24, 10 + 6 * 1.05))


def test_a_long_table_goes_into_a_packed_system_and_an_ssp(tmp_path):
    system = replace(chain(DELAYS), input=ORDERS, lanes="Article", stop_time=9, step_size=1, record=["store.load"])
    expected = simulate(system, output_interval=1)
    packed = simulate(build(system, tmp_path), output_interval=1)
    assert packed["store.load[3]"] == approx(expected[f"store.load[{ARTICLES[2]}]"])
    exported = simulate(export(system, tmp_path / "chain.ssp"), output_interval=1)
    assert exported.dtype.names == expected.dtype.names and exported[-1].tolist() == approx(expected[-1].tolist())


# Tables and names.


def run_orders(values=None, table=ORDERS, **settings):
    system = network(ship=block("PureDelay"), one=block("Stock", width=1))
    return simulate(system, values, **{"input": table, "lanes": "Article", "stop_time": 9, **settings})


@pytest.mark.parametrize(
    "values",
    [
        {"ship.delayTime": DELAYS},
        {"ship.delayTime": 1.5, "ship.delayTime[A2]": 2.01, "ship.delayTime[A10]": "370 ms"},
        {"ship.delayTime": {"A10": 0.37, "A2": 2.01, ARTICLES[2]: 1.5}},
    ],
)
def test_parameters_go_by_order_or_by_label(values):
    result = run_orders(values, record=["ship.outflow"])
    assert result.dtype.names == ("time", *(f"ship.outflow[{article}]" for article in ARTICLES))
    assert [result["time"][result[name].nonzero()[0][0]] for name in result.dtype.names[1:]] == approx(
        [2.01, 1.67, 1.9]
    )


def test_a_column_gives_each_lane_a_parameter_or_a_lone_block_its_input():
    table = {
        "time": [0, 0, 2, 2],
        "Article": list("BABA"),
        "ship.initialValue": [6, 1, 6, 1],
        "one.inflow": [3, 3, 0, 0],
    }
    result = run_orders(table=table, record=["*.load"])
    assert result.dtype.names == ("time", "ship.load[A]", "ship.load[B]", "one.load")
    assert (result[0].tolist(), result[-1].tolist()) == ((0, 1, 6, 0), approx((9, 0, 0, 6)))


def test_a_single_article_has_its_label_too():
    result = run_orders({"ship.delayTime[A2]": 0.5}, where={"Article": "A2"}, record=["ship.cumulativeOutflow"])
    assert result["ship.cumulativeOutflow[A2]"][-1] == approx(11.6)


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ({}, {"lanes": None}, "or give each a lane with --lanes 'Article'"),
        ({}, {"lanes": "Artikel"}, "unknown column 'Artikel'. Did you mean 'Article'?"),
        ({}, {"input": None}, "lanes names a column of the input table, and there is none"),
        ({"ship.delayTime[A3]": 1}, {}, "unknown lane 'A3'"),
        ({"ship.delayTime[1]": 1}, {}, "unknown lane '1'"),
        ({"ship.delayTime": [1, 2]}, {}, "delayTime is given 2 values, but the width is 3"),
        ({"ship.width": 2}, {}, "ship.inflow has 2 elements, but the table has 3 lanes"),
        ({"ship.width": 1}, {}, "rows of one time differ, but ship.inflow has no lanes"),
        ({"ship.inflow[A2]": 1}, {}, "a value for ship.inflow[A2] has no effect"),
        ({"ship.u": 1}, {}, "Set ship.hasConstantDelayTime = false"),
        ({}, {"columns": {"ship.inflow": "ship.initialValue"}}, "ship.initialValue cannot change during a run"),
        ({}, {"table": {**ORDERS, "Article": [*"AAAAAAAA", ""]}}, "row 9, column 'Article': '' names no lane"),
        ({}, {"table": {**ORDERS, "Article": [*"AAABBBBBB"]}}, "row 3, column 'time': 0 comes after 1.3"),
        ({}, {"table": {"time": [0, 0], "Article": [1, 1], "Shop": ["N", "S"], "ship.inflow": [1, 2]}}, "in 'Shop'"),
        ({}, {"connections": ["ship.load -> one.inflow"]}, "has 3 elements, but one.inflow has 1. Name one"),
        ({}, {"record": ["ship.load[A1]"]}, "unknown lane 'A1'"),
    ],
)
def test_what_does_not_fit_is_refused(values, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run_orders(values, **settings)


def test_labels_that_are_nearly_the_same_get_a_warning(caplog):
    run_orders(table={"time": [0, 0, 1], "Article": ["Bolt", "Nut", "BOLT."], "ship.inflow": [1, 2, 3]})
    assert caplog.messages == ["'Bolt' and 'BOLT.' each get a lane. If they are the same, spell them alike"]


def test_material_is_not_multiplied_by_a_link():
    with pytest.raises(InputError, match="a has a width of 1, but b of 2"):
        simulate(network("a => b", a=block("PureDelay"), b=block("Stock", width=2)), stop_time=1)


def test_a_table_with_too_many_times_is_refused():
    table = {"time": np.arange(60_000), "Article": np.arange(60_000) % 1000, "inflow": np.ones(60_000)}
    with pytest.raises(InputError, match="1,000 lanes at 60,000 different times are over 50,000,000 values"):
        simulate("Stock", input=table, lanes="Article", row_length=np.inf)


def test_a_failure_names_the_article():
    with pytest.raises(SimulationError, match=r"ship failed at time 0: lane A10: delayTime = 1\.0"):
        run_orders({"ship.maxDelayTime[A10]": 0.5})


def test_a_lane_can_be_fitted():
    measured = {"time": [2, 3, 4], "ship.load[A2]": [3 * 1.23] * 3}
    system = replace(network(ship=block("PureDelay")), input=ORDERS, lanes="Article")
    assert fit(system, {"ship.delayTime[A2]": (0.5, 1.5)}, measured).values == approx({"ship.delayTime[A2]": 1.23})


def test_an_export_with_dates_from_the_command_line(tmp_path):
    lines = ["Date;Item;Name;Qty [kg/h]", "03.03.2025;7;Nut;0", "01.03.2025;7;Nut;1,5", "02.03.2025;12;Bolt;2"]
    (tmp_path / "orders.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    options = (
        "--input orders.csv --lanes Item --column Qty=inflow --time-unit day --stop-time 5 --set delayTime[12]=2.5"
    )
    done = command("run", "PureDelay", *options.split(), "--output", "out.csv", folder=tmp_path)
    assert not done.returncode, done.stderr
    with (tmp_path / "out.csv").open() as file:
        *_, last = csv.DictReader(file)
    assert [float(last[f"cumulativeOutflow[{item}]"]) for item in (7, 12)] == approx([72, 72])
