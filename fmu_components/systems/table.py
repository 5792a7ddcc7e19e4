"""Input tables, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, at
from .text import read_text

MAX_TABLE_BYTES = 100_000_000
MAX_TITLE_ROWS = 100

_DELIMITERS = ",;\t| "
_WORDS = {"true": "1", "false": "0"}
_UNIT = re.compile(r"\s*(\(.*\)|\[[^\]\d][^\]]*\]|\[1/[^\]]*\])$")
_NUMBERS = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
"""What a number looks like with each decimal mark."""

Row = tuple[int, list[str]]


@dataclass
class Table:
    times: NDArray[np.float64]
    names: list[str]
    values: NDArray[np.float64]
    """One row for each time, and one column for each name."""
    rows: list[int] | range
    """The number that the user knows each row by."""
    remarks: dict[str, str] = field(default_factory=dict)
    """The columns without a single number, each with what is wrong with it if it was meant as an input."""


def without_unit(heading: str) -> str:
    """`inflow [kg/s]` and `time (days)` lose their ends, but `weights[1]` does not."""
    return _UNIT.sub("", heading)


def read_table(source: Any) -> Table:
    """A table from a CSV file or a structured array."""
    if isinstance(source, str | Path):
        text = read_text(Path(source), MAX_TABLE_BYTES)
        with at(source):
            return parse_table(text)
    names = list(getattr(getattr(source, "dtype", None), "names", None) or ())
    with at("input"):
        if not any(map(_is_time, names)):
            raise InputError("use a CSV file, or a structured array with a time field")
        return _table(names, np.column_stack([source[name] for name in names]).astype(float), range(1, len(source) + 1))


def parse_table(text: str) -> Table:
    try:
        delimiter, header_row, header = _find_header(text)
        if delimiter == "," and (clean := _clean_table(text, header_row, header)):
            return clean
        rows = [row for row in _rows(text, delimiter) if row[0] > header_row]
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}") from None
    named = [index for index, name in enumerate(header) if name]
    if len(named) < len(header) or any(len(cells) != len(header) for _, cells in rows):
        rows = [(number, _named_cells(number, cells, header)) for number, cells in rows]
    names = [header[index] for index in named]
    if not rows:
        raise InputError("there are no rows below the header")
    first_row, first_cells = rows[0]
    remarks = {
        name: f"row {first_row}: {first_cells[index].strip()!r} {_fault(first_cells[index], '')}"
        for index, name in enumerate(names)
        if not _is_time(name) and all(_number(cells[index], mark) is None for _, cells in rows for mark in _NUMBERS)
    }
    if remarks:
        rows = [(number, [cell for name, cell in zip(names, cells) if name not in remarks]) for number, cells in rows]
        names = [name for name in names if name not in remarks]
    table = _table(names, _numbers(rows, names, delimiter), [number for number, _ in rows])
    return replace(table, remarks=remarks)


def _clean_table(text: str, header_row: int, header: list[str]) -> Table | None:
    """NumPy reads a file of nothing but numbers many times faster than the reading below."""
    rows = range(header_row + 1, text.rstrip().count("\n") + 2)
    try:
        cells = np.loadtxt(StringIO(text), delimiter=",", skiprows=header_row, ndmin=2, comments=None) if rows else None
    except ValueError:
        return None
    is_whole = cells is not None and cells.shape == (len(rows), len(header)) and all(header)
    return _table(header, np.asarray(cells), rows) if is_whole else None


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if "".join(cells).strip())


def _is_time(name: str) -> bool:
    return without_unit(name).lower() in ("time", "t")


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The first row with a column named time and another, and the delimiter by which it has them."""
    for delimiter in _DELIMITERS:
        for number, cells in islice(_rows(text[:1_000_000], delimiter), MAX_TITLE_ROWS):
            names = [cell.strip() for cell in cells]
            if any(map(_is_time, names)) and sum(map(bool, names)) > 1:
                return delimiter, number, names
    raise InputError("no header row found. It needs a column named time, and one for each input")


def _named_cells(number: int, cells: list[str], header: list[str]) -> list[str]:
    for index, cell in enumerate(cells):
        if cell.strip() and not "".join(header[index : index + 1]):
            raise InputError(
                f"row {number}, column {index + 1}: {cell!r} has no heading. "
                "Name the column or remove it; with decimal commas, separate columns by semicolons"
            )
    return [cells[index] if index < len(cells) else "" for index, name in enumerate(header) if name]


def _numbers(rows: list[Row], names: list[str], delimiter: str) -> NDArray[np.float64]:
    # Each cell is read with both decimal marks. The whole file has to agree on one.
    readings: dict[str, list[float]] = {mark: [] for mark in _NUMBERS}
    unclear = decisive = ""
    for number, cells in rows:
        for name, cell in zip(names, cells):
            values = {mark: value for mark in readings if (value := _number(cell, mark)) is not None}
            if len(set(values.values())) != 1 or len(values) < len(readings):
                place = f"row {number}, column {name!r}: {cell.strip()!r}"
                if not values:
                    raise InputError(f"{place} {_fault(cell, decisive)}")
                if len(values) < len(readings):
                    readings, decisive = {mark: readings[mark] for mark in values}, place
                else:
                    unclear = unclear or place
            for mark, value in values.items():
                readings[mark].append(value)
    is_plain_csv = delimiter == "," and not any("," in cell for _, cells in rows for cell in cells)
    if unclear and len(readings) > 1 and not is_plain_csv:
        raise InputError(
            f"{unclear} may have a decimal mark or a thousands separator. Remove the separator, or add a decimal place"
        )
    return np.array(next(iter(readings.values()))).reshape(len(rows), len(names))


def _number(cell: str, mark: str) -> float | None:
    cell = cell.strip().replace("−", "-")
    cell = _WORDS.get(cell.lower(), cell)
    if not _NUMBERS[mark].fullmatch(cell):
        return None
    try:
        return float(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(",", "."))
    except ValueError:
        return None


def _fault(cell: str, decisive: str) -> str:
    if not cell.strip():
        return "is empty. Fill it in, or remove the row"
    if any(_number(cell, mark) is not None for mark in _NUMBERS):
        return f"has another decimal mark than {decisive}. Use one throughout"
    if re.search(r"\d[-/.:]\d+[-/.:]\d|\d:\d\d", cell):
        return "looks like a date or a time of day. Use a number, such as days or seconds since the start"
    return "is not a number"


def _table(names: list[str], cells: NDArray[np.float64], rows: list[int] | range) -> Table:
    for row, column in np.argwhere(~np.isfinite(cells))[:1]:
        raise InputError(f"row {rows[row]}, column {names[column]!r}: {cells[row, column]} is not a finite number")
    time = next(index for index, name in enumerate(names) if _is_time(name))
    times = cells[:, time]
    for (row,) in np.argwhere(times[1:] < times[:-1])[:1]:
        raise InputError(
            f"row {rows[row + 1]}, column {names[time]!r}: "
            f"{times[row + 1]:g} comes after {times[row]:g}. Sort the rows by time"
        )
    return Table(times, names[:time] + names[time + 1 :], np.delete(cells, time, axis=1), rows)
