"""Stepping the components that share a calendar, so that values pass at the very times of its events."""

from collections.abc import Callable
from typing import Any

from ..core.component import Stations
from ..core.errors import SimulationError
from ..core.variables import Role
from .couplings import Couplings
from .network import read

MAX_ROUNDS = 100_000


class CalendarRunner:
    """At each instant the stations settle, and values go round through the other components, until none changes."""

    def __init__(self, couplings: Couplings, stations: Stations) -> None:
        self.network = network = couplings.network
        self.stations, inside = stations, network.on_calendar
        stations.join(network.clock)
        self.is_read = any(source.component in inside for source in network.sources.values())
        samples_smoothly = any(
            port.component in inside and network.variable(port).role != Role.PACE for port in couplings.smooth
        )
        self.needs_steps = self.is_read or samples_smoothly
        """Whether steps have to end on the events."""
        self.inputs = [network.slot(*port, writing=True) for port in network.sources if port.component in inside]
        self.present = network.present_values()

    def settle(self) -> None:
        """Call this when the inputs have their present values."""
        for _ in range(MAX_ROUNDS):
            self._blaming(self.stations.settle)
            if not self.is_read:
                return
            before = list(map(read, self.inputs))
            self.network.run(self.present)
            if list(map(read, self.inputs)) == before:
                return
        raise SimulationError(f"events keep coming at time {self.network.time:.12g}. Is there a loop with no delay?")

    def advance(self, until: float) -> None:
        """Take the step that the other components have taken."""
        self._blaming(self.stations.advance, until)

    def _blaming(self, call: Callable[..., None], *arguments: Any) -> None:
        try:
            call(*arguments)
        except (Exception, SystemExit):
            name, elapsed = self.stations.blame()
            self.network.time = self.network.clock.start + elapsed
            with self.network.blaming(name):
                raise
