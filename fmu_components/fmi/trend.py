"""Where the inputs are heading, for a host that asks for outputs before it sets them."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..slave.component import SlaveComponent

Point = tuple[float, list[float]]
"""A time and the inputs then."""

_POINTS = 3
"""Two slopes tell a drift from a jump that came with no event."""


class Trend:
    """Extends the Real inputs from their last accepted values.

    The old values would do for most outputs. But a conveyor's outflow depends on the slope of its delay time.
    """

    def __init__(self, component: SlaveComponent) -> None:
        inputs = [v for v in component.variables if v.causality == "input" and v.type == "Real"]
        self.slots = [slot for v in inputs if (slot := component.direct_slot(v, writing=True))]
        self.points: list[Point] = []

    def note(self, time: float, near: float) -> None:
        """Keep the inputs as they are set, for a time that the solver has accepted."""
        earlier = [point for point in self.points if point[0] < time - near]
        self.points = [*earlier[-_POINTS:], (time, self._read())]

    def has_gone_on(self) -> bool:
        """Whether the newest inputs follow the trend: each is off it by no more than the trend has moved."""
        *earlier, (time, values) = self.points
        if len(earlier) < _POINTS:
            return False
        triples = zip(values, _extended(earlier, time), earlier[-1][1])
        return all(abs(value - expected) <= abs(expected - old) for value, expected, old in triples)

    @contextmanager
    def followed_to(self, time: float) -> Iterator[None]:
        """Set the inputs as they would be at a time, for a while."""
        held = self._read()
        self._write(_extended(self.points, time) if len(self.points) >= _POINTS else held)
        try:
            yield
        finally:
            self._write(held)

    def _read(self) -> list[float]:
        return [getattr(slot.holder, slot.attribute) for slot in self.slots]

    def _write(self, values: list[float]) -> None:
        for slot, value in zip(self.slots, values):
            setattr(slot.holder, slot.attribute, min(max(value, slot.low), slot.high))


def _extended(points: list[Point], time: float) -> list[float]:
    """Each input along the gentler of its last two slopes, or level if they differ in sign."""
    (first, olds), (second, middles), (last, news) = points[-_POINTS:]
    return [
        new + sorted([0.0, (middle - old) / (second - first), (new - middle) / (last - second)])[1] * (time - last)
        for old, middle, new in zip(olds, middles, news)
    ]
