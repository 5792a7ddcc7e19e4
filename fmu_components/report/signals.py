"""What each column of the results means."""

import re
from enum import Enum
from functools import cache
from typing import NamedTuple

from ..blocks.parts.records import PREFIX
from ..core.model import Model
from ..core.variables import Role, Variable
from ..engine.ports import Port
from ..packaging.registry import find_block, make_component
from ..systems.plan import Plan
from .unit_labels import unit_label


class Kind(Enum):
    """Each value is the title of a plot."""

    COUNT = "Entities inside"
    SIGNAL = "Signals"
    RATE = "Rates"
    AMOUNT = "Amounts"
    OTHER = ""
    TOTAL = "Totals"
    STATISTIC = "Statistics so far"
    INTERNAL = "For masters"


_NAMES = {
    Kind.COUNT: "size|waiting|queueSize",
    Kind.SIGNAL: "u|y|u_reverse|y_reverse",
    Kind.RATE: "inflow|outflow|splitOutflow|meanOutflow",
    Kind.AMOUNT: "load",
    Kind.TOTAL: "cumulative.*|arrivals|departures|count|rejected|removed|timedOut|preempted|failures",
    Kind.STATISTIC: r"(min|max|std|mean|median|p\d\d)(Size|Utilization|TimeIn.*|WaitingTime)"
    r"|utilization|availability|throughput|entity\..*",
    Kind.INTERNAL: "timeOfNextEvent|nextEventTime|credit|pathLength",
}
_DESCRIBING = ("EntityService", "EntityQueue", "EntitySink", "PureDelay")
"""Between them these blocks have an output of each name above that is worth a port."""


class Signal(NamedTuple):
    """A column of the results."""

    name: str
    port: Port
    kind: Kind
    unit: str
    description: str
    is_held: bool
    follows_entities: bool
    """Whether it changes at the events of entity blocks, which may have no rows."""

    @property
    def is_summary(self) -> bool:
        """Whether it already sums up the run so far, so that only its last value says anything about the run."""
        return self.kind in (Kind.TOTAL, Kind.STATISTIC, Kind.INTERNAL)


def signals_of(plan: Plan) -> list[Signal]:
    """One for each column after the time."""
    signals = []
    for name, port in zip(plan.names, plan.columns):
        source = plan.sources.get(port, port)
        variable = plan.variable(port)
        kind = _kind(plan.models[port.component], variable)
        if (fed := _kind(plan.models[source.component], plan.variable(source))) in (Kind.TOTAL, Kind.STATISTIC):
            kind = fed
        follows_entities = Role.WARM_UP in plan.models[port.component].roles and not variable.is_settable
        unit = unit_label(plan, port)
        signals.append(Signal(name, port, kind, unit, variable.description, plan.is_held(port), follows_entities))
    return signals


def stem(variable: str) -> str:
    """A variable's name without its index."""
    return variable.partition("[")[0]


def _kind(model: Model, variable: Variable) -> Kind:
    name = stem(variable.name)
    if not model.is_block or variable.coupling.changes or (variable.is_settable and name.startswith(PREFIX)):
        return Kind.INTERNAL if model.roles.get(Role.EVENT_TIME) == name else Kind.OTHER
    if Role.PACKED in model.roles and not variable.role:
        name = _names_by_description().get(variable.description, "")
    return _kind_by_name(name)


@cache
def _kind_by_name(name: str) -> Kind:
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), Kind.OTHER)


@cache
def _names_by_description() -> dict[str, str]:
    """A packed system's port has a name of the user's, but keeps the description of the variable behind it."""
    models = (make_component(find_block(name), {}).model for name in _DESCRIBING)
    return {model.variables[name].description: name for model in models for name in model.outputs}
