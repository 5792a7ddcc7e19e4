"""Following the entities through a run. While it runs they are only listed, since that has to be cheap."""

import json
from math import inf
from typing import Any

from ..blocks.parts.records import MEMBERS
from ..core.component import Slot
from ..engine.network import Network, read
from ..kernels.entities import Delay
from ..kernels.entities.scene import GONE, IN_LINE, ON_PATH, Move, Scene
from ..kernels.entities.watch import INSIDE, LEFT
from ..systems.plan import Plan
from .stays import FIELDS, Stays

MAX_STAYS = 1_200_000


class Journal:
    """Make it before the run. Then call `begin`, `between_steps`, and at last `stays`."""

    def __init__(self, plan: Plan) -> None:
        self.plan, members = plan, plan.members
        self.own = [name for name in plan.models if members.is_station(name)]
        foreign = [name for name in members.fmus if "keepJournal" in plan.models[name].variables]
        self.blocks = [*self.own, *(name for name in foreign if plan.models[name].is_block)]
        self.trail: list[Any] = []
        """The items of all stays, one after the other."""
        self.timings: list[list[float]] = [[] for _ in self.blocks]
        self.readers: list[_FmuReader] = []
        self.stations: list[Any] = []
        self.unwatched: list[Any] = []
        self.until = inf
        """The time since the start at which it was closed."""
        self.is_cut = False
        for name in self.blocks[len(self.own) :]:
            plan.values[name]["keepJournal"] = True

    def begin(self, network: Network) -> None:
        self.network = network
        self.stations = [self.plan.members.blocks[name].slave.station for name in self.own]
        self.unwatched = [station for station in self.stations if not station.watch]
        for number, station in enumerate(self.stations):
            watch = station.watched()
            watch.trail, watch.number = self.trail, number
            if isinstance(station, Delay):
                watch.scene = watch.scene or Scene([], wait_at_points=False)
                watch.scene.timings = self.timings[number]
        self.readers = [
            _FmuReader(network.slot(name, "journal"), number, self.trail, self.timings[number])
            for number, name in enumerate(self.blocks)
            if name not in self.own
        ]

    def between_steps(self, network: Network) -> None:
        for reader in self.readers:
            reader.read()
        if len(self.trail) > MAX_STAYS * FIELDS and not self.is_cut and network.time < self.plan.stop_time:
            self.is_cut = True
            self._close()

    def _close(self) -> None:
        """List those that are still inside, and let the stations run unwatched."""
        self.until = self.stations[0].now if self.stations else self.network.time - self.plan.start_time
        for number, station in enumerate(self.stations):
            for record in station.open_visits():
                self.trail += number, *record
            watch = station.watch
            watch.trail = None
            if watch.scene:
                watch.scene.timings = None
        for station in (station for station in self.unwatched if station.watch.log is None):
            station.watch = None
        for reader in self.readers:
            reader.close()
        self.readers = []

    def stays(self) -> Stays | None:
        """Call this after the run. There are none if it has no entity block, or has not begun."""
        if not (self.stations or self.readers or self.is_cut):
            return None
        if not self.is_cut:
            self._close()
        cores = (self.plan.members.blocks[name].slave.core for name in self.own)
        columns: list[str] = next((core.columns[: core.width] for core in cores), [])
        members = columns.index(MEMBERS) if MEMBERS in columns else None
        return Stays(self.blocks, self.trail, self.timings, columns, members, self.until, is_cut=self.is_cut)


class _FmuReader:
    """Makes stays of the moves that a block tells from inside an FMU. They have no attributes."""

    def __init__(self, slot: Slot, number: int, trail: list[Any], timings: list[float]) -> None:
        self.slot, self.number, self.trail, self.timings = slot, number, trail, timings
        self.arrived: dict[int, float] = {}
        self.started: dict[int, float] = {}

    def read(self) -> None:
        moves: list[Move] = json.loads(read(self.slot))
        for time, id, place, progress, pace in moves:
            self.arrived.setdefault(id, time)
            if place == GONE:
                self._add(id, LEFT, time)
            elif place != IN_LINE:
                self.started.setdefault(id, time)
            if place == ON_PATH:
                self.timings += id, time, progress, (1 - progress) / pace if pace else inf if progress < 1 else 0.0

    def _add(self, id: int, how: str, left: float | None) -> None:
        self.trail += self.number, id, how, None, self.arrived.pop(id), self.started.pop(id, None), left, None

    def close(self) -> None:
        for id in list(self.arrived):
            self._add(id, INSIDE, None)
