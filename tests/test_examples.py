import sys
from itertools import pairwise

import numpy as np
from pytest import approx
from support import EXAMPLES, fmu

from fmu_components import simulate
from fmu_components.conformance.hosts import execute


def example(name, values=None):
    return simulate(EXAMPLES / name / "system.toml", values)


def test_the_shipping_delay_causes_the_bullwhip_effect():
    echelons = ("shop", "wholesaler", "distributor", "factory")
    slow, fast = example("supply_chain"), example("supply_chain", {f"to_{name}.delayTime": 0.25 for name in echelons})
    swings = [np.ptp(slow[name]) for name in ("demand.y", *(f"{name}_orders.y" for name in echelons))]
    assert all(after > 1.3 * before for before, after in pairwise(swings))
    assert np.ptp(fast["factory_orders.y"]) < swings[1]
    # The shop alone: its stock falls at 2 for one delay time, and it orders a quarter of the gap on top of the demand.
    assert np.interp(9, slow["time"], slow["shop_orders.y"]) == approx(12 + 2 * 4 / 4)


def test_overtaking():
    result = example("overtaking")
    assert list(dict.fromkeys(result["road.outflow"])) == [0, 3, 1]
    assert result["belt.outflow"][result["time"] < 4].sum() * 0.25 == approx(1)


def test_dead_time_makes_the_loop_unstable():
    assert np.abs(example("dead_time")["plant.x"][-1000:]).max() > 10
    assert np.abs(example("dead_time", {"sensor.delayTime": 1})["plant.x"][-1000:]).max() < 1e-3


def test_packets():
    last = example("packets")[-1]
    assert 0.004 * 100 + 0.2 <= last["link.minTimeInBlock"] < last["link.maxTimeInBlock"] <= 0.004 * 1500 + 0.8
    assert last["link.meanTimeInBlock"] == approx(0.004 * 800 + 0.5, rel=0.1)


def test_district_heating():
    result = example("district_heating")
    front = np.flatnonzero(result["main.y"] > 80)[0]
    assert result["time"][front] == approx(4200 + 600 / 0.5)
    assert result["main.y"][front] == approx(10 + 80 * np.exp(-3600 / 40000))
    assert result["junction.y"][front] == approx((15 * result["main.y"][front] + 10 * 80) / 25)
    assert result["time"][front + np.argmax(result["branch.y"][front:] > 75)] == approx(5400 + 500 / 0.625)


def test_the_fmpy_script(tmp_path):
    output = execute([sys.executable, EXAMPLES / "fmpy_script.py", fmu("PureDelay")], tmp_path)
    assert "first delivery is at 3.0" in output and "with inflow 6.0 the load is 3.0" in output
    assert "fmu_components" not in (EXAMPLES / "fmpy_script.py").read_text()
