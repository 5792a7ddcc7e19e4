"""The entering side of entity blocks, and the view of what is inside."""

from collections.abc import Callable
from math import inf

from ...core.clock import NEVER, ROUND_OFF
from ...core.variables import MAX_INTEGER
from ...kernels.entities.queue import MAX_ENTITIES_PER_STEP
from ...kernels.entities.scene import Scene
from ...slave import Input, InputError, Parameter, Part, computed
from .entity_exit import EntityExit
from .records import ATTRIBUTES, read_records, to_text

REMOVE, RESET_STATISTICS, FINISH, EXTEND, SUSPEND, RESUME = range(1, 7)

_HANDOVER = 1e-8
"""A step this short, beyond the round-off in the time, only passes entities on."""
_NOTICEABLE = 0.02
"""A credit takes two steps to go round, so a step of this share of the time in the block costs 4% of the throughput."""
_REPEATS = 5
"""Arrivals that come with the credit this many times in a row do not do so by chance."""


class EntityEntrance(Part, tag="entity entrance", fields="commands_done throttled past_credits last_step"):
    """Takes arrivals and commands, and gives credit."""

    arrivals = Input(0, "The total offered so far. A rise of n is n entities arriving.", min=0)
    entitiesIn = Input("", "Optional: the arriving entities' ids and attributes, in place of the entity inputs.")
    entity_size = Input(ATTRIBUTES["size"], "An attribute of the entities now arriving.", name="entity.size")
    entity_speed = Input(ATTRIBUTES["speed"], "An attribute of the entities now arriving.", name="entity.speed")
    entity_priority = Input(ATTRIBUTES["priority"], "An attribute; the highest is first.", name="entity.priority")
    capacity = Input(1, "How many fit in. Lowering it evicts nobody.", min=0, unless="maximumCapacity")
    commands = Input(0, "The total of commands given. A rise carries out the command once.", min=0)
    command = Input(REMOVE, "1: remove the entity. 2: reset the statistics.", min=1, max=RESET_STATISTICS)
    commandEntity = Input(0, "The id of the entity that the command is for. 0: all.", min=0)
    maximumCapacity = Parameter(False, "True: the capacity is unlimited.")
    rejectWhenFull = Parameter(False, "True: count an arrival with no credit and no room. False: it is an error.")
    keepJournal = Parameter(False, "True: report the entities' moves in journal, for an animation.")

    unsaved = ("attribute_inputs",)

    def __init__(self, exit: EntityExit) -> None:
        self.exit = exit

    @computed("The total of arrivals that this block promises to take. It never falls.")
    def credit(self) -> int:
        return int(min(self.exit.station.credit, MAX_INTEGER))

    @computed("The number inside.")
    def size(self) -> int:
        return self.exit.station.size

    @computed("The number at the entrance: the credit covered them, but they found no room.")
    def waiting(self) -> int:
        return self.exit.station.waiting

    @computed("The total turned away.")
    def rejected(self) -> int:
        return self.exit.station.rejected

    @computed("The total taken out by command.")
    def removed(self) -> int:
        return self.exit.station.removed

    @computed("The entities inside, as JSON: id, attributes, elapsed and remaining time, position.")
    def entities(self) -> str:
        return to_text(
            [
                dict(
                    zip(self.exit.columns, entity),
                    id=id,
                    elapsed=elapsed,
                    remaining=min(left, NEVER),
                    position=position,
                )
                for id, entity, elapsed, left, position in self.exit.station.entities()
            ]
        )

    @computed("With keepJournal, the moves of the last step, as JSON.")
    def journal(self) -> str:
        return to_text((self.exit.station.scene and self.exit.station.scene.journal) or [])

    def start(self, scene: Scene | None) -> None:
        """Call this when the block starts, after the exit. Without a `scene`, one is made if a journal needs it."""
        station = self.exit.station
        station.capacity = inf if self.maximumCapacity else self.capacity
        station.reject_when_full = self.rejectWhenFull
        station.scene = scene or (Scene([], wait_at_points=False, keep_journal=True) if self.keepJournal else None)
        station.promise()
        self.commands_done = self.throttled = 0
        self.past_credits = [station.credit] * 3
        self.last_step = 0.0
        self.restored()

    def restored(self) -> None:
        self.attribute_inputs = [held for name, held in self.assembly.held.items() if name.startswith("entity.")]

    def step(self, dt: float, obey: Callable[[int | None], object]) -> None:
        """Take the block's whole step. `obey` carries out `command`, on one entity or on all."""
        station = self.exit.station
        if dt and station.scene and station.scene.journal:
            station.scene.journal = []
        capacity = inf if self.maximumCapacity else self.capacity
        if capacity < station.capacity:  # before those that leave make room
            station.capacity = capacity
        self.exit.take_limit()
        if capacity > station.capacity:
            station.capacity = capacity
        # A command comes before the arrivals, so that it acts on the entities that the host has seen.
        if self.commands != self.commands_done:
            _require_rise("commands", self.commands, self.commands_done)
            self.commands_done = self.commands
            try:
                obey(self.commandEntity or None)
            except InputError as error:
                raise InputError(f"command = {self.command}, commandEntity = {self.commandEntity}: {error}") from None
        if self.arrivals != station.arrivals:
            self._receive(range(station.arrivals + 1, self.arrivals + 1))
            if dt:
                self._watch_throttling()
        self.exit.advance()
        station.promise()
        self.past_credits = [*self.past_credits[1:], station.credit]
        self.last_step = dt

    def obey(self, id: int | None) -> None:
        """Carry out the commands that all blocks know."""
        station = self.exit.station
        if self.command == RESET_STATISTICS:
            station.reset_statistics()
        else:  # from the back, so that nobody is admitted just to be removed
            for each in [id] if id else [visit.id for visit in reversed(station.entities())]:
                station.remove(each)

    def _receive(self, numbers: range) -> None:
        station = self.exit.station
        _require_rise("arrivals", self.arrivals, station.arrivals)
        if len(numbers) > MAX_ENTITIES_PER_STEP:
            raise InputError(f"arrivals = {self.arrivals}: at most {MAX_ENTITIES_PER_STEP} can arrive in one step")
        entity = tuple([getattr(holder, variable.attribute) for variable, holder in self.attribute_inputs])
        if self.entitiesIn:
            for id, described in read_records(self.entitiesIn, numbers, self.exit.columns, entity):
                station.enter(described, None, id)
        else:
            station.enter_copies(entity, len(numbers))

    def _watch_throttling(self) -> None:
        """Notice arrivals that keep coming just when a credit has gone round, after a step that matters."""
        before, went_round, _ = self.past_credits
        is_handover = self.last_step <= _HANDOVER + 20 * ROUND_OFF * abs(self.clock.time)
        if is_handover or not before < went_round == self.arrivals:
            self.throttled = 0
        elif self.last_step > _NOTICEABLE * self.exit.station.moments["time_in_block"].mean:
            self.throttled += 1
        if self.throttled >= _REPEATS:
            self.block.warn_once(
                "throttled",
                f"the step {self.last_step:g} limits the throughput, since a credit takes two steps to go round. "
                "Use a shorter step, or EntityService, which is exact at any step",
            )


def _require_rise(name: str, total: int, before: int) -> None:
    if total < before:
        raise InputError(f"{name} = {total}: it was {before}, and a running total cannot fall")
