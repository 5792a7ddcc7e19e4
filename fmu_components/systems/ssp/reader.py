"""Reading a system from an SSP archive, or from an SSD file."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from ...core.errors import InputError, at, unknown
from ...core.units import Linear, Unit
from ...engine.ports import Port
from ...fmi.annotations import TOOL
from ..sheets import listed
from ..system import System
from ..units import named_unit, time_unit, unit_of
from .archive import Archive, Member
from .structure import End, Structure
from .transformations import Conversion, Kind, chained, conversion

if TYPE_CHECKING:
    from ...core.model import Model

log = logging.getLogger("fmu_components")

_SETTABLE = ("input", "parameter", "structuralParameter")


class Extras(NamedTuple):
    """What an SSP says beyond the keys of a system file."""

    conversions: dict[str, Conversion]
    """For connected inputs and parameters, by name."""
    parameters: dict[Port, Conversion]
    """For those that get the value of one of the system's own parameters."""
    files: Sequence[Path] = ()
    """Those that a lone SSD has been read from."""


def read_ssp(path: Path) -> System:
    """The system's own connectors become its `ports`."""
    archive = Archive()
    is_packed = path.suffix.lower() != ".ssd"
    ssd = archive.open(path, "SystemStructure.ssd") if is_packed else Member(archive, None, path.parent, path.name)
    with at(path):
        try:
            return _Reader(Structure(ssd), archive.loose).system()
        except InputError:
            raise
        except (ParseError, KeyError, ValueError, RecursionError) as error:
            raise InputError(f"this is not a valid system structure: {error!r}") from None


