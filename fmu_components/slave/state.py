"""The whole state of a slave, as plain data.

A state has the declared variables by their names, and the contents of the anchors. These are the objects that others
hold on to, so that they have to be filled and not replaced: the slave, its clock, its parts, and whatever the getters
of its registered variables refer to.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

from pythonfmu import Fmi2Slave

from ..core.clock import Clock
from ..core.errors import InputError
from ..core.freezing import PLAIN, Freezer, Thawer, is_container, is_unchangeable
from ..core.stateful import Stateful, class_path
from .assembly import Assembly, Held
from .registered import overrides

State = dict[str, Any]

SLAVE, CLOCK, OWN_CLOCK = "slave", "clock", "own clock"
"""The names of anchors. A part goes by its tag."""

_PYTHONFMU = frozenset(
    """vars instance_name resources visible log_queue guid author license version copyright modelName
    description default_experiment _assembly""".split()  # noqa: SIM905
)
"""The attributes that a slave has from its base class."""


class StateKeeper:
    """Saves and restores one slave. Make it straight after the slave."""

    def __init__(self, slave: Fmi2Slave, assembly: Assembly | None, held: Mapping[str, Held], clock: Clock) -> None:
        self.slave, self.assembly, self.clock = slave, assembly, clock
        self.names = held.keys()
        self.kind = type(slave)
        self.name = self.kind.saved_as if _has_tag(self.kind) else self.kind.__name__
        self.package = self.kind.__module__.partition(".")[0]
        self.settings = {name: v.start for name, (v, _) in held.items() if v.causality == "setting"}
        self.values = {name: h for name, h in held.items() if not h.variable.getter and name not in self.settings}
        self.registered = {s.name: s for s in slave.vars.values() if s.name not in held and s.setter}
        self.has_own_state = overrides(slave, "_get_fmu_state")
        """Whether the slave saves itself, in PythonFMU's way."""
        self.owners: dict[str, Any] = {}
        """The anchors that have attributes which are not state."""
        self.skipped: dict[str, set[str]] = {}
        """The attributes of each that are saved elsewhere."""
        self.fixtures: dict[str, dict[str, Any]] = {}
        """What each was made with. That is not saved for as long as it is still there."""
        for ending, member in assembly.members() if assembly else ():
            for part in member.parts.values():
                self._add_owner(part.saved_as, ending, part, member)
            self._add_owner(SLAVE, ending, member.block, member)
        if not (assembly or self.has_own_state):
            self._add_owner(SLAVE, "", slave, None)
        self.referred = {} if self.has_own_state else self._referred_to(held)

    def _add_owner(self, name: str, ending: str, owner: Any, assembly: Assembly | None) -> None:
        """Lanes differ in the `ending` of their names, and share the set of skipped attributes."""
        if name not in self.skipped:
            declared = (v.attribute for v, holder in (assembly.held.values() if assembly else ()) if holder is owner)
            self.skipped[name] = {*declared, *([] if name == SLAVE else ["clock"])}
        self.skipped[name + ending] = skipped = self.skipped[name]
        self.owners[name + ending], parts = owner, assembly.parts if assembly else {}
        self.fixtures[name + ending] = {
            attribute: value
            for attribute, value in vars(owner).items()
            if attribute not in skipped
            and (name != SLAVE or attribute in _PYTHONFMU or attribute in parts or _is_constant(value))
        }

    def is_own(self, kind: type) -> bool:
        """Whether a class is the plugin's own, and keeps all that it holds in plain attributes."""
        is_plain = not any("__new__" in vars(base) or vars(base).get("__slots__") for base in kind.__mro__[:-1])
        is_ours = class_path(kind).startswith(("fmu_components.", "pythonfmu."))
        return (
            kind.__module__.partition(".")[0] == self.package
            and not is_ours
            and (is_plain or hasattr(kind, "__members__"))
        )

    def _referred_to(self, held: Mapping[str, Held]) -> dict[str, object]:
        found: dict[int, tuple[str, object]] = {}
        for scalar in (scalar for scalar in self.slave.vars.values() if scalar.name not in held):
            for index, value in enumerate(_captured(scalar.getter)):
                if value is not self.slave and (is_container(value) or self.is_own(type(value))):
                    found.setdefault(id(value), (f"{scalar.name} {index}", value))
        return dict(found.values())

    def anchors(self) -> dict[str, Any]:
        """The objects that are filled, by name."""
        clocks = {CLOCK: self.clock}
        if self.assembly and self.assembly.clock is not self.clock:
            clocks[OWN_CLOCK] = self.assembly.clock
        return {**clocks, **self.owners, **self.referred}

    def _state_of(self, name: str) -> dict[str, Any]:
        skipped, fixtures = self.skipped[name], self.fixtures[name]
        return {
            attribute: value
            for attribute, value in vars(self.owners[name]).items()
            if attribute not in skipped and (attribute not in fixtures or fixtures[attribute] is not value)
        }

    def save(self) -> State:
        """A copy that later steps leave as it is."""
        anchors = self.anchors()
        freezer = Freezer(anchors, self.is_own)
        values = {name: getattr(holder, variable.attribute) for name, (variable, holder) in self.values.items()}
        if not self.has_own_state:
            values.update(
                {name: scalar.getter() for name, scalar in self.registered.items() if scalar.requires_start(scalar)}
            )
        try:
            state = {
                "block": self.name,
                "settings": self.settings,
                "progress": (self.assembly.is_started, self.assembly.is_running) if self.assembly else (),
                "values": freezer.fields(object, values),
                "anchors": {
                    name: ("object", type(anchor), freezer.fields(type(anchor), self._state_of(name)))
                    if name in self.owners
                    else freezer.contents(anchor)
                    for name, anchor in anchors.items()
                },
            }
        except RecursionError:
            raise InputError("the state is nested too deeply to be saved. Keep long chains in a list") from None
        return {**state, "own": self.slave._get_fmu_state()} if self.has_own_state else state

    def check_origin(self, state: State) -> None:
        """Refuse another FMU's state. A later release may have more variables than the one that saved."""
        with refusing_damage():
            if state["block"] != self.name:
                raise InputError(f"the state belongs to a {state['block']}, not to a {self.name}")
            differences = [name for name, value in state["settings"].items() if self.settings.get(name) != value]
            differences += [name for name in state["values"] if name not in self.values and name not in self.registered]
            if differences:
                raise InputError(f"the state is from an FMU that was built with another {differences[0]}")

    def restore(self, state: State) -> None:
        """Go back to a state, which is left as it is."""
        self.check_origin(state)
        anchors = self.anchors()
        thawer = Thawer(anchors)
        with refusing_damage():
            values = thawer.attributes(object, state["values"])
            for name, frozen in state["anchors"].items():
                if name in self.owners:
                    self._refill(name, thawer.attributes(type(anchors[name]), frozen[2]))
                else:
                    thawer.fill(anchors[name], frozen)
            for name, (variable, holder) in self.values.items():
                setattr(holder, variable.attribute, values.get(name, variable.start))
            for name, scalar in self.registered.items():
                if name in values and scalar.getter() != values[name]:  # it lives outside the slave
                    scalar.setter(values[name])
            if self.has_own_state:
                self.slave._set_fmu_state(state["own"])
            if self.assembly:
                self.assembly.set_progress(*state["progress"])

    def _refill(self, name: str, attributes: dict[str, Any]) -> None:
        present = vars(self.owners[name])
        for attribute in self._state_of(name):
            if attribute in self.fixtures[name]:
                present[attribute] = self.fixtures[name][attribute]
            elif attribute not in attributes:
                del present[attribute]
        present.update(attributes)


def _has_tag(kind: type) -> bool:
    return issubclass(kind, Stateful) and kind.saved_as != class_path(kind)


def _is_constant(value: object) -> bool:
    """Whether a value is code, or an unchangeable object such as a path or a date."""
    is_code = isinstance(value, FunctionType | MethodType | ModuleType | type | type(len))
    return is_code or (is_unchangeable(value) and type(value) not in PLAIN and not isinstance(value, Stateful))


def _captured(function: Any) -> list[object]:
    """The objects that a getter holds on to."""
    if isinstance(function, partial):
        return [*_captured(function.func), *function.args]
    if hasattr(function, "__self__"):
        return [function.__self__]
    cells = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    return [*cells, *(getattr(function, "__defaults__", None) or ())]


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Report whatever goes wrong with malformed data as one error."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
        raise InputError("the saved state is damaged. Restore another copy") from None
