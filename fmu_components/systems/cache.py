"""Blocks that are built on demand, to go into an SSP."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from platformdirs import user_cache_path

from ..core.variables import Variable
from ..packaging.archives import write_file, zipped
from ..packaging.builder import fmu_files
from ..packaging.bundle import digest
from ..packaging.own_code import Files
from ..packaging.registry import find_block, make_component


class BlockBuilder:
    """Turns components into FMU files. The cache is named by content and written atomically, so it needs no locks."""

    def __init__(self) -> None:
        self.classes: dict[object, type] = {}
        self.built: dict[object, Path] = {}

    def as_fmu(self, spec: Mapping[str, Any]) -> dict[str, Any]:
        """A component as an FMU, with the parameters that are still to be set.

        Numbers are not built in, so that components which differ only in them share one FMU.
        """
        parameters = spec["parameters"]
        if "fmu" in spec:
            return dict(spec)
        if spec["block"] not in self.classes:
            self.classes[spec["block"]] = find_block(spec["block"])
        block = self.classes[spec["block"]]
        component = make_component(block, parameters)
        baked: dict[str, Any] = {}
        rest: dict[str, Any] = {}
        for name, value in component.values.items():
            variable = component.model.variables.get(name)  # there is none for an array of lanes
            (rest if variable and not _is_baked(variable) else baked)[name] = value
        key = (block, repr(sorted(baked.items())))
        if key not in self.built:
            self.built[key] = cached(*fmu_files(block, None, baked))
        return {"fmu": self.built[key], "parameters": rest}


def _is_baked(variable: Variable) -> bool:
    """Whether a value is built into the FMU. OMSimulator reads neither Enumerations nor Strings from an SSP."""
    is_text = (variable.causality, variable.type) == ("parameter", "String")
    return variable.causality == "setting" or is_text or bool(variable.choices)


def cached(name: str, files: Files) -> Path:
    """The path of an FMU with these contents, which is written unless the cache has it."""
    folder = Path(os.environ.get("FMU_COMPONENTS_CACHE") or user_cache_path("fmu-components"))
    path = folder.resolve() / f"{name}-{digest(files)}.fmu"
    if not _holds(path, files):
        write_file(path, zipped(files))
    return path


def _holds(path: Path, files: Files) -> bool:
    try:
        with ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()} == files
    except Exception:  # damage shows as many kinds of error, and each has the same cure
        return False
