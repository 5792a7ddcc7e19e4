from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

from ..core.clock import NEVER
from ..kernels.entities import Discipline, Queue
from ..slave import Input, Parameter, computed, part
from .entity_block import CORE, EntityBlock
from .parts.entity_attributes import EntityAttributes
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_room import EntityRoom, EntityView
from .parts.entity_statistics import EntityStatistics

_DEFAULT_CAPACITY = 100
_CAPACITY = Input(_DEFAULT_CAPACITY, "How many fit in. Lowering it evicts nobody.", min=0, unless="maximumCapacity")


class EntityQueue(EntityBlock, tag="EntityQueue", fields=""):
    """Holds entities until the next block has room for them.

    In a system it is unlimited unless it is given a capacity, rejectWhenFull or preemption.
    """

    room = part(EntityRoom, CORE, capacity=_CAPACITY)
    view = part(EntityView, CORE)
    attributes = part(EntityAttributes, CORE)
    entrance = part(EntityEntrance, CORE, attributes)
    exit = part(EntityExit, CORE)
    statistics = part(EntityStatistics, CORE)
    discipline = Parameter(Discipline.FIFO, "Who is next: the oldest, the newest, or the highest entity.priority.")
    timeout = Parameter(NEVER, "An entity that has waited this long gives up.", unit="s", min=0)
    preemption = Parameter(False, "True: a full queue takes a newcomer, and drops whoever is then last in turn.")

    start_inputs = ("capacity",)
    unsaved = (*EntityBlock.unsaved, "_has_default_capacity")

    @computed("The total that gave up.")
    def timedOut(self) -> int:
        return int(self.station.timed_out)

    @computed("The total dropped by preemption.")
    def preempted(self) -> int:
        return int(self.station.preempted)

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        self._has_default_capacity = "capacity" not in values
        yield from ()

    def terminate(self) -> None:
        """An FMU of its own cannot know whether its host has chosen the capacity. A system lifts the default."""
        if not self._assembly.is_running or self.room.rejectWhenFull or self.preemption:
            return
        if self._has_default_capacity and self.station.capacity == _DEFAULT_CAPACITY <= self.statistics.sizes.maximum:
            self.warn_once(
                "full",
                f"it has filled its default capacity of {_DEFAULT_CAPACITY}, and its statistics leave out those that "
                "find no room. Build it with a capacity, or set maximumCapacity",
            )

    def make_station(self) -> Queue:
        return Queue(discipline=self.discipline, timeout=self.timeout, preemption=self.preemption)

    def connect(self) -> None:
        self.station.priority = itemgetter(self.column("priority"))

    def take_commands(self) -> None:
        self.room.take_command()
