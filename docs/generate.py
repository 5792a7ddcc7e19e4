"""Write the parts of the manual that come from the blocks: blocks.md and images/delays.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fmu_components import simulate
from fmu_components.packaging.documentation import as_markdown
from fmu_components.packaging.registry import make_component

HERE = Path(__file__).parent
MATERIAL = ("PureDelay", "Conveyor", "SimpleConveyor", "DelayN")
SIGNAL = ("DelayFixed", "DelayInformation", "SmoothN", "PlugFlow")
ENTITY = ("EntitySource", "EntityQueue", "EntityDelay", "EntityService")
ENTITY += ("EntitySelect", "EntityAssign", "EntityBatch", "EntityUnbatch", "EntitySink")

TIMES = np.arange(0, 20.1, 0.125)
SIGNAL_IN = np.where(TIMES < 1, 0, np.where(TIMES < 12, 2 + np.sin(TIMES - 1), 0))
DELAY = np.where(TIMES < 6, 4, np.where(TIMES < 10, 2, 5))


def reference() -> str:
    names = (*MATERIAL, *SIGNAL, "Formula", "Stock", *ENTITY)
    head = [
        "# Blocks",
        "`python docs/generate.py` writes this page from the declarations. `fmu-components info BLOCK` shows the same,"
        " and with `--set` also the variables that build-time values add.",
        " · ".join(f"[{name}](#{name.lower()})" for name in names),
    ]
    return "\n\n".join([*head, *(as_markdown(make_component(name)) for name in names)]) + "\n"


def answer(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A block's output for the common input. For entities that is the departures per unit of time."""
    variable = {"hasConstantDelayTime": False}
    totals = np.floor(40 * np.cumsum(SIGNAL_IN) * 0.125)
    if name == "SimpleConveyor":
        values, columns, output = {"delayTime": 4}, {"inflow": SIGNAL_IN}, "outflow"
    elif name in MATERIAL:
        values, columns, output = variable, {"inflow": SIGNAL_IN, "u": DELAY}, "outflow"
    elif name == "PlugFlow":
        values, columns, output = {}, {"u": SIGNAL_IN, "velocity": 1 / DELAY}, "y"
    elif name in SIGNAL:
        values, columns, output = variable, {"u": SIGNAL_IN, "u_delayTime": DELAY}, "y"
    else:
        room = {"capacity": 240} if name == "EntityService" else {"maximumCapacity": True}
        values, columns, output = {"delayTime": "u", **room}, {"arrivals": totals, "u": DELAY}, "departures"
    table = np.rec.fromarrays([TIMES, *columns.values()], names=["time", *columns])
    result = simulate(name, values, input=table, step_size=0.125)
    if output != "departures":
        return result["time"], result[output]
    times = TIMES[::4]
    return times[:-1], np.diff(np.interp(times, result["time"], result[output])) / 40 / 0.5


def figure() -> Figure:
    drawing = Figure(figsize=(10, 9), layout="constrained")
    (signal, delay), *rows = drawing.subplots(6, 2, sharex=True)
    signal.step(TIMES, SIGNAL_IN, where="post", color="0.6")
    delay.step(TIMES, DELAY, where="post", color="tab:orange")
    signal.set(title="the input", ylim=(-0.2, 6))
    delay.set(title="the delay time", ylim=(-0.2, 6))
    pairs = [*zip(MATERIAL, SIGNAL), ("EntityDelay", "EntityService")]
    for row, names in zip(rows, pairs):
        for axes, name in zip(row, names):
            axes.step(TIMES, SIGNAL_IN, where="post", color="0.8")
            axes.step(*answer(name), where="post")
            axes.set(title=name, ylim=(-0.2, 6))
    for axes in rows[-1]:
        axes.set_xlabel("time")
    return drawing


if __name__ == "__main__":
    (HERE / "blocks.md").write_text(reference(), encoding="utf-8")
    figure().savefig(HERE / "images" / "delays.png", dpi=90)
