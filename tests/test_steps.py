"""Whole systems give the same results at any step, under every master, and by every route."""

import math
import sys
import zipfile
from random import Random

import numpy as np
import pytest
from pytest import approx
from support import EXAMPLES, TANK, block, fmu, table

from fmu_components import InputError, SimulationError, System, export, load, simulate
from fmu_components.engine.masters import MASTERS
from fmu_components.systems.plan import Plan

every_master = pytest.mark.parametrize("master", MASTERS)
REGULATOR = str(EXAMPLES / "dead_time" / "regulator.py")
PIPELINES = ["PureDelay", "Conveyor", "SimpleConveyor"]
TICK = 0.01


def chain(*blocks, **settings):
    ports = [
        ("u", "y") if each["block"] in ("DelayFixed", "DelayInformation", "PlugFlow") else ("inflow", "outflow")
        for each in blocks
    ]
    connections = [f"b{i}.{ports[i][1]} -> b{i + 1}.{ports[i + 1][0]}" for i in range(len(blocks) - 1)]
    return System({f"b{i}": each for i, each in enumerate(blocks)}, connections, **settings)


def edges(result, name):
    """Where a result changes, and to what."""
    changes = np.flatnonzero(np.abs(np.diff(result[name])) > 1e-9) + 1
    return [value for pair in zip(result["time"][changes], result[name][changes]) for value in pair]


