"""What becomes of the rows of a run. An observer gets them in chunks, as floats with time in the first column."""

from collections.abc import Callable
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


class Verbatim:
    """An observer that gets Python's own numbers where a float could not hold all the digits of an integer."""

    def __call__(self, rows: Rows) -> None:
        raise NotImplementedError


def _dtype(variable: Variable) -> Any:
    is_unsigned = variable.type == "Integer" and variable.limits and variable.limits[1] > np.iinfo(np.int64).max
    return np.uint64 if is_unsigned else _DTYPES[variable.type]


def _fields(plan: Plan) -> list[tuple[str, Any]]:
    date = [("date_" if "date" in plan.names else "date", "datetime64[us]")] if plan.calendar else []
    return [("time", np.float64), *date, *zip(plan.names, map(_dtype, map(plan.variable, plan.columns)))]


class Collector(Verbatim):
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


class CsvWriter(Verbatim):
    """Begins with the first rows, so that a run that does not start writes nothing."""

    def __init__(self, output: Output, plan: Plan) -> None:
        self.output, self.calendar = output, plan.calendar
        self.header = csv_lines([[as_cell(name) for name, _ in _fields(plan)]])
        variables = map(plan.variable, plan.columns)
        self.types = [np.float64, *(np.int64 if each.type == "Boolean" else _dtype(each) for each in variables)]

    def __call__(self, rows: Rows) -> None:
        if set(self.types) != {np.float64} or not np.isfinite(rows).all():
            columns = [_cells(column.astype(kind)) for column, kind in zip(rows.T, self.types)]
            lines = b"\n".join(map(b",".join, zip(*columns)))
        else:
            text = np.frombuffer(bytearray(_as_json(rows.ravel())), np.uint8)[1:-1]
            width = rows.shape[1]
            text[np.flatnonzero(text == ord(","))[width - 1 :: width]] = ord("\n")
            lines = text.tobytes()
        if self.calendar:
            dates = self.calendar.texts(rows[:, 0].astype(float))
            pieces = (line.partition(b",") for line in lines.split(b"\n"))
            lines = b"\n".join(b"%b,%b%b%b" % (time, day.encode(), *rest) for (time, *rest), day in zip(pieces, dates))
        self.output.write(self.header + lines + b"\n")
        self.header = b""


def _as_json(numbers: NDArray[Any]) -> bytes:
    """With the shortest digits that read back the same, as `repr` gives them, but ten times as fast."""
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)


def _cells(column: NDArray[Any]) -> list[bytes]:
    if np.isfinite(column).all():
        return _as_json(column)[1:-1].split(b",")
    return [repr(value).encode() for value in column.tolist()]
