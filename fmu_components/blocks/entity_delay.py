from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import Any, cast

from ..kernels.entities import Delay
from ..kernels.entities.scene import Scene, path_distances
from ..kernels.expression import Expression
from ..kernels.profile import parse_points
from ..slave import Block, Input, InputError, Parameter, computed, part
from .parts.entity_entrance import EXTEND, FINISH, REMOVE, RESUME, SUSPEND, EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.entity_statistics import EntityStatistics
from .parts.expressions import Expressions, expression_parameters
from .parts.records import ATTRIBUTES

COMMAND = Input(
    REMOVE, "1: remove. 2: reset statistics. 3: end delay. 4: extend. 5: suspend. 6: resume.", min=1, max=RESUME
)


class EntityDelay(Block, tag="EntityDelay", fields=""):
    """Delays up to capacity entities at once, each by its own time.

    A full block takes no more, so put an EntityQueue in front. Names and attributes in the delayTime that is given
    at build time become parameters and inputs.
    """

    exit = part(EntityExit)
    expressions = part(Expressions, exit)
    entrance = part(EntityEntrance, exit, command=COMMAND)
    statistics = part(EntityStatistics, exit)
    delayTime = Parameter("1", "An expression, evaluated for each entity when its delay starts.", parse=Expression)
    u = Input(0.0, "A value for the delayTime expression.")
    holdUntilReleased = Parameter(False, "True: ignore delayTime, and hold each entity until command 3.")
    path = Parameter("", "The polyline that each entity covers during its delay: '0 0; 10 0'.", parse=parse_points)
    waitAtPoints = Parameter(False, "True: each entity waits at the first free point of path.")
    commandTime = Input(0.0, "The time by which command 4 extends the delay. Below 0 it shortens it.", unit="s")

    start_inputs = ("capacity",)

    @property
    def station(self) -> Delay:
        """The kernel."""
        return cast(Delay, self.exit.station)

    @computed("The length of path.")
    def pathLength(self) -> float:
        return path_distances(parse_points(self.path))[-1]

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        expression = Expression(self.delayTime)
        yield from expression_parameters([expression], ("time", "size", "u", "pathLength"))
        for name in expression.attributes:
            if name not in ATTRIBUTES:
                yield Input(0.0, "An attribute of the entities now arriving.", name=f"entity.{name}")

    def make_station(self) -> Delay:
        """A new kernel."""
        return Delay()

    def start(self) -> None:
        points, keeps_journal = parse_points(self.path), self.entrance.keepJournal
        self.exit.start(self.make_station())
        self.entrance.start(
            Scene(points, wait_at_points=self.waitAtPoints, keep_journal=keeps_journal) if points else None
        )
        self.expressions.start(self.delayTime)
        self.restored()

    def restored(self) -> None:
        self.station.delay_time = (lambda _: inf) if self.holdUntilReleased else self._delay_function()

    def _delay_function(self) -> Callable[..., float]:
        attributes = self.exit.columns[: len(self.entrance.attribute_inputs)]
        return self.expressions.compiled("delayTime", attributes, {"u": lambda: self.u, "pathLength": self.pathLength})

    def check(self) -> None:
        if self.waitAtPoints and not parse_points(self.path):
            raise InputError("path is empty, but waitAtPoints = true. Give points such as '0 0; 1 0'")

    def step(self, dt: float) -> None:
        self.entrance.step(dt, self._obey)

    def _obey(self, id: int | None) -> None:
        station, command = self.station, self.entrance.command
        if command == EXTEND:
            station.extend(self.commandTime, id)
        elif action := {FINISH: station.finish, SUSPEND: station.suspend, RESUME: station.resume}.get(command):
            action(id)
        else:
            self.entrance.obey(id)

    def sampling_step(self) -> float:
        return inf
