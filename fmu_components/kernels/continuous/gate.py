"""How far a delay that never goes back has got in its past input."""

from .curves import fitted, slope_at
from .kernel import Kernel
from .piece import TIME
from .trace import Trace

DELAY, POSITION = 1, 2
"""A row has the time, the delay, the position, the speed, and whether the gate is halted."""


class Gate(Kernel, tag="gate", fields="trace waits position speed wanted resumed leapt_from"):
    """Its position is the latest time of entry that is old enough to leave.

    That is the highest that t − D has been, so the gate halts while D grows faster than time. After a halt it sets off
    at full speed. If it `waits`, it does so only in an event, because the outflow then jumps.
    """

    def __init__(self, delay: float, *, waits: bool) -> None:
        super().__init__()
        self.trace, self.waits = Trace([(0.0, delay, -delay, 1.0, False)]), waits
        self.position = self.wanted = -delay
        self.speed = 1.0
        self.resumed = -1.0
        """When a halt last ended."""
        self.leapt_from: tuple[float, float, float] | None = None
        """At the instant of a jump down in the delay: the time, the delay and the position just before it."""

    def move(self, time: float, near: float, delay: float) -> None:
        """Go to a time, with the delay then."""
        trace = self.trace
        then, old_delay, position, old_speed, was_halted = before = trace.rewind(time, near)
        self.wanted = wanted = time - delay
        trace.add((time, *before[1:]) if delay == old_delay else (time, delay, *before[2:]), near)
        rows, speed = trace.last.rows, old_speed
        self.leapt_from = (then, old_delay, position) if len(rows) == 1 and delay < old_delay else None
        if trace.is_trial:
            slope = slope_at(fitted(rows, len(rows) - 2, DELAY), 1.0) if delay != old_delay else 0.0
            speed = 1.0 - slope / (time - then)
            if speed < 0.0 < old_speed:  # it has turned round in between
                position = max(position, then - old_delay + (time - then) * old_speed**2 / (old_speed - speed) / 2)
        is_halted = wanted < position - near or (was_halted and self.waits and then > self.resumed + near)
        self.position = position if is_halted else wanted
        self.speed = 0.0 if is_halted or speed < 0.0 else speed
        self.overrun = wanted - position - near if is_halted and self.waits else -1.0
        trace.amend((time, delay, self.position, speed, is_halted))

    def position_at(self, time: float) -> float:
        """A position that the gate had already reached at this earlier time."""
        return float(self.trace.row_at(time)[POSITION])

    def confirm(self) -> None:
        self.trace.confirm()

    def settle(self, time: float, near: float) -> None:
        if self.wanted >= self.position - near:
            self.resumed = time
            self.move(time, near, self.trace.last.rows[-1][DELAY])

    def forget(self, time: float) -> None:
        self.trace.forget(self.trace.row_at(time)[TIME])
