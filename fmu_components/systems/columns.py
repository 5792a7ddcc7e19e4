"""Which variables a table's columns stand for, and their values in those variables' units."""

import logging
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, at
from ..core.units import SECOND, Linear, Unit
from ..core.variables import MAX_INTEGER
from ..engine.feed import InputTable
from ..engine.jumps import FREE_JUMPS
from ..engine.ports import Port, qualified
from .connections import Connections
from .numbers import is_long, long_integers
from .sheets import plain, split_unit
from .system import System
from .table import Table
from .units import in_time_unit, named_unit, scaled

_FLOWS = ("inflow", "outflow")
_JITTER = 0.1
"""A logger's rows are evenly spaced if no more than this share of them is off by more than this share."""


class Series(NamedTuple):
    """The columns that drive a run."""

    times: NDArray[np.float64]
    columns: list[NDArray[Any]]
    """One for each port."""

    def for_engine(self, ports: list[Port], interpolate: bool) -> InputTable:
        """The engine reads plain numbers from memory views, which take no copy."""
        views: list[Any] = [np.ascontiguousarray(each).data for each in (self.times, *self.columns)]
        logged = {port for port, cells in zip(ports, self.columns) if self._is_logged(cells)}
        return InputTable(views[0], dict(zip(ports, views[1:])), interpolate, logged)

    def _is_logged(self, cells: NDArray[Any]) -> bool:
        if np.count_nonzero(cells[1:] != cells[:-1]) <= max(FREE_JUMPS, len(cells) / 2):
            return False
        gaps = np.diff(self.times)
        return bool(np.isclose(gaps, np.median(gaps), rtol=_JITTER, atol=0).mean() > 1 - _JITTER)


