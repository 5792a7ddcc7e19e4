"""A table with a row for each article and time, as one series for each article."""

import logging
import re
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError

log = logging.getLogger("fmu_components")

MAX_CELLS = 50_000_000

Numbers = NDArray[np.float64]
Indices = NDArray[np.int64]


def lanes_of(cells: list[str]) -> tuple[list[str], Indices]:
    """The labels in a column, and the lane of each row. They are sorted, so that the order of the rows is free."""
    labels = sorted(set(cells), key=_naturally)
    spellings: dict[str, str] = {}
    twins = [(first, label) for label in labels if (first := spellings.setdefault(_loosely(label), label)) != label]
    for twin in twins[:1]:  # codes may well differ by no more than that
        log.warning("%r and %r each get a lane. If they are the same, spell them alike", *twin)
    lanes = {label: lane for lane, label in enumerate(labels)}
    return labels, np.fromiter(map(lanes.__getitem__, cells), np.int64, len(cells))


def _loosely(label: str) -> str:
    return "".join(normalize("NFKC", label).casefold().split()).strip(".\0")


def _naturally(label: str) -> tuple[list[str], str]:
    """A2 comes before A10."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", label.casefold())], label


class Spread:
    """Puts all lanes on common `times`. Each lane has the values that it would have with its own rows alone.

    The rows of each lane have to be in order of time.
    """

    def __init__(self, times: Numbers, lanes: Indices, *, interpolate: bool) -> None:
        self._order = order = np.argsort(lanes, kind="stable")
        self._times, lanes = times[order], lanes[order]
        distinct, slots = np.unique(self._times, return_inverse=True)
        is_first = np.append(True, lanes[1:] != lanes[:-1])
        is_repeat = ~is_first & np.append(False, slots[1:] == slots[:-1])
        self._slots, self._firsts = slots, np.flatnonzero(is_first)
        self.begins: list[float] = self._times[self._firsts].tolist()
        """The time of each lane's first row."""
        self._next = np.where(np.append(is_first[1:], True), 0, 1) + np.arange(len(lanes))
        # Lines need a second row where any lane jumps, as one does that begins late.
        self._copies = copies = np.ones(len(distinct), np.int64)
        copies[slots[is_repeat | (is_first & (slots > 0))]] += interpolate
        self.times: Numbers = np.repeat(distinct, copies)
        if len(self.times) * len(self._firsts) > MAX_CELLS:
            raise InputError(
                f"{len(self._firsts):,} lanes at {len(self.times):,} different times are over {MAX_CELLS:,} values. "
                "Round the times, or take fewer lanes"
            )
        is_arrival = ~is_repeat & ~is_first  # a line ends there, before any jump
        self._rows = np.full((len(self._firsts), len(self.times)), -1, np.int32)
        """For each lane and time, its last row so far."""
        places = np.cumsum(copies)[slots] - np.where(is_arrival, copies[slots], 1)
        np.maximum.at(self._rows, (lanes, places), np.arange(len(lanes)))
        np.maximum.accumulate(self._rows, axis=1, out=self._rows)

    def series(self, cells: Numbers, starts: list[Any], *, is_linear: bool) -> Numbers:
        """A row of values for each lane. Before its first row in the table, a lane has its start value."""
        cells, times, rows = cells[self._order], self._times, self._rows
        values = cells[rows]
        if is_linear:
            spans = times[self._next] - times
            slopes = np.divide(cells[self._next] - cells, spans, out=np.zeros(len(cells)), where=spans > 0)
            values += slopes[rows] * (self.times - times[rows])
        return np.where(rows < 0, np.array(starts, cells.dtype)[:, None], values)

    def common(self, cells: Numbers) -> Numbers | None:
        """The one value of all lanes at each time, if they agree."""
        values = np.zeros(len(self._copies), cells.dtype)
        values[self._slots] = cells = cells[self._order]
        return np.repeat(values, self._copies) if (values[self._slots] == cells).all() else None

    def constants(self, cells: Numbers) -> list[float] | None:
        """Each lane's value, if it is the same in all of its rows."""
        cells = cells[self._order]
        return cells[self._firsts].tolist() if (cells[self._next] == cells).all() else None
