"""What all material delays have in common."""

from ...core.clock import NEVER
from ...core.stateful import Stateful

BALANCE = 2e-13
"""The share of all material by which a mean may be off, to keep a steady rate free of round-off."""


class Store(Stateful, tag="store", fields="now load rate delay outflow shown has_negative"):
    """Material that enters at a rate and leaves later. Time starts at 0."""

    def __init__(self, load: float, outflow: float, rate: float, delay: float) -> None:
        self.now = 0.0
        self.load = load
        """The amount inside."""
        self.rate, self.delay = rate, delay
        """The inputs of the last step."""
        self.outflow = outflow
        """The rate leaving, from `now` on."""
        self.shown = outflow
        """The outflow for a neighbour that holds it over a step like the last."""
        self.has_negative = min(load, rate) < 0

    def advance(self, until: float, dt: float, tolerance: float, rate: float, delay: float, drifts: bool) -> None:
        """Let material enter at `rate` for the `dt` that ends at `until`.

        Times closer than `tolerance` count as the same. `drifts` tells that `delay` got here without a jump.
        """
        raise NotImplementedError

    def mean(self) -> float:
        """The rate that left, on average over the last step."""
        raise NotImplementedError

    def entered(self) -> float:
        """The amount that has entered since the start."""
        raise NotImplementedError

    def released(self) -> float:
        """The amount that has left since the start."""
        raise NotImplementedError

    def coming(self, span: float, rate: float, delay: float, drifts: bool) -> float:
        """The mean outflow over the next `span`, if these were the inputs."""
        raise NotImplementedError

    def is_smoothed(self) -> bool:
        """Whether `shown` is a mean. A drift can squeeze a parcel to nothing, and then its rate has no bound."""
        return False

    def next_jump(self, rate: float, delay: float, drifts: bool) -> float:
        """When the outflow next jumps, if these were the inputs."""
        return NEVER

    def dead_time(self, delay: float) -> float:
        """For how long nothing that enters from now on can leave."""
        return 0.0

    def is_stepwise(self) -> bool:
        """Whether the outflow changes only by jumps, if the inputs do."""
        return False
