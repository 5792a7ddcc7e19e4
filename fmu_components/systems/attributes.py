"""Making sure that all which an entity block's expressions use has a value."""

from collections.abc import Collection
from itertools import product

from ..blocks.parts.arrival_log import attribute_names
from ..blocks.parts.records import ATTRIBUTES, PREFIX
from ..core.errors import InputError, at, unknown
from ..core.model import Model
from ..core.variables import Role
from ..engine.graph import downstream
from ..engine.ports import Port, qualified
from ..kernels.expression import Expression, parsed
from .arrival_logs import LOG
from .connections import Connections

_PRIORITY = f"{PREFIX}priority"


def _is_one_block(model: Model) -> bool:
    """A packed system does not show what its entities have."""
    return Role.WARM_UP in model.roles and Role.PACKED not in model.roles


class Attributes:
    """Who gives entities which attributes, and where those get to. `driven` are all inputs that something drives."""

    def __init__(self, connections: Connections, driven: Collection[Port]) -> None:
        self.members, self.driven = connections.members, driven
        models = self.members.models
        self.names = [name for name, model in models.items() if _is_one_block(model)]
        wired = [(s.component, t.component) for t, s in connections.sources.items() if t.variable == "entitiesIn"]
        self.edges = [*((link.source, link.target) for link in connections.links), *wired]
        self.imposed = {name: self._imposed(name, name in connections.without_records) for name in self.names}
        """The attributes that each block takes from its own inputs."""
        self.given = {name: self._given(name) for name in self.names}
        listed = [name for name in self.names if self._has_value(Port(name, "entitiesIn"))]
        unseen = [name for name in listed if not any(end == name and start in self.given for start, end in wired)]
        self.unknown = downstream(unseen, self.edges)
        """The blocks that get entities of which nothing is known."""
        self.makers = [
            name
            for name in self.names
            if "arrivals" not in models[name].variables
            or (self._has_value(Port(name, "arrivals")) and name not in listed)
        ]

    def _has_value(self, port: Port) -> bool:
        members = self.members
        if port.variable not in members.models[port.component].variables:
            return False
        is_built_in = port.component in members.fmus and bool(members.variable(port).start)
        return port in self.driven or members.is_given(port) or is_built_in

    def _own(self, name: str, causality: str) -> list[str]:
        variables = self.members.models[name].variables.values()
        return [
            v.name.removeprefix(PREFIX) for v in variables if v.name.startswith(PREFIX) and v.causality == causality
        ]

    def _imposed(self, name: str, takes_all: bool) -> list[str]:
        ports = {each: Port(name, PREFIX + each) for each in self._own(name, "input")}
        return [
            each
            for each, port in ports.items()
            if port in self.driven or self.members.is_given(port) or (takes_all and each in ATTRIBUTES)
        ]

    def _given(self, name: str) -> list[str]:
        """The attributes that a block puts on the entities that leave it."""
        counted = ["batchSize"] if "batchSize" in self.members.models[name].variables else []
        return [*self._own(name, "parameter"), *self._own(name, "local"), *self._at_entrance(name), *counted]

    def _at_entrance(self, name: str) -> list[str]:
        return [each for each in self._own(name, "input") if self._has_value(Port(name, PREFIX + each))]

    def reaching(self, name: str) -> list[str]:
        """The attributes that an entity may have when it gets to a block."""
        feeders = [start for start, end in self.edges if end == name]
        before = downstream(feeders, [(end, start) for start, end in self.edges])
        given = (each for other in self.names if other in before for each in self.given[other])
        return list(dict.fromkeys([*ATTRIBUTES, *given, *self._at_entrance(name)]))

    def check(self) -> None:
        """Refuse an attribute or an input that would silently be 0."""
        for name in self.names:
            for variable in self.members.models[name].variables.values():
                text = str(self.members.value(Port(name, variable.name))) if variable.role == Role.EXPRESSION else ""
                if text.strip():
                    with at(f"{qualified(name, variable.name)} = {text!r}"):
                        self._check(name, parsed(text))

    def check_priorities(self) -> None:
        """Refuse a priority that entities bring to a line, if no block has been told what to do about it."""
        members = self.members
        ports = [Port(name, variable) for name in self.names for variable in members.models[name].variables]
        lines = [port for port in ports if port.variable == "discipline"]
        givers = [port for port in ports if port.variable == _PRIORITY and self._gives_priority(port)]
        if not givers or any(members.is_given(line) or line.component in members.fmus for line in lines):
            return
        if any(members.variable(p).role == Role.EXPRESSION and _PRIORITY in str(members.value(p)) for p in ports):
            return
        for giver, line in product(givers, lines):
            if line.component in downstream([giver.component], self.edges):
                raise InputError(
                    f'{giver} would change nobody\'s turn. Set {line} = "Priority" to serve the highest first, '
                    'or "FIFO" to serve in the order of arrival'
                )

    def _gives_priority(self, port: Port) -> bool:
        log = Port(port.component, LOG)
        is_logged = self._has_value(log) and "priority" in attribute_names(str(self.members.value(log)))
        return is_logged or port in self.driven or self.members.value(port) not in (0, "0")

    def _check(self, name: str, expression: Expression) -> None:
        variables = self.members.models[name].variables
        for port in (Port(name, each) for each in expression.names if each in variables):
            if self.members.variable(port).causality == "input" and not self._has_value(port):
                raise InputError(f"{port} has no value. Connect it, or give it one under parameters")
        for attribute in expression.attributes if name not in self.unknown else ():
            if attribute not in (known := self.reaching(name)):
                fault = unknown("attribute", PREFIX + attribute, [PREFIX + each for each in known])
                raise InputError(f"{fault} No source, assignment or input gives it a value")
            if attribute not in (*ATTRIBUTES, *self._at_entrance(name)) and (maker := self._lacking(attribute, name)):
                raise InputError(f"the entities from {maker} have no {attribute}. Give them {PREFIX}{attribute} there")

    def _lacking(self, attribute: str, name: str) -> str:
        """A block whose entities get to this one without the attribute. A choice by expression may keep them away."""
        onward = [(a, b) for a, b in self.edges if attribute not in self.given.get(a, ()) and not self._chooses(a)]
        makers = (maker for maker in self.makers if maker == name or attribute not in self.given[maker])
        return next((maker for maker in makers if name in downstream([maker], onward)), "")

    def _chooses(self, name: str) -> bool:
        return "expression" in self.members.models[name].variables and bool(
            self.members.value(Port(name, "expression"))
        )
