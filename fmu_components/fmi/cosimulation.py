"""The Co-Simulation face of a component: the host takes the steps."""

from collections.abc import Callable

from ..slave.component import SlaveComponent
from ..slave.life_cycle import RUNNING, require


class CoSimulation:
    """Passes everything on as it is."""

    def __init__(self, component: SlaveComponent) -> None:
        self.component = component
        self.set_up, self.exit_initialization = component.set_up, component.exit_initialization
        self.get, self.set_all, self.slot = component.get, component.set_all, component.direct_slot
        self.save, self.restore = component.save, component.restore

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
