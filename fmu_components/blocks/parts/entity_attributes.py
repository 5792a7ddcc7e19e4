"""Inputs for the attributes of arriving entities."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...core.errors import unknown
from ...slave import Input, Parameter, Part
from .entity_station import EntityStation
from .expressions import expressions_of
from .records import ATTRIBUTES, PREFIX, Entity

_ABOUT = "An attribute of the entities now arriving."


class EntityAttributes(Part, tag="entity attributes", fields=""):
    """One for each built-in attribute, and for each that an expression uses at build time."""

    entity_size = Input(ATTRIBUTES["size"], _ABOUT, name="entity.size")
    entity_speed = Input(ATTRIBUTES["speed"], _ABOUT, name="entity.speed")
    entity_priority = Input(ATTRIBUTES["priority"], "An attribute; the highest is first.", name="entity.priority")
    overrides = Parameter("", "The attributes whose inputs count even if an entity brings its own: 'size priority'.")

    unsaved = ("inputs",)

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        used = [name for expression in expressions_of(self.assembly) for name in expression.attributes]
        for name in dict.fromkeys(used):
            if name not in ATTRIBUTES:
                yield Input(0.0, _ABOUT, name=PREFIX + name)

    def values(self) -> dict[str, float]:
        """What the inputs are now."""
        return {name: getattr(self, attribute) for name, attribute in self.inputs.items()}

    def connect(self) -> None:
        """Call this once the columns are known."""
        held = self.assembly.held.items()
        self.inputs = {name.removeprefix(PREFIX): v.attribute for name, (v, holder) in held if holder is self}
        del self.inputs["overrides"]
        for name in self.overrides.split():
            if name not in self.inputs:
                raise unknown("attribute in overrides", name, self.inputs)
        imposed = [(self.core.columns.index(name), self.inputs[name]) for name in self.overrides.split()]

        def stamp(entity: Entity) -> Entity:
            values = list(entity)
            for column, attribute in imposed:
                values[column] = getattr(self, attribute)
            return tuple(values)

        self.core.station.entrance.stamp = stamp if imposed else None
