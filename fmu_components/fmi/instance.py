"""One FMU instance, as the launcher sees it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from pythonfmu import Fmi2Slave
from pythonfmu.enums import Fmi2Status
from pythonfmu.logmsg import LogMsg

from ..core.errors import InputError, StepDeclined, explain
from ..core.variables import Value, Variable
from ..slave.component import SlaveComponent
from ..slave.life_cycle import FAILED
from . import references
from .carrier import carried
from .cosimulation import CoSimulation
from .handles import Handles, state_of
from .log_filter import LogFilter
from .neighbours import Place

_HARMLESS = ("get_values", "get_state", "free_state", "serialize", "deserialize", "refuse", "set_debug_logging")
"""Calls that leave the component as it was when they fail."""

_OF_ONE_FACE = """require_running advance_clock step step_to_event enter_step_mode
    set_time evaluate event_indicator completed_integrator_step
    enter_event_mode new_discrete_states enter_continuous_time_mode"""
"""The calls that not every face has. They are refused unless the instance's face offers them."""

ShortCut = tuple[str, str, object, object, float, float]
"""How the launcher reaches a variable without a call: its kind, the name of its attribute, the object to read that
from, the object to write it to, and its bounds. An object is None where the launcher has to make the call."""


class Request(NamedTuple):
    """What a host asks for when it makes an instance."""

    version: int
    is_exchange: bool
    debug: bool
    uses_events: bool
    may_return_early: bool


