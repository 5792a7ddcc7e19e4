"""A running FMU of either FMI version, as a component."""

import ctypes
import logging
from collections.abc import Callable
from functools import partial
from itertools import count
from sys import float_info
from threading import Lock
from typing import Any

from fmpy import fmi1, fmi2, fmi3
from fmpy.logging import addLoggerProxy

from ...core.clock import Clock
from ...core.component import Slot, Step
from ...core.errors import InputError, SimulationError, StepDeclined
from ...core.variables import Role, Value
from .buffers import Buffer, Live, Text
from .description import Fmu

log = logging.getLogger("fmu_components")

Call = Callable[[], int]
"""Returns an FMI status."""

WARNING, DISCARD, FATAL = 1, 2, 4

_AS_BYTES = memoryview.tobytes
_loading = Lock()  # FMPy changes the working directory while it loads a library
_listeners: dict[int, "FmuComponent"] = {}
_numbers = count(1)


def _on_fmi2_message(environment: int, name: bytes, status: int, category: bytes, message: bytes) -> None:
    if environment in _listeners:
        _listeners[environment].hear(status, message.replace(b"##", b"#"))
    else:  # FMPy's proxy has one logger for the whole process, so we get other instances' messages too
        fmi1.printLogMessage(environment, name, status, category, message)


_FMI2_LOGGER = fmi2.fmi2CallbackLoggerTYPE(_on_fmi2_message)


