"""A system's connections: `->` copies a value, and `=>` moves entities or material."""

import re
from collections.abc import Collection
from itertools import cycle
from typing import Any

from ..core.arrays import in_lane
from ..core.errors import InputError, at, unknown
from ..core.units import Linear
from ..engine.ports import Link, Port, Sources, qualified
from .members import Members
from .system import System

_END = re.compile(r"(.*?)(?:\[\s*(\d{1,6})\s*\])?")
_EXITS = ("departures[", "splitOutflow[")
_MOST_TERMS = 50
"""A formula cannot add up very many more, since that nests it too deeply."""


class Connections:
    """Between entity blocks in this process a link stays whole. Any other becomes its wires."""

    def __init__(self, system: System, members: Members) -> None:
        self.system, self.members = system, members
        self.sources = Sources()
        self.links: list[Link] = []
        self.without_records: list[str] = []
        """The blocks that are linked by two wires, and so take all attributes from their own inputs."""
        moves = {}
        for connection in (text for text in system.connections if "=>" in text):
            with at(f"connection {connection!r}"):
                moves[connection] = self._parse_move(connection)
        self._taken: dict[str, set[str]] = {}
        """For each block, the exits that a link leaves."""
        self._inflows: dict[str, list[list[Port]]] = {}
        """For each block, the flows that enter each of its lanes."""
        for connection in system.connections:
            with at(f"connection {connection!r}"):
                if connection in moves:
                    self._move(*moves[connection])
                else:
                    self._copy(connection)
        for target, flows in self._inflows.items():
            with at(f"the links to {target}"):
                inflows = members.elements(Port(target, "inflow"))
                for flow, inflow in zip(self._sums(f"{target}_inflow", flows), inflows):
                    self._wire(flow, inflow)
        self._fold_wires()

    def port(self, name: str) -> Port:
        """The variable that a user means."""
        port = self.members.lanes.numbered(Port(*self.system.split(name.strip())))
        if (variable := self.members.variable(port)).causality == "setting":
            raise InputError(f"{port} is a setting, and no variable")
        return Port(port.component, variable.name)

    def ports(self, name: str) -> list[Port]:
        """The same, where the name may be that of an array."""
        ports = self.members.elements(Port(*self.system.split(name.strip())))
        return ports if len(ports) != 1 else [self.port(self.members.lanes.shown(ports[0]))]

    def claim(self, target: Port, others: Collection[Port] = ()) -> None:
        """Refuse an input that something else drives, or that is switched off."""
        if target in self.sources or target in others:
            raise InputError(f"{target} is already driven by {self.sources.get(target, 'another column or port')}")
        switch = self.members.variable(target).unless
        if switch and self.members.value(Port(target.component, switch)):
            raise InputError(f"{target} is switched off. Set {qualified(target.component, switch)} = false to use it")

    def _copy(self, connection: str) -> None:
        ends = connection.split("->")
        if len(ends) != 2:
            raise InputError("write it as 'component.output -> component.input', or as 'component => component'")
        sources, targets = map(self.ports, ends)
        if len(sources) == 1 < len(targets) and self.members.models[targets[0].component].is_block:
            sources *= len(targets)  # one value for all lanes
        if len(sources) != len(targets):
            remedy = f". Name one, as in {sources[0]}" if len(targets) == 1 and sources else ""
            raise InputError(
                f"{ends[0].strip()} has {len(sources)} elements, but {ends[1].strip()} has {len(targets)}{remedy}"
            )
        for source, target in zip(sources, targets):
            self._wire(source, target)

    def _wire(self, source: Port, target: Port) -> None:
        given, taken = map(self.members.variable, (source, target))
        is_foreign = not self.members.models[source.component].is_block
        is_parameter = taken.causality == "parameter" and bool(self.system.ssp)
        if given.causality != "output" and not (given.causality == "local" and is_foreign) and not is_parameter:
            raise InputError(f"{source} is not an output, but has causality {given.causality}")
        if taken.causality != "input" and not is_parameter:
            raise InputError(f"{target} is not an input, but has causality {taken.causality}")
        if given.type != taken.type and not self._is_count_of_formula(source, target):
            raise InputError(f"{source} is {given.type}, but {target} is {taken.type}")
        self.claim(target)
        (self.sources.at_start if is_parameter else self.sources)[target] = source
        if (conversion := self._conversion(source, target)) not in (None, Linear()):
            self.sources.conversions[target] = conversion

    def _conversion(self, source: Port, target: Port) -> Any:
        if self.system.ssp:  # its reader has worked them all out
            return self.system.ssp.conversions.get(str(target))
        ends = (source, target)
        if not all(self.members.variable(end).unit for end in ends):
            return None
        with at(
            f"{source} is in {self.members.variable(source).unit} and {target} in {self.members.variable(target).unit}"
        ):
            given, taken = (self.members.unit(end) for end in ends)
            try:
                return given and taken and given.to(taken)
            except InputError as error:
                raise InputError(f"{error}. If that is meant, put a Formula between them") from None

    def _is_count_of_formula(self, *ends: Port) -> bool:
        """A formula takes an entity block's Integers, and gives it whole numbers."""
        members = self.members
        integer, real = sorted(ends, key=lambda end: members.variable(end).type)
        is_formula = members.models[real.component].name == "Formula" and members.variable(real).type == "Real"
        return is_formula and members.variable(integer).type == "Integer" and members.is_station(integer.component)

    def _parse_move(self, connection: str) -> tuple[str, str, str]:
        """The source, the ending of its exit's variables, and the target."""
        ends = [end.strip() for end in connection.split("=>")]
        if len(ends) != 2 or not (match := _END.fullmatch(ends[0])):
            raise InputError("write it as 'component => component', or with an exit as 'route[2] => component'")
        source, number = (ends[0], None) if ends[0] in self.members.models else match.groups()
        for name in (source, ends[1]):
            if name not in self.members.models:
                raise unknown("component", name, self.members.models)
        exits = self.members.models[source].variables.get("nExits")
        is_beyond = number and exits and int(number) > int(exits.start)
        if number and is_beyond and not self.members.is_given(Port(source, "probabilities")):
            self.members.rebuild(source, {"nExits": int(number)})
        return source, f"[{int(number)}]" if number else "", ends[1]

    def _move(self, source: str, ending: str, target: str) -> None:
        given, taken = (self.members.models[name].variables for name in (source, target))
        exits = [f"departures{ending}", f"splitOutflow{ending}" if ending else "outflow"]
        if not (exits := [name for name in exits if self._causality(Port(source, name)) == "output"]):
            if count := len({name.rpartition(",")[2] for name in given if name.startswith(_EXITS)}):
                raise InputError(f"{source} has {count} exits. Name one, from {source}[1] to {source}[{count}]")
            raise InputError(f"{source}{ending} has no exit for entities or material. Copy a value with ->")
        exit, is_entities = Port(source, exits[0]), exits[0].startswith("departures")
        if not self._causality(Port(target, "arrivals" if is_entities else "inflow")):
            raise InputError(f"{target} takes no {'entities' if is_entities else 'material'}")
        used = self._taken.setdefault(source, set())
        if exit.variable in used or (used and "outflow" in (*used, exit.variable)):
            remedy = "an EntitySelect" if is_entities else "nOutflows"
            raise InputError(f"another link leaves {source}{ending} already. Divide what leaves with {remedy}")
        used.add(exit.variable)
        if not is_entities:
            self._add_flows(exit, target)
        elif self.members.is_station(source) and self.members.is_station(target):
            self.links.append(Link(source, int(ending[1:-1] or 1) - 1, target))
        elif Port(target, "arrivals") in self.sources:
            raise InputError(f"several links can enter {target} only from blocks, and only if it is a block itself")
        else:
            self._wire(exit, Port(target, "arrivals"))
            if f"entitiesOut{ending}" in given and "entitiesIn" in taken:
                self._wire(Port(source, f"entitiesOut{ending}"), Port(target, "entitiesIn"))
            if f"departureLimit{ending}" in given and "credit" in taken:
                self._wire(Port(target, "credit"), Port(source, f"departureLimit{ending}"))

    def _causality(self, port: Port) -> str:
        """That of a variable in any of the lanes, or nothing if there is none."""
        model = self.members.models[port.component]
        variable = model.variables.get(in_lane(port.variable, 1) if model.width > 1 else port.variable)
        variable = variable or model.variables.get(port.variable)
        return variable.causality if variable else ""

    def _add_flows(self, exit: Port, target: str) -> None:
        """Each lane flows into the same one of the target, or all into a lone block."""
        flows, width = self.members.elements(exit), len(self.members.elements(Port(target, "inflow")))
        if width not in (1, len(flows)):
            raise InputError(
                f"{exit.component} has a width of {len(flows)}, but {target} of {width}. Give both the same, "
                f"or choose lanes as in '{flows[0]} -> {qualified(target, 'inflow')}[1]'"
            )
        lanes = self._inflows.setdefault(target, [[] for _ in range(width)])
        for flow, lane in zip(flows, cycle(lanes)):
            lane.append(flow)

    def _sums(self, junction: str, rows: list[list[Port]]) -> list[Port]:
        """For each row of flows, an output with their sum."""
        if (count := max(map(len, rows))) == 1:
            return [flow for (flow,) in rows]
        if count > _MOST_TERMS:
            starts = range(0, count, _MOST_TERMS)
            pieces = [row[start : start + _MOST_TERMS] for row in rows for start in starts]
            parts = iter(self._sums(f"{junction}_{len(starts)}_parts", pieces))
            return self._sums(junction, [[next(parts) for _ in starts] for _ in rows])
        if junction in self.members.models:
            raise InputError(f"their sum needs the name {junction}. Rename that component")
        terms = [f"u{number}" for number in range(count)]
        unused = dict.fromkeys(terms[min(map(len, rows)) :], 0.0)
        width = {"width": len(rows)} if len(rows) > 1 or self.members.lanes.labels else {}
        self.members.add_block(junction, "Formula", {"expression": "+".join(terms), **unused, **width})
        inputs = zip(*(self.members.elements(Port(junction, term)) for term in terms))
        for row, ends in zip(rows, inputs):
            for flow, end in zip(row, ends):
                self._wire(flow, end)
        return self.members.elements(Port(junction, "y"))

    def _fold_wires(self) -> None:
        """A total of departures, with the credit that answers it, is a link."""
        sources, members = self.sources, self.members
        for arrivals, (source, variable) in list(sources.items()):
            target, ending = arrivals.component, variable.removeprefix("departures")
            limit, records = Port(source, f"departureLimit{ending}"), Port(target, "entitiesIn")
            if arrivals.variable != "arrivals" or sources.get(limit) != Port(target, "credit"):
                continue
            is_linked = members.is_station(source) and members.is_station(target)
            if is_linked and sources.get(records) in (None, Port(source, f"entitiesOut{ending}")):
                if variable in self._taken.get(source, ()):
                    raise InputError(f"{source}{ending} has both a link and wires to {target}. Keep the link")
                self.links.append(Link(source, int(ending[1:-1] or 1) - 1, target))
                self.without_records += [] if sources.pop(records, None) else [target]
                del sources[arrivals], sources[limit]
            elif "rejectWhenFull" in members.models[target].variables and members.value(Port(target, "rejectWhenFull")):
                del sources[limit]  # with credit it would never get to reject
