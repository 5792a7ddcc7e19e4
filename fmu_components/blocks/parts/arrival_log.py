"""A log of arrivals, as a source holds it: a line of names, of which the first is `time`, and lines of numbers."""

from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from math import isfinite
from typing import NamedTuple

from ...slave import InputError
from .records import RESERVED


class ArrivalLog(NamedTuple):
    """The times of the arrivals, and a column for each attribute."""

    names: list[str]
    """Those of the attributes."""
    times: list[float]
    columns: list[list[float]]

    def since(self, start: float) -> "ArrivalLog":
        """The rows from a time on, with their times counted from there."""
        first = bisect_left(self.times, start)
        return ArrivalLog(self.names, [time - start for time in self.times[first:]], [c[first:] for c in self.columns])


def attribute_names(text: str) -> list[str]:
    """Those in the first line."""
    time, *names = text.partition("\n")[0].split(",")
    if text and (time != "time" or not all(name.isidentifier() and name not in RESERVED for name in names)):
        raise InputError(f"arrivalLog = {text[:60]!r}: name a CSV file with a column time, and one for each attribute")
    return names


@lru_cache(maxsize=4)  # each restore asks again
def parse_log(text: str) -> ArrivalLog:
    """The log in a text, checked."""
    names = attribute_names(text)
    width, body = 1 + len(names), text.strip().partition("\n")[2]
    try:
        cells = list(map(float, body.replace("\n", ",").split(","))) if body else []
    except ValueError as error:
        raise InputError(f"arrivalLog: {error}") from None
    times, *columns = (cells[index::width] for index in range(width))
    if len(cells) != width * len(body.splitlines()) or not all(map(isfinite, cells)):
        raise InputError(f"arrivalLog: each row needs {width} finite numbers")
    if any(later < earlier for earlier, later in pairwise(times)):
        raise InputError("arrivalLog: the rows have to be in order of time")
    return ArrivalLog(names, times, columns)
