"""Single entity blocks, through their FMUs."""

import json
import tracemalloc
from math import factorial
from random import Random

import numpy as np
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from support import fmu, refusal, series, started

from fmu_components.conformance.driver import Driver

REMOVE, RESET_STATISTICS, FINISH, EXTEND, SUSPEND, RESUME = range(1, 7)
PACKET = "processingTimePerDataUnit * entity.size + uniform(timeMin, timeMax)"


def offer(block, step, count=1, **attributes):
    inputs = {f"entity.{name}": value for name, value in attributes.items()}
    block.step(step, {"arrivals": block["arrivals"] + count, **inputs})


def order(block, command, entity=0, step=1e-9, **more):
    block.step(step, {"commands": block["commands"] + 1, "command": command, "commandEntity": entity, **more})


def inside(block, field):
    return {entity["id"]: entity[field] for entity in json.loads(block["entities"])}


def last_out(block):
    return [record["id"] for record in json.loads(block["entitiesOut"])]


def test_each_entity_gets_its_own_delay():
    path = fmu("EntityDelay", delayTime=PACKET)
    with started(path, capacity=500, processingTimePerDataUnit=0.5, timeMin=1, timeMax=2, seed=1) as block:
        offer(block, 1, 500, size=6)
        assert stats.kstest(list(inside(block, "remaining").values()), "uniform", (3, 1)).pvalue > 0.01


def test_the_delay_can_depend_on_conditions():
    with started("EntityDelay", 100.0, capacity=9, delayTime="u + 10 * size if time > 100.5 else 50") as block:
        offer(block, 1)
        block.set({"u": 3})
        offer(block, 1, 2)
        assert inside(block, "remaining") == {1: 48, 2: 12, 3: 22}


def test_new_attributes_become_inputs():
    with started(fmu("EntityDelay", delayTime="entity.weight / rate"), rate=2) as block:
        offer(block, 1, weight=9)
        assert inside(block, "remaining") == {1: 3.5}


def test_entities_cover_the_whole_path_during_their_delay():
    with started("EntityDelay", delayTime="pathLength / entity.speed", path="0 0; 3 0; 3 5") as block:
        assert block["pathLength"] == 8
        offer(block, 1, speed=2)
        assert inside(block, "position") == {1: [2, 0]}
        block.step(1)
        assert inside(block, "position") == {1: [3, 1]}
        order(block, EXTEND, step=2, commandTime=2)
        assert inside(block, "position") == {1: [3, 3]}
        block.step(5, {"departureLimit": 0})
        assert inside(block, "position") == {1: [3, 5]}


def test_entities_wait_at_their_points():
    with started("EntityDelay", capacity=3, delayTime="entity.size", path="0 0; 1 1; 2 2", waitAtPoints=True) as block:
        offer(block, 0.5, size=1)
        offer(block, 1, 2, size=9)
        assert inside(block, "position") == {2: [1, 1], 3: [2, 2]}
        offer(block, 1)
        assert inside(block, "position")[4] == [0, 0]


def test_entities_leave_independently_the_moment_their_time_is_up():
    with started("EntityDelay", capacity=2, delayTime="entity.size") as block:
        offer(block, 1, size=7.25)
        offer(block, 1, size=1.5)
        assert block["timeOfNextEvent"] == 2.5
        block.step(100)
        assert last_out(block) == [2, 1]
        assert (block["minTimeInBlock"], block["maxTimeInBlock"], block["timeOfNextEvent"]) == (1.5, 7.25, 1e60)


