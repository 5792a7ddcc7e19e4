"""What becomes of the rows of a run. An observer gets them in chunks, as floats with time in the first column."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ..core.variables import Variable
from .outputs import Output, as_cell, csv_lines
from .plan import Plan

Rows = NDArray[np.float64]
Observer = Callable[[Rows], object]

_DTYPES = {"Real": np.float64, "Integer": np.int64, "Boolean": np.bool_}


def _dtype(variable: Variable) -> Any:
    is_unsigned = variable.type == "Integer" and variable.limits and variable.limits[1] > np.iinfo(np.int64).max
    return np.uint64 if is_unsigned else _DTYPES[variable.type]


def _fields(plan: Plan) -> list[tuple[str, Any]]:
    date = [("date_" if "date" in plan.names else "date", "datetime64[us]")] if plan.calendar else []
    return [("time", np.float64), *date, *zip(plan.names, map(_dtype, map(plan.variable, plan.columns)))]


class Collector:
    """Keeps all rows."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.chunks = plan, [np.empty((0, 1 + len(plan.columns)))]

    def __call__(self, rows: Rows) -> None:
        self.chunks.append(rows)

    def structured(self) -> NDArray[Any]:
        rows, calendar = np.concatenate(self.chunks), self.plan.calendar
        result, times = np.empty(len(rows), _fields(self.plan)), rows[:, 0].astype(float)
        dates = [calendar.moments(times)] if calendar else []
        for name, column in zip(result.dtype.names or (), [times, *dates, *rows.T[1:]]):
            result[name] = column
        return result


class CsvWriter:
    """Begins with the first rows, so that a run that does not start writes nothing."""

    def __init__(self, output: Output, plan: Plan) -> None:
        self.output, self.calendar = output, plan.calendar
        self.header = csv_lines([[as_cell(name) for name, _ in _fields(plan)]])
        types = (np.int64 if each.type == "Boolean" else _dtype(each) for each in map(plan.variable, plan.columns))
        columns = list(enumerate([np.float64, *types]))[1 if plan.calendar else 0 :]  # a date follows the time
        self.groups = [(kind, [index for index, _ in run]) for kind, run in groupby(columns, itemgetter(1))]
        """Neighbouring columns of one type, which are written together."""

    def __call__(self, rows: Rows) -> None:
        groups = [
            _lines(rows[:, columns[0] : columns[-1] + 1].astype(kind, copy=False)) for kind, columns in self.groups
        ]
        if self.calendar:
            times = rows[:, :1].astype(float)
            groups[:0] = _lines(times), "\n".join(self.calendar.texts(times[:, 0])).encode()
        cells = zip(*(group.split(b"\n") for group in groups)) if len(groups) > 1 else [groups]
        self.output.write(self.header + b"\n".join(map(b",".join, cells)) + b"\n")
        self.header = b""


def _lines(numbers: NDArray[Any]) -> bytes:
    """With the shortest digits that read back the same. orjson gives those of `repr`, but ten times as fast."""
    if not np.isfinite(numbers).all():
        return "\n".join(",".join(map(repr, row)) for row in numbers.tolist()).encode()
    text = np.frombuffer(bytearray(orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)), np.uint8)[1:-1]
    width = numbers.shape[1]
    text[np.flatnonzero(text == ord(","))[width - 1 :: width]] = ord("\n")
    return text.tobytes()
