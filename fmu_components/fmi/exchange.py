"""The Model Exchange face of a component: the host's solver moves the time, and may take it back."""

from collections.abc import Callable
from math import isfinite
from typing import TYPE_CHECKING, Any

from ..core.clock import NEVER, ROUND_OFF
from ..core.component import Slot
from ..core.errors import InputError
from ..core.variables import Role, Value, Variable
from ..slave.component import SlaveComponent
from ..slave.law import has_law
from ..slave.life_cycle import FAILED, INITIALIZING, RUNNING, require
from ..slave.state import State
from .hosts import Host, OpenModelica, UsualHost

if TYPE_CHECKING:
    from .driver import Driver

_INSTANT = 4e-12
"""Two times are one instant within this share of 1 + the time elapsed. OpenModelica finds an event to within 2e-12."""

_STEEPNESS = 1e6
"""The slope of the event indicator. It is steep because OpenModelica ignores an indicator until it is 1e-10 past 0."""


def _as_indicator(overrun: float) -> float:
    return _STEEPNESS * (overrun if overrun > -1.0 else -1.0) or -1.0


class ModelExchange:
    """Initializes a component, and then hands it to the `Driver` that suits it, by way of a `Host`.

    Initialization lasts until the first event or until the time moves, because OpenModelica sets parameters and inputs
    only after it has left initialization mode. `on_start` is called then.
    """

    def __init__(self, component: SlaveComponent, on_start: Callable[[], object]) -> None:
        self.component, self.on_start = component, on_start
        self.time = self.start = 0.0
        self.has_left_initialization = False
        inputs = [v.name for v in component.variables if v.causality == "input"]
        self.outputs = [v.name for v in component.variables if v.causality == "output" and v.type != "String"]
        self.host: Host = UsualHost(component, lambda: list(map(self.get, inputs)))
        self.driver: Driver | None = None
        self.has_law = has_law(type(component.slave))
        self.no_time = 0.0
        """A delay's timeOfNextEvent stays 0. OpenModelica solves for all outputs in a loop, and fails on 1e60."""

    def calls(self) -> dict[str, Callable[..., object]]:
        """The launcher's calls that only this face has. It calls `evaluate` between any change and any question."""
        return {
            "set_time": self.set_time,
            "evaluate": self.evaluate,
            "event_indicator": self.event_indicator,
            "completed_integrator_step": self.completed_integrator_step,
            "enter_event_mode": self.enter_event_mode,
            "enter_continuous_time_mode": self.enter_continuous_time_mode,
            "new_discrete_states": self.new_discrete_states,
        }

    def allows_short_cuts(self) -> bool:
        """Whether the launcher may use `slot`."""
        return self.driver is not None and self.component.mode == RUNNING

    def slot(self, variable: Variable, *, writing: bool) -> Slot | None:
        """Where the launcher finds a variable."""
        own = self._own_slot(variable)
        if own and writing and (variable.causality != "input" or variable.choices):
            return None
        return own or self.component.direct_slot(variable, writing=writing)

    def _own_slot(self, variable: Variable) -> Slot | None:
        if variable.role == Role.EVENT_TIME and self.has_law:
            return Slot(self, "no_time", 0.0, 0.0)
        return self.driver.slot(variable) if self.driver else None

    # Initialization.

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        """Tell the span of the run."""
        self.component.set_up(start_time, stop_time, tolerance)
        self.time = self.start = start_time

    def exit_initialization(self) -> None:
        """Note the call. The component leaves initialization only at the first event, or when the time moves."""
        require("leaving initialization", RUNNING if self.has_left_initialization else self.component.mode)
        self.has_left_initialization = True

    def _start(self) -> None:
        if self.has_left_initialization and self.component.mode == INITIALIZING:
            self.component.exit_initialization()
            law = None if self.component.communication_step else self.component.continuous_law()
            self.driver = self.host.drive(None if not law or law.is_sampled else law)
            self.driver.evaluate(0.0, self._near(0.0))
            self.driver.confirm()
            self.on_start()

    def _near(self, elapsed: float) -> float:
        return _INSTANT * (1.0 + elapsed) + 2.0 * ROUND_OFF * (abs(self.start) + elapsed)

    # Values.

    def set_time(self, time: float) -> bool:
        """Go to a time, which may be an earlier one. Returns whether the time has changed."""
        if not isfinite(time):
            raise InputError(f"time = {time}: use a finite number")
        has_moved, self.time = time != self.time, time
        if self.driver:
            self.host.set_time()
        elif time > self.start and not self.host.error:
            try:
                self._start()
            except InputError as error:
                self.host.fail(error)
        return has_moved

    def set_all(self, changes: list[tuple[Variable, Value]]) -> None:
        """Set variables. A host that sets a fixed parameter after initialization is taken to be OpenModelica."""
        for variable, value in changes:
            is_fixed = variable.causality == "parameter" and not variable.tunable
            if is_fixed and self.has_left_initialization and not self.driver:
                self.host = OpenModelica(self.component)
            if self.driver and variable.causality == "input" and (slot := self.driver.slot(variable)):
                setattr(slot.holder, slot.attribute, value)
            else:
                self.component.set_all([(variable, value)])

    def get(self, name: str) -> Any:
        """Read a variable, from the driver if that keeps it."""
        slot = self._own_slot(self.component.model.variables[name])
        value = getattr(slot.holder, slot.attribute) if slot else self.component.get(name)
        if slot and isinstance(value, float) and not isfinite(value):
            raise InputError(f"{name} = {value}: the result has overflowed. Use smaller inputs")
        return value

    def time_and_indicator(self) -> tuple[float, float]:
        """The values of the variables that FMI 3 adds. Reading them confirms nothing."""
        return self.time, _as_indicator(self.driver.overrun if self.driver else -1.0)

    # The solver's calls.

    def evaluate(self, has_inputs: bool) -> None:
        """Bring the outputs up to date. `has_inputs` tells whether any input has been set for this time."""
        if self.driver and self.component.mode != FAILED:
            elapsed = self.time - self.start if self.time > self.start else 0.0
            try:
                self.host.evaluate(elapsed, self._near(elapsed), has_inputs)
            except InputError as error:
                self.host.fail(error)

    def event_indicator(self) -> float:
        """Above 0 once an event is due, or while an error is waiting for an event to be raised in."""
        if self._is_running():
            try:
                return _as_indicator(self.host.overrun())
            except InputError as error:
                self.host.fail(error)
        return 1.0 if self.host.error else -1.0

    def completed_integrator_step(self) -> bool:
        """Note the end of a solver's step. Returns whether the FMU wants an event."""
        return self._is_running() and self.host.complete_step()

    def enter_event_mode(self) -> None:
        """Note the start of an event."""
        if self._is_running():
            self.host.enter_event()

    def enter_continuous_time_mode(self) -> None:
        """Note the end of an event."""
        if self._is_running():
            self.host.leave_event()

    def _is_running(self) -> bool:
        return self.driver is not None and self.component.mode != FAILED and not self.host.error

    def new_discrete_states(self) -> tuple[bool, bool, float]:
        """Handle an event. Returns whether outputs have changed, whether another event is coming, and its time."""
        if not (self.driver or self.host.error):
            self._start()
            self.evaluate(True)
        if self.host.error:
            raise self.host.error
        require("an event", self.component.mode)
        before = list(map(self.get, self.outputs))
        due = self.host.handle_event()
        return list(map(self.get, self.outputs)) != before, due < NEVER / 2, self.start + due

    # Saved states.

    def save(self) -> State:
        """The state of the component, of this face and of the driver."""
        own = {"time": self.time, "has_left_initialization": self.has_left_initialization}
        return {**self.component.save(), "exchange": own, **(self.driver.save() if self.driver else {})}

    def restore(self, saved: State) -> None:
        """Go back to a saved state, with a new driver of the kind that the state has."""
        self.component.restore(saved)
        own, self.start = saved["exchange"], self.component.clock.start
        self.time, self.has_left_initialization = own["time"], own["has_left_initialization"]
        self.driver = self.host.error = None
        if "continuous" in saved or "stepped" in saved:
            self.driver = self.host.drive(self.component.continuous_law() if "continuous" in saved else None)
            self.driver.restore(saved)
