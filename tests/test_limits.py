"""Each limit in docs/limits.md. Where a broken guard would take memory or time, the case runs with both capped."""

import re
import resource
import struct
import zipfile
from importlib import import_module

import numpy as np
import openpyxl
import pytest
from fmpy import instantiate_fmu
from fmpy.fmi1 import FMICallException
from probes import probe
from support import ROOT, block, command, fmu, network
from test_ssp_rules import description, system

from fmu_components import InputError, SimulationError, System, build, load, simulate
from fmu_components.conformance.driver import unpacked
from fmu_components.systems.fmus.instance import Instance

LIMITS = {
    "an input table": "systems.formats.MAX_TABLE_BYTES",
    "cells of an": "systems.workbooks.MAX_SHEET_CELLS",
    "the name of a unit": "systems.units.MAX_UNIT_LENGTH",
    "a system file": "systems.system_file.MAX_SYSTEM_FILE_BYTES",
    "components in": "systems.system.MAX_COMPONENTS",
    "an FMU, an SSP": "packaging.archives.MAX_UNPACKED_BYTES",
    "files in an FMU": "packaging.archives.MAX_ENTRIES",
    "an FMU's model description": "systems.fmus.description.MAX_DESCRIPTION_BYTES",
    "elements of an FMI 3": "systems.fmus.description.MAX_ELEMENTS",
    "elements of an SSP": "systems.ssp.structure.MAX_ELEMENTS",
    "depth of the systems": "systems.ssp.structure.MAX_DEPTH",
    "archives within": "systems.ssp.archive.MAX_ARCHIVES",
    "a package": "packaging.bundle.MAX_PLUGIN_BYTES",
    "the order": "kernels.relaxation.MAX_ORDER",
    "exits of": "blocks.entity_select.MAX_EXITS",
    "lanes, by": "slave.lane_values.MAX_WIDTH",
    "a block's lanes": "slave.lanes.MAX_VARIABLES",
    "a table's lanes": "systems.long_table.MAX_CELLS",
    "characters in": "kernels.expression.MAX_LENGTH",
    "depth of nesting": "kernels.expression.MAX_DEPTH",
    "attributes of": "blocks.parts.records.MAX_ATTRIBUTES",
    "`arrivals`": "core.variables.MAX_INTEGER",
    "regular steps": "engine.simulation.MAX_STEPS",
    "runs in": "systems.sweeps.MAX_RUNS",
    "entities that arrive": "kernels.entities.calendar.MAX_ENTITIES_PER_STEP",
    "sampling periods": "blocks.parts.sampling.MAX_SAMPLES_PER_STEP",
    "samples that": "fmi.stepped.MAX_SAMPLES",
    "draws for": "kernels.distributions.MAX_TRIES",
    "steps that hand": "engine.events.MAX_SETTLING_STEPS",
    "rounds of": "engine.calendar.MAX_ROUNDS",
    "iterations of": "systems.fmus.event_mode.MAX_ITERATIONS",
    "early returns": "systems.fmus.stepping._MAX_STALLS",
    "halvings": "systems.fmus.stepping.MAX_HALVINGS",
}
"""How each row begins, and its constant."""


def test_the_manual_has_the_figures_of_the_code():
    rows = re.findall(r"^\| (.*) \| ([\d,]+) ?(\w*) \|$", (ROOT / "docs" / "limits.md").read_text(), re.MULTILINE)
    stated = {
        what: int(number.replace(",", "")) * {"MB": 10**6, "GB": 10**9}.get(unit, 1) for what, number, unit in rows
    }
    for beginning, constant in LIMITS.items():
        module, _, name = f"fmu_components.{constant}".rpartition(".")
        assert stated.pop(next(what for what in stated if what.startswith(beginning))) == getattr(
            import_module(module), name
        )
    assert list(stated.values()) == [99, 1000]  # title rows and nOutflows, which are tested as they are


@pytest.fixture
def lower(monkeypatch):
    """For a limit that would take long to reach."""
    return lambda row, value: monkeypatch.setattr(f"fmu_components.{LIMITS[row]}", value)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)


def refused(folder, *arguments):
    done = command(*arguments, folder=folder, preexec_fn=capped)
    assert done.returncode in (1, 2) and "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("run EntityService --set arrivals=2000000000", "at most 10000000 can arrive in one step"),
        ("run EntitySource --set interarrivalTime=0", "over 10000000 entities would arrive"),
        ("run PureDelay --set samplingPeriod=1e-12", "over 1000000 samples"),
        ("run PureDelay --step-size 1e-12", "too short for a run"),
        ("sweep PureDelay --seeds 1000000000", "Use from 1 to 1000000"),
        ("sweep PureDelay --vary delayTime=0:1e9:1e-9", "at most 1000000 values"),
    ],
    ids=lambda text: text[:50],
)
def test_limits(arguments, text, tmp_path):
    assert text in refused(tmp_path, *arguments.split())