class FmuComponent:
    """See `Component`. Close it when it is no longer needed."""

    def __init__(self, name: str, fmu: Fmu) -> None:
        self.name, self.unpacked, self.model = name or fmu.model.name, fmu, fmu.model
        self.is_fmi3 = fmu.is_fmi3
        self.errors: list[str] = []
        self.is_running = False
        self.span: dict[str, float | None] = {}
        self.buffers: dict[tuple[str, str], Buffer] = {}
        self.setters: list[Call] = []
        self.getters: list[Call] = []
        self.texts: list[Text] = []
        self.written: list[Any] = []
        self.sent: list[bytes] | None = None
        self.writes_text = False
        self.is_final = ctypes.c_int(1)
        """Whether no saved state will take it back to before the coming step."""
        self.saved = 0
        self.live: set[str | None] = set()
        """The variables that follow inputs or parameters at once."""
        self.number = next(_numbers)
        _listeners[self.number] = self
        try:
            with _loading:
                self._instantiate()
        except Exception as error:  # FMPy raises no narrower kind
            del _listeners[self.number]
            raise SimulationError(f"{self.name} does not load: {self._cause(error)}") from None

    def _instantiate(self) -> None:
        description = self.unpacked.description
        self.fmu = (fmi3.FMU3Slave if self.is_fmi3 else fmi2.FMU2Slave)(
            guid=description.guid,
            modelIdentifier=description.coSimulation.modelIdentifier,
            unzipDirectory=str(self.unpacked.folder),
            instanceName=self.name,
            requireFunctions=False,
        )
        if self.is_fmi3:
            self.fmu.instantiate(logMessage=lambda _, status, category, message: self.hear(status, message))
            return
        callbacks = fmi2.fmi2CallbackFunctions()
        callbacks.logger, callbacks.componentEnvironment = _FMI2_LOGGER, self.number
        callbacks.allocateMemory = fmi2.defaultCallbacks.allocateMemory
        callbacks.freeMemory = fmi2.defaultCallbacks.freeMemory
        addLoggerProxy(ctypes.byref(callbacks))  # it fills in printf formats, which ctypes cannot
        self.fmu.instantiate(callbacks=callbacks)

    def hear(self, status: int, message: bytes) -> None:
        """Take a message from the FMU. An error waits to be named as the cause of a failure."""
        text = message.decode(errors="replace").removeprefix(f"{self.name}: ")
        if status > WARNING:
            self.errors.append(text)
        else:
            log.log(logging.WARNING if status else logging.INFO, "%s: %s", self.name, text)

    def _cause(self, otherwise: object) -> str:
        return "; ".join(self.errors[-3:]) or str(otherwise)

    def _failure(self, status: int) -> Exception:
        self.is_running = False
        if status == FATAL:
            self.fmu = None  # FMI allows no further call, not even to free it
            self.setters.clear()
            self.getters.clear()
        if status == DISCARD:
            return StepDeclined(self._cause("it could not complete the step, or asked to stop"))
        return InputError(self._cause("it gave no reason"))

    def _call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Call one of FMPy's methods."""
        if not self.fmu:
            raise self._failure(FATAL)
        try:
            return getattr(self.fmu, method)(*arguments, **keywords)
        except fmi1.FMICallException as error:
            raise self._failure(error.status) from None

    def _function(self, name: str) -> Any:
        library = self.fmu.dll
        if self.model.is_block:  # it runs in this interpreter, so releasing the lock for a call would only cost time
            library = ctypes.PyDLL(library._name, handle=library._handle)
        return library[f"fmi{3 if self.is_fmi3 else 2}{name}"]

    # Values.

    def _address(self, name: str) -> tuple[str, int]:
        self.model.variable(name)
        return self.unpacked.accessor(name), self.unpacked.details[name].valueReference

    def get(self, name: str) -> Value:
        accessor, reference = self._address(name)
        if name in self.live:
            self._send()
        value = self._call(f"get{accessor}", [reference])[0]
        return value.decode() if isinstance(value, bytes) else type(self.model.variables[name].start)(value)

    def set(self, name: str, value: Value) -> None:
        accessor, reference = self._address(name)
        self._call(f"set{accessor}", [reference], [value])
        if (buffer := self.buffers.get(("Set", accessor))) and reference in buffer.cells:
            buffer.cells[reference].value = value
        self.sent = None

    def slot(self, name: str, *, writing: bool = False) -> Slot:
        (accessor, reference), verb = self._address(name), "Set" if writing else "Get"
        # It is up to the FMU which values it takes.
        bounds = ("", chr(0x10FFFF)) if accessor == "String" else (-float_info.max, float_info.max)
        if name in self.live and not writing:
            if accessor == "String":
                return Slot(Live(partial(self.get, name)), "value", *bounds)
            buffer = self._buffer(verb, accessor, 1)
            return Slot(Live(partial(self._ask, buffer.call, buffer.cell(reference))), "value", *bounds)
        if (verb, accessor) not in self.buffers:
            buffer = self.buffers[verb, accessor] = self._buffer(verb, accessor, len(self.model.variables))
            (self.setters if writing else self.getters).append(buffer.call)
            self.written += [memoryview(buffer.values)] * writing
            self.writes_text |= (verb, accessor) == ("Set", "String")
            self.getters += [self._keep_texts] * ((verb, accessor) == ("Get", "String"))
        buffer = self.buffers[verb, accessor]
        if reference not in buffer.cells:
            value = self.get(name)
            buffer.cell(reference).value = value
            self.texts += [buffer.cell(reference)] * ((verb, accessor) == ("Get", "String"))
        return Slot(buffer.cell(reference), "value", *bounds)

    def _buffer(self, verb: str, accessor: str, capacity: int) -> Buffer:
        item = getattr(fmi3, f"fmi3{accessor}") if self.is_fmi3 else getattr(fmi2, f"fmi2{accessor}")
        return Buffer(self._function(verb + accessor), self.fmu.component, item, capacity, is_fmi3=self.is_fmi3)

    def _keep_texts(self) -> int:
        for text in self.texts:
            text.keep()
        return 0

    def _send(self) -> None:
        """Send the inputs, unless they are as they were."""
        inputs = [*map(_AS_BYTES, self.written)]
        if inputs != self.sent or self.writes_text:
            self.sent = inputs
            for call in self.setters:
                if (status := call()) > WARNING:
                    raise self._failure(status)

    def _ask(self, call: Call, cell: Any) -> Any:
        self._send()
        if (status := call()) > WARNING:
            raise self._failure(status)
        return cell.value

    def _fetch(self) -> None:
        for call in self.getters:
            if (status := call()) > WARNING:
                raise self._failure(status)

    # The life cycle.

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        # The margin is for FMUs that compare the last step's end without allowing for round-off.
        stop_time = stop_time and stop_time + 1e-9 * (stop_time - start_time + abs(stop_time))
        self.span = {"startTime": start_time, "stopTime": stop_time, "tolerance": tolerance}
        if not self.is_fmi3:
            self._call("setupExperiment", **self.span)

    def enter_initialization(self) -> None:
        self._call("enterInitializationMode", **(self.span if self.is_fmi3 else {}))

    def exit_initialization(self) -> None:
        self._call("exitInitializationMode")
        self.is_running = True
        variables = self.model.variables.values()
        self.live = {self.model.roles.get(Role.TIME_TO_JUMP), *(v.name for v in variables if v.feedthrough)}
        self.live.update(name for v in variables for name in (v.coupling.next, v.coupling.dead_time))
        if any(v.coupling.changes and not (v.unless and self.get(v.unless)) for v in variables):
            self.live.update(v.name for v in variables if v.coupling.look_ahead)  # under a drift it is a coming mean

    def stepper(self, clock: Clock) -> Step:
        time, size, stops = ctypes.c_double(), ctypes.c_double(), ctypes.c_bool()
        answers: list[Any] = [ctypes.c_bool(), stops, ctypes.c_bool(), ctypes.c_double()] if self.is_fmi3 else []
        instance = ctypes.c_void_p.from_param(self.fmu.component)
        do_step = partial(self._function("DoStep"), instance, time, size, self.is_final, *map(ctypes.pointer, answers))

        def step(dt: float) -> None:
            time.value, size.value = clock.began, clock.size
            self._send()
            if (status := do_step()) > WARNING or stops:
                raise self._failure(max(status, DISCARD))
            self._fetch()

        return step

    def save(self) -> object:
        self.saved += 1
        self.is_final.value = 0
        return self._call("getFMUState")

    def restore(self, state: Any) -> None:
        self._call("setFMUState", state)
        self.sent = None
        self._fetch()

    def release(self, state: Any) -> None:
        self._call("freeFMUState", state)
        self.saved -= 1
        self.is_final.value = not self.saved

    def terminate(self) -> None:
        if self.is_running:
            self.is_running = False
            self._function("Terminate")(ctypes.c_void_p(self.fmu.component))

    def close(self) -> None:
        """Free the instance."""
        if self.fmu:
            self.terminate()
            self.fmu.freeInstance()
        del _listeners[self.number]
