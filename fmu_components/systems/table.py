"""A user's table: its rows, its time column, and what its other columns are meant for."""

import logging
import re
from collections.abc import Mapping
from datetime import timezone, tzinfo
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, at
from ..slave.lane_values import MAX_WIDTH
from .date_codes import DATE, coded_dates
from .dates import Dates, clock_seconds, is_date, named_zone, read_dates
from .formats import TIME_NAMES, read_sheet
from .long_table import lanes_of
from .numbers import has_numbers, numbers
from .sheets import Cells, is_named, listed, split_unit, texts
from .system import System

_GAPS = ["", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "-"]


class Table:
    """The arguments after `source` are the keys of a system file."""

    def __init__(
        self,
        source: Any,
        columns: Mapping[str, str] | None = None,
        where: Mapping[str, Any] | None = None,
        sheet: str | None = None,
        date_order: str | None = None,
        zone: tzinfo | None = None,
        lanes: str | None = None,
    ) -> None:
        self.name = str(source) if isinstance(source, str | PathLike) else "input"
        self._mentioned: set[str] = set()
        columns, where = {heading: meant.strip() for heading, meant in (columns or {}).items()}, where or {}
        time = next((heading for heading, meant in columns.items() if split_unit(meant)[0] == "time"), "")
        self.sheet = read_sheet(source, time, sheet, labels=[*where, *([lanes] if lanes else [])])
        with at(self.name):
            self.meant = {self.sheet.find(heading): split_unit(meant)[0] for heading, meant in columns.items()}
            """By column, the variable that the user has named for it."""
            self.is_strict = not columns
            """Whether every column of numbers has to name a variable, so that a misspelt heading is noticed."""
            self.sheet.units.update(
                {self.sheet.find(heading): unit for heading, meant in columns.items() if (unit := split_unit(meant)[1])}
            )
            picked = [self._pick(heading, value) for heading, value in where.items()]
            self.is_picked = bool(picked)
            self.labels: list[str] = []
            self.lanes = np.zeros(len(self.sheet.rows), np.int64)
            """For each row, its place in `labels`. Those of a lane are together."""
            picked += [self._gather_lanes(lanes)] if lanes else []
            self.time_column, taken = self._find_time()
            self.others = [index for index in range(len(self.sheet.columns)) if index not in (*taken, *picked)]
            """The columns that may hold values."""
            self._numbers: dict[int, NDArray[np.float64]] = {}
            self.dates: Dates | None = None
            self.time_unit = ""
            self.has_own_unit = False
            """Whether the user has written the unit, which a time of day does not have."""
            self.times = self._read_times(date_order, zone)
            """As written, or in seconds from the first date. `Timeline` puts them on the run's clock."""

    def mention(self, level: int, message: str) -> None:
        """Tell the user once, however many runs read the table."""
        if message not in self._mentioned:
            self._mentioned.add(message)
            logging.getLogger("fmu_components").log(level, "%s: %s", self.name, message)

    def _pick(self, heading: str, value: Any) -> int:
        column = self.sheet.find(heading)
        cells, wanted = self.texts(column), str(value).strip()
        if not (rows := cells == wanted).any():  # a workbook or a system file may have made a number of it
            alike = [label for label in set(cells) if _as_number(label) == _as_number(wanted)]
            if len(alike) != 1:
                raise InputError(f"no row has {heading} = {value!r}. There are {listed(cells)}")
            rows = cells == alike[0]
        self.sheet = self.sheet.only(rows)
        return column

    def _gather_lanes(self, heading: str) -> int:
        column = self.sheet.find(heading)
        cells = self.texts(column)
        for (row,) in np.argwhere(np.isin(cells, ["", "nan", "None", "<NA>"]))[:1]:
            raise InputError(f"{self.sheet.place(row, column)} names no lane. Fill it in, or remove the row")
        self.labels, lanes = lanes_of(cells.tolist())
        if len(self.labels) > MAX_WIDTH:
            raise InputError(f"{heading!r} has {len(self.labels):,} labels, and there can be {MAX_WIDTH:,} lanes")
        self.sheet, self.lanes = self.sheet.only(np.argsort(lanes, kind="stable")), np.sort(lanes)
        return column

    def goes_on(self) -> NDArray[np.bool_]:
        """For each row but the last, whether the next is of the same lane."""
        return np.asarray(self.lanes[1:] == self.lanes[:-1])

    def texts(self, column: int) -> Cells:
        """A column's cells as labels."""
        cells = self.sheet.columns[column]
        if cells.dtype.kind == "f":
            return texts([repr(cell).removesuffix(".0") for cell in cells.tolist()])
        return texts([str(cell).strip() for cell in cells])

    def _find_time(self) -> tuple[int, list[int]]:
        """The time column, and all that go into it: a logger may keep the date and the time of day apart."""
        sheet = self.sheet
        free = [index for index in range(len(sheet.columns)) if index not in self.meant]
        dated = [index for index in free if self._is_dated(index)]
        named = [index for name in TIME_NAMES for index in free if is_named(sheet.headings[index], name)]
        told = [index for index, meant in self.meant.items() if meant == "time"]
        clocks = [index for index in told or dated if self._is_dated(index) and self._is_clock(index)]
        days = [index for index in told or dated if self._is_dated(index) and index not in clocks]
        is_pair = len(days) == len(clocks) == 1 and sheet.columns[days[0]].dtype == object
        if is_pair and ":" not in sheet.columns[days[0]][0] and (told or not named or named[0] in dated):
            sheet.columns[days[0]] = sheet.columns[days[0]] + " " + sheet.columns[clocks[0]]
            return days[0], [*days, *clocks]
        found = told or named[:1] or dated
        if len(found) != 1:
            which = " or ".join(repr(sheet.headings[index]) for index in found)
            cause = f"the time may be {which}" if found else "it needs a column named time, or one of dates"
            raise InputError(f"{cause}. Name one, as in --column '{sheet.headings[(found or [0])[0]]}=time'")
        return found[0], found

    def _is_dated(self, column: int) -> bool:
        cells = self.sheet.columns[column]
        return cells.dtype.kind in "Mm" or (cells.dtype == object and is_date(cells[0]))

    def _is_clock(self, column: int) -> bool:
        cells = self.sheet.columns[column]
        return cells.dtype == object and cells[0].partition(":")[0].strip().isdigit()

    def _read_times(self, order: str | None, zone: tzinfo | None) -> NDArray[np.float64]:
        sheet, column = self.sheet, self.time_column
        if (seconds := clock_seconds(sheet, column)) is not None:
            self.time_unit = "s"
            return seconds
        if not self._is_dated(column):
            times = numbers(sheet, column)
            if sheet.unit(column) not in ("", DATE) or not (coded := coded_dates(sheet, column, times, order)):
                self.time_unit, self.has_own_unit = sheet.unit(column), bool(sheet.unit(column))
                return times
            sheet.columns[column], sheet.zone = coded
        is_utc = sheet.unit(column).upper() in ("UTC", "GMT")
        moments, own = read_dates(sheet, column, order, timezone.utc if is_utc else zone)
        later, earlier = moments[1:][self.goes_on()], moments[:-1][self.goes_on()]
        if (later < earlier).any() and (later <= earlier).all():  # the newest first
            self.sheet, self.lanes, moments = sheet.only(slice(None, None, -1)), self.lanes[::-1], moments[::-1]
        self.dates = Dates(moments, zone or own)
        return np.asarray((moments - moments[0]) / np.timedelta64(1, "s"))

    def heading(self, column: int) -> str:
        """As it is written."""
        return self.sheet.headings[column]

    def has_numbers(self, column: int) -> bool:
        """Whether any cell of a column is one."""
        return has_numbers(self.sheet, column)

    def numbers(self, column: int, *, with_gaps: bool = False) -> NDArray[np.float64]:
        """`with_gaps`, an empty cell is NaN."""
        if column not in self._numbers:
            cells = self.sheet.columns[column]
            filled = ~np.isin(self.texts(column), _GAPS) if with_gaps else slice(None)
            self._numbers[column] = np.full(len(cells), np.nan)
            with at(self.name):
                self._numbers[column][filled] = numbers(self.sheet.only(filled), column)
        return self._numbers[column]

    def check_order(self) -> None:
        """Refuse times that go back within a lane."""
        for (row,) in np.argwhere((self.times[1:] < self.times[:-1]) & self.goes_on())[:1]:
            later, earlier = (self.sheet.place(each, self.time_column) for each in (row + 1, row))
            is_set_back = self.dates and not self.dates.zone and self.times[row] - self.times[row + 1] <= 3600
            remedy = ", or if the clocks went back, give the --time-zone" if is_set_back else ""
            raise InputError(
                f"{self.name}: {later} comes after {earlier.rpartition(': ')[2]}. Sort the rows by time{remedy}"
            )


def table_for(system: System, source: Any, columns: Mapping[str, str]) -> Table:
    """A table with the system's choice of rows and its spelling of dates, unless it has been read already."""
    if isinstance(source, Table):
        return source
    lanes = system.lanes if source is system.input else None
    return Table(source, columns, system.where, system.sheet, system.date_order, named_zone(system.time_zone), lanes)


def _as_number(label: str) -> object:
    """007, 7 and 7.0 are the same number."""
    return float(label) if re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?", label, re.ASCII) else label
