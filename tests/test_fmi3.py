"""FMI 3: descriptions, arrays, events and terminals. The conformance suite compares every block with its FMI 2 build."""

import ctypes
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu
from lxml import etree
from support import EXAMPLES, ROOT, TANK, command, fmu, refusal
from versions import LANDING, PULSE, fmu3

from fmu_components import InputError, System, build, load, simulate
from fmu_components.conformance.driver import Driver, unpacked

BLOCKS = ROOT / "tests" / "blocks"
IN_FMPY = {"use_event_mode": True, "early_return_allowed": True}
WIDE = {"width": 3, "nOutflows": 2}
LINE = System(
    {
        "desk": {"block": "EntityService", "parameters": {"delayTime": 0.7}},
        "belt": {"block": "EntityDelay", "parameters": {"delayTime": 0.25}},
    },
    ["desk => belt"],
    ports={"arrivals": "desk.arrivals", "departures": "belt.departures"},
)

ODD_SLAVE = """from pythonfmu import *
class Odd(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.held, self.stop = {}, 99.0
        for kind, names, start in (
            (Real, "A[2,1] A[1,1] A[1,2] A[2,2] A[2,3] A[1,3] zero[0] zero[1] gap[1] gap[3] mixed[1] time", 0.5),
            (Integer, "mixed[2] n[1] n[2]", 1), (Boolean, "on[1] on[2]", True), (String, "word[1] word[2]", "a <b>"),
        ):
            for name in names.split():
                self.held[name] = start
                self.register_variable(kind(name, causality=Fmi2Causality.input, getter=lambda name=name: self.held[name],
                    setter=lambda value, name=name: self.held.update({name: value})), nested=False)
        self.register_variable(Real("corner", causality=Fmi2Causality.output, getter=lambda: self.held["A[2,1]"]))
        self.register_variable(Real("stop", causality=Fmi2Causality.parameter))
    def do_step(self, time, size): return time < self.stop
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    (path := tmp_path_factory.mktemp("odd") / "odd.py").write_text(ODD_SLAVE)
    return path


def rows(result, name):
    return [(round(time, 9), value) for time, value in zip(result["time"].tolist(), result[name].tolist())]


# Descriptions.


def test_descriptions_and_terminals_pass_the_official_schemas(odd):
    schemas = Path(fmpy.__file__).parent / "schema" / "fmi3"
    files = {"modelDescription.xml": "ModelDescription", "terminalsAndIcons/terminalsAndIcons.xml": "TerminalsAndIcons"}
    built = [fmu3(block) for block in ("PureDelay", "EntityService", TANK, BLOCKS / "works.toml", odd)]
    for path in (*built, fmu3("PureDelay", **WIDE), fmu3("EntitySelect", nExits=3), fmu3(BLOCKS / "heater.py")):
        assert validate_fmu(str(path)) == [] and path.stat().st_size < 1_000_000
        for file, schema in files.items():
            etree.XMLSchema(file=schemas / f"fmi3{schema}.xsd").assertValid(etree.parse(unpacked(path).folder / file))
    assert unpacked(fmu3(BLOCKS / "heater.py")).details["power"].unit == "W"
    assert fmu(BLOCKS / "works.toml").stat().st_size < 1_100_000  # it holds the engine too


def test_the_command_builds_the_same_bytes(tmp_path):
    assert command("build", "PureDelay", "--fmi", "3", folder=tmp_path).returncode == 0
    assert (tmp_path / "PureDelay.fmu").read_bytes() == fmu3("PureDelay").read_bytes()
    with pytest.raises(InputError, match="fmi = 1: use 2 or 3"):
        build("PureDelay", tmp_path, fmi=1)


def test_a_start_value_stays_text(tmp_path):
    (tmp_path / "note.py").write_text(
        "from fmu_components.slave import *\nclass Note(Block):\n    x = Parameter('', '')"
    )
    with Driver(path := build(tmp_path / "note.py", tmp_path, values={"x": '"<&\\'}, fmi=3)) as block:
        assert block["x"] == unpacked(path).model.variables["x"].start == '"<&\\'
    with pytest.raises(InputError, match="cannot hold a control character"):
        build(tmp_path / "note.py", tmp_path, values={"x": "a\x01"}, fmi=3)


@pytest.mark.parametrize(("block", "values"), [("PureDelay", WIDE), ("PureDelay", {"nOutflows": 2})])
def test_each_element_declares_what_it_does_in_fmi2(block, values):
    two, three = (unpacked(built(block, **values)).model.variables for built in (fmu, fmu3))
    assert two.keys() ^ three.keys() == {"modelicaChoices", "time", "eventIndicator"}
    for name in two.keys() & three.keys():
        assert three[name]._replace(limits=None, description="") == two[name]._replace(description="")


def test_elements_may_declare_different_things(tmp_path):
    (tmp_path / "pair.py").write_text(
        "from fmu_components.slave import *\nclass Pair(Block):\n"
        "    a, b = Input(0.0, '', name='u[1]', min=1), Input(3.0, '', name='u[2]', min=-1, unless='off')\n"
        "    off = Parameter(False, '')\n"
    )
    with Driver(build(tmp_path / "pair.py", tmp_path, values={"u[1]": 2}, fmi=3)).initialize() as block:
        assert [(v.start, v.min, v.unless) for v in map(block.model.variable, ("u[1]", "u[2]"))] == [
            (2, -1, ""),
            (3, -1, "off"),
        ]
        with refusal(block, "u[1] = 0.0: use at least 1"):
            block.set({"u": [0, 0]})


# Arrays.


def test_which_variables_become_arrays(odd):
    shapes = {name: v.shape for name, v in unpacked(fmu3(odd)).details.items() if v.causality != "local"}
    scalars = ["zero[0]", "zero[1]", "gap[1]", "gap[3]", "mixed[1]", "mixed[2]", "time", "_time", "corner", "stop"]
    arrays = {"A": (2, 3), "n": (2,), "on": (2,), "word": (2,)}
    assert shapes == {**arrays, **dict.fromkeys([*scalars, "communicationStep"], ())}
    with Driver(fmu3(odd)).initialize(7.0) as block:
        assert block["word"] == ["a <b>"] * 2
        values = {"A": [1, 2, 3, 4, 5, 6], "n": [-7, 8], "on": [False, True], "word": ["é", ""]}
        block.step(1, values)
        assert {name: block[name] for name in values} == values and (block["corner"], block["_time"]) == (4, 8)


def test_bad_calls_are_refused_by_name():
    with Driver(fmu3("PureDelay", **WIDE)).initialize() as block:
        at, state = {name: [v.valueReference] for name, v in block.unpacked.details.items()}, block.save()
        for message, call in {
            "nValues = 2 for inflow: use 3": lambda: block.fmu.setFloat64(at["inflow"], [1, 2]),
            "nValues = 7 for weights: use 6": lambda: block.fmu.getFloat64(at["weights"], 7),
            "inflow[2] = nan: use a finite number": lambda: block.set({"inflow": [1, np.nan, 3]}),
            "no Integer variable has the value reference": lambda: block.fmu.getInt32(at["init"]),
            "delayTimeChanges[3] = 4: use 1 (Auto)": lambda: block.set({"delayTimeChanges": [1, 2, 4]}),
            "the FMU has no Float32 variables": lambda: block.fmu.getFloat32(at["load"]),
            "time = 1.0: it cannot be set": lambda: block.set({"time": 1.0}),
            "not part of Co-Simulation without Event Mode": block.fmu.enterEventMode,
            "fmi3EnterConfigurationMode is not supported": block.fmu.enterConfigurationMode,
        }.items():
            with refusal(block, message):
                call()
            block.restore(state)


def test_a_state_is_freed_as_fmusim_does_it():
    with Driver(fmu3("PureDelay")) as block:
        state = block.fmu.getFMUState()
        assert block.fmu.dll["fmi3FreeFMUState"](ctypes.c_void_p(block.fmu.component), state) == 0
        with refusal(block, "has been freed"):
            block.fmu.setFMUState(state)


def test_the_other_versions_functions_are_refused():
    model, messages = unpacked(fmu("PureDelay")), []
    library = ctypes.CDLL(model.folder / "binaries" / "linux64" / "PureDelay.so")
    logger = fmpy.fmi3.fmi3LogMessageCallback(lambda *parts: messages.append(parts[3]))
    assert not library.fmi3InstantiateModelExchange(b"#1", model.description.guid.encode(), None, 0, 0, None, logger)
    assert messages == [b"##1: this FMU is for FMI 2. Build it with --fmi 3"]


@pytest.mark.parametrize("options", [IN_FMPY, {"fmi_type": "ModelExchange"}])
def test_lanes_in_fmpy(options):
    delays, rates, shares = np.array([1.01, 2.5, 0.3]), np.array([1.0, 2.0, 4.0]), np.array([[1, 3], [1, 1], [0, 1]])
    start = {"delayTime": delays.tolist(), "inflow": rates.tolist(), "weights": shares.ravel().tolist()}
    result = fmpy.simulate_fmu(fmu3("PureDelay", **WIDE), stop_time=3, output_interval=1, start_values=start, **options)
    assert result["load"] == pytest.approx(rates * np.minimum(result["time"][:, None], delays))
    assert result["time"][np.argmax(result["outflow"] > 0, axis=0)] == pytest.approx(delays)
    assert result["splitOutflow"][-1] == pytest.approx(rates[:, None] * shares / shares.sum(axis=1)[:, None])


# Events.


@pytest.mark.parametrize("start", [0, 1.7e9])
@pytest.mark.parametrize(("block", "u", "y"), [("PureDelay", "inflow", "outflow"), ("DelayFixed", "u", "y")])
def test_a_host_lands_on_each_jump(block, u, y, start):
    with Driver(fmu3(block), {"delayTime": 2.01}, **LANDING).initialize(start) as delay:
        times = [time for size, rate in ((1.3, 0), (0.4, 10), (1e4, 0)) for time in delay.step(size, {u: rate})]
        assert np.array(times) - start == pytest.approx([3.31, 3.71], abs=1e-6 if start else 1e-12)
        assert delay[y] == 0


@pytest.mark.parametrize("block", ["PureDelay", "Conveyor"])
def test_a_pulse_within_one_step_has_both_edges_in_fmpy(block):
    options = {"stop_time": 5, "output_interval": 5, "start_values": {"delayTime": 2.01}, "input": PULSE, **IN_FMPY}
    result = rows(fmpy.simulate_fmu(fmu3(block), **options), "outflow")
    assert result[-5:] == [(3.31, 0), (3.31, pytest.approx(10)), (3.71, pytest.approx(10)), (3.71, 0), (5, 0)]


CHAIN = System(
    {"a": {"block": "PureDelay"}, "b": {"block": "Conveyor", "parameters": {"delayTime": 0.37}}},
    ["a => b"],
    ports={"inflow": "a.inflow", "delayTime": "a.delayTime", "outflow": "b.outflow"},
)


@pytest.mark.parametrize(
    ("block", "values", "u", "y"),
    [
        ("PureDelay", {}, "inflow", "outflow"),
        ("Conveyor", {}, "inflow", "outflow"),
        ("SimpleConveyor", {}, "inflow", "outflow"),
        ("DelayFixed", {}, "u", "y"),
        ("DelayInformation", {}, "u", "y"),
        ("PlugFlow", {"velocity": 0.77}, "u", "y"),
        (CHAIN, {}, "inflow", "outflow"),
    ],
)
def test_holding_each_output_until_the_next_return_loses_nothing(block, values, u, y, tmp_path):
    """A jump that is missed, or not met exactly, changes the area."""
    random = Random(1)
    steps = [(random.uniform(0.01, 3), random.choice([0, 0, random.random()])) for _ in range(200)] + [(9, 0)]
    path = fmu3(block) if isinstance(block, str) else build(block, tmp_path, fmi=3)
    with Driver(path, values, earlyReturnAllowed=True) as delay:
        delay.set({"delayTime": 2.01} if "delayTime" in delay.model.variables else {})
        delay.initialize()
        time = end = area = 0.0
        for size, value in steps:
            delay.set({u: value})
            end, is_early = end + size, True
            while is_early:
                held, (_, _, is_early, reached) = delay[y], delay.fmu.doStep(time, end - time)
                area, time = area + held * (reached - time), reached
    assert area == pytest.approx(sum(size * value for size, value in steps), rel=1e-7)


def test_a_jump_that_an_input_causes_at_once_shows_at_once():
    with Driver(fmu3("PureDelay", nOutflows=2), {"inflow": 4}, **LANDING).initialize() as block:
        block.step(2)
        assert block.step(5, {"weights": [1, 3]}) == [pytest.approx(2, abs=1e-7)]
        assert block["splitOutflow"] == [1, 3]


def test_every_change_of_a_held_table_is_landed_on():
    with Driver(fmu3("PureDelay"), {"delayTime": 2.01}, **LANDING).initialize() as block:
        times = [time for row in range(100) for time in block.step(0.1, {"inflow": 1 + row % 7})]
    assert times == pytest.approx(2.01 + 0.1 * np.arange(80))


@pytest.mark.parametrize("options", [IN_FMPY, {"early_return_allowed": True}, {"use_event_mode": True}])
def test_a_smooth_input_breeds_no_steps(options):
    times = np.linspace(0, 100, 2001)
    wave = np.array(list(zip(times, 5 + np.sin(times))), dtype=PULSE.dtype)
    options = {"stop_time": 100, "output_interval": 0.1, "start_values": {"delayTime": np.sqrt(2)}, **options}
    result = fmpy.simulate_fmu(fmu3("PureDelay"), input=wave, **options)
    late = result[result["time"] > 1.5]
    assert len(result) < 1030 and late["outflow"] == pytest.approx(5 + np.sin(late["time"] - np.sqrt(2)), abs=0.11)


@pytest.mark.parametrize("block", ["PureDelay", "Conveyor"])
def test_an_early_return_does_not_break_a_drift(block):
    """This host, like fmusim, holds the inputs for the rest of a step."""

    def outflows(**options):
        with Driver(
            fmu3(block), {"hasConstantDelayTime": False, "inflow": 10, "u": 2}, **options
        ).initialize() as delay:
            return [(delay.step(0.1, {"u": 2 + 0.8 * np.sin(0.06 * k)}), delay["outflow"])[1] for k in range(100)]

    assert outflows(**LANDING) == pytest.approx(outflows())


def test_a_host_lands_on_each_entity_in_fmpy():
    options = {"stop_time": 3, "output_interval": 3, "start_values": {"interarrivalTime": "0.7"}, **IN_FMPY}
    edges = [(round(0.7 * n, 9), count) for n in range(1, 5) for count in (n - 1, n)]
    assert rows(fmpy.simulate_fmu(fmu3("EntitySource"), **options), "departures")[-9:] == [*edges, (3, 4)]


@pytest.mark.parametrize("options", [LANDING, {"earlyReturnAllowed": True}])
def test_entities_in_a_packed_system_and_in_a_plugin(options, tmp_path):
    with Driver(build(LINE, tmp_path, fmi=3), **options).initialize() as line:
        line.step(0.1)
        times = line.step(9, {"arrivals": 3})
        assert {1.05, 1.75, 2.45} <= {round(time, 9) for time in times} and line["departures"] == 3
    with Driver(fmu3(BLOCKS / "gate.py"), {"period": 0.75}, **options).initialize() as gate:
        gate.step(1)
        assert gate.step(5, {"arrivals": 2}) == [1.5] and gate["departures"] == 2


def test_with_no_early_return_the_next_event_is_announced():
    with Driver(fmu3("PureDelay"), {"delayTime": 2.01}, eventModeUsed=True).initialize() as block:
        assert block.event() is None and block.event({"inflow": 3}) == pytest.approx(2.01)
        assert block.fmu.doStep(0, 2.01) == (True, False, False, 2.01) and block["outflow"] == 0
        state = block.save()
        assert block.event() is None and block["outflow"] == 3
        block.restore(state)
        assert block["outflow"] == 0 and block.event() is None and block["outflow"] == 3


@pytest.mark.parametrize("options", [{}, LANDING])
def test_a_slave_can_end_the_run(odd, options):
    with Driver(fmu3(odd), {"stop": 0.0}, **options).initialize() as block:
        assert block.fmu.doStep(0, 1) == (False, True, bool(options), 0)


# Terminals.


def terminals(block):
    root = etree.parse(block.unpacked.folder / "terminalsAndIcons" / "terminalsAndIcons.xml")
    return {t.get("name"): {m.get("memberName"): m.get("variableName") for m in t} for t in root.iter("Terminal")}


def test_a_master_that_knows_only_the_standard_runs_a_line():
    """It connects terminals by their members, passes values on in Event Mode, and steps to the announced times."""
    values = {"EntitySource": {"interarrivalTime": "0.4"}, "EntityService": {"delayTime": "0.7"}, "EntitySink": {}}
    line = [Driver(fmu3(name), given, **LANDING).initialize() for name, given in values.items()]
    wires = []
    for a, b in pairwise(line):
        for member, name in terminals(a)["exit"].items():
            ends = [(a, name), (b, terminals(b)["entrance"][member])]
            wires.append(ends if a.model.variable(name).causality == "output" else ends[::-1])
    time, done = 0.0, {}
    while time < 4:
        for block in line:
            block.fmu.enterEventMode()
        for _ in range(len(wires)):
            for (source, output), (target, name) in wires:
                target.set({name: source[output]})
            for block in line:
                block.fmu.updateDiscreteStates()
        done.setdefault(line[2]["count"], time)
        end = min(filter(None, [block.finish_event() for block in line]))
        assert not any(block.fmu.doStep(time, end - time)[2] for block in line)
        time = end
    assert done == pytest.approx({0: 0, **{n: 0.4 + 0.7 * n for n in range(1, 6)}})
    assert line[2]["meanTimeInSystem"] == pytest.approx(0.7 + 0.3 * 2)


def test_which_terminals_there_are():
    with Driver(fmu3("PureDelay", nOutflows=2)) as delay, Driver(fmu3("Stock")) as stock:
        inlet = {"inlet": {"rate": "inflow"}}
        assert terminals(delay) == {**inlet, "outlet": {"rate": "outflow"}, "splitOutlet": {"rate": "splitOutflow"}}
        assert terminals(stock) == inlet


# Our own runner.


def assert_same_in_both_versions(system, **options):
    results = []
    for built in (fmu, fmu3):
        components = {}
        for name, spec in system.components.items():
            baked = {key: v for key, v in spec["parameters"].items() if key in ("expression", "nOutflows", "width")}
            rest = {key: v for key, v in spec["parameters"].items() if key not in baked}
            components[name] = {"fmu": built(spec["block"], **baked), "parameters": rest}
        results.append(simulate(replace(system, components=components), **options))
    two, three = results
    assert len(two) > 3 and set(two.dtype.names) == set(three.dtype.names)
    assert all(np.array_equal(two[name], three[name]) for name in two.dtype.names)
    return three


@pytest.mark.parametrize("master", ["jacobi", "adaptive"])
def test_the_runner_couples_flows_as_in_fmi2(master):
    split = {"nOutflows": 2, "delayTime": 0.33, "weights[2]": 3, "initialValue": 5}
    system = System(
        {"a": {"block": "PureDelay", "parameters": split}, "b": {"block": "Conveyor"}, "c": {"block": "Stock"}},
        ["a[1] => c", "a[2] => b", "b => a"],
        stop_time=6,
        step_size=0.5,
    )
    result = assert_same_in_both_versions(system, master=master)
    assert result["a.load"] + result["b.load"] + result["c.load"] == pytest.approx(5, abs=1e-12)


@pytest.mark.parametrize("example", ["dead_time", "overtaking"])
def test_the_runner_on_examples(example):
    assert_same_in_both_versions(load(EXAMPLES / example / "system.toml"), stop_time=10)


def test_the_runner_on_entities_lanes_a_packed_system_and_a_slave_that_stops(odd):
    def system(*connections, **components):
        specs = {name: {"block": block, "parameters": given} for name, (block, given) in components.items()}
        return System(specs, list(connections), stop_time=5, step_size=0.5)

    line = {"a": ("EntitySource", {"interarrivalTime": "0.4"}), "b": ("EntityService", {"delayTime": "0.7"})}
    assert assert_same_in_both_versions(system("a => b", "b => c", **line, c=("EntitySink", {})))["c.count"][-1] == 6
    lanes = {**WIDE, "delayTime": [0.3, 1.01, 2], "initialValue": 1}
    ring = assert_same_in_both_versions(system("a.outflow -> a.inflow", a=("PureDelay", lanes)))
    assert ring["a.load[2]"] == pytest.approx(1)
    assert_same_in_both_versions(system(a=(BLOCKS / "works.toml", {"demand": 1})))
    with pytest.warns(UserWarning, match="OpenModelica will not import"):
        stopped = assert_same_in_both_versions(system(a=(odd, {"stop": 2, "A[2,1]": 7})))
    assert stopped[-1].tolist() == (2, 7)
