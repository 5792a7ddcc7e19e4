"""The Model Exchange face of a component: the host's solver moves the time, and may take it back."""

from collections.abc import Callable
from math import isfinite
from typing import TYPE_CHECKING, Any

from ..core.clock import NEVER, ROUND_OFF
from ..core.component import Slot
from ..core.errors import InputError
from ..core.variables import Role, Value, Variable
from ..slave.component import SlaveComponent
from ..slave.law import Law, has_law
from ..slave.life_cycle import FAILED, INITIALIZING, RUNNING, require
from ..slave.state import State

if TYPE_CHECKING:
    from .driver import Driver

_INSTANT = 4e-12
"""Times that differ by this share of 1 + the time elapsed are one. OpenModelica brackets an event to within 2e-12."""

_STEEPNESS = 1e6
"""Of the event indicator. OpenModelica lets one pass 0 by 1e-10 before it takes notice."""


class ModelExchange:
    """Initializes a component, and then hands it to the `Driver` that suits it.

    Initialization lasts until the first event or until the time moves, because OpenModelica sets parameters and inputs
    only after it has left initialization mode. `on_start` is called then.
    """

    def __init__(self, component: SlaveComponent, on_start: Callable[[], object]) -> None:
        self.component, self.on_start = component, on_start
        self.time = self.start = 0.0
        self.has_left_initialization = self.is_openmodelica = False
        """OpenModelica may read some outputs before an event and the others after it. So it gets all in its next round,
        which starts with the time."""
        self.driver: Driver | None = None
        self.polling: Any = None
        self.has_law, self.no_time = has_law(type(component.slave)), 0.0
        """A delay's timeOfNextEvent stays 0. OpenModelica solves for all outputs in a loop, and cannot for 1e60."""
        self.inputs = [v.name for v in component.variables if v.causality == "input"]
        self.announced, self.is_waiting = NEVER, False
        """The time that the host has been given for the next event, and whether it owes us one."""
        self.error: InputError | None = None
        self.before_event: list[Value] = []
        self.closed_at: float | None = None
        """The time of an event that has changed inputs. FMPy goes back to the old ones as it restarts its solver."""
        self.outputs = [v.name for v in component.variables if v.causality == "output" and v.type != "String"]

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
        self.component.set_up(start_time, stop_time, tolerance)
        self.time = self.start = start_time

    def exit_initialization(self) -> None:
        require("leaving initialization", RUNNING if self.has_left_initialization else self.component.mode)
        self.has_left_initialization = True

    def _start(self) -> None:
        if self.has_left_initialization and self.component.mode == INITIALIZING:
            self.component.exit_initialization()
            law = None if self.component.communication_step else self.component.continuous_law()
            self.driver = self._new_driver(None if not law or law.is_sampled else law)
            self.driver.evaluate(0.0, self._near(0.0))
            self.driver.confirm()
            self.on_start()

    def _new_driver(self, law: Law | None) -> "Driver":
        # Each is imported here, since the start of a run counts.
        if law:
            from .continuous import Continuous

            return Continuous(self.component, law)
        from .polling import Polling
        from .stepped import Stepped

        driver = Stepped(self.component, shows_late=self.is_openmodelica)
        if self.is_openmodelica and driver.discrete:
            self.polling = Polling(driver)
        return driver

    def _near(self, elapsed: float) -> float:
        return _INSTANT * (1.0 + elapsed) + 2.0 * ROUND_OFF * (abs(self.start) + elapsed)

    # Values.

    def set_time(self, time: float) -> None:
        if not isfinite(time):
            raise InputError(f"time = {time}: use a finite number")
        self.time = time
        if not (self.driver or self.error) and time > self.start:
            try:
                self._start()
            except InputError as error:
                self._put_off(error)
        if self.is_openmodelica and self.driver:
            self.driver.show()

    def set_all(self, changes: list[tuple[Variable, Value]]) -> None:
        for variable, value in changes:
            if variable.causality == "parameter" and not (variable.tunable or self.driver):
                self.is_openmodelica = self.has_left_initialization
            if self.driver and variable.causality == "input" and (slot := self.driver.slot(variable)):
                setattr(slot.holder, slot.attribute, value)
            else:
                self.component.set_all([(variable, value)])

    def get(self, name: str) -> Any:
        slot = self._own_slot(self.component.model.variables[name])
        value = getattr(slot.holder, slot.attribute) if slot else self.component.get(name)
        if slot and isinstance(value, float) and not isfinite(value):
            raise InputError(f"{name} = {value}: the result has overflowed. Use smaller inputs")
        return value

    # The solver's calls.

    def evaluate(self) -> None:
        if self.driver and self.time != self.closed_at and self.component.mode != FAILED:
            elapsed = self.time - self.start if self.time > self.start else 0.0
            self.error = None
            try:
                self.driver.evaluate(elapsed, self._near(elapsed))
            except InputError as error:
                self._put_off(error)

    def _put_off(self, error: InputError) -> None:
        """OpenModelica calls a run successful unless it fails in an event. So the error has to wait for one."""
        if not self.is_openmodelica:
            raise error
        self.error = error

    def _confirm(self) -> None:
        if self.driver and self.time != self.closed_at and self.component.mode != FAILED and not self.error:
            try:
                self.driver.confirm()
            except InputError as error:
                self._put_off(error)

    def event_indicator(self) -> float:
        """Solvers look for events only along the solution that they have accepted."""
        self._confirm()
        if self.error or not self.driver:
            return 1.0 if self.error else -1.0
        overrun: float = self.polling.overrun() if self.polling else self.driver.overrun
        return _STEEPNESS * max(overrun, -1.0) or -1.0

    def completed_integrator_step(self, has_inputs: bool) -> bool:
        """Whether an event is wanted. `has_inputs` tells if any were set for this time: OMSimulator does that later.

        In a system without states it also heeds nothing but the times that it was told in events.
        """
        if self.is_openmodelica or not self.driver:  # which calls this at trials too
            return False
        if has_inputs:
            self._confirm()
        is_due = self.driver.overrun > -2.0 * self._near(self.time - self.start)
        if self.is_waiting and is_due:
            self.driver.handle_event()
        self.is_waiting = self.is_waiting or self.driver.overrun > 0.0 or self.driver.due < self.announced
        return self.is_waiting

    def enter_event_mode(self) -> None:
        if not self.is_openmodelica:
            self.evaluate()
            self._confirm()
            self.closed_at, self.before_event = None, list(map(self.get, self.inputs))

    def enter_continuous_time_mode(self) -> None:
        if self.before_event and self.before_event != list(map(self.get, self.inputs)):
            self.closed_at = self.time

    def new_discrete_states(self) -> tuple[bool, bool, float]:
        """Handle an event. Returns whether outputs have changed, whether the next one's time is known, and that."""
        if not (self.driver or self.error):
            self._start()
            self.evaluate()
        if self.error:
            raise self.error
        require("an event", self.component.mode)
        assert self.driver
        before = list(map(self.get, self.outputs))
        (self.polling or self.driver).handle_event()
        self.announced = due = self.driver.due
        self.is_waiting = False
        is_known = due < NEVER / 2 and not self.is_openmodelica  # there the indicator is quicker, and enough
        return list(map(self.get, self.outputs)) != before, is_known, self.start + due

    # Saved states.

    def save(self) -> State:
        own = {"time": self.time, "has_left_initialization": self.has_left_initialization}
        return {**self.component.save(), "exchange": own, **(self.driver.save() if self.driver else {})}

    def restore(self, saved: State) -> None:
        self.component.restore(saved)
        own, self.start = saved["exchange"], self.component.clock.start
        self.time, self.has_left_initialization = own["time"], own["has_left_initialization"]
        self.driver = self.polling = self.closed_at = self.error = None
        if "continuous" in saved or "stepped" in saved:
            self.driver = self._new_driver(self.component.continuous_law() if "continuous" in saved else None)
            self.driver.restore(saved)
