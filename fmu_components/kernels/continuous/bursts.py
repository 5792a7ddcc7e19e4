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
        """From when to when each leaves, and its rate."""
        self.passed = 0.0

    def rewind(self, time: float, near: float) -> None:
        """Drop those that are over, and those of this instant or later, whose jumps may not come again."""
        self.items = [burst for burst in self.items if burst[0] < time - near and burst[1] > self.passed]

    def add(self, time: float, amount: float, delay: float) -> None:
        """Note a jump down from this delay."""
        if amount:
            self.items.append((time, time + _CLEARING * delay, amount / (_CLEARING * delay)))

    def evaluate(self, time: float, near: float) -> tuple[float, float]:
        """The rate at which they leave, and the amount that has yet to."""
        self.due = min((end for _, end, _ in self.items), default=NEVER)
        self.overrun = time - self.due - near
        return sum(rate for *_, rate in self.items), sum(rate * (end - time) for _, end, rate in self.items)

    def settle(self, time: float, near: float) -> None:
        self.passed = time + near
