"""From a CSV file, a workbook, a Modelica table or data in memory to a sheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..core.errors import InputError, at, unknown
from .dates import is_date
from .numbers import MAX_EXACT, is_number
from .sheets import Sheet, is_named, plain, split_unit, texts
from .text import read_bytes, read_text
from .workbooks import SUFFIXES, as_text, filled_rows, read_workbook

MAX_TABLE_BYTES = 1_000_000_000
MAX_TITLE_ROWS = 100
TIME_NAMES = ("time", "t", "timestamp", "datetime", "date/time", "date", "zeit", "datum")

_DELIMITERS = ",;\t| "
_MODELICA = re.compile(r"^\s*(?:double|float)\s+(\w+)\s*\(\s*(\d{1,9})\s*,\s*(\d{1,9})\s*\)", re.MULTILINE)

Row = tuple[int, list[str]]
Part = TypeVar("Part")


def read_sheet(source: Any, time: str = "", part: str | None = None, labels: Sequence[str] = ()) -> Sheet:
    """`time` is the time column's heading, if it is not a usual one. `part` names one of a file's tables.

    The columns of `labels` keep their spelling, since the articles 007 and 7 are not the same.
    """
    is_file = isinstance(source, str | PathLike)
    if is_file and Path(source).suffix.lower() in SUFFIXES:
        data = read_bytes(Path(source), MAX_TABLE_BYTES)
        with at(source):
            return _from_workbook(data, time, part)
    if is_file:
        text = read_text(Path(source), MAX_TABLE_BYTES)
        with at(source):
            return _from_text(text, time, part, labels)
    with at("input"):
        _refuse_part(part)
        return _from_memory(source, time)


def _from_text(text: str, time: str, part: str | None, labels: Sequence[str]) -> Sheet:
    if re.match(r"#1\b.*\n\s*(#.*\n\s*)*(double|float)\s", text):
        return _from_modelica(text, part)
    _refuse_part(part)
    data = text.encode()
    try:
        found = [(best, mark) for mark in _DELIMITERS if (best := _header(_rows(data, mark), time))]
        if not found:
            raise _no_header(time)
        # A title may have the word "time" in it too, but rarely has as many cells as the rows below it.
        (_, number, header), delimiter = max(found, key=lambda each: each[0][0])
        if not (sheet := _regular(data, delimiter, number, header, labels)):
            sheet = _from_rows(header, _rows(data, delimiter, after=number))
            _refuse_swallowed_rows(sheet, number, delimiter)
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}") from None
    sheet.has_decimal_points = delimiter == ","
    return sheet


def _refuse_swallowed_rows(sheet: Sheet, header_row: int, delimiter: str) -> None:
    """A remark in quotes may have several lines. But after a stray quote those are the next rows."""
    for row in np.flatnonzero(np.diff(sheet.rows, prepend=header_row) > 1):
        for heading, cell in zip(sheet.headings, (column[row] for column in sheet.columns)):
            later = re.split(f"[\n{delimiter}]", cell.partition("\n")[2])
            if cell.count(delimiter) >= len(sheet.columns) - 1 and any(is_number(c) or is_date(c) for c in later):
                start = sheet.rows[row] - cell.removesuffix("\n").count("\n")
                raise InputError(
                    f"row {start}, column {heading!r}: a quote is not closed, and takes in the rows below. Remove it"
                )


def _refuse_part(part: str | None) -> None:
    if part is not None:
        raise InputError(f"sheet = {part!r}: only a workbook or a Modelica file has several tables")


def _no_header(time: str) -> InputError:
    wanted = f"the column {time!r}" if time else "a column named time, or one of dates"
    return InputError(
        f"no header row found in the first {MAX_TITLE_ROWS} rows. It needs {wanted}. "
        "Name any other time column, as in --column Week=time"
    )


def _lines(data: bytes) -> TextIOWrapper:
    return TextIOWrapper(BytesIO(data), encoding="utf-8")  # a StringIO would take four times the memory


def _rows(data: bytes, delimiter: str, after: int = 0) -> Iterator[Row]:
    reader = csv.reader(_lines(data), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader if reader.line_num > after and "".join(cells).strip())


def _header(rows: Iterable[Row], time: str) -> tuple[int, int, list[str]] | None:
    """The row of headings that is best borne out by the rows below it: how well, its number and its cells."""
    top: list[Row] = []
    with suppress(csv.Error):  # with the wrong delimiter, a quote may never end
        top += islice(rows, MAX_TITLE_ROWS + 3)
    best = None
    for index, (number, cells) in enumerate(top[:MAX_TITLE_ROWS]):
        names = [" ".join(cell.split()) for cell in cells]
        below = [cells for _, cells in top[index + 1 : index + 3]]
        times = [
            i for i, name in enumerate(names) if any(is_named(name, each) for each in ([time] if time else TIME_NAMES))
        ]
        dates = [i for i in range(len(names)) if _begins_with_date(cells[i] for cells in below if i < len(cells))]
        is_plausible = dates and sum(map(bool, names)) > 1 and not (time or any(map(is_number, names)))
        if not (times or is_plausible) or any(map(is_date, names)):
            continue
        cell_below = [cells[i] for cells in below for i in times or dates if i < len(cells)]
        has_times = any(is_number(cell) or is_date(cell) for cell in cell_below)
        has_numbers = any(is_number(cell) for cells in below for cell in cells)
        fits = all(len(cells) == len(names) for cells in below)
        score = 8 * (has_times and has_numbers) + 4 * bool(times) + 2 * (not any(map(is_number, names))) + fits
        if not best or score > best[0]:
            best = (score, number, names)
    return best


def _begins_with_date(cells: Iterable[str]) -> bool:
    """A row of units may come first."""
    return is_date(next((cell for cell in cells if split_unit(cell.strip())[0] not in ("", "-")), ""))


def _regular(data: bytes, delimiter: str, header_row: int, header: list[str], labels: Sequence[str]) -> Sheet | None:
    """NumPy reads full rows with no quotes many times faster than `_from_rows`."""
    if not all(header) or b'"' in data.split(b"\n", header_row)[-1]:
        return None
    top = _from_rows(header, islice(_rows(data, delimiter, after=header_row), 2))  # for any row of units
    rows = np.arange(top.rows[0], data.rstrip().count(b"\n") + 2)
    layout: dict[str, Any] = {"delimiter": delimiter, "skiprows": top.rows[0] - 1, "comments": None}

    def cells(kind: type) -> Any:
        with suppress(ValueError):
            found = np.loadtxt(_lines(data), kind, ndmin=2, **layout)
            return found.T if found.shape == (len(rows), len(header)) else None

    # Between other delimiters, 1.200 may be 1200.
    if delimiter == "," and (numbers := cells(float)) is not None and not (np.abs(numbers) >= MAX_EXACT).any():
        columns = list(numbers)
        for index, heading in enumerate(header):
            if any(is_named(heading, label) for label in labels):
                columns[index] = np.loadtxt(_lines(data), object, usecols=index, ndmin=1, **layout)
        return replace(top, columns=columns, rows=rows)
    if (words := cells(object)) is not None and all(map(str.strip, words[0])):  # or a row may be blank
        return replace(top, columns=list(words), rows=rows)
    return None


def _from_rows(header: list[str], rows: Iterator[Row]) -> Sheet:
    named = [index for index, name in enumerate(header) if name]
    is_full, units = len(named) == len(header), {}
    first = next(rows, None)
    if first and not any(is_number(cell) or is_date(cell) for cell in first[1]):
        cells = [cell.strip() for cell in _named_cells(*first, header)]
        units = _units_below([header[index] for index in named], cells)
        first = next(rows, None)
    if not first:
        raise InputError("there are no rows below the header")
    numbers, flat = [], []  # one list for all cells, which spares the garbage collector millions
    for number, cells in chain([first], rows):
        numbers.append(number)
        flat += cells if is_full and len(cells) == len(header) else _named_cells(number, cells, header)
    columns = list(texts(flat).reshape(-1, len(named)).T)
    return Sheet([header[index] for index in named], columns, np.array(numbers), units)


def _units_below(headings: list[str], cells: list[str]) -> dict[int, str]:
    """A dash in the row of units leaves the heading's own."""
    units = {index: split_unit(cell)[1] or cell for index, cell in enumerate(cells)}
    units = {index: unit for index, unit in units.items() if unit not in ("", "-", "–")}
    for index, unit in units.items():
        if split_unit(headings[index])[1] not in ("", "-", unit):
            raise InputError(f"column {headings[index]!r} has the unit {unit} below it. Remove one of the two")
    return units


