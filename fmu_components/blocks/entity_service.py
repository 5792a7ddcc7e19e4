from ..core.variables import MAX_INTEGER
from ..kernels.entities import Service
from ..slave import Input, Parameter, computed, part
from .entity_delay import COMMAND, EntityDelay
from .parts.entity_entrance import EntityEntrance
from .parts.entity_statistics import statistic

_SERVERS = Input(1, "The number of servers. Lowering it interrupts nobody.", min=0, unless="maximumCapacity")


class EntityService(EntityDelay, tag="EntityService", fields=""):
    """A first-come, first-served queue and its servers in one FMU, exact at any step.

    size and the time in the block include the queue. utilization is that of the servers.
    """

    entrance = part(EntityEntrance, EntityDelay.declared["exit"], command=COMMAND, capacity=_SERVERS)
    queueCapacity = Parameter(MAX_INTEGER, "How many fit in the queue. The default is unlimited.", min=0)

    @computed("The number in the queue.")
    def queueSize(self) -> int:
        return self.station.queue_size

    meanWaitingTime = statistic("waiting_time", "mean", "The mean time from arrival to the start of service.", "s")
    minWaitingTime = statistic("waiting_time", "minimum", "The shortest waiting time.", "s")
    maxWaitingTime = statistic("waiting_time", "maximum", "The longest waiting time.", "s")
    stdWaitingTime = statistic("waiting_time", "deviation", "The standard deviation of the waiting time.", "s")

    def make_station(self) -> Service:
        return Service(queue_capacity=self.queueCapacity)
