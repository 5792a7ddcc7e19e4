"""What becomes of the rows of a run. An observer gets them in chunks, as floats with time in the first column."""

import csv
from collections.abc import Callable
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from .plan import Plan

Rows = NDArray[np.float64]
Observer = Callable[[Rows], object]

_DTYPES = {"Real": np.float64, "Integer": np.int64, "Boolean": np.bool_}


def row_type(plan: Plan) -> np.dtype[Any]:
    return np.dtype([("time", np.float64), *zip(plan.names, (_DTYPES[plan.variable(p).type] for p in plan.columns))])


def structured(rows: Rows, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(rows).view([(name, float) for name in dtype.names or ()])[:, 0].astype(dtype)


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


class CsvWriter:
    """Opens its file with the first rows, so that a run that does not start leaves an older result alone."""

    def __init__(self, opener: Callable[[], TextIO], dtype: np.dtype[Any]) -> None:
        self.opener, self.dtype = opener, dtype
        self.file: TextIO | None = None
        names = dtype.names or ()
        self.line = ",".join("%r" if dtype[name].kind == "f" else "%d" for name in names) + "\n"

    def __call__(self, rows: Rows) -> None:
        if self.file is None:
            self.file = self.opener()
            csv.writer(self.file, lineterminator="\n").writerow(map(as_cell, self.dtype.names or ()))
        self.file.write((self.line * len(rows)) % tuple(rows.ravel().tolist()))
        self.file.flush()


class Envelope:
    """Keeps at most about `limit` rows for drawing. Beyond that, each run of rows is cut to its lows and highs."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.group = 2
        self.kept: list[Rows] = []
        self.pending: list[Rows] = []

    @property
    def is_thinned(self) -> bool:
        return self.group > 2

    def __call__(self, rows: Rows) -> None:
        done, rest = _thinned(np.concatenate([*self.pending, rows]), self.group)
        self.kept.append(done)
        self.pending = [rest]
        if sum(map(len, self.kept)) > self.limit:
            self.kept = [np.concatenate(_thinned(np.concatenate(self.kept), 4))]
            self.group *= 2

    def rows(self) -> Rows:
        return np.concatenate([*self.kept, *self.pending])


def _thinned(rows: Rows, group: int) -> tuple[Rows, Rows]:
    """Two rows for each `group`, with every column's extremes in their order; and the rows left over."""
    whole = len(rows) // group * group
    groups = rows[:whole].reshape(-1, group, rows.shape[1])
    if group == 2 or not whole:
        return rows[:whole], rows[whole:]
    extremes = np.sort(np.stack([groups.argmin(axis=1), groups.argmax(axis=1)], axis=1), axis=1)
    return np.take_along_axis(groups, extremes, axis=1).reshape(-1, rows.shape[1]), rows[whole:]


class LastRow:
    row: Rows

    def __call__(self, rows: Rows) -> None:
        self.row = rows[-1].copy()