@pytest.mark.parametrize("name", ["big.csv", "big.toml"])
def test_huge_files(name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(3_000_000_000)
    assert "larger than the limit" in refused(tmp_path, "run", *(["PureDelay", "--input"] * name.endswith("csv")), name)


@pytest.mark.parametrize("name", ["bomb.fmu", "bomb.ssp"])
def test_an_archive_that_unpacks_to_too_much(name, tmp_path):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        for member in "abc":
            archive.writestr(member, "1234567")
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data.replace(struct.pack("<II", 7, 7), struct.pack("<II", 7, 2_000_000_000)))
    assert "unpacks to over 4000000000 bytes" in refused(tmp_path, "run", name)


@pytest.mark.parametrize("member", ["../out", "{}/out", "a/../../out", "..\\out", "C:\\out"])
def test_an_archive_cannot_write_outside_its_folder(member, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "bad.fmu", "w") as archive:
        archive.writestr(member.format(tmp_path), "")
    with pytest.raises(InputError, match="would write outside its folder"):
        simulate(tmp_path / "bad.fmu")


def test_a_stray_cell_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["time", "inflow"], [0, 1], [2, 1]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "in.xlsx")
    assert simulate("PureDelay", input=tmp_path / "in.xlsx")["time"][-1] == 2
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "in.xlsx")
    assert "a sheet reaches to XFD1048576" in refused(tmp_path, "run", "PureDelay", "--input", "in.xlsx")


def test_a_stray_cell_in_an_ods(tmp_path):
    def row(*cells, repeated=1):
        return f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(cells)}</table:table-row>'

    def save(*rows):
        with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr("content.xml", f'<table:table table:name="S">{"".join(rows)}</table:table>')

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    empty = '<table:table-cell table:number-columns-repeated="1000"/>'
    rows = [row(text("time"), text("inflow")), row(number(0), number(1)), row(number(2), number(3))]
    save(*rows, row(empty, repeated=90_000))
    assert simulate("Stock", input=tmp_path / "in.ods")["load"][-1] == pytest.approx(2)
    save(*rows, row(empty, repeated=90_000), row(empty, number(1)))
    assert "a sheet reaches to ALM90004" in refused(tmp_path, "run", "Stock", "--input", "in.ods")


