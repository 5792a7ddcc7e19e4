"""What kind of value each connection carries, from the components' declarations."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from math import ceil

from ..core.variables import Changes, Variable
from .feed import Column
from .graph import downstream, loops
from .levels import Level, levels
from .network import Network, Wire
from .ports import Port


class Couplings:
    """Make it after initialization. Without `conserve`, every input just holds the value from the start of a step."""

    def __init__(self, network: Network, *, conserve: bool, midpoint: bool) -> None:
        self.network, self.conserve = network, conserve
        sources, columns = network.sources, network.feed.columns
        self.sloped = [port for port in (*columns, *sources) if self._gets_slope(port)]
        """The inputs that get a value and its slope, which tell all of a line."""
        wanting = {port for port in (*columns, *sources) if self._wants_mean(port)} - set(self.sloped)
        self.averaged = [target for target, source in sources.items() if target in wanting and self._has_mean(source)]
        """The connected inputs that get their source's mean over each step."""
        self.averaged_columns = [port for port, column in columns.items() if column.is_linear and port in wanting]
        self.halfway = list(self._levels()) if midpoint else []
        """The connected inputs that get their source's level as it will be halfway through each step."""

        self.smooth = [target for target, source in sources.items() if not self.is_stepwise(source)]
        """The inputs that may change at every step."""
        self.smooth += [port for port, column in columns.items() if column.is_linear]
        # What leaves a calendar changes only at its events, whatever goes in.
        edges = [(start, end) for start, end in network.edges if start not in network.on_calendar]
        self.stirred = downstream([port.component for port in self.smooth], edges)
        """The components that have such an input."""
        stirring = self.stirred - network.on_calendar
        self.smooth += [target for target, source in sources.items() if source.component in stirring]
        self._swayed = downstream([port.component for port in network.outside], edges)
        told_of_start = set(self.smooth) & {*self.averaged, *dict(self.halfway)} if midpoint else ()
        self.tilted = [port for port in sources if port in told_of_start and network.variable(port).coupling.start]
        """The inputs that also get the value from the start of each step, and so need not be level in it."""
        self.is_predictable = (
            conserve and not self.stirred and all(network.variable(s).coupling.stepwise for s in sources.values())
        )
        """Whether no input ever changes other than at a table's row or at an announced event."""
        driven = Counter(port.component for port in network.driven)
        in_a_lane = {name: ceil(driven[name] / each.model.width) for name, each in network.components.items()}
        all_loops = loops(network.components, network.edges)
        fed_loops = [loop for loop in all_loops if sum(in_a_lane[name] for name in loop) > len(loop)]
        self.echoing = downstream([name for loop in fed_loops for name in loop], network.edges)
        """Those behind a loop in which paths meet, so that one jump becomes ever more."""
        self.told: list[tuple[Column, Port]] = []
        """The linear columns whose blocks are told whether they drift, and the parameters for that."""
        self._drifting: dict[Port, bool] = {}
        if conserve:
            self._tell_of_flows()
            self._tell_of_changes()

    def _wants_mean(self, target: Port) -> bool:
        variable = self.network.variable(target)
        is_sampled = variable.coupling.changes or self.network.declared(target, variable.coupling.sampling)
        return self.conserve and variable.type == "Real" and variable.causality == "input" and not is_sampled

    def _gets_slope(self, target: Port) -> bool:
        network, source = self.network, self.network.sources.get(target)
        if not (network.variable(target).coupling.slope and self._wants_mean(target)):
            return False
        if not source:
            return network.feed.columns[target].is_linear
        return bool(network.variable(source).coupling.slope) and target not in network.sources.conversions

    def slope_wires(self) -> Iterator[Wire]:
        """Those that tell the `sloped` and the `tilted` inputs how they move."""
        network = self.network
        for target in self.tilted:
            present = network.converted(network.slot(*network.sources[target])[:2], target)
            yield network.wire(present, Port(target.component, network.variable(target).coupling.start))
        for target in self.sloped:
            given: Port | tuple[Column, str]
            if source := network.sources.get(target):
                given = Port(source.component, network.variable(source).coupling.slope)
            else:
                given = (network.feed.columns[target], "slope")
            yield network.wire(given, Port(target.component, network.variable(target).coupling.slope))

    def _levels(self) -> Iterator[tuple[Port, Level]]:
        network, levels_of = self.network, cache(partial(levels, self.network))
        for target, source in network.sources.items():
            if self._wants_mean(target) and not self._has_mean(source):
                is_smooth = target.component not in network.on_calendar and not network.variable(target).is_discrete
                if is_smooth and (level := levels_of(source.component).get(source.variable)):
                    yield target, level

    def _has_mean(self, source: Port) -> bool:
        variable = self.network.variable(source)
        return source.component not in self.network.on_calendar and has_mean(variable)

    def is_stepwise(self, source: Port) -> bool:
        """Whether an output changes only at events, if the component's inputs do."""
        variable = self.network.variable(source)
        if variable.coupling.stepwise:
            return bool(self.network.declared(source, variable.coupling.stepwise))
        return variable.type != "Real" or variable.is_discrete

    def _tell_of_flows(self) -> None:
        """A block that samples has to miss nothing of a flow, also of one that has come through a formula."""
        network = self.network
        pairs = [(network.sources[target], target) for target in self.averaged]
        through = [
            (Port(source.component, name), source)
            for source, _ in pairs
            for name in network.variable(source).feedthrough
        ]
        flows = [source for source, _ in pairs if network.variable(source).flow]
        for port in downstream([*flows, *self.averaged_columns], [*pairs, *through]):
            if switch := network.variable(port).coupling.averaging:
                network.set(Port(port.component, switch), True)

    def _tell_of_changes(self) -> None:
        """Where it is known whether an input jumps or drifts, its block need not guess."""
        network = self.network
        for target, switch in self._guessing():
            column, source = network.feed.columns.get(target), network.sources.get(target)
            if column and column.is_linear:
                self.told.append((column, switch))
            elif not source or (source.component not in self.stirred | self._swayed and self.is_stepwise(source)):
                network.set(switch, Changes.Held)

    def _guessing(self) -> Iterator[tuple[Port, Port]]:
        network = self.network
        for target in (*network.sources, *network.feed.columns):
            switch = Port(target.component, network.variable(target).coupling.changes)
            if switch.variable and switch not in network.feed.columns and network.get(switch) == Changes.Auto:
                yield target, switch

    def tell_of_table(self) -> None:
        """Call this whenever the table has moved on. A linear column drifts, except where it has just jumped."""
        for column, switch in self.told:
            if self._drifting.get(switch) != (drifts := not column.has_jumped):
                self.network.set(switch, Changes.Continuous if drifts else Changes.Held)
                self._drifting[switch] = drifts

    def forget(self) -> None:
        """Call this after a rollback, which takes back what components were told."""
        self._drifting.clear()


def has_mean(output: Variable) -> bool:
    """Whether a master can learn an output's mean over a step."""
    return bool(output.flow or output.coupling.last or output.coupling.next or output.feedthrough)