class Columns:
    """`system` still has its shared parameters, and `time` is the run's unit, if that is known."""

    def __init__(self, table: Table, connections: Connections, system: System, time: Unit | None) -> None:
        self.table, self.connections, self.members = table, connections, connections.members
        self.behind, self.time = system.behind, time
        names = [qualified(name, each) for name, model in self.members.models.items() for each in model.variables]
        self.spellings: dict[str, list[str]] = {}
        for name in dict.fromkeys([*names, *system.ports, *system.parameters]):
            self.spellings.setdefault(plain(name), []).append(name)
        self.units: dict[Port, str] = {}
        """The unit that each converted column is now in."""

    def ports(self, column: int) -> list[Port]:
        """Those that a column is mapped to, or else named after."""
        name = self.table.meant.get(column) or self.table.heading(column)
        name = name if plain(name) in self.spellings else split_unit(name)[0]
        matches = self.spellings.get(plain(name), [])
        return [self.connections.port(each) for each in self.behind(matches[0] if len(matches) == 1 else name)]

    def used(self, is_wanted: Callable[[Port], bool], *, is_strict: bool) -> list[int]:
        """The columns to read. Unless it `is_strict`, any that is not mapped and names no wanted port is left alone."""
        table = self.table
        mapped = [column for column in table.others if table.meant.get(column)]
        taken = {port for column in mapped for port in self._ports_at(column)}
        free = [column for column in table.others if column not in table.meant]
        named = [column for column in free if self._names_a_variable(column)]
        if not is_strict:
            named = [c for c in named if all(is_wanted(port) and port not in taken for port in self._ports_at(c))]
        used = sorted([*mapped, *named])
        if any(self.members.variable(port).type == "Real" for column in used for port in self._ports_at(column)):
            table.refuse_several_series([column for column in free if column not in used])
        table.check_order()
        for column in (column for column in free if column not in used and is_strict):
            if table.has_numbers(column):
                self._ports_at(column)
            table.mention(logging.WARNING, f"column {table.heading(column)!r} holds no numbers, and is left out")
        if not used:
            example = table.heading(table.others[-1]) if table.others else "Qty"
            raise InputError(f"{table.name}: no column names a variable. Map one, as in --column '{example}=NAME'")
        return used

    def _names_a_variable(self, column: int) -> bool:
        heading = self.table.heading(column)
        return any(plain(name) in self.spellings for name in (heading, split_unit(heading)[0]))

    def _ports_at(self, column: int) -> list[Port]:
        heading = self.table.heading(column)
        try:
            return self.ports(column)
        except InputError as error:
            remedy = "" if column in self.table.meant else " Or map the columns to read, as in --column Qty=inflow"
            raise InputError(f"{self.table.name}: column {heading!r}: {str(error).rstrip('.')}.{remedy}") from None

    def inputs(self) -> Iterator[tuple[Port, NDArray[np.float64]]]:
        """Each port that the table drives, with its values."""
        fed: list[Port] = []
        for column in self.used(self._can_be_fed, is_strict=self.table.is_strict):
            cells = self.table.numbers(column)
            with at(f"{self.table.name}: column {self.table.heading(column)!r}"):
                for port in self.ports(column):
                    if not self._can_be_fed(port):
                        raise InputError(f"{port} is neither an input nor a tunable parameter. Remove the column")
                    self.connections.claim(port, fed)
                    fed.append(port)
                    yield port, self._checked(self.converted(cells, column, port), column, port)

    def _can_be_fed(self, port: Port) -> bool:
        variable = self.members.variable(port)
        return variable.causality == "input" or (variable.causality == "parameter" and variable.tunable)

    def _checked(self, values: NDArray[Any], column: int, port: Port) -> NDArray[Any]:
        variable, sheet = self.members.variable(port), self.table.sheet
        if variable.type == "String":
            raise InputError("a table cannot drive a String")
        if variable.type == "Real":
            return values
        low, high = (0, 1) if variable.type == "Boolean" else variable.limits or (-MAX_INTEGER - 1, MAX_INTEGER)
        is_fraction = values != values.round()
        if is_long(variable):
            values = np.array(long_integers(sheet, column), object)
        for (row,) in np.argwhere(is_fraction | (values < low) | (values > high))[:1]:
            wanted = "true or false" if variable.type == "Boolean" else f"a whole number from {low} to {high}"
            shown = (
                values[row] if is_long(variable) and not is_fraction[row] else f"{self.table.numbers(column)[row]:.15g}"
            )
            raise InputError(f"row {sheet.rows[row]}: {shown} is not a valid {variable.type}. Use {wanted}")
        return values.astype(np.int64 if low < 0 else np.uint64)

    def converted(self, cells: NDArray[np.float64], column: int, port: Port) -> NDArray[np.float64]:
        """A column's numbers in the unit of a port."""
        name, own = self.table.sheet.unit(column), self.members.unit(port)
        if not name or self.members.variable(port).type != "Real" or (own and own.name == name):
            return cells
        try:
            target, conversion = (own.name, named_unit(name).to(own)) if own else self._without_unit(name, port)
        except InputError as error:
            example = f"{split_unit(self.table.heading(column))[0]}={port} [{own.name if own else 'kg/day'}]"
            raise InputError(f"{error}. If the unit is another, say so as in --column '{example}'") from None
        self.units[port] = target
        if conversion == Linear():
            return cells
        counts_in_time = not own or own.name == "s" or own.name.endswith("/s")
        if not self.time and counts_in_time and self.members.models[port.component].is_block:
            raise InputError(f"it is in {name}, but the time has no unit. Say what a time of 1 means, with --time-unit")
        self.table.mention(logging.INFO, f"{port} is converted from {name} to {target}")
        return scaled(cells, conversion)

    def _without_unit(self, name: str, port: Port) -> tuple[str, Linear]:
        """A block takes any unit, but it counts time in the run's. A signal that only passes through keeps its own."""
        model = self.members.models[port.component]
        is_flow = model.is_block and (
            port.variable in _FLOWS or (model.name, port.variable) == ("EntitySource", "rate")
        )
        if is_flow and not in_time_unit(name, SECOND, as_rate=True):
            raise InputError(f"{port} is an amount per time, and {name} is not")
        is_read = any(source.component == port.component for source in self.connections.sources.values())
        is_passed_on = port.variable in ("u", "u_reverse", "y", "y_reverse") and "y" in model.variables and not is_read
        if not model.is_block or is_passed_on:
            return name, Linear()
        return in_time_unit(name, self.time or SECOND) or (name, Linear())
