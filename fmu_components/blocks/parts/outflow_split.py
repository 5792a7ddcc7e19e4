"""Dividing the outflow among several outlets, which models leaks."""

from collections.abc import Iterator, Mapping
from math import fsum
from typing import Any

from ...kernels.total import Total
from ...slave import Input, InputError, Part, Setting, computed


class OutflowSplit(Part, tag="outflow split", fields="shares totals"):
    """The weights, and what has left through each outlet. With one outlet there are none."""

    nOutflows = Setting(1, "Above 1, adds weights[i], splitOutflow[i] and cumulativeSplitOutflow[i].", min=1, max=1000)

    def outlets(self) -> range:
        """Their numbers, from 1."""
        return range(1, self.nOutflows + 1 if self.nOutflows > 1 else 1)

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[float]:
        for i in self.outlets():
            yield Input(1.0, f"The weight of outflow {i}.", name=f"weights[{i}]", min=0)

    def total_output(self, i: int) -> float:
        """Declare the output with the total of an outlet."""
        declare = computed(f"The amount that has left through outflow {i}.", name=f"cumulativeSplitOutflow[{i}]")
        return declare(lambda _: self.totals[i - 1].value)

    def start(self) -> None:
        """Call this when the block starts."""
        self.shares = self.current()
        """Those of the last step."""
        self.totals = [Total() for _ in self.shares]

    def check(self) -> None:
        self.read()

    def current(self) -> list[float]:
        """Each outlet's share, for the weights as they are now set."""
        weights = [getattr(self, f"weights[{i}]") for i in self.outlets()]
        largest = max(weights, default=0.0) or 1.0  # scaled first, so that the sum cannot overflow
        total = fsum(weight / largest for weight in weights) or 1.0
        return [weight / largest / total for weight in weights]

    def read(self) -> list[float]:
        """The shares for a step."""
        shares = self.current()
        if shares and not any(shares):
            raise InputError(f"weights[1] to weights[{self.nOutflows}] are all 0. Make at least one positive")
        return shares

    def book(self, shares: list[float], amount: float) -> None:
        """Divide an amount that has left."""
        self.shares = shares
        for total, share in zip(self.totals, shares):
            total.add(share * amount)
