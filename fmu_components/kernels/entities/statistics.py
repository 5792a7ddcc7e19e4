"""Running statistics."""

from array import array
from bisect import bisect, insort
from collections import Counter
from itertools import accumulate, islice
from math import dist, sqrt
from struct import pack
from sys import byteorder
from typing import NamedTuple

from ...core.stateful import Stateful

_FEW = 6
"""Fewer values than this are merged sooner one by one than as a group."""


class Summary(NamedTuple):
    """The figures of one quantity, which are 0 while there is no observation."""

    mean: float
    minimum: float
    maximum: float
    deviation: float


class Moments(Stateful, tag="moments", fields="weight mean squares minimum maximum"):
    """Weighted observations, merged group by group (Chan, Golub and LeVeque), which loses no digits."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget all observations."""
        self.weight = self.mean = self.squares = self.minimum = self.maximum = 0.0

    def note(self, value: float, weight: float) -> None:
        """Merge one value."""
        if not self.weight:
            self.minimum = self.maximum = value
        elif value == self.mean:  # as it always is for what never varies
            self.weight += weight
            return
        elif value < self.minimum:
            self.minimum = value
        elif value > self.maximum:
            self.maximum = value
        self.weight = total = self.weight + weight
        offset = value - self.mean
        self.mean = mean = self.mean + offset * (weight / total)
        self.squares += weight * offset * (value - mean)

    def take(self, values: list[float]) -> None:
        """Merge values from 0, each with a weight of 1, and empty their list."""
        if (count := len(values)) < _FEW:
            for value in values:
                self.note(value, 1.0)
        else:
            # Looking for the lowest is a fifth of the work, and needless once there has been a 0.
            lowest, highest = 0.0 if self.weight and not self.minimum else min(values), max(values)
            mean = sum(values) / count if lowest < highest else highest
            self.note(mean, count)
            self.squares += dist(values, [mean] * count) ** 2
            self.minimum, self.maximum = float(min(self.minimum, lowest)), float(max(self.maximum, highest))
        values.clear()

    @property
    def deviation(self) -> float:
        """The standard deviation."""
        return sqrt(self.squares / self.weight) if self.squares > 0.0 else 0.0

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
        """Count more values."""
        if not self.counts and len(self.values) + len(values) <= self._EXACT:
            if len(values) == 1:
                insort(self.values, values[0])
            else:
                self.values = sorted(self.values + values)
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
