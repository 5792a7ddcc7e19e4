"""What all continuous kernels have in common."""

from ...core.clock import NEVER
from ...core.stateful import Stateful


class Kernel(Stateful, tag="continuous kernel", fields="overrun due"):
    """Shows the values from before a jump until `settle` lets it pass, so that a solver meets no jump within a step.

    Each kernel has its own `evaluate`, which takes a time, `near` and the inputs. Two times that differ by no more than
    `near` are the same instant.
    """

    def __init__(self) -> None:
        self.overrun = -1.0
        """Above 0 once the time that was evaluated last is past a jump."""
        self.due = NEVER
        """When the next jump comes, if the inputs stay as they are. Not every kernel works that out."""

    def confirm(self) -> None:
        """Keep what was evaluated last: the solver has accepted it."""

    def settle(self, time: float, near: float) -> None:
        """Let all jumps pass that are due at the time that was evaluated last."""

    def forget(self, time: float) -> None:
        """Drop the past that is no longer needed, given that the solver will not go back before this time."""
