"""The recorded signals as the page holds them: their points, and their figures over the run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..systems.plan import Plan
from ..systems.results import Rows
from ..systems.tally import Tally
from .arrays import packed
from .envelope import Envelope, Points
from .readings import Readings
from .signals import Kind, Signal
from .wording import number

MAX_VALUES = 16_000_000
"""In memory, during the run."""
MAX_BYTES = 16_000_000
"""In the page, so that it opens quickly."""


class Curves:
    """An observer."""

    def __init__(self, plan: Plan, signals: Sequence[Signal]) -> None:
        self.signals = signals
        self.envelope = Envelope(MAX_VALUES // (1 + len(signals)))
        self.tally = Tally([signal.is_held for signal in signals], plan.system.warm_up)

    def __call__(self, rows: Rows) -> None:
        self.envelope(rows)
        with np.errstate(all="ignore"):  # another tool's FMU may give infinities
            self.tally(rows)

    def data(self, readings: Readings, *, is_sampled: bool) -> dict[str, Any]:
        """A signal with `times` of its own has been thinned. The others have a value for each of the shared times.

        In a run that `is_sampled` entities have moved between rows, so their counts do not hold up to the next.
        """
        if not self.envelope.count or not self.signals:
            return {"times": None, "signals": []}
        signals = [
            {
                "name": signal.name,
                "component": signal.port.component,
                "unit": signal.unit,
                "description": signal.description,
                "isHeld": signal.is_held and not (is_sampled and signal.follows_entities),
                "rank": _rank(signal, figures),
                "figures": self._figures(signal, figures, readings, is_sampled),
                **points,
            }
            for signal, figures, points in zip(self.signals, zip(*self.tally.values().values()), self._fitted())
        ]
        has_shared = any("times" not in signal for signal in signals)
        return {"times": packed(self.envelope.points(0).times) if has_shared else None, "signals": signals}

    def _figures(self, signal: Signal, figures: Sequence[float], readings: Readings, is_sampled: bool) -> list[str]:
        """The last value, the mean, the lowest and the highest."""
        component, variable = signal.port
        if signal.is_summary or self.tally.first is None:  # or the run has ended within its warm-up
            figures = figures[:1]
        elif variable == "size" and readings.has(component, "meanSize"):  # the block has seen what is between rows
            figures = [figures[0], *(readings.last(component, f"{each}Size") for each in ("mean", "min", "max"))]
        elif is_sampled and signal.kind is Kind.COUNT:
            return [sign + number(figure, 6) for sign, figure in zip(("", "≈ ", "≤ ", "≥ "), figures)]
        return [number(figure, 6) for figure in figures]

    def _fitted(self) -> list[dict[str, str]]:
        """All signals, with the largest thinned until they fit. Running statistics are thinned first."""
        texts = [self._packed(self.envelope.points(column)) for column in range(len(self.signals))]
        shares = [1 if signal.kind in (Kind.STATISTIC, Kind.INTERNAL) else 8 for signal in self.signals]
        room, waiting = MAX_BYTES, sum(shares)
        for column in sorted(range(len(texts)), key=lambda column: _size(texts[column]) / shares[column]):
            allowed = room * shares[column] / waiting
            if (size := _size(texts[column])) > allowed:
                # Each span leaves two points, which now need their times too.
                points = self.envelope.points(column)
                outline = points.outline(max(1, int(len(points.times) * allowed / size / 4)))
                texts[column] = min(texts[column], self._packed(outline), key=_size)
            room, waiting = room - _size(texts[column]), waiting - shares[column]
        return texts

    def _packed(self, points: Points) -> dict[str, str]:
        is_whole = len(points.times) == self.envelope.count
        return {"values": packed(points.values), **({} if is_whole else {"times": packed(points.times)})}


def _rank(signal: Signal, figures: Sequence[float]) -> int:
    """Those that tell a reader most are listed first."""
    return 2 if signal.kind is Kind.INTERNAL or not any(figures) else 1 if signal.is_summary else 0


def _size(texts: dict[str, str]) -> int:
    return sum(map(len, texts.values()))