@pytest.mark.parametrize("start", [0, 1.7e9])
def test_an_entity_due_at_a_communication_point_has_left_by_then(start):
    with started("EntityService", start, delayTime="0.3") as block:
        assert series(block, "departures", 0.1, [{"arrivals": 2000}] * 3000) == [k // 3 for k in range(3001)]


def test_a_full_block_takes_no_more():
    with started("EntityDelay", capacity=2) as block, refusal(block, "Put a queue in front"):
        offer(block, 0.5, 3)
    with started("EntityDelay", capacity=2, rejectWhenFull=True) as block:
        offer(block, 0.5, 5)
        assert (block["size"], block["rejected"], block["credit"]) == (2, 3, 5)
    with started("EntityDelay", maximumCapacity=True) as block:
        offer(block, 0.5, 5000)
        assert (block["size"], block["credit"]) == (5000, 2**31 - 1)


def test_a_lower_capacity_evicts_nobody_and_admits_nobody_until_there_is_room():
    with started("EntityDelay", capacity=4, delayTime="entity.size") as block:
        for size in (4, 4, 4):
            offer(block, 1, size=size)
        block.set({"capacity": 2})
        offer(block, 0.5, size=10)  # the credit of 4 covers it
        rows = [(block["size"], block["waiting"], block["credit"], block.step(1))[:3] for _ in range(4)]
        assert rows == [(3, 1, 4), (2, 1, 4), (2, 0, 4), (1, 0, 5)]
        assert inside(block, "elapsed") == {4: 2.5}


def test_a_finished_entity_holds_its_place_until_it_may_leave():
    with started("EntityDelay", departureLimit=0) as block:
        offer(block, 5)
        assert (block["size"], block["departures"], block["credit"]) == (1, 0, 1)
        block.step(1, {"departureLimit": 1})
        assert (block["size"], block["departures"], block["credit"], block["meanTimeInBlock"]) == (0, 1, 2, 5)


def test_entities_can_be_inspected_and_steered():
    with started("EntityDelay", capacity=5, delayTime="10") as block:
        offer(block, 2, 5)
        assert (inside(block, "elapsed")[3], inside(block, "remaining")[3]) == (2, 8)
        order(block, REMOVE, 1)
        order(block, FINISH, 2)
        order(block, EXTEND, 3, commandTime=5)
        order(block, EXTEND, commandTime=-1)
        order(block, SUSPEND, 4, step=3)
        assert inside(block, "remaining") == approx({3: 9, 4: 7, 5: 4})
        assert (block["removed"], block["departures"], last_out(block)) == (1, 1, [2])
        order(block, RESUME, step=6)
        assert inside(block, "remaining") == approx({3: 3, 4: 1})
        with refusal(block, "no entity with id 1"):
            order(block, REMOVE, 1)


def test_entities_can_be_held_until_released():
    with started("EntityDelay", capacity=3, holdUntilReleased=True) as block:
        offer(block, 1e9, 3)
        order(block, FINISH, 2, step=1)
        assert (block["size"], last_out(block)) == (2, [2])
        order(block, FINISH, step=1)
        assert (block["size"], last_out(block)) == (0, [1, 3])


@pytest.mark.parametrize("name", ["EntityDelay", "EntityService", "EntityQueue"])
def test_removing_all_includes_those_at_the_entrance(name):
    with started(
        name, capacity=3, departureLimit=0, **({"queueCapacity": 0} if name == "EntityService" else {})
    ) as block:
        block.set({"capacity": 1})
        offer(block, 0.5, 3)
        assert (block["size"], block["waiting"], len(inside(block, "elapsed"))) == (1, 2, 3)
        order(block, REMOVE)
        assert (block["size"], block["waiting"], block["removed"]) == (0, 0, 3)


def test_statistics_are_weighted_by_time_and_can_be_reset():
    with started("EntityDelay", capacity=4, delayTime="entity.size") as block:
        offer(block, 1, size=4)
        offer(block, 9, size=2)
        sizes = [1, 2, 2, 1, 0, 0, 0, 0, 0, 0]
        for name, values in (("Size", sizes), ("TimeInBlock", [4, 2]), ("Utilization", np.divide(sizes, 4))):
            mean = block["utilization" if name == "Utilization" else f"mean{name}"]
            measured = [mean, *(block[part + name] for part in ("min", "max", "std"))]
            assert measured == approx([np.mean(values), min(values), max(values), np.std(values)])
        block.set({"arrivals": 3})
        order(block, RESET_STATISTICS, step=4)
        assert (block["meanSize"], block["maxTimeInBlock"]) == (0.5, 2)


def test_a_delay_equals_a_service_with_as_many_servers():
    values, random = {"capacity": 3, "delayTime": "entity.size", "rejectWhenFull": True}, Random(1)
    with started("EntityDelay", **values) as delay, started("EntityService", queueCapacity=0, **values) as service:
        for _ in range(300):
            step, count, size = random.random(), random.randint(0, 2), random.uniform(0, 4)
            for block in (delay, service):
                offer(block, step, count, size=size)
            assert delay.outputs().items() <= service.outputs().items()
        assert delay["rejected"] > 20


@given(st.integers(1, 4), st.lists(st.tuples(st.floats(0.01, 3), st.floats(0, 9)), min_size=1, max_size=40))
def test_exit_times_equal_simpys(servers, customers):
    environment, expected = simpy.Environment(), {}
    resource = simpy.Resource(environment, servers)

    def customer(number, arrival, duration):
        yield environment.timeout(arrival)
        with resource.request() as request:
            yield request
            yield environment.timeout(duration)
        expected[number] = environment.now

    arrivals = np.cumsum([0, *(gap for gap, _ in customers)])
    for number, (_, duration) in enumerate(customers):
        environment.process(customer(number + 1, arrivals[number], duration))
    environment.run()

    exits = {}
    with started("EntityService", capacity=servers, delayTime="entity.size", keepJournal=True) as block:
        for gap, count, duration in [*((gap, 1, duration) for gap, duration in customers), (1000, 0, 0)]:
            offer(block, gap, count, size=duration)
            exits.update({id: time for time, id, place, *_ in json.loads(block["journal"]) if place == 0})
    assert exits == approx(expected, abs=1e-6)


def erlang_b(servers, load):
    return load**servers / factorial(servers) / sum(load**k / factorial(k) for k in range(servers + 1))


def replications(name, rate, **values):
    """The final outputs of twenty runs with Poisson arrivals."""
    for seed in range(1, 21):
        random = Random(seed)
        with started(name, seed=seed, delayTime="exponential(1)", **values) as block:
            for arrivals in range(1, 4001):
                block.step(random.expovariate(rate), {"arrivals": arrivals})
            yield block.outputs()


def assert_within_interval(samples, expected):
    low, high = stats.ttest_1samp(samples, expected).confidence_interval(0.99)
    assert low < expected < high < low + 0.35 * expected


def test_erlang_b():
    runs = replications("EntityDelay", 3, capacity=4, rejectWhenFull=True)
    assert_within_interval([run["rejected"] / 4000 for run in runs], erlang_b(4, 3))


def test_erlang_c_and_littles_law():
    runs, blocked = list(replications("EntityService", 2, capacity=3)), erlang_b(3, 2)
    wait = blocked / (1 - 2 / 3 * (1 - blocked)) / (3 - 2)
    assert_within_interval([run["meanWaitingTime"] for run in runs], wait)
    assert_within_interval([run["utilization"] for run in runs], 2 / 3)
    assert_within_interval([run["meanSize"] / run["meanTimeInBlock"] for run in runs], 2)


@pytest.mark.parametrize(("discipline", "expected"), [(1, [1, 2, 3, 4]), (2, [4, 3, 2, 1]), (3, [2, 4, 3, 1])])
def test_queue_disciplines(discipline, expected):
    with started("EntityQueue", discipline=discipline, departureLimit=0) as block:
        for priority in (0, 5, 1, 5):
            offer(block, 1, priority=priority)
        assert list(inside(block, "elapsed")) == expected
        block.step(1, {"departureLimit": 9})
        assert last_out(block) == expected


def test_timeout_and_preemption_are_counted_exits():
    with started("EntityQueue", discipline=3, capacity=2, timeout=4.5, preemption=True, departureLimit=0) as block:
        for priority in (1, 3, 2, 0):
            offer(block, 1, priority=priority)
        assert (list(inside(block, "elapsed")), block["preempted"], block["timeOfNextEvent"]) == ([2, 3], 2, 5.5)
        block.step(2)
        assert (list(inside(block, "elapsed")), block["timedOut"]) == ([3], 1)


ACTIONS = st.tuples(st.floats(0.01, 2), st.integers(0, 4), st.integers(0, 4), st.integers(0, 3), st.integers(0, 14))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("EntityDelay", {"delayTime": "exponential(1)", "path": "0 0; 1 1"}),
        ("EntityService", {"delayTime": "exponential(1)", "queueCapacity": 2}),
        ("EntityQueue", {"timeout": 2, "discipline": 2}),
        ("EntityQueue", {"preemption": True, "discipline": 3}),
    ],
)
@given(st.lists(ACTIONS, max_size=40))
def test_every_entity_is_accounted_for_whatever_happens(name, values, actions):
    with started(name, rejectWhenFull=True, departureLimit=0, **values) as block:
        for step, count, capacity, allowed, command in actions:
            credit, arrivals, rejected = block["credit"], block["arrivals"], block["rejected"]
            if 1 <= command <= (2 if name == "EntityQueue" else 6):
                block.set({"commands": block["commands"] + 1, "command": command})
            block.set({"capacity": capacity, "departureLimit": block["departureLimit"] + allowed})
            offer(block, step, count, priority=step)
            saved, outputs = block.save(), block.outputs()
            exits = ("size", "waiting", "rejected", "removed", "departures", "timedOut", "preempted")
            assert sum(outputs.get(exit, 0) for exit in exits) == arrivals + count
            assert outputs["credit"] >= credit and outputs["departures"] <= block["departureLimit"]
            assert outputs["rejected"] - rejected <= max(0, arrivals + count - credit)
            block.step(1)
            future = block.outputs()
            block.restore(saved)
            block.step(1)
            assert block.outputs() == future


