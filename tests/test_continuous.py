"""Model Exchange with default settings, through importFMU, against closed forms and Modelica's own operators."""

from functools import cache

import numpy as np
import pytest
from compiled import SOLVERS, Compiled, apart_from_events, loop_solution, peak_memory
from pytest import approx
from support import fmu

VARIABLE = "hasConstantDelayTime = false"
PULSE = "if t >= 1.3 and t < 5.3 then 25 else 0"
RAMPS = "if t < 1.1 then 0 elseif t < 3.1 then 25 * (t - 1.1) elseif t < 5.1 then 25 * (5.1 - t) else 0"
LONG = "if t < 20 then 5 else 0"


def model(start=0, **parts):
    """Each part is a block, its modifiers and its equations, in which `@` is its name."""
    declarations = "".join(f"{block}_me_FMU {name}({modifiers});" for name, (block, modifiers, _) in parts.items())
    equations = "".join(text.replace("@", name) for name, (_, _, text) in parts.items())
    tanks = "".join(f"Real {name}_tank(start = 0, fixed = true);" for name in parts if f"{name}_tank" in equations)
    return f"model M Real t = time - ({start}); {declarations} {tanks} equation {equations} end M;"


def into_tank(block, modifiers, inflow, delay="0"):
    wiring = "" if block == "SimpleConveyor" else f"@.u = {delay};"
    return block, modifiers, f"@.inflow = {inflow}; {wiring} der(@_tank) = @.outflow;"


def worst(result, name, exact):
    kept = apart_from_events(result)
    return np.abs(result[name] - exact(result["time"] - result["time"][0]))[kept].max()


# The PI loop.

LOOP = """model M Real x(start = 0, fixed = true), i(start = 0, fixed = true), c, y; %s
equation der(i) = ((if time >= 1 then 1 else 0) - x) / 5; c = 1.2 * (5 * der(i) + i); 5 * der(x) = y - x; %s end M;"""


@cache
def loops():
    imported = LOOP % ("DelayFixed_me_FMU d(delayTime = 3);", "d.u = c; d.u_delayTime = 0; y = d.y;")
    return Compiled(imported, 0, 60), Compiled(LOOP % ("", "y = delay(c, 3);"), 0, 60)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_loop_has_half_the_error_of_delay_and_no_more_events(solver):
    ours, native = (each.run(solver) for each in loops())
    assert worst(ours, "x", loop_solution) < 0.5 * worst(native, "x", loop_solution) < 1e-4
    assert ours["events"] <= 3  # the importer's own at the start, the step, and its arrival


def test_a_loop_under_explicit_euler_is_no_worse_than_delay():
    ours, native = (each.run("euler") for each in loops())
    assert worst(ours, "x", loop_solution) <= worst(native, "x", loop_solution)


# Material.

