"""An instance of an FMU of either FMI version: loading it, its messages, and calls that may fail."""

import ctypes
import logging
import os
import sys
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

from fmpy import fmi1, fmi2, fmi3, platform_tuple, sharedLibraryExtension

from ...core.errors import InputError, SimulationError
from ...packaging.archives import unpack
from .description import Description

_proxy = sys.modules.get("fmpy.logging")
"""FMPy's logger proxy fills in printf formats, which ctypes cannot. FMPy has none for Linux on Arm."""

log = logging.getLogger("fmu_components")

WARNING, DISCARD, FATAL = 1, 2, 4

_loading = Lock()  # FMPy changes the working directory while it loads a library
_listeners: dict[int, "Instance"] = {}
_numbers = count(1)


def _on_fmi2_message(environment: int, name: bytes, status: int, category: bytes, message: bytes) -> None:
    if environment in _listeners:
        _listeners[environment].hear(status, message if _proxy else (message or b"").replace(b"%%", b"%"))
    else:  # FMPy's proxy has one logger for the whole process, so we get other instances' messages too
        fmi1.printLogMessage(environment, name, status, category, message)


_FMI2_LOGGER = fmi2.fmi2CallbackLoggerTYPE(_on_fmi2_message)


class Unpacked:
    """An FMU in a folder, which its instances share."""

    def __init__(self, path: Path, folder: Path) -> None:
        unpack(path, folder)
        self.folder, self.description = folder, Description(folder, path)
        self.is_broken = False
        """After a fatal error FMI allows no further call to any of its instances, not even to free one."""


class Instance:
    """An FMU that is loaded and instantiated. Close it when it is no longer needed."""

    def __init__(self, name: str, unpacked: Unpacked) -> None:
        self.name, self.unpacked, self.is_fmi3 = name, unpacked, unpacked.description.is_fmi3
        self.errors: list[str] = []
        self.has_erred = False
        self.is_running, self.uses_events = False, unpacked.description.has_event_mode
        self.number = next(_numbers)
        _listeners[self.number] = self
        with _loading:
            folder = os.getcwd()
            try:
                self._instantiate()
            except Exception as error:  # FMPy raises no narrower kind
                del _listeners[self.number]
                raise SimulationError(f"{name} does not load: {self.cause(error)}") from None
            finally:
                os.chdir(folder)  # FMPy goes back only if the library has loaded
        self.pointer = ctypes.c_void_p.from_param(self.fmu.component)

    def _instantiate(self) -> None:
        description = self.unpacked.description
        identifier = description.fmi.coSimulation.modelIdentifier
        # For FMI 2, FMPy looks only in folders such as linux64, which the standard keeps for x86.
        library = self.unpacked.folder.resolve() / "binaries" / platform_tuple / f"{identifier}{sharedLibraryExtension}"
        self.fmu = (fmi3.FMU3Slave if self.is_fmi3 else fmi2.FMU2Slave)(
            guid=description.fmi.guid,
            modelIdentifier=identifier,
            libraryPath=str(library) if library.is_file() else None,
            unzipDirectory=str(self.unpacked.folder),
            instanceName=self.name,
            requireFunctions=False,
        )
        if self.is_fmi3:
            self._instantiate_fmi3()
            return
        callbacks = fmi2.fmi2CallbackFunctions()
        callbacks.logger, callbacks.componentEnvironment = _FMI2_LOGGER, self.number
        callbacks.allocateMemory = fmi2.defaultCallbacks.allocateMemory
        callbacks.freeMemory = fmi2.defaultCallbacks.freeMemory
        if _proxy:
            _proxy.addLoggerProxy(ctypes.byref(callbacks))
        self.fmu.instantiate(callbacks=callbacks)

    def _instantiate_fmi3(self) -> None:
        def on_message(environment: int, status: int, category: bytes, message: bytes) -> None:
            self.hear(status, message)

        may_return = not self.unpacked.description.is_ours
        try:
            self.fmu.instantiate(eventModeUsed=self.uses_events, earlyReturnAllowed=may_return, logMessage=on_message)
        except Exception:
            if not self.uses_events:
                raise
            self.uses_events, self.errors = False, []  # some declare Event Mode, and then refuse it
            self._instantiate_fmi3()

    def hear(self, status: int, message: bytes | None) -> None:
        """Take a message from the FMU. An error waits to be named as the cause of a failure."""
        text = (message or b"").decode(errors="replace").replace("##", "#").removeprefix(f"{self.name}: ")
        if status > WARNING:
            self.errors = [*self.errors[-2:], text]
            self.has_erred |= status > DISCARD
        else:
            log.log(logging.WARNING if status else logging.INFO, "%s: %s", self.name, text)

    def cause(self, otherwise: object) -> str:
        """The FMU's last error messages, or `otherwise` if it has sent none."""
        return "; ".join(self.errors) or str(otherwise)

    def failure(self, status: int) -> InputError:
        """The error for a call that has ended with this status."""
        self.is_running = False
        self.unpacked.is_broken |= status == FATAL
        return InputError(self.cause("it could not complete the step" if status == DISCARD else "it gave no reason"))

    def require_intact(self) -> None:
        """Refuse to go on after a fatal error."""
        if self.unpacked.is_broken:
            raise self.failure(FATAL)

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Call one of FMPy's methods."""
        self.require_intact()
        try:
            return getattr(self.fmu, method)(*arguments, **keywords)
        except fmi1.FMICallException as error:
            raise self.failure(error.status) from None

    def function(self, name: str) -> Any:
        """One of the FMU's own functions, by its name without the version."""
        library = self.fmu.dll
        if self.unpacked.description.model.is_block:  # it runs in this interpreter, so it may as well keep the lock
            library = ctypes.PyDLL(library._name, handle=library._handle)
        return library[f"fmi{3 if self.is_fmi3 else 2}{name}"]

    def terminate(self) -> None:
        """End the run, if the FMU is still running."""
        if self.is_running and not self.unpacked.is_broken:
            self.is_running = False
            for text in self.errors if self.has_erred else ():  # no failure has followed, to name them
                log.warning("%s: %s", self.name, text)
            self.unpacked.is_broken = self.function("Terminate")(self.pointer) == FATAL

    def close(self) -> None:
        """End the run and free the instance, as far as FMI allows that after an error."""
        self.terminate()
        if not self.unpacked.is_broken:
            self.fmu.freeInstance()
        del _listeners[self.number]
