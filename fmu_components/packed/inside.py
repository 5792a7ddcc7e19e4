"""The running system inside a packed block."""

from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any, NamedTuple

from ..core.units import Linear
from ..core.variables import Role, Value
from ..engine.books import Books
from ..engine.couplings import has_mean
from ..engine.feed import InputTable
from ..engine.graph import loops
from ..engine.network import Stage, read
from ..engine.ports import Port, Sources
from ..engine.schedule import Grid
from ..engine.simulation import Setup, Simulation
from ..slave.component import SlaveComponent
from .blueprint import POOL, Blueprint
from .meter import Meter

_UNKNOWN_SPAN = 10.0
"""If neither the system nor the host gives a stop time."""


class Origin(NamedTuple):
    """All that a run starts from, besides the blueprint."""

    start_time: float
    stop_time: float | None
    values: list[tuple[Port, Value]]


def entity_blocks(components: Mapping[str, SlaveComponent]) -> dict[str, Any]:
    """Those that share a calendar."""
    return {name: each.slave for name, each in components.items() if hasattr(each.slave, "take_arrivals")}


def _span(blueprint: Blueprint, origin: Origin) -> float:
    """The length of the run that the default step is chosen for."""
    spans = (each.stop_time - each.start_time for each in (blueprint, origin) if each.stop_time is not None)
    return next((span for span in spans if 0 < span < inf), _UNKNOWN_SPAN)


class Inside:
    """Making it initializes the components, which have to be new."""

    def __init__(self, blueprint: Blueprint, components: dict[str, SlaveComponent], origin: Origin) -> None:
        self.components, self.origin = components, origin
        ports = [Port(*name) for names in blueprint.ports.values() for name in names if name[0] != POOL]
        kinds = {port: components[port.component].model.variable(port.variable) for port in ports}
        outside = [port for port in ports if kinds[port].causality == "input"]
        sources = Sources({Port(*target): Port(*source) for target, source in blueprint.sources})
        sources.conversions = {Port(*target): Linear(*linear) for target, linear in blueprint.conversions}
        blocks = entity_blocks(components)
        self.meters: dict[Port, Any] = {}
        for port in kinds:
            if blueprint.conserve and port.component not in blocks and has_mean(kinds[port]):
                components[name := f"mean of {port}"] = meter = SlaveComponent(Meter)
                sources[Port(name, "u")], self.meters[port] = port, meter.slave

        values = dict(origin.values)
        pools = {name: int(values.pop(Port(POOL, name), size)) for name, size in blueprint.pools.items()}
        table = InputTable(
            blueprint.times, {Port(*name): cells for name, cells in blueprint.columns}, blueprint.interpolate
        )
        start, span = origin.start_time, _span(blueprint, origin)
        setup = Setup(
            start,
            start + span,
            sources,
            {**{Port(*name): value for name, value in blueprint.values}, **values},
            table,
            {Port(*name): value for name, value in blueprint.initial},
            blueprint.step_size,
            None,
            blueprint.master,
            blueprint.tolerance,
            blueprint.conserve,
            outside,
            midpoint=blueprint.midpoint,
            longest_step=blueprint.finer_step or inf,
        )
        stations = None
        if blocks:
            from ..blocks.entity_network import EntityNetwork  # here, so that other systems start without

            driven, shown = [*sources, *table.columns, *outside], [*sources.values(), *ports]
            stations = EntityNetwork(blocks, blueprint.links, pools, driven=driven, read=shown, has_short_steps=False)
        simulation = Simulation(components, setup, stations)
        self.network, self.couplings, self.run = simulation.network, simulation.couplings, simulation.begin()
        self.step_size, self.books = simulation.step_size, Books(self.run)
        self.outputs = {port: self.network.slot(*port)[:2] for port in ports if kinds[port].causality != "input"}
        self.present = self.network.present_values()
        self._wires = {wire[-1][1]: (turn, wire) for turn, wire in enumerate(self.present[0].wires)}
        """For each input that is fed or connected, its turn and its wire."""
        self.run.schedule.events.shown_span = 0.0
        if self._is_exact_at_any_step() and not blueprint.step_size:
            self.run.schedule.steps = Grid(None)
        self.network.run(self.present)

    def _is_exact_at_any_step(self) -> bool:
        network = self.network
        others = [name for name in network.components if name not in network.on_calendar]
        stirred = [name for name in self.couplings.stirred if not isinstance(self.components[name].slave, Meter)]
        has_own_step = any(each.model.longest_step or not self._tells_all(each) for each in self.components.values())
        return self.couplings.conserve and not (stirred or has_own_step or loops(others, network.edges))

    @staticmethod
    def _tells_all(component: SlaveComponent) -> bool:
        """A plugin may need short steps without saying so."""
        return ".fmu_components." in f".{type(component.slave).__module__}"

    def setter(self, port: Port) -> Callable[[Value], None]:
        """The function that gives an input or a tunable parameter its value, unless it has that."""
        slot = self.network.slot(*port)

        def set_value(value: Value) -> None:
            if value != read(slot):
                self.network.set(port, value)
                self.run.disturb()

        return set_value

    def pass_on(self, inputs: Iterable[Port]) -> None:
        """Give these inputs their present values."""
        turns = sorted(self._wires[port] for port in inputs if port in self._wires)
        self.network.run([Stage([wire for _, wire in turns])])

    def step_to(self, elapsed: float) -> None:
        """Go on to a time since the start."""
        for meter in self.meters.values():
            meter.area = 0.0
        self.run.schedule.end_at(elapsed)
        self.run.until(self.origin.start_time + elapsed)

    def time_to_event(self) -> float:
        """How long until a row of the table, or an event that a component tells of."""
        network, run = self.network, self.run
        waits = [network.feed.next_time - run.now, network.stations.next_time() - run.now if network.stations else inf]
        waits += [read(slot) - network.clock.time for slot in run.schedule.events.all_times]
        return float(min(waits))

    def time_to_jump(self) -> float:
        """How long until a delay's output jumps."""
        names = ((name, each.model.roles.get(Role.TIME_TO_JUMP)) for name, each in self.components.items())
        return float(min((self.network.get(Port(name, variable)) for name, variable in names if variable), default=inf))

    def save(self) -> dict[str, Any]:
        states = {name: each.save() for name, each in self.components.items()}
        return {"origin": self.origin, "components": states, "books": self.books.save()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for name, each in self.components.items():
            each.restore(state["components"][name])
        self.books.restore(state["books"])
