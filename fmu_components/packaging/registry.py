"""Finding slave classes: by name among the installed plugins, or in a file."""

import inspect
import warnings
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from pythonfmu import Fmi2Slave

from ..core.errors import InputError, explain, unknown
from ..core.stateful import class_path
from ..slave.component import SlaveComponent
from .plugin_files import import_file

GROUP = "fmu_components.blocks"

BlockSource = str | Path | type[Fmi2Slave]
"""A block's name, its Python file (`file.py` or `file.py:Class`), or its class."""


def installed_blocks() -> dict[str, type[Fmi2Slave]]:
    """All blocks by name. A plugin that does not load is named in a warning, and left out."""
    blocks = {}
    for name, entry in _entries().items():
        try:
            blocks[name] = _load(entry)
        except InputError as error:
            warnings.warn(str(error), stacklevel=2)
    return blocks


def find_block(source: BlockSource) -> type[Fmi2Slave]:
    """The class that a user means."""
    if isinstance(source, type):
        return source
    file, suffix, class_name = str(source).rpartition(".py")
    if suffix and class_name[:1] in ("", ":"):
        return _from_file(Path(file + suffix), class_name[1:])
    entries = _entries()
    if str(source) not in entries:
        raise unknown("block", str(source), entries)
    return _load(entries[str(source)])


def is_built_in(source: object) -> bool:
    """Whether this is the name of one of our own blocks."""
    return source in _entries() and _entries()[str(source)].value.startswith("fmu_components.")


@cache
def _entries() -> dict[str, EntryPoint]:
    entries: dict[str, EntryPoint] = {}
    # The built-in blocks come first, so that no plugin takes their names.
    for entry in sorted(entry_points(group=GROUP), key=lambda e: (not e.value.startswith("fmu_components."), e.name)):
        if entries.setdefault(entry.name, entry).value != entry.value:
            warnings.warn(f"the plugin {entry.value} is left out: the name {entry.name} is taken", stacklevel=2)
    return entries


def _load(entry: EntryPoint) -> type[Fmi2Slave]:
    try:
        block = entry.load()
    except (Exception, SystemExit) as error:
        raise InputError(f"the plugin {entry.name} ({entry.value}) does not load: {error!r}") from error
    if not _is_slave(block):
        raise InputError(f"the plugin {entry.name} ({entry.value}) is not a subclass of Block or Fmi2Slave")
    return block  # type: ignore[no-any-return]


def _from_file(path: Path, class_name: str) -> type[Fmi2Slave]:
    module = import_file(path.resolve())
    package = module.__name__.partition(".")[0]
    classes: list[type] = [
        value for value in vars(module).values() if _is_slave(value) and not inspect.isabstract(value)
    ]
    # PythonFMU lets a script just import its slave from a module beside it.
    own = [slave for slave in classes if slave.__module__ == module.__name__]
    slaves = {slave.__name__: slave for slave in own or classes if slave.__module__.partition(".")[0] == package}
    if class_name:
        if class_name not in slaves:
            raise unknown("block", class_name, slaves)
        return slaves[class_name]
    leaves = [slave for slave in slaves.values() if not any(slave in other.__mro__[1:] for other in slaves.values())]
    if len(leaves) != 1:
        raise InputError(f"{path} defines {len(leaves)} blocks. Define one, or name it as in {path.name}:Class")
    return leaves[0]


def _is_slave(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Fmi2Slave)


def resources_of(slave: type[Fmi2Slave]) -> str:
    """The folder that holds the slave's file or package. Outside an FMU, the slave's `resources` is this folder."""
    module = inspect.getmodule(slave)
    if not (module and getattr(module, "__file__", None)):
        return ""
    depth = class_path(slave).partition(":")[0].count(".") + (Path(inspect.getfile(module)).stem == "__init__")
    return str(Path(inspect.getfile(module)).resolve().parents[depth])


def make_component(source: BlockSource, values: Mapping[str, Any] | None = None, **options: Any) -> SlaveComponent:
    """A block or other slave in this process. `options` are those of `SlaveComponent`."""
    slave = find_block(source)
    try:
        return SlaveComponent(slave, values, **{"resources": resources_of(slave), **options})
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{slave.__name__} cannot be made: {explain(error)}") from error
