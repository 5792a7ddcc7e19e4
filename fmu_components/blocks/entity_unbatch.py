from operator import itemgetter

from ..kernels.entities import Unbatch
from ..slave import part
from .entity_block import CORE, EntityBlock
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_room import EntityView
from .parts.records import MEMBERS


class EntityUnbatch(EntityBlock, tag="EntityUnbatch", fields=""):
    """Splits each batch into its members, as they were before.

    It takes the next batch when all members have left. An entity that is no batch passes as it is.
    """

    view = part(EntityView, CORE)
    entrance = part(EntityEntrance, CORE)
    exit = part(EntityExit, CORE)

    def attribute_names(self) -> list[str]:
        return [*super().attribute_names(), MEMBERS]

    def make_station(self) -> Unbatch:
        return Unbatch()

    def connect(self) -> None:
        self.station.split = itemgetter(self.column(MEMBERS))
