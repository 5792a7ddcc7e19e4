"""A plugin's code and data, as they go into an FMU."""

import ast
import hashlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from ..core.errors import InputError
from ..core.stateful import class_path
from .own_code import OWN_PACKAGES, Files
from .plugin_files import module_name
from .registry import resources_of

MAX_PLUGIN_BYTES = 50_000_000


@dataclass
class Bundle:
    """What a slave needs besides our own code."""

    module: str
    files: Files = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    """The top-level modules and packages among the files."""
    needs: set[str] = field(default_factory=set)
    """Packages with compiled parts, which stay outside."""
    missing: set[str] = field(default_factory=set)
    """Packages that it tries to import, but that are not installed."""
    standard: set[str] = field(default_factory=set)
    """The modules of the standard library that it imports."""
    imports_pythonfmu: bool = False

    def merge(self, other: "Bundle") -> None:
        """Take in what another slave needs."""
        for path, data in other.files.items():
            if self.files.setdefault(path, data) != data:
                raise InputError(f"two plugins have different files that are both {path}. Rename one")
        for kind in ("packages", "needs", "missing", "standard"):
            getattr(self, kind).update(getattr(other, kind))
        self.imports_pythonfmu |= other.imports_pythonfmu

    def licences(self) -> Files:
        """The licence files of all the packages in the FMU."""
        found = {}
        # Looking distributions up by package is slow, so that is left to plugins.
        owners = packages_distributions() if self.packages else {}
        for name in sorted(
            {"fmu-components", "pythonfmu"}.union(*(owners.get(plugin, ()) for plugin in self.packages))
        ):
            for file in distribution(name).files or ():
                if file.parts[0].endswith("-info") and file.name.upper().startswith(("LICEN", "COPYING")):
                    found[f"{name}-{file.name}"] = file.read_binary()
        return found


def digest(files: Files) -> str:
    """A hash of the files' paths and contents."""
    hashed = hashlib.sha256()
    for name, data in sorted(files.items()):
        hashed.update(f"{name}\0{len(data)}\0".encode() + data)
    return hashed.hexdigest()[:32]


def bundle_for(slave: type, included: Iterable[Path] = ()) -> Bundle:
    """The files for a slave. Those that are `included` keep their place below its folder, or else go beside it."""
    name = class_path(slave).partition(":")[0]
    bundle, folder = Bundle(name), Path(resources_of(slave))
    top = name.partition(".")[0]
    if top != "fmu_components":
        module = sys.modules[slave.__module__]
        if not getattr(module, "__file__", None) or getattr(module, slave.__name__, None) is not slave:
            raise InputError(f"{slave.__name__} must be defined at the top level of a Python file")
        file = Path(inspect.getfile(module))
        if "." in name or file.stem == "__init__":
            _add_package(bundle, top, folder, is_plugin=True)
        else:
            bundle.module = module_name(file)
            bundle.packages.add(bundle.module)
            bundle.files[f"{bundle.module}.py"] = file.read_bytes()
            _add_what_is_used(bundle, [file], folder, folder)
    for path in (path.resolve() for path in included):
        if not path.exists():
            raise InputError(f"there is no file {path} to include")
        _add_files(bundle, list(_walk(path)), folder if path.is_relative_to(folder) else path.parent, path.name)
    return bundle


def _add_package(bundle: Bundle, name: str, beside: Path, *, is_plugin: bool = False) -> None:
    """Add a top-level module or package with its data and what it imports, unless some of it is compiled."""
    spec = PathFinder.find_spec(name, [str(beside)]) or importlib.util.find_spec(name)
    if spec is None:  # an optional import, which the Python that runs the FMU may have
        bundle.missing.add(name)
        return
    root = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    paths = [path for path in _walk(root, "tests") if path.suffix != ".pyc"]
    if any(path.name.endswith(tuple(EXTENSION_SUFFIXES)) for path in paths):
        if is_plugin:
            raise InputError(f"the package {name} has compiled parts. Keep the block in a package of plain Python")
        bundle.needs.add(name)
        return
    bundle.packages.add(name)
    _add_files(bundle, paths, root.parent, f"the package {name}")
    is_module_beside = root.is_file() and root.parent == beside
    _add_what_is_used(
        bundle, [path for path in paths if path.suffix == ".py"], beside, beside if is_module_beside else None
    )


def _add_files(bundle: Bundle, paths: list[Path], root: Path, what: str) -> None:
    if sum(path.stat().st_size for path in paths) > MAX_PLUGIN_BYTES:
        raise InputError(f"{what} is larger than {MAX_PLUGIN_BYTES} bytes, too large to go into an FMU")
    bundle.files.update({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})


def _walk(root: Path, *left_out: str) -> Iterator[Path]:
    """The files at or below a path, apart from hidden ones, cached bytecode, and the folders that are `left_out`."""
    if root.is_file():
        yield root
    elif root.name not in ("__pycache__", *left_out):
        for child in sorted(root.iterdir()):
            if not child.name.startswith("."):  # such as .env and .git, which are not for sending around
                yield from _walk(child, *left_out)


def _add_what_is_used(bundle: Bundle, sources: list[Path], beside: Path, data: Path | None) -> None:
    """Add what some modules import, and the files in the folder `data` that they name."""
    nodes = [node for source in sources for node in _nodes(source.read_bytes())]
    for name in sorted(_imported_names(nodes)):
        if name in sys.stdlib_module_names:
            bundle.standard.add(name)
        elif name == "pythonfmu":
            bundle.imports_pythonfmu = True
        elif name not in (*OWN_PACKAGES, *bundle.packages, *bundle.needs, "__main__"):
            _add_package(bundle, name, beside)
    if data:
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
        words = {word for text in texts for word in re.split(r"[/\\]", text)}
        _add_files(bundle, list(_named_files(data, words)), data, f"the data beside {sources[0].name}")


def _named_files(folder: Path, words: set[str]) -> Iterator[Path]:
    """The files whose paths consist of these words."""
    for path in sorted(folder.iterdir()):
        if path.name in words and not path.name.startswith("."):
            yield from _named_files(path, words) if path.is_dir() else [path]


def _nodes(source: bytes) -> list[ast.AST]:
    """All of a module, apart from what is there for type checkers or for running it as a script."""
    nodes: list[ast.AST] = [ast.parse(source)]
    for node in nodes:
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith(("TYPE_CHECKING", "== '__main__'")):
            nodes += node.orelse
        else:
            nodes += ast.iter_child_nodes(node)
    return nodes


def _imported_names(nodes: list[ast.AST]) -> set[str]:
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}
