"""The model description of FMI 3: the same draft as for FMI 2, in the words of this version and with arrays."""

import re
from math import isfinite
from xml.etree.ElementTree import Element, SubElement

from ..core.variables import FOR_MASTERS, Value
from ..slave.component import SlaveComponent
from .annotations import TOOL, annotations, array_annotations
from .description import as_text, block_note, bound_text, draft, ordered, section, unknowns
from .references import Referenced

_TYPES = {"Real": "Float64", "Integer": "Int32"}


def describe(
    component: SlaveComponent, references: list[Referenced], name: str, token: str, *, can_save: bool
) -> Element:
    """The modelDescription.xml of an FMU. An array is drafted as its first element."""
    root = draft(component, name, [each.elements[0] for each in references], can_save=can_save)
    del root.attrib["guid"]
    root.attrib.update(fmiVersion="3.0", instantiationToken=token)
    _declare_faces(root, name, can_save)
    for simple in root.iterfind("TypeDefinitions/SimpleType"):
        _retype(simple, "Type")
    for category in root.iterfind("LogCategories/Category[@description]"):
        category.set("description", category.attrib["description"].replace("fmi2", "fmi3"))
    listed = section(root, "ModelVariables")
    _declare_dependencies(root, component, references)
    for element, referenced in zip(listed, references):
        _convert(element, referenced)
    notes = Element("Annotations")
    for tool in root.iterfind("VendorAnnotations/Tool"):
        SubElement(notes, "Annotation", type=tool.get("name", "")).extend(tool)
    if component.model.is_block:  # what only our masters use is set aside, as in FMI 2
        SubElement(notes, "Annotation", type=TOOL).append(note := block_note(component))
        note.extend([element for element in listed if element.attrib["name"].startswith(FOR_MASTERS)])
        listed[:] = [element for element in listed if not element.attrib["name"].startswith(FOR_MASTERS)]
    root[:] = [*(each for each in ordered(root) if each.tag != "VendorAnnotations"), *([notes] if len(notes) else [])]
    return root


def _declare_faces(root: Element, name: str, can_save: bool) -> None:
    exchange, stepped = section(root, "ModelExchange"), section(root, "CoSimulation")
    own: dict[Element, dict[str, Value]] = {
        exchange: {"needsCompletedIntegratorStep": True},
        stepped: {
            "canHandleVariableCommunicationStepSize": stepped.get("canHandleVariableCommunicationStepSize", False),
            "mightReturnEarlyFromDoStep": True,
            "hasEventMode": True,
        },
    }
    for face, flags in own.items():
        flags = {"modelIdentifier": name, "canGetAndSetFMUState": can_save, "canSerializeFMUState": can_save, **flags}
        face.clear()
        face.attrib.update({key: as_text(value) for key, value in flags.items()})


def _retype(element: Element, ending: str = "") -> None:
    """FMI 2 has the type as an inner element, and FMI 3 as the element itself."""
    typed = element[0]
    element.tag = _TYPES.get(typed.tag, typed.tag) + ending
    element.attrib.update(typed.attrib)
    element[:1] = list(typed)


def _convert(element: Element, referenced: Referenced) -> None:
    _retype(element)
    elements = referenced.elements
    element.set("name", referenced.name)
    element.attrib.pop("derivative", None)  # an index of FMI 2, and there are no continuous states
    for tool in element.iterfind("Annotations/Tool"):
        tool.tag, tool.attrib = "Annotation", {"type": tool.get("name", "")}
    if notes := array_annotations(elements) if referenced.shape else annotations(elements[0]):
        SubElement(section(element, "Annotations"), "Annotation", type=TOOL).extend(notes)
    for length in referenced.shape:
        SubElement(element, "Dimension", start=str(length))
    if element.attrib.pop("start", None) is not None:
        starts = [as_text(variable.start) for variable in elements]
        if referenced.kind == "String":
            element.extend([Element("Start", value=start) for start in starts])
        else:
            element.set("start", " ".join(starts))
    if referenced.shape:
        _widen(element, referenced)


def _widen(element: Element, array: Referenced) -> None:
    """Make an array's bounds and description, which were drafted from its first element, fit all its elements."""
    for name, widest in (("min", min), ("max", max)):
        if name in element.attrib and getattr(array.elements[0], name) == float(element.attrib[name]):
            del element.attrib[name]
            if isfinite(bound := widest(getattr(variable, name) for variable in array.elements)):
                element.set(name, bound_text(array.elements[0], bound))
    if array.elements[0].description != array.elements[-1].description:
        element.set("description", re.sub(r"\b1\b", "i", array.elements[0].description))


def _declare_dependencies(root: Element, component: SlaveComponent, references: list[Referenced]) -> None:
    """Fill in the ModelStructure. An array depends on all that any of its elements depends on."""
    elements, structure = section(root, "ModelVariables"), section(root, "ModelStructure")
    number_of = {
        variable.name: number
        for number, each in enumerate(references)
        if not (component.model.is_block and each.name.startswith(FOR_MASTERS))
        for variable in each.elements
    }
    for tag, at_start in (("Output", False), ("InitialUnknown", True)):
        for element, needed in unknowns(component, elements, at_start=at_start):
            unknown = SubElement(structure, tag, valueReference=element.attrib["valueReference"])
            if needed is not None:
                others = references[int(element.attrib["valueReference"])].elements
                names = {*needed, *(name for variable in others for name in variable.feedthrough)}
                numbers = {number_of[name] for name in names if name in number_of}
                unknown.set("dependencies", " ".join(map(str, sorted(numbers))))
    SubElement(structure, "EventIndicator", valueReference=str(len(references) - 1))
