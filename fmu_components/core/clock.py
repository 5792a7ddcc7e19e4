"""Keeping time, and telling times apart from their round-off."""

from math import ceil, copysign, inf, log10, ulp
from sys import float_info

from .errors import InputError
from .stateful import Stateful

ROUND_OFF = 2 * float_info.epsilon
"""The relative error of a difference of two times: each may be off by one unit in its last place."""

NEVER = 1e60
"""A time that does not come. FMI variables have no portable infinity."""

NEGLIGIBLE = 1e-9
"""Times that differ by less than this share of a step are the same: a delay typed as 0.3333333333 is a third."""

_HOST_ERROR = 1e-6
"""By this share of a step, a host may start it off the end of the last. Some count time in nanoseconds."""

_SPARE_DIGITS = 100
"""A round number lies within the noise by chance in one of this many cases, at most."""

_SMALLEST = float_info.min

_REVIEW = 0.01
"""The round-off grows with the time, and is worked out anew when that has grown by this share."""


class Clock(
    Stateful, tag="clock", fields="start time elapsed tolerance dt size began _base _steps _error _noise _review"
):
    """Counts from 0 as a compensated sum of the steps, so that a large start time costs no digits.

    `advance` comes before a component's step, so during a step the clock shows its end.
    """

    def __init__(self, start: float = 0.0) -> None:
        self.rewind(start)

    def rewind(self, start: float) -> None:
        """Begin anew at the host's time `start`."""
        self.start = self.time = self.began = start
        self.elapsed = self.tolerance = self.size = self.dt = self._noise = self._review = 0.0
        self._base = self._steps = self._error = 0.0
        """The time at which the step last changed, the steps since then, and the round-off in that time."""

    def advance(self, time: float, size: float) -> float:
        """Take the step that a host names by its start and size, and return its length without their round-off."""
        if size != self.size or self.elapsed >= self._review:
            if self.elapsed >= self._review or not self._is_like_the_last(time, size):
                self._interpret(time, size)
            self.size = size
        if time != self.time and not abs(time - self.time) <= 2.0 * self._noise + _HOST_ERROR * size:
            self._refuse(time, size)
        self._steps = steps = self._steps + 1.0
        self.elapsed = self._base + (steps * self.dt - self._error)
        self.began = time
        self.time = time + size
        return self.dt

    def _is_like_the_last(self, time: float, size: float) -> bool:
        """Whether the host means the same round step again, as with the differences of 0.1, 0.2 and 0.3."""
        noise, end = self._noise, time + size
        if self.size == self.dt or end - time != size or not -noise <= size - self.dt <= noise < _HOST_ERROR * size:
            return False
        return -noise <= (end - self.start) - (self.elapsed + self.dt) <= noise

    def _interpret(self, time: float, size: float) -> None:
        if not 0.0 < size < inf:
            self._refuse(time, size)
        is_new = size != self.size or not self._review
        self._review = self.elapsed * (1 + _REVIEW) + size / 2
        self._noise = noise = ROUND_OFF * (abs(self.start) + self._review + size)
        if is_new:
            self._error = (self.elapsed - self._base) - (self._steps * self.dt - self._error)
            self._base, self._steps = self.elapsed, 0.0
            self._choose_length(time, size, noise)
        # An eighth keeps the two ends of a step apart, even if it is as short as the noise.
        self.tolerance = noise + NEGLIGIBLE * self.dt if noise < 0.125 * self.dt else 0.125 * self.dt

    def _choose_length(self, time: float, size: float, noise: float) -> None:
        self.dt = size
        end = time + size
        if end - time != size:  # it is not a difference of two times, so it has no round-off of theirs
            return
        self.dt = intended_step(size, noise)
        lag = (end - self.start) - (self.elapsed + self.dt)
        # A host that adds up a round step drifts from the true time. Any other host is followed.
        if abs(lag) > noise and time + self.dt != end:
            self.dt, self._review = size + copysign(min(ulp(end), size / 8), lag), 0.0

    def _refuse(self, time: float, size: float) -> None:
        if not 0.0 < size < inf:
            raise InputError(f"communicationStepSize = {size}: use a finite step above 0")
        raise InputError(
            f"currentCommunicationPoint = {time}: the last step ended at {self.time}. "
            "Start there, or restore a saved state to go back"
        )


def intended_step(step: float, noise: float) -> float:
    """The round step that a host meant by a difference of two times, or `step` itself if none is within `noise`.

    Hosts that add up their time drift by up to `noise` per step, which would make a long delay a step late.
    """
    scale = 10 ** -ceil(log10(_SPARE_DIGITS * noise + _SMALLEST))
    decimal: float = round(step * scale) / scale
    if decimal and -noise <= decimal - step <= noise:
        return decimal
    if _SPARE_DIGITS * noise < step * step < 1:  # the fractions 1/n near a step lie step² apart
        fraction = 1 / round(1 / step)
        if abs(fraction - step) <= noise:
            return fraction
    return step


def whole_periods(duration: float, period: float) -> int:
    """How many periods cover a duration: at least one, and 0.07 ÷ 0.01 is 7 although it rounds to a little more."""
    return max(1, ceil(min(duration / period, NEVER) * (1 - 1e-12)))
