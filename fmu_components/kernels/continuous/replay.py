"""An input, as it was at an earlier time."""

from ...core.clock import NEVER
from .kernel import Kernel
from .piece import TIME
from .trace import Trace


class Replay(Kernel, tag="replay", fields="trace position passed planned piece lower upper"):
    """Reads a trace at a position in time that may move either way. It stays in one piece until an event."""

    def __init__(self, trace: Trace, position: float) -> None:
        super().__init__()
        self.trace = trace
        self.position = self.passed = position
        """The position that was read last, and the position at the last event."""
        self._plan()

    def seek(self, position: float, near: float) -> float:
        """Go to a time. Returns the share of the interval in `piece`."""
        if self.planned != self.trace.version:
            self._plan()
        self.position, piece = position, self.piece
        share = piece.seek(position)
        if piece.pulse:
            self.passed = piece.rows[piece.seen + (piece.seen > piece.pulse)][TIME]
            self.trace.split(piece, piece.pulse)
            return self.seek(position, near)
        beyond, short = position - self.upper, self.lower - position - near
        self.overrun = (beyond if beyond > short else short) - near
        return share

    def _plan(self) -> None:
        pieces, index = self.trace.pieces, self.trace.piece_at(self.passed)
        self.piece, self.planned = pieces[index], self.trace.version
        self.lower: float = self.piece.first[TIME] if index else -NEVER
        self.upper: float = pieces[index + 1].first[TIME] if index + 1 < len(pieces) else NEVER

    def confirm(self) -> None:
        self.trace.confirm()
        self.piece.seen = self.piece.index

    def settle(self, time: float, near: float) -> None:
        self.passed = self.position + near
        self._plan()
