"""The Model Exchange face of a block: no continuous states, and one co-simulation step per time event."""

from collections.abc import Callable
from math import isfinite

from ..core.clock import NEGLIGIBLE, ROUND_OFF
from ..core.component import Slot
from ..core.errors import InputError
from ..core.variables import Value, Variable
from ..slave.component import SlaveComponent
from ..slave.life_cycle import INITIALIZING, RUNNING, require
from ..slave.state import State

MAX_SAMPLES = 1_000_000
"""How many samples a host may skip at once."""

_FIELDS = ("time", "has_left_initialization", "period", "sample", "read_at", "lateness")


class ModelExchange:
    """Samples a block.

    The block initializes until the first event, because OpenModelica sets parameters and inputs only after it has
    left initialization mode. From then on, inputs may be a solver's trials, so they reach the block only in the
    event at a sample.

    OpenModelica finds events slightly late, ours as well as those that make an input jump. For a host that is late,
    each sample is two events: the step comes just before it, and the inputs are read just after it.
    """

    CALLS = ("set_time", "event_indicator", "completed_integrator_step", "new_discrete_states")

    def __init__(self, component: SlaveComponent) -> None:
        self.component = component
        self.step = component.stepper(component.clock)
        self.time = 0.0
        self.has_left_initialization = False
        self.period = 0.0
        self.sample = 0
        self.read_at: float | None = None  # the host's time when it gave the current sample's inputs
        self.lateness = 0.0  # of the host's events, relative to 1 + |time|
        self.offered: dict[str, Value] = {}

    def calls(self) -> dict[str, Callable[..., object]]:
        """The functions for `CALLS`."""
        functions = (self.set_time, self.event_indicator, self.completed_integrator_step, self.new_discrete_states)
        return dict(zip(self.CALLS, functions))

    def allows_short_cuts(self) -> bool:
        return False

    def slot(self, variable: Variable, *, writing: bool) -> Slot | None:
        return None

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        self.component.set_up(start_time, stop_time, tolerance)
        self.time = start_time

    def exit_initialization(self) -> None:
        require("leaving initialization", RUNNING if self.has_left_initialization else self.component.mode)
        self.has_left_initialization = True

    def set_time(self, time: float) -> None:
        if not isfinite(time):
            raise InputError(f"time = {time}: use a finite number")
        self.time = time

    def set_all(self, changes: list[tuple[Variable, Value]]) -> None:
        start = self.component.clock.start
        is_at_start = not self.period and (self.time <= start or not self.has_left_initialization)
        for variable, value in changes:
            if variable.causality == "input" and not is_at_start:
                self.offered[variable.name] = value
            else:
                self.offered.pop(variable.name, None)
                self.component.set_all([(variable, value)])

    def get(self, name: str) -> Value:
        return self.offered[name] if name in self.offered else self.component.get(name)

    def event_indicator(self) -> float:
        """Turns positive just after the start. Unless it starts at 0, OpenModelica has no first event without it."""
        start = self.component.clock.start
        return 1.0 if self.period else (self.time - start) / (1 + abs(start)) - 1e-14

    def completed_integrator_step(self) -> None:
        # OpenModelica reports the end of an event's iteration this way. By now it has fed our new outputs back.
        if self.time == self.read_at:
            self._read_inputs()

    def new_discrete_states(self) -> float:
        """Handle an event, and return the time of the next."""
        component, start = self.component, self.component.clock.start
        if not self.period and self.has_left_initialization and component.mode == INITIALIZING:
            component.exit_initialization()
            self.period = component.sampling_step()
            if self.time > start:
                self.lateness = max(1e-11, (self.time - start) / (1 + abs(start)))
        require("an event", component.mode)
        slack = ROUND_OFF * (abs(start) + abs(self.time)) + (0.0 if self.lateness else NEGLIGIBLE * self.period)
        if self.time - self._time_of(self.sample) > MAX_SAMPLES * self.period or slack > self.period / 2:
            raise InputError(f"communicationStep = {self.period}: too short for time {self.time}. Use a longer one")
        while True:
            reading = self._time_of(self.sample) + (self._margin(self.sample) if self.sample else 0.0)
            if self.time == self.read_at or (self.read_at is None and self.time >= reading - slack):
                self.read_at = self.time
                self._read_inputs()
            if self.read_at is None:
                return reading
            stepping = self._time_of(self.sample + 1) - self._margin(self.sample + 1)
            if self.time < stepping - slack:
                return stepping
            self.step(component.clock.advance(self._time_of(self.sample), self.period))
            self.sample += 1
            self.read_at = None

    def _margin(self, sample: int) -> float:
        return min(4 * self.lateness * (1 + abs(self._time_of(sample))), self.period / 4)

    def _time_of(self, sample: int) -> float:
        return self.component.clock.start + sample * self.period

    def _read_inputs(self) -> None:
        for name, value in self.offered.items():
            self.component.set(name, value)
        self.offered.clear()

    def save(self) -> State:
        own = {name: getattr(self, name) for name in _FIELDS}
        return {**self.component.save(), "exchange": {**own, "offered": list(self.offered.items())}}

    def restore(self, saved: State) -> None:
        self.component.restore(saved)
        vars(self).update(
            {name: saved["exchange"][name] for name in _FIELDS}, offered=dict(saved["exchange"]["offered"])
        )