class _Reader:
    """A connection's ends give no direction. That follows from the one variable, or connector, that gives the value."""

    def __init__(self, structure: Structure, files: Sequence[Path]) -> None:
        from ..fmus.description import Description  # FMPy takes longer to import than many runs take

        self.structure, self.settings = structure, _settings(structure.root, structure.top)
        self.time = time_unit(self.settings.get("time_unit"))
        self.models: dict[str, Model] = {}
        known: dict[Path, Model] = {}
        for name, fmu in structure.fmus.items():
            with at(name):
                known[fmu.path] = known.get(fmu.path) or Description(fmu.path, Path(fmu.path.name)).model
            self.models[name] = known[fmu.path]
        self.components: dict[str, dict[str, Any]] = {
            n: {"fmu": fmu, "parameters": {}} for n, fmu in structure.fmus.items()
        }
        self.connections: list[str] = []
        self.ports: dict[str, Any] = {}
        self.extras = Extras({}, {}, files)
        self.own_values: dict[End, Any] = {}
        """Those of the systems' connectors."""
        self.neighbours: dict[End, list[tuple[End, Element]]] = {}
        for start, end, element in structure.connections:
            self.neighbours.setdefault(start, []).append((end, element))
            self.neighbours.setdefault(end, []).append((start, element))

    def system(self) -> System:
        self._refuse_dead_ends()
        self._bind()
        seen: set[End] = set()
        for end in self.neighbours:
            if end not in seen:
                seen.update(group := [each for each, _ in self._spread(end, converts=False)])
                self._connect(group)
        ports = {**self.ports, **self.settings.pop("ports", {})}
        return System(self.components, self.connections, ports=ports, ssp=self.extras, **self.settings)

    def _refuse_dead_ends(self) -> None:
        """A misspelt connector of a system would leave the input behind it with no value."""
        connectors = self.structure.connectors
        for end, others in self.neighbours.items():
            if end.owner in self.structure.systems and end not in connectors and len(others) == 1:
                with at(f"the connection of {others[0][0]}"):
                    raise unknown("connector", str(end), (str(each) for each in connectors if each.owner == end.owner))

    def _variable(self, end: End) -> Any:
        """That of a component's connector, or the first of its elements."""
        model = self.models[end.owner]
        with at(end.owner):
            return model.variable(next(iter(model.arrays.get(end.name, ())), end.name))

    def _kind(self, end: End) -> Kind:
        declared = self.structure.connectors.get(end, ("", Kind()))[1]
        declared = declared._replace(unit=_defined(declared.unit))
        if end.owner not in self.models:
            return declared
        variable = self._variable(end)
        own = Kind(unit_of(self.models[end.owner], variable.name, self.time), variable.choices)
        return own.over(declared)

    def _bind(self) -> None:
        """As SSP has it, a name that matches nothing is ignored. One that matches several sets them all."""
        ignored = []
        of_systems: dict[str, list[End]] = {}
        for end in (end for end in self.structure.connectors if end.owner not in self.models):
            of_systems.setdefault(str(end), []).append(end)
        for name, bound in self.structure.values:
            cuts = (End(name[:index], name[index + 1 :]) for index, letter in enumerate(name) if letter == ".")
            found = [end for end in cuts if self._is_settable(end)]
            bound = bound._replace(kind=bound.kind._replace(unit=_defined(bound.kind.unit)))
            with at(f"the value for {name}"):
                for end in found:
                    self.components[end.owner]["parameters"][end.name] = bound.value(self._kind(end))
                for end in of_systems.get(name, ()):
                    self.own_values[end] = (bound.value(self._kind(end).over(bound.kind)), bound.kind)
            ignored += [] if found or name in of_systems else [name]
        if ignored:
            log.warning("these values match nothing that can be set, and are ignored: %s", listed(ignored))

    def _is_settable(self, end: End) -> bool:
        model = self.models.get(end.owner)
        if not model or not any(
            end.name in names for names in (model.variables, model.arrays, model.aliases, model.unsupported)
        ):
            return False
        return bool(self._variable(end).is_settable)

    def _spread(
        self, origin: End, given: Kind | None = None, *, converts: bool = True
    ) -> Iterator[tuple[End, Conversion | None]]:
        """All that a connector leads to, each with what becomes of its value on the way there."""
        reached: list[tuple[End, Kind, Conversion | None]] = [(origin, self._kind(origin).over(given or Kind()), None)]
        seen = {origin}
        for end, kind, change in reached:
            yield end, change
            for other, element in self.neighbours[end]:
                if other not in seen:
                    seen.add(other)
                    if not converts:
                        reached.append((other, kind, None))
                        continue
                    with at(f"the connection {end} -> {other}"):
                        step = conversion(element, kind, taken := self._kind(other))
                        is_kept = element.get("suppressUnitConversion") not in ("true", "1")
                        reached.append((other, taken.over(kind) if is_kept else taken, chained(change, step)))

    def _connect(self, group: list[End]) -> None:
        variables = [end for end in group if end.owner in self.models]
        own = [end for end in group if not end.owner]
        kinds = {end: self.structure.connectors.get(end, ("unspecified",))[0] for end in group}
        givers = [end for end in variables if self._variable(end).causality not in ("input", "parameter")]
        givers += [end for end in own if kinds[end] in _SETTABLE]
        if len(givers) > 1:
            raise InputError(f"{givers[0]} and {givers[1]} are connected, and both give a value")
        # With no giver, a value that is bound to a system's connector goes inwards from the outermost.
        bound = sorted((end for end in group if end in self.own_values), key=lambda end: len(end.owner))
        if givers and givers[0] in variables:
            self._wire(givers[0], variables, own)
            return
        for origin in givers[:1] if not bound or bound[0] in givers else []:
            self._offer(origin, variables, is_input=kinds[origin] == "input")
        if bound and bound[0] not in givers:
            value, kind = self.own_values[bound[0]]
            for end, change in self._spread(bound[0], kind):
                if end in variables:
                    self.components[end.owner]["parameters"][end.name] = _changed(value, change)
            if givers and not any(change for _, change in self._spread(givers[0])):
                self.ports[givers[0].name] = list(map(str, variables))

    def _wire(self, source: End, variables: list[End], own: list[End]) -> None:
        for end, change in self._spread(source):
            if end in own and not change:
                self.ports[end.name] = str(source)
            elif end in own and isinstance(change, Linear):
                self.ports[end.name] = f"{self._relay(end)}.y"
                self._add(source, End(self._relay(end), "u"), change)
            elif end in variables and end != source:
                self._add(source, end, change)

    def _offer(self, origin: End, variables: list[End], *, is_input: bool) -> None:
        """Make one of the system's own inputs or parameters a port."""
        value, kind = self.own_values.get(origin, (None, None))
        targets = [(end, change) for end, change in self._spread(origin, kind) if end in variables]
        holders = [end for end, _ in targets]
        if is_input and any(change for _, change in targets):
            if not all(isinstance(change, Linear | None) for _, change in targets):
                for end, change in targets if value is not None else ():
                    self.components[end.owner]["parameters"][end.name] = _changed(value, change)
                return
            holders = [End(self._relay(origin), "u")]
            value = 0.0 if value is None else value
            for end, change in targets:
                self._add(End(self._relay(origin), "y"), end, change)
        else:
            self.extras.parameters.update(
                {port: change for end, change in targets for port in self._elements(end) if change}
            )
        self.ports.update({origin.name: list(map(str, holders))} if holders else {})
        for end in holders if value is not None else ():
            self.components[end.owner]["parameters"][end.name] = value

    def _relay(self, end: End) -> str:
        """A component that holds the value of the system's own connector, where that differs from any variable's."""
        self.components.setdefault(name := f"({end.name})", {"block": "Formula", "parameters": {}})
        return name

    def _elements(self, end: End) -> list[Port]:
        model = self.models.get(end.owner)
        names = model.arrays.get(end.name) or [model.variable(end.name).name] if model else [end.name]
        return [Port(end.owner, name) for name in names]

    def _add(self, source: End, target: End, change: Conversion | None) -> None:
        self.connections.append(f"{source} -> {target}")
        self.components[target.owner]["parameters"].pop(target.name, None)  # the connection gives its value
        self.extras.conversions.update({str(port): change for port in self._elements(target) if change})


