"""The leaving side of entity blocks."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from math import inf
from typing import Any

from ...core.variables import MAX_INTEGER, Variable
from ...kernels.entities.exit import Item
from ...slave import Part
from .entity_station import EntityStation, whole
from .records import write_records

_DEPARTURES = "The total that have left. Connect it to the next block's arrivals."
_RECORDS = "The id and attributes of the entities that left last. Connect it to the next block's entitiesIn."
_LIMIT = "The total that may leave. Connect the next block's credit."


def _departures(index: int) -> Callable[[Any], int]:
    return lambda part: part.core.station.exits[index].departures


class EntityExit(Part, tag="entity exit", fields="last_departed departed_at"):
    """Shows who has left. A block with several exits numbers their variables from 1, and has `exit_count`."""

    unsaved = ("records", "exits")

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def _names(self, name: str) -> list[str]:
        last = getattr(self.block, "exit_count", None)
        return [f"{name}[{number}]" for number in range(1, last + 1)] if last else [name]

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        for name in self._names("departureLimit"):
            yield Variable("input", MAX_INTEGER, _LIMIT, name, min=0)
        for index, name in enumerate(self._names("departures")):
            yield Variable("output", 0, _DEPARTURES, name, getter=_departures(index))
        for index, name in enumerate(self._names("entitiesOut")):
            yield Variable("output", "", _RECORDS, name, getter=partial(EntityExit._records, index=index))

    def _records(self, index: int) -> str:
        if index not in self.records:
            core, departed = self.core, self.last_departed[index]
            first = core.station.exits[index].departures - len(departed) + 1
            self.records[index] = write_records(departed, first, core.columns, with_ages=core.has_ages)
        return self.records[index]

    def start(self) -> None:
        """Call this when the block starts."""
        exits = self.core.station.exits
        self.last_departed: list[list[Item]] = [[] for _ in exits]
        self.departed_at = [-1.0] * len(exits)
        """For each exit, the end of the step in which those left."""
        for exit in exits:
            exit.departed = []
        self.restored()
        self.take_settings()

    def restored(self) -> None:
        self.records: dict[int, str] = {}
        """The texts for `last_departed` that have been asked for."""
        self.exits = list(zip(count(), self.core.station.exits, self._names("departureLimit")))
        """For each, its index and the name of its limit too."""

    def take_settings(self) -> None:
        """Act on the limits."""
        for _, exit, name in self.exits:
            limit = getattr(self, name)
            if (limit := limit if limit < MAX_INTEGER else inf) != exit.limit:
                self.core.station.set_limit(exit, whole(name, limit) if limit < inf else inf)

    def show(self) -> None:
        """Note who has left in this step."""
        for index, exit, _ in self.exits:
            if exit.departed:
                elapsed = self.clock.elapsed
                if self.departed_at[index] == elapsed:  # a step of length 0
                    exit.departed[:0] = self.last_departed[index]
                self.last_departed[index], self.departed_at[index], exit.departed = exit.departed, elapsed, []
                self.records = {}
