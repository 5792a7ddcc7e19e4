"""The cells of a workbook, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from io import BytesIO
from typing import Any

from ..core.errors import InputError
from ..packaging.archives import MAX_UNPACKED_BYTES

MAX_SHEET_CELLS = 50_000_000
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

_CELL = re.compile(rb"""[<:]c (?:[^<>]* )?r=["']([A-Z]{1,3})(\d{1,12})["'][^<>]*(?<!/)>(?!</c>)""")
"""One of an .xlsx that has more than a format."""
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?([\s/][^<>]*|)>")
_REPEATED = re.compile(rb"""-repeated=["'](\d{1,18})""")


def read_workbook(data: bytes) -> dict[str, Any]:
    """Its sheets by their names."""
    from python_calamine import CalamineWorkbook

    try:
        if data.startswith(b"PK"):  # an .xls is no archive
            _check_size(data)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*load_merged_cells")  # either default will do
            return {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except InputError:
        raise
    except Exception as error:  # a damaged archive shows as many kinds
        raise InputError(f"this is not a readable workbook: {error}. If it is text, end its name in .csv") from None


def _check_size(data: bytes) -> None:
    """calamine takes memory for all cells up to a stray one, and ends the process if there is none."""
    with zipfile.ZipFile(BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES} bytes")
        for name in archive.namelist():
            reach = _xlsx_reach if name.startswith("xl/worksheets/") else _ods_reach if name == "content.xml" else None
            for row, column in reach(archive.read(name)) if reach else ():
                if row * column > MAX_SHEET_CELLS:
                    raise InputError(
                        f"a sheet reaches to {_letters(column)}{row}, which is over {MAX_SHEET_CELLS:,} cells. "
                        "Clear any stray ones, or save it as CSV"
                    )


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def _xlsx_reach(sheet: bytes) -> Iterator[tuple[int, int]]:
    """The last row and column with a value."""
    columns, row = set(), 0
    for cell in _CELL.finditer(sheet):
        columns.add(cell[1])
        row = max(row, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    yield row, reduce(lambda number, letter: 26 * number + letter - 64, last, 0)


def _ods_reach(content: bytes) -> Iterator[tuple[int, int]]:
    """The same for each sheet, as far as it has been read. One element may stand for many rows or cells."""
    row = column = widest = 0
    for element in _ODS_ELEMENT.finditer(content):
        kind, attributes = element.groups()
        count = int(found[1]) if b"repeated" in attributes and (found := _REPEATED.search(attributes)) else 1
        if not kind:
            row = widest = 0
        elif kind == b"-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in attributes:
                yield row, (widest := max(widest, column))


def filled_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with its number."""
    try:
        rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
    except OverflowError:
        raise InputError(f"a number in the sheet {sheet.name!r} is too large for its format, that of a time") from None
    cells = ((number, list(map(as_text, row))) for number, row in rows if row.count("") < len(row))
    return (row for row in cells if "".join(row[1]).strip())


def as_text(cell: Any) -> str:
    """A cell as a CSV file would have it."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if cell is None else str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