def test_records_ignore_repeats_and_refuse_gaps():
    first, second = ({"number": n, "id": 10 * n, "size": 5, "colour": n} for n in (1, 2))
    with started("EntityQueue") as block:
        block.step(1, {"arrivals": 1, "entitiesIn": json.dumps([first])})
        block.step(1, {"arrivals": 2, "entitiesIn": json.dumps([first, second])})
        assert json.loads(block["entitiesOut"]) == [{**second, "speed": 1, "priority": 0}]
        saved = block.save()
        for text, cause in (
            ('[{"number": 4}]', "no record for arrival 3"),
            ('[{"number": 3, "size": NaN}]', "finite numbers"),
            ('[{"number": 3, "size": "big"}]', "finite numbers"),
            ("nonsense", "entitiesIn = 'nonsense'"),
        ):
            with refusal(block, cause):
                block.step(1, {"arrivals": 3, "entitiesIn": text})
            block.restore(saved)
        with refusal(block, "a running total cannot fall"):
            block.step(1, {"arrivals": 1})


def test_a_source_draws_attributes_and_holds_entities_back():
    with started(fmu("EntitySource", **{"entity.weight": "scale * time"}), scale=2, departureLimit=2) as block:
        block.step(4.5)
        assert [record["weight"] for record in json.loads(block["entitiesOut"])] == [2, 4]
        assert (block["departures"], block["waiting"], block["timeOfNextEvent"]) == (2, 2, 5)


