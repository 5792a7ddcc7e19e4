"""Those who follow what happens in a station: callbacks, the animation and the log."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...core.stateful import Stateful
from .line import Row
from .scene import Scene

Callback = Callable[[Any], object]

Record = tuple[int, str, float, float, float | None, float | None, Any]
"""A visit: the id, how it ended, the times of creation, arrival, the start of work and leaving, and the entity."""

LEFT, REJECTED, REMOVED, TIMED_OUT, PREEMPTED, INSIDE = "left rejected removed timedOut preempted inside".split()  # noqa: SIM905


def still_waiting(rows: Iterable[Row]) -> Iterator[Record]:
    """The records of entities in a line."""
    return ((id, INSIDE, created, since, None, None, entity) for id, since, created, entity in rows)


class Watch(Stateful, tag="watch", fields="scene"):
    """A station has one only while somebody watches."""

    unsaved = ("on_enter", "on_exit", "on_remove", "log", "trail", "number")

    def __init__(
        self, on_enter: Callback | None = None, on_exit: Callback | None = None, on_remove: Callback | None = None
    ) -> None:
        self.on_enter, self.on_exit, self.on_remove = on_enter, on_exit, on_remove
        self.scene: Scene | None = None
        self.log: list[Record] | None = None
        self.trail: list[Any] | None = None
        """A list that stations share, so it has the order of events. Each visit adds `number` and a record's items."""
        self.number = 0

    def lined_up(self, now: float, id: int) -> None:
        """Hear that an entity has to wait."""
        if self.scene is not None:
            self.scene.line_up(id, now)

    def entered(self, entity: Any) -> None:
        """Hear that an entity has come in, or that its delay has begun."""
        if self.on_enter is not None:
            self.on_enter(entity)

    def ended(
        self, now: float, id: int, how: str, created: float, arrived: float, started: float | None, entity: Any
    ) -> None:
        """Hear that a visit is over."""
        if self.scene is not None and how != REJECTED:
            self.scene.leave(id, now)
        if self.log is not None:
            self.log.append((id, how, created, arrived, started, now, entity))
        if self.trail is not None:
            self.trail += self.number, id, how, created, arrived, started, now, entity
        if callback := self.on_exit if how == LEFT else how != REJECTED and self.on_remove:
            callback(entity)
