"""A running FMU of either FMI version, as a component."""

import ctypes
from functools import partial
from sys import float_info
from typing import Any

from ...core.clock import NEVER, Clock
from ...core.component import Slot, Step
from ...core.model import NEXT_EVENT
from ...core.variables import MAX_INTEGER, Role, Value
from .buffers import Buffer, Live, Traffic
from .description import Address, Description
from .event_mode import EventMode
from .instance import WARNING, Instance, Unpacked
from .stepping import Stepping


class FmuComponent:
    """An FMU as a `Component`, which describes its methods. Close it when it is no longer needed."""

    def __init__(self, name: str, unpacked: Unpacked, description: Description, structure: dict[str, Value]) -> None:
        """`structure` has the values of structural parameters."""
        self.description, self.model = description, description.model
        self.instance = instance = Instance(name or self.model.name, unpacked)
        self.close, self.terminate = instance.close, instance.terminate
        capacity = len(self.model.variables)
        self.outputs, self.inputs, self.discrete = (Traffic(instance, verb, capacity) for verb in ("Get", "Set", "Set"))
        """Where Event Mode is used, the `discrete` inputs can be set only in it."""
        self.events = EventMode(instance) if instance.uses_events else None
        self.structure = structure
        self.arrays: dict[int, list[Value]] = {}
        """The elements of each array that has been set, by its value reference."""
        self.unsent: dict[int, str] = {}
        """An array is set as a whole. These arrays are still to be set, each with the name of one of its elements."""
        self.fetched: dict[int, list[Value]] = {}
        """The arrays that have been read since anything last changed."""
        self.span: dict[str, float | None] = {}
        self.is_final = ctypes.c_int(1)
        """Whether no saved state will take it back to before the coming step."""
        self.saved = 0
        """How many saved states have not been released."""
        self.live: set[str | None] = set()
        """The variables that follow inputs or parameters at once."""
        self.smooth_inputs: dict[Address, Any] = {}
        self.stepping: Stepping | None = None
        self.is_configured = False
        self.takes_whole_steps = self.model.is_block and self.model.can_vary_step

    # Values.

    def _address(self, name: str) -> Address:
        return self.description.addresses[self.model.variable(name).name]

    def _get_all(self, address: Address, *, flushes: bool = True) -> list[Any]:
        if self.unsent and flushes:
            self._flush()
        if address.reference in self.fetched:
            return self.fetched[address.reference]
        sizes = [address.size] * self.instance.is_fmi3
        values = self.instance.call(f"get{address.accessor}", [address.reference], *sizes)
        values = [value.decode(errors="replace") if isinstance(value, bytes) else value for value in values]
        if address.size > 1:
            self.fetched[address.reference] = values
        return values

    def get(self, name: str) -> Value:
        if name == NEXT_EVENT:
            return self.events.next_time if self.events else NEVER
        if name in self.live:
            self.send()
        address, kind = self._address(name), type(self.model.variable(name).start)
        return kind(self._get_all(address)[address.index] or kind())

    def set(self, name: str, value: Value) -> None:
        variable, address = self.model.variable(name), self._address(name)
        if variable.limits or variable.type == "Integer":  # ctypes would cut the number down without a word
            value = variable.accept(value, check=False)
        if name in self.structure and self.is_configured:
            return
        reference = address.reference
        if address.size == 1:
            self._write(name, [value])
        else:
            if self.instance.is_running and reference not in self.unsent:
                self.arrays[reference] = list(self._get_all(address, flushes=False))
            elif reference not in self.arrays:
                elements = self.model.arrays[variable.name.rpartition("[")[0]]
                self.arrays[reference] = [self.model.variables[each].start for each in elements]
            self.arrays[reference][address.index], self.unsent[reference] = value, name
        self.inputs.note(address, value)
        self.discrete.note(address, value)

    def _flush(self) -> None:
        unsent, self.unsent = self.unsent, {}
        for reference, name in unsent.items():
            self._write(name, self.arrays[reference])

    def _write(self, name: str, values: list[Value]) -> None:
        address = self._address(name)
        write = partial(self.instance.call, f"set{address.accessor}", [address.reference], values)
        self.fetched.clear()
        if self.events and self.instance.is_running and self._is_discrete(name):
            self.events.handle(write)
        else:
            write()

    def _is_discrete(self, name: str) -> bool:
        variable = self.model.variable(name)
        return variable.is_discrete or variable.type != "Real"

    def slot(self, name: str, *, writing: bool = False) -> Slot:
        if name == NEXT_EVENT:
            return Slot(self.events or EventMode(self.instance), "next_time", 0.0, 0.0)
        variable, address = self.model.variable(name), self._address(name)
        # Within its type's range, it is up to the FMU which values it takes.
        kinds = {"String": ("", chr(0x10FFFF)), "Integer": (-MAX_INTEGER - 1, MAX_INTEGER)}
        bounds = variable.limits or kinds.get(variable.type, (-float_info.max, float_info.max))
        if name in self.live and not writing:
            if address.accessor == "String" or address.size > 1:
                return Slot(Live(partial(self.get, name)), "value", *bounds)
            buffer = Buffer(self.instance, f"Get{address.accessor}", address.accessor, address.size)
            return Slot(Live(partial(self._ask, buffer, buffer.add(address)[address.index])), "value", *bounds)
        traffic = (
            self.outputs if not writing else self.discrete if self.events and self._is_discrete(name) else self.inputs
        )
        cell = traffic.cell(address, partial(self._get_all, address))
        if writing and not self._is_discrete(name):
            self.smooth_inputs[address] = cell
        return Slot(cell, "value", *bounds)

    def send(self) -> None:
        """Send the inputs, unless they are as they were."""
        inputs = self.inputs
        if self.unsent:
            self._flush()
        if (snapshot := inputs.snapshot()) != inputs.sent:
            self.instance.require_intact()
            inputs.sent = snapshot
            self.fetched.clear()
            inputs.run()
        if self.events and (snapshot := self.discrete.snapshot()) != self.discrete.sent:
            self.discrete.sent = snapshot
            self.fetched.clear()
            self.events.handle(self.discrete.run)

    def _ask(self, buffer: Buffer, cell: Any) -> Any:
        self.instance.require_intact()
        self.send()
        if (status := buffer.call()) > WARNING:
            raise self.instance.failure(status)
        return cell.value

    # The life cycle.

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Make a call that needs all values to have been set, and that may change any of them."""
        self._flush()
        self.fetched.clear()
        return self.instance.call(method, *arguments, **keywords)

    def configure(self) -> None:
        """Set the structural parameters. Call this first."""
        if self.structure:
            self.instance.call("enterConfigurationMode")
            for name, value in self.structure.items():
                self.set(name, value)
            self._call("exitConfigurationMode")
        self.is_configured = True

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        self.span = {"startTime": start_time, "stopTime": stop_time, "tolerance": tolerance or self.model.tolerance}
        if not self.instance.is_fmi3:
            self.instance.call("setupExperiment", **self.span)

    def enter_initialization(self) -> None:
        self._call("enterInitializationMode", **(self.span if self.instance.is_fmi3 else {}))

    def exit_initialization(self) -> None:
        self._call("exitInitializationMode")
        self.instance.is_running = True
        if self.events:
            self.events.settle()
        variables = self.model.variables.values()
        self.live = {self.model.roles.get(Role.TIME_TO_JUMP), *(v.name for v in variables if v.feedthrough)}
        self.live.update(name for v in variables for name in (v.coupling.next, v.coupling.dead_time))
        if any(v.coupling.changes and not (v.unless and self.get(v.unless)) for v in variables):
            self.live.update(v.name for v in variables if v.coupling.look_ahead)  # under a drift it is a coming mean

    def stepper(self, clock: Clock) -> Step:
        self.stepping = self.stepping or Stepping(self, clock)
        return self.stepping.step_block if self.takes_whole_steps else self.stepping.step

    def pacer(self, clock: Clock, own_step: float | None) -> Stepping | None:
        self.stepper(clock)
        assert self.stepping
        self.stepping.own_step = own_step
        return None if self.takes_whole_steps else self.stepping

    def save(self) -> object:
        self.saved += 1
        self.is_final.value = 0
        own = [dict(vars(each)) for each in self._own_state()]
        return self._call("getFMUState"), own

    def _own_state(self) -> list[object]:
        """The objects whose attributes are saved beside the FMU's state."""
        return [each for each in (self.events, self.stepping and self.stepping.progress) if each]

    def restore(self, state: Any) -> None:
        self._call("setFMUState", state[0])
        for each, attributes in zip(self._own_state(), state[1]):
            vars(each).update(attributes)
        self.inputs.sent, self.discrete.sent = [], []  # the rollback has taken the FMU's inputs back too
        self.outputs.run()

    def release(self, state: Any) -> None:
        self.instance.call("freeFMUState", state[0])
        self.saved -= 1
        self.is_final.value = not self.saved
