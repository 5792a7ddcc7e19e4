"""The one interface for stepping a component. The launcher and the engine both use it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from .clock import Clock
from .model import Model
from .variables import Value

Step = Callable[[float], object]
"""Takes a component over the step of this length, which its clock has just taken."""


class Slot(NamedTuple):
    """A variable as a plain attribute, which is the quickest to read and write.

    Write only values from `low` to `high` to it, and leave the others to `Component.set`.
    """

    holder: Any
    attribute: str
    low: Any
    high: Any


class Pacer(Protocol):
    """The side of a component that may not take a step as it is given."""

    is_stopping: bool
    """Whether it has asked for the run to end where the last step has."""

    def lead(self, time: float, size: float) -> float:
        """Take the coming step before all others, and return how much of it they should take."""


class Component(Protocol):
    """A block, any other PythonFMU slave, or an FMU. Its variables go by their names.

    Bad values raise InputError, and a step that is not taken raises StepDeclined.
    """

    model: Model

    def get(self, name: str) -> Value:
        """Read a variable."""

    def set(self, name: str, value: Value) -> None:
        """Write a variable, with all checks."""

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        """Tell the span of the run."""

    def enter_initialization(self) -> None:
        """From here on, outputs follow parameters and inputs as they are set."""

    def exit_initialization(self) -> None:
        """Check that the values fit together, and get ready to step."""

    def slot(self, name: str, *, writing: bool = False) -> Slot:
        """The short cut to a variable, once initialization has ended."""

    def stepper(self, clock: Clock) -> Step:
        """The function to call each time that `clock` has advanced."""

    def pacer(self, clock: Clock, own_step: float | None) -> Pacer | None:
        """That side, if it has one. From now on it takes only multiples of `own_step`."""

    def save(self) -> object:
        """The whole state, for as many calls of `restore` as are needed."""

    def restore(self, state: Any) -> None:
        """Go back to a saved state. Slots and steppers stay valid."""

    def release(self, state: Any) -> None:
        """Give up a saved state."""

    def terminate(self) -> None:
        """End the run."""


class Stations(Protocol):
    """The components that share one calendar of events. It steps them all, and they have no steps of their own."""

    names: list[str]

    def join(self, clock: Clock) -> None:
        """Get ready to follow a clock, after initialization and after the components have been restored."""

    def settle(self) -> None:
        """Take the inputs in, and let happen what is due now. It may be called many times at one instant."""

    def advance(self, until: float) -> None:
        """Follow the clock to a time since the start, but leave the events at its very end to `settle`."""

    def next_time(self) -> float:
        """That of the next event, since the start."""

    def blame(self) -> tuple[str, float]:
        """After an error: the component that was at work, and the time since the start."""
