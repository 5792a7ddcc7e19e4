"""Handing an output on as its mean over a step, which conserves a flow and cannot overshoot."""

from ..core.clock import NEGLIGIBLE, ROUND_OFF
from ..core.component import Slot
from .network import Network, read
from .ports import Port

NOISE = 1e-13
"""Differences below this share of a total are round-off, and wait until they have added up to more."""


class Handover:
    """The ways to learn an output's mean: `before` its component's step, `after` it, or both."""

    def __init__(self, network: Network, source: Port) -> None:
        self.source, self.targets = source, list[Port]()
        variable, component = network.variable(source), source.component
        coming = variable.coupling.next or (source.variable if variable.feedthrough and not variable.flow else "")
        self.before = Port(component, coming) if coming else None
        self.after: Port | tuple[Account, str] | None = None
        self.account: Account | None = None
        if variable.coupling.last:
            self.after = Port(component, variable.coupling.last)
        elif variable.flow:
            self.account = Account(network, source)
            self.after = (self.account, "mean")
        self.foreseen = 0.0
        """The mean that a loop expects, before it is stepped."""


class Account:
    """Works the mean of a flow out from its running total."""

    def __init__(self, network: Network, source: Port) -> None:
        flow = network.variable(source).flow
        assert flow
        self.clock = network.clock
        self.rate, self.total = network.slot(*source), network.slot(source.component, flow.total)
        self.stock, self.inflow, self.whole = (
            network.slot(source.component, name) if name else None for name in (flow.stock, flow.inflow, flow.whole)
        )
        self.period = float(network.declared(source, flow.period, 0.0))
        self.counted, self.owed = read(self.total), 0.0
        self.mean = self.held = read(self.rate)
        self.lowest, self.highest = min(self.held, 0.0), max(self.held, 0.0)

    def settle(self, dt: float) -> None:
        """Set `mean` for the step that the source has just taken."""
        total, rate, held = read(self.total), read(self.rate), self.held
        change = total - self.counted
        self.owed += change
        self.counted, self.held = total, rate
        self.lowest, self.highest = min(self.lowest, rate), max(self.highest, rate)
        due = self.owed + rate * self._since_sample()
        noise = NOISE * abs(total)
        excess = abs(due - held * dt)
        # Round-off is paid as soon as it hardly changes the rate, and not within a tiny step.
        is_held = excess <= ROUND_OFF * abs(total) or NEGLIGIBLE * abs(held * dt) < excess <= noise
        mean = held if is_held else due / dt if abs(due) > noise or excess <= noise else 0.0
        if self.period:  # the total stands still between samples, so the rest of `due` is a guess
            mean = min(max(mean, self.lowest), self.highest, self.owed / dt + self._most(dt, 0.0))
        self.mean = mean if mean > 0.0 or self.lowest < 0.0 or change < -noise else 0.0
        self.owed -= self.mean * dt

    def _since_sample(self) -> float:
        phase = self.clock.elapsed % self.period if self.period else 0.0
        return 0.0 if self.period - phase < NEGLIGIBLE * self.period + 4 * ROUND_OFF * self.clock.elapsed else phase

    def tried(self, dt: float) -> float:
        """The mean over a step that the source has taken on trial."""
        return float(read(self.total) - self.counted) / dt

    def guessed(self, dt: float) -> float:
        """The mean over a step that the source cannot try: its present rate, but no more than it can have."""
        return min(self.held, self._most(dt, _value(self.inflow, 0.0))) if self.held > 0 else float(self.held)

    def _most(self, dt: float, inflow: float) -> float:
        whole = _value(self.whole, 0.0)
        return (self.held / whole if whole else 1.0) * (_value(self.stock, float("inf")) / dt + inflow)


def _value(slot: Slot | None, otherwise: float) -> float:
    return float(read(slot)) if slot else otherwise
