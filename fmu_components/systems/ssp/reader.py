"""Reading a system from an SSP archive. Nested systems are flattened, with dots in the components' names."""

import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, parse

from ...core.errors import InputError, at
from ...engine.ports import qualified
from ...fmi.annotations import TOOL
from ...packaging.archives import unpack
from ..system import System


class _Unpacked:
    """A folder that lasts for as long as one of the files in it is in use."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix="fmu-components-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class _Member:
    def __init__(self, folder: _Unpacked, source: str) -> None:
        self.folder, self.path = folder, (folder.path / unquote(source)).resolve()
        if not (self.path.is_relative_to(folder.path) and self.path.is_file()):
            raise InputError(f"the archive has no file {source!r}")

    def __fspath__(self) -> str:
        return str(self.path)


def read_ssp(path: Path) -> System:
    folder = _Unpacked()
    unpack(path, folder.path)
    with at(path):
        try:
            return _Reader(folder).system()
        except (ParseError, KeyError, RecursionError) as error:
            raise InputError(f"this is not a valid system structure: {error!r}") from None


class _Reader:
    def __init__(self, folder: _Unpacked) -> None:
        self.folder = folder
        self.components: dict[str, dict[str, Any]] = {}
        self.drivers: dict[str, str] = {}
        self.values: dict[str, str] = {}
        self.boundary: set[str] = set()
        """The connectors of the systems themselves, which only pass values on."""

    def system(self) -> System:
        root = self._xml("SystemStructure.ssd")
        top = root.find("{*}System")
        if top is None:
            raise InputError("SystemStructure.ssd has no System")
        self._read_system(top, "")
        connections = []
        for target in (name for name in self.drivers if name not in self.boundary):
            source = self._origin(target)
            if source not in self.boundary:
                connections.append(f"{source} -> {target}")
            elif source in self.values:
                self.values[target] = self.values[source]
        values = {name: value for name, value in self.values.items() if name not in self.boundary}
        return System(self.components, connections, **_settings(root, top)).with_values(values)

    def _origin(self, target: str) -> str:
        for _ in self.drivers:
            target = self.drivers[target]
            if target not in self.boundary or target not in self.drivers:
                break
        return target

    def _xml(self, source: str) -> Element:
        return parse(_Member(self.folder, source).path).getroot()

    def _read_system(self, system: Element, path: str) -> None:
        self.boundary.update(qualified(path, c.attrib["name"]) for c in system.iterfind("{*}Connectors/{*}Connector"))
        for element in system.iterfind("{*}Elements/*"):
            name = qualified(path, element.attrib["name"])
            if element.tag.endswith("}System"):
                self._read_system(element, name)
            elif element.tag.endswith("}Component") and element.attrib["source"].lower().endswith(".fmu"):
                self.components[name] = {"fmu": _Member(self.folder, element.attrib["source"])}
                self._bind(element, name)
            else:
                raise InputError(f"{name} is neither an FMU nor a system, which is all that is supported")
        for connection in system.iterfind("{*}Connections/{*}Connection"):
            source, target = (
                ".".join(filter(None, (path, connection.get(f"{end}Element"), connection.attrib[f"{end}Connector"])))
                for end in ("start", "end")
            )
            _refuse_transformations(connection, f"the connection {source} -> {target}")
            if self._takes_in(system, connection):  # SSP does not say which end is the source
                source, target = target, source
            if self.drivers.setdefault(target, source) != source:
                raise InputError(f"{target} is driven by both {self.drivers[target]} and {source}")
        self._bind(system, path)  # after the parts, since an outer binding overrides theirs

    @staticmethod
    def _takes_in(system: Element, connection: Element) -> bool:
        """Whether the start of a connection is where the value goes."""
        element = connection.get("startElement")
        owners = [e for e in system.iterfind("{*}Elements/*") if e.get("name") == element] if element else [system]
        connectors = (c for owner in owners for c in owner.iterfind("{*}Connectors/{*}Connector"))
        kinds = [c.get("kind") for c in connectors if c.get("name") == connection.get("startConnector")]
        return kinds == ["input" if element else "output"]

    def _bind(self, owner: Element, path: str) -> None:
        for binding in owner.iterfind("{*}ParameterBindings/{*}ParameterBinding"):
            renamed: dict[str, list[str]] = {}
            for mapping in binding.iterfind("{*}ParameterMapping"):
                for entry in self._contents(mapping).iterfind(".//{*}MappingEntry"):
                    _refuse_transformations(entry, f"the mapping of {entry.attrib['source']}")
                    renamed.setdefault(entry.attrib["source"], []).append(entry.attrib["target"])
            for parameter in self._contents(binding).iterfind(".//{*}Parameter"):
                name = binding.get("prefix", "") + parameter.attrib["name"]
                for typed in parameter.iterfind("*[@value]"):
                    self.values.update({qualified(path, to): typed.attrib["value"] for to in renamed.get(name, [name])})

    def _contents(self, element: Element) -> Element:
        """What an element holds: inline, or in the file that it names."""
        return self._xml(element.attrib["source"]) if element.get("source") else element


def _refuse_transformations(element: Element, what: str) -> None:
    if any(child.tag.endswith("Transformation") for child in element):
        raise InputError(f"{what} has a transformation, which is not supported. Move it into an FMU")


def _settings(root: Element, top: Element) -> dict[str, Any]:
    found = {
        "start_time": (root.find("{*}DefaultExperiment"), "startTime"),
        "stop_time": (root.find("{*}DefaultExperiment"), "stopTime"),
        "step_size": (top.find("{*}Annotations//{*}FixedStepMaster"), "stepSize"),
        "tolerance": (ours := top.find(f"{{*}}Annotations/*[@type='{TOOL}']/{{*}}Run"), "tolerance"),
        "output_interval": (ours, "output_interval"),
    }
    settings: dict[str, Any] = {}
    for key, (element, attribute) in found.items():
        if element is not None and attribute in element.attrib:
            try:
                settings[key] = float(element.attrib[attribute])
            except ValueError:
                raise InputError(f"{attribute} = {element.attrib[attribute]!r} is not a number") from None
    if ours is not None:
        settings.update(master=ours.attrib["master"], conserve=ours.attrib["conserve"] == "true")
        if columns := {column.attrib["name"]: column.attrib["variable"] for column in ours.iterfind("{*}Column")}:
            settings.update(record=list(columns), ports={name: to for name, to in columns.items() if name != to})
    return settings
