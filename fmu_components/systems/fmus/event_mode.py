"""FMI 3's Event Mode, in co-simulation."""

from collections.abc import Callable

from ...core.clock import NEVER
from ...core.errors import InputError
from .instance import Instance

MAX_ITERATIONS = 10_000


class EventMode:
    """Handles an FMU's events, and keeps its answers from the last one."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.next_time = NEVER
        self.wants_to_stop = False

    def handle(self, write: Callable[[], object] | None = None) -> None:
        """Go through an event, in which `write` sets inputs."""
        if not self.wants_to_stop:
            self.instance.call("enterEventMode")
            if write:
                write()
            self.settle()

    def settle(self) -> None:
        """Iterate until the discrete states no longer change, and go on to Step Mode."""
        for _ in range(MAX_ITERATIONS):
            again, self.wants_to_stop, _, _, has_next, next_time = self.instance.call("updateDiscreteStates")
            if self.wants_to_stop:
                return
            if not again:
                self.next_time = next_time if has_next else NEVER
                self.instance.call("enterStepMode")
                return
        raise InputError(f"an event has not settled after {MAX_ITERATIONS} iterations")
