"""What Model Exchange asks of the two ways to run a component."""

from typing import Protocol

from ..core.component import Slot
from ..core.variables import Variable
from ..slave.state import State


class Driver(Protocol):
    """Runs a component under a solver. Its times count from the start, and `near` tells which are one instant."""

    overrun: float
    """Above 0 once the time is past an event."""

    @property
    def due(self) -> float:
        """The time of the next event, if that is certain."""

    def evaluate(self, time: float, near: float) -> None:
        """Bring the outputs up to date, for what may be a trial."""

    def confirm(self) -> None:
        """Note that the solver stands by what was evaluated last."""

    def handle_event(self) -> None:
        """Let all happen that is due."""

    def show(self) -> None:
        """Bring out the outputs that have been held back."""

    def slot(self, variable: Variable) -> Slot | None:
        """Where a variable is, unless it is with the component."""

    def save(self) -> State:
        """Its own part of the state."""

    def restore(self, saved: State) -> None:
        """Go back to a state, after the component has."""
