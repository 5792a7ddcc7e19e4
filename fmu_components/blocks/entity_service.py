from operator import itemgetter
from typing import Any

from ..core.variables import MAX_INTEGER
from ..kernels.entities import Discipline, Service
from ..slave import Input, InputError, Parameter, Setting, computed, part
from .entity_block import CORE
from .entity_delay import COMMAND, EntityDelay
from .parts.entity_room import EntityRoom
from .parts.entity_statistics import statistic

_SERVERS = Input(1, "The number of servers. Lowering it interrupts nobody.", min=0, unless="maximumCapacity")


class EntityService(EntityDelay, tag="EntityService", fields=""):
    """A queue and its servers in one block.

    size and the time in the block include the queue. utilization is that of the servers.
    """

    room = part(EntityRoom, CORE, command=COMMAND, capacity=_SERVERS)
    queueCapacity = Parameter(MAX_INTEGER, "How many fit in the queue. The default is unlimited.", min=0)
    discipline = Parameter(Discipline.FIFO, "Who is next: the oldest, the newest, or the highest entity.priority.")
    pool = Setting("", "In a system, the pool that its servers come from.")

    @computed("The number in the queue.")
    def queueSize(self) -> int:
        return int(self.station.queue_size)

    meanWaitingTime = statistic("statistics.waits.mean", "The mean time from arrival to the start of service.", "s")
    minWaitingTime = statistic("statistics.waits.minimum", "The shortest waiting time.", "s")
    maxWaitingTime = statistic("statistics.waits.maximum", "The longest waiting time.", "s")
    stdWaitingTime = statistic("statistics.waits.deviation", "The standard deviation of the waiting time.", "s")

    def make_delay(self, **options: Any) -> Service:
        return Service(queue_capacity=self.queueCapacity, discipline=self.discipline, **options)

    def connect(self) -> None:
        super().connect()
        self.station.priority = itemgetter(self.column("priority"))

    def check(self) -> None:
        super().check()
        if self.pool and not self.core.is_shared:
            raise InputError(f"pool = {self.pool!r}: an FMU of one block shares nothing. Build the whole system")
