"""Our declarations in a model description. Any FMU may carry them."""

from xml.etree.ElementTree import Element, SubElement

from ..core.variables import Coupling, Flow, Variable

TOOL = "fmu-components"
"""The name on our annotations."""


def annotate(element: Element, variable: Variable) -> None:
    """Add to a variable's element what FMI has no words for."""
    notes = {
        "Flow": variable.flow._asdict() if variable.flow else {},
        "Coupling": variable.coupling._asdict(),
        "Unless": {"parameter": variable.unless},
        "Role": {"name": variable.role},
        "Feedthrough": {"inputs": " ".join(variable.feedthrough)},
    }
    given = {tag: {key: text for key, text in note.items() if text} for tag, note in notes.items()}
    if elements := [Element(tag, note) for tag, note in given.items() if note]:
        elements[0].extend(elements[1:])  # FMI allows a tool one element
        SubElement(SubElement(element, "Annotations"), "Tool", name=TOOL).append(elements[0])


def annotated(variable: Variable, element: Element) -> Variable:
    """A variable with what the annotations of its element say, in FMI 2 or 3."""
    ours = [note for note in element.iterfind("Annotations/*") if TOOL in (note.get("name"), note.get("type"))]
    notes = {note.tag: note.attrib for tool in ours for note in tool.iter()}
    return variable._replace(
        flow=Flow(*(notes["Flow"].get(key, "") for key in Flow._fields)) if "Flow" in notes else None,
        coupling=Coupling(*(notes.get("Coupling", {}).get(key, "") for key in Coupling._fields)),
        unless=notes.get("Unless", {}).get("parameter", ""),
        role=notes.get("Role", {}).get("name", ""),
        feedthrough=tuple(notes.get("Feedthrough", {}).get("inputs", "").split()),
    )
