"""The leaving side of entity blocks."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import inf
from typing import Any

from ...core.variables import MAX_INTEGER, Variable
from ...kernels.entities.doors import Item
from ...slave import Part
from .entity_station import EntityStation, whole
from .records import write_records

_DEPARTURES = "The total that have left. Connect it to the next block's arrivals."
_RECORDS = "The id and attributes of the entities that left last. Connect it to the next block's entitiesIn."
_LIMIT = "The total that may leave. Connect the next block's credit."


class EntityExit(Part, tag="entity exit", fields="last_departed departed_at"):
    """Shows who has left. A block with several exits numbers their variables from 1, and has `exit_count`."""

    unsaved = ("records",)

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def _names(self, name: str) -> list[str]:
        count = getattr(self.block, "exit_count", None)
        return [f"{name}[{number}]" for number in range(1, count + 1)] if count else [name]

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        for name in self._names("departureLimit"):
            yield Variable("input", MAX_INTEGER, _LIMIT, name, min=0)
        for index, name in enumerate(self._names("departures")):
            yield Variable("output", 0, _DEPARTURES, name, getter=partial(EntityExit._departures, index=index))
        for index, name in enumerate(self._names("entitiesOut")):
            yield Variable("output", "", _RECORDS, name, getter=partial(EntityExit._records, index=index))

    def _departures(self, index: int) -> int:
        return self.core.station.exits[index].departures

    def _records(self, index: int) -> str:
        if index not in self.records:
            core, departed = self.core, self.last_departed[index]
            first = self._departures(index) - len(departed) + 1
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
        self.take_settings()

    def restored(self) -> None:
        self.records: dict[int, str] = {}
        """The texts for `last_departed` that have been asked for."""

    def take_settings(self) -> None:
        """Act on the limits."""
        station = self.core.station
        for exit, name in zip(station.exits, self._names("departureLimit")):
            limit = getattr(self, name)
            if (limit := limit if limit < MAX_INTEGER else inf) != exit.limit:
                station.set_limit(exit, whole(name, limit) if limit < inf else inf)

    def show(self) -> None:
        """Note who has left in this step."""
        elapsed = self.clock.elapsed
        for index, exit in enumerate(self.core.station.exits):
            if exit.departed:
                earlier = self.last_departed[index] if self.departed_at[index] == elapsed else []  # a step of length 0
                self.last_departed[index], exit.departed = earlier + exit.departed, []
                self.departed_at[index] = elapsed
                self.records.pop(index, None)
