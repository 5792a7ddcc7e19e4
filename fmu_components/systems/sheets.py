"""A table's cells under their headings, before anything is made of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, unknown

Cells = NDArray[Any]
"""A column: numbers or dates as NumPy's, and else texts as objects."""

_SHOWN = 5
_UNIT = re.compile(r"\s*(?:\((.*)\)|\[((?!\d+(?:,\s*\d+)*\])[^\]]*)\])$")


def split_unit(heading: str) -> tuple[str, str]:
    """`inflow [kg/s]` and `time (days)` end in a unit, but `weights[1]` does not."""
    match = _UNIT.search(heading)
    return (heading[: match.start()], (match[1] or match[2] or "").strip()) if match else (heading, "")


def plain(name: str) -> str:
    """A name without what people spell as they like."""
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass
class Sheet:
    """Columns of one length."""

    headings: list[str]
    columns: list[Cells]
    rows: NDArray[np.int64]
    """The number that the user knows each row by."""
    units: dict[int, str] = field(default_factory=dict)
    """By column, those from a row of their own."""
    has_decimal_points: bool = True
    """Whether the format says so, if the numbers do not."""
    zone: Any = None
    """The time zone to show NumPy's dates in, which then are in UTC."""

    def unit(self, column: int) -> str:
        """That of a column, if it has one."""
        unit = self.units.get(column) or split_unit(self.headings[column])[1]
        return "" if unit in ("-", "–") else unit

    def find(self, name: str) -> int:
        """The column with a heading, which may be named without its unit."""
        found = [index for index, heading in enumerate(self.headings) if heading == name]
        if not (found := found or [index for index, heading in enumerate(self.headings) if is_named(heading, name)]):
            raise unknown("column", name, self.headings)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}. Give the whole heading, or rename one")
        return found[0]

    def only(self, rows: Any) -> "Sheet":
        """Some of the rows, by any index of NumPy's."""
        return replace(self, columns=[column[rows] for column in self.columns], rows=self.rows[rows])

    def place(self, row: int, column: int) -> str:
        """How an error about a cell begins."""
        cell = self.columns[column][row]
        shown = repr(cell.strip()) if isinstance(cell, str) else f"{cell:.12g}" if isinstance(cell, float) else cell
        return f"row {self.rows[row]}, column {self.headings[column]!r}: {shown}"


def is_named(heading: str, name: str) -> bool:
    """Whether a heading is that name, with or without a unit."""
    return plain(name) in (plain(heading), plain(split_unit(heading)[0]))


def texts(cells: Sequence[str]) -> Cells:
    """A column of them."""
    return np.fromiter(cells, object, len(cells))


def listed(labels: Iterable[str]) -> str:
    """The first few different ones, for a message."""
    distinct = list(dict.fromkeys(labels))
    return ", ".join(distinct[:_SHOWN]) + (f" and {len(distinct) - _SHOWN} more" if len(distinct) > _SHOWN else "")
