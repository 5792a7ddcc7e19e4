"""Changing the time that entities in a delay still need: by command, or because the station is down."""

from math import inf, isnan
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.stateful import Stateful
from .station import absent

if TYPE_CHECKING:
    from .delay import Delay

Stay = tuple[float, int, int, float, float, float, Any]
"""A delay's event: the time due, the id, the station's index, the times of start, arrival and creation, the entity."""

NEAR = 1e-12
"""Sums of the same times in another order differ by less than this share."""


class Timers(Stateful, tag="timers", fields="suspended halted progress"):
    """Where a method takes an id, None means all that are being delayed. Entities move when the calendar next runs."""

    unsaved = ("delay",)
    delay: "Delay"

    def __init__(self) -> None:
        self.suspended: dict[int, float] = {}
        """The remaining times, by id."""
        self.halted: dict[int, None] = {}
        """Those of them that go on when the station is up again."""
        self.progress: dict[int, tuple[float, float]] = {}
        """When the time was last changed, and the share of the path covered by then."""

    def remaining(self, id: int) -> float:
        """The time that an entity still needs."""
        if id not in self.delay.inside:
            raise absent(id)
        return self.suspended.get(id, max(0.0, self.delay.inside[id][0] - self.delay.now))

    def covered(self, stay: Stay) -> float:
        """The share of the path that an entity has behind it."""
        (due, id, _, started), now = stay[:4], self.delay.now
        since, covered = self.progress.get(id, (started, 0.0))
        return 1.0 if due <= now else covered + (1 - covered) * (now - since) / (due - since)

    def finish(self, id: int | None) -> None:
        """End the delay now."""
        for each in self._running(id):
            self._release(each)
            self._set(each, 0.0)

    def extend(self, duration: float, id: int | None) -> None:
        """Lengthen the delay, or with a negative duration shorten it."""
        if isnan(duration) or duration == -inf:
            raise InputError(f"duration = {duration}: use a finite number")
        for each in self._running(id):
            remaining = max(0.0, self.remaining(each) + duration)
            if each in self.suspended:
                self.suspended[each] = remaining
            else:
                self._set(each, remaining)

    def suspend(self, id: int | None) -> None:
        """Stop the time until `resume`."""
        for each in self._running(id):
            self._stop(each)
            self.halted.pop(each, None)

    def resume(self, id: int | None) -> None:
        """Let it run again, as soon as the station is up."""
        for each in self._running(id):
            if each in self.suspended and self.delay.outages.is_down:
                self.halted[each] = None
            elif each in self.suspended:
                self._set(each, self._release(each))

    def halt(self) -> None:
        """Stop all that are not just done, because the station is down."""
        soon = self.delay.now * (1 + NEAR)
        for id in self._running(None):
            if id not in self.suspended and self.delay.inside[id][0] > soon:
                self._stop(id)
                self.halted[id] = None

    def go_on(self) -> None:
        """Let those run again."""
        for id in list(self.halted):
            self._set(id, self._release(id))

    def forget(self, id: int) -> None:
        """Hear that an entity has gone."""
        if id in self.progress:
            self._release(id)
            del self.progress[id]

    def _running(self, id: int | None) -> list[int]:
        inside, finished = self.delay.inside, self.delay.finished
        if id is not None and id not in inside:
            raise absent(id)
        return [each for each in (inside if id is None else [id]) if each not in finished]

    def _stop(self, id: int) -> None:
        self.suspended[id] = self.remaining(id)
        self._set(id, inf)

    def _release(self, id: int) -> float:
        """End a suspension, if there is one, and return the remaining time."""
        self.halted.pop(id, None)
        return self.suspended.pop(id, 0.0)

    def _set(self, id: int, remaining: float) -> None:
        delay = self.delay
        now, covered = delay.now, self.covered(delay.inside[id])
        self.progress[id] = now, covered
        delay.reschedule(id, now + remaining)
        if delay.scene:
            delay.scene.move(id, now, covered if remaining else 1.0, remaining)
