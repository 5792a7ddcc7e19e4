"""The base of the entity blocks, and of plugins that are stations in a network."""

from math import inf
from operator import attrgetter
from typing import Any, ClassVar

from ..kernels.entities import Station
from ..slave import Block, part
from .parts.entity_station import EntityStation, tolerances
from .parts.expressions import expressions_of
from .parts.records import ATTRIBUTES, PREFIX

CORE = part(EntityStation)
"""What other parts take as their first argument."""


class EntityBlock(Block, tag="entity block", fields=""):
    """A kernel from `make_station`, with parts for its ports.

    A part may have the methods `start`, `connect`, `begin_step`, `take_settings`, `take_arrivals` and `show`, which
    the block calls. Alone, it runs its calendar in `step`. In a system the network does that, and `step` is not used.
    """

    core = CORE

    start_inputs: ClassVar[tuple[str, ...] | None] = ()
    supplies: ClassVar[tuple[str, ...]] = ()
    """The attributes that it gives entities, beyond those that it has expressions for."""
    unsaved: ClassVar[tuple[str, ...]] = ("_calls",)

    # What a station's author writes.

    def make_station(self) -> Station:
        """A new kernel."""
        raise NotImplementedError(f"{type(self).__name__} has no make_station method")

    def connect(self) -> None:
        """Give the kernel its functions. This runs after each start and restore, once the columns are known."""

    def attribute_names(self) -> list[str]:
        """The attributes that it reads or writes."""
        declared = [name.removeprefix(PREFIX) for name in self._assembly.held if name.startswith(PREFIX)]
        used = [name for each in expressions_of(self._assembly) for name in each.attributes]
        return [*ATTRIBUTES, *declared, *self.supplies, *used]

    def take_settings(self) -> None:
        """Act on the inputs that hold from now on. No entity may move yet."""
        for call in self._calls["take_settings"]:
            call()

    def take_commands(self) -> None:
        """Act on the inputs that ask for something to be done now."""

    # What it uses.

    station: Any = property(attrgetter("core.station"), doc="The kernel.")

    def column(self, attribute: str) -> int:
        """The place of an attribute in an entity, which is a tuple."""
        return self.core.columns.index(attribute)

    def is_unobserved(self, output: str) -> bool:
        """Whether an output is a statistic of entities' times, and none has been counted yet."""
        for ending, name in (("TimeInBlock", "time_in_block"), ("WaitingTime", "waiting_time")):
            if output.endswith(ending):
                return not self.station.moments[name].weight
        return False

    # The life cycle.

    def start(self) -> None:
        self.core.start(self.make_station(), list(dict.fromkeys(self.attribute_names())))
        for each in self._assembly.parts.values():
            if each is not self.core and hasattr(each, "start"):
                each.start()
        self._assembly.call_on_all("restored")

    def restored(self) -> None:
        self.prepare()
        station = self.station
        station.calendar.adopt([station])
        station.plan()
        station.calendar.adopt([station])  # drops the call to plan that is still on the calendar

    def prepare(self) -> None:
        """Make the kernel's functions anew."""
        parts, self.station.name = self._assembly.parts.values(), self.instance_name
        names = ("connect", "begin_step", "take_settings", "take_arrivals", "show")
        self._calls = {name: [getattr(each, name) for each in parts if hasattr(each, name)] for name in names}
        for call in self._calls["connect"]:
            call()
        self.connect()

    def begin_step(self, dt: float) -> None:
        """Forget what was only for the last step."""
        for call in self._calls["begin_step"]:
            call(dt)

    def take_arrivals(self, dt: float) -> None:
        """A command comes first, so that it acts on the entities that the host has seen."""
        self.take_commands()
        for call in self._calls["take_arrivals"]:
            call(dt)

    def show(self) -> None:
        """Bring the outputs up to date."""
        for call in self._calls["show"]:
            call()

    def step(self, dt: float) -> None:
        calendar, clock = self.core.station.calendar, self.core.clock
        self.begin_step(dt)
        self.take_settings()
        calendar.run_due(0.0)
        self.take_arrivals(dt)
        tolerance, doubt = tolerances(clock)
        calendar.run_before(clock.elapsed, tolerance)
        calendar.run_due(tolerance, doubt)
        calendar.end_step()
        self.show()

    def sampling_step(self) -> float:
        return inf
