"""Dead time."""

from ...core.clock import NEVER
from ..profile import Point
from .gate import Gate
from .kernel import Kernel
from .replay import Replay
from .trace import Trace


class DeadTime(Kernel, tag="continuous dead time", fields="replay gate longest"):
    """A signal as it was one delay ago.

    It keeps as much of the past as the `longest` delay needs. If that is None, it never goes back in the signal: while
    the delay grows faster than time, it holds its value.
    """

    def __init__(self, past: list[Point], delay: float, longest: float | None) -> None:
        super().__init__()
        self.replay, self.longest = Replay(Trace([*past, (0.0, past[-1][1])]), -delay), longest or 0.0
        self.gate = Gate(delay, waits=False) if longest is None else None

    def evaluate(self, time: float, near: float, value: float, delay: float) -> float:
        """The delayed value."""
        replay, position = self.replay, time - delay
        replay.trace.rewind(time, near)
        replay.trace.add((time, value), near)
        if self.gate:
            self.gate.move(time, near, delay)
            position = self.gate.position
        share = replay.seek(position, near)
        self.overrun, self.due = replay.overrun, replay.upper + delay if replay.upper < NEVER else NEVER
        return replay.piece.value(share)

    def confirm(self) -> None:
        self.replay.confirm()
        if self.gate:
            self.gate.confirm()

    def settle(self, time: float, near: float) -> None:
        self.replay.settle(time, near)

    def forget(self, time: float) -> None:
        self.replay.trace.forget(self.gate.position_at(time) if self.gate else time - self.longest)
        if self.gate:
            self.gate.forget(time)
