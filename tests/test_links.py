"""What happens in a network of entity blocks, in cases that can be worked out by hand."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import ROOT, block, command, fmu, network, table, visits

from fmu_components import InputError, SimulationError, simulate, sweep
from fmu_components.systems.cache import BlockBuilder

GATE = str(ROOT / "tests" / "blocks" / "gate.py")


def source(interval="1", **values):
    return block("EntitySource", interarrivalTime=interval, **values)


def delay(time, **values):
    return block("EntityDelay", delayTime=str(time), **values)


def service(time, **values):
    return block("EntityService", delayTime=str(time), **values)


SINK = block("EntitySink")


def wires(a, b):
    return f"{a}.departures -> {b}.arrivals", f"{a}.entitiesOut -> {b}.entitiesIn", f"{b}.credit -> {a}.departureLimit"


@pytest.fixture
def times(tmp_path):
    """The times at which entities left a block, or did something else there."""

    def read(system, name, column="left", **settings):
        simulate(system, entity_log=tmp_path / "log.csv", **settings)
        return [float(row[column]) for row in visits(tmp_path / "log.csv", name) if row["outcome"] == "left"]

    return read


def test_three_wires_are_a_link():
    components = {"a": source("exponential(1)"), "q": block("EntityQueue", capacity=2), "d": delay("exponential(1)")}
    linked, wired = network("a => q", "q => d", **components), network(*wires("a", "q"), *wires("q", "d"), **components)
    assert simulate(linked, stop_time=99).tolist() == simulate(wired, stop_time=99).tolist()


def test_the_start_time_and_the_step_change_nothing():
    system = network("a => s", "s => k", a=source("exponential(8000)"), s=service("exponential(10000)"), k=SINK)
    names = ["s.meanWaitingTime", "s.utilization", "k.meanTimeInSystem", "k.count"]
    first, *others = (
        simulate(system, start_time=start, stop_time=start + 2, **more)[names][-1].tolist()
        for start, more in ((0, {}), (1.7e9, {}), (-3, {"step_size": 0.37}), (1.7e9, {"step_size": 2}))
    )
    assert first[0] == approx(0.8 / 2000, rel=0.2)
    assert others == [approx(first, rel=1e-6)] * 3


def test_a_closed_station_takes_nobody_on_old_credit():
    system = network(*wires("q", "m"), q=block("EntityQueue", timeout=5), m=delay(2))
    shift = table(time=[0, 10, 20, 100], q__arrivals=[0, 0, 5, 5], m__capacity=[3, 0, 0, 3])
    assert simulate(system, input=shift, stop_time=200)["q.timedOut"][-1] == 5


@pytest.mark.parametrize("as_fmu", [False, True])
def test_a_station_that_rejects_is_not_spared_by_its_credit(as_fmu):
    station = delay(2.5, rejectWhenFull=True)
    station = {"fmu": fmu("EntityDelay"), "parameters": station["parameters"]} if as_fmu else station
    last = simulate(network("a => d", a=source(), d=station), stop_time=9.5)[-1]
    assert (last["d.rejected"], last["a.waiting"]) == (6, 0)


def test_round_off_rejects_nobody():
    system = network("a => d", a=source("0.1"), d=delay(0.7, capacity=7, rejectWhenFull=True))
    assert simulate(system, stop_time=5000)["d.rejected"][-1] == 0


@pytest.mark.parametrize("target", ["EntityService", "as an FMU"])
@pytest.mark.parametrize("interpolate", [False, True])
def test_rows_with_the_same_time_each_count(target, interpolate):
    rows = table(time=[0, 0, 1, 1, 5], arrivals=[1, 2, 3, 4, 5], entity__size=[1, 10, 2, 3, 1])
    target = target if target == "EntityService" else fmu("EntityService")
    result = simulate(target, {"delayTime": "entity.size"}, input=rows, stop_time=30, interpolate=interpolate)
    assert result["time"][np.searchsorted(result["departures"], [1, 2, 3, 4, 5])] == approx([1, 11, 13, 16, 17])


def test_values_pass_at_the_times_of_events(times):
    system = network(
        *("a => d", "clock.y -> d.u", "d.size -> rate.n", "rate.y -> area.inflow"),
        a=source("2.01"),
        clock=block("Formula", expression="time / 10"),
        d=delay("u", maximumCapacity=True),
        rate=block("Formula", expression="n"),
        area=block("Stock"),
    )
    assert times(system, "d", stop_time=7, step_size=7) == approx([2.211, 4.422, 6.633], abs=1e-12)
    assert simulate(system, stop_time=7, step_size=7)["area.load"][-1] == approx(0.201 * 6, abs=1e-12)


def test_a_formula_opens_a_second_server_at_once(times):
    rule = block("Formula", expression="2 if n > 1 else 1")
    system = network("a => s", "s.queueSize -> rule.n", "rule.y -> s.capacity", a=source(), s=service(10), rule=rule)
    assert times(system, "s", "started", stop_time=12.5) == [1]
    assert times(system, "s", "started", stop_time=13.5) == [1, 3]


def test_a_plugin_is_a_station(times):
    system = network("a => gate", "gate => k", a=source(), gate=block(GATE, period=2.5), k=SINK)
    assert times(system, "k", stop_time=6, step_size=6) == [2.5, 2.5, 5, 5]
    system.stop_time = 6
    assert sweep(system, {"gate.period": [2.5, 4]}, workers=1).runs["k.count"].tolist() == [4, 3]


def test_a_plugin_with_only_totals_is_not_a_step_late(tmp_path):
    (tmp_path / "relay.py").write_text(
        "from fmu_components.slave import *\n"
        "class Relay(Block):\n"
        "    arrivals, departures = Input(0, ''), Output(0, '')\n"
        "    def step(self, dt): self.departures = self.arrivals\n"
    )
    system = network("a => r", "r => k", a=source("2.01"), r=block(str(tmp_path / "relay.py")), k=SINK)
    result = simulate(system, stop_time=5, step_size=5)
    assert result["time"][np.searchsorted(result["k.count"], [1, 2])] == approx([2.01, 4.02])


def test_work_stands_still_while_a_station_is_down(times):
    system = network("a => s", a=source("1 if time < 2 else 99"), s=service(3))
    outage = table(time=[2, 7, 9, 10], s__down=[1, 0, 1, 0])
    assert times(system, "s", input=outage, stop_time=20) == [9, 13]
    assert simulate(system, input=outage, stop_time=20)["s.availability"][-1] == approx(0.7)


def test_failures(times):
    system = network("a => d", a=source(), d=delay(3, timeToFailure="2", timeToRepair="5"))
    assert times(system, "d", stop_time=23) == [9, 22]
    assert simulate(system, stop_time=23.5)[["d.failures", "d.availability"]][-1].tolist() == (4, approx(8 / 23.5))


def test_a_pool_serves_whoever_has_waited_longest(times):
    system = network(
        *("a => q", "q => one", "b => two"),
        a=source(),
        q=block("EntityQueue"),
        one=service(2, pool="crew", queueCapacity=0),
        b=source("1.6"),
        two=service(2, pool="crew"),
    )
    system.pools = {"crew": 1}
    assert times(system, "one", "started", stop_time=14) == [1, 5, 7, 11]
    assert simulate(system, {"pools.crew": 4}, stop_time=14)["q.maxSize"][-1] == 0


def test_a_service_with_its_own_pool_is_a_delay_behind_a_queue(times):
    arrivals, work = source("exponential(1)", **{"entity.size": "exponential(0.4)"}), "entity.size"
    plain = network("a => q", "q => s", a=arrivals, q=block("EntityQueue"), s=delay(work, capacity=3))
    pooled = network("a => s", a=arrivals, s=service(work, pool="p"))
    pooled.pools = {"p": 3}
    assert times(plain, "s", stop_time=300) == times(pooled, "s", stop_time=300)
    assert simulate(plain, stop_time=300)["s.utilization"][-1] == approx(
        simulate(pooled, stop_time=300)["s.utilization"][-1]
    )


def test_the_first_exit_with_room():
    system = network(
        "a => r",
        "r[1] => one",
        "r[2] => two",
        "r[3] => k",
        a=source(),
        r=block("EntitySelect"),
        one=delay(2.5, rejectWhenFull=True),
        two=delay(5.5),
        k=SINK,
    )
    last = simulate(system, stop_time=12.5)[-1]
    assert [last[f"r.departures[{n}]"] for n in (1, 2, 3)] + [last["one.rejected"]] == [4, 2, 6, 0]


def test_a_blocked_entity_keeps_its_exit():
    system = network(
        "a => r", "r[1] => slow", a=source(), r=block("EntitySelect", probabilities="0.5 0.5"), slow=delay(9)
    )
    last = simulate(system, stop_time=9000)[-1]
    assert last["r.departures[2]"] == approx(last["r.departures[1]"], rel=0.15)


def test_one_blocked_server_does_not_hold_up_the_others(times):
    system = network(
        *("a => d", "d => r", "r[1] => closed", "r[2] => k"),
        a=source(**{"entity.size": "time"}),
        d=delay(1.5, capacity=3),
        r=block("EntitySelect", expression="entity.size == 1"),
        closed=delay(1, capacity=0),
        k=SINK,
    )
    assert times(system, "k", stop_time=5) == [3.5, 4.5]


def test_an_assignment_is_made_when_the_entity_passes(times):
    system = network(
        "a => stamp", "stamp => d", a=source(), stamp=block("EntityAssign", **{"entity.began": "time"}), d=delay(3)
    )
    assert times(system, "d", "entity.began", stop_time=11) == [1, 4, 7]


def test_an_oven(times):
    system = network(
        *("a => rack", "rack => oven", "oven => unload", "unload => k"),
        a=source("1 if time < 6 else 99", **{"entity.tag": "time"}),
        rack=block("EntityBatch", batchSize=4, timeout=3.5),
        oven=delay("1.5 * entity.batchSize"),
        unload=block("EntityUnbatch"),
        k=SINK,
    )
    assert times(system, "k", stop_time=20) == [10] * 4 + [13] * 2
    last = simulate(system, stop_time=20)[-1]
    assert (last["k.entity.tag"], last["k.maxTimeInSystem"], last["k.medianTimeInSystem"]) == (6, 9, 7.5)


def test_a_rate_may_be_zero(times):
    rates = table(time=[0, 2, 5, 6], a__rate=[0, 0.5, 0, 2])
    for interval in ("1", "1 / rate"):
        assert times(network(a=source(interval)), "a", input=rates, stop_time=7) == [4, 6.25, 6.75]


def test_a_smooth_rate_gives_its_integral():
    rates = table(time=[0, 100], a__rate=[0, 1001.01])
    result = simulate(network(a=source()), input=rates, interpolate=True)
    assert result["a.departures"][-1] == 50050 and len(result) < 300


def test_statistics_start_after_the_warm_up():
    system = network("a => s", "s => k", a=source("1 if time < 3 else 10"), s=service(4), k=SINK)
    last = simulate(system, start_time=0, stop_time=43, warm_up=14.5)[-1]
    assert (last["k.count"], last["k.maxTimeInSystem"], last["s.utilization"]) == (6, 4, approx(10.5 / 28.5))


LOOP = ("a => press", "press => test", "test => r", "r[2] => press")


def test_a_deadlock_is_named(caplog):
    system = network(*LOOP, a=source(), press=delay(1), test=delay(1), r=block("EntitySelect", probabilities="0.5 0.5"))
    with pytest.raises(
        SimulationError, match="deadlock: press waits for test, which waits for r, which waits for press"
    ):
        simulate(system, stop_time=100)
    result = simulate(system, stop_time=100, input=table(time=[0, 50], press__capacity=[1, 99]))
    assert "deadlock: press waits for test" in caplog.text and result["r.departures[1]"][-1] > 15


def test_a_deadlock_over_a_pool_is_named():
    system = network(
        "a => one", "one => two", a=source(), one=service(1, pool="p"), two=service(1, pool="p", queueCapacity=0)
    )
    with pytest.raises(SimulationError, match="deadlock: one waits for two, which waits for one"):
        simulate(system, stop_time=9, pools={"p": 1})


@pytest.mark.parametrize("holder", [service(0), block("EntityQueue")])
def test_a_loop_that_takes_no_time_is_refused(holder):
    with pytest.raises(SimulationError, match="loop"):
        simulate(network("a => s", "s => s", a=source(), s=holder), stop_time=9)


def test_a_failure_names_the_block_and_the_time():
    system = network("a => q", "q => s", a=source("2.5"), q=block("EntityQueue"), s=service("6 - time"))
    with pytest.raises(SimulationError, match=r"s failed at time 7\.5: delayTime"):
        simulate(system, stop_time=100, output_interval=100)


@pytest.mark.parametrize(
    ("connections", "changed", "text"),
    [
        (["a => s"], {"s": service("entity.wrok")}, "unknown attribute 'entity.wrok'. Did you mean 'entity.work'?"),
        (["a => s", "b => s"], {"s": service("entity.work")}, "the entities from b have no work"),
        (["a => s"], {"s": service("2 * speed")}, "s.speed has no value"),
        (["a => s"], {"s": service("u")}, "s.u has no value"),
        (["a => s"], {"b": source("exponential(rate)")}, "b.rate has no value"),
        (["a => s", "a => k"], {}, "another link leaves a already"),
        (["k => s"], {}, "k has no exit"),
        (["s => a"], {}, "a takes no entities"),
        (["a => ss"], {}, "Did you mean 's'?"),
        (["r => s"], {}, "r has 2 exits. Name one"),
        (["r[3] => s"], {"r": block("EntitySelect", probabilities="0.5 0.5")}, "r has 2 exits"),
        ([], {"r": block("EntitySelect", probabilities="0.5 0.6")}, "add up to 1.1"),
        (["r[1] => r"], {}, "a loop that takes no time: r"),
        ([], {"s": service(1, pool="crew")}, "unknown pool 'crew'"),
    ],
)
def test_what_would_be_silently_wrong_is_refused(connections, changed, text):
    components = {
        "a": source(**{"entity.work": "2"}),
        "b": source(),
        "s": service(1),
        "r": block("EntitySelect"),
        "k": SINK,
    }
    with pytest.raises(InputError, match=re.escape(text)):
        simulate(network(*connections, **{**components, **changed}), stop_time=5)


def test_an_attribute_that_only_some_entities_have():
    def routed(choice):
        select = block("EntitySelect", expression=choice)
        components = {
            "a": source(**{"entity.work": "2", "entity.size": "5"}),
            "b": source(),
            "s": service("entity.work"),
        }
        return simulate(network("a => r", "b => r", "r[1] => s", r=select, **components), stop_time=9)

    assert routed("entity.size == 5")["s.departures"][-1] == 4
    with pytest.raises(SimulationError, match="an entity has no work"):
        routed("1")


@pytest.mark.parametrize("as_fmu", [False, True])
def test_a_driven_attribute_is_never_ignored(as_fmu):
    station = {"fmu": fmu("EntityDelay", delayTime="entity.size")} if as_fmu else delay("entity.size")
    system = network("a => d", "f.y -> d.entity.size", a=source("5"), d=station, f=block("Formula", expression="3"))
    assert simulate(system, stop_time=20)["d.meanTimeInBlock"][-1] == approx(3)


def test_twins_with_one_seed_are_independent(times):
    system = network(a=source("exponential(1)", seed=5), b=source("exponential(1)", seed=5))
    one, other = (np.diff(times(system, name, stop_time=1200))[:1000] for name in "ab")
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.1


def test_an_edit_keeps_the_random_numbers(times):
    def drawn(interval, size):
        system = network(a=source(interval, **{"entity.size": size, "entity.speed": "uniform(0, 1)"}))
        return [np.array(times(system, "a", column, stop_time=99)[:20]) for column in ("left", "entity.speed")]

    (arrivals, speeds), (later, same) = drawn("exponential(1)", "1"), drawn("2 * exponential(1)", "normal(0, 1)")
    assert later == approx(2 * arrivals) and list(same) == list(speeds)


def test_each_block_works_as_an_fmu():
    system = network(
        *("a => mark", "mark => r", "r[1] => rack", "r[2] => scrap", "rack => oven", "oven => unload", "unload => k"),
        a=source("exponential(1)", **{"entity.heat": "uniform(1, 2)"}),
        mark=block("EntityAssign", **{"entity.heat": "2 * entity.heat"}),
        r=block("EntitySelect", probabilities="0.8 0.2"),
        scrap=SINK,
        rack=block("EntityBatch", batchSize=4, timeout=3),
        oven=service("entity.heat", capacity=2),
        unload=block("EntityUnbatch"),
        k=block("EntitySink", attributes="heat"),
    )
    builder, names = BlockBuilder(), ["k.count", "k.meanTimeInSystem", "k.entity.heat", "scrap.count"]
    apart = replace(system, components={name: builder.as_fmu(spec) for name, spec in system.components.items()})
    linked, wired = (simulate(each, stop_time=150)[names][-1].tolist() for each in (system, apart))
    assert wired == approx(linked) and linked[0] > 80


@pytest.mark.parametrize(
    "passage",
    [
        block("EntityAssign"),
        block("EntitySelect", expression="1"),
        block("EntityBatch", batchSize=1),
        block("EntityUnbatch"),
    ],
)
@pytest.mark.parametrize("as_fmu", [False, True])
def test_blocking_works_through(passage, as_fmu):
    exit = "[1]" * (passage["block"] == "EntitySelect")
    system = network(
        "a => p", f"p{exit} => d", a=source(), p=BlockBuilder().as_fmu(passage) if as_fmu else passage, d=delay(10)
    )
    last = simulate(system, stop_time=50.5)[-1]
    assert last["d.departures"] == 4 and last["a.waiting"] in (44, 45)


def test_material_links_add_up():
    system = network(
        *("a[1] => c", "a[2] => b", "b => c"),
        a=block("PureDelay", inflow=3, nOutflows=2, delayTime=1.01),
        b=block("DelayN", delayTime=0.7),
        c=block("Stock"),
    )
    last = simulate(system, stop_time=9)[-1]
    assert last["a.load"] + last["b.load"] + last["c.load"] == approx(27, rel=1e-12)


@pytest.mark.parametrize("capacity", [{}, {"capacity": 5}])
def test_each_arrival_has_the_attributes_of_its_own_row(capacity):
    log = {"time": [0, 10, 20], "work": [1, 2, 7]}
    desk = block("EntityDelay", delayTime="entity.work", **capacity)
    result = simulate(network("jobs => desk", jobs=block("EntitySource", arrivalLog=log), desk=desk), stop_time=30)
    assert result["time"][1:][np.diff(result["desk.departures"]) > 0].tolist() == [1, 12, 27]


def test_the_entity_log_from_the_command_line(tmp_path):
    (tmp_path / "jobs.csv").write_text("Jobs\n\nTIME [min];Id;Service Time (min)\n1,5;17;4\n1,5;18;2,25\n2;19;1\n")
    (tmp_path / "system.toml").write_text(
        'stop_time = 6\nconnections = ["jobs => desk"]\ncomponents.jobs = { block = "EntitySource", parameters.arrivalLog = "jobs.csv" }\n'
        'components.desk = { block = "EntityService", parameters = { delayTime = "entity.serviceTime", queueCapacity = 1, rejectWhenFull = true } }\n'
    )
    assert command("run", "system.toml", "--entity-log", "log.csv", folder=tmp_path).returncode == 0
    keys = ("entity.log_id", "outcome", "arrived", "started", "left")
    assert [[row[key] for key in keys] for row in visits(tmp_path / "log.csv", "desk")] == [
        ["19.0", "rejected", "2.0", "", "2.0"],
        ["17.0", "left", "1.5", "1.5", "5.5"],
        ["18.0", "inside", "1.5", "5.5", ""],
    ]
    assert "would be overwritten" in command("run", "system.toml", "--entity-log", "jobs.csv", folder=tmp_path).stderr


STATIONS = [
    delay("exponential(1)"),
    delay("discrete(0, 1, 1, 1, 2, 1)", capacity=2),
    delay("uniform(0, 2)", capacity=2, timeToFailure="exponential(0.2)", timeToRepair="1"),
    delay("1", rejectWhenFull=True),
    service("exponential(1)", queueCapacity=1, discipline="Priority"),
    service("1", queueCapacity=2, capacity=2),
    service("exponential(1)", pool="p", queueCapacity=0),
    service("exponential(2)", pool="p", queueCapacity=2, discipline="LIFO"),
    block("EntityQueue", capacity=0),
    block("EntityQueue", capacity=2, discipline="Priority", preemption=True),
    block("EntityQueue", capacity=2, timeout=3, discipline="LIFO"),
    block("EntityBatch", batchSize=3, timeout=2),
    block("EntityUnbatch"),
    block("EntityAssign", **{"entity.priority": "uniform(0, 1)"}),
    block("EntitySelect"),
    block("EntitySelect", probabilities="0.3 0.7"),
    block("EntitySelect", expression="entity.priority > 0.5"),
]


@settings(max_examples=80)
@given(st.lists(st.tuples(st.sampled_from(STATIONS), st.integers(1, 3), st.integers(1, 3)), min_size=2, max_size=7))
def test_any_network_drains_or_names_its_deadlock(stations):
    names = [f"n{index}" for index in range(len(stations))] + ["k"] * 3
    arrivals = source("discrete(0, 1, 0.5, 2) if time < 12 else 1e9", **{"entity.priority": "uniform(0, 1)"})
    components, links = {"a": arrivals, "k": SINK, "told": service(1, discipline="FIFO")}, ["a => n0"]
    for index, (station, *hops) in enumerate(stations):
        components[name := names[index]] = station
        exits = ("[1]", "[2]") if station["block"] == "EntitySelect" else ("",)
        links += [f"{name}{exit} => {names[index + hop]}" for exit, hop in zip(exits, hops)]
    pools = {"p": 2} if any("pool" in each["parameters"] for each in components.values()) else {}
    try:
        first, second = (
            simulate(network(*links, **components), stop_time=900, pools=pools, **more)[-1]
            for more in ({}, {"output_interval": 900, "step_size": 900})
        )
    except SimulationError as error:
        assert pools and "deadlock" in str(error)
        return
    assert first.tolist() == approx(second.tolist())
    assert not any(
        first[name] for name in first.dtype.names if name.endswith((".size", ".waiting")) and ".entity." not in name
    )
    if not any("Batch" in each["block"] for each in components.values()):
        ends = [name for name in first.dtype.names if name.endswith(("count", "rejected", "timedOut", "preempted"))]
        assert sum(first[name] for name in ends) == first["a.departures"]


def test_the_credit_of_a_linked_block_counts_its_arrivals():
    line = network("s => q", "q => d", s=source(), q=block("EntityQueue"), d=delay(3))
    result = simulate(line, stop_time=30, record=["d.credit", "d.arrivals", "d.size"])
    assert result["d.credit"].tolist() == (result["d.arrivals"] + 1 - result["d.size"]).tolist()
    assert result["d.credit"][-1] == 10


@pytest.mark.parametrize(
    ("values", "size", "wait"),
    [({}, 150, 74.5), ({"capacity": 100}, 100, None), ({"rejectWhenFull": True}, 100, None)],
)
def test_a_queue_is_unlimited_unless_it_is_told_otherwise(values, size, wait, caplog):
    line = network("s => q", "q => d", s=source(), q=block("EntityQueue", **values), d=delay(2))
    last = simulate(line, stop_time=300.5)[-1]
    assert last["q.size"] == size and not caplog.text
    assert wait is None or (last["q.meanTimeInBlock"], last["s.waiting"]) == (approx(wait), 0)


@pytest.mark.parametrize(("values", "warns"), [({}, True), ({"capacity": 100}, False)])
def test_a_lone_queue_says_when_its_default_capacity_has_been_filled(values, warns, caplog):
    simulate(
        network("s => q", "q => d", s=source(), q={"fmu": fmu("EntityQueue", **values)}, d=delay(9)), stop_time=130
    )
    assert ("has filled its default capacity" in caplog.text) == warns


@pytest.mark.parametrize(
    "giver", [source(**{"entity.priority": "time"}), block("EntitySource", arrivalLog={"time": [1], "priority": [2]})]
)
def test_a_priority_that_nothing_heeds_is_refused(giver):
    system = network("s => v", s=giver, v=service(1))
    with pytest.raises(InputError, match=r"s\.entity\.priority would change nobody's turn\. Set v\.discipline"):
        simulate(system, stop_time=3)
    assert simulate(system, {"v.discipline": "FIFO"}, stop_time=2.5)["v.departures"][-1] == 1
    assert simulate(network("s => k", s=giver, k=SINK, v=service(1)), stop_time=1.5)["k.count"][-1] == 1


def test_a_time_of_no_entities_counts_in_no_statistic(caplog):
    system = replace(network("a => d", "d => k", a=source("10"), d=delay(3), k=SINK), stop_time=40, warm_up=15)
    system.record = ["k.meanTimeInSystem"]
    runs = sweep(system, {"d.delayTime": ["3", "50"]}, statistics=["min", "mean"], workers=1).runs
    for name in ("min", "mean"):
        assert runs[f"{name}(k.meanTimeInSystem)"].tolist() == approx([3, np.nan], nan_ok=True)
    simulate(system, {"d.delayTime": "50"})
    assert "no entity has been counted for k.meanTimeInSystem" in caplog.text


@pytest.mark.parametrize("name", ["arrivals", "departureLimit"])
def test_a_formula_gives_a_total(name):
    def departures(expression):
        parts = {"f": block("Formula", expression=expression), "q": block("EntityQueue", arrivals=9)}
        return simulate(network(f"f.y -> q.{name}", **parts), stop_time=2)["q.departures"][-1]

    assert departures("3 if time > 1 else 0") == 3
    with pytest.raises(SimulationError, match="use a whole number"):
        departures("2.5")
