"""The ports of a signal delay that looks its output up in a recording of the input."""

from math import inf

from ...core.clock import NEGLIGIBLE, ROUND_OFF
from ...kernels.profile import Point, Profile, parse_series
from ...kernels.signals.ramps import Ramps
from ...kernels.signals.recording import Recording
from ...slave import Coupling, Input, InputError, Output, Parameter, Part
from . import common
from .delay_time import DelayTime

SIGNAL_BEFORE = Parameter(0.0, "The signal before the start. In steady state that is u.")


def _parse_past(text: str) -> list[Point]:
    points = parse_series(text)
    if points and points[-1][0] > 0:
        raise InputError("use times relative to the start, up to 0, as in '-2 5; 0 7'")
    return points


class RecordedSignal(Part, tag="recorded signal", fields="recording earliest last_input last_delay"):
    """Records `u`, and sets `y` to what it was a delay time ago, but not to anything before `earliest`."""

    u = Input(0.0, "The signal.", coupling=Coupling(sampling="interpolate", slope="coupling.slope"))
    y = Output(0.0, "The delayed signal.", coupling=common.DELAYED._replace(next="coupling.next.y", input="u"))
    init = common.INIT
    initialValue = SIGNAL_BEFORE
    history = Parameter("", "The signal before the start, in place of initialValue: '-2 5; 0 7'.", parse=_parse_past)
    interpolate = Parameter(False, "True: join the samples linearly. False: hold each, which keeps jumps sharp.")
    look_ahead = common.LOOK_AHEAD
    slope = Parameter(0.0, "How quickly u changes within the coming step.", name="coupling.slope", tunable=True)

    def __init__(self, delay: DelayTime) -> None:
        self.delay = delay

    def start(self) -> None:
        """Call this when the block starts."""
        first = self.u if self.init == common.Init.SteadyState else self.initialValue
        before = Profile(_parse_past(self.history) or [(0.0, first)])
        self.recording = Recording(before, linear=self.interpolate)
        self.delay.start()
        self.earliest, self.last_input, self.last_delay = -inf, self.u, self.delay.current()
        self.y = before.at(-self.last_delay) if self.last_delay else self.u

    def step(self, dt: float) -> float:
        """Call this in each of the block's steps. Returns the time that `y` is from."""
        clock = self.clock
        self.last_input = self.u
        self.last_delay = delay = self.delay.read(dt)
        if self.slope and not isinstance(self.recording, Ramps):
            self.recording = Ramps(self.recording)
        self.recording.record(self.u, self.slope, clock.elapsed)
        time = clock.elapsed - delay
        if time < self.earliest:
            if time < self.earliest - clock.tolerance:
                return self.earliest
            time = self.earliest
        self.y = self.recording.at(time, clock.tolerance)
        return time

    def _next_jump(self, value: float, delay: float) -> float:
        time = max(self.recording.now - delay, self.earliest)
        return self.recording.next_jump(time + self.clock.tolerance, value) + delay

    @common.time_of_next_event("y next jumps")
    def timeOfNextEvent(self) -> float:
        return common.host_time(self.clock, self._next_jump(self.last_input, self.last_delay))

    @common.time_to_jump
    def time_to_jump(self) -> float:
        delay = self.delay.current()
        if delay != self.delay.last and not self.delay.would_drift():
            return 0.0
        return self._next_jump(self.u, delay) - self.recording.now

    @common.coming_mean("y")
    def next_y(self) -> float:
        span, now = self.look_ahead, self.recording.now
        start = now - self.delay.current()
        tolerance = NEGLIGIBLE * span + ROUND_OFF * (now + span)
        held = self.earliest - start
        if held >= span - tolerance or not span:
            return self.y
        if held <= tolerance:
            return self.recording.mean(start, start + span, tolerance, self.u, self.slope)
        mean = self.recording.mean(self.earliest, start + span, tolerance, self.u, self.slope)
        return self.y + (mean - self.y) * (1 - held / span)

    @common.mean_delay
    def mean_delay(self) -> float:
        return self.delay.current()

    dead_time = common.dead_time(lambda self: self.delay.current())

    @common.is_stepwise
    def is_stepwise(self) -> int:
        return int(not self.interpolate and self.recording.before.is_stepwise())
