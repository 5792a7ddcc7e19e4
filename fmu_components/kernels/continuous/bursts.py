"""Material that is overdue all at once."""

from ...core.clock import NEVER
from .kernel import Kernel

_CLEARING = 0.01
"""What a jump down in the delay makes overdue leaves within this share of the delay before it."""


class Bursts(Kernel, tag="bursts", fields="items passed"):
    """Lets each amount out evenly over a short time that ends in an event, which any solver integrates exactly."""

    def __init__(self) -> None:
        super().__init__()
        self.items: list[tuple[float, float, float]] = []
        """The start, the end and the rate of each burst."""
        self.passed = 0.0
        """The time of the last event."""

    def rewind(self, time: float, near: float) -> None:
        """Drop the bursts that are over. Also drop those from this instant on, whose jumps may not come again."""
        self.items = [burst for burst in self.items if burst[0] < time - near and burst[1] > self.passed]

    def add(self, time: float, amount: float, delay: float) -> None:
        """Start a burst for the amount that a jump down from this delay has made overdue."""
        if amount:
            self.items.append((time, time + _CLEARING * delay, amount / (_CLEARING * delay)))

    def evaluate(self, time: float, near: float) -> tuple[float, float]:
        """The rate at which the bursts leave, and the amount that is still to leave."""
        self.due = min((end for _, end, _ in self.items), default=NEVER)
        self.overrun = time - self.due - near
        return sum(rate for *_, rate in self.items), sum(rate * (end - time) for _, end, rate in self.items)

    def settle(self, time: float, near: float) -> None:
        self.passed = time + near
