"""Initialization: values travel along the connections until they settle, and conditions are solved for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import inf

from ..core.errors import InputError, SimulationError, at
from ..core.variables import Value
from .graph import groups
from .network import Network
from .ports import Port
from .solver import Vector, solve

_SWEEPS = 30


def initialize(
    network: Network, values: Mapping[Port, Value], conditions: Mapping[Port, float], stop_time: float
) -> dict[Port, float]:
    """Take all components through initialization, and return the initial values that were solved for."""
    # FMI takes parameters before initialization, and inputs during it.
    inputs = {port: value for port, value in values.items() if network.variable(port).causality == "input"}
    for port, value in values.items():
        if port not in inputs:
            network.set(port, value)
    for name, component in network.components.items():
        with network.blaming(name):
            component.set_up(network.time, stop_time, None)
            component.enter_initialization()
    network.feed.move_to(0.0)
    for port, value in {**inputs, **{port: column.value for port, column in network.feed.columns.items()}}.items():
        network.set(port, value)
    settler = _Settler(network)
    settler.settle()
    with at("initial"):
        solved = _solve_conditions(network, settler, conditions) if conditions else {}
    for name, component in network.components.items():
        with network.blaming(name):
            component.exit_initialization()
    return solved


class _Settler:
    def __init__(self, network: Network) -> None:
        self.network = network
        turn = {
            name: index for index, name in enumerate(n for g in groups(network.components, network.edges) for n in g)
        }
        self.sources = {
            target: source
            for target, source in (*network.sources.at_start.items(), *network.sources.items())
            if source.variable not in network.components[source.component].model.known_late
        }
        self.targets = sorted(self.sources, key=lambda target: turn[target.component])
        self.closing = [
            target
            for target in self.targets
            if turn[self.sources[target].component] >= turn[target.component]
            and network.variable(target).type == "Real"
        ]
        """The Real inputs whose sources come later."""
        self.given: dict[Port, Value] = {}

    def _sweep(self, targets: list[Port]) -> bool:
        """Pass values on, and tell whether all were in place already."""
        network, before = self.network, dict(self.given)
        for target in targets:
            source = self.sources[target]
            # A formula may divide by an input that has not come round yet. If it still fails then, the run does.
            with suppress(*[SimulationError] * bool(network.variable(source).feedthrough)):
                self._give(target, network.arriving(target))
        return self.given == before

    def _give(self, target: Port, value: Value) -> None:
        if self.given.get(target) != value:
            self.network.set(target, value)
            self.given[target] = value

    def settle(self) -> None:
        if any(self._sweep(self.targets) for _ in range(_SWEEPS)):
            return
        # A loop whose gain is near 1, or beyond, does not settle by going round.
        network, closing = self.network, set(self.closing)
        others = [target for target in self.targets if target not in closing]

        def mismatch(inputs: Vector) -> Vector:
            for target, value in zip(self.closing, inputs):
                self._give(target, value)
            self._sweep(others)
            return [network.arriving(target) - value for target, value in zip(self.closing, inputs)]

        solve(mismatch, [0.0] * len(closing), [-inf] * len(closing), same_units=True)
        for target, taken in self.given.items():
            given = network.arriving(target)
            if given != taken and (isinstance(taken, str) or not _agree(given, taken)):
                raise InputError(
                    f"the start values do not settle: {self.sources[target]} gives {given} while {target} has "
                    f"{taken}. Start a block in this loop with init = FixedValue"
                )


def _solve_conditions(network: Network, settler: _Settler, conditions: Mapping[Port, float]) -> dict[Port, float]:
    for port in conditions:
        if network.variable(port).type != "Real":
            raise InputError(f"{port} is not a Real")
        if port.variable in network.components[port.component].model.known_late:
            raise InputError(f"{port} is a local variable, which FMI does not let anyone read during initialization")
    unknowns = [port for name in network.components for port in _free_values(network, name)]
    if not unknowns:
        raise InputError("there is nothing to solve for. Give a block init = Free")

    def mismatch(values: Vector) -> Vector:
        for port, value in zip(unknowns, values):
            network.set(port, value)
        settler.settle()
        return [network.get(port) - goal for port, goal in conditions.items()]

    solution = solve(
        mismatch, list(map(network.get, unknowns)), [network.variable(port).min for port in unknowns], same_units=False
    )
    for (port, goal), miss in zip(conditions.items(), mismatch(solution)):
        if not _agree(goal + miss, goal):
            nearest = f"The nearest, by {', '.join(map(str, unknowns))}, is {goal + miss:g}"
            raise InputError(f"{port} = {goal:g} has no solution. {nearest}")
    return dict(zip(unknowns, solution))


def _free_values(network: Network, name: str) -> Iterator[Port]:
    model = network.components[name].model
    for value in ["initialValue"] if "initialValue" in model.variables else model.arrays.get("initialValue", ()):
        init = model.variables.get(model.beside(value, "init"))
        if init and init.choices and init.choices.numbers.get("Free") == network.get(Port(name, init.name)):
            yield Port(name, value)


def _agree(value: float, goal: float) -> bool:
    return abs(value - goal) <= 1e-9 * abs(goal) + 1e-12
