"""Blocks take any unit, but what meets in a block or a chain of them has to be in the same one."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from ..core.errors import InputError
from ..core.units import Linear
from ..engine.graph import groups
from ..engine.ports import Port
from .connections import Connections
from .units import named_unit

FLOWS = ("inflow", "outflow", "meanOutflow", "splitOutflow")
AMOUNTS = ("load", "cumulativeInflow", "cumulativeOutflow", "cumulativeSplitOutflow")
SIGNALS = ("u", "u_reverse", "y", "y_reverse")

Carrier = tuple[str, str]
"""A block and its lane."""


class SharedUnits:
    """The first column for a chain settles its unit. A formula ends a chain, since it may convert."""

    def __init__(self, connections: Connections, time: str, known: Mapping[Port, str]) -> None:
        """`time` names the run's unit of time, and `known` are the units that another table has settled."""
        self._connections, self._models, self._time = connections, connections.members.models, time
        self._first: dict[Carrier, tuple[Port, str]] = {}
        for port, unit in known.items():
            self.adopt([port], unit)

    def adopt(self, ports: Sequence[Port], unit: str) -> tuple[str, Linear]:
        """The unit that the elements of an array have to be in, and the conversion to it from a column's."""
        is_amount = ports[0].variable.partition("[")[0] in AMOUNTS
        own = f"{unit}/{self._time}" if is_amount else unit
        carriers = [self._chains.get(each, each) for each in map(self._carrier, ports) if each]
        other, target = next((self._first[each] for each in carriers if each in self._first), (ports[0], own))
        for carrier in carriers:
            if (first := self._first.setdefault(carrier, (other, target)))[1] != target:
                raise InputError(f"it meets {other} in {target} and {first[0]} in {first[1]}")
        given, wanted = map(named_unit, (own, target))
        if own == target or (given.powers is None and own.casefold() == target.casefold()):
            return unit, Linear()
        try:
            conversion = given.to(wanted)
        except InputError as error:
            raise InputError(f"it meets {self._connections.members.lanes.shown(other)}, and {error}") from None
        amount = target.removesuffix(f"/{self._time}")
        return (target if not is_amount else amount if amount != target else f"{target}*{self._time}"), conversion

    def _carrier(self, port: Port) -> Carrier | None:
        model, name = self._models[port.component], port.variable.partition("[")[0]
        is_sum = port.component not in self._connections.system.components  # of several links
        if not is_sum and (not model.is_block or model.name == "Formula" or model.variable(port.variable).unit):
            return None
        is_material = "inflow" in model.variables or "inflow" in model.arrays
        is_carried = is_sum or (name in FLOWS + AMOUNTS if is_material else name in SIGNALS)
        return (port.component, model.lane_of(port.variable)[1]) if is_carried else None

    @cached_property
    def _chains(self) -> dict[Carrier, Carrier]:
        """For each carrier that is joined to others, one that stands for them all."""
        edges = []
        for target, source in self._connections.sources.items():
            start, end = self._carrier(source), self._carrier(target)
            if start and end and source.variable.partition("[")[0] not in AMOUNTS:
                edges += [(start, end), (end, start)]
        return {each: chain[0] for chain in groups((start for start, _ in edges), edges) for each in chain}
