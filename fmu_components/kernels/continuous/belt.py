"""Material that leaves when its age reaches the current delay."""

from ...core.clock import NEVER
from ..profile import Point
from .gate import Gate
from .piece import Piece
from .replay import Replay
from .store import Store, as_past
from .tally import Tally, integral_within, with_integrals

_CLEARING = 0.01
"""What a jump down in the delay makes overdue leaves within this share of the delay before it."""


class Belt(Store, tag="continuous belt", fields="gate tally lanes bursts passed"):
    """What entered when the gate's position was the time is leaving, at its rate × the gate's speed.

    An initial load with a profile has a lane of its own, since it may last longer than the delay.
    """

    def __init__(self, load: float, profile: list[Point], delay: float) -> None:
        super().__init__(load)
        self.gate = Gate(delay, waits=True)
        self.tally = Tally(with_integrals(as_past(0.0 if profile else load, [], delay)[0]))
        self.lanes = [(Replay(self.tally, -delay), 0.0)]
        """Each with how far it is read behind the gate."""
        if load and profile:
            past, end = as_past(load, profile, delay)
            self.lanes.append((Replay(Tally(with_integrals([*past, (0.0, 0.0)])), -end), end - delay))
        self.bursts: list[tuple[float, float, float]] = []
        """From when to when overdue material leaves, and its rate."""
        self.passed = 0.0

    def evaluate(self, time: float, near: float, rate: float, delay: float) -> None:
        gate = self.gate
        self.entered = self.tally.put(time, near, rate)
        gate.move(time, near, delay)
        if self.bursts or gate.leapt_from:
            self._note_burst(time, near)
        outflow, released, overrun, due = 0.0, self.initial, gate.overrun, NEVER
        for lane, lag in self.lanes:
            share = lane.seek(gate.position - lag, near)
            rate = lane.piece.value(share)
            outflow += rate * gate.speed
            released += integral_within(lane.piece, share) + rate * max(lane.position - lane.upper, 0.0)
            overrun, due = max(overrun, lane.overrun), min(due, lane.upper + lag + delay)
        for _, end, rate in self.bursts:
            if end > self.passed:
                outflow += rate
                released -= rate * (end - time)
                overrun, due = max(overrun, time - end - near), min(due, end)
        self.outflow, self.released, self.overrun = outflow, released, overrun
        self.due = gate.position + delay if gate.wanted < gate.position - near else due

    def _note_burst(self, time: float, near: float) -> None:
        self.bursts = [burst for burst in self.bursts if burst[0] < time - near and burst[1] > self.passed]
        if self.gate.leapt_from:
            delay, before = self.gate.leapt_from
            if amount := self._entered_by(self.gate.position) - self._entered_by(before):
                self.bursts.append((time, time + _CLEARING * delay, amount / (_CLEARING * delay)))

    def _entered_by(self, position: float) -> float:
        pieces = [(lane.trace.pieces[lane.trace.piece_at(position - lag)], lag) for lane, lag in self.lanes]
        copies = [(Piece(piece.rows), lag) for piece, lag in pieces]  # which leave the lanes' own places alone
        return sum(integral_within(piece, piece.seek(position - lag)) for piece, lag in copies)

    def confirm(self) -> None:
        super().confirm()
        self.gate.confirm()
        for lane, _ in self.lanes:
            lane.confirm()

    def settle(self, time: float, near: float) -> None:
        self.passed = time + near
        self.gate.settle(time, near)
        for lane, lag in self.lanes:
            lane.position = self.gate.position - lag
            lane.settle(time, near)

    def forget(self, time: float) -> None:
        super().forget(time)
        self.tally.forget(self.gate.position_at(time))
        self.gate.forget(time)
