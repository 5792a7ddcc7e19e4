"""A system with its names looked up and everything checked that can be before a run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from ..core.component import Stations
from ..core.errors import InputError, SimulationError, at
from ..core.model import Experiment
from ..core.units import SECOND
from ..core.variables import Role, mixed_seed
from ..engine.feed import InputTable
from ..engine.network import Network
from ..engine.ports import Port
from ..engine.simulation import Setup, Simulation
from .arrival_logs import LOG, as_text, is_unread
from .columns import Columns, Series
from .connections import Connections
from .dates import named_zone
from .effects import refuse_idle_values
from .members import Members
from .recorded import Recorded
from .shapes import is_continuous, moving
from .system import SINGLE, System
from .table import Table, table_for
from .timeline import Timeline
from .trials import Trials, unheard


class Plan:
    """Use it in a `with` block: it owns the components. It serves for one run."""

    def __init__(
        self, system: System, *, is_packed: bool = False, measured: Table | None = None, is_tallied: bool = False
    ) -> None:
        """A system that `is_packed` has its ports open to a host, and needs no stop time.

        A table of `measured` values shares the run's clock. Those, and a run that `is_tallied` over
        time, count from `warm_up`, which then needs no entity block.
        """
        self.is_packed, self._is_tallied = is_packed, is_tallied
        self.given = system
        """As the user has it. `system` has numbers for its dates and shared values, and text for its logs."""
        table = self._read_tables(system.resolved(), measured)
        system = self.system
        self.output_times: Sequence[float] = ()
        """If any, the only times before the stop to get rows, in their order."""
        self.tallied_from: float | None = None
        """If set, there is a row at this time, and one for every event."""
        self.step_size: float | None = None
        """Where it is not given, `start` chooses it."""
        self._network: Network | None = None
        self.fed: list[Port] = []
        """The inputs for the table's columns."""
        self.fed_units: dict[Port, str] = {}
        """The units that their headings give them."""
        self._begins: dict[Port, float] = {}
        """For each of them, the time of its first row."""
        self._set_by_table: list[Port] = []
        """The parameters that the table sets once, before the start."""
        with ExitStack() as cleanup:
            self.members = members = Members(system, cleanup, table.labels if table else ())
            self.models, self.values, self.variable, self.value = (
                members.models,
                members.values,
                members.variable,
                members.value,
            )
            self.connections = connections = Connections(system, members)
            self.sources, self.links = connections.sources, connections.links
            self._refuse_unclear_time()
            self.table = self._feed(table) if table else None
            self.outside = self._open_inputs() if is_packed else []
            """The inputs that a host drives."""
            self.driven = [*self.sources, *self.fed, *self.outside]
            self._refuse_missing_values()
            warms_blocks = system.warm_up and not (measured or is_tallied)
            if any(Role.WARM_UP in model.roles for model in self.models.values()) or system.pools or warms_blocks:
                from .stations import prepare_stations  # here, so that other systems start without

                prepare_stations(connections, set(self.driven))
            self._seed()
            self._choose_times(needs_stop=not is_packed, measured=measured)
            if not is_packed:  # or its host may yet switch them on
                refuse_idle_values(system, members, self._drivers(table), [*self.fed, *self._set_by_table])
            self.names, self.columns = Recorded(self.given, connections, self.driven).columns(self.fed)
            """The results' headings, and their variables."""
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> "Plan":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def port(self, name: str) -> Port:
        """The variable that a user means, by its own name or by that of a port."""
        return self.connections.port(self.given.behind(name.strip())[0])

    def ports(self, name: str) -> list[Port]:
        """The same, where that may be an array."""
        return self.connections.ports(self.given.behind(name.strip())[0])

    def conditions(self) -> dict[Port, float]:
        """Those for the start."""
        with at("initial"):
            return {port: float(value) for name, value in self.system.initial.items() for port in self.ports(name)}

    def start(self) -> Simulation:
        """Load and initialize the components, and choose the step."""
        components = self.members.components()
        simulation = Simulation(components, self._setup(), self._stations(components))
        finer = self._trials(simulation).finer_step()
        self.step_size = simulation.step_size = finer or simulation.step_size
        self._network = simulation.network
        return simulation

    @property
    def misses_events(self) -> bool:
        """Whether entities may have moved between the rows so far."""
        return bool(self.system.output_interval or (self._network and self._network.misses_events))

    def finer_step(self) -> float | None:
        """What trial runs call for in place of the default step, if the system can run as it stands."""
        if self.step_size:
            return None
        with suppress(InputError, SimulationError), ExitStack() as cleanup:
            with unheard():
                simulation = cleanup.enter_context(self._double(self.models, self._setup()))
            return self._trials(simulation).finer_step()
        return None

    def _trials(self, simulation: Simulation) -> Trials:
        return Trials(simulation, self._double, self.members.may_repeat, is_tallied=self._is_tallied)

    @contextmanager
    def _double(self, names: Collection[str], setup: Setup) -> Iterator[Simulation]:
        with self.members.doubles(names) as components:
            yield Simulation(components, setup, self._stations(components))

    def _setup(self) -> Setup:
        system, table = self.system, self.table
        return Setup(
            self.start_time,
            self.stop_time,
            self.sources,
            {Port(name, key): value for name, values in self.values.items() for key, value in values.items()},
            table.for_engine(self.fed, system.interpolate) if table else InputTable(),
            self.conditions(),
            self.step_size,
            system.output_interval,
            system.master,
            system.tolerance,
            system.conserve,
            output_times=self.output_times,
            tallied_from=self.tallied_from,
            midpoint=self.midpoint,
        )

    def _stations(self, components: Mapping[str, Any]) -> Stations | None:
        if not (blocks := {name: each.slave for name, each in components.items() if self.members.is_station(name)}):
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
        taken = dict.fromkeys(self.fed)
        for name in self.system.ports:
            with at(f"ports.{name}"):
                names = (each for each in self.system.behind(name) if not self.system.pool_in(each))
                for port in chain.from_iterable(map(self.connections.ports, names)):
                    if self.variable(port).causality == "input":
                        self.connections.claim(port, taken)
                        taken[port] = None
        return list(taken)[len(self.fed) :]

    def _read_tables(self, system: System, measured: Table | None) -> Table | None:
        """Settle the unit of time and the dates, which the components are made with."""
        for key in (
            key
            for key in ("columns", "where", "sheet", "row_length")
            if getattr(system, key) and system.input is None and not measured
        ):
            raise InputError(f"{key} has no effect, since there is no input table. Give one, or remove it")
        if system.lanes and system.input is None:
            raise InputError("lanes names a column of the input table, and there is none. Give one, or use width")
        table = None if system.input is None else table_for(system, system.input, system.columns)
        logs = {
            name: Table(log, date_order=system.date_order, zone=named_zone(system.time_zone))
            for name, spec in system.components.items()
            if "block" in spec and is_unread(log := spec["parameters"].get(LOG))
        }
        self.timeline = Timeline(system, [each for each in (table, *logs.values(), measured) if each])
        self.system, self.calendar = replace(self.timeline.system), self.timeline.calendar
        texts = [value for spec in system.components.values() for value in spec["parameters"].values()]
        for name, log in logs.items():
            self.system.components[name]["parameters"][LOG] = as_text(log, self.timeline, texts)
        return table

    def _refuse_unclear_time(self) -> None:
        table, unit = self.timeline.named_by, self.timeline.unit
        if not table or not unit or unit.to_base == SECOND.to_base:
            return
        for name, model in self.models.items():
            if name in self.members.fmus and not model.is_block:
                raise InputError(
                    f"{table.name} has its time in {unit.name}, and the FMU {name or model.name} may count in that or "
                    f"in seconds. Say which, with --time-unit s or --time-unit {unit.name}"
                )

    def _feed(self, table: Table) -> Series:
        columns = Columns(table, self.connections, self.given, self.timeline)
        times, fed, start_values, begins = columns.inputs(
            self.timeline.times(table), interpolate=self.system.interpolate, row_length=self.system.row_length
        )
        self.fed, self.fed_units, self._set_by_table = list(fed), columns.units, list(start_values)
        self._begins = {port: begins.get(port, times[0]) for port in fed}
        for port, value in start_values.items():
            self.values[port.component][port.variable] = value
        return Series(times, list(fed.values()))

    def _drivers(self, table: Table | None) -> dict[Port, str]:
        """What sets each port from the start on. Before a table's first row, a port has its own value."""
        fed = [port for port, time in self._begins.items() if time <= self.start_time]
        connected = {port: f"the connection from {source}" for port, source in self.sources.items()}
        return {**connected, **dict.fromkeys((*fed, *self._set_by_table), f"the table {table and table.name}")}

    def _refuse_missing_values(self) -> None:
        driven = set(self.driven)
        for name, model in self.models.items():
            for variable in (v for v in model.variables.values() if v.role == Role.REQUIRED and not v.start):
                port, is_input = Port(name, variable.name), variable.causality == "input"
                if not (port in driven or self.members.is_given(port) or (name == SINGLE and is_input)):
                    remedy = "Connect it, or give" if is_input else "It is a name in an expression, so give"
                    raise InputError(f"{self.members.lanes.shown(port)} has no value. {remedy} it one under parameters")

    def _choose_times(self, *, needs_stop: bool, measured: Table | None) -> None:
        system, table = self.system, self.table
        own = self.models[SINGLE].experiment if SINGLE in self.models else Experiment()
        first_row = table.times[0] if table and SINGLE in self.models else None
        start = _first(system.start_time, first_row, own.start_time, 0.0)
        has_span = table and table.times[-1] > start
        last_measured = self.timeline.times(measured).max() if measured else None
        stop = _first(system.stop_time, last_measured, table.times[-1] if table and has_span else None, own.stop_time)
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
        # Whoever gives a step may mean a discrete-time model, as in system dynamics.
        self.midpoint = system.conserve and (not system.step_size if system.midpoint is None else system.midpoint)

    def is_held(self, port: Port) -> bool:
        """Whether a result keeps its value from one row to the next, as far as the declarations tell."""
        if port in self._begins and is_continuous(self.members, port):
            return not self.system.interpolate
        port = self.sources.get(port, port)
        return not (is_continuous(self.members, port) or port in self._moving)

    @cached_property
    def _moving(self) -> set[Port]:
        fed = enumerate(self.fed) if self.system.interpolate else ()
        ramps = {port for column, port in fed if self.table and self.table.has_slopes(column)}
        return moving(self.members, self.sources, ramps, midpoint=self.midpoint)


def _first(*candidates: Any) -> Any:
    return next((float(candidate) for candidate in candidates if candidate is not None), None)
