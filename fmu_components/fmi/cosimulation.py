"""The Co-Simulation face of a component: the host takes the steps."""

from collections.abc import Callable

from ..core.component import Slot
from ..core.variables import Value, Variable
from ..slave.component import SlaveComponent
from ..slave.life_cycle import RUNNING, require
from ..slave.state import State


class CoSimulation:
    """Passes the host's calls straight on to the component."""

    def __init__(self, component: SlaveComponent) -> None:
        self.component = component
        self.set_up, self.exit_initialization = component.set_up, component.exit_initialization
        self.set_all = component.set_all

    def calls(self) -> dict[str, Callable[..., object]]:
        """The launcher's calls that only this face has."""
        return {
            "advance_clock": self.component.clock.advance,
            "step": self.component.stepper(self.component.clock),
            "require_running": self._require_running,
        }

    def _require_running(self) -> None:
        require("a step", self.component.mode)

    def allows_short_cuts(self) -> bool:
        """Whether the launcher may use `slot`."""
        return self.component.mode == RUNNING

    def slot(self, variable: Variable, *, writing: bool) -> Slot | None:
        """Where the launcher finds a variable."""
        return self.component.direct_slot(variable, writing=writing)

    def get(self, name: str) -> Value:
        """Read a variable."""
        return self.component.get(name)

    def time_and_indicator(self) -> tuple[float, float]:
        """The values of the variables that FMI 3 adds."""
        return self.component.clock.time, -1.0

    def save(self) -> State:
        """The whole state."""
        return self.component.save()

    def restore(self, saved: State) -> None:
        """Go back to a saved state."""
        self.component.restore(saved)
