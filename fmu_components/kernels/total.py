"""A sum that stays exact over millions of terms."""

from ..core.stateful import Stateful


class Total(Stateful, tag="total", fields="value error"):
    """Kahan's compensated sum. The true total is `value` − `error`."""

    def __init__(self, value: float = 0.0, error: float = 0.0) -> None:
        self.value, self.error = value, error

    def add(self, amount: float) -> None:
        before = self.value
        amount -= self.error
        self.value = after = before + amount
        self.error = (after - before) - amount

    def minus(self, other: "Total") -> float:
        """The difference, which keeps its digits even beside totals that are far larger."""
        return (self.value - other.value) - (self.error - other.error)
