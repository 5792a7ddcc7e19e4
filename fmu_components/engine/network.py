"""The running components, and moving values between them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..core.clock import Clock
from ..core.component import Component, Slot, Stations, Step
from ..core.errors import InputError, SimulationError, StopRequested, explain
from ..core.variables import Role, Value, Variable
from .feed import Feed
from .graph import groups, loops
from .ports import Port, Sources

Wire = tuple[Any, str, Any, str, Any, Any, tuple[Port | None, Port]]
"""Copies an attribute to another: the two holders and attributes, the bounds, and the ports to name in an error."""


class Stage(NamedTuple):
    """Wires to copy, and then perhaps something to do over the step, for a component."""

    wires: list[Wire]
    action: Step | None = None
    component: str = ""


class Network:
    """`sources` has the output for each connected input. All components follow `clock`.

    `outside` are the inputs that someone else may set between steps.
    """

    def __init__(
        self,
        components: Mapping[str, Component],
        sources: Sources,
        feed: Feed,
        start: float,
        stations: Stations | None = None,
        outside: Collection[Port] = (),
    ) -> None:
        self.components, self.sources, self.feed = components, sources, feed
        self.stations, self.outside = stations, outside
        self.on_calendar = frozenset(stations.names if stations else ())
        self.driven = [*sources, *feed.columns, *outside]
        """All inputs that may change."""
        self.clock = Clock(start)
        self.time = start
        """The time at which the step under way began."""
        self.misses_events = False
        """Whether some events of entity blocks have had no step of their own."""
        self.edges = [(source.component, target.component) for target, source in sources.items()]
        self.inputs_in_order = self._ordered_inputs()
        """The connected inputs, each after those that its source follows at once."""

    def _ordered_inputs(self) -> list[Port]:
        edges = [
            (Port(source.component, name), target)
            for target, source in self.sources.items()
            for name in self.variable(source).feedthrough
        ]
        for loop in loops(self.sources, edges):
            wires = ", ".join(f"{self.sources[target]} -> {target}" for target in loop)
            raise InputError(f"these connections form a loop with no delay: {wires}. Put a delay or a Stock into it")
        return [target for (target,) in groups(self.sources, edges)]

    def variable(self, port: Port) -> Variable:
        """What is known of a port."""
        return self.components[port.component].model.variable(port.variable)

    def lane(self, port: Port) -> str:
        """The number of a port's lane, if its component's lanes are sure not to act on one another."""
        model = self.components[port.component].model
        return model.lane_of(port.variable)[1] if model.is_block and Role.PACKED not in model.roles else ""

    # Single values, for setting up.

    @contextmanager
    def blaming(self, component: str) -> Iterator[None]:
        """Report any error as that component's failure."""
        try:
            yield
        except SimulationError:
            raise
        except (Exception, SystemExit) as error:
            name = component or self.components[component].model.name
            if isinstance(error, StopRequested):
                raise StopRequested(f"{name} has asked to stop at time {self.time:.12g}: {error}") from None
            raise SimulationError(f"{name} failed at time {self.time:.12g}: {explain(error)}") from error

    def get(self, port: Port) -> Any:
        """Read a variable, with all checks."""
        with self.blaming(port.component):
            return self.components[port.component].get(port.variable)

    def set(self, port: Port, value: Value) -> None:
        """Write a variable, with all checks."""
        with self.blaming(port.component):
            self.components[port.component].set(port.variable, value)

    def arriving(self, target: Port) -> Any:
        """What a connected input or parameter would get now."""
        value = self.get(self.sources.get(target) or self.sources.at_start[target])
        return self.sources.conversions[target](value) if target in self.sources.conversions else value

    def declared(self, port: Port, name: str, otherwise: Any = None) -> Any:
        """The value of a variable that a port's declaration names, if it names one."""
        return self.get(Port(port.component, name)) if name else otherwise

    # Prepared calls, for stepping.

    def slot(self, component: str, variable: str, *, writing: bool = False) -> Slot:
        """The short cut to a variable."""
        with self.blaming(component):
            return self.components[component].slot(variable, writing=writing)

    def is_bare(self, target: Port) -> bool:
        """Whether an input is a block's own attribute, so that no code runs when it is set or read."""
        return self.slot(*target, writing=True).attribute == self.variable(target).attribute != "value"

    def wire(self, source: Port | tuple[object, str], target: Port) -> Wire:
        """A wire from a port, or from any object's attribute."""
        origin = source if isinstance(source, Port) else None
        holder, attribute = self.converted(self.slot(*origin)[:2] if origin else source, target)
        return (holder, attribute, *self.slot(*target, writing=True), (origin, target))

    def converted(self, place: tuple[Any, str], target: Port) -> tuple[Any, str]:
        """An attribute, as it gets to an input."""
        conversion = self.sources.conversions.get(target)
        return (_Converted(*place, conversion), "value") if conversion else place

    def stepper(self, component: str) -> Step:
        """The function that steps a component once the clock has advanced."""
        return self.components[component].stepper(self.clock)

    def followed_inputs(self, component: str) -> list[str]:
        """The inputs that some output follows at once."""
        return [
            name for variable in self.components[component].model.variables.values() for name in variable.feedthrough
        ]

    def present_values(self, without: Collection[Port] = ()) -> list[Stage]:
        """What gives every input the value in force from now on."""
        fed = [self.wire((column, "value"), port) for port, column in self.feed.columns.items()]
        connected = [self.wire(self.sources[port], port) for port in self.inputs_in_order if port not in without]
        return [Stage(fed + self.read_once(connected))]

    def read_once(self, wires: Iterable[Wire]) -> list[Wire]:
        """The same wires, but the second from an output copies what the first has put into a block."""
        first: dict[Port, tuple[Any, str]] = {}
        shared = []
        for wire in wires:
            origin, target = wire[-1]
            if not origin or target in self.sources.conversions:
                shared.append(wire)
                continue
            shared.append((*first.get(origin, wire[:2]), *wire[2:]))
            if origin not in first and self.variable(target).type == "Real" and self.is_bare(target):
                first[origin] = wire[2:4]
        return shared

    def run(self, stages: Iterable[Stage], dt: float = 0.0) -> None:
        """Carry out stages. Most of a run's time is spent in here."""
        for wires, action, component in stages:
            for giver, output, taker, input, low, high, ports in wires:
                try:
                    value = getattr(giver, output)
                    if low <= value <= high:
                        setattr(taker, input, value)
                        continue
                except Exception:  # the checked way raises it again, and names the right component
                    pass
                self.set(ports[1], self.arriving(ports[1]) if ports[0] else getattr(giver, output))
            if action:
                try:
                    action(dt)
                except (Exception, SystemExit):
                    with self.blaming(component):
                        raise


class _Converted:
    def __init__(self, holder: Any, attribute: str, conversion: Callable[[Any], Any]) -> None:
        self.holder, self.attribute, self.conversion = holder, attribute, conversion

    @property
    def value(self) -> Any:
        return self.conversion(getattr(self.holder, self.attribute))


def read(slot: Slot) -> Any:
    """The value in a slot."""
    return getattr(slot.holder, slot.attribute)
