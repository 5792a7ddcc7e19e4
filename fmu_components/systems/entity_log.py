"""The entity log: a row for each stay of an entity in a block."""

from collections.abc import Callable, Iterable
from typing import Any

from ..blocks.parts.records import MEMBERS
from ..core.errors import InputError
from ..engine.network import Network
from ..kernels.entities.watch import Record
from .outputs import Output, as_cell, csv_lines
from .plan import Plan

_HEADINGS = ("id", "block", "outcome", "created", "arrived", "started", "left")
_TIMES = slice(3, len(_HEADINGS))
_CHUNK = 2000


class EntityLog:
    """Make it after initialization, and call it between steps, within a `with` block."""

    def __init__(self, plan: Plan, output: Output) -> None:
        self.blocks = {name: each.slave for name, each in plan.members.blocks.items() if plan.members.is_station(name)}
        if not self.blocks:
            raise InputError("there is no entity block to keep a log of. Those inside an FMU keep none")
        self.output, self.start, self.calendar, self.has_header = output, plan.start_time, plan.calendar, False
        self.rows: list[list[Any]] = []
        for block in self.blocks.values():
            block.station.watched().log = []

    def __enter__(self) -> "EntityLog":
        return self

    def __call__(self, network: Network) -> None:
        self._add(lambda station: station.watch.log)
        for block in self.blocks.values():
            block.station.watch.log = []
        if len(self.rows) >= _CHUNK:
            self._write()

    def __exit__(self, *_: object) -> None:
        self._add(lambda station: station.watch.log)
        self._add(lambda station: station.open_visits())
        self._write()

    def _attributes(self) -> dict[int, str]:
        core = next(iter(self.blocks.values())).core
        return {index: name for index, name in enumerate(core.columns[: core.width]) if name != MEMBERS}

    def _add(self, records: Callable[[Any], Iterable[Record]]) -> None:
        shown = self._attributes()
        rows = [
            [id, name, how, *(None if t is None else self.start + t for t in times), *map(entity.__getitem__, shown)]
            for name, block in ((as_cell(name or type(block).__name__), block) for name, block in self.blocks.items())
            for id, how, *times, entity in records(block.station)
        ]
        self.rows += sorted(rows, key=lambda row: (row[4] if row[6] is None else row[6], row[4]))

    def _write(self) -> None:
        rows, self.rows = self.rows, []
        header = [*_HEADINGS, *(f"entity.{name}" for name in self._attributes().values())]
        if self.calendar:
            header += [f"{name}.date" for name in _HEADINGS[_TIMES]]
            dates = iter(self.calendar.texts([time for row in rows for time in row[_TIMES] if time is not None]))
            rows = [[*row, *(None if time is None else next(dates) for time in row[_TIMES])] for row in rows]
        self.output.write(csv_lines(rows if self.has_header else [header, *rows]))
        self.has_header = True
