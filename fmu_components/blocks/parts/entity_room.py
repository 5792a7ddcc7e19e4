"""The inside of a block that holds entities: its capacity, the view of it, and commands."""

from collections.abc import Callable
from math import inf

from ...core.clock import NEVER
from ...kernels.entities.scene import Scene
from ...slave import Input, InputError, Parameter, Part, computed
from .entity_entrance import require_rise
from .entity_station import EntityStation
from .records import attributes, to_text

REMOVE, RESET_STATISTICS, FINISH, EXTEND, SUSPEND, RESUME = range(1, 7)


class EntityView(Part, tag="entity view", fields=""):
    """Shows what is inside."""

    keepJournal = Parameter(False, "True: report the entities' moves in journal, for an animation.")

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    @computed("The number inside.")
    def size(self) -> int:
        return self.core.station.size

    @computed("The number at the entrance: the credit covered them, but they found no room.")
    def waiting(self) -> int:
        return self.core.station.waiting

    @computed("The entities inside, as JSON: id, attributes, elapsed and remaining time, position.")
    def entities(self) -> str:
        columns, visits = self.core.columns, self.core.station.entities()
        return to_text(
            [
                dict(attributes(entity, columns), id=id, elapsed=elapsed, remaining=min(left, NEVER), position=position)
                for id, entity, elapsed, left, position in visits
            ]
        )

    @computed("With keepJournal, the moves of the last step, as JSON.")
    def journal(self) -> str:
        scene = self.core.station.scene
        return to_text((scene and scene.journal) or [])

    def start(self) -> None:
        """Call this when the block starts."""
        if self.keepJournal:
            watch = self.core.station.watched()
            watch.scene = watch.scene or Scene([], wait_at_points=False)
            watch.scene.journal = []

    def begin_step(self, dt: float) -> None:
        """Start a new journal."""
        if self.keepJournal and dt and (scene := self.core.station.scene):
            scene.journal = []


class EntityRoom(Part, tag="entity room", fields="commands_done"):
    """A capacity that may change, and the ways out other than by the exit."""

    capacity = Input(1, "How many fit in. Lowering it evicts nobody.", min=0, unless="maximumCapacity")
    commands = Input(0, "The total of commands given. A rise carries out the command once.", min=0)
    command = Input(REMOVE, "1: remove the entity. 2: reset the statistics.", min=1, max=RESET_STATISTICS)
    commandEntity = Input(0, "The id of the entity that the command is for. 0: all.", min=0)
    maximumCapacity = Parameter(False, "True: the capacity is unlimited.")
    rejectWhenFull = Parameter(False, "True: count an arrival that finds no room. False: it is blocked, or an error.")

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    @computed("The total turned away.")
    def rejected(self) -> int:
        return self.core.station.rejected

    @computed("The total taken out by command.")
    def removed(self) -> int:
        return self.core.station.removed

    def start(self) -> None:
        """Call this when the block starts."""
        self.core.station.entrance.rejects, self.commands_done = self.rejectWhenFull, 0
        self.take_settings()

    def take_settings(self) -> None:
        """Act on the capacity."""
        if (capacity := inf if self.maximumCapacity else self.capacity) != self.core.station.capacity:
            self.core.station.resize(capacity)

    def take_command(self, others: Callable[[int | None], object] | None = None) -> None:
        """Carry out a new command. `others` does those beyond the first two, on one entity or on all."""
        if self.commands == self.commands_done:
            return
        require_rise("commands", self.commands, self.commands_done)
        station, self.commands_done = self.core.station, self.commands
        try:
            if self.command == RESET_STATISTICS:
                station.reset_statistics()
            elif self.command != REMOVE and others:
                others(self.commandEntity or None)
            elif self.commandEntity:
                station.remove(self.commandEntity)
            else:
                station.remove_all()
        except InputError as error:
            raise InputError(f"command = {self.command}, commandEntity = {self.commandEntity}: {error}") from None
