"""The entity log: a row for each stay of an entity in a block."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..blocks.parts.records import MEMBERS
from ..core.errors import InputError
from ..engine.network import Network
from ..kernels.entities.watch import Record
from .plan import Plan
from .results import as_cell

_HEADINGS = ("id", "block", "outcome", "created", "arrived", "started", "left")


class EntityLog:
    """Make it after initialization, and call it between steps, within a `with` block."""

    def __init__(self, plan: Plan, path: Path) -> None:
        self.blocks = {name: each.slave for name, each in plan.members.blocks.items() if plan.members.is_station(name)}
        if not self.blocks:
            raise InputError("there is no entity block to keep a log of. Those inside an FMU keep none")
        self.path, self.start, self.has_header = path, plan.start_time, False
        for block in self.blocks.values():
            block.station.watched().log = []

    def __enter__(self) -> "EntityLog":
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.file = self.path.open("w", encoding="utf-8", newline="")
        self.writer = csv.writer(self.file, lineterminator="\n")
        return self

    def __call__(self, network: Network) -> None:
        self._write(lambda station: station.watch.log)
        for block in self.blocks.values():
            block.station.watch.log = []

    def __exit__(self, *_: object) -> None:
        with self.file:
            self._write(lambda station: station.watch.log)
            self._write(lambda station: station.open_visits())

    def _write(self, records: Callable[[Any], Iterable[Record]]) -> None:
        core = next(iter(self.blocks.values())).core
        shown = [index for index, name in enumerate(core.columns[: core.width]) if name != MEMBERS]
        if not self.has_header:
            self.has_header = True
            self.writer.writerow([*_HEADINGS, *(f"entity.{core.columns[index]}" for index in shown)])
        rows = [
            [id, name, how, *(None if t is None else self.start + t for t in times), *map(entity.__getitem__, shown)]
            for name, block in ((as_cell(name or type(block).__name__), block) for name, block in self.blocks.items())
            for id, how, *times, entity in records(block.station)
        ]
        rows.sort(key=lambda row: (row[4] if row[6] is None else row[6], row[4]))
        self.writer.writerows(rows)
