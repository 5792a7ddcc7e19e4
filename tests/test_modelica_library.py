"""The package that `fmu-components modelica` writes, in the real omc."""

import shutil
from functools import cache

import numpy as np
import pytest
from compiled import Compiled, apart_from_events
from pytest import approx
from support import SCRATCH, TANK, command

from fmu_components.conformance.hosts import program, run_omc
from fmu_components.packaging.registry import installed_blocks

OWN_QUEUE = "from fmu_components.blocks import entity_queue\nclass OwnQueue(entity_queue.EntityQueue): 'A queue.'\n"


@cache
def library():
    """The command that loads it, from another folder than the one that it was written to."""
    program("omc")
    (SCRATCH / "own_queue.py").write_text(OWN_QUEUE)
    done = command("modelica", *installed_blocks(), TANK, SCRATCH / "own_queue.py", "--output", SCRATCH / "written")
    assert done.stdout.strip() == str(SCRATCH / "written" / "FMUComponents" / "package.mo"), done.stderr
    shutil.move(SCRATCH / "written", SCRATCH / "moved here")
    return f'loadFile("{SCRATCH}/moved here/FMUComponents/package.mo");'


def simulated(body, stop, more="", solver="dassl"):
    source = f"{more} model M import L = FMUComponents; {body} end M;"
    return Compiled(source, 0, stop, [], before=library()).run(solver)


def test_every_model_is_balanced_and_has_an_icon_and_documentation(tmp_path):
    names = [
        *installed_blocks(),
        "Tank",
        "Stocks.PureDelay",
        "Stocks.Conveyor",
        "Stocks.SimpleConveyor",
        "Stocks.DelayN",
        "Converters.DelayFixed",
        "Converters.DelayInformation",
        "Converters.SmoothN",
    ]
    asks = "checkModel(@); getDocumentationAnnotation(@); getIconAnnotation(@);"
    output = run_omc(
        tmp_path, [], "", library() + "".join(asks.replace("@", f"FMUComponents.{name}") for name in names)
    )
    assert (
        output.count("completed successfully") == output.count("<html><p>") == output.count("Rectangle(") == len(names)
    )
    assert "Error" not in output


def test_a_tunable_parameter_gets_no_warning(tmp_path):
    source = "model M FMUComponents.PureDelay p(delayTime = 2, inflow = 1); end M;"
    output = run_omc(tmp_path, [], source, library() + "translateModel(M); getErrorString();")
    assert (tmp_path / "M.c").exists() and "fixed = false" not in output


def test_a_supply_line_with_feedback_needs_no_dummy_equations():
    body = """L.DelayFixed order(delayTime = 0.5); L.PureDelay ship(delayTime = 2.01, init = L.Types.Init.FixedValue);
      L.Conveyor belt(hasConstantDelayTime = false); L.Stock store(initialValue = 10, outflow = 1);
    equation
      order.u = if time >= 1 then 1 + 0.05 * (10 - store.load - ship.load) else 0; belt.u = 1;
      connect(order.y, ship.inflow); connect(ship.outflow, belt.inflow); connect(belt.outflow, store.inflow);"""
    native = """Real o, s, b, load(start = 10, fixed = true), line(start = 0, fixed = true); equation
      o = delay(if time >= 1 then 1 + 0.05 * (10 - load - line) else 0, 0.5); s = delay(o, 2.01); b = delay(s, 1);
      der(line) = o - s; der(load) = b - 1;"""
    result, expected = simulated(body, 30), Compiled(f"model M {native} end M;", 0, 30, [], intervals=30000).run()
    assert result["store.load"] == approx(np.interp(result["time"], expected["time"], expected["load"]), abs=2e-3)


def test_a_ring_of_delays_and_a_plugin():
    """The search for the plugin's first event ends just beside the jumps at the start, which have to stay jumps."""
    body = """L.PureDelay a(initialValue = 3), b, c; L.Tank seen(communicationStep = 0.5);
    equation connect(a.outflow, b.inflow); connect(b.outflow, c.inflow); connect(c.outflow, a.inflow);
      connect(c.outflow, seen.inflow);"""
    result = simulated(body, 30.5)
    assert result["a.load"] + result["b.load"] + result["c.load"] == approx(3, rel=1e-9)
    assert result["seen.level"][-1] == approx(30, rel=1e-9)


def test_an_input_that_nothing_else_resolves():
    body = """L.PureDelay far(delayTime = 600); Real tank(start = 0, fixed = true);
    equation far.inflow = if time < 94.2477796077 then 1 + sin(time) else 0; der(tank) = far.outflow;"""
    result = simulated(body, 700.5)
    assert result["tank"][-1] == approx(30 * np.pi, rel=2e-5)


