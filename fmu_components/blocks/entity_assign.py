from collections.abc import Iterator, Mapping
from typing import Any

from ..kernels.entities import Assign
from ..slave import Input, part
from .entity_block import CORE, EntityBlock
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.expressions import Expressions, assigned_attributes
from .parts.records import PREFIX, Entity


class EntityAssign(EntityBlock, tag="EntityAssign", fields=""):
    """Sets attributes of the entities that pass, and takes no time.

    Each entity.NAME that is given at build time is an expression for that attribute. All of them see the entity as it
    came, as in "entity.passes" = "entity.passes + 1".
    """

    exit = part(EntityExit, CORE)
    entrance = part(EntityEntrance, CORE)
    expressions = part(Expressions, CORE, "u")
    u = Input(0.0, "A value for the expressions.")

    start_inputs = None  # its credit follows the departure limits

    def early_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        return assigned_attributes(values)

    def make_station(self) -> Assign:
        return Assign(tuple)

    def connect(self) -> None:
        labels = [name for name in self._assembly.held if name.startswith(PREFIX)]
        changes = [(self.column(n.removeprefix(PREFIX)), self.expressions.compiled(n, is_time=False)) for n in labels]

        def change(entity: Entity) -> Entity:
            values = list(entity)
            for column, function in changes:
                values[column] = function(entity)
            return tuple(values)

        self.station.change = change
