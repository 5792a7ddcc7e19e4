"""Exact delay blocks for FMI co-simulation."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["InputError", "SimulationError", "System", "build", "delayed", "export", "fit", "load", "simulate", "sweep"]

if TYPE_CHECKING:
    from .core.errors import InputError, SimulationError
    from .systems.fitting import fit
    from .systems.packing import build
    from .systems.series import delayed
    from .systems.simulation import simulate
    from .systems.ssp.writer import export
    from .systems.sweeps import sweep
    from .systems.system import System
    from .systems.system_file import load

_HOMES = {
    "InputError": ".core.errors",
    "SimulationError": ".core.errors",
    "System": ".systems.system",
    "build": ".systems.packing",
    "delayed": ".systems.series",
    "fit": ".systems.fitting",
    "export": ".systems.ssp.writer",
    "load": ".systems.system_file",
    "simulate": ".systems.simulation",
    "sweep": ".systems.sweeps",
}


def __getattr__(name: str) -> object:
    # On demand, so that neither an FMU nor `--help` pays for NumPy and FMPy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
