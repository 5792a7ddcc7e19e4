"""Writing a system as an SSP 1.0 archive."""

import logging
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...engine.ports import Port
from ...fmi.annotations import TOOL
from ...packaging.archives import write_file, zipped
from ..plan import Plan
from ..system import System
from ..system_file import load
from .flattening import as_fmus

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
    used = {*plan.sources, *plan.sources.values(), *plan.columns}
    for name, fmu in plan.members.fmus.items():
        attributes = {"type": "application/x-fmu-sharedlibrary", "implementation": "CoSimulation"}
        component = SubElement(elements, "ssd:Component", attributes, name=name, source=resources[fmu.path])
        _add_connectors(component, plan, name, used)
        _add_parameters(component, plan, name)
    if plan.sources:
        connections = SubElement(system, "ssd:Connections")
        for target, source in plan.sources.items():
            ends = zip(("startElement", "startConnector", "endElement", "endConnector"), (*source, *target))
            SubElement(connections, "ssd:Connection", dict(ends))
    annotations = SubElement(system, "ssd:Annotations")
    SubElement(
        _for_omsimulator(annotations), "oms:FixedStepMaster", description="oms-ma", stepSize=repr(plan.step_size)
    )
    settings = {key: getattr(plan.system, key) for key in ("master", "conserve", "tolerance", "output_interval")}
    ours = {key: str(value).lower() for key, value in settings.items() if value is not None}
    run = SubElement(SubElement(annotations, "ssc:Annotation", type=TOOL), "Run", ours)
    for name, port in zip(plan.names, plan.columns):
        SubElement(run, "Column", name=name, variable=str(port))
    times = {"startTime": repr(plan.start_time), "stopTime": repr(plan.stop_time)}
    results = _for_omsimulator(SubElement(SubElement(root, "ssd:DefaultExperiment", times), "ssd:Annotations"))
    results.attrib.update(resultFile="model_res.mat", loggingInterval="0", bufferSize="10")
    return root


def _for_omsimulator(annotations: Element) -> Element:
    note = SubElement(annotations, "ssc:Annotation", type="org.openmodelica")
    return _nested(note, "oms:Annotations", "oms:SimulationInformation")


def _add_connectors(component: Element, plan: Plan, name: str, used: set[Port]) -> None:
    """One for each variable that is connected, recorded or given a value."""
    variables = [
        v for v in plan.models[name].variables.values() if Port(name, v.name) in used or v.name in plan.values[name]
    ]
    if variables := [v for v in variables if v.causality in ("input", "output", "parameter")]:
        connectors = SubElement(component, "ssd:Connectors")
        for variable in variables:
            connector = SubElement(connectors, "ssd:Connector", name=variable.name, kind=variable.causality)
            SubElement(connector, f"ssc:{variable.type}")


def _add_parameters(component: Element, plan: Plan, name: str) -> None:
    if not plan.values[name]:
        return
    holder = _nested(component, "ssd:ParameterBindings", "ssd:ParameterBinding", "ssd:ParameterValues")
    parameters = SubElement(SubElement(holder, "ssv:ParameterSet", version="1.0", name="parameters"), "ssv:Parameters")
    for variable, value in plan.values[name].items():
        fmi_kind = plan.variable(Port(name, variable)).type
        if fmi_kind == "String":
            log.warning("OMSimulator will not bind the String %s. Build it into the FMU", Port(name, variable))
        text = str(value).lower() if fmi_kind == "Boolean" else str(value)
        SubElement(SubElement(parameters, "ssv:Parameter", name=variable), f"ssv:{fmi_kind}", value=text)
