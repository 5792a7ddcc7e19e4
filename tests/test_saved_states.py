"""States that a release saved have to load in every later one. The files in states/ are never rewritten.

To add files for a new block or format version, run this file as a script.
"""

import json
import zlib
from collections import OrderedDict, defaultdict, deque
from random import Random

import pytest
from fmpy import instantiate_fmu, simulate_fmu
from pytest import approx
from support import ROOT, fmu, refusal, started

from fmu_components import build
from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.test_rules import Subject
from fmu_components.packaging.registry import installed_blocks, make_component
from fmu_components.slave import Block, InputError, Stateful, state_bytes

FOLDER = ROOT / "tests" / "states"
VARIABLE = {"hasConstantDelayTime": False, "u": 3}
ENTITIES = {"delayTime": "exponential(0.5)", "path": "0 0; 1 1"}
VALUES = {
    "PureDelay": {**VARIABLE, "nOutflows": 2},
    "PureDelay-lanes": {**VARIABLE, "width": 2, "initialValue[2]": 5},
    "Conveyor": VARIABLE,
    "SimpleConveyor": {"samplingPeriod": 0.3},
    "EntityDelay": {**ENTITIES, "waitAtPoints": True},
    "EntityService": ENTITIES,
    "EntityQueue": {"discipline": "Priority", "timeout": 2},
    "EntitySource": {"interarrivalTime": "exponential(5)"},
    "EntitySelect": {"probabilities": "0.4 0.6"},
    "EntityAssign": {"entity.size": "uniform(0, 1)"},
    "EntityBatch": {"batchSize": 3, "timeout": 1},
}


PLUGINS = ROOT / "tests" / "blocks"


def built(name, values):
    return fmu(str(PLUGINS / name) if "." in name else name, **values)


def future(block, rows):
    return Subject.replay(block, rows, [0.5])


def assert_same(now, then):
    """The numbers within a String, such as remaining times, have round-off like any others."""
    for name, value in then.items():
        if isinstance(value, str):
            rounded = [json.loads(text, parse_float=lambda x: f"{float(x):.11g}") for text in (now[name], value)]
            assert rounded[0] == rounded[1], name
        else:
            assert now[name] == approx(value, rel=1e-12, abs=1e-13), name


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_a_released_state_loads_whole(path):
    saved = json.loads(path.read_text())
    with Driver(built(saved["block"], saved["values"])) as block:
        block.restore(saved["state"].encode())
        block.restore(block.save())
        rows = [block.outputs()] * ("present" in saved) + future(block, saved["inputs"])
        for now, then in zip(rows, [saved.get("present")] * ("present" in saved) + saved["outputs"], strict=True):
            assert_same(now, then)


def test_every_block_has_one():
    built_in = [name for name, block in installed_blocks().items() if block.__module__.startswith("fmu_components.")]
    assert all((FOLDER / f"{name}-{state_bytes.VERSION}.json").exists() for name in built_in)


def test_states_of_other_fmus_and_formats_are_refused():
    with started("Conveyor") as other, started(fmu("PureDelay", nOutflows=2)) as split, started("PureDelay") as block:
        newer = block.save().replace(b"state 2 ", b"state 3 ", 1)
        for data, text in ((other.save(), "belongs to a Conveyor"), (split.save(), "nOutflows"), (newer, "format 3")):
            with refusal(block, text):
                block.restore(data)
        block.step(1)


def test_fmpy_continues_a_run_from_the_bytes():
    with started("PureDelay", delayTime=3) as block:
        block.step(2, {"inflow": 4})
        data = block.save()
    result = simulate_fmu(fmu("PureDelay"), start_time=2, stop_time=4, output_interval=1, fmu_state=data)
    assert result["outflow"].tolist() == [0, 4, 4]


def test_model_exchange_has_a_whole_state_too():
    model = unpacked(fmu("PureDelay", communicationStep=0.5))
    inflow, outflow = ([model.details[name].valueReference] for name in ("inflow", "outflow"))

    def sample(instance, time, rate):
        instance.setTime(time)
        instance.setReal(inflow, [rate])
        return instance.newDiscreteStates()[-1], *instance.getReal(outflow)

    first, second = (instantiate_fmu(str(model.folder), model.description, "ModelExchange") for _ in range(2))
    first.enterInitializationMode()
    first.exitInitializationMode()
    assert [sample(first, time, rate) for time, rate in ((0, 3), (0.5, 4))] == [(0.5, 0), (1, 0)]
    second.setFMUstate(second.deSerializeFMUstate(first.serializeFMUstate(first.getFMUstate())))
    assert [sample(second, time, 0) for time in (1, 1.5, 2)] == [(1.5, 3), (2, 4), (2.5, 0)]
    for instance in (first, second):
        instance.freeInstance()


