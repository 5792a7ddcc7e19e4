"""The ports of a signal delay that looks its output up in a recording of the input."""

from math import inf

from ...core.clock import NEGLIGIBLE, NEVER, ROUND_OFF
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

    u = Input(
        0.0, "The signal.", coupling=Coupling(sampling="interpolate", slope="coupling.slope", start="coupling.start")
    )
    y = Output(0.0, "The delayed signal.", coupling=common.DELAYED._replace(next="coupling.next.y", input="u"))
    init = common.INIT
    initialValue = SIGNAL_BEFORE
    history = Parameter("", "The signal before the start, in place of initialValue: '-2 5; 0 7'.", parse=_parse_past)
    interpolate = Parameter(False, "True: join the samples linearly. False: hold each, which keeps jumps sharp.")
    look_ahead = common.LOOK_AHEAD
    slope = Parameter(0.0, "How quickly u changes within the coming step.", name="coupling.slope", tunable=True)
    first = Parameter(NEVER, "If u is a mean: the signal at the step's start.", name="coupling.start", tunable=True)

    def __init__(self, delay: DelayTime) -> None:
        self.delay = delay

    def start(self) -> None:
        """Call this when the block starts."""
        level = self.u if self.init == common.Init.SteadyState else self.initialValue
        before = Profile(_parse_past(self.history) or [(0.0, level)])
        self.recording = Recording(before, linear=self.interpolate)
        self.delay.start()
        self.earliest, self.last_input, self.last_delay = -inf, self.u, self.delay.current()
        self.y = before.at(-self.last_delay) if self.last_delay else self.u

    def step(self, dt: float) -> float:
        """Call this in each of the block's steps. Returns the time that `y` is from."""
        clock = self.clock
        value, slope = self._line(dt)
        self.last_input = self.u
        self.last_delay = delay = self.delay.read(dt)
        if slope and not isinstance(self.recording, Ramps):
            self.recording = Ramps(self.recording)
        self.recording.record(value, slope, clock.elapsed)
        time = clock.elapsed - delay
        if time < self.earliest:
            if time < self.earliest - clock.tolerance:
                return self.earliest
            time = self.earliest
        self.y = self.recording.at(time, clock.tolerance)
        return time

    def _line(self, span: float) -> tuple[float, float]:
        """The value and the slope for a step, with the mean `u`.

        A jump within the step would make the line overshoot. So it is at most twice as steep as the signal was before.
        """
        if self.first == NEVER:
            return self.u, self.slope
        recording, ahead = self.recording, self.u - self.first
        behind = ahead
        if recording.times:
            behind = (self.first - self.last_input) * max(span / (recording.now - recording.times[-1]), 1.0)
        rise = min(ahead, 2 * behind, key=abs) if ahead * behind > 0.0 else 0.0
        return self.first if rise == ahead else self.u - rise, 2 * rise / span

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
            return self.recording.mean(start, start + span, tolerance, *self._line(span))
        mean = self.recording.mean(self.earliest, start + span, tolerance, *self._line(span))
        return self.y + (mean - self.y) * (1 - held / span)

    @common.mean_delay
    def mean_delay(self) -> float:
        return self.delay.current()

    dead_time = common.dead_time(lambda self: self.delay.current())

    @common.is_stepwise
    def is_stepwise(self) -> int:
        return int(not self.interpolate and self.recording.before.is_stepwise())
