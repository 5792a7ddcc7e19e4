"""An unpacked FMU, and what its description tells a master."""

from math import inf
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import fmpy
from fmpy.model_description import ScalarVariable

from ...core.errors import InputError
from ...core.model import Experiment, Model
from ...core.variables import ZEROS, Choices, Variable
from ...fmi.annotations import TOOL, annotated
from ...packaging.archives import unpack

_KINDS = {"Real": "Real", "Float32": "Real", "Float64": "Real", "Boolean": "Boolean", "String": "String"}


class Fmu:
    """An FMU that has been unpacked into `folder`."""

    def __init__(self, path: Path, folder: Path) -> None:
        unpack(path, folder)
        self.path, self.folder = path, folder
        try:
            self.description = description = fmpy.read_model_description(folder, validate=False)
            root = ElementTree.parse(folder / "modelDescription.xml").getroot()
        except Exception as error:  # FMPy raises no narrower kind
            raise InputError(f"{path} has no readable model description: {error}") from None
        if description.fmiVersion == "1.0" or not description.coSimulation:
            raise InputError(f"{path} is not an FMI 2.0 or 3.0 co-simulation FMU. Export it as one")
        self.is_fmi3 = description.fmiVersion != "2.0"
        self.details: dict[str, Any] = {variable.name: variable for variable in description.modelVariables}
        """FMPy's description of each variable."""
        block = root.find(f"VendorAnnotations/Tool[@name='{TOOL}']/Block")
        set_aside = [] if block is None else list(block)
        self.details.update({element.attrib["name"]: _details(element) for element in set_aside})
        unsupported = {
            name: "is an array, a Binary or a Clock. Only scalars and Strings are supported"
            for name, details in self.details.items()
            if details.dimensions or details.type in ("Binary", "Clock")
        }
        elements = {element.get("name"): element for element in (*root.iterfind("ModelVariables/*"), *set_aside)}
        given = (getattr(description.defaultExperiment, key, None) for key in ("startTime", "stopTime", "stepSize"))
        experiment = Experiment(*(None if value is None else float(value) for value in given))
        self.model = Model(
            description.modelName,
            (annotated(_variable(d), elements[name]) for name, d in self.details.items() if name not in unsupported),
            is_block=block is not None,
            experiment=experiment,
            longest_step=experiment.step_size if block is None or block.get("ownStep") else None,
            can_roll_back=bool(description.coSimulation.canGetAndSetFMUstate),
            can_vary_step=bool(description.coSimulation.canHandleVariableCommunicationStepSize),
            unsupported=unsupported,
        )

    def accessor(self, name: str) -> str:
        """The type in the names of the functions that get and set a variable."""
        kind = self.details[name].type
        return ("Int64" if self.is_fmi3 else "Integer") if kind == "Enumeration" else str(kind)


def _details(element: ElementTree.Element) -> Any:
    """FMPy's description of a variable that is in our annotation."""
    details = ScalarVariable(name=element.attrib["name"], valueReference=int(element.attrib["valueReference"]))
    details.type, details.causality, details.variability = (
        element[0].tag,
        *map(element.get, ("causality", "variability")),
    )
    details.start, details.min = element[0].get("start"), element[0].get("min")
    return details


def _variable(details: Any) -> Variable:
    kind = _KINDS.get(details.type, "Integer")
    start = ZEROS[kind]
    if details.start is not None:
        start = details.start in ("true", "1") if kind == "Boolean" else type(start)(details.start)
    declared = details.declaredType if details.type == "Enumeration" else None
    causality = "parameter" if details.causality == "structuralParameter" else details.causality
    return Variable(
        causality if causality in ("input", "output", "parameter") else "local",
        start,
        details.description or "",
        details.name,
        unit=details.unit or "",
        min=-inf if details.min is None else float(details.min),
        max=inf if details.max is None else float(details.max),
        tunable=details.variability == "tunable",
        choices=declared and Choices(declared.name, {item.name: int(item.value) for item in declared.items}),
        is_discrete=details.variability == "discrete",
        has_start=details.start is not None and details.variability != "constant",
    )
