"""Which variables become the columns of the results, and under which headings."""

import re
from collections.abc import Iterable

from ..core.errors import InputError, at
from ..core.model import Model
from ..core.variables import Role
from ..engine.ports import Port, qualified
from .connections import Connections
from .system import System


def _results_of(model: Model) -> list[str]:
    """When a flow or a signal next jumps is of use only to a master."""
    outputs = [model.variables[name] for name in model.outputs]
    has_signals = any(any(each.coupling) for each in outputs)
    return [each.name for each in outputs if not (has_signals and each.role == Role.EVENT_TIME)]


class Recorded:
    """`system` still has its shared parameters, and `driven` are all inputs that something drives."""

    def __init__(self, system: System, connections: Connections, driven: Iterable[Port]) -> None:
        self.system, self.connections, self.members = system, connections, connections.members
        self.driven = set(driven)

    def columns(self, fed: Iterable[Port]) -> tuple[list[str], list[Port]]:
        """The headings and the variables for `record`. By default they are the `fed` inputs and the outputs."""
        members = self.members
        if self.system.record is None:
            outputs = (Port(each, name) for each, model in members.models.items() for name in _results_of(model))
            numbers = (port for port in outputs if members.variable(port).type != "String" and str(port) != "time")
            ports = [*sorted(fed, key=self._by_lane), *numbers]
            return list(map(members.lanes.shown, ports)), ports
        with at("record"):
            names = list(dict.fromkeys(each for name in self.system.record for each in self._matching(name.strip())))
            ports = list(map(self._shown, names))
            for port in ports:
                if members.variable(port).type == "String":
                    raise InputError(f"{port} is a String. Results hold numbers only")
        return names, ports

    def _ports(self, name: str) -> list[Port]:
        return self.connections.ports(self.system.behind(name)[0])

    def _by_lane(self, port: Port) -> tuple[str, str, int]:
        name, lane = self.members.models[port.component].lane_of(port.variable)
        return port.component, name, int(lane or 0)

    def _matching(self, pattern: str) -> list[str]:
        """An array's elements, or the outputs, driven inputs and ports that `*` and `?` stand for."""
        if not {"*", "?"} & set(pattern):
            return self._elements(pattern)
        driven, lanes = self.driven, self.members.lanes
        matches = re.compile(re.escape(re.sub(r"\*+", "*", pattern)).replace(r"\*", ".*").replace(r"\?", ".")).fullmatch
        found = []
        for component, model in self.members.models.items():
            for name, variable in model.variables.items():
                port = Port(component, name)
                if (variable.causality == "output" or port in driven) and variable.type != "String":
                    shown = lanes.shown(port)
                    found += [shown] if matches(shown) or matches(qualified(component, model.lane_of(name)[0])) else []
        for name in filter(matches, self.system.ports):
            if not self.system.pool_in(self.system.behind(name)[0]):
                found += self._elements(name) if self.members.variable(self._ports(name)[0]).type != "String" else []
        if not (found := [name for name in found if name != "time"]):
            raise InputError(f"{pattern!r} matches no output and no driven input")
        return found

    def _elements(self, name: str) -> list[str]:
        ports, lanes = self._ports(name), self.members.lanes
        return list(map(lanes.shown, ports)) if len(ports) != 1 or lanes.has_lanes(ports[0]) else [name]

    def _shown(self, name: str) -> Port:
        """Like a connected input, the arrivals by a link show their source's value."""
        port = self.connections.port(self.system.behind(name)[0])
        links = [link for link in self.connections.links if Port(link.target, "arrivals") == port]
        if len(links) > 1:
            raise InputError(f"{port} counts no links, and several enter there. Record their sources' departures")
        for source, exit, _ in links:
            return Port(
                source,
                "departures" if "departures" in self.members.models[source].variables else f"departures[{exit + 1}]",
            )
        return port