def test_seeds():
    def first_draws(*instances):
        values = {"interarrivalTime": "exponential(1)"}
        blocks = [Driver(fmu("EntitySource"), {**values, "seed": seed}, name=name) for name, seed in instances]
        draws = [block.initialize()["timeOfNextEvent"] for block in blocks]
        for block in blocks:
            block.fmu.freeInstance()
        return draws

    assert first_draws(("a", 5), ("a", 5)) == first_draws(("b", 5)) * 2
    assert len(set(first_draws(("a", 5), ("b", 5), ("a", 6), ("a", 0), ("a", 0), ("b", 0)))) == 6
    assert first_draws(("a", 0), ("a", 0)) == first_draws(("a", 0), ("a", 0))


def test_spacing_in_an_expression_does_not_change_the_stream():
    tight, loose = ({"seed": 1, "interarrivalTime": text} for text in ("uniform(1,2)", " uniform( 1, 2 )"))
    with started("EntitySource", **tight) as a, started("EntitySource", **loose) as b:
        assert a["timeOfNextEvent"] == b["timeOfNextEvent"]


def test_a_negative_delay_is_an_error():
    with started("EntityDelay", delayTime="1 - entity.size") as block, refusal(block, "delayTime = '1 - entity.size'"):
        offer(block, 1, size=2)


def test_the_fmi_name_next_event_time_on_request():
    with started(fmu("EntitySource", hasNextEventTime=True)) as block:
        assert block["nextEventTime"] == 1


@pytest.mark.parametrize(("step", "warnings"), [(0.5, 1), (0.001, 0)])
def test_a_step_that_limits_throughput_is_named_once(step, warnings):
    with started("EntityQueue", departureLimit=1, arrivals=50) as queue, started("EntityDelay") as delay:
        for _ in range(round(12 / step) + 40):
            credit, departures = delay["credit"], queue["departures"]
            queue.step(step, {"departureLimit": credit})
            delay.step(step, {"arrivals": departures})
    assert sum("EntityService" in message for message in delay.messages + queue.messages) == warnings


@pytest.mark.parametrize("has_records", [False, True])
def test_an_entity_takes_under_300_bytes(has_records):
    with started("EntityDelay", maximumCapacity=True, delayTime="uniform(1e6, 2e6)") as block:
        tracemalloc.start()
        for first in range(1, 80_000, 200):
            numbers = range(first, first + 200 * has_records)
            records = [{"number": n, "id": n, "size": n / 3, "speed": 1.0, "priority": 0.0} for n in numbers]
            block.set({"entitiesIn": json.dumps(records) if records else ""})
            offer(block, 1, 200)
        used, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert 50 < used / 80_000 < 300
