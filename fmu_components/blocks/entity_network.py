"""The entity blocks of a system, on one calendar."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ..core.clock import Clock
from ..core.errors import InputError
from ..core.variables import MAX_INTEGER
from ..kernels.entities import Batch, Pool, Source
from ..kernels.entities.calendar import Calendar
from ..kernels.entities.deadlock import deadlock, describe
from .entity_block import EntityBlock
from .parts.entity_station import tolerances


class EntityNetwork:
    """The engine's `Stations`. Make it before initialization. It has no state but that of its blocks.

    A link is a block, its exit from 0, and the next block.
    `driven` are the inputs that may change, and `read` the outputs that others get, each as a block and a variable.
    """

    def __init__(
        self,
        blocks: Mapping[str, EntityBlock],
        links: Sequence[tuple[str, int, str]] = (),
        pools: Mapping[str, int] | None = None,
        *,
        driven: Collection[tuple[str, str]] = (),
        read: Collection[tuple[str, str]] = (),
        has_short_steps: bool = True,
    ) -> None:
        self.blocks, self.links, self.pools = blocks, links, pools or {}
        self.driven = {name: blocks[name] for name, _ in sorted(driven) if name in blocks}
        self.offered = {name for name, variable in driven if variable == "arrivals"}
        self.listed = {name for name, variable in read if variable.startswith("entitiesOut")}
        self.names, self.has_short_steps = list(blocks), has_short_steps
        self.calendar = Calendar()
        for block in blocks.values():
            block.core.is_shared = True

    def join(self, clock: Clock) -> None:
        """Link the blocks' kernels. Call this after initialization, and after each restore."""
        self.clock, blocks = clock, self.blocks.values()
        columns = list(dict.fromkeys(name for block in blocks for name in block.attribute_names()))
        width = len(columns)
        columns += dict.fromkeys(name for block in blocks for name in block.core.columns if name not in columns)
        pools = {name: Pool(size) for name, size in self.pools.items()}
        for source, number, target in self.links:
            self.blocks[source].station.exits[number].target = self.blocks[target].station
        makers = [name for name in self.blocks if self._makes_ids(name)]
        for name, block in self.blocks.items():
            block._assembly.use_clock(clock)
            core, station = block.core, block.station
            core.is_shared, core.columns, core.width, core.has_ages = True, columns, width, True
            block.prepare()
            if hasattr(block, "entrance"):
                block.entrance.renumbers = makers != [name]
                station.entrance.has_only_links = not self._is_offered(name)
            if pool := pools.get(getattr(block, "pool", "")):
                station.pool = pool
                pool.members.append(station)
            for exit in station.exits:
                exit.departed = exit.departed if name in self.listed else None
        self.calendar = next(iter(blocks)).station.calendar
        self.calendar.adopt(block.station for block in blocks)
        if not self.has_short_steps:  # one of them may be a whole run
            self.calendar.most_per_step = MAX_INTEGER

    def _is_offered(self, name: str) -> bool:
        block = self.blocks[name]
        return name in self.offered or (hasattr(block, "entrance") and block.entrance.arrivals > 0)

    def _makes_ids(self, name: str) -> bool:
        return self._is_offered(name) or isinstance(self.blocks[name].station, Source | Batch)

    def settle(self) -> None:
        """Take the inputs in, and let happen what is due now.

        A station that closes now does so before anybody moves, and those that leave make room for newcomers.
        """
        calendar = self.calendar
        if asked := self.driven.values() if self.clock.elapsed else self.blocks.values():
            self._take_settings(asked)
            calendar.run_due(*tolerances(self.clock))
            for block in asked:
                calendar.culprit = block.station
                block.take_arrivals(0.0)
        calendar.run_due(*tolerances(self.clock))
        calendar.end_step()
        for block in self.blocks.values():
            block.show()
        if calendar.may_lock and (ring := deadlock(calendar.stations)):
            self._report(ring)

    def advance(self, until: float) -> None:
        """Take a step, up to the events at its very end. `until` is free of the round-off in the clock's sum."""
        for block in self.blocks.values():
            block.begin_step(self.clock.dt)
        if self.driven:
            self._take_settings(self.driven.values())
        self.calendar.run_before(until, tolerances(self.clock)[0])

    def _take_settings(self, blocks: Iterable[EntityBlock]) -> None:
        for block in blocks:
            self.calendar.culprit = block.station
            block.take_settings()

    def _report(self, ring: list[Any]) -> None:
        names = [self.names[station.index] for station in ring]
        if not any(name in self.driven for name in names):
            self.calendar.culprit = ring[0]
            raise InputError(describe(ring))
        self.blocks[min(names)].warn_once("deadlock", f"at time {self.clock.time:.12g}, {describe(ring)}")

    def next_time(self) -> float:
        """That of the next event, since the start."""
        return self.calendar.next_event_time

    def blame(self) -> tuple[str, float]:
        """After an error: the block that was at work, and the time since the start."""
        return self.names[self.calendar.culprit.index if self.calendar.culprit else 0], self.calendar.now
