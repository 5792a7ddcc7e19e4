"""A run of coupled components, from initialization to the last row."""

import logging
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from ..core.component import Component, Stations
from ..core.errors import InputError, StopRequested
from ..core.variables import Value
from .calendar import CalendarRunner
from .couplings import Couplings
from .events import event_totals
from .feed import Column, Feed, InputTable
from .initialization import initialize
from .masters import MASTERS
from .network import Network
from .ports import Port, Sources
from .readings import Readings
from .recorder import Observer, Recorder, Watcher
from .replay import replay
from .run import Run
from .schedule import Schedule, resolution
from .step_size import default_step, own_steps

log = logging.getLogger("fmu_components")

MAX_STEPS = 10_000_000_000


class Setup(NamedTuple):
    """How components are connected and run. The keys of a system file say what each field means."""

    start_time: float
    stop_time: float
    sources: Sources = Sources()
    values: Mapping[Port, Value] = {}
    table: InputTable = InputTable()
    initial: Mapping[Port, float] = {}
    step_size: float | None = None
    output_interval: float | None = None
    master: str = "jacobi"
    tolerance: float = 1e-3
    conserve: bool = True
    outside: Sequence[Port] = ()
    """The inputs that the caller sets between steps."""
    output_times: Sequence[float] = ()
    """Rows for these, in their order, in place of those at an interval."""
    tallied_from: float | None = None
    """For statistics over time: a step ends here, and one at every event, however many there are."""
    midpoint: bool = False
    longest_step: float = inf
    """A bound on the default step."""


class Simulation:
    """Initializes the components, which must be new, and chooses the step."""

    def __init__(self, components: Mapping[str, Component], setup: Setup, stations: Stations | None = None) -> None:
        self.setup = setup
        start, stop, table = setup.start_time, setup.stop_time, setup.table
        columns = {}
        for port, cells in table.columns.items():
            variable = components[port.component].model.variable(port.variable)
            is_linear = table.interpolate and variable.type == "Real" and not variable.is_discrete
            first = setup.values.get(port, variable.start)
            columns[port] = Column(cells, first, is_linear=is_linear, is_logged=port in table.logged)
        feed = Feed(table.times, columns, start, resolution(start, stop))
        self.network = Network(components, setup.sources, feed, start, stations, setup.outside)
        feed.totals = [columns[port] for port in event_totals(self.network) if port in columns]
        self.solved = initialize(self.network, setup.values, setup.initial, stop)
        """The initial values that the conditions have led to."""
        self.couplings = Couplings(self.network, conserve=setup.conserve, midpoint=setup.midpoint)
        self.step_size = setup.step_size or min(default_step(self.couplings, stop - start), setup.longest_step)
        self.own_steps = own_steps(self.network, self.step_size, stop - start)
        for key, step in (("step_size", self.step_size), ("output_interval", setup.output_interval)):
            if step and ((stop - start) / step > MAX_STEPS or step < 10 * resolution(start, stop)):
                raise InputError(f"{key} = {step:g}: too short for a run from {start:g} to {stop:g}. Use a longer one")

    def begin(self) -> Run:
        """The run, before its first step."""
        setup, couplings, stations = self.setup, self.couplings, self.network.stations
        calendar = CalendarRunner(couplings, stations) if stations else None
        schedule = Schedule(
            couplings,
            calendar,
            setup.stop_time,
            self.step_size,
            setup.output_interval,
            setup.output_times,
            setup.tallied_from,
        )
        master = MASTERS[setup.master](couplings, self.step_size, setup.tolerance)
        return Run(couplings, calendar, schedule, master, self.own_steps)

    def run(self, columns: Sequence[Port], observer: Observer, watchers: Sequence[Watcher] = ()) -> None:
        """The observer gets every row up to the end, a failure or an interruption.

        The watchers are called at the start and after each step, once the row for that time has been taken.
        """
        run, network = self.begin(), self.network
        recorder = Recorder(Readings(network, skip_steps=run.schedule.has_output_interval), columns, observer, watchers)
        try:
            replay(run, recorder.visit)
            run.until(self.setup.stop_time, recorder.visit)
        except StopRequested as request:  # the others may have stepped, so there is no further row
            log.warning("%s", request)
        finally:
            recorder.flush()
        for name, component in network.components.items():
            with network.blaming(name):
                component.terminate()
