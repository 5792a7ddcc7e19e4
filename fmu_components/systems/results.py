"""What becomes of the rows of a run. An observer gets them in chunks, as floats with time in the first column."""

from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from .outputs import Output, as_cell, csv_lines
from .plan import Plan

Rows = NDArray[np.float64]
Observer = Callable[[Rows], object]

_DTYPES = {"Real": np.float64, "Integer": np.int64, "Boolean": np.bool_}


def _fields(plan: Plan) -> list[tuple[str, Any]]:
    date = [("date_" if "date" in plan.names else "date", "datetime64[us]")] if plan.calendar else []
    return [("time", np.float64), *date, *zip(plan.names, (_DTYPES[plan.variable(p).type] for p in plan.columns))]


def structured(rows: Rows, plan: Plan) -> NDArray[Any]:
    result = np.empty(len(rows), _fields(plan))
    dates = [plan.calendar.moments(rows[:, 0])] if plan.calendar else []
    for name, column in zip(result.dtype.names or (), [rows[:, 0], *dates, *rows.T[1:]]):
        result[name] = column
    return result


class CsvWriter:
    """Begins with the first rows, so that a run that does not start writes nothing."""

    def __init__(self, output: Output, plan: Plan) -> None:
        self.output, self.calendar = output, plan.calendar
        self.header = csv_lines([[as_cell(name) for name, _ in _fields(plan)]])
        self.types = [float, *(float if plan.variable(port).type == "Real" else int for port in plan.columns)]

    def __call__(self, rows: Rows) -> None:
        if self.calendar or int in self.types or not np.isfinite(rows).all():
            columns = [_cells(column.astype(kind)) for column, kind in zip(rows.T, self.types)]
            if self.calendar:
                columns.insert(1, [text.encode() for text in self.calendar.texts(rows[:, 0])])
            lines = b"\n".join(map(b",".join, zip(*columns)))
        else:
            lines = _as_json(rows)[2:-2].replace(b"],[", b"\n")
        self.output.write(self.header + lines + b"\n")
        self.header = b""


def _as_json(numbers: NDArray[Any]) -> bytes:
    """With the shortest digits that read back the same, as `repr` gives them, but ten times as fast."""
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)


def _cells(column: NDArray[Any]) -> list[bytes]:
    if np.isfinite(column).all():
        return _as_json(column)[1:-1].split(b",")
    return [repr(value).encode() for value in column.tolist()]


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
