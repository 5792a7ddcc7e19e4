"""Measured outputs, and what a system gives at their times."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, at
from .columns import Columns
from .formats import read_sheet
from .plan import Plan
from .readouts import rows_at
from .results import Rows
from .sheets import is_named, split_unit
from .system import System
from .table import table_for


def _time_columns(columns: Mapping[str, str]) -> dict[str, str]:
    return {heading: meant for heading, meant in columns.items() if split_unit(meant.strip())[0] == "time"}


def _with_choices_for(source: Any, system: System, compare: Mapping[str, str]) -> System:
    """Beside an input table, `sheet` and `where` apply to the measurements only as far as those have the choice."""
    if system.input is None or not (system.sheet or system.where):
        return system
    kinds = [Path(each).suffix.lower() if isinstance(each, str | Path) else "" for each in (source, system.input)]
    sheet = system.sheet if kinds[0] == kinds[1] else None
    headings = read_sheet(source, next(iter(_time_columns(compare)), ""), sheet).headings
    where = {name: value for name, value in system.where.items() if any(is_named(each, name) for each in headings)}
    return replace(system, sheet=sheet, where=where)


class Measurements:
    """Reads all tables once. `compare` maps headings to outputs, and with no `source` they are in the input table."""

    def __init__(self, system: System, source: Any, compare: Mapping[str, str], trial: Mapping[str, Any]) -> None:
        """`trial` are some values for the parameters to find, which the system may not do without."""
        if source is None and system.input is None:
            raise InputError("there is nothing to fit to. Give a table of measurements, with --measured")
        is_shared = source is None
        if is_shared:
            table = table_for(system, system.input, {**_time_columns(system.columns), **compare})
        else:
            table = table_for(_with_choices_for(source, system, compare), source, compare)
        self.table = table
        if system.input is not None:
            inputs = table_for(system, system.input, system.columns)
            # The measurements may stand beside the inputs.
            inputs.is_strict &= not is_shared
            if is_shared:
                inputs.meant.update({column: "" for column in table.meant if column != table.time_column})
            system = replace(system, input=inputs)
        with Plan(replace(system.overridden(trial), record=[]), measured=table) as plan:
            columns = Columns(table, plan.connections, system, plan.timeline, plan.fed_units)
            used = columns.used(
                lambda port: plan.variable(port).causality == "output", is_strict=table.is_strict and not is_shared
            )
            self.names: list[str] = []
            values = []
            for column in used:
                cells, port = table.numbers(column, with_gaps=True), columns.ports(column)[0]
                with at(f"{table.name}: column {table.heading(column)!r}"):
                    name = plan.members.lanes.shown(port)
                    if plan.variable(port).causality != "output" or name in self.names:
                        raise InputError(f"{name} is no output, or has a column already")
                    self.names.append(name)
                    values.append(columns.converted(cells, column, [port]))
            times, self.calendar, self.time_unit = plan.timeline.times(table), plan.calendar, plan.system.time_unit
            first = plan.start_time if plan.system.warm_up is None else plan.system.warm_up
            last = plan.stop_time if system.stop_time is not None else times[-1]
        counted = (times >= first) & (times <= last)
        self.times: NDArray[np.float64] = times[counted]
        self.values: Rows = np.array(values).T[counted]
        """A row for each time, and a column for each name. A gap is NaN."""
        for column in np.flatnonzero(np.isnan(self.values).all(axis=0)).tolist():
            raise InputError(f"{table.name} has no value of {self.names[column]} from time {first:g} to {last:g}")
        self.system = replace(system, stop_time=float(last), record=self.names, output_interval=None)

    def simulated(self, values: Mapping[str, Any]) -> Rows:
        """The system's outputs for some parameters, laid out as `values`."""
        times, rows_of = np.unique(self.times, return_inverse=True)
        with Plan(self.system.overridden(values), measured=self.table) as plan:
            return rows_at(plan, times)[rows_of]
