"""The model description of FMI 2."""

from xml.etree.ElementTree import Element, SubElement

from ..core.variables import FOR_MASTERS
from ..slave.component import SlaveComponent
from .annotations import TOOL, annotations
from .carrier import CARRIER, carrier
from .description import block_note, draft, ordered, section, unknowns


def describe(component: SlaveComponent, name: str, guid: str, *, can_save: bool) -> Element:
    """The modelDescription.xml of an FMU."""
    variables = [*component.variables, *carrier(component.variables)]
    root = draft(component, name, variables, can_save=can_save)
    root.attrib.update(guid=guid, numberOfEventIndicators="1")
    listed = section(root, "ModelVariables")
    for element, variable in zip(listed, variables):
        if notes := annotations(variable):
            notes[0].extend(notes[1:])  # FMI 2 allows a tool one element
            SubElement(SubElement(element, "Annotations"), "Tool", name=TOOL).append(notes[0])
    if component.model.is_block:
        SubElement(section(root, "VendorAnnotations"), "Tool", name=TOOL).append(note := block_note(component))
        _set_aside(listed, note)
    _declare_dependencies(root, component)
    return ordered(root)


def _set_aside(variables: Element, note: Element) -> None:
    """Move what only our masters use into our annotation. Other hosts would read it at every step, and record it."""
    for element in (element for element in variables if element.attrib["name"].startswith(FOR_MASTERS)):
        element.tag = "Variable"
        note.append(element)
    variables[:] = [element for element in variables if element.tag != "Variable"]


def _declare_dependencies(root: Element, component: SlaveComponent) -> None:
    elements = section(root, "ModelVariables")
    index = {element.attrib["name"]: number for number, element in enumerate(elements, 1)}
    structure = section(root, "ModelStructure")
    for tag, at_start in (("Outputs", False), ("InitialUnknowns", True)):
        for element, needed in unknowns(component, elements, at_start=at_start):
            unknown = SubElement(section(structure, tag), "Unknown", index=str(index[element.attrib["name"]]))
            if needed is not None:
                numbers = {index[name] for name in (*needed, *[CARRIER] * at_start) if name in index}
                unknown.set("dependencies", " ".join(map(str, sorted(numbers))))
