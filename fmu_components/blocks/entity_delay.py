from math import inf
from typing import Any

from ..kernels.entities import Delay
from ..kernels.profile import parse_points
from ..slave import Input, InputError, Parameter, computed, part
from .entity_block import CORE, EntityBlock
from .parts.entity_attributes import EntityAttributes
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_room import EXTEND, FINISH, REMOVE, RESUME, SUSPEND, EntityRoom, EntityView
from .parts.entity_statistics import EntityStatistics
from .parts.expressions import Expressions, expression

COMMAND = Input(
    REMOVE, "1: remove. 2: reset statistics. 3: end delay. 4: extend. 5: suspend. 6: resume.", min=1, max=RESUME
)


class EntityDelay(EntityBlock, tag="EntityDelay", fields=""):
    """Delays up to capacity entities at once, each by its own time.

    A full block takes no more, so put an EntityQueue in front. Names and attributes in the expressions that are given
    at build time become parameters and inputs.
    """

    room = part(EntityRoom, CORE, command=COMMAND)
    view = part(EntityView, CORE)
    attributes = part(EntityAttributes, CORE)
    entrance = part(EntityEntrance, CORE, attributes)
    exit = part(EntityExit, CORE)
    expressions = part(Expressions, CORE, "u", "pathLength")
    statistics = part(EntityStatistics, CORE)
    delayTime = expression("1", "An expression, evaluated for each entity when its delay starts.")
    u = Input(0.0, "A value for the expressions.")
    down = Input(0, "While it is not 0, all work stands still and none starts.")
    timeToFailure = expression("", "An expression for the time from the start, or a repair, to the next failure.")
    timeToRepair = expression("", "An expression for how long a failure lasts.")
    holdUntilReleased = Parameter(False, "True: ignore delayTime, and hold each entity until command 3.")
    path = Parameter("", "The polyline that each entity covers during its delay: '0 0; 10 0'.", parse=parse_points)
    waitAtPoints = Parameter(False, "True: each entity waits at the first free point of path.")
    commandTime = Input(0.0, "The time by which command 4 extends the delay. Below 0 it shortens it.", unit="s")

    start_inputs = ("capacity", "down")

    @computed("The length of path.")
    def pathLength(self) -> float:
        return self.station.scene.length if self.path and self.station.scene else 0.0

    @computed("The total of failures.")
    def failures(self) -> int:
        return int(self.station.failures)

    @computed("The share of the time in which it has been neither down nor broken.")
    def availability(self) -> float:
        return float(self.station.availability)

    def make_station(self) -> Delay:
        delay = self.make_delay(path=parse_points(self.path), wait_at_points=self.waitAtPoints)
        delay.switch(off=bool(self.down))
        return delay

    def make_delay(self, **options: Any) -> Delay:
        """A new kernel with these options."""
        return Delay(**options)

    def connect(self) -> None:
        station, compiled = self.station, self.expressions.compiled
        station.delay_time = (lambda _: inf) if self.holdUntilReleased else compiled("delayTime")
        if self.timeToFailure.strip() and self.timeToRepair.strip():
            station.outages.time_to_failure = self.expressions.time_to_event("timeToFailure")
            station.outages.time_to_repair = compiled("timeToRepair", of_entity=False)

    def check(self) -> None:
        if self.waitAtPoints and not parse_points(self.path):
            raise InputError("path is empty, but waitAtPoints = true. Give points such as '0 0; 1 0'")
        if bool(self.timeToFailure.strip()) != bool(self.timeToRepair.strip()):
            raise InputError("give both timeToFailure and timeToRepair, or neither")

    def take_settings(self) -> None:
        super().take_settings()
        if (is_down := self.down != 0) != self.station.outages.is_switched_off:
            self.station.switch(off=is_down)

    def take_commands(self) -> None:
        self.room.take_command(self._obey)

    def _obey(self, id: int | None) -> None:
        station, command = self.station, self.room.command
        if command == EXTEND:
            station.extend(self.commandTime, id)
        else:
            {FINISH: station.finish, SUSPEND: station.suspend, RESUME: station.resume}[command](id)
