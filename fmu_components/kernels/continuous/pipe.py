"""Values carried through a pipe by a flow that may stop or reverse."""

from collections.abc import Iterator
from math import inf

from ...core.clock import NEVER, ROUND_OFF
from .curves import inverse
from .kernel import Kernel
from .piece import TIME, VALUE, Piece
from .tally import Tally
from .trace import Trace

DIRECTION, DISPLACEMENT = 2, 3
"""The channels of a row after its time and the entering value."""

_FIELDS = """length tally trace direction heading velocity displacement passed planned piece barrier
    downstream upstream"""


class Pipe(Kernel, tag="continuous pipe", fields=_FIELDS):
    """Records what enters, in pieces that each have one direction, and looks up the fluid at the ends in them.

    The displacement is how far the fluid has moved since the start. Each point of the fluid has a mark: the
    displacement at which that point is at the near end. So the pipe holds the marks from `displacement − length` to
    `displacement`. The value at a mark comes from the newest piece that brought that mark in.
    """

    def __init__(self, length: float, value: float, velocity: float, *, steady: bool) -> None:
        super().__init__()
        self.length, self.velocity, self.tally = length, velocity, Tally([(0.0, velocity, 0.0)])
        self.direction = _sign(velocity)
        self.heading = heading = self.direction or 1.0
        """The last direction that was not 0. The flow changes its direction only at events."""
        began = -length / abs(velocity) if steady and velocity else 0.0
        self.trace = Trace([(began, value, heading, -heading * length)], (VALUE, DIRECTION))
        self.trace.last.rows.append((0.0, value, heading, 0.0))
        self.trace.last.direction = heading
        self.displacement = self.passed = 0.0
        self.downstream = self.upstream = (value, 0.0)
        """The value at each end, and how long it has been inside."""
        self._plan()

    def evaluate(self, time: float, near: float, entering: float, velocity: float) -> None:
        """Set `downstream` and `upstream`."""
        trace, direction, heading = self.trace, self.direction, self.heading
        self.velocity, self.displacement = velocity, self.tally.put(time, near, velocity)
        trace.rewind(time, near)
        trace.add((time, entering if direction else 0.0, direction, self.displacement), near)
        if self.planned != trace.version:
            trace.last.direction = trace.last.first[DIRECTION]
            self._plan()
        piece, mark = self.piece, self._outlet(self.displacement)
        short = self.barrier - heading * mark
        if short < 0.0:
            mark = heading * self.barrier
        share = piece.seek(mark if piece.direction > 0.0 else mark + self.length, DISPLACEMENT)
        if piece.pulse:
            trace.split(piece, piece.pulse)
            return self.evaluate(time, near, entering, velocity)
        share = inverse(piece.curve(DISPLACEMENT), share)[0]
        entered = piece.before[TIME] + share * (piece.after[TIME] - piece.before[TIME])
        self.downstream, self.upstream = (piece.value(share), time - entered), (entering, 0.0)
        if not direction:
            last = next(piece for piece in reversed(trace.pieces) if piece.direction).rows[-1]
            self.upstream = (last[VALUE], time - last[TIME])
        # A flow that stands still is a state of its own, however slow the one before or after it is.
        turning = -velocity * direction if velocity and direction else 1.0 if velocity or direction else -1.0
        self.overrun = max(turning, (-short - self._slack(near)) / self.length)
        return None

    def _outlet(self, displacement: float) -> float:
        """The mark at the downstream end."""
        return displacement - self.length if self.heading > 0.0 else displacement

    def _slack(self, near: float) -> float:
        return near * abs(self.velocity) + ROUND_OFF * (abs(self.displacement) + self.length)

    def _contents(self, pieces: list[Piece], low: float, high: float) -> Iterator[tuple[Piece, float, float]]:
        """The pieces that have the marks from `low` to `high`, the newest first, with the marks that each has."""
        for piece in reversed(pieces):
            origin = piece.first[DISPLACEMENT]
            if piece.direction > 0.0 and origin < high:
                yield piece, max(origin, low), high
                high = origin
            elif piece.direction < 0.0 and origin - self.length > low:
                yield piece, low, min(origin - self.length, high)
                low = origin - self.length
            if low >= high:
                return

    def _plan(self) -> None:
        """Find the piece at the outlet, and its last mark along the heading."""
        pieces, mark = self.trace.pieces, self._outlet(self.passed)
        self.planned, self.piece, self.barrier = self.trace.version, pieces[0], NEVER
        for piece, low, high in self._contents(pieces, *((mark, inf) if self.heading > 0.0 else (-inf, mark))):
            if mark in (low, high):
                self.piece, self.barrier = piece, min(high if self.heading > 0.0 else -low, NEVER)
                return

    def confirm(self) -> None:
        self.trace.confirm()
        self.tally.confirm()
        self.piece.seen = self.piece.index

    def settle(self, time: float, near: float) -> None:
        self.direction = _sign(self.velocity)
        self.heading = self.direction or self.heading
        self.passed = self.displacement + self.heading * self._slack(near)
        self.planned = -1

    def forget(self, time: float) -> None:
        trace = self.trace
        self.tally.forget(time)
        index, displacement = trace.piece_at(time), trace.row_at(time)[DISPLACEMENT]
        older, current = trace.pieces[: index + 1], trace.pieces[index]
        inside = list(self._contents(older, displacement - self.length, displacement))
        for piece, low, high in inside:
            piece.forget(low if piece.direction > 0.0 else high + self.length, DISPLACEMENT)
        if not current.direction:
            current.forget(time)
        kept = [piece for piece, _, _ in reversed(inside) if piece is not current]
        trace.pieces = kept + trace.pieces[index:]


def _sign(number: float) -> float:
    return 1.0 if number > 0.0 else -1.0 if number < 0.0 else 0.0
