"""Networks of entity blocks, against queueing theory and SimPy."""

from math import factorial
from random import Random
from types import SimpleNamespace

import numpy as np
import peers
import pytest
import simpy
from pytest import approx
from scipy import stats
from support import EXAMPLES, block, network, visits

from fmu_components import load, simulate


def replications(system, count=20, **settings):
    return np.concatenate([simulate(system, seed=seed, **settings)[-1:] for seed in range(count)])


def assert_covers(samples, expected, width=0.1):
    low, high = stats.ttest_1samp(samples, expected).confidence_interval(0.999)
    assert low < expected < high < low + width * expected


def queue_lengths(servers, load, most):
    """The probabilities of 0 to `most` entities in an M/M/c/K queue."""
    weights = np.array([load**n / factorial(min(n, servers)) / servers ** max(0, n - servers) for n in range(most + 1)])
    return weights / weights.sum()


def test_a_jackson_network():
    servers, rates = [1, 2, 1], [4.0, 1.5, 2.5]
    routing = np.array([[0, 0.6, 0.4], [0.2, 0, 0.3], [0.1, 0.25, 0]])
    system = network(
        *("a => n0", "b => n2", "r0[1] => n1", "r0[2] => n2", "r1[1] => n0", "r1[2] => n2", "r1[3] => out"),
        *("r2[1] => n0", "r2[2] => n1", "r2[3] => out", *(f"n{i} => r{i}" for i in range(3))),
        a=block("EntitySource", interarrivalTime="exponential(1.2)"),
        b=block("EntitySource", interarrivalTime="exponential(0.3)"),
        r0=block("EntitySelect", probabilities="0.6 0.4"),
        r1=block("EntitySelect", probabilities="0.2 0.3 0.5"),
        r2=block("EntitySelect", probabilities="0.1, 0.25, 0.65"),
        out=block("EntitySink"),
        **{
            f"n{i}": block("EntityService", capacity=servers[i], delayTime=f"exponential({rates[i]})") for i in range(3)
        },
    )
    flows = np.linalg.solve(np.eye(3) - routing.T, [1.2, 0, 0.3])
    sizes = [queue_lengths(c, flow / rate, 150) @ np.arange(151) for c, flow, rate in zip(servers, flows, rates)]
    runs = replications(system, stop_time=5000, warm_up=100, output_interval=5000)
    for i in range(3):
        assert_covers(runs[f"n{i}.meanSize"], sizes[i], 0.12)
        assert_covers(runs[f"n{i}.utilization"], flows[i] / rates[i] / servers[i])
    assert_covers(runs["out.meanTimeInSystem"], sum(sizes) / 1.5)
    assert_covers(runs["out.throughput"], 1.5)


@pytest.mark.parametrize(("servers", "most", "rate"), [(1, 3, 1.5), (3, 7, 2.7), (4, 4, 3)])
def test_a_loss_system(servers, most, rate):
    station = block(
        "EntityService", capacity=servers, queueCapacity=most - servers, rejectWhenFull=True, delayTime="exponential(1)"
    )
    system = network("a => s", a=block("EntitySource", interarrivalTime=f"exponential({rate})"), s=station)
    runs, lengths = replications(system, stop_time=4000, output_interval=4000), queue_lengths(servers, rate, most)
    assert_covers(runs["s.rejected"] / runs["a.departures"], lengths[-1], 0.12)
    assert_covers(runs["s.meanSize"], lengths @ np.arange(most + 1))


@pytest.mark.parametrize("places", [0, 2])
def test_two_machines_with_a_finite_buffer(places):
    system = network(
        *("parts => first", "first => buffer", "buffer => second"),
        parts=block("EntityQueue", arrivals=6000, maximumCapacity=True),
        first=block("EntityDelay", delayTime="exponential(1)"),
        buffer=block("EntityQueue", capacity=places),
        second=block("EntityDelay", delayTime="exponential(1.2)"),
    )
    # A blocked first machine is one more place, so the second is an M/M/1/K queue.
    throughput = 1.2 * (1 - queue_lengths(1, 1 / 1.2, places + 2)[0])
    assert_covers(
        replications(system, stop_time=4000, output_interval=4000)["second.departures"] / 4000, throughput, 0.04
    )


def test_a_closed_network():
    system = network(
        *("think => work", "work => think"),
        think=block("EntityDelay", arrivals=5, maximumCapacity=True, delayTime="exponential(0.25)"),
        work=block("EntityService", delayTime="exponential(1)"),
    )
    busy = (
        1 - queue_lengths(5, 4, 5)[-1]
    )  # the machine repair problem is Erlang's loss system, seen from the other side
    assert_covers(replications(system, stop_time=3000, output_interval=3000)["work.utilization"], busy, 0.03)


def assert_alike(ours, theirs, width):
    low, high = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval(0.999)
    assert low < 0 < high < low + width * np.mean(theirs)


def test_the_bank_against_simpy():
    ours = replications(load(EXAMPLES / "bank" / "system.toml"), 250, output_interval=510)
    theirs = [peers.bank(seed) for seed in range(250)]
    for name in theirs[0]:
        assert_alike(ours[name], [run[name] for run in theirs], 0.45 if name == "line.timedOut" else 0.2)


