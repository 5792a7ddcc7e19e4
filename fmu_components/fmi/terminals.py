"""FMI 3's terminals, which group the wires of a link so that a host can connect them in one go."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement

from .references import Referenced

_ENTITIES, _MATERIAL = "_fmuComponents_entities", "_fmuComponents_material"

_TERMINALS = {
    "entrance": (_ENTITIES, "Entities arrive.", {"count": "arrivals", "records": "entitiesIn", "credit": "credit"}),
    "exit": (
        _ENTITIES,
        "Entities leave.",
        {"count": "departures", "records": "entitiesOut", "credit": "departureLimit"},
    ),
    "inlet": (_MATERIAL, "Material enters.", {"rate": "inflow"}),
    "outlet": (_MATERIAL, "Material leaves.", {"rate": "outflow"}),
    "splitOutlet": (_MATERIAL, "The same material leaves, divided.", {"rate": "splitOutflow"}),
}
"""The kind and description of each, and the variable for each member. They are those that `=>` links."""

_INPUTS = ("arrivals", "entitiesIn", "departureLimit", "inflow")
_FLOWS = {"inflow": "inflow", "outflow": "outflow", "splitOutflow": "outflow"}


def terminals_and_icons(references: Iterable[Referenced]) -> Element:
    """The terminalsAndIcons.xml of an FMU.

    The FMU has a terminal if it has the variable for its first member. Other members that it lacks are left out.
    """
    wires = {
        each.name
        for each in references
        if each.elements[0].causality == ("input" if each.name in _INPUTS else "output")
    }
    root, terminals = Element("fmiTerminalsAndIcons", fmiVersion="3.0"), Element("Terminals")
    SubElement(SubElement(root, "GraphicalRepresentation"), "Icon", x1="-100", y1="-100", x2="100", y2="100")
    for name, (kind, description, members) in _TERMINALS.items():
        if next(iter(members.values())) in wires:
            facts = {"name": name, "matchingRule": "bus", "terminalKind": kind, "description": description}
            terminal = SubElement(terminals, "Terminal", facts)
            for member, wire in members.items():
                if wire in wires:
                    facts = {"variableName": wire, "memberName": member, "variableKind": _FLOWS.get(wire, "signal")}
                    SubElement(terminal, "TerminalMemberVariable", facts)
    root.extend([terminals] if len(terminals) else [])
    return root
