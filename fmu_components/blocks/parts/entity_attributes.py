"""Inputs for the attributes of arriving entities."""

from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter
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

    unsaved = ("pick", "absent")

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        used = [name for expression in expressions_of(self.assembly) for name in expression.attributes]
        for name in dict.fromkeys(used):
            if name not in ATTRIBUTES:
                yield Input(0.0, _ABOUT, name=PREFIX + name)

    def entity(self) -> Entity:
        """One with the attributes that the inputs have now."""
        return self.pick(vars(self))

    def connect(self) -> None:
        """Call this once the columns are known."""
        core, held = self.core, self.assembly.held.items()
        inputs = {name.removeprefix(PREFIX): v.attribute for name, (v, holder) in held if holder is self}
        del inputs["overrides"]
        self.absent = None
        self.pick: Callable[[Any], Entity] = itemgetter(*(inputs.get(c, "absent") for c in core.columns[: core.width]))
        for name in self.overrides.split():
            if name not in inputs:
                raise unknown("attribute in overrides", name, inputs)
        imposed = [(core.columns.index(name), inputs[name]) for name in self.overrides.split()]

        def stamp(entity: Entity) -> Entity:
            values = list(entity)
            for column, attribute in imposed:
                values[column] = getattr(self, attribute)
            return tuple(values)

        core.station.entrance.stamp = stamp if imposed else None
