"""Numbers that stand for dates."""

import re
from datetime import timezone, tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError
from .sheets import Cells, Sheet, plain, split_unit, texts

DATE = "date"
"""As the unit of a time column, it says that the numbers there are dates."""

_DATE_NAMES = ("date", "datum", "datetime", "date/time")
_WEEK, _MONTH = "week|woche|^[kc]w$", "month|monat"
_SPREADSHEET = (2e4, 8e4)
"""Its days from 1954 to 2119."""
_UNIX = (5e8, 4e9)
"""Its seconds from 1985 to 2096."""

Numbers = NDArray[np.float64]


def coded_dates(sheet: Sheet, column: int, numbers: Numbers, order: str | None) -> tuple[Cells, tzinfo | None] | None:
    """The dates that a time column's numbers stand for, with their zone, unless they are plain numbers."""
    heading = split_unit(sheet.headings[column])[0]
    name, low, high = plain(heading), numbers.min(), numbers.max()
    is_date = name in _DATE_NAMES or sheet.unit(column) == DATE
    if low > 0 and high < 1e14 and (numbers == numbers.round()).all():
        codes = numbers.astype(np.int64)
        if cells := _days(codes, is_date) or _months_or_weeks(codes, name, is_date):
            return texts(cells), None
        if is_date and low >= 1900 and high < 2200:
            return texts([f"{year}-01-01" for year in codes.tolist()]), None
        if is_date and order and low > 10100 and high < 1e6 and not (low > _SPREADSHEET[0] and high < _SPREADSHEET[1]):
            return texts([re.sub(r"(..)(..)(..)", r"\1-\2-\3", f"{code:06}") for code in codes.tolist()]), None
    elif (is_date or re.search(f"{_WEEK}|{_MONTH}", name)) and (
        cells := _months_or_weeks(_undotted(numbers), name, is_date)
    ):
        return texts(cells), None
    if not (is_date or name == "timestamp"):
        return None
    for per_second in (1, 1e3, 1e6, 1e9):
        if low > _UNIX[0] * per_second and high < _UNIX[1] * per_second:
            return _after("1970", numbers * (1e6 / per_second), "us" if per_second > 1e3 else "ms"), timezone.utc
    place, as_number = sheet.place(0, column), f"--column '{heading}=time [{'day' if is_date else 's'}]'"
    if low > _SPREADSHEET[0] and high < _SPREADSHEET[1]:
        if is_date:
            return _after("1899-12-30", numbers * 86400e6, "ms"), None
        raise InputError(
            f"{place} may be a plain number or a spreadsheet's date. "
            f"Say which, with {as_number} or --column '{heading}=time [{DATE}]'"
        )
    if is_date and high > 10100:
        raise InputError(
            f"{place} is no date that can be read. Write it as 2024-03-31, give the --date-order of one such as "
            f"240331, or if it is a plain number its unit, as in {as_number}"
        )
    return None


def _after(epoch: str, microseconds: Numbers, precision: str) -> Any:
    counts = np.rint(microseconds / {"ms": 1000, "us": 1}[precision])
    return np.datetime64(epoch, "us") + counts.astype(f"timedelta64[{precision}]")


def _days(codes: NDArray[np.int64], is_date: bool) -> list[str]:
    """20240331, perhaps with hours, minutes and seconds after it. With only the hours it looks like Unix time."""
    digits = len(str(codes[0]))
    if digits not in (8, 12, 14, 10 * is_date):
        return []
    days, clock = np.divmod(codes * 10 ** (14 - digits), 1_000_000)
    parts = np.array([days // 10000, days // 100 % 100, days % 100, clock // 10000, clock // 100 % 100, clock % 100]).T
    if (parts < (1900, 1, 1, 0, 0, 0)).any() or (parts > (2199, 12, 31, 23, 59, 59)).any():
        return []
    return ["{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*row) for row in parts.tolist()]


def _undotted(numbers: Numbers) -> NDArray[np.int64]:
    """202403 for 03.2024 or 2024.03, and 0 for what is neither."""
    before, after = np.divmod(np.clip(numbers, 0, 1e4), 1)
    codes = np.where(before < 100, after * 1e6 + before, before * 100 + after * 100)
    is_whole = np.abs(codes - codes.round()) < 1e-6
    return np.where(is_whole & ((before >= 100) | (codes.round() % 100 == before)), codes.round(), 0).astype(np.int64)


def _months_or_weeks(codes: NDArray[np.int64], name: str, is_date: bool) -> list[str]:
    """202403, where the heading or the turn of a year shows which it is."""
    years, parts = np.divmod(codes, 100)
    if years.min() < 1900 or years.max() > 2199 or parts.min() < 1 or parts.max() > 53:
        return []
    distinct = np.unique(codes)
    gaps = set(np.diff(distinct)[distinct[1:] % 100 == 1].tolist())
    if re.search(_WEEK, name) or gaps & {101 - 52, 101 - 53}:
        return [f"{year}-W{week:02}" for year, week in zip(years.tolist(), parts.tolist())]
    is_named = re.search(_MONTH, name) or (is_date and years.min() > 2012)  # 201203 may be 2020-12-03
    if parts.max() <= 12 and (is_named or 101 - 12 in gaps):
        return [f"{year}-{month:02}" for year, month in zip(years.tolist(), parts.tolist())]
    return []
