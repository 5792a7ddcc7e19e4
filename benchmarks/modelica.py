"""Whole OpenModelica runs with our FMUs, beside Modelica's own `delay()` and the Business Simulation Library."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness import SCRATCH, faster, fastest, heading, row, seconds, within

from fmu_components import build
from fmu_components.conformance.hosts import run_omc
from fmu_components.modelica.library import write_package
from fmu_components.packaging.registry import installed_blocks

LOOP = """model M Real x(start = 0, fixed = true), i(start = 0, fixed = true), c, y; %s
equation der(i) = ((if time >= 1 then 1 else 0) - x) / 5; c = 1.2 * (5 * der(i) + i); 5 * der(x) = y - x; %s end M;"""

FURNACE = """model M import L = FMUComponents; Real heat(start = 900, fixed = true);
  L.EntitySource parts(interarrivalTime = "exponential(0.1)", seed = 1); L.EntityQueue line;
  L.EntityDelay oven(delayTime = "uniform(5, 11)", seed = 1);
equation connect(parts.exit, line.entrance); connect(line.exit, oven.entrance);
  der(heat) = (900 - heat) / 20 - 5 * oven.size; end M;"""

SUPPLY = """model M import B = BusinessSimulation; inner B.ModelSettings modelSettings;
  %s.Stocks.PureDelay transit(delayTime = 3);
  B.SourcesOrSinks.Growth orders(hasConstantRate = false); B.Flows.Unidirectional.OutflowDynamicStock arriving;
  B.Stocks.MaterialStock store(initialValue = 20); B.SourcesOrSinks.Decline sales(hasConstantRate = false);
equation orders.u = 5 + (20 - store.y) / 8; sales.u = 5 + sin(time / 4);
  connect(orders.massPort, transit.inflow); connect(transit.outflow, arriving.portA);
  connect(arriving.portB, store.inflow); connect(store.outflow, sales.massPort); end M;"""


def _compiled(source: str, stop: float, loads: Sequence[Path] = (), fmus: Sequence[Path] = ()) -> partial[float]:
    """A function that times one run of the model `M`."""
    folder = SCRATCH / f"modelica-{len(list(SCRATCH.iterdir()))}"
    folder.mkdir()
    commands = "".join(f'loadFile("{file}", uses = false);' for file in loads)
    output = run_omc(folder, fmus, source, f"{commands} buildModel(M, stopTime = {stop});")
    if not (folder / "M").exists():
        raise SystemExit(output)
    return partial(seconds, partial(subprocess.run, [folder / "M"], cwd=folder, check=True, capture_output=True))


def whole_runs(libraries: Sequence[Path]) -> None:
    if not shutil.which("omc"):
        return
    ours = write_package(list(installed_blocks().values()), SCRATCH, "FMUComponents", {})
    heading("OpenModelica, seconds for the whole process", "model", "ours", "peer", "result")
    imported = LOOP % ("DelayFixed_me_FMU d(delayTime = 3);", "d.u = c; d.u_delayTime = 0; y = d.y;")
    fmus = [build("DelayFixed", SCRATCH)]
    times = fastest(_compiled(imported, 60, fmus=fmus), _compiled(LOOP % ("", "y = delay(c, 3);"), 60))
    row("a PI loop until 60; `delay()`", *times, within(*times, 5))
    row("a furnace with about 200 parts (limit 2)", *fastest(_compiled(FURNACE, 2000, [ours]), repeats=3), "", "")
    for stop in (100, 1000) if libraries else ():
        models = (_compiled(SUPPLY % owner, stop, [*libraries, ours]) for owner in ("FMUComponents", "B"))
        times = fastest(*models, repeats=3)
        row(f"a supply line until {stop:,}; BSL's `PureDelay`", *times, faster(*times, 1))
