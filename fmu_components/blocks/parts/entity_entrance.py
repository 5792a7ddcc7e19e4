"""The entering side of entity blocks."""

from math import inf

from ...core.clock import ROUND_OFF
from ...core.variables import MAX_INTEGER
from ...kernels.entities.calendar import MAX_ENTITIES_PER_STEP
from ...slave import Input, InputError, Part, computed
from .entity_attributes import EntityAttributes
from .entity_station import EntityStation, whole
from .records import ATTRIBUTES, Reader

_HANDOVER = 1e-8
"""A step this short, beyond the round-off in the time, only passes entities on."""
_NOTICEABLE = 0.02
"""A credit takes two steps to go round, so a step of this share of the time in the block costs 4% of the throughput."""
_REPEATS = 5
"""Arrivals that come with the credit this many times in a row do not do so by chance."""


class EntityEntrance(Part, tag="entity entrance", fields="throttled past_credits last_step"):
    """Takes arrivals from outside a network, and gives credit."""

    arrivals = Input(0, "The total offered so far. A rise of n is n entities arriving.", min=0)
    entitiesIn = Input("", "Optional: the arriving entities' ids and attributes.")

    unsaved = ("renumbers",)
    renumbers: bool | None = None
    """Whether the ids in records could clash with others in the network."""

    def __init__(self, core: EntityStation, attributes: EntityAttributes | None = None) -> None:
        self.core, self.attributes = core, attributes

    @computed("The total of arrivals that this block promises to take. It never falls.")
    def credit(self) -> int:
        credit = self.core.station.entrance.credit
        return int(credit) if credit < MAX_INTEGER else MAX_INTEGER

    def start(self) -> None:
        """Call this when the block starts."""
        entrance = self.core.station.entrance
        entrance.promise()
        self.throttled, self.last_step = 0, 0.0
        self.past_credits = [entrance.credit] * 3

    def take_arrivals(self, dt: float) -> None:
        """Let in those that have been offered since the last step."""
        if self.arrivals != (offered := self.core.station.entrance.offered):
            if not 0 < self.arrivals - offered <= MAX_ENTITIES_PER_STEP:
                require_rise("arrivals", self.arrivals, offered)
                raise InputError(f"arrivals = {self.arrivals}: at most {MAX_ENTITIES_PER_STEP} can arrive in one step")
            self._receive(range(offered + 1, whole("arrivals", self.arrivals) + 1))
            if dt and not self.core.is_shared and self.past_credits[1] < inf:
                self._watch_throttling()
        self.last_step = dt

    def show(self) -> None:
        """Give credit for the room that there is now."""
        entrance = self.core.station.entrance
        if entrance.credit < inf:
            entrance.promise()
            self.past_credits = [*self.past_credits[1:], entrance.credit]

    def _receive(self, numbers: range) -> None:
        core, entrance = self.core, self.core.station.entrance
        entity = self.attributes.entity() if self.attributes else tuple(map(ATTRIBUTES.get, core.columns[: core.width]))
        if not self.entitiesIn:
            for _ in numbers:
                entrance.offer(entity)
            return
        reader, stamp = Reader(core.columns, entity, core.station.now), entrance.stamp
        for id, created, described in reader.read(self.entitiesIn, numbers):
            entrance.offer(stamp(described) if stamp else described, None if self.renumbers else id, created)
        core.has_ages = core.has_ages or reader.has_ages

    def _watch_throttling(self) -> None:
        """Notice arrivals that keep coming just when a credit has gone round, after a step that matters."""
        before, went_round, _ = self.past_credits
        has_come_at_once = before < went_round == self.arrivals
        if not has_come_at_once or self.last_step <= _HANDOVER + 20 * ROUND_OFF * abs(self.clock.time):
            self.throttled = 0
        elif self.last_step > _NOTICEABLE * self.core.station.statistics().time_in_block.mean:
            self.throttled += 1
        if self.throttled >= _REPEATS:
            self.block.warn_once(
                "throttled",
                f"the step {self.last_step:g} limits the throughput, since a credit takes two steps to go round. "
                "Use a shorter step, or EntityService, or build the whole system as one FMU",
            )


def require_rise(name: str, total: int, before: int) -> None:
    """Refuse a running total that has fallen."""
    if total < before:
        raise InputError(f"{name} = {total}: it was {before}, and a running total cannot fall")
