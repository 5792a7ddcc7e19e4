"""Where entities end."""

from math import inf
from typing import Any

from ...core.errors import InputError
from .exit import Exit
from .station import Station
from .statistics import Moments, Quantiles, Summary
from .watch import LEFT


class Sink(Station, tag="sink", fields="last ages quantiles began _fresh"):
    """Takes every entity, and keeps the time that each has spent in the system since it was created."""

    unsaved = (*Station.unsaved, "_percentiles")
    is_boundless = True

    def __init__(self, **options: Any) -> None:
        self.last: Any = None
        """The entity that came last."""
        super().__init__(**options)

    def take_up(self) -> None:
        super().take_up()
        self._percentiles: dict[float, float] = {}
        """Those that have been asked for since the last entity came."""

    @property
    def room(self) -> float:
        return inf

    def _free_exit(self) -> Exit:
        raise InputError(f"nothing leaves {self.name}")

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self.arrivals += 1
        self.last = entity
        self._fresh.append(now - created)
        if self.watch is not None:
            self.watch.entered(entity)
            self.watch.ended(now, id, LEFT, created, now, None, entity)

    @property
    def count(self) -> int:
        """The total that have come."""
        return self.arrivals

    @property
    def throughput(self) -> float:
        """Entities per unit of time, since the statistics began."""
        span = self.now - self.began
        return (self.ages.weight + len(self._fresh)) / span if span > 0 else 0.0

    def time_in_system(self) -> Summary:
        """From the entities' creation until they came here."""
        self.sum_up()
        return self.ages.summary()

    def percentile(self, percent: float) -> float:
        """Of the time in the system."""
        if self._fresh or percent not in self._percentiles:
            self.sum_up()
            ages = self.ages
            self._percentiles[percent] = min(max(self.quantiles.at(percent / 100), ages.minimum), ages.maximum)
        return self._percentiles[percent]

    def reset_statistics(self) -> None:
        super().reset_statistics()
        self.ages, self.quantiles, self.began = Moments(), Quantiles(), self.now
        self._fresh: list[float] = []
        self._percentiles = {}

    def sum_up(self) -> None:
        if self._fresh:
            self.quantiles.add(self._fresh)
            self.ages.take(self._fresh)
            self._percentiles.clear()
