"""Getting discrete inputs out of OpenModelica, which hands them over only in the FMU's own events."""

import sys
from math import inf

from .stepped import Stepped

_EVENT = 3
"""This many calls for the indicator at one time reveal an event. Outside events OpenModelica makes two at most."""

_SAME_EVENT = 8
"""A poll comes within this many instants of its cause."""

_steps: list[int] = vars(sys).setdefault("_fmu_components_steps", [0])
"""In how many events an FMU of this process has taken a step.

It is kept in `sys`, because a plugin's FMU and a packed system's each have their own copy of this module.
"""


class Polling:
    """Follows each event of the model with an event of the FMU, an instant later. That second event is the poll.

    A poll is an event of the model too, but another poll follows it only if some FMU has taken a step in it.
    """

    def __init__(self, driver: Stepped) -> None:
        self.driver = driver
        self.time, self.count = -1.0, 0
        """When the indicator was last asked for, and how often at that time."""
        self.cause, self.last_cause, self.steps_seen = inf, -inf, 0
        """The time of the event that waits for its poll, and of the one before."""

    def overrun(self) -> float:
        """The driver's `overrun`, or the poll's if that is greater. Call this whenever the indicator is asked for."""
        time, near = self.driver.time, self.driver.near
        if time != self.time:  # a solver with no root finder makes an event's first call an instant earlier
            self.time, self.count = time, int(abs(time - self.time) <= near / 2)
        self.count += 1
        is_news = time - self.last_cause > _SAME_EVENT * near or _steps[0] != self.steps_seen
        if self.count >= _EVENT and is_news and time <= self.cause:
            self.cause = self.last_cause = time
            self.steps_seen = _steps[0]
        return max(self.driver.overrun, time - self.cause - near / 2)

    def handle_event(self) -> None:
        """Let the driver handle an event, and note whether that was the poll."""
        self.driver.handle_event()
        _steps[0] += self.driver.has_news
        if self.driver.time > self.cause:
            self.cause = inf
