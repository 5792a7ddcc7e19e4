import zipfile
from pathlib import Path

import fmpy
import numpy as np
import pytest
from lxml import etree
from pytest import approx
from support import EXAMPLES, fmu, modelica_plant

from fmu_components import InputError, System, export, simulate
from fmu_components.conformance.hosts import execute, program, read_trace

SCHEMAS = Path(fmpy.__file__).parent / "ssp" / "schema"


def in_omsimulator(system, folder, times, names):
    export(system, folder / "system.ssp")
    output = execute([program("OMSimulator"), "--resultFile=result.csv", "system.ssp"], folder, {})
    assert "loop" not in output.lower() and "error:" not in output and "deprecated" not in output
    return read_trace(folder / "result.csv", times, {name: f"model.root.{name}" for name in names})


def test_the_export_is_valid_and_runs_the_same_when_read_back(tmp_path):
    source = EXAMPLES / "packets" / "system.toml"
    with zipfile.ZipFile(export(source, tmp_path / "system.ssp")) as archive:
        structure = etree.fromstring(archive.read("SystemStructure.ssd"))
    etree.XMLSchema(file=SCHEMAS / "SystemStructureDescription.xsd").assertValid(structure)
    for parameters in structure.iterfind(".//{*}ParameterSet"):
        etree.XMLSchema(file=SCHEMAS / "SystemStructureParameterValues.xsd").assertValid(parameters)
    again, ours = (simulate(each, output_interval=1).tolist() for each in (tmp_path / "system.ssp", source))
    assert np.array(again) == approx(np.array(ours), rel=1e-12)


def test_omsimulator_agrees_on_a_loop_with_a_modelica_plant(tmp_path):
    components = {
        "plant": {"fmu": modelica_plant(), "parameters": {"gain": 0.8}},
        "sensor": {"block": "DelayFixed", "parameters": {"history": "-1 3; 0 1", "interpolate": True}},
        "pipe": {"block": "PureDelay", "parameters": {"init": "SteadyState", "delayTime": 0.7}},
        "store": {"block": "DelayN", "parameters": {"init": "Free", "n": 2}},
    }
    connections = ["plant.x -> sensor.u", "sensor.y -> plant.measured", "plant.x -> pipe.inflow"]
    system = System(components, connections, stop_time=5, step_size=0.1, initial={"store.outflow": 4})
    ours, names = simulate(system, conserve=False), ["plant.x", "sensor.y", "pipe.outflow", "store.load"]
    assert in_omsimulator(system, tmp_path, ours["time"], names) == {
        name: approx(ours[name], abs=1e-9) for name in names
    }


@pytest.mark.parametrize("step", [0.013, 0.37, 2.5])
def test_omsimulator_loses_no_entity(step, tmp_path):
    components = {
        "source": {"fmu": fmu("EntitySource", interarrivalTime="exponential(2) if time < 9 else 1e9")},
        "queue": {"fmu": fmu("EntityQueue", capacity=3)},
        "delay": {"fmu": fmu("EntityDelay", delayTime="uniform(0, 1)", capacity=2)},
    }
    connections = ["source.departures -> queue.arrivals", "queue.credit -> source.departureLimit"]
    connections += ["queue.departures -> delay.arrivals", "delay.credit -> queue.departureLimit"]
    count = round((25 + 30 * step) / step)
    system = System(components, connections, stop_time=count * step, step_size=step)
    trace = in_omsimulator(system, tmp_path, [(count - 1) * step], ["source.departures", "delay.departures"])
    made = simulate(system)["source.departures"][-1]
    assert made > 10 and trace == {"source.departures": [made], "delay.departures": [made]}


@pytest.mark.parametrize("separate_files", [False, True])
def test_what_omsimulator_writes_is_read_back(separate_files, tmp_path):
    script = f"""
    oms_newModel("m") oms_addSystem("m.root", oms_system_wc)
    oms_addSubModel("m.root.p", "{modelica_plant()}") oms_addSubModel("m.root.d", "{fmu("PureDelay")}")
    {'oms_newResources("m.root:values.ssv")' * separate_files}
    oms_addConnection("m.root.p.x", "m.root.d.inflow") oms_addConnection("m.root.d.outflow", "m.root.p.measured")
    oms_setReal("m.root.d.delayTime", 0.5) oms_setReal("m.root.d.initialValue", 0.25) oms_setReal("m.root.p.gain", 2)
    oms_setBoolean("m.root.d.strict", false)
    oms_setStopTime("m", 2) oms_setFixedStepSize("m.root", 0.125) oms_setResultFile("m", "result.csv")
    oms_export("m", "m.ssp") oms_instantiate("m") oms_initialize("m") oms_simulate("m") oms_terminate("m") oms_delete("m")
    """
    (tmp_path / "make.lua").write_text(script)
    execute([program("OMSimulator"), "make.lua"], tmp_path)
    ours = simulate(tmp_path / "m.ssp")
    assert ours["time"] == approx(np.arange(17) / 8) and ours["d.load"][0] == 0.25
    assert read_trace(tmp_path / "result.csv", ours["time"], {"x": "m.root.p.x"})["x"] == approx(ours["p.x"], abs=1e-9)


def archive_with(body, folder):
    names = 'xmlns="http://ssp-standard.org/SSP1/SystemStructureDescription"'
    text = f'<SystemStructureDescription {names}><System name="top">{body}</System></SystemStructureDescription>'
    with zipfile.ZipFile(folder / "system.ssp", "w") as archive:
        archive.writestr("SystemStructure.ssd", text)
        archive.write(fmu("PureDelay"), "resources/a b.fmu")
    return folder / "system.ssp"


def test_nested_systems_and_mappings(tmp_path):
    body = """<ParameterBindings><ParameterBinding>
      <ParameterValues><Parameter name="stock"><Real value="6"/></Parameter></ParameterValues>
      <ParameterMapping><MappingEntry source="stock" target="a.initialValue"/></ParameterMapping>
    </ParameterBinding></ParameterBindings>
    <Elements><Component name="a" source="resources/a%20b.fmu"/>
      <System name="inner"><Connectors><Connector name="in" kind="input"/></Connectors>
        <Elements><Component name="b" source="resources/a%20b.fmu"/></Elements>
        <Connections><Connection startConnector="in" endElement="b" endConnector="inflow"/></Connections></System>
    </Elements>
    <Connections><Connection startElement="inner" startConnector="in" endElement="a" endConnector="outflow"/></Connections>"""
    assert simulate(archive_with(body, tmp_path), stop_time=3)["inner.b.cumulativeOutflow"][-1] == approx(6)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<Elements><Component name="a" source="../outside.fmu"/></Elements>', "has no file"),
        ('<Elements><Component name="a" source="table.csv"/></Elements>', "neither an FMU nor a system"),
        (
            '<Elements><Component name="a" source="a.fmu" implementation="ModelExchange"/></Elements>',
            "a demands ModelExchange",
        ),
        ("<Elements>", "not a valid system structure"),
    ],
)
def test_what_is_not_supported_is_refused(body, text, tmp_path):
    with pytest.raises(InputError, match=text):
        simulate(archive_with(body, tmp_path), stop_time=1)