TANKS = {
    "pulses": {
        block: into_tank(block, "delayTime = 2.01", PULSE)
        for block in ("PureDelay", "Conveyor", "SimpleConveyor", "DelayN")
    },
    "ramps": {
        "pure": into_tank("PureDelay", "delayTime = 2.01", RAMPS),
        "belt": into_tank("Conveyor", "delayTime = 7.77", RAMPS),
        "stages": into_tank("DelayN", "delayTime = 2.01, n = 7", RAMPS),
        "brief": into_tank("PureDelay", "delayTime = 0.003", RAMPS),
        "none": into_tank("PureDelay", "delayTime = 0", PULSE),
        "noBelt": into_tank("Conveyor", "delayTime = 0", RAMPS),
        "noStages": into_tank("DelayN", "delayTime = 0", PULSE),
    },
    "drift": {
        "pure": into_tank("PureDelay", VARIABLE, LONG, "4 + 1.5 * sin(0.3 * t)"),
        "belt": into_tank("Conveyor", VARIABLE, LONG, "4 + 1.5 * sin(0.3 * t)"),
        "stages": into_tank("DelayN", VARIABLE, LONG, "1.5 + sin(t)"),
    },
    "jumps": {
        "pure": into_tank("PureDelay", VARIABLE, LONG, "if t < 5 then 6 elseif t < 12 then 2 else 7"),
        "belt": into_tank("Conveyor", VARIABLE, LONG, "if t < 9 then 6 elseif t < 12 then 2 else 7"),
        "squeezed": into_tank("PureDelay", VARIABLE, LONG, "if t < 3 then 5 elseif t < 6 then 8 - t else 2"),
    },
    "wild": {
        "overtaking": into_tank("PureDelay", VARIABLE, LONG, "4 + 2 * sin(t)"),
        "halting": into_tank("Conveyor", VARIABLE, LONG, "4 + 2 * sin(t)"),
        "diving": into_tank("PureDelay", VARIABLE, LONG, "max(0, 6 - 2 * abs(t - 7))"),
        "divingBelt": into_tank("Conveyor", VARIABLE, LONG, "max(0, 6 - 2 * abs(t - 7))"),
        "divingStages": into_tank("DelayN", VARIABLE, LONG, "max(0, 6 - 2 * abs(t - 7))"),
        "dumped": into_tank("DelayN", VARIABLE, LONG, "if t < 10 then 3 else 0"),
    },
}


@cache
def tanks(kind, start=0):
    return Compiled(model(start, **{f"b{name}": part for name, part in TANKS[kind].items()}), start, start + 50)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("kind", "start"), [*((kind, 0) for kind in TANKS), ("pulses", -7.5), ("drift", 1000)])
def test_a_tank_holds_what_went_in(kind, start, solver):
    result = tanks(kind, start).run(solver)
    for name in TANKS[kind]:
        assert result[f"b{name}_tank"][-1] == approx(100, rel=2e-4 if kind == "wild" else 2e-5), name
        assert result[f"b{name}.cumulativeOutflow"][-1] == approx(100, rel=1e-8), name
        assert result[f"b{name}_tank"] + result[f"b{name}.load"] == approx(
            result[f"b{name}.cumulativeInflow"], abs=0.02
        )
        assert result[f"b{name}.outflow"].min() >= 0


@pytest.mark.parametrize("kind", ["pulses", "ramps", "drift", "jumps"])
def test_a_tank_under_explicit_euler(kind):
    result = tanks(kind).run("euler")
    assert [result[f"b{name}_tank"][-1] for name in TANKS[kind]] == approx([100] * len(TANKS[kind]), rel=1e-2)


def test_explicit_euler_under_wild_delays():
    result = tanks("wild").run("euler")
    assert [result[f"b{name}.cumulativeOutflow"][-1] for name in TANKS["wild"]] == approx([100] * 6, rel=1e-8)
    assert [result[f"b{name}_tank"][-1] for name in ("diving", "divingBelt", "dumped")] == approx([100] * 3, rel=1e-2)


@pytest.mark.parametrize("solver", ["euler", "rungekutta"])
@pytest.mark.parametrize(("step", "error"), [(0.1, 4), (0.01, 1)])
def test_a_fixed_step_does_not_hold_the_peak_of_overtaking(solver, step, error):
    result = tanks("wild").run(solver, f"-stepSize={step}")
    assert [result[f"b{name}_tank"][-1] for name in TANKS["wild"]] == approx([100] * 6, abs=error)


def test_only_inputs_that_last_get_a_warning():
    assert "status:Warning" not in tanks("ramps").run()["log"]
    log = Compiled(model(a=into_tank("PureDelay", VARIABLE, "1 - t", "3 - t")), 0, 5).run()["log"]
    assert "is negative" in log and "is clipped to minDelayTime" in log


def test_a_tighter_tolerance_gives_a_smaller_error():
    result = tanks("drift").run("dassl", "-tolerance=1e-9")
    assert [result[f"b{name}_tank"][-1] for name in TANKS["drift"]] == approx([100] * 3, rel=5e-8)


