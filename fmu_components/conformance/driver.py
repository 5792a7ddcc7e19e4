"""An FMU instance in FMPy, driven by the names of its variables."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from fmpy import fmi2, fmi3

from ..core.errors import StopRequested
from ..core.model import Model
from ..systems.fmus.description import Address
from ..systems.fmus.instance import Unpacked


class Fmu(NamedTuple):
    """An unpacked FMU, with FMPy's description of it and of each variable."""

    folder: Path
    description: Any
    details: dict[str, Any]
    model: Model
    addresses: dict[str, Address]


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="fmu-components-", ignore_cleanup_errors=True)


@cache
def unpacked(fmu: Path) -> Fmu:
    """An FMU, unpacked once for the whole process."""
    told = Unpacked(fmu, folder := Path(_scratch().name, str(unpacked.cache_info().misses))).description
    return Fmu(folder, told.fmi, told.details, told.model, told.addresses)


class Driver:
    """One instance, for Co-Simulation. `driver[name]` reads a variable.

    A failing call raises FMPy's FMICallException. What the FMU says is in `messages`, with debug logging off. In FMI 3
    an array is got and set by its own name, and `options` such as `eventModeUsed` go to the instance.
    """

    def __init__(
        self, fmu: Path, values: Mapping[str, Any] | None = None, *, name: str | None = None, **options: bool
    ) -> None:
        self.unpacked = unpacked(fmu)
        self.model = self.unpacked.model
        self.time = 0.0
        self.messages: list[str] = []
        description, messages = self.unpacked.description, self.messages
        self.is_fmi3, self.uses_events = description.fmiVersion != "2.0", options.get("eventModeUsed", False)
        self.fmu = (fmi3.FMU3Slave if self.is_fmi3 else fmi2.FMU2Slave)(
            guid=description.guid,
            modelIdentifier=description.coSimulation.modelIdentifier,
            unzipDirectory=str(self.unpacked.folder),
            instanceName=name,
        )
        if self.is_fmi3:
            self.fmu.instantiate(logMessage=lambda *parts: messages.append(parts[3].decode()), **options)
        else:
            callbacks = fmi2.fmi2CallbackFunctions()
            callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(lambda *parts: messages.append(parts[4].decode() % ()))
            self.fmu.instantiate(callbacks=callbacks)
        self.set(values or {})

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self.fmu.freeInstance()

    def _address(self, name: str) -> tuple[Address, bool]:
        """Where a variable is, and whether it is a whole array."""
        is_array = self.is_fmi3 and name in self.model.arrays
        first = self.model.arrays[name][0] if is_array else self.model.variable(name).name
        return self.unpacked.addresses[first], is_array

    def __getitem__(self, name: str) -> Any:
        address, is_array = self._address(name)
        values = getattr(self.fmu, f"get{address.accessor}")([address.reference], *[address.size] * self.is_fmi3)
        values = [value.decode() if isinstance(value, bytes) else value for value in values]
        return values if is_array else values[address.index]

    def set(self, values: Mapping[str, Any]) -> None:
        """Set variables by their names."""
        for name, value in values.items():
            address, is_array = self._address(name)
            given = list(value) if is_array else self[name.rpartition("[")[0]] if address.size > 1 else [value]
            if not is_array:
                given[address.index] = value
            getattr(self.fmu, f"set{address.accessor}")([address.reference], given)

    def outputs(self) -> dict[str, Any]:
        """The values of all outputs."""
        return {name: self[name] for name in self.model.outputs}

    def initialize(self, start_time: float = 0.0) -> "Driver":
        """Go through initialization, and return the driver."""
        self.time = start_time
        if not self.is_fmi3:
            self.fmu.setupExperiment(startTime=start_time)
        self.fmu.enterInitializationMode(**({"startTime": start_time} if self.is_fmi3 else {}))
        self.fmu.exitInitializationMode()
        if self.uses_events:
            self.finish_event()
        return self

    def step(self, size: float, inputs: Mapping[str, Any] | None = None) -> list[float]:
        """Go on by `size`, through all early returns and events. Returns the times at which the FMU has had one."""
        self.set(inputs or {})
        end, times, is_early = self.time + size, [], True
        while is_early:
            has_event, stops, is_early, reached = self.fmu.doStep(self.time, size) or (False, False, False, end)
            if stops:
                raise StopRequested("the FMU has asked for the run to end")
            self.time, size = reached if is_early else end, end - reached
            if has_event:
                self.event()
            times += [self.time] * (has_event or is_early)
        return times

    def event(self, inputs: Mapping[str, Any] | None = None) -> float | None:
        """Go through Event Mode. Returns the time of the next event, if there is one."""
        self.fmu.enterEventMode()
        self.set(inputs or {})
        return self.finish_event()

    def finish_event(self) -> float | None:
        """Iterate until an event is over, and leave Event Mode. Returns the time of the next event, if there is one."""
        while (answers := self.fmu.updateDiscreteStates())[0]:
            pass
        self.fmu.enterStepMode()
        return answers[5] if answers[4] else None

    def save(self) -> bytes:
        """The state as bytes."""
        state = self.fmu.getFMUState()
        data: bytes = self.fmu.serializeFMUState(state)
        self.fmu.freeFMUState(state)
        return data

    def restore(self, data: bytes) -> None:
        """Go back to a state from `save`, and to its time."""
        state = self.fmu.deserializeFMUState(data)
        self.fmu.setFMUState(state)
        self.fmu.freeFMUState(state)
        if self.is_fmi3:
            self.time = self[next(name for name, v in self.unpacked.details.items() if v.causality == "independent")]
        else:
            self.time = self.fmu.getRealStatus(fmi2.fmi2LastSuccessfulTime)