def lines_run(action):
    """A measure of cost that does not depend on the machine: the lines that run, and the items that are copied."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1 + (
            len(frame.f_locals["items"]) // 10
            if event == "call" and frame.f_code.co_name == "_items" and "items" in frame.f_locals
            else 0
        )
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return count


class RandomNetwork:
    """Delays that split their outflow by changing weights, and sums that join them, with everything on a fine grid.

    On that grid the exact solution is a plain recurrence. Whatever is not passed on ends in a Stock.
    """

    def __init__(self, seed, *, has_loops):
        random, self.size, self.ticks = Random(seed), 5, 2000
        self.delays = [random.randint(20, 300) for _ in range(self.size)]
        self.loads = [random.choice([0, 0, 6]) for _ in range(self.size)]
        rows = sorted(random.sample(range(1, 900), 5))
        self.rows = [0, *rows]
        self.supply = [random.choice([0, 4, 10]) for _ in rows] + [0]
        self.weights = [[random.choice([0, 1, 3]) for _ in self.rows] for _ in range(self.size)]
        self.exits = [
            [random.choice(range(0 if has_loops else i + 1, self.size + 1)) for _ in "12"] for i in range(self.size)
        ]
        self.components = {"sink": block("Stock")}
        self.connections = []
        for i in range(self.size + 1):
            feeders = [f"d{j}.splitOutflow[{k + 1}]" for j in range(self.size) for k in (0, 1) if self.exits[j][k] == i]
            terms = [f"x{n}" for n in range(len(feeders))] + ["supply"] * (i == 0)
            self.components[f"sum{i}"] = block("Formula", expression=" + ".join(terms) or "0")
            self.connections += [f"{feeder} -> sum{i}.x{n}" for n, feeder in enumerate(feeders)]
            self.connections.append(f"sum{i}.y -> {f'd{i}' if i < self.size else 'sink'}.inflow")
            if i < self.size:
                self.components[f"d{i}"] = block(
                    random.choice(PIPELINES), delayTime=self.delays[i] * TICK, initialValue=self.loads[i], nOutflows=2
                )

    def simulate(self, **settings):
        weights = {f"d{i}__weights[1]": column for i, column in enumerate(self.weights)}
        feed = table(time=np.array(self.rows) * TICK, sum0__supply=self.supply, **weights)
        return simulate(System(self.components, self.connections, stop_time=self.ticks * TICK, input=feed), **settings)

    def exact(self):
        """Each delay's outflow, and the sink's load, at each tick."""
        inflow, outflow = np.zeros((2, self.size + 1, self.ticks + 1))
        for tick in range(self.ticks + 1):
            row = np.searchsorted(self.rows, tick, "right") - 1
            inflow[0, tick] += self.supply[row]
            for i, delay in enumerate(self.delays):
                outflow[i, tick] = inflow[i, tick - delay] if tick >= delay else self.loads[i] / (delay * TICK)
                share = self.weights[i][row] / (self.weights[i][row] + 1)
                for target, part in zip(self.exits[i], (share, 1 - share)):
                    inflow[target, tick] += part * outflow[i, tick]
        return outflow, np.cumsum([0, *inflow[-1, :-1]]) * TICK


@every_master
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("step", [None, 0.37, 20])
def test_random_networks_are_exact_at_any_step(master, seed, step):
    network = RandomNetwork(seed, has_loops=False)
    result, (outflow, sink) = network.simulate(master=master, step_size=step), network.exact()
    ticks = np.round(result["time"] / TICK).astype(int)
    assert result["sink.load"] == approx(np.interp(result["time"] / TICK, range(len(sink)), sink), abs=1e-9)
    for i in range(network.size):
        assert result[f"d{i}.outflow"] == approx(outflow[i, ticks], abs=1e-8)
        assert set(np.flatnonzero(np.abs(np.diff(outflow[i])) > 1e-9) + 1) <= set(ticks)  # every jump has its row


@every_master
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("step", [None, 0.037, 3])
def test_random_loops_conserve_at_any_step_and_converge(master, seed, step):
    network = RandomNetwork(seed, has_loops=True)
    result, (_, sink) = network.simulate(master=master, step_size=step), network.exact()
    entered = np.interp(
        result["time"] / TICK, network.rows, np.cumsum([0, *np.diff(network.rows) * network.supply[:-1]]) * TICK
    )
    total = entered + sum(network.loads)
    inside = result["sink.load"] + sum(result[f"d{i}.load"] for i in range(network.size))
    assert inside == approx(total, abs=1e-12 * total[-1])
    if step != 3:
        assert result["sink.load"][-1] == approx(sink[-1], abs=0.01 * total[-1])


@pytest.mark.parametrize("has_loops", [False, True])
@pytest.mark.parametrize(("master", "step"), [("jacobi", 0.37), ("gauss-seidel", 3), ("adaptive", None)])
def test_blocks_and_their_fmus_give_the_same_numbers(has_loops, master, step):
    network = RandomNetwork(3, has_loops=has_loops)
    direct = network.simulate(master=master, step_size=step)
    network.components = {
        name: {"fmu": fmu(each["block"], **each["parameters"])} for name, each in network.components.items()
    }
    assert network.simulate(master=master, step_size=step).tolist() == direct.tolist()


@every_master
@pytest.mark.parametrize("name", ["dead_time", "district_heating", "overtaking", "supply_chain"])
def test_the_examples_give_the_same_numbers_by_both_routes(name, master, tmp_path):
    system = load(EXAMPLES / name / "system.toml")
    system.stop_time /= 4
    ours, again = (simulate(each, master=master) for each in (system, export(system, tmp_path / "a.ssp")))
    assert again.dtype == ours.dtype
    if system.input:  # it is a component of the export, which adds up its own time
        assert np.array(again.tolist()) == approx(np.array(ours.tolist()), rel=1e-9, abs=1e-9)
    else:
        assert again.tolist() == ours.tolist()


@every_master
@pytest.mark.parametrize("step", [None, 0.013, 1, 2.01, 1000])
@pytest.mark.parametrize("start", [0, 1.7e9])
def test_a_pulse_arrives_at_the_sum_of_the_delays(master, step, start):
    names = ["PureDelay", "Conveyor", "DelayFixed", "SimpleConveyor", "DelayInformation"]
    system = chain(*(block(name, delayTime=2.01) for name in names), block("PlugFlow", length=math.pi))
    feed = table(time=start + np.array([0, 1, 1.25]), b0__inflow=[0, 10, 0])
    result = simulate(system, input=feed, start_time=start, stop_time=start + 30, step_size=step, master=master)
    arrival = start + 1 + 5 * 2.01 + math.pi
    assert edges(result, "b5.y") == approx([arrival, 10, arrival + 0.25, 0], abs=1e-6 if start else 1e-11, rel=0)


@every_master
@pytest.mark.parametrize("step", [None, 1, 100])
def test_a_ring_keeps_its_pulse_and_its_material(master, step):
    system = chain(block("PureDelay", delayTime=2, initialValue=100), block("Conveyor", delayTime=2.01))
    system.connections = [*system.connections, "b1.outflow -> b0.inflow"]
    result = simulate(system, stop_time=1000, step_size=step, master=master)
    assert result["b0.load"] + result["b1.load"] == approx(100, rel=1e-12)
    assert edges(result, "b0.outflow")[-4:] == approx([248 * 4.01 + 2, 0, 249 * 4.01, 50])


@every_master
@pytest.mark.parametrize("step", [0.1, 3, 50])
@pytest.mark.parametrize(
    "members",
    [
        [block("DelayN", initialValue=100), block("DelayN", n=1, delayTime=0.3)],
        [block(TANK, initialLevel=100, drainRate=2), block(TANK, drainRate=0.5)],
        [block("DelayN", initialValue=100, n=8), block("PureDelay", delayTime=0.7), block(TANK, drainRate=1)],
        [block("DelayN", initialValue=100)],
    ],
    ids=["stages", "plugins", "mixed", "alone"],
)
def test_a_ring_with_no_dead_time_to_spare_loses_nothing(master, step, members):
    system = chain(*members, stop_time=100)
    system.connections = [*system.connections, f"b{len(members) - 1}.outflow -> b0.inflow"]
    result = simulate(system, step_size=step, master=master, tolerance=0.1)
    loads = [name for name in result.dtype.names if name.endswith((".load", ".level"))]
    assert sum(result[name] for name in loads) == approx(100, rel=1e-12)


@every_master
def test_a_ring_of_fmus_that_cannot_roll_back_makes_up_what_it_owes(master, tmp_path):
    with zipfile.ZipFile(fmu(TANK)) as old, zipfile.ZipFile(tmp_path / "tank.fmu", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'canGetAndSetFMUstate="true"', b'canGetAndSetFMUstate="false"'))
    tanks = {
        name: {"fmu": tmp_path / "tank.fmu", "parameters": {"drainRate": 1, "initialLevel": level}}
        for name, level in (("a", 100), ("b", 0))
    }
    system = System(tanks, ["a.outflow -> b.inflow", "b.outflow -> a.inflow"], stop_time=60, step_size=0.5)
    if master == "adaptive":
        with pytest.raises(InputError, match="needs rollback"):
            simulate(system, master=master)
    else:
        assert simulate(system, master=master)[["a.level", "b.level"]][-1].tolist() == approx((50, 50), rel=1e-12)


@every_master
@pytest.mark.parametrize("step", [None, 0.7, 5])
@pytest.mark.parametrize("source", ["PureDelay", "DelayN"])
@pytest.mark.parametrize("period", [0, 0.5])
def test_a_split_with_changing_weights_creates_nothing(master, step, source, period):
    components = {
        "a": block(source, nOutflows=2, initialValue=100, delayTime=3, samplingPeriod=period),
        "b": block("PureDelay"),
        "c": block(TANK),
    }
    system = System(components, ["a.splitOutflow[1] -> b.inflow", "a.splitOutflow[2] -> c.inflow"], stop_time=100)
    feed = table(time=[0, 2], **{"a__weights[1]": [1, 0], "a__weights[2]": [0, 1]})
    result = simulate(system, input=feed, step_size=step, master=master)
    rows = slice(-1 if period else 0, None)  # a sampled block's books stand still between its samples
    assert result["b.cumulativeInflow"][rows] == approx(result["a.cumulativeSplitOutflow[1]"][rows], abs=1e-10)
    assert result["c.level"][rows] == approx(result["a.cumulativeSplitOutflow[2]"][rows], abs=1e-10)
    assert source == "DelayN" or result["c.level"][-1] == approx(100 / 3)
    assert (np.diff(result["c.level"]) <= np.diff(result["time"]) * result["a.outflow"].max() + 1e-10).all()


@every_master
@pytest.mark.parametrize("step", [None, 0.37, 7])
@pytest.mark.parametrize("receiver", ["PureDelay", "DelayN"])
def test_a_sampled_block_gets_and_passes_on_all_that_left(master, step, receiver):
    system = chain(block("DelayN", initialValue=100), block(receiver, delayTime=2, samplingPeriod=1), block(TANK))
    last = simulate(system, stop_time=70, step_size=step, master=master)[-1]
    assert (last["b1.cumulativeInflow"], last["b2.level"]) == approx((100, 100), rel=1e-12)


def smooth_loop(delay, **settings):
    """x′ = −x(t − delay), with x = 1 up to the start."""
    components = {"x": block("Stock", initialValue=1), "sensor": block("DelayFixed", delayTime=delay, initialValue=1)}
    return simulate(System(components, ["x.load -> sensor.u", "sensor.y -> x.outflow"]), **settings)


def closed_form(time):
    return sum((-1) ** k * max(time - k + 1, 0) ** k / math.factorial(k) for k in range(int(time) + 2))


@every_master
@pytest.mark.parametrize(("step", "error"), [(None, 0.007), (0.0317, 0.02), (0.00317, 0.002)])
def test_a_delay_equation_against_its_closed_form(master, step, error):
    result = smooth_loop(1, stop_time=8, step_size=step, master=master)
    assert result["x.load"] == approx([closed_form(time) for time in result["time"]], abs=error)


def test_a_stable_loop_stays_stable_however_long_the_run():
    result = simulate(EXAMPLES / "dead_time" / "system.toml", {"sensor.delayTime": 1}, stop_time=1000, step_size=None)
    assert abs(result["plant.x"][-1]) < 1e-100


@pytest.mark.parametrize(
    ("connections", "expression"),
    [
        (["x.load -> f.a", "f.y -> x.outflow"], "a / 0.5"),
        (["x.load -> f.a", "f.y -> v.outflow", "v.load -> x.inflow"], "4 * a"),
    ],
)
def test_the_default_step_resolves_a_loop_of_stocks(connections, expression):
    components = {
        "x": block("Stock", initialValue=1),
        "v": block("Stock"),
        "f": block("Formula", expression=expression),
    }
    assert simulate(System(components, connections, stop_time=100, record=["x.load"]))["time"][1] <= 0.01


def test_a_run_too_long_for_its_loop_says_so(caplog):
    system = System(
        {"x": block("Stock"), "d": block("DelayFixed")}, ["x.load -> d.u", "d.y -> x.outflow"], stop_time=1e9
    )
    with Plan(system) as plan:
        assert plan.start().step_size == 100
    assert "asks for steps of 0.1, but gets 100" in caplog.text


@pytest.mark.parametrize("master", ["jacobi", "gauss-seidel"])
@pytest.mark.parametrize("delay", ["DelayFixed", "PureDelay"])
def test_whole_steps_match_a_discrete_time_model(master, delay):
    ports = ("u", "y") if delay == "DelayFixed" else ("inflow", "outflow")
    components = {
        "x": block("Stock", initialValue=1),
        "gain": block("Formula", expression="0.3 * x + 1"),
        "d": block(delay, delayTime=0.3),
    }
    connections = ["x.load -> gain.x", f"gain.y -> d.{ports[0]}", f"d.{ports[1]} -> x.outflow"]
    expected = [1.0]
    for k in range(300):
        expected.append(expected[-1] - 0.1 * (0.3 * expected[k - 3] + 1 if k >= 3 else 0))
    assert simulate(System(components, connections, stop_time=30, step_size=0.1, master=master))["x.load"] == approx(
        expected, abs=1e-12
    )


@every_master
def test_results_are_continuous_in_the_delay_time(master):
    delays = [1.999, 2, 2.001, 2.5, 2.999, 3]
    ends = [
        smooth_loop(delay, stop_time=12, step_size=1, master=master, tolerance=10)["x.load"][-1] for delay in delays
    ]
    assert abs(ends[0] - ends[1]) < 0.05 and abs(ends[2] - ends[1]) < 0.05 and abs(ends[4] - ends[5]) < 0.05
    assert abs(ends[1] - ends[5]) > 1


@every_master
@pytest.mark.parametrize("neighbour", ["plugin", "table"])
def test_jumps_do_not_breed(master, neighbour):
    delays = {
        f"d{i}": block("PureDelay", delayTime=delay, initialValue=1) for i, delay in enumerate((1, 2**0.5, math.pi))
    }
    components = {
        **delays,
        "sum": block("Formula", expression="(a + b + c) / 4 + e"),
        "plant": block(REGULATOR, gain=0.01, measured=1),
    }
    connections = [f"d{i}.outflow -> sum.{name}" for i, name in enumerate("abc")] + [
        f"sum.y -> {name}.inflow" for name in delays
    ]

    def run(steps):
        feed = (
            table(time=np.arange(steps) / 10, sum__e=np.random.default_rng(1).random(steps))
            if neighbour == "table"
            else None
        )
        wires = connections + ["plant.x -> sum.e"] * (neighbour == "plugin")
        return simulate(
            System(components, wires, stop_time=steps / 10, step_size=0.1, input=feed, master=master, record=[])
        )

    assert len(run(100)) <= 500 and len(run(5000)) <= 25_000
    assert lines_run(lambda: run(1000)) < 12 * lines_run(lambda: run(100))


def test_a_sparse_pulse_stays_sharp_beside_a_busy_loop():
    components = {
        "x": block("Stock", initialValue=1),
        "d": block("DelayFixed", delayTime=2**0.5, initialValue=1),
        "p": block("PureDelay", delayTime=2.01),
    }
    system = System(components, ["x.load -> d.u", "d.y -> x.outflow"], stop_time=60, step_size=0.1)
    result = simulate(system, input=table(time=[0, 50.02, 50.05], p__inflow=[0, 10, 0]))
    assert edges(result, "p.outflow") == approx([52.03, 10, 52.06, 0])


@every_master
def test_an_output_interval_gives_even_rows_and_the_same_values(master):
    system = chain(block("PureDelay", delayTime=2.01), block("PureDelay", delayTime=0.33), stop_time=6, master=master)
    result = simulate(system, input=table(time=[0, 1, 2], b0__inflow=[0, 10, 0]), step_size=0.7, output_interval=0.5)
    assert result["time"].tolist() == [k / 2 for k in range(13)]
    assert result["b1.cumulativeOutflow"] == approx(np.clip(10 * (result["time"] - 3.34), 0, 10))


@every_master
@pytest.mark.parametrize("name", ["PureDelay", "DelayN", "Stock"])
@pytest.mark.parametrize("step", [None, 3])
def test_an_interpolated_table_delivers_its_true_area(master, name, step):
    feed = table(time=[0, 100, 101, 109, 1000], inflow=[0, 0, 50, 0, 0])
    result = simulate(name, input=feed, interpolate=True, step_size=step, master=master)
    assert result["load" if name == "Stock" else "cumulativeInflow"][-1] == approx(225, rel=1e-12)


@pytest.mark.parametrize("step", [0.00010051, 0.0001002, 0.00010001])
def test_an_odd_step_at_an_epoch_time_adds_up(step):
    result = simulate("PureDelay", {"inflow": 1}, start_time=1.7e9, stop_time=1.7e9 + 1, step_size=step)
    assert result["cumulativeInflow"][-1] == approx(1, abs=1e-6)


@every_master
def test_formulas_add_no_lag_in_whatever_order_they_are_written(master):
    names = ["c", "a", "b"]
    components = {
        **{name: block("Formula", expression="2 * u") for name in names},
        "d": block("DelayFixed", delayTime=5400, u=1),
    }
    system = System(
        components, ["b.y -> c.u", "a.y -> b.u", "d.y -> a.u"], stop_time=9000, step_size=300, master=master
    )
    assert edges(simulate(system), "c.y") == [5400, 8]


def test_a_plugin_may_declare_feedthrough(tmp_path):
    (tmp_path / "gain.py").write_text(
        "from fmu_components.slave import *\nclass Gain(Block):\n    u = Input(0.0, '')\n"
        "    @computed('', feedthrough=['u'])\n    def y(self) -> float: return 3 * self.u\n    def step(self, dt): pass\n"
    )
    for gain in (block(str(tmp_path / "gain.py")), {"fmu": fmu(str(tmp_path / "gain.py"))}):
        components = {"s": block("Stock"), "g": gain, "d": block("DelayN", initialValue=10)}
        result = simulate(System(components, ["d.outflow -> g.u", "g.y -> s.inflow"], stop_time=5, step_size=0.7))
        assert result["g.y"] == approx(3 * result["d.outflow"]) and result["s.load"] == approx(
            3 * result["d.cumulativeOutflow"]
        )


def test_a_loop_of_formulas_is_named():
    components = {name: block("Formula") for name in "abc"}
    with pytest.raises(InputError, match=r"loop with no delay: [ab]\.y -> [ab]\.u, [ab]\.y -> [ab]\.u\. Put a delay"):
        simulate(System(components, ["a.y -> b.u", "b.y -> a.u", "b.y -> c.u"], stop_time=1))


def test_a_formula_of_time_jumps_on_time_and_integrates():
    components = {
        "f": block("Formula", expression="10 if 1.23 < time <= end_ else 0", end_=1.5),
        "g": block("Formula", expression="time"),
    }
    components.update(s=block("Stock"), t=block("Stock"))
    result = simulate(System(components, ["f.y -> s.inflow", "g.y -> t.inflow"], stop_time=4, step_size=2))
    assert edges(result, "f.y") == [1.23, 10, 1.5, 0]
    assert result[["s.load", "t.load"]][-1].tolist() == approx((2.7, 8))


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"expression": "rate * 2"}, InputError, "f.rate has no value"),
        ({"expression": "uniform(0, 1)"}, InputError, "no random draws"),
        ({"expression": "y + 1"}, InputError, "'y' is taken"),
        (
            {"expression": "1 / u", "u": 0},
            SimulationError,
            "f failed at time 0: expression = '1 / u': float division|f failed at time 0: expression = '1 / u': division",
        ),
    ],
)
def test_mistakes_in_a_formula(parameters, error, message):
    with pytest.raises(error, match=message):
        simulate(System({"f": block("Formula", **parameters)}, stop_time=1))


def test_an_overflow_between_blocks_is_an_error_though_nothing_records_it():
    system = chain(
        block("PureDelay", inflow=1e308, delayTime=100), block("Stock"), stop_time=50, step_size=10, record=[]
    )
    system.connections = ["b0.load -> b1.inflow"]
    with pytest.raises(SimulationError, match=r"b0 failed at time 10: load = (inf|nan)"):
        simulate(system)


@pytest.mark.parametrize("delay", [1e-9, 1e12, 1e30])
def test_initial_conditions_are_solved_for_any_delay(delay):
    system = System({"a": block("PureDelay", init="Free", delayTime=delay)}, stop_time=1, initial={"a.outflow": 5})
    assert simulate(system)["a.load"][0] == approx(5 * delay, rel=1e-9, abs=0)


def test_the_adaptive_master_costs_time_linear_in_the_length():
    components = {
        "plant": block(REGULATOR),
        "d": block("DelayFixed", hasConstantDelayTime=False, u_delayTime=1.5, initialValue=1),
    }
    system = System(
        components, ["plant.x -> d.u", "d.y -> plant.measured"], step_size=0.1, master="adaptive", tolerance=0.05
    )
    short, long = (lines_run(lambda stop=stop: simulate(system, stop_time=stop)) for stop in (40, 400))
    assert long < 10.5 * short


def test_overlapping_parcels_cost_time_linear_in_their_number():
    def run(count):
        times = np.arange(count + 1.0)
        rates = 1 + times % 7
        feed = table(time=times, inflow=np.where(times < count, rates, 0), u=2 * count - times + times / count)
        result = simulate(
            "PureDelay",
            {"hasConstantDelayTime": False},
            input=feed,
            stop_time=2 * count + 3,
            step_size=1,
            record=["outflow"],
        )
        assert result["outflow"].max() == approx(rates[:-1].sum())

    assert lines_run(lambda: run(2000)) < 10.5 * lines_run(lambda: run(200))