def test_a_pulse_stays_sharp_and_only_its_edges_are_events():
    result = tanks("pulses").run()
    for name in ("bPureDelay", "bConveyor", "bSimpleConveyor"):
        outflow = result[f"{name}.outflow"]
        assert set(outflow) == {0, 25}
        assert result["time"][np.flatnonzero(np.diff(outflow))] == approx([3.31, 7.31], abs=1e-8)
    assert result["events"] == 5

    def erlang(t):
        x = np.maximum(t, 0) * 3 / 2.01
        return 25 * (1 - np.exp(-x) * (1 + x + x**2 / 2))

    assert worst(result, "bDelayN.outflow", lambda t: erlang(t - 1.3) - erlang(t - 5.3)) < 1e-7


def test_the_outflow_under_a_drift_is_the_closed_form():
    result, entry = tanks("drift").run(), np.linspace(0, 20, 200_001)
    exits, rates = entry + 4 + 1.5 * np.sin(0.3 * entry), 5 / (1 + 0.45 * np.cos(0.3 * entry))
    assert worst(result, "bpure.outflow", lambda t: np.interp(t, exits, rates, 0, 0)) < 1e-5

    def belt(t):
        entered = t - 4 - 1.5 * np.sin(0.3 * t)
        return np.where((entered > 0) & (entered < 20), 5 * (1 - 0.45 * np.cos(0.3 * t)), 0)

    assert worst(result, "bbelt.outflow", belt) < 1e-4


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("block", "modifiers", "inflow", "error"),
    [
        ("PureDelay", "", PULSE, 1e-8),
        ("PureDelay", "", RAMPS, 1e-5),
        ("Conveyor", "", RAMPS, 1e-5),
        ("PureDelay", "", "100 / sqrt(3.14159265359) / 12 * exp(-((t - 70) / 12) ^ 2)", 1e-4),
        ("DelayN", ", n = 400", PULSE, 1e-5),
    ],
)
def test_no_step_leaps_a_short_dose_in_a_long_delay(block, modifiers, inflow, error, solver):
    result = dose(block, modifiers, inflow).run(solver)
    assert result["b_tank"][-1] == approx(100, rel=error)


@cache
def dose(block, modifiers, inflow):
    return Compiled(model(b=into_tank(block, f"delayTime = 600{modifiers}", inflow)), 0, 1200)


def test_initial_loads_and_splits():
    shaped = 'initialValue = 6, delayTime = 2, hasExogenousHistory = true, history = "0.5 1; 1 1; 1 0; 3 1"'
    split = "s.inflow = 4; s.u = 0; s.weights_1_ = 1; s.weights_2_ = if t < 3 then 1 else 3;"
    source = model(
        a=into_tank("Conveyor", shaped, "1"),
        b=into_tank("PureDelay", shaped, "1"),
        c=into_tank("Conveyor", f"{VARIABLE}, init = Conveyor_me_FMU.Init.SteadyState", "10", "4 + 0.01 * t"),
        s=("PureDelay", "delayTime = 2, initialValue = 2", split),
    ).replace("b.u = 0;", "b.u = 0; b.weights_1_ = 1; b.weights_2_ = 0;")
    result = Compiled(source, 0, 20, [fmu("Conveyor"), fmu("PureDelay", nOutflows=2, hasStockInfoOutput=True)]).run()

    def outflow(t):
        return 4.0 * ((t > 0.5) & (t < 1)) + np.where((t > 1) & (t < 3), 2 * (t - 1), 0) + (t > 2)

    assert max(worst(result, f"{name}.outflow", outflow) for name in "ab") < 1e-9
    assert [result[f"{name}_tank"][-1] for name in "abc"] == approx([24, 24, 198], rel=1e-5)
    assert [result[f"s.cumulativeSplitOutflow_{i}_"][-1] for i in (1, 2)] == approx([3 + 17, 3 + 51])
    assert result["s.y_stockInfo_infoLevel"][-1] == approx(8)


