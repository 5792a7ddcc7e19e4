"""An FMU instance in FMPy, driven by the names of its variables."""

import ctypes
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from fmpy import fmi2

from ..core.model import Model
from ..systems.fmus.instance import Unpacked


class Fmu(NamedTuple):
    """An unpacked FMU, with FMPy's description of it and of each variable."""

    folder: Path
    description: Any
    details: dict[str, Any]
    model: Model


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="fmu-components-", ignore_cleanup_errors=True)


@cache
def unpacked(fmu: Path) -> Fmu:
    """An FMU, unpacked once for the whole process."""
    told = Unpacked(fmu, folder := Path(_scratch().name, str(unpacked.cache_info().misses))).description
    return Fmu(folder, told.fmi, told.details, told.model)


class Driver:
    """A failing call raises FMPy's FMICallException. What the FMU says is in `messages`, with debug logging off."""

    def __init__(self, fmu: Path, values: Mapping[str, Any] | None = None, *, name: str | None = None) -> None:
        self.unpacked = unpacked(fmu)
        self.model = self.unpacked.model
        self.time = 0.0
        self.messages: list[str] = []
        description = self.unpacked.description
        self.fmu = fmi2.FMU2Slave(
            guid=description.guid,
            modelIdentifier=description.coSimulation.modelIdentifier,
            unzipDirectory=str(self.unpacked.folder),
            instanceName=name,
        )
        messages, callbacks = self.messages, fmi2.fmi2CallbackFunctions()
        callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(lambda *parts: messages.append(parts[4].decode() % ()))
        self.fmu.instantiate(callbacks=callbacks)
        self.set(values or {})

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self.fmu.freeInstance()

    def __getitem__(self, name: str) -> Any:
        variable = self.model.variable(name)
        (value,) = getattr(self.fmu, f"get{variable.type}")([self.unpacked.details[name].valueReference])
        return value.decode() if isinstance(value, bytes) else value

    def set(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            variable = self.model.variable(name)
            getattr(self.fmu, f"set{variable.type}")([self.unpacked.details[name].valueReference], [value])

    def outputs(self) -> dict[str, Any]:
        return {name: self[name] for name in self.model.outputs}

    def initialize(self, start_time: float = 0.0) -> "Driver":
        self.time = start_time
        self.fmu.setupExperiment(startTime=start_time)
        self.fmu.enterInitializationMode()
        self.fmu.exitInitializationMode()
        return self

    def step(self, size: float, inputs: Mapping[str, Any] | None = None) -> None:
        self.set(inputs or {})
        self.fmu.doStep(self.time, size)
        self.time += size

    def save(self) -> bytes:
        state = self.fmu.getFMUstate()
        data: bytes = self.fmu.serializeFMUstate(state)
        self.fmu.freeFMUstate(state)
        return data

    def restore(self, data: bytes) -> None:
        state = self.fmu.deSerializeFMUstate(data)
        self.fmu.setFMUstate(state)
        self.fmu.freeFMUstate(state)
        time = ctypes.c_double()
        self.fmu.fmi2GetRealStatus(self.fmu.component, fmi2.fmi2LastSuccessfulTime, ctypes.byref(time))
        self.time = time.value
