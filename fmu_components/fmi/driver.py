"""What Model Exchange asks of the two ways to run a component."""

from typing import Protocol

from ..core.component import Slot
from ..core.variables import Variable
from ..slave.state import State


class Driver(Protocol):
    """Runs a component under a solver.

    Times count from the start of the run. Two times that differ by no more than `near` are the same instant.
    """

    overrun: float
    """Above 0 once the time is past an event."""

    @property
    def due(self) -> float:
        """The time of the next event, if that is certain."""

    def evaluate(self, time: float, near: float) -> None:
        """Bring the outputs up to date, for what may be a trial."""

    def confirm(self) -> None:
        """Note that the solver has accepted the time and the inputs that were evaluated last."""

    def handle_event(self) -> None:
        """Let everything happen that is due."""

    def show(self) -> None:
        """Bring out the outputs that have been held back."""

    def slot(self, variable: Variable) -> Slot | None:
        """Where the driver keeps a variable, or None if the component keeps it."""

    def save(self) -> State:
        """The driver's own part of the saved state."""

    def restore(self, saved: State) -> None:
        """Go back to a saved state. The component has already done so."""