def test_a_chain_and_a_loop_have_no_lag():
    source = model(
        a=("PureDelay", "delayTime = 1", f"a.inflow = 0.5 * c.y + ({PULSE.replace('5.3', '1.4')}); a.u = 0;"),
        b=("Conveyor", "delayTime = 0", "b.inflow = a.outflow; b.u = 0;"),
        c=("DelayFixed", "delayTime = 2.01", "c.u = b.outflow; c.u_delayTime = 0;"),
    )
    result = Compiled(source, 0, 12).run()
    edges = np.flatnonzero(np.abs(np.diff(result["c.y"])) > 1e-9)
    assert result["time"][edges] == approx([4.31, 4.41, 7.32, 7.42, 10.33, 10.43], abs=1e-8)
    assert result["c.y"][edges + 1] == approx([25, 0, 12.5, 0, 6.25, 0])


# Signals.


@cache
def signals():
    wiring = "@.u = sin(t) + (if t > 9 then 1 else 0); @.u_delayTime = %s;"
    source = model(
        a=(
            "DelayFixed",
            f"{VARIABLE}, maxDelayTime = 7",
            wiring % "4 + 2.5 * sin(0.7 * t)" + "z = delay(a.u, a.u_delayTime, 7);",
        ),
        b=("DelayInformation", VARIABLE, wiring % "4 + 2.5 * sin(0.7 * t)"),
        c=("DelayFixed", f'{VARIABLE}, history = "-3 0; -1 2; -1 5"', wiring % "if t < 12 then 2.5 else 4.5"),
        d=("SmoothN", "delayTime = 2, n = 1", "d.u = sin(t); d.u_delayTime = 0;"),
        e=("SmoothN", f"{VARIABLE}, n = 2", "e.u = a.u; e.u_delayTime = 2 + sin(t);"),
    )
    stages = "der(p) = 2 * (a.u - p) / (2 + sin(t)); der(q) = 2 * (p - q) / (2 + sin(t));"
    extras = f"Real z, p(start = 0, fixed = true), q(start = 0, fixed = true); equation {stages}"
    return Compiled(source.replace("equation", extras), 0, 30)


@pytest.mark.parametrize("solver", SOLVERS)
def test_signal_delays(solver):
    result = signals().run(solver)

    def signal(t):
        return np.where(t > 0, np.sin(t) + (t > 9), 0)

    def source_time(t):
        return t - 4 - 2.5 * np.sin(0.7 * t)

    def highest(t):
        fine = np.linspace(0, 30, 300_001)
        return np.maximum(source_time(t), np.interp(t - 1e-4, fine, np.maximum.accumulate(source_time(fine))))

    def with_history(t):
        then = t - np.where(t < 12, 2.5, 4.5)
        return np.where(then < -1, then + 3, np.where(then < 0, 5, signal(then)))

    assert worst(result, "a.y", lambda t: signal(source_time(t))) < 1e-6
    assert np.median(np.abs(result["a.y"] - result["z"])) < 1e-3
    assert worst(result, "b.y", lambda t: signal(highest(t))) < 1e-4
    assert worst(result, "c.y", with_history) < 1e-6
    assert worst(result, "d.y", lambda t: (np.sin(t) - 2 * np.cos(t) + 2 * np.exp(-t / 2)) / 5) < 1e-6
    assert result["e.y"] == approx(result["q"], abs=3e-5)


