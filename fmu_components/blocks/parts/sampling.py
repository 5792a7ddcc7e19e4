"""Stepping a material delay at a fixed period, as the Business Simulation Library does."""

from collections.abc import Callable
from typing import NamedTuple

from ...core.clock import NEGLIGIBLE, ROUND_OFF, whole_periods
from ...kernels.material.store import BALANCE, Store
from ...slave import InputError, Parameter, Part

MAX_SAMPLES_PER_STEP = 1_000_000


class Inputs(NamedTuple):
    """What a material delay is given for a step."""

    rate: float
    delay: float
    shares: list[float]


class Sampling(Part, tag="sampling", fields="samples now held surplus rates owed means mean_booked"):
    """Reads the inputs when a period begins, and steps the store when it ends.

    The books stand still in between, but a master is handed the material as it leaves. So each period has `rates`:
    the whole outflow's, and then each outlet's.
    """

    samplingPeriod = Parameter(
        0.0, "0: exact. Else read inputs, and round the delay up, at this period.", unit="s", min=0
    )
    averages = Parameter(
        False, "True: each sample is the mean inflow over its period.", name="coupling.averagesInflow", tunable=True
    )

    def start(self, outflow: float, shares: list[float]) -> None:
        """Call this when the block starts."""
        self.samples, self.now = 0, 0.0
        self.held: tuple[float, float, list[float]] | None = None
        """The inputs of the period under way."""
        self.surplus = 0.0
        """What has come in during it beyond the held rate."""
        self.rates = self.means = [share * outflow for share in (1.0, *shares)]
        self.owed = [0.0] * len(self.rates)
        self.mean_booked = outflow

    def rounded(self, delay: float) -> float:
        """The delay time that acts."""
        period = self.samplingPeriod
        return whole_periods(delay, period) * period if period else delay

    def step(
        self, dt: float, store: Store, inflow: float, read: Callable[[], Inputs], take: Callable[..., object]
    ) -> None:
        """Go through the periods in this step. `take(until, dt, tolerance, inputs)` steps the store."""
        period, until = self.samplingPeriod, self.clock.elapsed
        if dt > MAX_SAMPLES_PER_STEP * period:
            raise InputError(
                f"samplingPeriod = {period}: a step of {dt} has over {MAX_SAMPLES_PER_STEP} samples. "
                "Use a longer period, or 0 for exact results"
            )
        tolerance = min(self.clock.tolerance, period / 8)
        booked, first, departures = 0.0, None, [0.0] * len(self.rates)
        while self.samples * period < until - tolerance:
            if self.held is None:
                inputs = read()
                self.held, self.rates = (*inputs,), self._rates_for(store, inputs)
            end = (self.samples + 1) * period
            span = (end if end < until - tolerance else until) - self.now
            self.now += span
            self.surplus += (inflow - self.held[0]) * span
            first = first or self.rates
            if self.rates != first:
                departures = [sum + (rate - base) * span for sum, rate, base in zip(departures, self.rates, first)]
            if end > until + tolerance:
                break
            inputs = Inputs(self.held[0] + self.averages * self.surplus / period, *self.held[1:])
            take(end, period, NEGLIGIBLE * period + 2 * ROUND_OFF * end, inputs)
            booked += (mean := store.mean()) * period
            parts = zip(self.owed, (1.0, *inputs.shares), self.rates)
            self.owed = [owed + (share * mean - rate) * period for owed, share, rate in parts]
            self.samples, self.held, self.surplus = self.samples + 1, None, 0.0
        self.now = until
        self.means = [base + departure / dt for base, departure in zip(first or self.rates, departures)]
        self.mean_booked = booked / dt

    def _rates_for(self, store: Store, inputs: Inputs) -> list[float]:
        period = self.samplingPeriod
        # A mean inflow is not known yet, and nothing may be handed on that might not come.
        outflow = store.coming(period, 0.0 if self.averages else inputs.rate, self.rounded(inputs.delay), False)
        noise = BALANCE * abs(store.released())
        parts = zip(self.owed, (1.0, *inputs.shares))
        rates = [share * outflow + (owed / period if abs(owed) > noise else 0.0) for owed, share in parts]
        return rates if store.has_negative else [max(rate, 0.0) for rate in rates]

    def coming(self, span: float, store: Store, inputs: Inputs, outlet: int) -> float:
        """The mean over the next `span` of the whole outflow (0) or of an outlet, if these were the inputs."""
        period, phase = self.samplingPeriod, self.now - store.now
        rate = (self.rates if self.held else self._rates_for(store, inputs))[outlet]
        if phase + span <= period * (1 + NEGLIGIBLE):
            return rate
        delay = self.rounded(inputs.delay)
        later = (
            store.coming(phase + span, inputs.rate, delay, False) * (phase + span)
            - store.coming(period, 0.0, delay, False) * period
        )
        return (rate * (period - phase) + (1.0, *inputs.shares)[outlet] * later) / span

    def next_jump(self, store: Store, rate: float, delay: float) -> float:
        """When the outflow next jumps, if these were the inputs."""
        boundary = (self.samples + 1) * self.samplingPeriod
        delays = {self.rounded(delay), self.rounded(self.held[1]) if self.held else store.delay}
        if delays != {store.delay} or (not store.is_stepwise() and (rate or store.load)):
            return boundary
        cases = [(rate, delay), *([(self.held[0] + self.averages * self.surplus, self.held[1])] if self.held else [])]
        return max(boundary, min(store.next_jump(rate, self.rounded(delay), False) for rate, delay in cases))
