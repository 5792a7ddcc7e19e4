"""What an FMU's description tells a master."""

import zipfile
from collections.abc import Iterator, Mapping
from copy import copy
from itertools import product
from math import inf, prod
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import fmpy
from fmpy.model_description import ScalarVariable

from ...core.errors import InputError
from ...core.model import NEXT_EVENT, Experiment, Model
from ...core.units import Linear, Unit, defined_unit
from ...core.variables import ZEROS, Choices, Role, Variable, convert
from ...fmi.annotations import TOOL, annotated

MAX_ELEMENTS = 1_000_000
MAX_DESCRIPTION_BYTES = 500_000_000

_OUR_ANNOTATION = {False: f"VendorAnnotations/Tool[@name='{TOOL}']", True: f"Annotations/Annotation[@type='{TOOL}']"}
_KINDS = {"Real": "Real", "Float32": "Real", "Float64": "Real", "Boolean": "Boolean", "String": "String"}
_KELVIN = defined_unit("K", {"K": "1"}).powers
_LIMITS: dict[str, tuple[float, float]] = {
    "Float32": (-3.4028234663852886e38, 3.4028234663852886e38),
    **{f"Int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"UInt{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}


class Address(NamedTuple):
    """Where a variable is. An array is got and set as a whole."""

    accessor: str
    """The type in the names of the functions."""
    reference: int
    index: int = 0  # type: ignore[assignment]
    size: int = 1


class Description:
    """The description of an FMU file or folder. Each element of an array is a variable, such as `x[1]` or `A[1,1]`."""

    def __init__(self, source: Path, shown: Path | None = None) -> None:
        self.path = shown or source
        try:
            root = ElementTree.fromstring(_description_bytes(source))
            self.fmi = fmi = fmpy.read_model_description(source, validate=False)
        except Exception as error:  # FMPy raises no narrower kind
            raise InputError(f"{self.path} has no readable model description: {error}") from None
        if fmi.fmiVersion == "1.0" or not fmi.coSimulation:
            raise InputError(f"{self.path} is not an FMI 2.0 or 3.0 co-simulation FMU. Export it as one")
        try:
            self._read(root, fmi)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            raise InputError(f"{self.path} has a damaged model description: {error!r}") from None

    def _read(self, root: ElementTree.Element, fmi: Any) -> None:
        self.is_fmi3 = not fmi.fmiVersion.startswith("2")
        self.is_ours = str(fmi.generationTool).startswith(f"{TOOL} ")
        """Whether we built it. A master then uses its declarations, which tell more than its events would."""
        self.has_event_mode = bool(self.is_fmi3 and fmi.coSimulation.hasEventMode and not self.is_ours)
        self.details: dict[str, Any] = {variable.name: variable for variable in fmi.modelVariables}
        """FMPy's description of each variable."""
        self._block = root.find(f"{_OUR_ANNOTATION[self.is_fmi3]}/Block")
        set_aside = [] if self._block is None else list(self._block)
        self.details.update({element.attrib["name"]: _details(element) for element in set_aside})
        self._by_reference = {each.valueReference: each for each in reversed(self.details.values())}
        self._elements = {element.get("name"): element for element in (*root.iterfind("ModelVariables/*"), *set_aside)}
        self._units = {
            unit.attrib["name"]: defined_unit(unit.attrib["name"], getattr(unit.find("BaseUnit"), "attrib", None))
            for unit in root.iterfind("UnitDefinitions/Unit")
        }
        self.structural = [name for name, each in self.details.items() if each.causality == "structuralParameter"]
        for name, each in self.details.items():
            if each.type == "Clock" and each.causality == "input" and each.intervalVariability != "triggered":
                raise InputError(f"{self.path} needs its importer to tick the clock {name}, which is not supported")
        self._lay_out({})

    def sized(self, values: Mapping[str, Any]) -> "Description":
        """This description with its arrays as large as the given parameters make them."""
        if not (given := {name: values[name] for name in self.structural if name in values}):
            return self
        other = copy(self)
        other._lay_out(
            {name: self.model.variable(name).accept(value) for name, value in given.items() if name in self.addresses}
        )
        return other

    def _lay_out(self, sizes: Mapping[str, Any]) -> None:
        self.addresses: dict[str, Address] = {}
        self.variables: list[Variable] = []
        arrays, unsupported, aliases = {}, {}, {}
        for name, details in self.details.items():
            if name not in self._elements:  # FMPy lists an alias as a variable
                continue
            if details.type in ("Binary", "Clock"):
                unsupported[name] = f"is a {details.type}, which is not supported"
                continue
            element = self._elements[name]
            found = annotated(list(self._variables_of(details, sizes)), element)
            self.variables += found
            arrays.update({name: [each.name for each in found]} if element.find("Dimension") is not None else {})
            aliases.update({alias.attrib["name"]: name for alias in element.iterfind("Alias")})
        if self.has_event_mode:
            self.variables.append(Variable("local", 0.0, "", NEXT_EVENT, role=Role.EVENT_TIME))
        fmi, block, face = self.fmi, self._block, self.fmi.coSimulation
        given = (
            getattr(fmi.defaultExperiment, key, None) for key in ("startTime", "stopTime", "stepSize", "tolerance")
        )
        start, stop, step, tolerance = (None if value is None else float(value) for value in given)
        step = step if step and step > 0 else None
        late = (
            v.name for v in self.variables if v.name in self.addresses and self._details_of(v.name).causality == "local"
        )
        self.model = Model(
            fmi.modelName,
            self.variables,
            is_block=block is not None,
            experiment=Experiment(start, stop, step),
            longest_step=step if block is None or block.get("ownStep") else None,
            can_roll_back=bool(face.canGetAndSetFMUstate),
            can_vary_step=bool(face.canHandleVariableCommunicationStepSize),
            unsupported=unsupported,
            units=self._units,
            tolerance=tolerance,
            internal_step=float(getattr(face, "fixedInternalStepSize", None) or 0) or None,
            arrays=arrays,
            aliases=aliases,
            known_late=() if block is not None else late,
        )

    def _details_of(self, name: str) -> Any:
        return self.details.get(name) or self.details[name.rpartition("[")[0]]

    def is_structural(self, name: str) -> bool:
        """Whether a variable has to be set in Configuration Mode."""
        return bool(self._details_of(name).causality == "structuralParameter")

    @property
    def time_unit(self) -> Unit | None:
        """The unit of the FMU's independent variable, if it names one."""
        names = (self._unit_name(each) for each in self.details.values() if each.causality == "independent")
        return next((self._units.get(name, Unit(name)) for name in names if name), None)

    def _variables_of(self, details: Any, sizes: Mapping[str, Any]) -> Iterator[Variable]:
        element = self._elements[details.name]
        whole = self._variable(details)
        accessor = ("Int64" if self.is_fmi3 else "Integer") if details.type == "Enumeration" else str(details.type)
        whole = whole._replace(limits=_LIMITS.get(accessor))
        shape = [self._length(dimension, sizes) for dimension in element.iterfind("Dimension")]
        size = prod(shape)
        if (most := max([size, *shape])) > MAX_ELEMENTS:  # it may be empty in another dimension
            raise InputError(f"{details.name} has {most} elements, and the limit is {MAX_ELEMENTS}")
        starts = [each.get("value", "") for each in element.iterfind("Start")]
        if details.start is not None and not starts:
            starts = [details.start] if whole.type == "String" else str(details.start).split()
        for index, place in enumerate(product(*(range(1, length + 1) for length in shape))):
            name = f"{details.name}[{','.join(map(str, place))}]" if shape else details.name
            self.addresses[name] = Address(accessor, details.valueReference, index, size)
            text = starts[index if len(starts) == size else 0] if starts else whole.start
            start = float(text) if whole.type == "Real" else convert(text, whole.type, whole.limits)
            yield whole._replace(name=name, start=start, has_start=bool(starts) and details.variability != "constant")

    def _length(self, dimension: ElementTree.Element, sizes: Mapping[str, Any]) -> int:
        if "start" in dimension.attrib:
            return int(dimension.attrib["start"])
        size = self._by_reference[int(dimension.attrib["valueReference"])]
        return int(sizes.get(size.name, size.start))

    def _unit_name(self, details: Any) -> str:
        return str(details.unit or getattr(details.declaredType, "unit", None) or "")

    def _variable(self, details: Any) -> Variable:
        declared, unit = details.declaredType, self._unit_name(details)
        if unit in self._units and any(
            getattr(each, "relativeQuantity", None) in (True, "true", "1") for each in (details, declared)
        ):
            absolute = self._units[unit]
            if absolute.to_base.offset or absolute.powers == _KELVIN:  # a difference takes no offset
                unit = f"Δ{unit}"
                self._units[unit] = Unit(unit, absolute.powers, Linear(absolute.to_base.factor), is_relative=True)
        causality = "parameter" if details.causality == "structuralParameter" else details.causality
        is_choice = details.type == "Enumeration" and declared
        return Variable(
            causality if causality in ("input", "output", "parameter") else "local",
            ZEROS[_KINDS.get(details.type, "Integer")],
            details.description or "",
            details.name,
            unit=unit,
            min=_bound(details, "min", -inf),
            max=_bound(details, "max", inf),
            tunable=details.variability == "tunable" and details.causality != "structuralParameter",
            choices=Choices(declared.name, {item.name: int(item.value) for item in declared.items})
            if is_choice
            else None,
            is_discrete=details.variability in ("discrete", "tunable", "fixed", "constant"),
        )


def _bound(details: Any, key: str, otherwise: float) -> float:
    """A variable's `min` or `max`: its own, or else that of its declared type."""
    given = (getattr(each, key, None) for each in (details, details.declaredType))
    return next((float(value) for value in given if value is not None), otherwise)


def _description_bytes(source: Path) -> bytes:
    if source.is_dir():
        return (source / "modelDescription.xml").read_bytes()
    with zipfile.ZipFile(source) as archive:
        if archive.getinfo("modelDescription.xml").file_size > MAX_DESCRIPTION_BYTES:
            raise InputError(f"it is larger than {MAX_DESCRIPTION_BYTES} bytes")
        return archive.read("modelDescription.xml")


def _details(element: ElementTree.Element) -> Any:
    """FMPy's description of a variable that is in our annotation."""
    details = ScalarVariable(name=element.attrib["name"], valueReference=int(element.attrib["valueReference"]))
    typed = element[0] if element.tag == "Variable" else element  # as in FMI 2 or 3
    details.type, details.start, details.min = typed.tag, typed.get("start"), typed.get("min")
    details.causality, details.variability = element.get("causality"), element.get("variability")
    return details
