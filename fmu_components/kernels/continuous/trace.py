"""The inputs that a solver has given, in pieces that have no jump."""

from bisect import bisect_right
from math import inf

from ...core.stateful import Stateful
from .curves import Row
from .piece import NOISE, TIME, VALUE, Piece

_STEEP = 1e3
"""A change at this slope, between two times that count as one instant, is no jump."""


def is_jump(before: float, after: float, size: float, gap: float = 0.0) -> bool:
    """Whether two values of a signal of this size, at one instant give or take `gap`, make a jump."""
    return abs(after - before) > NOISE * size + _STEEP * abs(gap)


class Trace(Stateful, tag="trace", fields="pieces last watched sizes is_trial replaced version"):
    """A row for each time that the solver has accepted, and one more for its present trial.

    A jump shows as two values at one instant. Two times are one instant if they differ by no more than `near`.
    """

    def __init__(self, rows: list[Row], watched: tuple[int, ...] = (VALUE,)) -> None:
        self.last = Piece(rows[:1])
        self.pieces = [self.last]
        self.watched = watched
        """The channels that can jump."""
        self.sizes = dict.fromkeys(watched, 0.0)
        self.version = 0
        """Rises whenever the pieces change."""
        self.is_trial = False
        self.replaced: Row | None = None
        """The last row as it was confirmed, while a trial at the same instant has taken its place."""
        for row in rows[1:]:
            self.add(row, 0.0)
            self.is_trial, self.replaced = False, None

    def rewind(self, time: float, near: float) -> Row:
        """Drop the trial, all that is later than `time`, and a jump at that time. Returns the row that is then last."""
        piece = self.last
        rows = piece.rows
        if self.is_trial:
            self.is_trial = False
            rows.pop()
        elif self.replaced:
            self.amend(self.replaced)
            self.replaced = None
        while rows[-1][TIME] >= time - near:
            if len(rows) > 1 and rows[-1][TIME] > time + near:
                rows.pop()
            # A jump's time is that of the row before it. The row after it can be near `time` when the jump is not.
            elif len(rows) == 1 and len(self.pieces) > 1 and self.pieces[-2].rows[-1][TIME] >= time - near:
                self.pieces.pop()
                self.last = piece = self.pieces[-1]
                self.version += 1
                rows = piece.rows
            else:
                break
        if len(rows) < piece.known:
            piece.low = inf
        return rows[-1]

    def add(self, row: Row, near: float) -> None:
        """Put a row at the end. One at a new time is a trial until `confirm`."""
        rows = self.last.rows
        before = rows[-1]
        if row[TIME] - before[TIME] > near:
            rows.append(row)
            self.is_trial = True
            return
        for channel in self.watched:
            if row[channel] != before[channel]:
                size = self.sizes[channel] = max(self.sizes[channel], abs(before[channel]))
                if is_jump(before[channel], row[channel], size, row[TIME] - before[TIME]):
                    self.last = Piece([row])
                    self.pieces.append(self.last)
                    self.version += 1
                    return
        self.replaced = before
        self.amend(row)

    def confirm(self) -> None:
        """Keep the last row."""
        self.is_trial, self.replaced = False, None

    def amend(self, row: Row) -> None:
        """Replace the last row."""
        piece = self.last
        piece.rows[-1] = row
        if len(piece.rows) <= piece.known:
            piece.low = inf

    def split(self, piece: Piece, index: int) -> None:
        """End a piece at one of its rows, and go on from there in another. A kernel has an event between the two."""
        rest = Piece(piece.rows[index:], piece.direction)
        del piece.rows[index + 1 :]
        piece.low, piece.pulse = inf, 0
        self.pieces.insert(self.pieces.index(piece) + 1, rest)
        self.last = self.pieces[-1]
        self.version += 1

    def piece_at(self, time: float) -> int:
        """The index of the piece that is in force from a time on."""
        return max(0, bisect_right(self.pieces, time, key=lambda piece: piece.first[TIME]) - 1)

    def row_at(self, time: float) -> Row:
        """The last row that is no later than a time, or else the first."""
        rows = self.pieces[self.piece_at(time)].rows
        return rows[max(0, bisect_right(rows, time, key=lambda row: row[TIME]) - 1)]

    def forget(self, time: float) -> None:
        """Drop what comes before a time."""
        del self.pieces[: self.piece_at(time)]
        self.pieces[0].forget(time)
