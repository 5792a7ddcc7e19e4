"""Building an FMU from a block, or from any other PythonFMU slave."""

import re
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

from ..core.errors import InputError, explain
from ..core.stateful import BUNDLE_PREFIX, class_path
from ..fmi import description2, description3, references
from ..fmi.modelica_names import obstacles
from ..fmi.terminals import terminals_and_icons
from ..slave.component import SlaveComponent
from . import documentation, locate, runtime
from .archives import write_file
from .bundle import Bundle, bundle_for, digest
from .icon import icon
from .launchers import launcher_files, this_platform
from .own_code import OWN_PACKAGES, Files, own_bytecode, own_sources
from .plugin_files import import_file
from .registry import make_component

GARBLED = "OpenModelica's importFMU would garble the Boolean"
"""The start of a warning."""

_HERE = Path(__file__).parent
_PRINTABLE = b"\t\n\r" + bytes(range(32, 256))


def as_identifier(text: str) -> str:
    """A text made into a name that an FMU may have."""
    return re.sub(r"\W|^(?=\d)", "_", text, flags=re.ASCII)


def fmu_files(
    slave: type,
    name: str | None,
    values: Mapping[str, Any],
    *,
    fmi: int = 2,
    standalone: bool = False,
    include: Iterable[str | Path] = (),
    bundle: Bundle | None = None,
) -> tuple[str, Files]:
    """An FMU's name, which by default is the slave's `modelName`, and its contents."""
    if fmi not in (2, 3):
        raise InputError(f"fmi = {fmi!r}: use 2 or 3")
    bundle = bundle or bundle_for(slave, map(Path, include))
    with _unpacked(slave, bundle) as folder:
        component = make_component(slave, values, resources=folder)
        name = as_identifier(str(component.slave.modelName)) if name is None else name
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,199}", name):
            raise InputError(f"the name {name!r} must be letters, digits and _, and not start with a digit")
        if fmi == 2:  # OpenModelica imports no other
            _check_for_modelica(component)
        return name, _contents(component, bundle, name, int(fmi), standalone)


@contextmanager
def _unpacked(slave: type, bundle: Bundle) -> Iterator[str]:
    """A folder with what the FMU will have. Trying the slave there shows a missing file now, and not in some host."""
    with TemporaryDirectory(prefix="fmu-components-") as folder:
        for path, data in bundle.files.items():
            write_file(Path(folder, path), data)
        script = Path(folder, f"{bundle.module}.py")
        if slave.__module__.startswith(BUNDLE_PREFIX) and script.is_file():
            try:
                import_file(script)
            except InputError as error:
                raise InputError(
                    f"{slave.__name__} would not load in an FMU: {explain(error.__cause__ or error)}"
                ) from None
        yield folder


def _contents(component: SlaveComponent, bundle: Bundle, name: str, fmi: int, standalone: bool) -> Files:
    with_engine = class_path(type(component.slave)).startswith("fmu_components.packed.")
    choice = {"whole_pythonfmu": bundle.imports_pythonfmu, "with_engine": with_engine}
    code, compiled = {**bundle.files, **own_sources(**choice)}, own_bytecode(**choice)
    licences = bundle.licences()
    files = {f"resources/code/{path}": data for path, data in {**code, **compiled}.items()}
    files.update(launcher_files(name, fmi))
    files["resources/locate.py"] = Path(locate.__file__).read_bytes()
    platform = this_platform()
    if standalone:
        if not platform.endswith(("linux", "windows")):
            raise InputError("a standalone FMU can be built on Linux or Windows only")
        for path, data in runtime.standalone_runtime(bundle).items():
            files[f"resources/runtime/{platform}/{path}"] = data
        licences.update(runtime.python_licences())
    elif platform:
        files[f"resources/python-{platform}.txt"] = locate.description()
    files.update({f"documentation/licenses/{path}": data for path, data in licences.items()})
    files["documentation/index.html"] = documentation.as_html(component, name).encode()
    files["documentation/externalDependencies.txt"] = _dependencies(bundle, standalone).encode()
    files["model.png" if fmi == 2 else "terminalsAndIcons/icon.png"] = icon()

    baked = dict(sorted(component.values.items()))
    prefix = digest(code)
    guid = str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((prefix, component.model.name, name, baked, fmi))))
    files["resources/loader.py"] = _loader(
        component, bundle, baked, guid=guid, prefix=BUNDLE_PREFIX + prefix, version=str(fmi)
    )
    files.update({path: _as_xml(root) for path, root in _descriptions(component, name, guid, fmi).items()})
    return files


def _descriptions(component: SlaveComponent, name: str, guid: str, fmi: int) -> dict[str, ElementTree.Element]:
    can_save = _can_save(component)
    if fmi == 2:
        return {"modelDescription.xml": description2.describe(component, name, guid, can_save=can_save)}
    referenced = references.in_fmi3(component.variables)
    return {
        "modelDescription.xml": description3.describe(component, referenced, name, guid, can_save=can_save),
        "terminalsAndIcons/terminalsAndIcons.xml": terminals_and_icons(referenced),
    }


def _as_xml(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    text: bytes = ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)
    if controls := text.translate(None, _PRINTABLE):
        shown = text[: text.index(controls[:1]) + 1].rpartition(b'"')[2].decode()
        raise InputError(f"{shown[-60:]!r}: a model description cannot hold a control character. Remove it")
    return text


def _check_for_modelica(component: SlaveComponent) -> None:
    """Refuse a block that OpenModelica could not import. Any other slave is built as it is, with a warning."""
    for obstacle in obstacles(component.variables):
        if component.model.is_block:
            raise InputError(obstacle)
        warnings.warn(f"OpenModelica will not import this FMU: {obstacle}", stacklevel=1)
    inputs, outputs = (
        [v.name for v in component.variables if (v.causality, v.type) == (side, "Boolean")]
        for side in ("input", "output")
    )
    if garbled := [*inputs[1:], *outputs]:
        remedy = "For that host, use `fmu-components modelica` or Integers"
        warnings.warn(f"{GARBLED} {garbled[0]}. {remedy}", stacklevel=1)


def _can_save(component: SlaveComponent) -> bool:
    try:
        component.save()
    except InputError as error:
        warnings.warn(f"this FMU cannot roll back: {error}", stacklevel=1)
        return False
    return True


def _loader(component: SlaveComponent, bundle: Bundle, values: Mapping[str, Any], **facts: str) -> bytes:
    """The FMU's loader.py: ours, with the facts of this FMU added at its end."""
    facts = {
        **facts,
        "module": bundle.module,
        "class": component.model.name,
        "needs": " ".join(sorted(bundle.needs | bundle.missing)),
        "standard": runtime.USED_BY_BLOCKS,
    }
    packages = sorted({*OWN_PACKAGES, *bundle.packages})
    ending = f"\nFMU = {facts!a}\nPACKAGES = {packages!a}\nVALUES = {values!a}\n"
    return (_HERE / "loader.py").read_bytes() + ending.encode()


def _dependencies(bundle: Bundle, standalone: bool) -> str:
    lines = ["64-bit Python 3.10 or later, with its shared library."]
    if standalone:
        lines = [f"None on {this_platform()}: Python is inside. On other platforms:", *lines]
    lines += [f"The Python package {name}." for name in sorted(bundle.needs)]
    lines += ["Set FMU_COMPONENTS_PYTHON to Python's executable if the FMU does not find it."]
    return "\n".join(lines) + "\n"
