"""Reading a system from whatever the user names."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import tomli

from ..core.errors import InputError, at, unknown
from .arrival_logs import LOG, is_file_name
from .ssp.reader import read_ssp
from .system import SINGLE, System
from .text import read_text

MAX_SYSTEM_FILE_BYTES = 10_000_000


def load(target: System | str | Path) -> System:
    """The system in a system file, an `.ssp` or an `.ssd`, or one that holds a single `.fmu` or block.

    A `System` is returned as it is.
    """
    if isinstance(target, System):
        return target
    path = Path(target)
    suffix = path.suffix.lower()
    if suffix in (".ssp", ".ssd"):
        return read_ssp(path)
    if suffix == ".fmu":
        return System({SINGLE: {"fmu": path.resolve()}})
    if suffix == ".toml" or (suffix != ".py" and path.is_file()):
        text = read_text(path, MAX_SYSTEM_FILE_BYTES)
        with at(path):
            return parse_system(text, path.resolve().parent)
    return System({SINGLE: {"block": str(target)}})


def parse_system(text: str, folder: Path) -> System:
    """Paths in the text are relative to `folder`."""
    try:
        table: dict[str, Any] = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not TOML: {error}") from None
    keys = [field.name for field in fields(System) if field.name not in ("ssp", "changed")]
    for key in table:
        if key not in keys:
            raise unknown("key", key, keys)
    system = System(**{"components": {}, **table})
    for spec in system.components.values():
        if "fmu" in spec:
            spec["fmu"] = _beside(folder, spec["fmu"])
        elif ".py" in spec["block"]:
            spec["block"] = str(_beside(folder, spec["block"]))
        if is_file_name(log := spec["parameters"].get(LOG)):
            values, key = (system.parameters, log) if log in system.parameters else (spec["parameters"], LOG)
            values[key] = _beside(folder, str(values[key]))
    if system.input is not None:
        system.input = _beside(folder, str(system.input))
    return system


def _beside(folder: Path, name: str) -> Path:
    return folder / name.replace("\\", "/")
