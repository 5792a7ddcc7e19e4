"""Running statistics."""

from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, islice
from math import dist, sqrt
from operator import mul
from struct import pack
from sys import byteorder
from typing import NamedTuple

from ...core.stateful import Stateful


class Summary(NamedTuple):
    """The figures of one quantity, which are 0 while there is no observation."""

    mean: float
    minimum: float
    maximum: float
    deviation: float


class Moments(Stateful, tag="moments", fields="weight mean squares minimum maximum"):
    """Weighted observations, merged group by group (Chan, Golub and LeVeque), which loses no digits."""

    def __init__(self) -> None:
        self.weight = self.mean = self.squares = self.minimum = self.maximum = 0.0

    def add(self, values: Sequence[float], weights: Sequence[float] | None = None) -> None:
        """Merge a group of values from 0, whose weights are 1 unless given."""
        weight = sum(weights) if weights else len(values)
        # Looking for the lowest is a fifth of the work, and needless once there has been a 0: no value is below that.
        mean = highest = max(values)
        lowest = 0.0 if self.weight and not self.minimum else min(values)
        if lowest < highest and weights:
            mean = sum(map(mul, values, weights)) / weight
            self.squares += sum([(value - mean) ** 2 * each for value, each in zip(values, weights)])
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
        """The standard deviation."""
        return sqrt(max(self.squares, 0.0) / self.weight) if self.weight else 0.0

    def summary(self) -> Summary:
        """All figures at once."""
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
        values = self.values + values if self.values else values
        halves = array("H", pack(f"{len(values)}f", *values))
        self.values, self._totals = [], None
        self.counts.update(halves[byteorder == "little" :: 2])

    def at(self, share: float) -> float:
        """The value that this share lies below, between neighbours as NumPy has it."""
        if not self.counts:
            values = self.values or [0.0]
            index, part = divmod(share * (len(values) - 1), 1)
            low, high = values[int(index)], values[min(int(index) + 1, len(values) - 1)]
            return low + part * (high - low)
        if not (self._totals and self._bins):
            known = self._bins or []
            self._bins = sorted([*known, *islice(self.counts, len(known), None)])  # nearly in order, so quick
            self._totals = list(accumulate(map(self.counts.get, self._bins)))  # type: ignore[arg-type]
        bins, totals = self._bins, self._totals
        rank = share * (totals[-1] - 1) + 0.5
        index = bisect(totals, rank)
        low, high = array("f", array("I", [bins[index] << 16, bins[index] + 1 << 16]).tobytes())
        return high - (high - low) * (totals[index] - rank) / self.counts[bins[index]]


class Statistics(NamedTuple):
    """What every station measures."""

    size: Summary
    utilization: Summary
    time_in_block: Summary
    waiting_time: Summary
