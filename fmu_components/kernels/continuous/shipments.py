"""Material that keeps the delay with which it entered."""

from ...core.clock import NEVER
from ..profile import Point
from .curves import inverse
from .piece import TIME, VALUE, Piece
from .store import Store, as_past
from .tally import INTEGRAL, Tally, integral_within, with_integrals

DELAY, EXIT, LANDINGS = 3, 4, 5
"""The channels of a row after its time, rate and integral. `EXIT` is the time at which that material leaves."""

_THINNEST = 1e-3
"""Material leaves in no less than this share of the time that it took to enter, which keeps its rate finite."""

_PEAK_STEP = 1.5
"""Around a peak of the outflow, an event ends any step over which the crowding changes by more than this factor."""

_MILD = 2.0
"""Any crowding below this counts as this, since it makes no peak."""

_FIELDS = "trace passed planned leaving gone forgotten is_diving landings crowding confirmed_crowding"


class Shipments(Store, tag="continuous shipments", fields=_FIELDS):
    """What enters at t leaves at t + D(t), at its rate ÷ |1 + D′|.

    A piece of the trace also ends where t + D turns round. So each piece leaves in order, or in reverse order, or
    all at once, and the outflow is the sum over the pieces that are leaving.
    """

    crowding = confirmed_crowding = 0.0
    """The highest ratio of a piece's outflow to its inflow: now, and where the solver's step began.

    It has no bound where t + D turns round, and a solver with a fixed step would hold that peak for a whole step.
    """

    def __init__(self, load: float, profile: list[Point], delay: float) -> None:
        super().__init__(load)
        past, delay = as_past(load, profile, delay)
        self.trace = Tally(
            [(*row, delay, row[TIME] + delay, 0) for row in with_integrals(past)], (VALUE, DELAY, LANDINGS)
        )
        self.passed = self.forgotten = 0.0
        """The time of the last event, and the amount in the pieces that have been dropped."""
        self.is_diving, self.landings = False, 0
        """Whether the delay falls at least as fast as time passes, and how often such a dive has reached 0.

        A change of that count ends a piece.
        """
        self._plan()

    def evaluate(self, time: float, near: float, rate: float, delay: float) -> None:
        self.rate, self.entered = rate, self.trace.put(time, near, rate, delay, time + delay, self.landings)
        self._release(time, near)
        if self.is_diving and not delay:
            self.overrun = 1.0

    def _release(self, time: float, near: float) -> None:
        if self.planned != self.trace.version:
            self._plan()
        position = time if time < self.due else self.due
        outflow, released, crowding = 0.0, self.gone, _MILD
        before = self.confirmed_crowding
        for piece in self.leaving:
            rate, stretch, amount = _leaving(piece, position) if piece.direction else _leaving_at_once(piece, position)
            if piece.pulse:
                self.trace.split(piece, piece.pulse)
                return self._release(time, near)
            if before and _PEAK_STEP * before * stretch < 1.0:  # a peak that lies beyond the event does not show yet
                outflow += rate * _PEAK_STEP * before
            else:
                outflow += rate / stretch
            released += amount
            if rate and crowding * stretch < 1.0:
                crowding = 1.0 / stretch
        self.outflow, self.released = outflow, released + outflow * (time - position)
        self.overrun, self.crowding = time - self.due - near, crowding
        if before and crowding != before:
            self.overrun = max(self.overrun, max(crowding / before, before / crowding) - _PEAK_STEP)
        return None

    def _plan(self) -> None:
        self.leaving: list[Piece] = []
        self.planned, self.gone, self.due = self.trace.version, self.forgotten, NEVER
        for piece in self.trace.pieces:
            start, end = self._times(piece)
            if start > self.passed:
                self.due = min(self.due, start)
            elif end > self.passed:
                self.due = min(self.due, end)
                self.leaving.append(piece)
            else:
                self.gone += _amount(piece)

    def _times(self, piece: Piece) -> tuple[float, float]:
        """From when to when a piece leaves, as far as that is known."""
        if piece is self.trace.last:
            return piece.first[EXIT] if piece.direction > 0.0 else NEVER, NEVER
        ends = piece.first[EXIT], piece.rows[-1][EXIT]
        return (min(ends), max(ends)) if piece.direction else _squeezed(piece)

    def confirm(self) -> None:
        super().confirm()
        if self.overrun <= 0.0:
            self.confirmed_crowding = self.crowding
        for piece in self.leaving:
            piece.seen = piece.index
        trace, piece = self.trace, self.trace.last
        is_new = trace.is_trial
        trace.confirm()
        if is_new:
            before, after = piece.rows[-2:]
            stretch = 1.0 + (after[DELAY] - before[DELAY]) / (after[TIME] - before[TIME])
            direction = 1.0 if stretch > _THINNEST else -1.0 if stretch < -_THINNEST else 0.0
            if after[DELAY]:
                self.is_diving = direction <= 0.0
            if direction != piece.direction:
                if len(piece.rows) > 2:
                    trace.split(piece, len(piece.rows) - 2)
                trace.last.direction = direction
                trace.version += 1

    def settle(self, time: float, near: float) -> None:
        if self.is_diving and not self.trace.last.rows[-1][DELAY]:
            self.is_diving, self.landings = False, self.landings + 1
        self.passed, self.confirmed_crowding = time + near, 0.0
        self._plan()

    def forget(self, time: float) -> None:
        super().forget(time)
        kept = []
        for piece in self.trace.pieces:
            if self._times(piece)[1] < min(time, self.passed):
                self.forgotten += _amount(piece)
            else:
                kept.append(piece)
                if piece.direction > 0.0:
                    piece.forget(time, EXIT)
        self.trace.pieces = kept


def _amount(piece: Piece) -> float:
    return float(piece.rows[-1][INTEGRAL] - piece.first[INTEGRAL])


def _leaving(piece: Piece, time: float) -> tuple[float, float, float]:
    """The rate at which the material entered that is leaving a piece, its stretch, and how much has left."""
    share, stretch = piece.seek(time, EXIT), 1.0
    before, after = piece.before, piece.after
    if before[DELAY] != after[DELAY] and (width := after[TIME] - before[TIME]):
        _, linear, *others = piece.curve(DELAY)
        share, slope = inverse((0.0, linear + width, *others), share)  # type: ignore[arg-type]
        stretch = max(slope * abs(1.0 + (after[DELAY] - before[DELAY]) / width), _THINNEST / 10)
    rate, entered = piece.value(share), integral_within(piece, share)
    amount = entered - piece.first[INTEGRAL] if piece.direction > 0.0 else piece.rows[-1][INTEGRAL] - entered
    return rate, stretch, amount


def _squeezed(piece: Piece) -> tuple[float, float]:
    """From when to when a piece leaves whose material is all due at the same time."""
    last = piece.rows[-1]
    return last[EXIT], last[EXIT] + _THINNEST * (last[TIME] - piece.first[TIME])


def _leaving_at_once(piece: Piece, time: float) -> tuple[float, float, float]:
    start, end = _squeezed(piece)
    rate = _amount(piece) / (end - start)
    return rate, 1.0, rate * (time - start)
