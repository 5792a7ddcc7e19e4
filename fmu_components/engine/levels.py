"""Handing a stock's level on as it will be halfway through the step, so that it is not half a step late."""

from collections.abc import Callable, Iterable
from math import inf
from types import SimpleNamespace
from typing import NamedTuple

from ..core.model import Model
from .network import Network, Stage
from .ports import Port


class Level(NamedTuple):
    """The names of the variables that tell where a level is heading."""

    filling: str
    draining: str = ""
    delay: str = ""
    """The time within which the outflow follows the inflow."""


def levels(network: Network, component: str) -> dict[str, Level]:
    """Those among a component's outputs."""
    model: Model = network.components[component].model
    found = {}
    for name, variable in model.variables.items():
        if variable.coupling.integrates:
            found[name] = Level(*variable.coupling.integrates.split())
        elif (flow := variable.flow) and flow.stock and flow.inflow and not flow.whole:
            is_sampled = network.declared(Port(component, name), flow.period)
            if not is_sampled:  # or its load moves in stairs
                found[flow.stock] = Level(flow.inflow, name, variable.coupling.delay)
    return found


def halfway_stages(network: Network, targets: Iterable[tuple[Port, Level]]) -> list[Stage]:
    """Give each target its source's level halfway, from the rates at the start of the step: the midpoint rule."""
    gauges: dict[Port, tuple[object, Callable[[float], None]]] = {}
    wires = []
    for target, level in targets:
        if (source := network.sources[target]) not in gauges:
            gauges[source] = _gauge(network, source, level)
        wires.append(network.wire((gauges[source][0], "halfway"), target))
    return [*(Stage([], foresee, source.component) for source, (_, foresee) in gauges.items()), Stage(wires)]


def _gauge(network: Network, source: Port, level: Level) -> tuple[object, Callable[[float], None]]:
    gauge = SimpleNamespace(halfway=0.0, nothing=0.0, never=inf)

    def place(name: str, otherwise: str) -> tuple[object, str]:
        if not name:
            return gauge, otherwise
        is_input = network.variable(Port(source.component, name)).causality == "input"
        return network.slot(source.component, name, writing=is_input)[:2]

    stock, load = place(source.variable, "")
    (inlet, inflow), (outlet, outflow) = place(level.filling, "nothing"), place(level.draining, "nothing")
    timer, delay = place(level.delay, "never")

    def foresee(dt: float) -> None:
        now, lead = getattr(stock, load), getattr(timer, delay)
        later = now + (getattr(inlet, inflow) - getattr(outlet, outflow)) * (lead if lead < dt / 2 else dt / 2)
        gauge.halfway = 0.0 if later < 0.0 <= now else later  # it may well stop at empty

    return gauge, foresee
