"""Importing a slave's Python file, with the modules beside it kept apart from those of any other."""

import hashlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType

from ..core.errors import InputError, explain
from ..core.stateful import BUNDLE_PREFIX
from .loader import Importer, Loader
from .own_code import OWN_PACKAGES


class _SourceLoader(Loader):
    def get_code(self, fullname: str) -> CodeType:
        """Always compile the source, because cached bytecode can miss a quick edit."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def module_name(file: Path) -> str:
    """The name that a slave's file is imported under. The file's own name could clash with another module's."""
    return f"block_{''.join(c if c.isalnum() else '_' for c in file.stem)}"


def import_file(path: Path) -> ModuleType:
    """Run a file anew. It imports what lies beside it, as a script would."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    prefix = BUNDLE_PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:32]
    importer: Importer = sys.modules.setdefault(prefix, Importer(prefix, []))  # type: ignore[assignment, arg-type]
    with importer.lock:
        importer.loader, importer.packages = _SourceLoader, _Beside(path.parent)  # type: ignore[assignment]
        importer.use(str(path.parent))
        importer.forget_plugins()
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
        if name in sys.stdlib_module_names or name in OWN_PACKAGES:
            return False
        return (self.folder / f"{name}.py").is_file() or any((self.folder / name).glob("*.py"))
