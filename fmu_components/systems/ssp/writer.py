"""Writing a system as an SSP 1.0 archive."""

import logging
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...core.units import Linear
from ...core.variables import Choices
from ...engine.ports import Port
from ...fmi.annotations import TOOL
from ...packaging.archives import write_file, zipped
from ..plan import Plan
from ..system import System
from ..system_file import load
from .flattening import as_fmus
from .transformations import Lookup

log = logging.getLogger("fmu_components")

_NAMESPACES = {
    "xmlns:ssc": "http://ssp-standard.org/SSP1/SystemStructureCommon",
    "xmlns:ssd": "http://ssp-standard.org/SSP1/SystemStructureDescription",
    "xmlns:ssv": "http://ssp-standard.org/SSP1/SystemStructureParameterValues",
    "xmlns:oms": "https://raw.githubusercontent.com/OpenModelica/OMSimulator/master/schema/oms.xsd",
}


def export(system: System | str | Path, output: str | Path) -> Path:
    """Write the system with its FMUs and parameters. Conditions in `initial` go in as the values that solve them."""
    with Plan(load(system)) as whole:
        if whole.system.initial or not whole.step_size:
            for port, value in whole.start().solved.items():
                whole.values[port.component][port.variable] = value
        flat = as_fmus(whole)
    with Plan(flat) as plan:
        paths = dict.fromkeys(fmu.path for fmu in plan.members.fmus.values())
        resources = {path: f"resources/{number:04}.fmu" for number, path in enumerate(paths, 1)}
        files = {name: path.read_bytes() for path, name in resources.items()}
        root = _structure(plan, resources)
    indent(root)
    files["SystemStructure.ssd"] = tostring(root, encoding="UTF-8", xml_declaration=True)
    write_file(Path(output), zipped(files))
    return Path(output)


def _nested(parent: Element, *tags: str) -> Element:
    for tag in tags:
        parent = SubElement(parent, tag)
    return parent


def _structure(plan: Plan, resources: dict[Path, str]) -> Element:
    root = Element("ssd:SystemStructureDescription", _NAMESPACES, version="1.0", name="model", generationTool=TOOL)
    system = SubElement(root, "ssd:System", name="root")
    elements = SubElement(system, "ssd:Elements")
    used = {*chain(*plan.sources.items(), *plan.sources.at_start.items()), *plan.columns}
    for name, fmu in plan.members.fmus.items():
        attributes = {"type": "application/x-fmu-sharedlibrary", "implementation": "CoSimulation"}
        component = SubElement(elements, "ssd:Component", attributes, name=name, source=resources[fmu.path])
        _add_connectors(component, plan, name, used)
        _add_parameters(component, plan, name)
    if wires := {**plan.sources, **plan.sources.at_start}:
        connections = SubElement(system, "ssd:Connections")
        for target, source in wires.items():
            ends = zip(("startElement", "startConnector", "endElement", "endConnector"), (*source, *target))
            _add_conversion(SubElement(connections, "ssd:Connection", dict(ends)), plan, target)
    annotations = SubElement(system, "ssd:Annotations")
    SubElement(
        _for_omsimulator(annotations), "oms:FixedStepMaster", description="oms-ma", stepSize=repr(plan.step_size)
    )
    settings = {key: getattr(plan.system, key) for key in ("master", "conserve", "tolerance", "output_interval")}
    settings["midpoint"] = plan.midpoint or None
    ours = {key: str(value).lower() for key, value in settings.items() if value is not None}
    ours.update({"time_unit": plan.system.time_unit} if plan.system.time_unit else {})
    run = SubElement(SubElement(annotations, "ssc:Annotation", type=TOOL), "Run", ours)
    for name, port in zip(plan.names, plan.columns):
        SubElement(run, "Column", name=name, variable=str(port))
    _add_enumerations(root, plan)
    times = {"startTime": repr(plan.start_time), "stopTime": repr(plan.stop_time)}
    results = _for_omsimulator(SubElement(SubElement(root, "ssd:DefaultExperiment", times), "ssd:Annotations"))
    results.attrib.update(resultFile="model_res.mat", loggingInterval="0", bufferSize="10")
    return root