@pytest.mark.parametrize(
    ("name", "values", "text"),
    [
        ("DelayN", {"n": 5001}, "use at most 5000"),
        ("PureDelay", {"nOutflows": 1001}, "use at most 1000"),
        ("EntitySelect", {"nExits": 1001}, "use at most 1000"),
        ("Stock", {"width": 50_001}, "use at most 50000"),
        ("PureDelay", {"width": 50_000, "nOutflows": 1000}, "variables in each lane, use at most"),
        ("EntityDelay", {"delayTime": "1+" * 1000 + "1"}, "at most 2000 characters"),
        ("Formula", {"expression": "-" * 92 + "u"}, "nested more than 90 deep"),
        ("EntityQueue", {"arrivals": 2**31}, "2147483647"),
        (
            "EntityQueue",
            {"arrivals": 1, "entitiesIn": '[{"number":1,' + ",".join(f'"a{n}":1' for n in range(101)) + "}]"},
            "more than 100 attributes",
        ),
        ("EntitySource", {"interarrivalTime": "truncated(uniform(0, 1), 2, 3)"}, "in 100000 draws"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_blocks(name, values, text):
    with pytest.raises((InputError, SimulationError), match=text):
        simulate(name, values, stop_time=1)


def test_tables(tmp_path, lower):
    def run(titles=0, unit="km/h"):
        (tmp_path / "in.csv").write_text("Title\n" * titles + f"time [s],velocity [{unit}]\n0,36\n1,36\n")
        return simulate("PlugFlow", input=tmp_path / "in.csv", step_size=1)["velocity"][0]

    assert run(99, "km/h" + "*m/m" * 14) == pytest.approx(10)
    with pytest.raises(InputError, match="no header row found in the first 100 rows"):
        run(100)
    with pytest.raises(InputError, match="is not defined"):
        run(unit="km/h" + "*m/m" * 15)
    for count, text in ((50_001, "there can be 50,000 lanes"), (11, "over 100 values")):
        lower("a table's lanes", 100)
        with pytest.raises(InputError, match=text):
            simulate("Stock", input=dict.fromkeys(["time", "Art", "inflow"], np.arange(count)), lanes="Art")


def test_components():
    with pytest.raises(InputError, match="give at most 10000"):
        System({f"s{number}": block("Stock") for number in range(10_001)})


def test_fmus(tmp_path, lower):
    with pytest.raises(InputError, match="the limit is 1000000"):
        simulate(probe(3), {"lanes": 1_000_001})
    lower("files in an FMU", 2)
    with pytest.raises(InputError, match="or 2 files"):
        simulate(probe())
    lower("an FMU's model description", 100)
    (tmp_path / "a.fmu").write_bytes(probe().read_bytes())
    (tmp_path / "a.ssd").write_text(description(system("top", ['<Component name="a" source="a.fmu"/>'])))
    with pytest.raises(InputError, match="larger than 100 bytes"):
        load(tmp_path / "a.ssd")


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (None, "nested more than 50 deep"),
        ("elements of an SSP", "more than 3 elements"),
        ("archives within", "3 archives"),
    ],
)
def test_ssps(row, text, tmp_path, lower):
    if row:
        lower(row, 3)
    inner = b""
    for _ in range(52):
        with zipfile.ZipFile(path := tmp_path / "a.ssp", "w") as archive:
            archive.writestr("SystemStructure.ssd", description(system("s", ['<Component name="a" source="a.ssp"/>'])))
            archive.writestr("a.ssp", inner)
        inner = path.read_bytes()
    with pytest.raises(InputError, match=text):
        load(path)


def test_what_goes_into_a_plugin(tmp_path):
    with (tmp_path / "data").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(InputError, match="too large to go into an FMU"):
        build(ROOT / "tests" / "blocks" / "gate.py", tmp_path, include=[tmp_path / "data"])


def test_samples_that_a_solver_skips():
    messages = []
    model = unpacked(fmu("PureDelay", samplingPeriod=1e-6))
    host = instantiate_fmu(
        str(model.folder), model.description, "ModelExchange", logger=lambda *m: messages.append(m[4])
    )
    host.setupExperiment()
    host.enterInitializationMode()
    host.exitInitializationMode()
    host.newDiscreteStates()
    host.enterContinuousTimeMode()
    with pytest.raises(FMICallException):
        host.setTime(1.1)
        host.enterEventMode()
        host.newDiscreteStates()
    host.freeInstance()
    assert b"too short for time 1.1" in messages[-1]


def test_a_loop_of_totals_with_no_delay(tmp_path, lower):
    lower("steps that hand", 100)
    (tmp_path / "echo.py").write_text(
        "from fmu_components.slave import *\nclass Echo(Block):\n"
        "    departureLimit, departures, timeOfNextEvent = Input(0, ''), Output(0, ''), Output(1e60, '')\n"
        "    def step(self, dt): self.departures = self.departureLimit + 1\n"
    )
    with pytest.raises(SimulationError, match="Is there a loop with no delay"):
        simulate(network("s.departures -> s.departureLimit", s=block(str(tmp_path / "echo.py"))), stop_time=1)


def test_a_loop_of_entities_with_no_delay(lower):
    lower("rounds of", 100)
    parts = {"k": block("EntitySink"), "f": block("Formula", expression="n + 1")}
    with pytest.raises(SimulationError, match="Is there a loop with no delay"):
        simulate(network("k.count -> f.n", "f.y -> k.arrivals", **parts), stop_time=1)


def test_an_fmu_whose_event_never_settles(monkeypatch):
    call, restless = Instance.call, (True, False, False, False, False, 0.0)
    monkeypatch.setattr(
        Instance,
        "call",
        lambda self, name, *a, **k: restless if name == "updateDiscreteStates" else call(self, name, *a, **k),
    )
    with pytest.raises(SimulationError, match="has not settled after 10000 iterations"):
        simulate(probe(3, 'canHandleVariableCommunicationStepSize="true" hasEventMode="true"'), stop_time=1)


def test_an_fmu_that_gets_no_further(monkeypatch):
    monkeypatch.setattr("fmu_components.systems.fmus.stepping.Stepping._take", lambda *_: None)
    with pytest.raises(SimulationError, match="without getting any further"):
        simulate(probe(3, 'canHandleVariableCommunicationStepSize="true" hasEventMode="true"'), stop_time=1)


def test_an_fmu_that_discards_every_step():
    rolls_back = probe(2, 'canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true"')
    with pytest.raises(SimulationError, match="could not complete the step"):
        simulate(rolls_back, {"mostStep": 2**-21}, stop_time=1, step_size=1)
