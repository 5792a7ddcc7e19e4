from math import inf
from operator import itemgetter
from typing import cast

from ..core.clock import NEVER
from ..kernels.entities import Discipline, Queue
from ..slave import Block, Input, Parameter, computed, part
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_statistics import EntityStatistics

_CAPACITY = Input(100, "How many fit in. Lowering it evicts nobody.", min=0, unless="maximumCapacity")


class EntityQueue(Block, tag="EntityQueue", fields=""):
    """Holds entities until the next block's credit lets them go."""

    exit = part(EntityExit)
    entrance = part(EntityEntrance, exit, capacity=_CAPACITY)
    statistics = part(EntityStatistics, exit)
    discipline = Parameter(Discipline.FIFO, "Who is next: the oldest, the newest, or the highest entity.priority.")
    timeout = Parameter(NEVER, "An entity that has waited this long gives up.", unit="s", min=0)
    preemption = Parameter(False, "True: a full queue takes a newcomer, and drops whoever is then last in turn.")

    start_inputs = ("capacity",)

    @property
    def station(self) -> Queue:
        """The kernel."""
        return cast(Queue, self.exit.station)

    @computed("The total that gave up.")
    def timedOut(self) -> int:
        return self.station.timed_out

    @computed("The total dropped by preemption.")
    def preempted(self) -> int:
        return self.station.preempted

    def start(self) -> None:
        self.exit.start(Queue(discipline=self.discipline, timeout=self.timeout, preemption=self.preemption))
        self.entrance.start(None)
        self.restored()

    def step(self, dt: float) -> None:
        self.entrance.step(dt, self.entrance.obey)

    def restored(self) -> None:
        self.station.priority = itemgetter(self.exit.columns.index("priority"))

    def sampling_step(self) -> float:
        return inf
