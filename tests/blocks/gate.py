from math import floor, inf

from fmu_components.blocks.entity_block import CORE, EntityBlock
from fmu_components.blocks.parts.entity_entrance import EntityEntrance
from fmu_components.blocks.parts.entity_exit import EntityExit
from fmu_components.kernels.entities import Station
from fmu_components.slave import Parameter, part


class Ferry(Station):
    def __init__(self, period):
        self.period, self.aboard, self.landed = period, [], []
        super().__init__()

    @property
    def size(self):
        return len(self.aboard) + len(self.landed)

    def take(self, now, id, created, entity):
        self.tick()
        self.arrivals += 1
        self.aboard.append((id, created, now, entity))
        self.alarm.arm()

    def alarm_time(self):
        return (floor(self.aboard[0][2] / self.period) + 1) * self.period if self.aboard else inf

    def ring(self, now, due):
        self.landed, self.aboard = self.landed + self.aboard, []
        self.flow(now)

    def flow(self, now):
        while self.landed and self.exit.is_open(self.landed[0][0], self.landed[0][3]):
            self.tick()
            self.send(*self.landed.pop(0))


class Gate(EntityBlock):
    """Lets all that wait go on at each multiple of period."""

    entrance = part(EntityEntrance, CORE)
    exit = part(EntityExit, CORE)
    period = Parameter(1.0, "The time between two openings.", min=1e-9)

    def make_station(self):
        return Ferry(self.period)
