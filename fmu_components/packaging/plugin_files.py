"""Importing a slave's Python file, with the modules beside it kept apart from those of any other."""

import hashlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType

from ..core.errors import InputError, explain
from ..core.stateful import BUNDLE_PREFIX
from .loader import Bundle, Loader

_INSTALLED = ("fmu_components", "pythonfmu")


class _SourceLoader(Loader):
    def get_code(self, fullname: str) -> CodeType:
        """Cached bytecode can miss a quick edit."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def module_name(file: Path) -> str:
    """The name that a slave's file is imported under. Its own may be that of any other module."""
    return f"block_{''.join(c if c.isalnum() else '_' for c in file.stem)}"


def import_file(path: Path) -> ModuleType:
    """Run a file anew. It imports what lies beside it, as a script would."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    prefix = BUNDLE_PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:32]
    bundle: Bundle = sys.modules.setdefault(prefix, Bundle(prefix, []))  # type: ignore[assignment, arg-type]
    with bundle.lock:
        bundle.loader, bundle.packages = _SourceLoader, _Beside(path.parent)  # type: ignore[assignment]
        bundle.use(str(path.parent))
        bundle.forget_plugins()
        name = f"{prefix}.{module_name(path)}"
        spec = ModuleSpec(name, _SourceLoader(name, str(path)), origin=str(path))
        spec.has_location = True
        module = sys.modules[name] = module_from_spec(spec)
        try:
            _SourceLoader(name, str(path)).exec_module(module)
        except (Exception, SystemExit) as error:
            raise InputError(f"{path} does not load: {explain(error)}") from error
    return module


class _Beside:
    """The names of the modules and packages in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, name: str) -> bool:
        if name in sys.stdlib_module_names or name in _INSTALLED:
            return False
        return (self.folder / f"{name}.py").is_file() or any((self.folder / name).glob("*.py"))
