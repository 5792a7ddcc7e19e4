"""Where entities end."""

from typing import Any

from ...core.errors import InputError
from .doors import Exit
from .station import Station
from .statistics import Moments, Quantiles, Summary
from .watch import LEFT


class Sink(Station, tag="sink", fields="last ages quantiles began _fresh"):
    """Takes every entity, and keeps the time that each has spent in the system since it was created."""

    is_boundless = True

    def __init__(self, **options: Any) -> None:
        self.last: Any = None
        """The entity that came last."""
        super().__init__(**options)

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
        self.sum_up()
        return min(max(self.quantiles.at(percent / 100), self.ages.minimum), self.ages.maximum)

    def reset_statistics(self) -> None:
        super().reset_statistics()
        self.ages, self.quantiles, self.began = Moments(), Quantiles(), self.now
        self._fresh: list[float] = []

    def sum_up(self) -> None:
        if self._fresh:
            self.ages.add(self._fresh)
            self.quantiles.add(self._fresh)
            self._fresh.clear()