def _named_cells(number: int, cells: list[str], header: list[str]) -> list[str]:
    for index, cell in enumerate(cells):
        is_index = index == 0  # pandas writes its index with no heading
        if cell.strip() and not is_index and not "".join(header[index : index + 1]):
            raise InputError(
                f"row {number}, column {index + 1}: {cell!r} has no heading. "
                "Name the column or remove it; with decimal commas, separate columns by semicolons"
            )
    return [cells[index] if index < len(cells) else "" for index, name in enumerate(header) if name]


def _chosen(parts: Mapping[str, Part], name: str | None, is_table: Callable[[Part], object] = bool) -> str:
    if name is not None:
        if name not in parts:
            raise unknown("sheet", name, parts)
        return name
    tables = [name for name, part in parts.items() if is_table(part)]
    if len(tables) > 1:
        raise InputError(f"it has the tables {', '.join(tables)}. Choose one, as in --sheet {tables[0]!r}")
    return next(chain(tables, parts), "")


def _from_workbook(data: bytes, time: str, part: str | None) -> Sheet:
    sheets = read_workbook(data)
    name = _chosen(sheets, part, lambda sheet: len(sheets) == 1 or _header(filled_rows(sheet), time))
    filled = list(filled_rows(sheets[name])) if name else []
    if not (header := _header(filled, time)):
        raise _no_header(time)
    return _from_rows(header[2], (row for row in filled if row[0] > header[1]))