def _defined(unit: Unit | None) -> Unit | None:
    """Many files name a unit that they do not define."""
    return named_unit(unit.name) if unit and unit.powers is None else unit


def _changed(value: Any, change: Conversion | None) -> Any:
    if change is None:
        return value
    if isinstance(value, list):
        return [_changed(each, change) for each in value]
    if isinstance(change, Linear):
        return change(float(value))
    return next((new for old, new in change.pairs.items() if str(old).lower() == str(value).lower()), value)


def _settings(root: Element, top: Element) -> dict[str, Any]:
    ours = top.find(f"{{*}}Annotations/*[@type='{TOOL}']/{{*}}Run")
    found = [
        ("start_time", root.find("{*}DefaultExperiment"), "startTime"),
        ("stop_time", root.find("{*}DefaultExperiment"), "stopTime"),
        ("step_size", libcosims := root.find("{*}DefaultExperiment//{*}FixedStepAlgorithm"), "baseStepSize"),
        ("output_interval", libcosims, "baseStepSize"),
        ("step_size", top.find("{*}Annotations//{*}FixedStepMaster"), "stepSize"),  # OMSimulator's
        ("tolerance", ours, "tolerance"),
        ("output_interval", ours, "output_interval"),
    ]
    settings: dict[str, Any] = {}
    for key, element, attribute in found:
        if element is not None and attribute in element.attrib:
            try:
                settings[key] = float(element.attrib[attribute])
            except ValueError:
                raise InputError(f"{attribute} = {element.attrib[attribute]!r} is not a number") from None
    if ours is not None:
        settings.update(
            master=ours.attrib["master"], conserve=ours.attrib["conserve"] == "true", time_unit=ours.get("time_unit")
        )
        settings["midpoint"] = ours.get("midpoint") == "true" or None
        if columns := {column.attrib["name"]: column.attrib["variable"] for column in ours.iterfind("{*}Column")}:
            settings.update(record=list(columns), ports={name: to for name, to in columns.items() if name != to})
    return settings
