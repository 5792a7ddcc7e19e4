"""Running statistics."""

from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import dist, sqrt
from operator import mul
from sys import byteorder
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


class Quantiles(Stateful, tag="quantiles", fields="values counts"):
    """Exact for the first few thousand values, which are not negative. After that within 0.8%, in flat memory.

    A value's bin is the upper half of its single-precision form: the exponent, and seven bits of the rest.
    """

    unsaved = ("_bins", "_totals")
    _EXACT = 5000

    def __init__(self) -> None:
        self.values: list[float] = []
        self.counts = Counter[int]()
        self._bins: list[int] | None = None
        self._totals: list[int] | None = None

    def add(self, values: list[float]) -> None:
        if not self.counts and len(self.values) + len(values) <= self._EXACT:
            self.values += values
            self.values.sort()
            return
        halves = array("H", array("f", self.values + values if self.values else values).tobytes())
        self.values, self._totals = [], None
        self.counts.update(halves[byteorder == "little" :: 2])

    def at(self, share: float) -> float:
        """The value that this share lies below, between neighbours as NumPy has it."""
        if not self.counts:
            values = self.values or [0.0]
            index, part = divmod(share * (len(values) - 1), 1)
            low, high = values[int(index)], values[min(int(index) + 1, len(values) - 1)]
            return low + part * (high - low)
        if self._bins is None or len(self._bins) != len(self.counts):
            self._bins = sorted(self.counts)
        bins = self._bins
        totals = self._totals = self._totals or list(accumulate(map(self.counts.__getitem__, bins)))
        rank = share * (totals[-1] - 1) + 0.5
        index = bisect(totals, rank)
        low, high = array("f", array("I", [bins[index] << 16, bins[index] + 1 << 16]).tobytes())
        return high - (high - low) * (totals[index] - rank) / self.counts[bins[index]]


class Statistics(NamedTuple):
    size: Summary
    utilization: Summary
    time_in_block: Summary
    waiting_time: Summary