class Instance:
    """Answers the launcher's calls, by way of the face that the host has asked for.

    The launcher reads `calls`, `short_cuts` and `messages`. Its own table, in instance.h, lists the same calls.
    """

    def __init__(
        self,
        slave: type[Fmi2Slave],
        values: Mapping[str, Any],
        name: str,
        resources: str,
        request: Request,
    ) -> None:
        self.name, self.request, self.is_exchange = name, request, request.is_exchange
        self.filter = LogFilter(slave.log_categories, debug=request.debug)
        self.place = Place(name, is_exchange=request.is_exchange)
        self.handles = Handles()
        self.serialized = (0, b"")
        """The handle and the bytes of the state that was serialized last."""
        self.messages: list[LogMsg] = []
        self.new_component = partial(
            SlaveComponent,
            slave,
            values,
            name=name,
            resources=resources,
            place=self.place.number,
            messages=self.messages,
        )
        try:
            self.reset()
        except BaseException:
            self.free()
            raise

    def reset(self) -> None:
        """Start over with a new slave, as PythonFMU does."""
        self.component = component = self.new_component()
        if component.assembly:
            component.assembly.twin_number = partial(self.place.twin_number, component.model.name)
        self.face = face = self._new_face()
        self.references = (references.in_fmi3 if self.request.version == 3 else references.in_fmi2)(component.variables)
        last = (each.elements[0] for each in self.references[-2:])
        self.added = {v.name: v.start for v in last if v.name not in component.model.variables}
        """The values of the last variables, which are not the slave's: the carrier, or the time and the indicator."""
        self.has_declined = False
        self.short_cuts: list[list[ShortCut]] | None = None
        """The short cuts for each value reference. It is None while the launcher may not use any."""
        kind = "Model Exchange" if self.is_exchange else "Co-Simulation"
        if self.request.version == 3 and not (self.is_exchange or self.request.uses_events):
            kind += " without Event Mode"
        refusal = partial(self.refuse, f"this call is not part of {kind}, which the instance was made for")
        self.calls: dict[str, Callable[..., object]] = {
            "set_debug_logging": self.filter.set,
            "set_up": face.set_up,
            "enter_initialization": component.enter_initialization,
            "exit_initialization": partial(self._changing_mode, face.exit_initialization),
            "terminate": partial(self._changing_mode, component.terminate),
            "reset": self.reset,
            "free": self.free,
            "set_values": self.set_values,
            "get_values": self.get_values,
            "get_state": self.get_state,
            "set_state": partial(self._changing_mode, self.set_state),
            "free_state": self.free_state,
            "serialize": self.serialize,
            "deserialize": self.deserialize,
            "last_time": lambda: float(component.clock.time),
            "wants_to_stop": lambda: float(self.has_declined),
            "refuse": self.refuse,
            "fail": partial(self._changing_mode, self.fail),
            "take_messages": self.take_messages,
            **dict.fromkeys(_OF_ONE_FACE.split(), refusal),
            **face.calls(),
        }

    def _new_face(self) -> Any:
        """The other faces are imported only here, so that plain co-simulation starts without them."""
        _, is_exchange, _, uses_events, may_return_early = self.request
        if is_exchange:
            from .exchange import ModelExchange

            return ModelExchange(self.component, self._offer_short_cuts)
        if uses_events or may_return_early:
            from .events import EventStepping

            return EventStepping(self.component, uses_events=uses_events, may_return_early=may_return_early)
        return CoSimulation(self.component)

    def _changing_mode(self, call: Callable[..., object], *arguments: object) -> object:
        self.short_cuts = None
        result = call(*arguments)
        self._offer_short_cuts()
        return result

    def _offer_short_cuts(self) -> None:
        if self.face.allows_short_cuts():
            own = self.references[: len(self.references) - len(self.added)]
            self.short_cuts = [[self._short_cut(each.kind, v) for v in each.elements] for each in own]

    def _short_cut(self, kind: str, variable: Variable) -> ShortCut:
        reading = self.face.slot(variable, writing=False)
        writing = self.face.slot(variable, writing=True) if variable.is_settable else None
        low, high = (writing.low, writing.high) if writing and kind != "String" else (0.0, 0.0)
        attribute = sys.intern(slot.attribute) if (slot := reading or writing) else ""
        return kind, attribute, reading and reading.holder, writing and writing.holder, low, high

    # Messages.

    def fail(self, call: str, error: BaseException) -> int:
        """Report what a call has raised, and return its status."""
        status = Fmi2Status.discard if isinstance(error, StepDeclined) and not self.is_exchange else Fmi2Status.error
        self.messages.append(LogMsg(status, f"logStatus{status.name.capitalize()}", explain(error)))
        if status == Fmi2Status.discard:
            self.has_declined = True
        elif call not in _HARMLESS:
            self.component.mode = FAILED
        return int(status)

    def take_messages(self) -> list[tuple[int, str, str]]:
        """Hand over the waiting messages that the host wants, each as its status, category and text."""
        messages = [
            (int(message.status), str(message.category), _printable(f"{self.name}: {message.msg}"))
            for message in self.messages
            if self.filter.passes(message)
        ]
        self.messages.clear()
        return messages

    def refuse(self, reason: str, *_: object) -> NoReturn:
        """Fail a call for this reason, whatever its arguments are."""
        raise InputError(reason)

    def free(self) -> None:
        """Give up all that the instance holds in the process."""
        self.place.leave()
        self.handles.free_all()
        self.calls = {}  # they refer to the instance, which would otherwise wait for the garbage collector

    # Values.

    def _variables(self, kind: str, numbers: Sequence[int], size: int) -> list[Variable]:
        """The variables with these value references. The host has passed `size` values for them."""
        found: list[Variable] = []
        for number in numbers:
            if not 0 <= number < len(self.references) or self.references[number].kind != kind:
                raise InputError(f"no {kind} variable has the value reference {number}. See modelDescription.xml")
            found += self.references[number].elements
        if len(found) != size:
            names = ", ".join(self.references[number].name for number in numbers[:5]) or "no variable"
            raise InputError(f"nValues = {size} for {names}: use {len(found)}, which counts each element of an array")
        return found

    def set_values(self, kind: str, numbers: Sequence[int], values: Sequence[Value]) -> None:
        """Check all the values, and then set the variables with these value references."""
        changes = []
        for variable, value in zip(self._variables(kind, numbers, len(values)), values):
            if variable.name not in self.added:
                changes.append((variable, variable.accept(value)))
            elif variable.is_settable:
                changes += carried(str(value), self.component.model.variables)
                self.added[variable.name] = value
            else:
                raise InputError(f"{variable.name} = {value!r}: it cannot be set. Set only inputs and parameters")
        self.face.set_all(changes)

    def get_values(self, kind: str, numbers: Sequence[int], size: int) -> list[Value]:
        """The values of the variables with these value references."""
        added, get = self.added, self.face.get
        if self.request.version == 3:
            added = dict(zip(added, self.face.time_and_indicator()))
        return [added[v.name] if v.name in added else get(v.name) for v in self._variables(kind, numbers, size)]

    # Saved states.

    def get_state(self, reused: int) -> int:
        """Save the state, and return its handle. It replaces the state `reused`, if that is this instance's."""
        state = self.face.save()
        if reused in self.handles.given:
            self.free_state(reused)
        return self.handles.keep(state)

    def set_state(self, handle: int) -> None:
        """Go back to a saved state."""
        state = state_of(handle)
        if ("exchange" in state) != self.is_exchange:
            raise InputError("a state cannot pass between Co-Simulation and Model Exchange")
        self.face.restore(state)
        self.has_declined = False

    def free_state(self, handle: int) -> None:
        """Drop a saved state."""
        self.handles.free(handle)
        self.serialized = (0, b"")

    def serialize(self, handle: int) -> bytes:
        """A saved state as bytes."""
        from ..slave.state_bytes import to_bytes  # here, since most runs never serialize

        state = state_of(handle)
        if self.serialized[0] != handle:  # hosts ask for the size first
            self.serialized = (handle, to_bytes(state, self.component.keeper))
        return self.serialized[1]

    def deserialize(self, data: bytes) -> int:
        """Read a state from its bytes, and return its handle."""
        from ..slave.state_bytes import from_bytes

        return self.handles.keep(from_bytes(data, self.component.keeper))


def _printable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()