def _from_modelica(text: str, part: str | None) -> Sheet:
    """Its columns have numbers for headings. A single one after the time goes by the table's name."""
    pieces = _MODELICA.split(re.sub("#.*", "", text))[1:]
    tables = {name: rest for name, *rest in zip(*(pieces[index::4] for index in range(4)))}
    if not (name := _chosen(tables, part)):
        raise InputError("no table found. Each begins with a line such as double orders(10,2)")
    length, width, cells = int(tables[name][0]), int(tables[name][1]), re.findall(r"[^\s,;]+", tables[name][2])
    if len(cells) != length * width or not cells:
        raise InputError(f"{name}({length},{width}) has {len(cells)} numbers, and not {length * width or 'a row'}")
    headings = ["time", *([name] if width == 2 else map(str, range(2, width + 1)))]
    return Sheet(headings, list(texts(cells).reshape(length, width).T), np.arange(1, length + 1))


def _from_memory(source: Any, time: str) -> Sheet:
    if hasattr(source, "to_frame"):
        source = source.to_frame()
    if names := getattr(getattr(source, "dtype", None), "names", None):
        source = {name: source[name] for name in names}
    if not hasattr(source, "items"):
        raise InputError("use a file, a DataFrame, a Series, a dict of columns or a structured array")
    named = [(str(name), column) for name, column in source.items()]
    index = getattr(source, "index", None)
    has_time = any(is_named(name, each) for name, _ in named for each in ([time] if time else TIME_NAMES))
    if index is not None and not has_time and (index.name or type(index).__name__ != "RangeIndex"):
        is_told = index.name and (time or plain(split_unit(str(index.name))[0]) in TIME_NAMES)
        named.insert(0, (str(index.name) if is_told else "time", index))
    columns = [_as_cells(column) for _, column in named]
    lengths: Sequence[int] = [len(column) if column.ndim == 1 else 0 for column in columns] or [0]
    if not 0 < min(lengths) == max(lengths):
        raise InputError("each column needs a list of values, and all of the same length")
    zone = next((zone for _, column in named if (zone := getattr(getattr(column, "dtype", None), "tz", None))), None)
    return Sheet([name for name, _ in named], columns, np.arange(1, lengths[0] + 1), zone=zone)


def _as_cells(column: Any) -> Any:
    kind = getattr(getattr(column, "dtype", None), "kind", "")
    cells = np.asarray(column, dtype="datetime64[ns]" if kind == "M" else None)
    if cells.dtype.kind in "bf" or (cells.dtype.kind in "iu" and not (np.abs(cells.astype(float)) >= MAX_EXACT).any()):
        return cells.astype(float)
    return cells if cells.dtype.kind in "Mm" or cells.ndim != 1 else texts(list(map(as_text, cells.tolist())))
