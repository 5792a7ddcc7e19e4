"""Numbers as people write them: with either decimal mark, and with thousands separators."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from ..core.variables import Variable
from .sheets import Sheet

MAX_EXACT = 2**53
"""From here on, a float cannot hold every whole number."""

_WORDS = {"true": "1", "false": "0"}
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{group} '’\xa0\u202f])\d{{3}}(\2\d{{3}})*|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
"""What a number looks like with each decimal mark."""
_STRAY = {mark: re.compile(rf"[^\d{mark}eE+-]") for mark in _NUMBERS}


def is_number(cell: str) -> bool:
    """Whether a cell is one, with either decimal mark."""
    return any(_number(cell, mark) is not None for mark in _NUMBERS)


def has_numbers(sheet: Sheet, column: int) -> bool:
    """Whether any cell of a column is one."""
    cells = sheet.columns[column]
    return cells.dtype.kind == "f" or (
        cells.dtype == object and (is_number(cells[0]) or any(map(is_number, set(cells))))
    )


def numbers(sheet: Sheet, column: int) -> NDArray[np.float64]:
    """A column in which every cell has to be a finite number."""
    cells = sheet.columns[column]
    if cells.dtype.kind in "Mm":
        raise InputError(f"{sheet.place(0, column)} is not a number")
    values = _parsed(sheet, column) if cells.dtype == object else np.ascontiguousarray(cells)
    for (row,) in np.argwhere(~np.isfinite(values))[:1]:
        raise InputError(f"{sheet.place(row, column)} is not a finite number")
    return values


def is_long(variable: Variable) -> bool:
    """Whether it is an integer that may have more digits than a float."""
    return variable.type == "Integer" and bool(variable.limits and variable.limits[1] > MAX_EXACT)


def long_integers(sheet: Sheet, column: int) -> list[int]:
    """A column of whole numbers, with all their digits. The readers leave such cells as text."""
    mark, _ = _decimal_mark(sheet, column)
    return [int(Decimal(_bare(str(cell), mark))) for cell in sheet.columns[column]]


def _parsed(sheet: Sheet, column: int) -> NDArray[np.float64]:
    cells = sheet.columns[column].tolist()
    text = "\n".join(cells)
    mark, decisive = _decimal_mark(sheet, column) if "." in text or "," in text else (".", "")
    if text.encode(errors="replace").translate(None, f"0123456789{mark}eE+-".encode()) == b"\n" * (len(cells) - 1):
        with suppress(ValueError):  # the careful way below says what is wrong
            return np.fromiter(map(float, text.replace(",", ".").split("\n") if mark == "," else cells), float)
    values = [_number(cell, mark) for cell in cells]
    if None in values:
        row = values.index(None)
        raise InputError(f"{sheet.place(row, column)} {_fault(cells[row], decisive)}")
    return np.array(values)


def _decimal_mark(sheet: Sheet, column: int) -> tuple[str, str]:
    """That of a column, with the cell that shows it. If none does, the other columns may."""
    if own := _first_clear(sheet, column):
        return own
    unclear = next((row for row, cell in enumerate(sheet.columns[column]) if len(_readings(cell)) > 1), None)
    if unclear is None or (sheet.has_decimal_points and not any("," in cell for cell in sheet.columns[column])):
        return ".", ""
    others = dict(filter(None, (_first_clear(sheet, other) for other in range(len(sheet.columns)))))
    if len(others) != 1:
        raise InputError(
            f"{sheet.place(unclear, column)} may have a decimal mark or a thousands separator. "
            "Remove the separator, or add a decimal place"
        )
    return others.popitem()


def _first_clear(sheet: Sheet, column: int) -> tuple[str, str] | None:
    cells: Iterable[str] = sheet.columns[column] if sheet.columns[column].dtype == object else ()
    for row, cell in enumerate(cells):
        if "." in cell or "," in cell:
            marks = [mark for mark in _NUMBERS if _number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0], sheet.place(row, column)
    return None


def _readings(cell: str) -> set[float | None]:
    return {_number(cell, mark) for mark in _NUMBERS}


def _number(cell: str, mark: str) -> float | None:
    try:
        return float(_bare(cell, mark))
    except ValueError:
        return None


def _bare(cell: str, mark: str) -> str:
    """A number as Python spells it, or else nothing."""
    cell = cell.strip().replace("−", "-")
    cell = _WORDS.get(cell.lower(), cell)
    if cell.endswith("-"):  # as SAP writes a negative number
        cell = f"-{cell[:-1]}"
    return _STRAY[mark].sub("", cell).replace(",", ".") if _NUMBERS[mark].fullmatch(cell) else ""


def _fault(cell: str, decisive: str) -> str:
    if not cell.strip():
        return "is empty. Fill it in, or remove the row"
    if is_number(cell):
        return f"has another decimal mark than {decisive}. Use one throughout"
    return "is not a number"
