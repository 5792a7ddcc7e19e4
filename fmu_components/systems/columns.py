"""Which variables a table's columns stand for, and their values in those variables' units."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import in_lane, split_lane
from ..core.errors import InputError, at
from ..core.units import SECOND, Linear
from ..core.variables import MAX_INTEGER, Role, Value
from ..engine.feed import InputTable
from ..engine.jumps import FREE_JUMPS
from ..engine.ports import Port, qualified
from .connections import Connections
from .gaps import Pauses, refuse_unclear_gaps
from .long_table import Spread
from .numbers import is_long, long_integers
from .repeats import refuse_lost_rows, refuse_several_series
from .shared_units import FLOWS, SIGNALS, SharedUnits
from .sheets import plain, split_unit
from .system import System
from .table import Table
from .timeline import Timeline
from .units import in_time_unit, named_unit, scaled, split_rate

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

    def has_slopes(self, column: int) -> bool:
        """Whether a column changes other than by jumps, if it is interpolated."""
        cells = self.columns[column]
        return bool(np.diff(self.times)[cells[1:] != cells[:-1]].any())

    def _is_logged(self, cells: NDArray[Any]) -> bool:
        if np.count_nonzero(cells[1:] != cells[:-1]) <= max(FREE_JUMPS, len(cells) / 2):
            return False
        gaps = np.diff(self.times)
        return bool(np.isclose(gaps, np.median(gaps), rtol=_JITTER, atol=0).mean() > 1 - _JITTER)


class Drive(NamedTuple):
    """What a table sets: some ports at each of the `times`, and some only at the start."""

    times: NDArray[np.float64]
    fed: dict[Port, NDArray[Any]]
    start_values: dict[Port, Value]
    begins: dict[Port, float]
    """For the ports of lanes, the time of their first row."""


class Columns:
    """`system` still has its shared parameters. `known` are the units that another table has given to some ports."""

    def __init__(
        self, table: Table, connections: Connections, system: System, timeline: Timeline, known: Mapping[Port, str] = {}
    ) -> None:
        self.table, self.connections, self.members = table, connections, connections.members
        self.behind, self.timeline, self.time = system.behind, timeline, timeline.unit
        self._shared = SharedUnits(connections, (self.time or SECOND).name, known)
        self.units: dict[Port, str] = {}
        """The unit that each converted column is now in."""
        self.spellings: dict[str, list[str]] = {}
        for name in dict.fromkeys([*self._names(), *system.ports, *system.parameters]):
            self.spellings.setdefault(plain(name), []).append(name)
        for column in () if table.labels else table.others:  # the brackets of `load[Bolt]` hold no unit
            name, label = self._name(column), table.sheet.unit(column)
            if label in self.members.lanes.labels and plain(name) in self.spellings:
                table.meant[column], table.sheet.units[column] = in_lane(name, label), "-"

    def _names(self) -> Iterator[str]:
        """Those of all variables, with each array of lanes in place of its elements."""
        for name, model in self.members.models.items():
            lone = (each for each in model.variables if model.width == 1 or not each.endswith("]"))
            yield from (qualified(name, each) for each in (*lone, *model.arrays))

    def _name(self, column: int) -> str:
        """What a column is mapped to, or else named after, spelt as the system spells it if that is clear."""
        given = self.table.meant.get(column) or self.table.heading(column)
        if plain(given) not in self.spellings and not self.table.meant.get(column):
            given = split_unit(given)[0]
        name, lane = (given, "") if plain(given) in self.spellings else split_lane(given)
        if len(matches := self.spellings.get(plain(name), [])) != 1:
            return given
        return in_lane(matches[0], lane) if lane else matches[0]

    def ports(self, column: int) -> list[Port]:
        """Those that a column stands for, none of which may be an array."""
        with at(f"{self.table.name}: column {self.table.heading(column)!r}"):
            return [self.connections.port(each) for each in self.behind(self._name(column))]

    def _arrays(self, column: int) -> list[list[Port]]:
        """The same, each with all its elements."""
        return [self.connections.ports(each) for each in self.behind(self._name(column))]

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
            refuse_several_series(table, used, [column for column in free if column not in used])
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
        name = self._name(column)
        lone, lane = split_lane(name)
        return plain(name) in self.spellings or (lane.isdecimal() and plain(lone) in self.spellings)

    def _ports_at(self, column: int) -> list[Port]:
        heading = self.table.heading(column)
        try:
            return [port for ports in self._arrays(column) for port in ports]
        except InputError as error:
            remedy = "" if column in self.table.meant else " Or map the columns to read, as in --column Qty=inflow"
            raise InputError(f"{self.table.name}: column {heading!r}: {str(error).rstrip('.')}.{remedy}") from None

    def inputs(self, times: NDArray[np.float64], *, interpolate: bool, row_length: float | None) -> Drive:
        """What the table sets. `times` are those of its rows, on the run's clock."""
        table = self.table
        used = self.used(self._can_be_set, is_strict=table.is_strict)
        reals = [c for c in used if all(self.members.variable(port).type == "Real" for port in self._ports_at(c)[:1])]
        summed = [column for column in reals if not any(map(self._is_signal, self._ports_at(column)[:1]))]
        refuse_lost_rows(table, summed, [column for column in used if column not in reals], interpolate=interpolate)
        flows = [] if interpolate else [column for column in reals if self._is_flow(column)]
        if row_length and not flows:
            raise InputError("row_length has no effect, since the table holds no flow from row to row. Remove it")
        for column in () if row_length else flows:
            refuse_unclear_gaps(table, column, self.time)
        pauses = Pauses(table, times, row_length)
        drive = Drive(pauses.times, {}, {}, {})
        with at(table.name):
            spread = Spread(pauses.times, pauses.lanes, interpolate=interpolate) if table.labels else None
        for column in used:
            numbers = table.numbers(column)
            with at(f"{table.name}: column {table.heading(column)!r}"):
                for ports in self._arrays(column):
                    first = ports[0]
                    if not self._can_be_set(first):
                        raise InputError(f"{first} is neither an input nor a tunable parameter. Remove the column")
                    for port in ports:
                        self.connections.claim(port, drive.start_values if port in drive.start_values else drive.fed)
                    cells = self._checked(self.converted(numbers, column, ports), column, first)
                    cells = pauses.cells(cells, is_flow=column in flows)
                    if spread:
                        self._share_out(spread, cells, ports, drive, interpolate)
                    else:
                        drive.fed.update(dict.fromkeys(ports, cells))
        return drive._replace(times=spread.times) if spread else drive

    def _share_out(
        self, spread: Spread, cells: NDArray[Any], ports: list[Port], drive: Drive, interpolate: bool
    ) -> None:
        """Give each lane its own rows. A parameter that is the same in all of those is set once, before the start."""
        members, count = self.members, len(self.table.labels)
        variable, name = members.variable(ports[0]), self._lone_name(ports[0])
        if len(ports) not in (1, count):
            raise InputError(f"{name} has {len(ports)} elements, but the table has {count} lanes")
        constants = spread.constants(cells) if variable.causality == "parameter" else None
        if constants and (len(ports) == count or len(set(constants)) == 1):
            drive.start_values.update({port: members.variable(port).accept(v) for port, v in zip(ports, constants)})
        elif variable.causality == "parameter" and not variable.tunable:
            raise InputError(f"{name} cannot change during a run. Give it one value in all rows of a lane")
        elif len(ports) == count:
            is_linear = interpolate and variable.type == "Real" and not variable.is_discrete
            drive.fed.update(zip(ports, spread.series(cells, list(map(members.value, ports)), is_linear=is_linear)))
            drive.begins.update(zip(ports, spread.begins))
        elif (common := spread.common(cells)) is not None:
            drive.fed[ports[0]] = common
        else:
            raise InputError(f"rows of one time differ, but {members.lanes.shown(ports[0])} has no lanes to take them")

    def _is_flow(self, column: int) -> bool:
        """A formula's input is one if its column has the unit of one."""
        for port in self._ports_at(column)[:1]:
            is_rate = self.members.variable(port).role == Role.REQUIRED and split_rate(self.table.sheet.unit(column))
            return self._lone_name(port).variable in FLOWS or bool(is_rate)
        return False

    def _lone_name(self, port: Port) -> Port:
        return Port(port.component, self.members.models[port.component].lane_of(port.variable)[0])

    def _is_signal(self, port: Port) -> bool:
        model = self.members.models[port.component]
        return self._lone_name(port).variable in SIGNALS and ("y" in model.variables or "y" in model.arrays)

    def _can_be_set(self, port: Port) -> bool:
        variable = self.members.variable(port)
        is_open = variable.tunable or bool(self.table.labels)
        return variable.causality == "input" or (variable.causality == "parameter" and is_open)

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

    def converted(self, cells: NDArray[np.float64], column: int, ports: list[Port]) -> NDArray[np.float64]:
        """A column's numbers in the unit of a port, which is given with all its elements."""
        port, table = ports[0], self.table
        name, own = table.sheet.unit(column), self.members.unit(port)
        if not name or self.members.variable(port).type != "Real" or (own and own.name == name):
            return cells
        try:
            timed, conversion = (own.name, named_unit(name).to(own)) if own else self._without_unit(name, port)
            target, matching = self._shared.adopt(ports, timed)
        except InputError as error:
            example = (
                f"{split_unit(table.heading(column))[0]}={self._lone_name(port)} [{own.name if own else 'kg/day'}]"
            )
            raise InputError(f"{error}. If the unit is another, say so as in --column '{example}'") from None
        self.units.update(dict.fromkeys(ports, target))
        if conversion == matching == Linear():
            return cells
        counts_in_time = conversion != Linear() and (not own or own.name == "s" or own.name.endswith("/s"))
        if not self.time and counts_in_time and self.members.models[port.component].is_block:
            raise InputError(f"it is in {name}, but the time has no unit. Say what a time of 1 means, with --time-unit")
        table.mention(logging.INFO, f"{self._lone_name(port)} is converted from {name} to {target}")
        factors = self.timeline.rate_factors(table, name) / self.timeline.rate_factors(table, target)
        return scaled(scaled(cells, conversion), matching) * factors

    def _without_unit(self, name: str, port: Port) -> tuple[str, Linear]:
        """A block takes any unit, but it counts time in the run's. A signal that only passes through keeps its own."""
        model, port = self.members.models[port.component], self._lone_name(port)
        is_flow = model.is_block and (
            port.variable.partition("[")[0] in FLOWS or (model.name, port.variable) == ("EntitySource", "rate")
        )
        if is_flow and not in_time_unit(name, SECOND, as_rate=True):
            raise InputError(f"{port} is an amount per time, and {name} is not")
        is_read = any(source.component == port.component for source in self.connections.sources.values())
        if not model.is_block or (self._is_signal(port) and not is_read):
            return name, Linear()
        return in_time_unit(name, self.time or SECOND) or (name, Linear())