def test_entities_pass_through_one_connection_each():
    """The plugins' FMU has its own copy of our code, and still hands entities on at once."""
    body = """L.EntitySource parts; L.OwnQueue a, b; L.EntityQueue line;
      L.EntityDelay oven(delayTime = "2.5", capacity = 2);
    equation connect(parts.exit, a.entrance); connect(a.exit, b.entrance); connect(b.exit, line.entrance);
      connect(line.exit, oven.entrance);"""
    result = simulated(body, 21.2)
    leaves = [result["time"][result["oven.departures"] >= k][0] for k in range(1, 16)]
    assert leaves == approx([3.5 + k % 2 + k // 2 * 2.5 for k in range(15)], abs=1e-7)


def test_entities_are_routed_batched_rejected_and_counted():
    body = """L.EntitySource parts(use_rate_in = true); L.EntitySelect route(expression = "time < 8.5");
      L.EntityBatch rack; L.EntityUnbatch unload; L.EntitySink done;
      L.EntityDelay lossy(delayTime = "entity.size", use_entity_size_in = true, rejectWhenFull = true);
    equation connect(parts.exit, route.entrance); connect(route.exit1, rack.entrance); connect(route.exit2, lossy.entrance);
      connect(rack.exit, unload.entrance); connect(unload.exit, done.entrance);
      parts.rate_in = if time < 2 then 0 else 1; lossy.entity_size_in = 2.5;"""
    result = simulated(body, 14.5)
    assert [result[name][-1] for name in ("done.count", "done.meanTimeInSystem", "lossy.rejected")] == approx(
        [6, 0.5, 4]
    )


FLOWS = """connector Port Real stock; flow Real rate; input Boolean stopInflow, stopOutflow; end Port;
connector Special Real data; flow Real rate; end Special;
model Source Port port; input Real rate; equation port.rate = -rate; end Source;
model Drain Special port; Real got(start = 0, fixed = true); equation port.rate = port.data; der(got) = port.rate; end Drain;"""


def test_a_stock_sits_between_flows():
    body = """Source source(rate = if time >= 1 then 5 else 2); Drain drain;
      L.Stocks.PureDelay transit(delayTime = 2.01, init = L.Types.Init.SteadyState);
    equation connect(source.port, transit.inflow); connect(transit.outflow, drain.port);"""
    result = simulated(body, 10, FLOWS)
    time, kept = result["time"], apart_from_events(result)
    assert result["drain.port.rate"][kept] == approx(np.where(time > 3.01, 5, 2)[kept])
    assert result["transit.y"] == approx(4.02 + 3 * np.clip(time - 1, 0, 2.01), abs=1e-6)


def test_stocks_and_converters_start_as_the_global_settings_say():
    """The settings are another library's, with an enumeration of their own and more parameters than we read."""
    settings = """type Options = enumeration(Free, FixedValue, SteadyState);
      model Settings parameter Real dt = 0.25; parameter Options init = Options.FixedValue; end Settings;"""
    stocks = {name: name for name in ("PureDelay", "Conveyor", "SimpleConveyor", "DelayN")}
    stocks["own"] = "PureDelay"
    body, equations = "inner Settings modelSettings(init = Options.SteadyState);", ""
    for name, block in stocks.items():
        start = ", init = Options.FixedValue" if name == "own" else ""
        body += f"Source to{name}(rate = 2); Drain from{name}; L.Stocks.{block} s{name}(delayTime = 2.01{start});"
        equations += f"connect(to{name}.port, s{name}.inflow); connect(s{name}.outflow, from{name}.port);"
    result = simulated(f"{body} L.Converters.SmoothN seen(u = 7); equation {equations}", 5, FLOWS + settings)
    assert result.pop("sown.y2") == approx(2 * np.minimum(result["time"], 2.01), abs=1e-6)
    for name in list(stocks)[:-1]:
        assert result[f"s{name}.y1"] == approx(4.02), name
    assert result["seen.y"] == approx(7)


FLAGS = """    a, b, c = (Input(False, "In.") for _ in range(3))
    p, q, r = (Output(False, "Out.") for _ in range(3))
    bits = Output(0, "The inputs as a number.")
    def step(self, dt):
        self.p, self.q, self.r, self.bits = self.a, self.b, self.c, self.a + 2 * self.b + 4 * self.c
"""


def test_settings_odd_text_and_several_booleans(tmp_path):
    program("omc")
    plugin = 'from fmu_components.slave import *\nclass Odd(Block):\n    """Says "hi" <b> & \\\\ bye."""\n'
    (tmp_path / "odd.py").write_text(plugin + '    fmu = Output(1.0, "A \\"name\\".")\n' + FLAGS)
    done = command("modelica", "odd.py", "--name", "Mine", folder=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "would garble the Boolean b." in command("build", "odd.py", folder=tmp_path).stderr
    assert command("modelica", "PureDelay", "--set", "nOutflows=2", folder=tmp_path).returncode == 0
    loads = f'loadFile("{tmp_path}/Mine/package.mo"); loadFile("{tmp_path}/FMUComponents/package.mo");'
    source = """model M Mine.Odd o; FMUComponents.PureDelay p(weights_2 = 3);
    equation p.inflow = 4 * o.fmu; o.a = time < 0.5; o.b = time > 1; o.c = time > 0.5 and time < 1.5; end M;"""
    result = Compiled(source, 0, 2, [], before=loads).run()
    assert result["p.splitOutflow_2"][-1] == approx(3)
    rows = np.searchsorted(result["time"], [0.25, 0.75, 1.25, 1.75])
    assert result["o.bits"][rows].tolist() == [1, 4, 6, 2]
    assert [result[f"o.{name}"][rows].tolist() for name in "pqr"] == [[1, 0, 0, 0], [0, 0, 1, 1], [0, 1, 1, 0]]
    assert "&lt;b&gt; &amp;" in (tmp_path / "Mine" / "package.mo").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--name", "model"], "not be reserved"), (["--name", "Theirs"], "another package"), (["Stock"], "is taken")],
)
def test_refusals_leave_nothing_behind(arguments, message, tmp_path):
    (tmp_path / "Theirs").mkdir()
    (tmp_path / "Theirs" / "package.mo").write_text("package Theirs end Theirs;")
    done = command("modelica", "Stock", *arguments, folder=tmp_path)
    assert done.returncode and message in done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["Theirs", "package.mo"]


def test_without_omc_it_says_so(tmp_path):
    assert "omc is not on PATH" in command("modelica", "Stock", folder=tmp_path, env={"PATH": ""}).stderr
