"""A system with its names looked up and everything checked that can be before a run."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..core.component import Stations
from ..core.errors import InputError, at
from ..core.model import Experiment
from ..core.variables import MAX_INTEGER, Role, mixed_seed
from ..engine.feed import InputTable
from ..engine.ports import Port, qualified
from ..engine.simulation import Setup, Simulation
from .connections import Connections
from .members import Members
from .system import SINGLE, System
from .table import Table, read_table, without_unit

log = logging.getLogger("fmu_components")


class Plan:
    """Use it in a `with` block: it owns the components. It serves for one run."""

    def __init__(self, system: System, *, is_packed: bool = False) -> None:
        """A system that `is_packed` has its ports open to a host, and needs no stop time."""
        self.system = system
        self.step_size: float | None = None
        """Where it is not given, `start` chooses it."""
        self.fed: list[Port] = []
        """The inputs for the table's columns."""
        with ExitStack() as cleanup:
            self.members = members = Members(system, cleanup)
            self.models, self.values, self.variable, self.value = (
                members.models,
                members.values,
                members.variable,
                members.value,
            )
            self.connections = connections = Connections(system, members)
            self.sources, self.links = connections.sources, connections.links
            self.table = None if system.input is None else read_table(system.input)
            if self.table:
                self._feed(self.table)
            self.outside = self._open_inputs() if is_packed else []
            """The inputs that a host drives."""
            self.driven = [*self.sources, *self.fed, *self.outside]
            self._refuse_missing_values()
            if any(Role.WARM_UP in model.roles for model in self.models.values()) or system.pools or system.warm_up:
                from .stations import prepare_stations  # here, so that other systems start without

                prepare_stations(connections, set(self.driven))
            self._seed()
            self._choose_times(needs_stop=not is_packed)
            self._choose_columns()
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def port(self, name: str) -> Port:
        """The variable that a user means, by its own name or by that of a port."""
        return self.connections.port(self.system.behind(name.strip())[0])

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
        simulation = Simulation(self.members.components(), setup, self._stations())
        self.step_size = simulation.step_size
        return simulation

    def _stations(self) -> Stations | None:
        members = self.members
        if not (blocks := {name: each.slave for name, each in members.blocks.items() if members.is_station(name)}):
            return None
        from ..blocks.entity_network import EntityNetwork

        return EntityNetwork(blocks, self.links, self.system.pools, driven=self.driven, read=self.sources.values())

    def _seed(self) -> None:
        """Give each random component streams of its own, which do not depend on what else is running."""
        taken = set()
        for name, model in self.models.items():
            if variable := model.roles.get(Role.SEED):
                seed = given = self.value(Port(name, variable))
                if self.system.seed is not None or (model.is_block and (not given or given in taken)):
                    seed = self.values[name][variable] = mixed_seed(self.system.seed, name, given)
                taken.add(seed)

    def _open_inputs(self) -> list[Port]:
        inputs: list[Port] = []
        for name in self.system.ports:
            with at(f"ports.{name}"):
                for port in (
                    self.connections.port(each) for each in self.system.behind(name) if not self.system.pool_in(each)
                ):
                    if self.variable(port).causality == "input":
                        self.connections.claim(port, [*self.fed, *inputs])
                        inputs.append(port)
        return inputs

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
        self.connections.claim(port, self.fed)
        _check_column(column, variable.type, table)
        self.fed.append(port)

    def _refuse_missing_values(self) -> None:
        driven = set(self.driven)
        for name, model in self.models.items():
            for variable in (v for v in model.variables.values() if v.role == Role.REQUIRED and not v.start):
                port, is_input = Port(name, variable.name), variable.causality == "input"
                if not (port in driven or self.members.is_given(port) or (name == SINGLE and is_input)):
                    remedy = "Connect it, or give" if is_input else "It is a name in an expression, so give"
                    raise InputError(f"{port} has no value. {remedy} it one under parameters")

    def _choose_times(self, *, needs_stop: bool) -> None:
        system, table = self.system, self.table
        own = self.models[SINGLE].experiment if SINGLE in self.models else Experiment()
        first_row = table.times[0] if table and SINGLE in self.models else None
        start = _first(system.start_time, first_row, own.start_time, 0.0)
        has_span = table and table.times[-1] > start
        stop = _first(system.stop_time, table.times[-1] if table and has_span else None, own.stop_time)
        self.has_stop_time = stop is not None
        if stop is None and not needs_stop:
            stop = start + 1.0
        if stop is None:
            raise InputError("stop_time is missing. Set it in the system, or pass --stop-time")
        if stop <= start:
            raise InputError(f"stop_time = {stop:g}: use a time after the start, {start:g}")
        if system.warm_up is not None and system.warm_up >= stop and needs_stop:
            raise InputError(f"warm_up = {system.warm_up:g}: use a time before the stop, {stop:g}")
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
            self.names = list(map(str, self.columns))
            """The columns' headings."""
            return
        with at("record"):
            self.names = list(dict.fromkeys(name.strip() for name in self.system.record))
            self.columns = list(map(self._shown, self.names))
            for port in self.columns:
                if self.variable(port).type == "String":
                    raise InputError(f"{port} is a String. Results hold numbers only")

    def _shown(self, name: str) -> Port:
        """Like a connected input, the arrivals by a link show their source's value."""
        port = self.port(name)
        links = [link for link in self.links if Port(link.target, "arrivals") == port]
        if len(links) > 1:
            raise InputError(f"{port} counts no links, and several enter there. Record their sources' departures")
        for source, exit, _ in links:
            return Port(
                source, "departures" if "departures" in self.models[source].variables else f"departures[{exit + 1}]"
            )
        return port


def _first(*candidates: Any) -> Any:
    return next((float(candidate) for candidate in candidates if candidate is not None), None)


def _check_column(column: Any, kind: str, table: Table) -> None:
    if kind == "String":
        raise InputError("a table cannot drive a String")
    if kind != "Real":
        lowest, highest = (0, 1) if kind == "Boolean" else (-MAX_INTEGER - 1, MAX_INTEGER)
        for (row,) in np.argwhere((column != column.round()) | (column < lowest) | (column > highest))[:1]:
            raise InputError(f"row {table.rows[row]}: {column[row]:g} is not a valid {kind}")
