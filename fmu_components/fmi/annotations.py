"""Our declarations in a model description. Any FMU may carry them.

An array has one annotation for all its elements. In it, `[i]` stands for an element's first index and `[*]` for all its
indices. An element that differs from that pattern has an `Element` of its own.
"""

from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from ..core.arrays import split_index
from ..core.variables import Coupling, Flow, Variable

TOOL = "fmu-components"
"""The name on our annotations."""

Notes = dict[str, dict[str, str]]


def _notes(variable: Variable) -> Notes:
    notes = {
        "Flow": variable.flow._asdict() if variable.flow else {},
        "Coupling": variable.coupling._asdict(),
        "Unless": {"parameter": variable.unless},
        "Role": {"name": variable.role},
        "Feedthrough": {"inputs": " ".join(variable.feedthrough)},
    }
    given = {tag: {key: text for key, text in note.items() if text} for tag, note in notes.items()}
    return {tag: note for tag, note in given.items() if note}


def _elements(notes: Notes) -> list[Element]:
    return [Element(tag, note) for tag, note in notes.items()]


def _replaced(notes: Notes, replacements: Sequence[tuple[str, str]]) -> Notes:
    (first, by), (second, then_by) = replacements
    return {
        tag: {key: text.replace(first, by).replace(second, then_by) for key, text in note.items()}
        for tag, note in notes.items()
    }


def _placeholders(name: str) -> list[tuple[str, str]]:
    index = split_index(name)[1]
    return [("[i]", f"[{index.partition(',')[0]}]"), ("[*]", f"[{index}]")]


def annotations(variable: Variable) -> list[Element]:
    """The elements for those of a variable's declarations that FMI has no words for."""
    return _elements(_notes(variable))


def array_annotations(elements: Sequence[Variable]) -> list[Element]:
    """The annotations of an array: one pattern for all its elements, and an `Element` for each that differs."""
    pattern = _replaced(_notes(elements[-1]), [(index, mark) for mark, index in _placeholders(elements[-1].name)])
    found, declared = _elements(pattern), _declarer(pattern)
    for variable in elements:
        if declared(variable) != variable:
            found.append(own := Element("Element", name=variable.name))
            own.extend(annotations(variable))
    return found


def _declarer(pattern: Notes) -> Callable[[Variable], Variable]:
    """A function that gives an element of an array the declarations in a pattern."""
    if "[" in str(pattern):
        return lambda variable: variable._replace(**_fields(_replaced(pattern, _placeholders(variable.name))))
    fields = _fields(pattern)
    return lambda variable: variable._replace(**fields)


def _fields(notes: Notes) -> dict[str, Any]:
    flow, coupling = notes.get("Flow"), notes.get("Coupling", {})
    return {
        "flow": None if flow is None else Flow._make([flow.get(key, "") for key in Flow._fields]),
        "coupling": Coupling._make([coupling.get(key, "") for key in Coupling._fields]),
        "unless": notes.get("Unless", {}).get("parameter", ""),
        "role": notes.get("Role", {}).get("name", ""),
        "feedthrough": tuple(notes.get("Feedthrough", {}).get("inputs", "").split()),
    }


def annotated(variables: Sequence[Variable], element: Element) -> list[Variable]:
    """A variable, or the elements of an array, with what the annotations of its element say, in FMI 2 or 3."""
    ours = [note for tool in element.iterfind("Annotations/*") if TOOL in tool.attrib.values() for note in tool]
    if not ours:
        return list(variables)
    own = {note.get("name"): _read([note]) for note in ours if note.tag == "Element"}
    shared = _read([note for note in ours if note.tag != "Element"])
    if element.find("Dimension") is None:
        return [variable._replace(**_fields(shared)) for variable in variables]
    declared = _declarer(shared)
    return [v._replace(**_fields(own[v.name])) if v.name in own else declared(v) for v in variables]


def _read(notes: Sequence[Element]) -> Notes:
    return {inner.tag: inner.attrib for note in notes for inner in note.iter()}
