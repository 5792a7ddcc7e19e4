"""The model description: what the slave writes with PythonFMU, made valid, and with what PythonFMU leaves out."""

import re
from math import isfinite
from xml.etree.ElementTree import Element, SubElement

from .. import __version__
from ..core.variables import FOR_MASTERS, Value, Variable
from ..slave.component import SlaveComponent
from . import modelica
from .annotations import TOOL, annotate

_SECTIONS = "ModelExchange CoSimulation UnitDefinitions TypeDefinitions LogCategories DefaultExperiment"
_SECTIONS += " VendorAnnotations ModelVariables ModelStructure"

_VARIABILITIES = {
    "parameter": ("tunable", "fixed"),
    "calculatedParameter": ("tunable", "fixed"),
    "input": ("discrete", "continuous"),
    "output": ("discrete", "continuous"),
    "local": ("discrete", "continuous", "fixed", "tunable"),
}
"""What FMI 2.0.5 allows for each causality (2.2.7). The first takes the place of anything else.

That includes constants, which OpenModelica cannot import.
"""


def summary(slave: type) -> str:
    """The first paragraph of a slave's docstring."""
    text = vars(slave).get("description") or vars(slave).get("__doc__") or slave.__name__
    return " ".join(str(text).split("\n\n")[0].split())


def describe(component: SlaveComponent, name: str, guid: str, *, can_save: bool) -> Element:
    """The modelDescription.xml of an FMU."""
    slave, model = component.slave, component.model
    capabilities = {"needsExecutionTool": False, "canGetAndSetFMUstate": can_save, "canSerializeFMUstate": can_save}
    root: Element = slave.to_xml(capabilities)
    root.attrib.pop("generationDateAndTime", None)  # builds are reproducible
    root.attrib.setdefault("description", summary(type(slave)))
    tool = f"{TOOL} {__version__} on {root.get('generationTool')}"
    root.attrib.update(modelName=name, guid=guid, generationTool=tool, numberOfEventIndicators="1")
    flags = {key: _text(value) for key, value in {**capabilities, "canNotUseMemoryManagementFunctions": True}.items()}
    for face in ("ModelExchange", "CoSimulation"):
        _section(root, face).attrib.update(flags, modelIdentifier=name)
    for key, value in zip(("startTime", "stopTime", "stepSize"), model.experiment):
        if value is not None:
            _section(root, "DefaultExperiment").set(key, str(value))
    if model.is_block:
        note = SubElement(SubElement(_section(root, "VendorAnnotations"), "Tool", name=TOOL), "Block", name=model.name)
        note.attrib.update({"ownStep": "true"} if model.longest_step else {})
    variables = [*component.variables, *modelica.carrier(component.variables)]
    if not all(re.fullmatch(modelica.STRUCTURED_NAME, variable.name, re.ASCII) for variable in variables):
        root.set("variableNamingConvention", "flat")
    elements = {element.get("name"): element for element in root.iter("ScalarVariable")}
    for reference, variable in enumerate(variables):
        if variable.name not in elements:
            elements[variable.name] = _added(_section(root, "ModelVariables"), variable, reference)
        _make_valid(elements[variable.name], variable)
        _complete(elements[variable.name], variable)
    if model.is_block:
        _set_aside(_section(root, "ModelVariables"), note)
    _define_types(root, variables)
    _declare_dependencies(root, component)
    root[:] = sorted(root, key=lambda section: _SECTIONS.split().index(section.tag))
    return root


def _section(root: Element, tag: str) -> Element:
    found = root.find(tag)
    return SubElement(root, tag) if found is None else found


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _added(parent: Element, variable: Variable, reference: int) -> Element:
    """The element for a parameter that is not the slave's own."""
    facts = {"description": variable.description, "causality": "parameter", "variability": "fixed"}
    element = SubElement(parent, "ScalarVariable", {"name": variable.name, "valueReference": str(reference), **facts})
    SubElement(element, variable.type)
    return element


def _set_aside(variables: Element, note: Element) -> None:
    """Move what only our masters use into our annotation. Other hosts would read it at every step, and record it."""
    for element in [element for element in variables if element.attrib["name"].startswith(FOR_MASTERS)]:
        variables.remove(element)
        element.tag = "Variable"
        note.append(element)


def _make_valid(element: Element, variable: Variable) -> None:
    """PythonFMU writes whatever combination of attributes it is given, or none."""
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
        element[0].set("start", _text(variable.start))  # PythonFMU's 16 digits are one too few


def _complete(element: Element, variable: Variable) -> None:
    typed = element[0]
    if variable.choices:
        typed.tag = "Enumeration"
        typed.set("declaredType", variable.choices.name)
    if variable.unit:
        typed.set("unit", variable.unit)
    for name, bound in (("min", variable.min), ("max", variable.max)):
        if isfinite(bound):
            typed.set(name, str(float(bound) if variable.type == "Real" else int(bound)))
    annotate(element, variable)


def _define_types(root: Element, variables: list[Variable]) -> None:
    used = {typed.get("unit", "") for typed in root.iterfind("ModelVariables/*/Real")}
    for unit in sorted(used - {"", *(unit.get("name", "") for unit in root.iterfind("UnitDefinitions/Unit"))}):
        definition = SubElement(_section(root, "UnitDefinitions"), "Unit", name=unit)
        if base := re.fullmatch(r"(kg|m|s|A|K|mol|cd)(?:/(s))?", unit):
            SubElement(definition, "BaseUnit", {base[1]: "1", **({"s": "-1"} if base[2] else {})})
    for name, numbers in dict(variable.choices for variable in variables if variable.choices).items():
        enumeration = SubElement(SubElement(_section(root, "TypeDefinitions"), "SimpleType", name=name), "Enumeration")
        for choice in sorted(numbers, key=numbers.__getitem__):
            SubElement(enumeration, "Item", name=choice, value=str(numbers[choice]))


def _declare_dependencies(root: Element, component: SlaveComponent) -> None:
    """A block's output follows only the inputs that it names. Of another slave's nothing is known.

    At the start each may depend on parameters, and on the inputs that `start` reads.
    """
    elements = list(root.iter("ScalarVariable"))
    index = {element.attrib["name"]: str(number) for number, element in enumerate(elements, 1)}
    start_inputs = getattr(component.slave, "start_inputs", None)
    known = [
        name
        for name, element in zip(index, elements)
        if element.get("causality") == "parameter"
        or (element.get("causality") == "input" and (start_inputs is None or name in start_inputs))
    ]
    structure = _section(root, "ModelStructure")
    structure.clear()
    for section, causalities in (("Outputs", ["output"]), ("InitialUnknowns", ["output", "calculatedParameter"])):
        for name, element in zip(index, elements):
            is_given = element.get("initial") == "exact"
            if element.get("causality") in causalities and not (is_given and section == "InitialUnknowns"):
                unknown = SubElement(_section(structure, section), "Unknown", index=index[name])
                if component.assembly and name in component.assembly.held:
                    needed = {*component.model.variables[name].feedthrough, *(known if section != "Outputs" else ())}
                    unknown.set("dependencies", " ".join(number for other, number in index.items() if other in needed))
