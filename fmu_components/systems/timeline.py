"""One clock for all of a system's tables and settings: its unit, and the date of its time 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, at
from ..core.units import SECOND, Unit
from ..engine.ports import qualified
from .dates import Calendar, Dates, named_zone, single_date
from .periods import kind_of, periods_between
from .system import TIMES, System, is_dated
from .table import Table
from .units import duration_unit, scaled, split_rate, time_unit
from .values import as_quantity


class Timeline:
    """Where a table's rows are whole months or days apart, those are the calendar's, however long they are."""

    def __init__(self, system: System, tables: Sequence[Table]) -> None:
        self.named_by: Table | None = None
        """The table whose time column gives the unit, if the system does not."""
        self.unit: Unit | None = time_unit(system.time_unit) if system.time_unit else None
        for table in (table for table in tables if table.has_own_unit and not self.unit):
            self.named_by, self.unit = table, self._unit_of(table)
        for table in (table for table in tables if (table.dates or table.time_unit) and not self.unit):
            raise InputError(
                f"{table.name}: {table.sheet.place(0, table.time_column)} is a date or a time of day. "
                "Say what a time of 1 means, as in --time-unit day"
            )
        if not self.unit:
            _refuse_long_units(system)
        dates = [table.dates for table in tables if table.dates]
        zone = named_zone(system.time_zone) or next((each.zone for each in dates if each.zone), None)
        given = {
            key: single_date(key, value, system.date_order, zone)
            for key in TIMES
            if is_dated(value := getattr(system, key))
        }
        self.calendar = self._calendar(dates, given)
        for key in (key for key in ("time_zone", "date_order") if getattr(system, key) and not self.calendar):
            raise InputError(f"{key} has no effect, since there are no dates. Remove it")
        times = {key: float(self.calendar.times(each.moments)[0]) for key, each in given.items() if self.calendar}
        self.system = replace(system, time_unit=self.unit and self.unit.name, **times)  # type: ignore[arg-type]
        """The same with the unit named, and with numbers for all times."""
        for key in TIMES if self.calendar else ():
            if (time := getattr(self.system, key)) is not None:
                self._refuse_far(time, f"{key} = {time:g}")

    def _refuse_far(self, time: float, what: str) -> None:
        if self.calendar and not self.calendar.has_date(time):
            raise InputError(
                f"{what} is outside the years 1000 to 2999. Check the time_unit, or give a nearer stop_time"
            )

    def _calendar(self, dates: list[Dates], given: dict[str, Dates]) -> Calendar | None:
        first = [given["start_time"]] if "start_time" in given else dates
        if given and not (first and self.unit):
            key = next(iter(given))
            remedy = "Say what a time of 1 means, as in --time-unit day" if first else "Give start_time as a date too"
            raise InputError(f"{key} is a date. {remedy}")
        if not (first and self.unit):
            return None
        if len({each.zone is None for each in (*dates, *given.values())}) > 1:
            raise InputError("some dates have a time zone and some have none. Say where those are, with --time-zone")
        seconds = self.unit.to_base.factor
        periods = next(filter(None, (periods_between(*each, kind_of(seconds)) for each in dates)), None)
        return Calendar(min(each.moments.min() for each in first), seconds, first[0].zone, periods)

    def _unit_of(self, table: Table) -> Unit:
        with at(f"{table.name}: column {table.heading(table.time_column)!r}"):
            if not (unit := duration_unit(table.time_unit)):
                raise InputError(
                    f"{table.time_unit} is not a unit of time such as s, min, h, day or week. "
                    f"Give one, as in --column '{table.heading(table.time_column)}=time [h]'"
                )
        return unit

    def times(self, table: Table) -> NDArray[np.float64]:
        """Those of a table's rows."""
        if table.dates:
            if not self.calendar or (table.dates.zone is None) != (self.calendar.zone is None):
                raise InputError(f"{table.name}: its dates do not fit the run's. Give start_time and time_zone")
            times = self.calendar.times(table.dates.moments)
        elif table.time_unit:
            times = scaled(table.times, self._unit_of(table).to(self.unit or SECOND))
        else:
            times = table.times
        if self.calendar and self.system.stop_time is None:
            self._refuse_far(times.max(), f"{table.name}: {table.sheet.place(int(times.argmax()), table.time_column)}")
        return times

    def rate_factors(self, table: Table, unit: str) -> NDArray[np.float64] | float:
        """For each row, what makes a rate such as `pcs/month` one for the mean month, which the unit's name stands for.

        Held until the next row, it then gives the amount that is meant for the calendar's.
        """
        rate, calendar = split_rate(unit), self.calendar
        if not (rate and table.dates and calendar):
            return 1.0
        kind, starts = kind_of(rate[1].to_base.factor), table.dates.moments
        is_of_clock = calendar.periods and calendar.periods.kind == kind
        if not (periods := calendar.periods if is_of_clock else periods_between(*table.dates, kind)):
            return 1.0
        stop = starts if self.system.stop_time is None else calendar.moments([self.system.stop_time])
        ends = np.where(np.append(table.goes_on(), False), np.roll(starts, -1), stop)
        ends = np.where(ends > starts, ends, periods.moments(periods.counts(starts) + 1))
        seconds = (ends - starts) / np.timedelta64(1, "s")
        return np.asarray((periods.counts(ends) - periods.counts(starts)) * periods.seconds / seconds)


def _refuse_long_units(system: System) -> None:
    """Whoever gives a block hours may not count the run's time in seconds. An FMU does, as a rule."""
    if any("fmu" in spec for spec in system.components.values()):
        return
    for component, spec in system.components.items():
        for key, value in spec["parameters"].items():
            for _, name in filter(None, map(as_quantity, value if isinstance(value, list | tuple) else [value])):
                if (unit := duration_unit(name.rpartition("/")[2])) and unit.to_base.factor > 1:
                    raise InputError(
                        f"{qualified(component, key)} is in {name}, but the time has no unit. "
                        f"Say what a time of 1 means, as in --time-unit {unit.name}"
                    )
