"""Importing a bundle of code under a prefix, so that neither `sys.path` nor the host's own packages are touched.

This file goes into each FMU as resources/loader.py, where the launcher runs it for every instance. There the prefix is
made from the code, so FMUs with the same code share it, and FMUs with other code never do.
"""

import builtins
import marshal
import os
import sys
from _thread import RLock
from importlib.machinery import ModuleSpec, SourceFileLoader

FMU: dict[str, str] = {}
PACKAGES: list[str] = []
VALUES: dict[str, object] = {}
"""The builder sets these three again at the end of each FMU's copy of this file."""


class Importer:
    """Finds the modules of some top-level packages. It stands in `sys.modules` as the package that holds them."""

    def __init__(self, prefix: str, packages: list[str]) -> None:
        self.__name__ = prefix
        self.__path__: list[str] = []
        self.__spec__ = None
        self.packages = packages
        self.lock = RLock()
        self.oldest = self.newest = ""
        """Two folders that have the code: the first that is still there, and that of the latest instance."""
        self.builtins = {**vars(builtins), "__import__": self.redirect_import}
        self.loader: type[Loader] = Loader
        self.bytecode: dict[str, bytes] = {}
        """The bytecode of our modules that are still to be imported, if this version of Python made it."""

    def use(self, folder: str) -> None:
        """Import from this folder from now on. Hosts delete an FMU's folder after a run, so older ones may be gone."""
        if not self.oldest:
            sys.meta_path.insert(0, self)
            if os.path.isfile(path := os.path.join(folder, f"bytecode.{sys.implementation.cache_tag}")):
                with open(path, "rb") as file:
                    self.bytecode = marshal.loads(file.read())
        self.newest = folder
        if not os.path.isdir(self.oldest):
            self.oldest = folder
            self.forget_plugins()  # one may have noted the old place of its data files

    def forget_plugins(self) -> None:
        """Have all modules but ours and PythonFMU's imported anew."""
        ours = tuple(f"{self.__name__}.{name}." for name in ("fmu_components", "pythonfmu"))
        for name in list(sys.modules):
            if name.startswith(f"{self.__name__}.") and not f"{name}.".startswith(ours):
                vars(self).pop(name.split(".")[1], None)
                del sys.modules[name]

    def redirect_import(self, name: str, globals=None, locals=None, fromlist=(), level: int = 0):  # type: ignore[no-untyped-def]
        """What `import` does in the bundled modules."""
        top = name.partition(".")[0]
        if level or top not in self.packages:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self.__name__}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self.__name__}.{top}"]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Python's import system calls this to find a module. It answers only for names under the prefix."""
        prefix, *parts = name.split(".")
        if prefix != self.__name__:
            return None
        base = os.path.join(self.newest if os.path.isdir(self.newest) else self.oldest, *parts)
        is_package = os.path.isfile(os.path.join(base, "__init__.py"))
        file = os.path.join(base, "__init__.py") if is_package else base + ".py"
        if not os.path.isfile(file):
            return ModuleSpec(name, None, is_package=True) if os.path.isdir(base) else None
        spec = ModuleSpec(name, self.loader(name, file), origin=file)
        spec.has_location = True
        spec.submodule_search_locations = [base] if is_package else None
        return spec


class Loader(SourceFileLoader):
    """Gives a module the `import` of its `Importer`, and its bytecode."""

    def get_code(self, fullname: str):  # type: ignore[no-untyped-def]
        prefix, _, module = fullname.partition(".")
        code = sys.modules[prefix].bytecode.pop(module, None)
        return marshal.loads(code) if code else super().get_code(fullname)

    def exec_module(self, module: object) -> None:
        vars(module)["__builtins__"] = sys.modules[self.name.partition(".")[0]].builtins
        super().exec_module(module)  # type: ignore[arg-type]


def instantiate(location: bytes, name: str, guid: str, request: tuple[int, ...]) -> object:
    """A new instance, or a message that says why there is none."""
    if str(request[0]) != FMU["version"]:
        return f"this FMU is for FMI {FMU['version']}. Build it with --fmi {request[0]}"
    if guid != FMU["guid"]:
        return f"the GUID {guid!r} is not this FMU's, {FMU['guid']!r}. Import the FMU again"
    resources = os.path.abspath(os.fsdecode(location))
    code = os.path.join(resources, "code")
    if FMU["needs"] and sys.flags.no_site and "site" not in sys.modules:
        __import__("site").main()
    importer = sys.modules.setdefault(FMU["prefix"], Importer(FMU["prefix"], PACKAGES))  # type: ignore[arg-type]
    with importer.lock:
        importer.use(code)
        instances = importer.redirect_import("fmu_components.fmi.instance", fromlist=["Instance"])
    try:
        with importer.lock:
            slave = getattr(importer.redirect_import(FMU["module"], fromlist=[FMU["class"]]), FMU["class"])
        keep_standard_library(resources)
        return instances.Instance(slave, VALUES, name, code, instances.Request(*request))
    except ModuleNotFoundError as error:
        return f"the block needs {error.name}. Install it in {sys.executable}, or set FMU_COMPONENTS_PYTHON"
    except Exception as error:
        return instances.explain(error)


def keep_standard_library(resources: str) -> None:
    """If Python runs from this FMU's folder, import now what blocks need later, since the folder may not last."""
    if os.path.abspath(sys.prefix).startswith(resources):
        for module in FMU["standard"].split():
            __import__(module)
