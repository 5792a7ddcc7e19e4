"""Model Exchange for what only takes steps: entity blocks, and plugins."""

import numpy as np
import pytest
from compiled import SOLVERS, Compiled, apart_from_events
from pytest import approx
from support import TANK, fmu

IDLE = (
    "@.commands = 0; @.command = 1; @.commandEntity = 0; @.entity_size = 0; @.entity_speed = 0; @.entity_priority = 0;"
)


def line(interval, time, capacity=1):
    return f"""model M
      EntitySource_me_FMU s(interarrivalTime = "{interval}", entity_size = "{time}");
      EntityQueue_me_FMU q;
      EntityDelay_me_FMU d(delayTime = "entity.size");
      Real heat(start = 900, fixed = true);
    equation
      {IDLE.replace("@", "q")} {IDLE.replace("@", "d")}
      q.capacity = 1000; d.capacity = {capacity}; s.rate = 1; d.down = 0; d.u = 0; d.commandTime = 0;
      q.arrivals = s.departures; q.entitiesIn = s.entitiesOut; s.departureLimit = 100000;
      d.arrivals = q.departures; d.entitiesIn = q.entitiesOut; q.departureLimit = pre(d.credit);
      d.departureLimit = 100000;
      der(heat) = (900 - heat) / 20 - 5 * d.size;
    end M;"""


@pytest.mark.parametrize(("interval", "time", "start"), [(1, 1.37, 0), (1, 1, 0), (0.7, 0, -3.5), (2.01, 1.5, 1000)])
def test_entities_leave_at_their_exact_times_and_nothing_else_is_an_event(interval, time, start):
    compiled = Compiled(line(interval, time), start, start + 40.5, intervals=7)
    arrivals, leaves = [interval * k for k in range(1, int(40.5 / interval) + 1)], [0.0]
    for arrival in arrivals:
        leaves.append(max(arrival, leaves[-1]) + time)
    leaves = [each for each in leaves[1:] if each < 40.5]
    for solver in [*SOLVERS, "euler"]:
        result = compiled.run(solver)
        times, counts = result["time"] - start, result["d.departures"]
        assert [times[counts >= k][0] for k in range(1, int(counts[-1]) + 1)] == approx(leaves, abs=1e-7), solver
        assert result["d.meanTimeInBlock"][-1] == approx(time, abs=1e-7)
        assert set(np.round(times[~apart_from_events(result)], 5)) <= set(np.round([0, *arrivals, *leaves, 40.5], 5))


def test_a_long_blocked_line_moves_up_at_one_instant():
    names = [f"d{i}" for i in range(12)]
    parts = "".join(f'EntityDelay_me_FMU {name}(delayTime = "{3 if name == "d11" else 0.1}");' for name in names)
    wiring = "".join(
        f"{IDLE.replace('@', b)} {b}.capacity = 1; {b}.u = 0; {b}.down = 0; {b}.commandTime = 0; {b}.arrivals = {a}.departures;"
        f"{b}.entitiesIn = {a}.entitiesOut; {a}.departureLimit = pre({b}.credit);"
        for a, b in zip(["s", *names], names)
    )
    source = f'model M EntitySource_me_FMU s(interarrivalTime = "0.25", rate = 1); {parts} equation {wiring} d11.departureLimit = 99; end M;'
    result = Compiled(source, 0, 9, intervals=3).run()
    assert result["time"][result["d11.departures"] == 2][0] == approx(7.35)
    assert result["time"][result["s.departures"] == 14][0] == approx(7.35)


def test_counters_of_the_model_arrive_at_once():
    source = f"""model M EntityDelay_me_FMU d(delayTime = "u"); Integer n(start = 0, fixed = true);
      Real x(start = 0, fixed = true);
    equation der(x) = 1; when {{sample(0.6, 5), x > 1.234}} then n = pre(n) + 1; end when; {IDLE.replace("@", "d")}
      d.arrivals = n; d.entitiesIn = ""; d.capacity = 9; d.departureLimit = 9; d.u = 2 * x; d.down = 0; d.commandTime = 0; end M;"""
    compiled = Compiled(source, 0, 5, intervals=4)
    for solver in [*SOLVERS, "euler"]:
        result = compiled.run(solver)
        assert [result["time"][result["d.departures"] == k][0] for k in (1, 2)] == approx([1.8, 3.702]), solver
        assert set(np.round(result["time"][~apart_from_events(result)], 5)) <= {0, 0.6, 1.234, 1.8, 3.702, 5}


def test_a_plugin_that_only_steps_misses_no_pulse():
    source = """model M Tank_me_FMU a; equation
      a.inflow = if time >= 1.0031 and time < 1.0061 then 1000 else 0; end M;"""
    compiled = Compiled(source, 0, 2, [fmu(TANK)])
    for solver in SOLVERS:
        assert compiled.run(solver)["a.level"][-1] == approx(3, rel=1e-6)