def test_the_production_line_against_simpy():
    ours, theirs = replications(load(EXAMPLES / "production_line" / "system.toml"), output_interval=20000), []
    for draw in map(Random, range(20)):
        random = SimpleNamespace(
            press=lambda part, draw=draw: draw.triangular(1.5, 3, 2) if part["passes"] == 1 else 1,
            test=lambda part, draw=draw: draw.uniform(1.5, 3.5),
            fails=lambda part, draw=draw: draw.random() < 0.1,
            uptime=lambda draw=draw: draw.expovariate(1 / 200),
            repair=lambda draw=draw: draw.lognormvariate(2.5, 0.5),
        )
        arrivals = np.cumsum([draw.expovariate(0.25) for _ in range(6000)])
        theirs.append(peers.production_line(random, arrivals, 20000, warm_up=1000)[:, 2])
    assert_alike(ours["shipped.meanTimeInSystem"], list(map(np.mean, theirs)), 0.08)
    assert_alike(ours["shipped.p95TimeInSystem"], [np.percentile(times, 95) for times in theirs], 0.2)
    assert_alike(ours["shipped.throughput"], [len(times) / 19000 for times in theirs], 0.04)
    assert_covers(ours["press.availability"], 200 / (200 + np.exp(2.5 + 0.5**2 / 2)), 0.02)


def test_the_production_line_equals_simpy_part_for_part(tmp_path):
    random = np.random.default_rng(1)
    parts = np.rec.fromarrays(
        [random.exponential(3.3, 3000).cumsum(), *random.uniform(1.5, 3, (2, 3000)), random.geometric(0.85, 3000)],
        names="time,press,test,needs",
    )
    values = {
        "press.delayTime": "entity.press",
        "press.timeToFailure": "97.3",
        "press.timeToRepair": "13.7",
        "test.delayTime": "entity.test",
    }
    system = load(EXAMPLES / "production_line" / "system.toml").with_values(values)
    system.components["blanks"] = block("EntitySource", arrivalLog=parts, **{"entity.passes": "1"})
    system.components["verdict"] = block("EntitySelect", expression="entity.passes >= entity.needs")
    simulate(system, entity_log=tmp_path / "log.csv")
    given = SimpleNamespace(
        press=lambda part: parts["press"][part["id"] - 1],
        test=lambda part: parts["test"][part["id"] - 1],
        fails=lambda part: part["passes"] < parts["needs"][part["id"] - 1],
        uptime=lambda: 97.3,
        repair=lambda: 13.7,
    )
    theirs = peers.production_line(given, parts["time"], 20000)
    ours = [
        [float(row[key]) for key in ("left", "created", "entity.passes")]
        for row in visits(tmp_path / "log.csv", "shipped")
    ]
    assert len(ours) == 3000
    assert np.array(ours) == approx(
        np.column_stack([theirs[:, 1], theirs[:, 1] - theirs[:, 2], theirs[:, 3]]), abs=1e-7
    )


def test_a_replayed_log_equals_simpy_entity_for_entity(tmp_path):
    random = np.random.default_rng(2)
    times = random.exponential(1, 50_000).cumsum().round(1)  # so that many rows have the same time
    work, priorities = random.gamma(2, 1.4, 50_000), random.integers(0, 3, 50_000)
    rows = np.column_stack([times, work, priorities])
    np.savetxt(tmp_path / "jobs.csv", rows, delimiter=",", header="Time,Work,Priority", comments="")
    system = network(
        *("jobs => desk", "desk => done"),
        jobs=block("EntitySource", arrivalLog=tmp_path / "jobs.csv"),
        desk=block("EntityService", capacity=3, delayTime="entity.work", discipline="Priority"),
        done=block("EntitySink"),
    )
    last = simulate(system, stop_time=60_000, entity_log=tmp_path / "log.csv")[-1]

    env, expected = simpy.Environment(), np.empty((50_000, 3))
    desk = simpy.PriorityResource(env, 3)

    def job(row):
        yield env.timeout(times[row])
        with desk.request(-priorities[row]) as server:
            yield server
            started = env.now
            yield env.timeout(work[row])
        expected[row] = times[row], started, env.now

    for row in range(50_000):
        env.process(job(row))
    env.run()
    ours = {
        int(row["id"]): [float(row[key]) for key in ("arrived", "started", "left")]
        for row in visits(tmp_path / "log.csv", "desk")
    }
    assert np.abs(np.array([ours[id] for id in range(1, 50_001)]) - expected).max() < 1e-7
    ages = expected[:, 2] - times
    assert (last["done.count"], last["done.meanTimeInSystem"], last["done.stdTimeInSystem"]) == approx(
        (50_000, ages.mean(), ages.std())
    )
    shown = [last[f"done.{name}TimeInSystem"] for name in ("median", "p90", "p95", "p99")]
    assert shown == approx(np.percentile(ages, [50, 90, 95, 99]), rel=0.008)
