"""Stations that take no time and hold nobody. An entity that cannot go on stays where it was before them."""

from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from ...core.errors import InputError
from .exit import Exit
from .line import Rank
from .station import Station

_SPARE_SHARE = 0.0101
"""Probabilities may miss 1 by this much, as 0.33 0.33 0.33 does."""


class Passage(Station, tag="passage", fields="decided"):
    """Decides something for each entity. That stands while the entity is blocked, or trying again would bias it."""

    def __init__(self, **options: Any) -> None:
        self.decided: dict[int, Any] = {}
        super().__init__(**options)

    @property
    def is_choosy(self) -> bool:  # type: ignore[override]
        return len(self.exits) > 1 or bool(self.exit.target and self.exit.target.is_choosy)

    @property
    def room(self) -> float:
        return sum([exit.room for exit in self.exits])

    @property
    def sure_room(self) -> float:
        """As many as any exit would take, and at least one, who may have to wait at the entrance."""
        return 0 if self.waiting else min([exit.room for exit in self.exits]) or 1

    def wake(self) -> None:
        self.entrance.offer_room(at_once=False)

    def blocked_rank(self) -> Rank | None:
        return self.entrance.first_blocked()

    def forget(self, id: int) -> None:
        self.decided.pop(id, None)
        for exit in self.exits:
            if exit.target:
                exit.target.forget(id)

    def _pass(self, now: float, id: int, created: float, entity: Any, exit: Exit) -> None:
        self.arrivals += 1
        if self.watch is not None:
            self.watch.entered(entity)
        self.send(id, created, now, entity, exit)


class Select(Passage, tag="select", fields=""):
    """Sends each entity to the exit whose number, from 1, `choose` gives for it. Without that, to the first with room.

    Each call of `to` links the next exit. One that is not linked leads out of the network.
    """

    unsaved = (*Station.unsaved, "choose")

    def __init__(self, choose: Callable[[Any], float] | None = None, exits: int = 2, **options: Any) -> None:
        self.choose = choose
        super().__init__(**options)
        self.exits += [Exit() for _ in range(exits - 1)]
        self.calendar.adopt([self])

    def _free_exit(self) -> Exit:
        if all(exit.target for exit in self.exits):
            self.exits.append(Exit())
        return next(exit for exit in self.exits if not exit.target)

    def admits(self, id: int, entity: Any) -> bool:
        exits, decided = self.exits, self.decided
        if self.choose:
            if id not in decided:
                decided[id] = self._index(self.choose(entity))
            return exits[decided[id]].is_open(id, entity) or self.refuse()
        # A station that rejects is open even when it is full, so it comes last then.
        for index in sorted(range(len(exits)), key=lambda index: not exits[index].room):
            if exits[index].is_open(id, entity):
                decided[id] = index
                return True
        return self.refuse()

    def _index(self, number: float) -> int:
        if number not in range(len(self.exits) + 1):
            raise InputError(f"there is no exit {number:g}. Choose from 1 to {len(self.exits)}, or 0 for the last")
        return int(number) - 1

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self._pass(now, id, created, entity, self.exits[self.decided.pop(id)])

    def waits_for(self) -> list[Station]:
        wanted = [self.exits[index] for index in set(self.decided.values())] if self.choose else self.exits
        blockers = [exit.blockers() for exit in wanted]
        return [each for (each,) in blockers] if self.entrance.has_refused and all(blockers) else []


def by_chance(probabilities: Sequence[float], random: Callable[[], float]) -> Callable[[Any], int]:
    """A `choose` that gives each exit its share. `random` draws from 0 to 1."""
    bounds = [0.0, *accumulate(probabilities)]
    total = bounds.pop()
    if not (abs(total - 1) <= _SPARE_SHARE and min(probabilities) >= 0):
        raise InputError(f"the probabilities add up to {total:g}. Use numbers from 0 that add up to 1")
    return lambda _: bisect(bounds, random() * total)


class Assign(Passage, tag="assign", fields=""):
    """Passes on what `change` makes of each entity."""

    unsaved = (*Station.unsaved, "change")

    def __init__(self, change: Callable[[Any], Any], **options: Any) -> None:
        self.change = change
        super().__init__(**options)

    def admits(self, id: int, entity: Any) -> bool:
        exit = self.exit
        if exit.target and exit.target.is_choosy:  # where it goes may depend on the change
            if id not in self.decided:
                self.decided[id] = self.change(entity)
            entity = self.decided[id]
        return exit.is_open(id, entity) or self.refuse()

    def take(self, now: float, id: int, created: float, entity: Any) -> None:
        self._pass(now, id, created, self.decided.pop(id) if id in self.decided else self.change(entity), self.exit)

    def waits_for(self) -> list[Station]:
        return self.exit.blockers() if self.entrance.has_refused else []
