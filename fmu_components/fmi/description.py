"""The draft of a model description, which both versions of FMI start from.

PythonFMU writes it for the slave. Here it is made valid, and completed from the declarations.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import isfinite
from xml.etree.ElementTree import Element, SubElement

from .. import __version__
from ..core.variables import Value, Variable
from ..slave.component import SlaveComponent
from .annotations import TOOL
from .modelica_names import STRUCTURED_NAME

_SECTIONS = "ModelExchange CoSimulation UnitDefinitions TypeDefinitions LogCategories DefaultExperiment"
_SECTIONS += " VendorAnnotations ModelVariables ModelStructure"

_VARIABILITIES = {
    "parameter": ("tunable", "fixed"),
    "calculatedParameter": ("tunable", "fixed"),
    "input": ("discrete", "continuous"),
    "output": ("discrete", "continuous"),
    "local": ("discrete", "continuous", "fixed", "tunable"),
    "independent": ("continuous",),
}
"""What FMI 2.0.5 allows for each causality (2.2.7). The first takes the place of anything else.

That includes constants, which OpenModelica cannot import.
"""


def summary(slave: type) -> str:
    """The first paragraph of a slave's docstring."""
    text = vars(slave).get("description") or vars(slave).get("__doc__") or slave.__name__
    return " ".join(str(text).split("\n\n")[0].split())


def draft(component: SlaveComponent, name: str, variables: Sequence[Variable], *, can_save: bool) -> Element:
    """A description in the words of FMI 2, which has these variables and numbers them in this order.

    It lacks our annotations, and its ModelStructure is empty.
    """
    slave, model = component.slave, component.model
    capabilities = {"needsExecutionTool": False, "canGetAndSetFMUstate": can_save, "canSerializeFMUstate": can_save}
    root: Element = slave.to_xml(capabilities)
    root.attrib.pop("generationDateAndTime", None)  # builds are reproducible
    root.attrib.setdefault("description", summary(type(slave)))
    root.attrib.update(modelName=name, generationTool=f"{TOOL} {__version__} on {root.get('generationTool')}")
    flags = {key: as_text(value) for key, value in {**capabilities, "canNotUseMemoryManagementFunctions": True}.items()}
    for face in ("ModelExchange", "CoSimulation"):
        section(root, face).attrib.update(flags, modelIdentifier=name)
    for key, value in zip(("startTime", "stopTime", "stepSize"), model.experiment):
        if value is not None:
            section(root, "DefaultExperiment").set(key, str(value))
    if not all(re.fullmatch(STRUCTURED_NAME, variable.name, re.ASCII) for variable in variables):
        root.set("variableNamingConvention", "flat")
    listed = section(root, "ModelVariables")
    written = {element.get("name"): element for element in listed}
    listed[:] = [written[v.name] if v.name in written else _added(v) for v in variables]
    for reference, (element, variable) in enumerate(zip(listed, variables)):
        element.set("valueReference", str(reference))
        _make_valid(element, variable)
        _complete(element, variable)
    _define_types(root, variables)
    section(root, "ModelStructure").clear()
    return root


def section(parent: Element, tag: str) -> Element:
    """The element with this tag, which is added if there is none."""
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def ordered(root: Element) -> Element:
    """Put a description's sections in the order that the schemas ask for, and return it."""
    root[:] = sorted(root, key=lambda each: _SECTIONS.split().index(each.tag))
    return root


def as_text(value: Value) -> str:
    """A value as it is written in XML."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def bound_text(variable: Variable, bound: float) -> str:
    """A minimum or a maximum as text, in the variable's type."""
    return str(float(bound) if variable.type == "Real" else int(bound))


def block_note(component: SlaveComponent) -> Element:
    """The annotation by which a master knows a block."""
    model = component.model
    return Element("Block", {"name": model.name, **({"ownStep": "true"} if model.longest_step else {})})


def _added(variable: Variable) -> Element:
    """The element for a variable that the slave has not registered with PythonFMU."""
    variability = "continuous" if variable.causality != "parameter" else "tunable" if variable.tunable else "fixed"
    facts = {"description": variable.description, "causality": variable.causality, "variability": variability}
    element = Element("ScalarVariable", {"name": variable.name, "valueReference": "", **facts})
    SubElement(element, variable.type)
    return element


def _make_valid(element: Element, variable: Variable) -> None:
    """Correct the attributes that FMI does not allow together. PythonFMU writes whatever it is given."""
    causality, variability = element.get("causality", "local"), element.get("variability", "continuous")
    if variability == "constant":
        element.attrib.pop("initial", None)
        variability = "fixed" if causality == "parameter" else variability
    if variability not in _VARIABILITIES[causality] or (variability == "continuous" and variable.type != "Real"):
        variability = _VARIABILITIES[causality][0]
    element.set("variability", variability)
    if causality in ("input", "parameter"):
        element.attrib.pop("initial", None)
    elif variability in ("fixed", "tunable") and element.get("initial") == "exact":
        element.set("initial", "approx")
    element[0].attrib.pop("start", None)
    if variable.is_settable:
        element[0].set("start", as_text(variable.start))  # PythonFMU's 16 digits are one too few


def _complete(element: Element, variable: Variable) -> None:
    typed = element[0]
    if variable.choices:
        typed.tag = "Enumeration"
        typed.set("declaredType", variable.choices.name)
    if variable.unit:
        typed.set("unit", variable.unit)
    for name, bound in (("min", variable.min), ("max", variable.max)):
        if isfinite(bound):
            typed.set(name, bound_text(variable, bound))


def _define_types(root: Element, variables: Sequence[Variable]) -> None:
    used = {typed.get("unit", "") for typed in root.iterfind("ModelVariables/*/Real")}
    for unit in sorted(used - {"", *(unit.get("name", "") for unit in root.iterfind("UnitDefinitions/Unit"))}):
        definition = SubElement(section(root, "UnitDefinitions"), "Unit", name=unit)
        if base := re.fullmatch(r"(kg|m|s|A|K|mol|cd)(?:/(s))?", unit):
            SubElement(definition, "BaseUnit", {base[1]: "1", **({"s": "-1"} if base[2] else {})})
    for name, numbers in dict(variable.choices for variable in variables if variable.choices).items():
        enumeration = SubElement(SubElement(section(root, "TypeDefinitions"), "SimpleType", name=name), "Enumeration")
        for choice in sorted(numbers, key=numbers.__getitem__):
            SubElement(enumeration, "Item", name=choice, value=str(numbers[choice]))


def unknowns(
    component: SlaveComponent, elements: Iterable[Element], *, at_start: bool
) -> Iterator[tuple[Element, Sequence[str] | None]]:
    """The outputs, or what is worked out at the start, each with the variables that it depends on.

    A block's output follows only the inputs that it names. At the start it may also depend on parameters, and on the
    inputs that `start` reads. For any other slave the dependencies are unknown, and given as None.
    """
    causalities = ("output", "calculatedParameter") if at_start else ("output",)
    for element in elements:
        if element.get("causality") in causalities and not (at_start and element.get("initial") == "exact"):
            name = element.attrib["name"]
            if not (component.assembly and name in component.assembly.held):
                yield element, None
            else:
                yield (
                    element,
                    component.needed_at_start(name) if at_start else component.model.variables[name].feedthrough,
                )
