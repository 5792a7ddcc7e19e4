"""Values carried through a pipe by a flow that may stop or reverse."""

from collections import deque
from collections.abc import Iterator
from math import exp, expm1, inf

from ...core.clock import NEGLIGIBLE, NEVER, ROUND_OFF
from ...core.stateful import Stateful

Plug = tuple[float, float, float, float, float]
"""Its low and high mark, its value, the time at which the low mark entered, and the entry time's slope."""

_SEARCHED_PLUGS = 8
_NOISE = 1e-13
"""A mean this close to the value at the end differs from it only by the round-off in the ages."""
_FIELDS = "length now velocity displacement displacement_error forward plugs steady_since ambient cooling_time"


class Pipe(Stateful, tag="pipe", fields=_FIELDS):
    """Plugs of fluid, from the far end of the pipe to the near one.

    A point of the fluid is marked with the displacement at which it is at the near end. So marks never change,
    and the pipe holds the marks from `displacement − length` to `displacement`.

    With a `cooling_time` above 0, a value decays towards `ambient` for as long as it is inside.
    """

    def __init__(
        self, length: float, value: float, velocity: float, *, steady: bool, ambient: float, cooling_time: float
    ) -> None:
        self.length, self.ambient, self.cooling_time = length, ambient, cooling_time
        self.now = self.displacement = self.displacement_error = 0.0
        self.velocity = velocity
        self.steady_since = -inf if steady else 0.0
        """Since when the velocity has been the same."""
        self.forward = velocity >= 0
        pace = 1 / velocity if steady and velocity else 0.0
        self.plugs: deque[Plug] = deque([(-length, 0.0, value, -length * max(pace, 0.0), pace)])

    def advance(self, until: float, dt: float, tolerance: float, velocity: float, entering: float) -> None:
        """Move at `velocity` for the `dt` that ends at `until`, with this value entering."""
        began, self.now = self.now, until
        is_steady, self.velocity = velocity == self.velocity, velocity
        if not is_steady:
            self.steady_since = began
        is_steady = is_steady and self.steady_since < began
        if not velocity:
            return
        plugs, length, before = self.plugs, self.length, self.displacement
        distance = velocity * dt - self.displacement_error
        self.displacement = after = before + distance
        self.displacement_error = (after - before) - distance
        slack = abs(velocity) * tolerance + ROUND_OFF * abs(after)
        if velocity > 0.0:
            if not self.forward:
                plugs[-1] = (plugs[-1][0], before, *plugs[-1][2:])
                self.forward = True
            if is_steady and plugs[-1][2] == entering:
                plugs[-1] = (plugs[-1][0], after, *plugs[-1][2:])
            else:
                plugs.append((before, after, entering, began, 1 / velocity))
            outlet = after - length + slack
            while plugs[0][1] <= outlet and len(plugs) > 1:
                plugs.popleft()
        else:
            if self.forward:
                low, high, value, entered, pace = plugs[0]
                plugs[0] = (before - length, high, value, entered + (before - length - low) * pace, pace)
                self.forward = False
            high = plugs.popleft()[1] if is_steady and plugs[0][2] == entering else before - length
            plugs.appendleft((after - length, high, entering, until, 1 / velocity))
            outlet = after - slack
            while plugs[-1][0] >= outlet and len(plugs) > 1:
                plugs.pop()

    def residence_time(self) -> float:
        """How long the fluid at the downstream end has been inside."""
        return self._age(far=self.forward)

    def value(self, *, far: bool) -> float:
        """The value at one end."""
        value = self.plugs[0 if far else -1][2]
        return self.cooled(value, self._age(far=far)) if self.cooling_time else value

    def cooled(self, value: float, age: float) -> float:
        """What a value has become at an age."""
        return self.ambient + (value - self.ambient) * exp(-age / self.cooling_time) if self.cooling_time else value

    def _age(self, *, far: bool) -> float:
        low, _, _, entered, pace = self.plugs[0 if far else -1]
        mark = self.displacement - self.length if far else self.displacement
        entered += max(0.0, mark - low) * pace
        if self.velocity and pace == 1 / self.velocity and entered >= self.steady_since:
            return self.length * abs(pace) if far == (pace > 0) else 0.0  # exact, so that a steady value stands still
        return max(0.0, self.now - entered)

    def _leaving(self, velocity: float) -> Iterator[tuple[float, float, float, float]]:
        """The plugs as they would leave: when each is gone, its value, its age at first and that age's slope."""
        edge = self.displacement - self.length if velocity > 0 else self.displacement
        began = 0.0
        for low, high, value, entered, pace in self.plugs if velocity > 0 else reversed(self.plugs):
            gone = min(((high if velocity > 0 else low) - edge) / velocity, self.length / abs(velocity))
            if gone > began:
                yield (
                    gone,
                    value,
                    self.now + began - entered - (edge + began * velocity - low) * pace,
                    1 - velocity * pace,
                )
                began = gone

    def mean(self, span: float, velocity: float, entering: float, *, far: bool) -> float:
        """The mean value at one end over the next `span`, at this velocity and with this value entering."""
        if not (velocity and span):
            return self._mean_cooled(self.value(far=far), 0.0, 1.0, span)
        if far != (velocity > 0):
            return entering
        base, area, began = self.value(far=far), 0.0, 0.0
        for gone, value, age, slope in self._leaving(velocity):
            end = span if gone >= span * (1 - NEGLIGIBLE) - self._slack(velocity) else gone
            area += (end - began) * (self._mean_cooled(value, age, slope, end - began) - base)
            if (began := end) == span:
                break
        area += (span - began) * (self._mean_cooled(entering, self.length / abs(velocity), 0.0, 0.0) - base)
        return base + area / span if abs(area) > _NOISE * span * abs(base) else base

    def _mean_cooled(self, value: float, age: float, slope: float, span: float) -> float:
        """The mean of a value while its age goes from `age` at `slope` for `span`."""
        if not self.cooling_time:
            return value
        change = slope * span / self.cooling_time
        youngest = max(0.0, age / self.cooling_time + min(change, 0.0))
        share = exp(-youngest) * (-expm1(-abs(change)) / abs(change) if change else 1.0)
        return self.ambient + (value - self.ambient) * share

    def _slack(self, velocity: float) -> float:
        return 2 * ROUND_OFF * (self.now + abs(self.displacement / velocity))

    def time_to_jump(self, velocity: float, entering: float) -> float:
        """How long until the value at the downstream end jumps, at this velocity and with this value entering."""
        if not velocity:
            return NEVER
        first = self.plugs[0 if velocity > 0 else -1][2]
        began = 0.0
        for count, (gone, value, _, _) in enumerate(self._leaving(velocity)):
            # Where one plug's ages end another's begin, unless the flow stood still. A long search would not pay.
            if value != first or (count and self.cooling_time) or count > _SEARCHED_PLUGS:
                return began
            began = gone
        return NEVER if entering == first else self.length / abs(velocity)
