"""Dates and timestamps, and where they lie on a run's clock. pandas reads them, and is loaded only for that."""

import re
import warnings
from contextlib import suppress
from datetime import date, datetime, timezone, tzinfo
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from .periods import Moments, Periods, on_the_wall
from .sheets import Sheet, texts

ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    rf"\s*(\d{{1,4}}([-/.]) ?\d\d?\2 ?\d{{1,4}}\b(?!\.\d)|\d{{4}}-\d\d-\d\d[T_]|\d{{8}}T\d|\d\d?:\d\d"
    rf"|(\d{{4}}(-?W\d\d|-?Q[1-4]|-\d\d|/(0\d|1[0-2]))|(0?\d|1[0-2])/\d{{4}})\s*$"
    rf"|(\w+,? )?(\d\d?(st|nd|rd|th|\.)?[ -]?)?({_MONTHS})[a-z]*\.?[ ,-]*\d)",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"^(\d\d?(?:- ?\d\d?-|/ ?\d\d?/|\. ?\d\d?\.) ?(?:\d{4}|\d\d?)(?!\d),?)", re.MULTILINE)
"""A date of which the order is not plain, as it is when the year comes first in full."""
_SHORT_MONTH = re.compile(rf"^({_MONTHS})-(\d\d)$", re.IGNORECASE | re.MULTILINE)
"""Mar-24, as Excel shows a month."""
_ZONE_NAME = re.compile(r"(?<=:\d\d)((?:[.,]\d+)?(?: [AP]M)?) (?![AP]M|UTC|GMT)([A-Z]{3,5})\b")
"""Such as CET, after the end of a time of day."""
_WEST = re.compile(r"(?<= )\d\d?:\d\d-(\d\d:\d\d)$", re.MULTILINE)
"""A time with an offset, or else the two ends of a span."""
_CLOCK = re.compile(r"\s*(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*")


class Dates(NamedTuple):
    """Those of a column or a setting."""

    moments: Moments
    zone: tzinfo | None


