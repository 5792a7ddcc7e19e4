"""Inputs for the attributes of arriving entities."""

from collections.abc import Iterator, Mapping
from functools import partial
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

    unsaved = ("places",)

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        used = [name for expression in expressions_of(self.assembly) for name in expression.attributes]
        for name in dict.fromkeys(used):
            if name not in ATTRIBUTES:
                yield Input(0.0, _ABOUT, name=PREFIX + name)

    def entity(self) -> Entity:
        """One with the attributes that the inputs have now."""
        return self._with_inputs(self.places, (None,) * self.core.width)

    def _with_inputs(self, places: list[tuple[int, str]], entity: Entity) -> Entity:
        values = list(entity)
        for column, attribute in places:
            values[column] = getattr(self, attribute)
        return tuple(values)

    def connect(self) -> None:
        """Call this once the columns are known."""
        places = {
            (short := name.removeprefix(PREFIX)): (self.core.columns.index(short), variable.attribute)
            for name, (variable, holder) in self.assembly.held.items()
            if holder is self and name.startswith(PREFIX)
        }
        self.places = list(places.values())
        """For each input, its column and its attribute in this part."""
        for name in self.overrides.split():
            if name not in places:
                raise unknown("attribute in overrides", name, places)
        imposed = [places[name] for name in self.overrides.split()]
        self.core.station.entrance.stamp = partial(self._with_inputs, imposed) if imposed else None
