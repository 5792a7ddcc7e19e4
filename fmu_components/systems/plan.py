"""A system with its names looked up and everything checked that can be before a run."""

import logging
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, at
from ..core.model import Experiment
from ..core.variables import MAX_INTEGER, Role, Value, Variable
from ..engine.feed import InputTable
from ..engine.ports import Port, qualified
from ..engine.simulation import Setup, Simulation
from .members import Members
from .system import SINGLE, System
from .table import Table, read_table, without_unit

log = logging.getLogger("fmu_components")


class Plan:
    """Use it in a `with` block: it owns the components. It serves for one run."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.sources: dict[Port, Port] = {}
        """For each connected input, its output."""
        self.step_size: float | None = None
        """Where it is not given, `start` chooses it."""
        self.fed: list[Port] = []
        """The inputs for the table's columns."""
        with ExitStack() as cleanup:
            self.members = Members(system, cleanup)
            self.models, self.values = self.members.models, self.members.values
            for name in self.models:
                self._seed(name)
            for connection in system.connections:
                with at(f"connection {connection!r}"):
                    self._connect(connection)
            self.table = None if system.input is None else read_table(system.input)
            if self.table:
                self._feed(self.table)
            self._refuse_missing_values()
            self._choose_times()
            self._choose_columns()
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def port(self, name: str) -> Port:
        """The variable that a user means."""
        port = Port(*self.system.split(name.strip()))
        if self.variable(port).causality == "setting":
            raise InputError(f"{port} is a setting, and no variable")
        return port

    def variable(self, port: Port) -> Variable:
        """What is known of a port."""
        return self.models[port.component].variable(port.variable)

    def value(self, port: Port) -> Value:
        """What a parameter or an input starts as."""
        return self.values[port.component].get(port.variable, self.variable(port).start)

    def start(self) -> Simulation:
        """Load and initialize the components."""
        system, table = self.system, self.table
        with at("initial"):
            conditions = {self.port(name): float(value) for name, value in system.initial.items()}
        cells: Any = (column.data for column in np.ascontiguousarray(table.values.T)) if table else ()
        times: Any = np.ascontiguousarray(table.times).data if table else ()
        setup = Setup(
            self.start_time,
            self.stop_time,
            self.sources,
            {Port(name, key): value for name, values in self.values.items() for key, value in values.items()},
            InputTable(times, dict(zip(self.fed, cells)), system.interpolate),
            conditions,
            self.step_size,
            system.output_interval,
            system.master,
            system.tolerance,
            system.conserve,
        )
        simulation = Simulation(self.members.components(), setup)
        self.step_size = simulation.step_size
        return simulation

    def _seed(self, name: str) -> None:
        """Give each random component a stream that depends on its name, and not on what else is running."""
        model = self.models[name]
        if variable := model.roles.get(Role.SEED):
            given = self.value(Port(name, variable))
            if self.system.seed is not None or (model.is_block and not given):
                mixed = zlib.crc32(ascii((self.system.seed, name, given)).encode())
                self.values[name][variable] = 1 + mixed % MAX_INTEGER

    def _connect(self, connection: str) -> None:
        ends = connection.split("->")
        if len(ends) != 2:
            raise InputError("write it as 'component.output -> component.input'")
        source, target = map(self.port, ends)
        given, taken = self.variable(source), self.variable(target)
        if given.causality != "output":
            raise InputError(f"{source} is not an output, but has causality {given.causality}")
        if taken.causality != "input":
            raise InputError(f"{target} is not an input, but has causality {taken.causality}")
        if given.type != taken.type:
            raise InputError(f"{source} is {given.type}, but {target} is {taken.type}")
        self._claim(target)
        if given.unit and taken.unit and given.unit != taken.unit:
            log.warning("%s is in %s and %s in %s. The number passes as it is", source, given.unit, target, taken.unit)
        self.sources[target] = source

    def _claim(self, target: Port) -> None:
        if target in self.sources or target in self.fed:
            raise InputError(f"{target} is already driven by {self.sources.get(target, 'another column')}")
        switch = self.variable(target).unless
        if switch and self.value(Port(target.component, switch)):
            raise InputError(f"{target} is switched off. Set {qualified(target.component, switch)} = false to use it")

    def _feed(self, table: Table) -> None:
        spellings: dict[str, list[str]] = {}
        for component, model in self.models.items():
            for variable in model.variables:
                spellings.setdefault(qualified(component, variable).lower(), []).append(qualified(component, variable))
        source = self.system.input if isinstance(self.system.input, str | Path) else "input"

        def meant(heading: str) -> str:
            return heading if heading.lower() in spellings else without_unit(heading)

        for heading, column in zip(table.names, table.values.T):
            with at(f"{source}: column {heading!r}"):
                matches = spellings.get(meant(heading).lower(), [])
                self._feed_column(self.port(matches[0] if len(matches) == 1 else meant(heading)), column, table)
        for heading, fault in table.remarks.items():
            if meant(heading).lower() in spellings or not table.names:
                raise InputError(f"{source}: column {heading!r}: {fault}")
            log.warning("%s: column %r holds no numbers, and is left out", source, heading)

    def _feed_column(self, port: Port, column: Any, table: Table) -> None:
        variable = self.variable(port)
        if variable.causality != "input" and not (variable.causality == "parameter" and variable.tunable):
            raise InputError(f"{port} is neither an input nor a tunable parameter. Remove the column")
        self._claim(port)
        _check_column(column, variable.type, table)
        self.fed.append(port)

    def _refuse_missing_values(self) -> None:
        driven = {*self.sources, *self.fed}
        for name, model in self.models.items():
            given = self.system.components[name]["parameters"]
            for port in (Port(name, v.name) for v in model.variables.values() if v.role == Role.REQUIRED):
                if (
                    port not in driven
                    and port.variable not in given
                    and not self.variable(port).start
                    and name != SINGLE
                ):
                    raise InputError(f"{port} has no value. Connect it, or give it one under parameters")

    def _choose_times(self) -> None:
        system, table = self.system, self.table
        own = self.models[SINGLE].experiment if SINGLE in self.models else Experiment()
        first_row = table.times[0] if table and SINGLE in self.models else None
        start = _first(system.start_time, first_row, own.start_time, 0.0)
        has_span = table and table.times[-1] > start
        stop = _first(system.stop_time, table.times[-1] if table and has_span else None, own.stop_time)
        if stop is None:
            raise InputError("stop_time is missing. Set it in the system, or pass --stop-time")
        if stop <= start:
            raise InputError(f"stop_time = {stop:g}: use a time after the start, {start:g}")
        self.start_time: float = start
        self.stop_time: float = stop
        # An FMU's own step suits its own experiment.
        own_step = own.step_size if system.stop_time is None and not has_span else None
        self.step_size = _first(system.step_size, own_step)

    def _choose_columns(self) -> None:
        if self.system.record is None:
            outputs = (Port(component, name) for component, model in self.models.items() for name in model.outputs)
            self.columns = [
                *sorted(self.fed),
                *(p for p in outputs if self.variable(p).type != "String" and str(p) != "time"),
            ]
            return
        with at("record"):
            self.columns = list(dict.fromkeys(map(self.port, self.system.record)))
            for port in self.columns:
                if self.variable(port).type == "String":
                    raise InputError(f"{port} is a String. Results hold numbers only")


def _first(*candidates: Any) -> Any:
    return next((float(candidate) for candidate in candidates if candidate is not None), None)


def _check_column(column: Any, kind: str, table: Table) -> None:
    if kind == "String":
        raise InputError("a table cannot drive a String")
    if kind != "Real":
        lowest, highest = (0, 1) if kind == "Boolean" else (-MAX_INTEGER - 1, MAX_INTEGER)
        for (row,) in np.argwhere((column != column.round()) | (column < lowest) | (column > highest))[:1]:
            raise InputError(f"row {table.rows[row]}: {column[row]:g} is not a valid {kind}")