class Calendar(NamedTuple):
    """The date of time 0, the seconds in one unit of time, and the zone to show dates in."""

    origin: np.datetime64
    seconds: float
    zone: tzinfo | None
    periods: Periods | None = None
    """If the unit is made of the calendar's months or days. `seconds` is then its mean."""

    def times(self, moments: Moments) -> NDArray[np.float64]:
        """Those of some dates."""
        if periods := self.periods:
            return (periods.counts(moments) - self._first(periods)) / round(self.seconds / periods.seconds)
        return np.asarray((moments - self.origin) / np.timedelta64(1, "s") / self.seconds)

    def moments(self, times: Any) -> Moments:
        """The dates of some times, in UTC if there is a zone."""
        times = np.asarray(times, float)
        if periods := self.periods:
            return periods.moments(self._first(periods) + times * round(self.seconds / periods.seconds))
        return np.asarray(self.origin + np.rint(times * (self.seconds * 1e6)).astype("timedelta64[us]"))

    def has_date(self, time: float) -> bool:
        """Whether a time lies in the years from 1000 to 2999, which a run has to."""
        first, last = (np.array(["1000", "3000"], "datetime64[us]") - self.origin) / np.timedelta64(1, "s")
        return bool(first <= time * self.seconds < last)

    def _first(self, periods: Periods) -> float:
        return float(periods.counts(np.array([self.origin]))[0])

    def local(self, times: Any) -> Moments:
        """The same as the clocks in the zone show them."""
        return on_the_wall(self.moments(times), self.zone)

    def texts(self, times: Any) -> list[str]:
        """ISO 8601, with a space as spreadsheets like it. All are spelt alike unless some have parts of a second."""
        local = self.local(times)
        unit: Any = "s" if (local == local.astype("datetime64[s]")).all() else "us"
        lines = "\n".join(np.datetime_as_string(local, unit).tolist()).replace("T", " ").replace(".000000", "")
        if not self.zone or not len(local):
            return lines.splitlines()
        minutes = ((local - self.moments(times)) // np.timedelta64(1, "m")).tolist()
        offsets = {each: f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" for each in set(minutes)}
        return [text + offsets[each] for text, each in zip(lines.splitlines(), minutes)]


def is_date(cell: str) -> bool:
    """Whether a cell looks like a date or a time of day."""
    return bool(_DATE.match(cell))


def clock_seconds(sheet: Sheet, column: int) -> NDArray[np.float64] | None:
    """Durations, and times of day with no date, if that is what a column holds."""
    cells = sheet.columns[column]
    if cells.dtype.kind == "m":
        return np.asarray(cells / np.timedelta64(1, "s"))
    if cells.dtype != object or not _CLOCK.fullmatch(cells[0]):
        return None
    seconds = []
    for row, cell in enumerate(cells):
        if not (match := _CLOCK.fullmatch(cell)):
            raise InputError(f"{sheet.place(row, column)} is not hours:minutes or hours:minutes:seconds")
        seconds.append(3600 * int(match[1]) + 60 * int(match[2]) + float((match[3] or "0").replace(",", ".")))
    return np.array(seconds)


def named_zone(name: str | None) -> tzinfo | None:
    """That of the key `time_zone`."""
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise InputError(f"time_zone = {name!r}: use a name such as UTC or Europe/Berlin") from None


def read_dates(sheet: Sheet, column: int, order: str | None, zone: tzinfo | None) -> Dates:
    """Those with no zone of their own are in `zone`, if there is one."""
    cells = sheet.columns[column]
    zone_names: list[str] = []
    if cells.dtype.kind == "M":
        moments, own = _checked(sheet, column, cells.astype("datetime64[us]")), sheet.zone
    else:
        text, zone_names = _without_zone_names(sheet, column, _in_iso_order(sheet, column, order), zone)
        moments, own = _parsed(sheet, column, text)
    if own or not zone:
        return Dates(moments, zone or own)
    import pandas as pd

    forwards = slice(None, None, -1 if moments[0] > moments[-1] else 1)  # to tell an hour that comes twice
    try:
        zoned = pd.DatetimeIndex(moments[forwards]).tz_localize(zone, ambiguous="infer")[forwards]
    except Exception as error:  # its kind depends on pandas' version
        reason = str(error).partition(". ")[0].partition(", try")[0]
        raise InputError(f"column {sheet.headings[column]!r} does not fit the clocks in {zone}: {reason}") from None
    for row, (name, shown) in enumerate(zip(zone_names, zoned.strftime("%Z") if zone_names else ())):
        if name and name != shown:
            raise InputError(f"{sheet.place(row, column)} does not fit the clocks in {zone}, which show {shown}")
    return Dates(zoned.tz_convert(None).to_numpy(), zone)


def _checked(sheet: Sheet, column: int, moments: Moments) -> Moments:
    for (row,) in np.argwhere(np.isnat(moments) | (moments < np.datetime64("1000")))[:1]:
        raise InputError(f"{sheet.place(row, column)} is not a date with a year, such as 2024-03-31 08:00+01:00")
    return moments


def _parsed(sheet: Sheet, column: int, text: str) -> Dates:
    """The lines of a text, with the zone of the first. All or none have to have one."""
    import pandas as pd

    # pandas would take "today", and give a bare time of day today's date.
    lines = [line if line[4:5] == "-" or (is_date(line) and ":" not in line[:3]) else "" for line in text.split("\n")]
    shapes = _shapes(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of spellings that it will stop reading
        stamps = pd.to_datetime(lines, format="mixed", utc=True, errors="coerce")
        moments = _checked(sheet, column, stamps.tz_localize(None).to_numpy("datetime64[us]"))
        offsets = {row: pd.Timestamp(lines[row]).utcoffset() for row in map(shapes.index, set(shapes))}
    if len(bare := [row for row, offset in offsets.items() if offset is None]) == len(offsets):
        return Dates(moments, None)
    if bare:
        raise InputError(f"{sheet.place(min(bare), column)} has no time zone, but other rows have. Give all or none")
    western = set(_WEST.findall(text))
    if len(western) > 2 or max(western, default="") > "12:00":  # a zone has two offsets, and none is further behind
        raise InputError(f"{sheet.place(0, column)} is a span of time. Keep only its start")
    return Dates(moments, timezone(offsets[0]))


def _shapes(text: str) -> list[str]:
    """Its lines with 0 for each digit. A column has only a few different ones, which are quick to look at."""
    return text.translate(str.maketrans("123456789", "0" * 9)).split("\n")


def _distinct_shapes(text: str) -> str:
    """A line for each of its different shapes."""
    return "\n".join(set(_shapes(text)))


def _without_zone_names(sheet: Sheet, column: int, text: str, zone: tzinfo | None) -> tuple[str, list[str]]:
    """The text without names such as CET, and each line's if there are any. Many stand for several zones."""
    if not _ZONE_NAME.search(_distinct_shapes(text)):
        return text, []
    names = [match[2] if match else "" for match in map(_ZONE_NAME.search, text.split("\n"))]
    if not zone:
        row = next(row for row, name in enumerate(names) if name)
        raise InputError(f"{sheet.place(row, column)} is in {names[row]}. Say where that is, with --time-zone")
    return _ZONE_NAME.sub(r"\1", text), names


def _in_iso_order(sheet: Sheet, column: int, order: str | None) -> str:
    """The cells as lines, with the year first."""
    cells = sheet.columns[column].tolist()
    text = "\n".join(cells)
    shapes = _distinct_shapes(text)
    if text.count("\n") >= len(cells) or re.search(r"^ | $|  |[^\S\n ]", shapes, re.MULTILINE):
        text = "\n".join(" ".join(cell.split()) for cell in cells)
        shapes = _distinct_shapes(text)
    if _NUMERIC.search(shapes):
        text = _with_year_first(sheet, column, text, order)
        shapes = _distinct_shapes(text)
    # Within one month, the numbers may be its days.
    if len({match[1] for match in _SHORT_MONTH.finditer(shapes)}) > 1:
        text = _SHORT_MONTH.sub(lambda match: f"{match[1]} {_full_year(int(match[2]))}", text)
    for pattern, replacement in _RESPELLINGS.items():
        if re.search(pattern, shapes, re.MULTILINE):
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def _with_year_first(sheet: Sheet, column: int, text: str, order: str | None) -> str:
    """A library would guess the order for each cell by itself."""
    pieces = _NUMERIC.split(text)
    days = {day: re.findall(r"\d+", day) for day in dict.fromkeys(pieces[1::2])}
    first = pieces[1]
    # Nobody puts the month first between dots, and a short year comes first only between dashes.
    usual = ORDERS[: 1 if "." in first else 2 if "/" in first or len(days[first][2]) == 4 else 3]
    readings = [{day: _iso(parts, each) for day, parts in days.items()} for each in ([order] if order else usual)]
    best = max(readings, key=lambda reading: sum(map(bool, reading.values())))
    for rival in (reading for reading in readings if reading != best and all(reading.values())):
        day = next(day for day in days if rival[day] != best[day])
        raise InputError(
            f"{sheet.place(text.count(chr(10), 0, text.index(day)), column)} may be {best[day]} or {rival[day]}. "
            "Say which comes first, with --date-order dmy or mdy"
        )
    pieces[1::2] = [best[day] or "no date" for day in pieces[1::2]]
    return "".join(pieces)


def _iso(numbers: list[str], order: str) -> str:
    parts = dict(zip(order, map(int, numbers)))
    with suppress(ValueError):
        return date(_full_year(parts["y"]), parts["m"], parts["d"]).isoformat()
    return ""


def _full_year(year: int) -> int:
    return year + (0 if year > 99 else 2000 if year < 69 else 1900)


def _monday(week: re.Match[str]) -> str:
    with suppress(ValueError):
        return date.fromisocalendar(int(week[1]), int(week[2]), 1).isoformat()
    return week[0]


_RESPELLINGS: dict[str, Any] = {
    r" ?(UTC|GMT)(?=[+-])": "",  # or UTC+2 would be read as POSIX has it, two hours behind
    r"^(\d{4})-?W(\d\d)$": _monday,
    r"^(\d{4})-?Q(\d)$": lambda match: f"{match[1]}-{3 * int(match[2]) - 2:02}-01",
    r"^(\d\d?)/(\d{4})$": lambda match: f"{match[2]}-{int(match[1]):02}-01",
    r"(?<=\d)[ _T](\d\d?)([-.])(\d\d)\2(\d\d)": r" \1:\3:\4",  # or the minutes would be an offset
    r"(?<=\d)[ _](\d\d?)[-.](\d\d)$": r" \1:\2",
}
"""What pandas would refuse or misread, and how it reads the same."""


def single_date(key: str, value: str | date | datetime, order: str | None, zone: tzinfo | None) -> Dates:
    """That of a setting."""
    try:
        return read_dates(Sheet([key], [texts([str(value)])], np.ones(1, np.int64)), 0, order, zone)
    except InputError as error:
        raise InputError(f"{key} = {str(error).partition(': ')[2]}") from None