def _for_omsimulator(annotations: Element) -> Element:
    note = SubElement(annotations, "ssc:Annotation", type="org.openmodelica")
    return _nested(note, "oms:Annotations", "oms:SimulationInformation")


def _add_conversion(connection: Element, plan: Plan, target: Port) -> None:
    """Spelt out, so that a tool which knows no units gets it right too."""
    if (conversion := plan.sources.conversions.get(target)) is None:
        return
    connection.set("suppressUnitConversion", "true")
    if isinstance(conversion, Linear):
        SubElement(
            connection, "ssc:LinearTransformation", factor=repr(conversion.factor), offset=repr(conversion.offset)
        )
    elif isinstance(conversion, Lookup):
        mapping = SubElement(connection, f"ssc:{plan.variable(target).type}MappingTransformation")
        for old, new in conversion.pairs.items():
            SubElement(mapping, "ssc:MapEntry", source=str(old).lower(), target=str(new).lower())


def _enumeration_names(plan: Plan) -> dict[str, Choices]:
    """Two FMUs may mean different things by one name."""
    names: dict[str, Choices] = {}
    for choices in (v.choices for model in plan.models.values() for v in model.variables.values() if v.choices):
        if choices not in names.values():
            names[choices.name if choices.name not in names else f"{choices.name}_{len(names)}"] = choices
    return names


def _add_enumerations(root: Element, plan: Plan) -> None:
    used = {each.get("name") for each in root.iter("ssc:Enumeration")}
    if names := {name: choices for name, choices in _enumeration_names(plan).items() if name in used}:
        enumerations = SubElement(root, "ssd:Enumerations")
        for name, choices in names.items():
            enumeration = SubElement(enumerations, "ssc:Enumeration", name=name)
            for item, number in choices.numbers.items():
                SubElement(enumeration, "ssc:Item", name=item, value=str(number))


def _add_connectors(component: Element, plan: Plan, name: str, used: set[Port]) -> None:
    """One for each variable that is connected, recorded or given a value."""
    variables = [
        v for v in plan.models[name].variables.values() if Port(name, v.name) in used or v.name in plan.values[name]
    ]
    if variables := [v for v in variables if v.causality in ("input", "output", "parameter")]:
        connectors = SubElement(component, "ssd:Connectors")
        for variable in variables:
            connector = SubElement(connectors, "ssd:Connector", name=variable.name, kind=variable.causality)
            if variable.choices:
                known = next(key for key, choices in _enumeration_names(plan).items() if choices == variable.choices)
                SubElement(connector, "ssc:Enumeration", name=known)
            else:
                SubElement(connector, f"ssc:{variable.type}")


def _add_parameters(component: Element, plan: Plan, name: str) -> None:
    if not plan.values[name]:
        return
    holder = _nested(component, "ssd:ParameterBindings", "ssd:ParameterBinding", "ssd:ParameterValues")
    parameters = SubElement(SubElement(holder, "ssv:ParameterSet", version="1.0", name="parameters"), "ssv:Parameters")
    for key, value in plan.values[name].items():
        variable = plan.variable(Port(name, key))
        kind, text = variable.type, str(value).lower() if variable.type == "Boolean" else str(value)
        if variable.choices:
            kind, text = (
                "Enumeration",
                {number: item for item, number in variable.choices.numbers.items()}.get(int(value), text),
            )
        if kind in ("String", "Enumeration"):
            log.warning("OMSimulator will not bind the %s %s. Build it into the FMU", kind, Port(name, key))
        SubElement(SubElement(parameters, "ssv:Parameter", name=key), f"ssv:{kind}", value=text)
