"""The way out of a station. An entity moves in two calls: the next station `admits` it, and then `take`s it."""

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any

from ...core.stateful import Stateful

if TYPE_CHECKING:
    from .station import Station

Item = tuple[int, float, Any]
"""An entity's id, the time at which it was created, and the entity."""


class Exit(Stateful, tag="exit", fields="limit departures departed"):
    """Leads to `target`, or else out of the network. The sender counts `departures`."""

    unsaved = ("target", "admits", "take")

    admits: Callable[[int, Any], bool] | None
    """None if all may always pass."""
    take: Callable[[float, int, float, Any], object]

    def __init__(self) -> None:
        self.limit: float = inf
        self.departures = 0
        self.departed: list[Item] | None = None
        """If a list, it gets each entity that leaves."""
        self.target: Station | None = None

    def wire(self) -> None:
        """Choose the shortest way to the target."""
        target = self.target
        is_plain = self.limit == inf and self.departed is None
        if target and is_plain and not (target.entrance.rejects or target.entrance.stamp):
            self.admits, self.take = None if target.is_boundless else target.admits, target.take
        else:
            self.admits, self.take = self._admits if target or self.limit < inf else None, self._take

    @property
    def room(self) -> float:
        """How many more could pass now."""
        room = self.target.room if self.target else inf
        return room if self.limit == inf else min(room, max(0, self.limit - self.departures))

    def is_open(self, id: int, entity: Any) -> bool:
        """Whether this entity may pass now. If not, the sender is woken when that may have changed."""
        return self.admits is None or self.admits(id, entity)

    def _admits(self, id: int, entity: Any) -> bool:
        target = self.target
        if self.departures >= self.limit or not target:
            return self.departures < self.limit
        entrance = target.entrance
        if entrance.rejects and not target.is_about_to_make_room():
            return True
        return target.admits(id, entrance.stamp(entity) if entrance.stamp else entity)

    def _take(self, now: float, id: int, created: float, entity: Any) -> None:
        if self.departed is not None:
            self.departed.append((id, created, entity))
        if target := self.target:
            entrance = target.entrance
            entity = entrance.stamp(entity) if entrance.stamp else entity
            if entrance.rejects and not target.admits(id, entity):
                entrance.reject(now, id, created, entity)
            else:
                target.take(now, id, created, entity)

    def blockers(self) -> list["Station"]:
        """The station that keeps entities from passing, unless the limit does."""
        return [self.target] if self.target and self.departures < self.limit else []
