"""The material of a pipeline that does not leave by its track."""

from ...core.stateful import Stateful
from .initial_load import InitialLoad
from .overlaps import Overlaps


class Bypass(Stateful, tag="bypass", fields="initial head_start overlaps passing left"):
    """The initial load, parcels that overlap, and what passes with no delay. Most steps have none of these."""

    def __init__(self, initial: InitialLoad) -> None:
        self.initial = initial
        self.head_start = 0.0
        """By how much the initial load is ahead of its profile."""
        self.overlaps = Overlaps()
        self.passing = 0.0
        """A rate that has gone straight through in this step. The track has its amount, but it shows in the outflow."""
        self.left = 0.0
        """The amount that left in the last step."""

    def advance(self, began: float, until: float, dt: float, tolerance: float) -> float:
        """Run for the `dt` from `began` to `until`, and return the rate leaving from then on."""
        overlaps, initial = self.overlaps, self.initial
        outflow, self.passing, self.left = self.passing, 0.0, 0.0
        if overlaps.edges:
            self.left = overlaps.advance(began, until, dt, tolerance)
            outflow += overlaps.outflow()
        if initial.remaining:
            self.left += initial.release(until + self.head_start, tolerance)
            outflow += initial.rate(until + self.head_start, tolerance)
        return outflow

    def is_empty(self) -> bool:
        """Whether nothing is left to leave."""
        return not (self.overlaps.edges or self.initial.remaining)

    def load(self) -> float:
        """The amount inside."""
        return self.overlaps.entered.minus(self.overlaps.released) + self.initial.remaining

    def released(self) -> float:
        """The amount that has left since the start."""
        return self.overlaps.released.value + self.initial.released()

    def coming(self, now: float, span: float, tolerance: float) -> float:
        """The amount that leaves in the next `span`."""
        amount = self.overlaps.coming(now, span, tolerance)
        if self.initial.remaining:
            amount += self.initial.coming(now + span + self.head_start, tolerance)
        return amount

    def next_jump(self, now: float) -> float:
        """When the rate of the initial load next jumps or turns."""
        return self.initial.next_jump(now + self.head_start) - self.head_start
