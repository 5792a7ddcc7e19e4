from ..core.clock import NEVER
from ..kernels.entities import Batch
from ..kernels.entities.exit import Item
from ..slave import Parameter, part
from .entity_block import CORE, EntityBlock
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_room import EntityView
from .parts.entity_statistics import EntityStatistics
from .parts.records import MEMBERS, Entity


class EntityBatch(EntityBlock, tag="EntityBatch", fields=""):
    """Gathers batchSize entities into one, or as many as have come by the timeout.

    The batch has the attributes of its first member, and their number as entity.batchSize. departures counts batches.
    A batch that is blocked goes on filling.
    """

    view = part(EntityView, CORE)
    entrance = part(EntityEntrance, CORE)
    exit = part(EntityExit, CORE)
    statistics = part(EntityStatistics, CORE)
    batchSize = Parameter(2, "How many make a full batch.", min=1)
    timeout = Parameter(NEVER, "A batch leaves this long after its first member came, full or not.", unit="s", min=0)

    supplies = ("batchSize",)

    def attribute_names(self) -> list[str]:
        return [*super().attribute_names(), MEMBERS]

    def make_station(self) -> Batch:
        return Batch(self.batchSize, self.timeout)

    def connect(self) -> None:
        inside, count = self.column(MEMBERS), self.column("batchSize")

        def combine(members: list[Item]) -> Entity:
            values = list(members[0][2])
            values[inside], values[count] = tuple(members), float(len(members))
            return tuple(values)

        self.station.combine = combine
