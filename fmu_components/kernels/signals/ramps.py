"""The recent past of a signal that is made of straight lines."""

from ...core.clock import ROUND_OFF
from .recording import Recording


class Ramps(Recording, tag="ramps", fields="slopes"):
    """Takes over from a recording once a slope is known. It notes where a line ends, and counts that as a jump."""

    def __init__(self, held: Recording) -> None:
        super().__init__(held.before, linear=False)
        self.now, self.times, self.values = held.now, held.times, held.values
        self.slopes = [0.0] * len(held.times)

    def record(self, value: float, slope: float, until: float) -> None:
        if not (self.times and slope == self.slopes[-1] and self._goes_on(value)):
            self.times.append(self.now)
            self.values.append(value)
            self.slopes.append(slope)
        self.now = until

    def _after(self, index: int, time: float) -> float:
        return self.values[index] + self.slopes[index] * max(time - self.times[index], 0.0)

    def _goes_on(self, value: float) -> bool:
        slope = self.slopes[-1]
        noise = 4 * ROUND_OFF * (abs(self.values[-1]) + abs(slope) * self.now) if slope else 0.0
        return abs(value - self._after(-1, self.now)) <= noise

    def forget(self, time: float) -> None:
        super().forget(time)
        del self.slopes[: len(self.slopes) - len(self.times)]