def fluid_at(times, end, displacement, value):
    """What is at one end of a pipe of length 1, by following it back to where it came in."""
    past = np.linspace(0, times[-1], 100_001)
    marks, found = displacement(past), []
    for time in times:
        places = end - displacement(time) + marks[past < time - 1e-3]
        outside = np.flatnonzero((places < 0) | (places > 1))
        found.append(value(past[outside[-1]], places[outside[-1]] < 0) if len(outside) else 0.0)
    return np.array(found)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_pipe_with_reversals_agrees_with_spatial_distribution(solver):
    result = pipes().run(solver)
    kept = apart_from_events(result)
    for name, end, native in (("p.y", 1, "far"), ("p.y_reverse", 0, "near")):
        exact = fluid_at(
            result["time"], end, lambda t: 0.6 * t + np.sin(t), lambda t, near: np.sin(t) if near else 0.3 * t
        )
        assert np.abs(result[name] - exact)[kept].max() < 2e-3  # the reference's own resolution
        expected = np.interp(result["time"], native_pipe()["time"], native_pipe()[native])
        assert np.median(np.abs(result[name] - expected)) < 5e-3


@cache
def native_pipe():
    source = """model M Real v = 0.6 + cos(time), x(start = 0, fixed = true), near, far; equation der(x) = v;
      (near, far) = spatialDistribution(sin(time), 0.3 * time, x, v >= 0, {0.0, 1.0}, {0.0, 0.0}); end M;"""
    return Compiled(source, 0, 20, intervals=5000).run()


@cache
def pipes():
    source = model(
        p=("PlugFlow", "length = 1", "p.u = sin(t); p.u_reverse = 0.3 * t; p.velocity = 0.6 + cos(t);"),
        s=(
            "PlugFlow",
            "length = 4, initialValue = 20, ambient = 10, coolingTime = 50",
            "s.u = 80 + t; s.u_reverse = 0; s.velocity = if t > 6 and t < 9 then 0 else 1;",
        ),
    )
    return Compiled(source.replace("equation", "Real x(start = 0, fixed = true); equation der(x) = p.y;"), 0, 20)


def test_a_pipe_cools_and_stands_still():
    def exact(t):
        entered = np.where(t < 6, t - 4, np.where(t < 9, 2, np.where(t < 13, t - 7, t - 4)))
        return 10 + np.where(t < 4, 10 * np.exp(-t / 50), (70 + entered) * np.exp(-(t - entered) / 50))

    assert worst(pipes().run(), "s.y", exact) < 1e-7


def test_a_pipe_whose_flow_starts_from_a_trickle():
    wiring = "p.u = 80; p.u_reverse = 0; p.velocity = if t < 59.94 then 0.001 + t / 60 else 1;"
    result = Compiled(model(p=("PlugFlow", "length = 1200, initialValue = 20", wiring)), 0, 3600).run()
    (edge,) = np.flatnonzero(np.diff(result["p.y"]))
    assert result["time"][edge] == approx(1200 + 59.94 * (1 - 1.001 / 2)) and result["p.y"][edge + 1] == 80


def test_a_formula_and_a_stock():
    source = """model M Formula_me_FMU f; Stock_me_FMU s(initialValue = 1);
    equation f.level = s.load; s.inflow = 0; s.outflow = f.y; end M;"""
    result = Compiled(source, 0, 5, [fmu("Formula", expression="level * (time >= 1.234)"), fmu("Stock")]).run()
    assert worst(result, "s.load", lambda t: np.exp(-np.maximum(t - 1.234, 0))) < 1e-6


def test_memory_stays_flat():
    source = model(
        a=into_tank("PureDelay", VARIABLE, "if sin(t / 3) > 0 then 2 + sin(t) else 0", "4 + sin(0.3 * t)"),
        b=into_tank("Conveyor", VARIABLE, "2 + sin(t)", "4 + sin(0.3 * t)"),
        c=into_tank("DelayN", "", "2 + sin(t)"),
        d=("DelayFixed", "", "d.u = sin(t); d.u_delayTime = 0;"),
        p=("PlugFlow", "", "p.u = sin(t); p.u_reverse = 0; p.velocity = 0.3 * sin(t / 5);"),
    )
    folder = Compiled(source, 0, 1, intervals=10).folder
    command = ["timeout", 60, folder / "M", "-stepSize=0.5", "-noemit"]
    short, long = (peak_memory([*command, f"-stopTime={stop}"], folder) for stop in (200, 4000))
    assert long < short + 3
