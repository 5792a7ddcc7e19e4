"""Material that leaves when its age reaches the current delay."""

from ...core.clock import NEVER
from ..profile import Point
from .bursts import Bursts
from .gate import Gate
from .piece import Piece
from .replay import Replay
from .store import Store, as_past
from .tally import Tally, integral_within, with_integrals


class Belt(Store, tag="continuous belt", fields="gate tally lanes=tracks bursts"):
    """The material that entered at the gate's position is leaving now, at its rate of entry × the gate's speed.

    An initial load with a profile has a track of its own, since it may last longer than the delay.
    """

    def __init__(self, load: float, profile: list[Point], delay: float) -> None:
        super().__init__(load)
        self.gate = Gate(delay, waits=True)
        self.tally = Tally(with_integrals(as_past(0.0 if profile else load, [], delay)[0]))
        self.tracks = [(Replay(self.tally, -delay), 0.0)]
        """The records of inflow, each with how far behind the gate it is read."""
        if load and profile:
            past, end = as_past(load, profile, delay)
            self.tracks.append((Replay(Tally(with_integrals([*past, (0.0, 0.0)])), -end), end - delay))
        self.bursts = Bursts()

    def evaluate(self, time: float, near: float, rate: float, delay: float) -> None:
        gate = self.gate
        self.rate, self.entered = rate, self.tally.put(time, near, rate)
        gate.move(time, near, delay)
        outflow, released, overrun, due = 0.0, self.initial, gate.overrun, NEVER
        if self.bursts.items or gate.leapt_from:
            outflow, overdue = self._burst(time, near)
            released, overrun, due = released - overdue, max(overrun, self.bursts.overrun), self.bursts.due
        for track, lag in self.tracks:
            share = track.seek(gate.position - lag, near)
            rate = track.piece.value(share)
            outflow += rate * gate.speed
            released += integral_within(track.piece, share) + rate * max(track.position - track.upper, 0.0)
            overrun, due = max(overrun, track.overrun), min(due, track.upper + lag + delay)
        self.outflow, self.released, self.overrun = outflow, released, overrun
        self.due = gate.position + delay if gate.wanted < gate.position - near else due

    def _burst(self, time: float, near: float) -> tuple[float, float]:
        self.bursts.rewind(time, near)
        if self.gate.leapt_from:
            then, delay, before = self.gate.leapt_from
            self.bursts.add(then, self._entered_by(self.gate.position) - self._entered_by(before), delay)
        return self.bursts.evaluate(time, near)

    def _entered_by(self, position: float) -> float:
        pieces = [(track.trace.pieces[track.trace.piece_at(position - lag)], lag) for track, lag in self.tracks]
        copies = [(Piece(piece.rows), lag) for piece, lag in pieces]  # so that the tracks keep their intervals
        return sum(integral_within(piece, piece.seek(position - lag)) for piece, lag in copies)

    def confirm(self) -> None:
        super().confirm()
        self.gate.confirm()
        for track, _ in self.tracks:
            track.confirm()

    def settle(self, time: float, near: float) -> None:
        self.bursts.settle(time, near)
        self.gate.settle(time, near)
        for track, lag in self.tracks:
            track.position = self.gate.position - lag
            track.settle(time, near)

    def forget(self, time: float) -> None:
        super().forget(time)
        self.tally.forget(self.gate.position_at(time))
        self.gate.forget(time)
