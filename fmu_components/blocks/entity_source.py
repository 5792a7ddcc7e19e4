from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import repeat
from typing import Any

from ..core.variables import Variable
from ..kernels.entities import Source
from ..kernels.entities.intervals import SkipGuard, poisson_rate
from ..slave import Input, InputError, Role, Setting, computed, part
from .entity_block import CORE, EntityBlock
from .parts import arrival_log
from .parts.entity_exit import EntityExit
from .parts.expressions import Expressions, assigned_attributes, expression
from .parts.records import ATTRIBUTES, PREFIX, Entity

_ABOUT = "An expression for this attribute."


class EntitySource(EntityBlock, tag="EntitySource", fields=""):
    """Makes entities, with drawn intervals and attributes, or as a log has them.

    The first comes one interval after the start. Those that cannot leave wait here, and more keep coming. Any
    entity.NAME that is given at build time adds an attribute, and names in expressions become parameters.
    """

    exit = part(EntityExit, CORE)
    expressions = part(Expressions, CORE, "rate")
    interarrivalTime = expression("1", "An expression for the time to the next entity.")
    rate = Input(
        1.0,
        "The pace of arrivals, which may be 0. An interval that does not use it is divided by it.",
        min=0,
        role=Role.PACE,
    )
    arrivalLog = Setting("", "A CSV file with a row for each entity: its time and its attributes.")
    entity_size = expression("1", _ABOUT, name="entity.size")
    entity_speed = expression("1", _ABOUT, name="entity.speed")
    entity_priority = expression("0", _ABOUT, name="entity.priority")

    start_inputs = ("rate",)

    @computed("The number that cannot leave yet.")
    def waiting(self) -> int:
        return int(self.station.size)

    def early_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        logged = arrival_log.attribute_names(self.arrivalLog)
        for name in ("interarrivalTime", "rate", *(PREFIX + name for name in logged)):
            if self.arrivalLog and name in values:
                raise InputError(f"{name} would have no effect, since the log gives that. Remove one of them")
        yield from assigned_attributes(values, ATTRIBUTES)
        for name in (name for name in logged if name not in ATTRIBUTES):
            getter = partial(EntitySource._next_in_log, name=name)
            yield Variable("local", 0.0, "The attribute in the log's next row, or 0.", PREFIX + name, getter=getter)

    def _next_in_log(self, name: str) -> float:
        log = arrival_log.parse_log(self.arrivalLog)
        row = bisect_left(log.times, self.start_time) + self.station.arrivals
        return log.columns[log.names.index(name)][row] if row < len(log.times) else 0.0

    def make_station(self) -> Source:
        source = Source(float)
        source.rate = self.rate
        return source

    def start(self) -> None:
        super().start()
        self.core.has_ages = True

    def connect(self) -> None:
        station, make = self.station, self._maker()
        if self.arrivalLog:
            log = arrival_log.parse_log(self.arrivalLog).since(self.start_time)
            places = [(self.column(name), cells) for name, cells in zip(log.names, log.columns)]

            def from_row(row: int) -> Entity:
                values = list(make())
                for column, cells in places:
                    values[column] = cells[row]
                return tuple(values)

            station.follow(log.times, from_row)
        else:
            station.make_entity = make
            self._connect_intervals()

    def _connect_intervals(self) -> None:
        station, expressions, label = self.station, self.expressions, "interarrivalTime"
        given = expressions.parsed(label)
        rate, uses_rate = poisson_rate(given), "rate" in given.names
        draw = station.interarrival_time = expressions.time_to_event(label, "1" if uses_rate else "rate")
        # Stretching an interval is right for `exponential(rate)`, and keeps its random number, but not for other rates.
        station.draws_anew = bool(rate and (given.follows_time or (uses_rate and rate.text != "(rate)")))
        station.is_paced = not (uses_rate or station.draws_anew)
        if given.follows_time and not rate:
            guard = SkipGuard(label, given, expressions.meanings(), self.start_time)

            def checked() -> float:
                length = draw()
                guard.check(station.now, length / station.pace, station.arrivals)
                return length

            station.interarrival_time = checked

    def _maker(self) -> Callable[[], Entity]:
        held, values = self._assembly.held, list[Any]([None] * self.core.width)
        varying = []
        for label in (name for name, each in held.items() if name.startswith(PREFIX) and each.variable.role):
            function = self.expressions.compiled(label, is_time=False, of_entity=False)
            if (given := self.expressions.parsed(label)).draws or given.names:
                varying.append((self.column(label.removeprefix(PREFIX)), function))
            else:
                values[self.column(label.removeprefix(PREFIX))] = function()

        def make() -> Entity:
            for column, function in varying:
                values[column] = function()
            return tuple(values)

        return make if varying else repeat(tuple(values)).__next__

    def take_settings(self) -> None:
        super().take_settings()
        if self.rate != self.station.rate:
            if self.arrivalLog:
                raise InputError(f"rate = {self.rate}: a source with a log has no rate")
            self.station.rate = self.rate
