"""A run of coupled components, from initialization to the last row."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..core.component import Component
from ..core.errors import InputError
from ..core.variables import Value
from .couplings import Couplings
from .feed import Column, Feed, InputTable
from .initialization import initialize
from .masters import MASTERS
from .network import Network
from .ports import Port
from .recorder import Observer, Recorder
from .schedule import Schedule, resolution
from .step_size import default_step

MAX_STEPS = 10_000_000_000


class Setup(NamedTuple):
    """How components are connected and run. The keys of a system file say what each field means."""

    start_time: float
    stop_time: float
    sources: Mapping[Port, Port] = {}
    """For each connected input, its output."""
    values: Mapping[Port, Value] = {}
    table: InputTable = InputTable()
    initial: Mapping[Port, float] = {}
    step_size: float | None = None
    output_interval: float | None = None
    master: str = "jacobi"
    tolerance: float = 1e-3
    conserve: bool = True


class Simulation:
    """Initializes the components, which must be new, and chooses the step."""

    def __init__(self, components: Mapping[str, Component], setup: Setup) -> None:
        self.setup = setup
        start, stop, table = setup.start_time, setup.stop_time, setup.table
        columns = {}
        for port, cells in table.columns.items():
            variable = components[port.component].model.variable(port.variable)
            is_linear = table.interpolate and variable.type == "Real" and not variable.is_discrete
            columns[port] = Column(cells, setup.values.get(port, variable.start), is_linear=is_linear)
        feed = Feed(table.times, columns, start, resolution(start, stop))
        self.network = Network(components, setup.sources, feed, start)
        self.solved = initialize(self.network, setup.values, setup.initial, stop)
        """The initial values that the conditions have led to."""
        self.couplings = Couplings(self.network, conserve=setup.conserve)
        self.step_size = setup.step_size or default_step(self.couplings, stop - start)
        for key, step in (("step_size", self.step_size), ("output_interval", setup.output_interval)):
            if step and ((stop - start) / step > MAX_STEPS or step < 10 * resolution(start, stop)):
                raise InputError(f"{key} = {step:g}: too short for a run from {start:g} to {stop:g}. Use a longer one")

    def run(
        self, columns: Sequence[Port], observer: Observer, between_steps: Callable[[], object] | None = None
    ) -> None:
        """The observer gets every row up to the end, a failure or an interruption.

        `between_steps` is called at the start and after each step, once the row for that time has been taken.
        """
        setup, network, couplings = self.setup, self.network, self.couplings
        schedule = Schedule(couplings, setup.stop_time, self.step_size, setup.output_interval)
        master = MASTERS[setup.master](couplings, self.step_size, setup.tolerance)
        recorder = Recorder(network, columns, observer)
        jumps, feed, program = schedule.jumps, network.feed, master.program
        feed.slack = schedule.slack
        start, now, length = setup.start_time, 0.0, schedule.length
        try:
            while True:
                network.time = time = start + now if now < length else setup.stop_time
                if feed.columns:
                    feed.move_to(now)
                    couplings.tell_of_table()
                end = schedule.regular_end(now)
                is_calm = now < end < schedule.calm_until
                if not is_calm:
                    network.run(jumps.asked.present)
                    if now >= length:
                        break
                    end = schedule.asked_end(now, end)
                step = schedule.length_of(now, end)
                if not is_calm:
                    program.look_ahead(master.first_try(step))
                if schedule.is_result:
                    recorder.record(time)
                if between_steps:
                    between_steps()
                if is_calm:
                    network.run(program.bare_steps, network.clock.advance(time, step))
                elif (taken := master.advance(time, step)) != step:
                    end = now + taken
                now = end
            recorder.record(time)
            if between_steps:
                between_steps()
        finally:
            recorder.flush()
        for name, component in network.components.items():
            with network.blaming(name):
                component.terminate()
