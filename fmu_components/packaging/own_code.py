"""Our code and PythonFMU's, as they go into an FMU."""

import __future__

import marshal
import sys
from functools import cache
from pathlib import Path
from types import CodeType

import pythonfmu

from ..core.errors import InputError

Files = dict[str, bytes]
"""The contents of files, by their paths."""

OWN_PACKAGES = ("fmu_components", "pythonfmu")
"""The packages that every FMU has, whatever its slave imports."""

_PACKAGE = Path(__file__).parent.parent
_LAYERS = ("core", "kernels", "slave", "blocks", "fmi")
_FOR_SYSTEMS = ("engine", "packed")
_FOR_BUILDING = ("fmi/annotations.py", "fmi/description*.py", "fmi/modelica_names.py", "fmi/terminals.py")

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag

_LATE_JSON = "__import__('json')"
_PATCHES = {
    "__init__": {"from .builder import FmuBuilder": ""},
    "fmi2slave": {
        "import json\n": "from __future__ import annotations\n",
        "import datetime\n": "\n",
        "from pathlib import Path": "",
        "from uuid import uuid1": "uuid1 = str",
        "from xml.etree.ElementTree import Element, SubElement": "",
        "json.dumps": f"{_LATE_JSON}.dumps",
        "json.loads": f"{_LATE_JSON}.loads",
    },
    "variables": {
        "from abc import ABC": "from __future__ import annotations; from abc import ABC",
        "from xml.etree.ElementTree import Element, SubElement": "",
    },
    **{module: {} for module in ("_version", "default_experiment", "enums", "logmsg")},
}
"""Leaves out what PythonFMU imports only to build. An FMU then starts in half the time."""


@cache
def own_sources(*, whole_pythonfmu: bool, with_engine: bool = False) -> Files:
    """The modules by their paths. Code that imports PythonFMU itself gets all of it, as it is."""
    layers = _LAYERS + _FOR_SYSTEMS * with_engine
    paths = [_PACKAGE / "__init__.py", *(path for layer in layers for path in (_PACKAGE / layer).rglob("*.py"))]
    paths = [path for path in paths if not any(map(path.match, _FOR_BUILDING))]
    files = {path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes() for path in paths}
    for path in Path(pythonfmu.__file__).parent.glob("*.py"):
        if whole_pythonfmu:
            files[f"pythonfmu/{path.name}"] = path.read_bytes()
        elif path.stem in _PATCHES:
            files[f"pythonfmu/{path.name}"] = patched(path.read_text(encoding="utf-8"), _PATCHES[path.stem]).encode()
    return files


def patched(source: str, patches: dict[str, str]) -> str:
    """One of PythonFMU's modules, with each of the texts replaced."""
    for old, new in patches.items():
        if source.count(old) != 1:
            raise InputError(
                f"PythonFMU {pythonfmu.__version__} does not have {old.strip()!r} exactly once, so it cannot be "
                "trimmed for an FMU. Install pythonfmu 0.7.0"
            )
        source = source.replace(old, new)
    return source


@cache
def own_bytecode(*, whole_pythonfmu: bool, with_engine: bool = False) -> Files:
    """The same modules, compiled. Compiling them at an FMU's start would take longer than all the rest of it.

    They go into one file, by their names, since that compresses to two thirds and is quicker to unpack. Other versions
    of Python use the sources.
    """
    modules = {}
    for path, source in sorted(own_sources(whole_pythonfmu=whole_pythonfmu, with_engine=with_engine).items()):
        if "/format_1" in path:  # only states of release 0.1.0 need these
            continue
        if not (whole_pythonfmu and path.startswith("pythonfmu/")):
            source = source.replace(b"\nfrom typing import ", b"\nfrom fmu_components.core.light_typing import ")
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        modules[name] = marshalled(compile(source, path, "exec", _LAZY_ANNOTATIONS, dont_inherit=True, optimize=2))
    return {f"bytecode.{sys.implementation.cache_tag}": marshal.dumps(modules, 2)}


def marshalled(code: CodeType) -> bytes:
    """Compiled code, as the same bytes in every build."""
    # In older Pythons marshal's newest format depends on reference counts, so its bytes differ from run to run.
    return marshal.dumps(code, marshal.version if sys.version_info >= (3, 14) else 2)
