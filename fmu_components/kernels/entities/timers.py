"""What a delay remembers of entities whose time has been changed."""

from typing import Any

from ...core.stateful import Stateful

Stay = tuple[float, int, int, float, float, float, Any]
"""A delay's event: the time due, the id, the station's index, the times of start, arrival and creation, the entity."""


class Timers(Stateful, tag="timers", fields="suspended halted progress"):
    """All by id."""

    def __init__(self) -> None:
        self.suspended: dict[int, float] = {}
        """The remaining times."""
        self.halted: dict[int, None] = {}
        """Those of them that go on when the station is up again."""
        self.progress: dict[int, tuple[float, float]] = {}
        """When the time was last changed, and the share of the path covered by then."""

    def covered(self, stay: Stay, now: float) -> float:
        """The share of the path that an entity has behind it."""
        due, id, _, started = stay[:4]
        since, covered = self.progress.get(id, (started, 0.0))
        return 1.0 if due <= now else covered + (1 - covered) * (now - since) / (due - since)

    def restart(self, stay: Stay, now: float) -> float:
        """Note how far an entity has got, before its time is changed, and return that."""
        self.progress[stay[1]] = (now, covered := self.covered(stay, now))
        return covered

    def release(self, id: int) -> float:
        """End a suspension, if there is one, and return the remaining time."""
        self.halted.pop(id, None)
        return self.suspended.pop(id, 0.0)

    def forget(self, id: int) -> None:
        if id in self.progress:
            self.release(id)
            del self.progress[id]
