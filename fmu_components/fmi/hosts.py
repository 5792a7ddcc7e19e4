"""What the hosts of Model Exchange need beyond the standard, each for its own order of calls."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.clock import NEVER
from ..core.errors import InputError
from ..core.variables import Value
from ..slave.component import SlaveComponent
from ..slave.law import Law

if TYPE_CHECKING:  # the others are imported when needed, since the start of a run counts
    from .driver import Driver
    from .polling import Polling
    from .trend import Trend


class Host:
    """Stands between a host's calls and the `Driver`. Times count from the start."""

    error: InputError | None = None
    """An error that has been put off until the next event."""

    def __init__(self, component: SlaveComponent) -> None:
        self.component = component

    def drive(self, law: Law | None) -> "Driver":
        """Start afresh with a driver for this law, or else with one that takes steps."""
        if law:
            from .continuous import Continuous

            self.driver: Driver = Continuous(self.component, law)
        else:
            self.driver = self._stepped()
        return self.driver

    def _stepped(self) -> "Driver":
        from .stepped import Stepped

        return Stepped(self.component, shows_late=False)

    def fail(self, error: InputError) -> None:
        """Raise an error of the solver's calls, or put it off."""
        raise error

    def set_time(self) -> None:
        """Note that the host has set the time."""

    def evaluate(self, time: float, near: float, has_inputs: bool) -> None:
        """Bring the outputs up to date. `has_inputs` tells whether any input has been set for this time."""
        raise NotImplementedError

    def overrun(self) -> float:
        """The driver's `overrun`, for the event indicator. Solvers ask for it only at times that they accept."""
        raise NotImplementedError

    def complete_step(self) -> bool:
        """Note the end of a solver's step. Returns whether the FMU wants an event."""
        return False

    def enter_event(self) -> None:
        """Note the start of event mode."""

    def handle_event(self) -> float:
        """Let everything happen that is due. Returns the time to announce for the next event."""
        raise NotImplementedError

    def leave_event(self) -> None:
        """Note the end of event mode."""


class UsualHost(Host):
    """Any host but OpenModelica. It suits the orders in which FMPy, PyFMI and OMSimulator make their calls."""

    def __init__(self, component: SlaveComponent, read_inputs: Callable[[], list[Value]]) -> None:
        super().__init__(component)
        self.read_inputs = read_inputs

    def drive(self, law: Law | None) -> "Driver":
        self.time = self.near = 0.0
        self.has_inputs, self.is_early = True, False
        """Whether inputs have been set for this time, and whether the outputs were worked out before that."""
        self.may_guess = bool(law) and not any(variable.feedthrough for variable in self.component.variables)
        self.trend: Trend | None = None
        """OMSimulator reads the outputs for a time before it sets the inputs. Until then the trend stands in."""
        self.assumed_at: float | None = None
        """A time that has been confirmed before its inputs came, as it is in OMSimulator's events."""
        self.announced, self.is_waiting = NEVER, False
        """The time that the host has been given for the next event, and whether we have asked for one."""
        self.before_event: list[Value] = []
        self.closed_at: float | None = None
        """The time of an event that has changed inputs. FMPy goes back to the old ones as it restarts its solver."""
        return super().drive(law)

    def evaluate(self, time: float, near: float, has_inputs: bool) -> None:
        is_again = self.is_early and time == self.time
        self.time, self.near, self.has_inputs = time, near, has_inputs
        if is_again:  # the outputs stay as they were read. A change would spoil the solver's Jacobian
            self.trend = self.trend or (self._new_trend() if has_inputs else None)
            if self.trend:
                return
        self.is_early = self.may_guess and not has_inputs
        if time == self.closed_at:
            return
        if self.is_early and self.trend:
            with self.trend.followed_to(time):
                self.driver.evaluate(time, near)
        else:
            self.driver.evaluate(time, near)

    def _new_trend(self) -> "Trend":
        from .trend import Trend

        return Trend(self.component)

    def _confirm(self) -> None:
        was_early, self.is_early = self.is_early, False
        if self.time == self.closed_at:
            return
        if self.trend:
            self.trend.note(self.time, self.near)
            is_drift = self.has_inputs and self.time == self.assumed_at and self.trend.has_gone_on()
            if is_drift:  # going back an instant drops the old inputs, so that the new ones do not look like a jump
                self.driver.evaluate(self.time - 2.0 * self.near, self.near)
            if was_early or is_drift:
                self.driver.evaluate(self.time, self.near)
        self.assumed_at = None if self.has_inputs else self.time
        self.driver.confirm()

    def overrun(self) -> float:
        self._confirm()
        return self.driver.overrun

    def complete_step(self) -> bool:
        # OMSimulator sets the inputs only after this call. If its system has no states, it ignores the indicator
        # and stops only at times that an event has announced. So a new, earlier time needs an event to announce it.
        driver = self.driver
        if self.has_inputs:
            self._confirm()
        if self.is_waiting and driver.overrun > -2.0 * self.near:
            self.assumed_at = None if self.has_inputs else self.time
            driver.handle_event()
        self.is_waiting = self.is_waiting or driver.overrun > 0.0 or driver.due < self.announced
        return self.is_waiting

    def enter_event(self) -> None:
        self._confirm()
        self.closed_at, self.before_event = None, self.read_inputs()

    def handle_event(self) -> float:
        self._confirm()
        self.driver.handle_event()
        self.announced, self.is_waiting = self.driver.due, False
        return self.announced

    def leave_event(self) -> None:
        if self.before_event and self.before_event != self.read_inputs():
            self.closed_at = self.time


class OpenModelica(Host):
    """The model that OpenModelica's `importFMU` writes.

    It reports a completed step at every trial. So a time counts as accepted only when it asks for the event indicator.
    """

    polling: "Polling | None" = None

    def drive(self, law: Law | None) -> "Driver":
        self.error = self.polling = None
        return super().drive(law)

    def _stepped(self) -> "Driver":
        from .polling import Polling
        from .stepped import Stepped

        driver = Stepped(self.component, shows_late=True)
        self.polling = Polling(driver) if driver.discrete else None
        return driver

    def fail(self, error: InputError) -> None:
        """Put the error off. OpenModelica reports a run as successful unless the FMU fails in an event."""
        self.error = error

    def set_time(self) -> None:
        """Show the outputs of any new step, all at once.

        OpenModelica sets the time before each round of reading. Within a round it may read a count before the FMU's
        step and the entities after it, and these would not fit together.
        """
        self.driver.show()

    def evaluate(self, time: float, near: float, has_inputs: bool) -> None:
        self.error = None
        self.driver.evaluate(time, near)

    def overrun(self) -> float:
        self.driver.confirm()
        return self.polling.overrun() if self.polling else self.driver.overrun

    def handle_event(self) -> float:
        (self.polling or self.driver).handle_event()
        return NEVER  # the indicator finds the event too, and costs OpenModelica less than a time event
