"""Running statistics."""

from collections.abc import Sequence
from math import dist, sqrt
from operator import mul
from typing import NamedTuple

from ...core.stateful import Stateful


class Summary(NamedTuple):
    mean: float
    minimum: float
    maximum: float
    deviation: float


class Moments(Stateful, tag="moments", fields="weight mean squares minimum maximum"):
    """Weighted observations, merged group by group (Chan, Golub and LeVeque), which loses no digits."""

    def __init__(self) -> None:
        self.weight = self.mean = self.squares = self.minimum = self.maximum = 0.0

    def add(self, values: Sequence[float], weights: Sequence[float] | None = None) -> None:
        """Merge a group of values, whose weights are 1 unless given."""
        weight = sum(weights) if weights else len(values)
        mean = lowest = highest = values[0]
        if len(values) > 1:
            lowest, highest = min(values), max(values)
        if lowest < highest and weights:
            mean = sum(map(mul, values, weights)) / weight
            offsets = [value - mean for value in values]
            self.squares += sum(map(mul, map(mul, offsets, offsets), weights))
        elif lowest < highest:
            mean = sum(values) / weight
            self.squares += dist(values, [mean] * len(values)) ** 2
        if not self.weight or lowest < self.minimum:
            self.minimum = float(lowest)
        if not self.weight or highest > self.maximum:
            self.maximum = float(highest)
        self.weight = total = self.weight + weight
        offset = mean - self.mean
        self.mean += offset * (weight / total)
        self.squares += weight * offset * (mean - self.mean)

    @property
    def deviation(self) -> float:
        return sqrt(max(self.squares, 0.0) / self.weight) if self.weight else 0.0

    def summary(self) -> Summary:
        return Summary(self.mean, self.minimum, self.maximum, self.deviation)


class Statistics(NamedTuple):
    size: Summary
    utilization: Summary
    time_in_block: Summary
    waiting_time: Summary
