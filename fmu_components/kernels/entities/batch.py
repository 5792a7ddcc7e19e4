"""Gathering entities into one, and splitting that again."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any

from ...core.errors import InputError
from .exit import Item
from .queue import Queue
from .station import Station
from .watch import LEFT


class Batch(Queue, tag="batch", fields="patience is_due _id"):
    """Gathers `size` entities, or as many as have come `timeout` after the first. A blocked batch goes on filling.

    What leaves is `combine` of the members, each an id, a time of creation and an entity. It is as old as the oldest.
    """

    unsaved = (*Queue.unsaved, "combine")

    def __init__(
        self, size: int = 2, timeout: float = inf, combine: Callable[[list[Item]], Any] = list, **options: Any
    ) -> None:
        if not (size >= 1 and timeout >= 0):
            raise InputError(f"size = {size}, timeout = {timeout}: use a size from 1, and a timeout from 0")
        self.patience, self.combine, self.is_due = timeout, combine, False
        self._id = 0
        """That of a batch which has been offered."""
        super().__init__(size, **options)

    admits = Station.admits  # nobody passes an empty batch, as they do an empty queue

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self.arrivals += 1
        self.tick()
        self._line.push((id, now, created, entity))
        if self.watch:
            self.watch.entered(entity)
            self.watch.lined_up(now, id)
        self.alarm.arm()
        self.flow(now)

    def _is_ready(self) -> bool:
        return self.size >= (1 if self.is_due else max(1, self._capacity))

    def flow(self, now: float) -> None:
        self.is_due = self.is_due and self.size > 0
        if not self._is_ready():
            return
        members = self._line.rows()
        batch = self.combine([(id, created, entity) for id, _, created, entity in members])
        if not self._id:
            self._id = self.calendar.count = self.calendar.count + 1
        if self.exit.is_open(self._id, batch):
            self.tick()
            id, self._id, self.is_due = self._id, 0, False
            self._line.entries.clear()
            for member, since, created, entity in members:
                self._stays.append(now - since)
                if self.watch:
                    self.watch.ended(now, member, LEFT, created, since, None, entity)
            self.exit.departures += 1
            self.exit.take(now, id, min(row[2] for row in members), batch)

    def alarm_time(self) -> float:
        return self._line.oldest()[1] + self.patience if self.size and not self.is_due else inf

    def ring(self, now: float, due: float) -> None:
        self.is_due = True
        self.flow(now)

    def waits_for(self) -> list[Station]:
        return self.exit.blockers() if self._is_ready() else []


class Unbatch(Queue, tag="unbatch", fields=""):
    """Sends on the members that `split` finds in each batch. It takes the next batch when all of them have left."""

    unsaved = (*Queue.unsaved, "split")

    def __init__(self, split: Callable[[Any], Iterable[Item] | None] = list, **options: Any) -> None:
        """Where `split` gives None, the entity is no batch and passes as it is."""
        self.split = split
        super().__init__(inf, **options)

    @property
    def room(self) -> float:
        return 0 if self.size else 1

    admits = Station.admits

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        arrivals = self.arrivals
        for member in self.split(entity) or [(id, created, entity)]:
            super().take(now, *member)
        self.arrivals = arrivals + 1