class Part(Stateful):
    pass


def through_bytes(component):
    component.restore(
        state_bytes.from_bytes(state_bytes.to_bytes(component.save(), component.keeper), component.keeper)
    )


def test_what_a_plugin_may_keep():
    component, shared, part = make_component(type("Keeper", (Block,), {})), [1.5], Part()
    block = component.slave
    part.itself, part.shared = part, shared
    containers = [deque([(1, 2)], 3), {(1, "a"): {2}}, OrderedDict(a=None), defaultdict(list, b=[float("inf")])]
    block.things = (shared, part, Random(1), containers)
    through_bytes(component)
    new_shared, new_part, stream, new_containers = block.things
    assert new_part is not part and new_part.itself is new_part and new_part.shared is new_shared == shared
    assert repr(new_containers) == repr(containers) and stream.random() == Random(1).random()
    block.file = object()
    with pytest.raises(InputError, match="file: an object of type object cannot be saved"):
        component.save()


@pytest.mark.parametrize("name", ["PureDelay", "PlugFlow", "EntityService"])
def test_a_state_names_no_module_and_no_private_attribute(name):
    with started(name) as block:
        block.step(1)
        text = block.save().decode()
    assert "fmu_components" not in text and '"_' not in text


def test_a_state_that_lacks_a_field_is_refused_when_it_is_loaded():
    with started("PureDelay") as block:
        text = block.save().split(b" ", 4)[4].replace(b'"smooth_until"', b'"smoothed"')
        with refusal(block, "does not fit Shipments: it has smoothed and lacks smooth_until"):
            block.restore(b"fmu-components state 2 %08x %s" % (zlib.crc32(text), text))
        block.step(1)


TANK = """from fmu_components.slave import *
class {name}(Stateful{keywords}):
    def __init__(self): self.{level} = 0.0
    def fill(self, amount): self.{level} += amount; return self.{level}
class Plant(Block):
    y = Output(0.0, '')
    def start(self): self.tank, self.{count} = {name}(), 0
    def step(self, dt): self.{count} += 1; self.y = self.tank.fill(dt)
"""


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ({}, {"level": "amount"}, "does not fit Tank: it has level and lacks amount"),
        ({}, {"count": "steps"}, "does not fit Plant: it has count and lacks steps"),
        ({}, {"name": "Vessel"}, "holds a block_plant:Tank, which this FMU lacks"),
        ({}, {"name": "Vessel", "level": "amount", "keywords": ', tag="block_plant:Tank", fields="level=amount"'}, ""),
        (
            {"keywords": ', tag="tank", fields="level"'},
            {"name": "Vat", "level": "_level", "keywords": ', tag="tank", fields="_level"'},
            "",
        ),
    ],
)
def test_a_plugins_rename_is_refused_at_once_or_declared(before, after, message, tmp_path):
    fmus = []
    for folder, changes in (("old", before), ("new", after)):
        (tmp_path / "plant.py").write_text(
            TANK.format(**{"name": "Tank", "keywords": "", "level": "level", "count": "count", **changes})
        )
        fmus.append(build(tmp_path / "plant.py", tmp_path / folder))
    with started(fmus[0]) as old, started(fmus[1]) as new:
        old.step(2)
        if message:
            with refusal(new, message):
                new.restore(old.save())
        else:
            new.restore(old.save())
        new.step(1)
        assert new["y"] == (1 if message else 3)


def some_inputs(model, random, arrivals):
    reals = [v.name for v in model.variables.values() if v.causality == "input" and v.type == "Real"]
    counts = {"arrivals": arrivals} if "arrivals" in model.variables else {}
    return {**{name: random.randint(2, 12) / 4 for name in reals}, **counts}


if __name__ == "__main__":
    for label in (*installed_blocks(), "works.toml", "PureDelay-lanes"):
        if not (path := FOLDER / f"{label}-{state_bytes.VERSION}.json").exists():
            name, values, random = label.partition("-")[0], VALUES.get(label, {}), Random(1)
            with Driver(built(name, values)) as block:
                rows = [some_inputs(block.model, random, arrivals) for arrivals in range(16)]
                Subject.replay(block.initialize(), rows[:10], [0.25])
                saved = {"block": name, "values": values, "state": block.save().decode(), "inputs": rows[10:]}
                path.write_text(
                    json.dumps({**saved, "present": block.outputs(), "outputs": future(block, saved["inputs"])}) + "\n"
                )


def test_a_state_with_no_mode_is_refused_and_changes_nothing():
    component = make_component(installed_blocks()["PureDelay"], {})
    state = component.save()
    del state["mode"]
    component.set("inflow", 3)
    with pytest.raises(InputError, match="damaged"):
        component.restore(state)
    assert component.get("inflow") == 3
