"""Interpolated tables through signal delays, and delays of 0. The answers are NumPy's."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from support import fmu

from fmu_components import System, simulate
from fmu_components.cli import main
from fmu_components.systems.plan import Plan

TIMES = np.array([0, 1.3, 2, 2, 7.77, 9, 9, 12.5, 30])
VALUES = np.array([1, 4, 3, -2, 6.5, 6.5, 0, 2, -1])


def curve(times, before=0.0):
    return np.interp(times + 1e-11, TIMES, VALUES, left=before)


def line(component, **settings):
    return System({"it": component}, input={"time": TIMES, "it.u": VALUES}, interpolate=True, stop_time=35, **settings)


@pytest.mark.parametrize("block", ["DelayFixed", "DelayInformation"])
@pytest.mark.parametrize("delay", [0, 0.003, 2.01])
@pytest.mark.parametrize("settings", [{}, {"step_size": 5}, {"output_interval": 0.37}, {"master": "adaptive"}])
def test_ramps_and_jumps_come_out_exactly(block, delay, settings):
    result = simulate(line({"block": block, "parameters": {"delayTime": delay}}, **settings))
    assert result["it.y"] == approx(curve(result["time"] - delay), abs=1e-9)


def test_each_corner_has_a_row_and_the_area_arrives():
    system = line({"block": "DelayFixed", "parameters": {"delayTime": 2.01}}, connections=["it.y -> sum.inflow"])
    system.components["sum"] = {"block": "Stock", "parameters": {}}
    result = simulate(system)
    assert np.isin((TIMES + 2.01).round(9), result["time"].round(9)).all()
    assert result["sum.load"][-1] == approx(np.trapezoid([*VALUES, -1], [*TIMES, 35 - 2.01]), rel=1e-12)


def test_the_built_fmu_and_an_exported_system_give_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("time,u\n" + "".join(f"{t},{u}\n" for t, u in zip(TIMES, VALUES)))
    (tmp_path / "s.toml").write_text(
        'input = "in.csv"\ninterpolate = true\nstop_time = 35\ncolumns = {u = "it.u"}\n'
        '[components.it]\nblock = "DelayFixed"\nparameters = {delayTime = 2.01}\n'
    )
    assert main(["export", "s.toml", "-o", "s.ssp"]) == 0
    result = simulate("s.ssp")
    assert result["it.y"] == approx(curve(result["time"] - 2.01), abs=1e-9)


def test_lanes_have_slopes_of_their_own():
    table = {"time": TIMES, "it.u[1]": VALUES, "it.u[2]": -2 * VALUES}
    block = {"block": "DelayFixed", "parameters": {"width": 2, "delayTime": [2.01, 0]}}
    result = simulate(System({"it": block}, input=table, interpolate=True, stop_time=35))
    assert result["it.y[1]"] == approx(curve(result["time"] - 2.01), abs=1e-9)
    assert result["it.y[2]"] == approx(-2 * curve(result["time"]), abs=1e-9)


@pytest.mark.parametrize(
    ("block", "entrance", "exit"),
    [*((name, "inflow", "outflow") for name in ("PureDelay", "Conveyor", "DelayN")), ("SmoothN", "u", "y")],
)
def test_delays_of_zero_lag_no_row(block, entrance, exit):
    spec, table = {"block": block, "parameters": {"delayTime": 0}}, {"time": range(5), f"a.{entrance}": [3, 1, 4, 1, 5]}
    system = System({"a": spec, "b": spec}, [f"a.{exit} -> b.{entrance}"], input=table, stop_time=4, output_interval=1)
    result = simulate(system)
    assert result[f"a.{exit}"].tolist() == result[f"b.{exit}"].tolist() == [3, 1, 4, 1, 5]


def test_a_plugin_that_alters_a_delay_is_not_taken_for_one(tmp_path):
    (tmp_path / "twice.py").write_text(
        "from fmu_components.blocks.delay_fixed import DelayFixed\n\n"
        "class Twice(DelayFixed):\n"
        "    def step(self, dt):\n"
        "        given = self.signal.u\n"
        "        self.signal.u = 2 * given\n"
        "        super().step(dt)\n"
        "        self.signal.u = given\n"
    )
    block = {"block": f"{tmp_path / 'twice.py'}:Twice", "parameters": {"delayTime": 0}}
    result = simulate(System({"it": block}, input={"time": [0, 1], "it.u": [0, 1]}, interpolate=True, stop_time=1))
    assert result["it.y"] == approx(2 * result["time"], abs=0.011)


def behind_a_formula(expression, delay):
    blocks = {"f": {"block": "Formula", "parameters": {"expression": expression}}, "sum": {"block": "Stock"}}
    blocks["it"] = {"block": "DelayFixed", "parameters": {"delayTime": delay}}
    return System(blocks, ["f.y -> it.u", "it.y -> sum.inflow"])


@pytest.mark.parametrize("delay", [2, 2.01])
def test_a_smooth_signal_comes_out_smooth(delay):
    system = behind_a_formula("sin(time)", delay)
    result = simulate(system, stop_time=10)
    late = np.maximum(result["time"] - delay, 0)
    assert result["it.y"] == approx(np.sin(late), abs=0.005)
    assert result["sum.load"] == approx(1 - np.cos(late), abs=0.002)
    with Plan(replace(system, stop_time=10)) as plan:
        assert not plan.is_held(plan.port("f.y")) and not plan.is_held(plan.port("it.y"))


def test_the_built_fmu_is_as_smooth_as_the_block():
    system = behind_a_formula("sin(time)", 2.01)
    expected = simulate(system, stop_time=10)["it.y"]
    system.components["it"] = {"fmu": fmu("DelayFixed"), "parameters": {"delayTime": 2.01}}
    assert simulate(system, stop_time=10)["it.y"].tolist() == expected.tolist()


@pytest.mark.parametrize("expression", ["floor(time / 1.03)", "min(3, floor(time * 7))", "abs(time - 4.44)"])
def test_a_jump_or_a_corner_within_a_step_does_not_overshoot(expression):
    result = simulate(behind_a_formula(expression, 0.77), stop_time=10, step_size=0.1, midpoint=True)
    assert result["it.y"].min() >= 0 and result["it.y"].max() <= result["f.y"].max()
    assert "floor" not in expression or (np.diff(result["it.y"]) >= -1e-12).all()
