"""Slaves that are written for PythonFMU, and blocks that use its methods."""

import ctypes
import zipfile
from pathlib import Path

import pytest
import pythonfmu
from fmpy import fmi2, simulate_fmu
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu
from pytest import approx
from support import ROOT, fmu, refusal, require_libpython, series, started

from fmu_components import InputError, System, build, simulate
from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.hosts import HOSTS, Experiment, in_omsimulator
from fmu_components.packaging.own_code import patched

HEATER = str(ROOT / "tests" / "blocks" / "heater.py")
HEAD = "from pythonfmu import *\nfrom fmu_components.slave import Block, Input, Output\n"
ROWS = [{"power": power} for power in (2.0, 4.0, 0.0, 6.0)]
TEMPERATURES = [20, 20, 21, 23, 23]  # each step of 1 adds half of the power of the step before


def built(folder, body, **options):
    (folder / "model.py").write_text(HEAD + body)
    return build(folder / "model.py", folder, **options)


def test_the_description_is_valid_and_keeps_what_the_slave_wrote():
    assert validate_fmu(str(fmu(HEATER))) == []
    description = unpacked(fmu(HEATER)).description
    assert (description.modelName, description.defaultExperiment.stepSize) == ("WaterHeater", "0.5")
    assert unpacked(fmu(HEATER)).details["power"].unit == "W" and description.coSimulation.canSerializeFMUstate


@pytest.mark.parametrize("host", HOSTS)
def test_it_runs_in_every_host(host, tmp_path):
    trace = HOSTS[host](Experiment(fmu(HEATER), {"tank.mass": 2.0}, ROWS, 1.0), tmp_path)
    assert trace["temperature"][1:] == approx(TEMPERATURES[1:])


def test_it_runs_standalone(tmp_path):
    require_libpython()
    path = build(HEATER, tmp_path, values={"tank.mass": 2}, standalone=True)
    assert in_omsimulator(Experiment(path, {}, ROWS, 1.0), tmp_path)["temperature"] == TEMPERATURES


@pytest.mark.parametrize("route", ["block", "fmu"])
def test_it_takes_its_place_in_a_system(route):
    heater = {route: HEATER if route == "block" else fmu(HEATER), "parameters": {"tank.mass": 2}}
    source = {"block": "DelayFixed", "parameters": {"initialValue": 4, "delayTime": 100}}
    result = simulate(System({"h": heater, "d": source}, ["d.y -> h.power"], stop_time=200))
    assert result["time"][1] == 0.5  # the step that it declares
    assert result["h.temperature"][-1] == approx(20 + 4 * 100 / 2) and result["h.stop"][-1] == approx(200)


def test_its_whole_state_rolls_back_also_through_bytes():
    with started(HEATER, **{"tank.mass": 2}) as slave, Driver(fmu(HEATER)) as other:
        series(slave, "temperature", 1, ROWS[:2])
        saved = slave.save()
        slave.step(9, {"power": 99, "tank.mass": 7})
        for each in (slave, other):
            each.restore(saved)
            assert series(each, "temperature", 1, ROWS[2:]) == TEMPERATURES[2:]
        slave.fmu.reset()
        assert slave.initialize()["temperature"] == 20 and slave["tank.mass"] == 1


def test_a_slave_may_save_itself(tmp_path):
    body = """class Own(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.counter, self.n = iter(range(1, 99)), 0
        self.register_variable(Integer("n", causality=Fmi2Causality.output))
    def do_step(self, time, step): self.n = next(self.counter); return True
"""
    with pytest.warns(match="cannot roll back: counter: an object of type range_iterator"):
        assert not unpacked(built(tmp_path, body, name="Forgetful")).model.can_roll_back
    body += "    def _set_fmu_state(self, state): self.n = state['n']; self.counter = iter(range(self.n + 1, 99))\n"
    with started(built(tmp_path, body + "    def _get_fmu_state(self): return {'n': self.n}\n")) as slave:
        slave.step(1)
        saved = slave.save()
        slave.step(1)
        slave.restore(saved)
        assert series(slave, "n", 1, [{}]) == [1, 2]


@pytest.mark.parametrize("base", ["Block", "Fmi2Slave"])
def test_pythonfmus_methods_are_honoured(base, tmp_path, caplog):
    body = f"""class Classic({base}):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.x = self.last = 0.0
        for name in ("x", "last"): self.register_variable(Real(name, causality=Fmi2Causality.output))
    def setup_experiment(self, start_time, stop_time, tolerance): self.last = stop_time
    def get_real(self, references): return [-value for value in super().get_real(references)]
    def do_step(self, time, step):
        self.x += step
        return time < 2
"""
    path = built(tmp_path, body)
    assert validate_fmu(str(path)) == []
    with Driver(path) as slave:
        slave.fmu.setupExperiment(startTime=0, stopTime=7)
        slave.fmu.enterInitializationMode()
        slave.fmu.exitInitializationMode()
        assert series(slave, "x", 1, [{}] * 2) == [0, -1, -2] and slave["last"] == -7
        with pytest.raises(FMICallException, match="status 2"):
            slave.step(1)
        stops = ctypes.c_int()
        slave.fmu.fmi2GetBooleanStatus(slave.fmu.component, fmi2.fmi2Terminated, ctypes.byref(stops))
        assert stops.value
    assert simulate_fmu(path, stop_time=9, output_interval=1)["time"][-1] == 2
    caplog.set_level("INFO", "fmu_components")
    for target in (path, tmp_path / "model.py"):
        assert simulate(target, stop_time=9, step_size=1)["x"].tolist() == [0, -1, -2]
        assert "has asked to stop at time 2" in caplog.messages.pop()


def test_an_override_sees_a_blocks_declared_variables_too(tmp_path):
    body = """class Doubler(Block):
    u, y = Input(0.0, ''), Output(0.0, '')
    def set_real(self, references, values): super().set_real(references, [2 * value for value in values])
    def get_real(self, references): return [1 + value for value in super().get_real(references)]
    def step(self, dt): self.y = self.u
"""
    with started(built(tmp_path, body)) as block:
        assert series(block, "y", 1, [{"u": 3}, {"u": 5}]) == [1, 7, 11]


def test_an_error_in_a_slave_names_its_place(tmp_path):
    with (
        started(
            built(tmp_path, "class Bad(Fmi2Slave):\n    def do_step(self, *_): raise RuntimeError('no')\n")
        ) as slave,
        refusal(slave, "RuntimeError: no (block_model.py, line 4)"),
    ):
        slave.step(1)


def test_names_that_modelica_cannot_take_get_a_warning(tmp_path):
    body = """class Odd(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.register_variable(Real("pipe length", causality=Fmi2Causality.output, getter=lambda: 2.5))
    def do_step(self, *_): return True
"""
    with pytest.warns(match="OpenModelica will not import this FMU: the name 'pipe length'"):
        path = built(tmp_path, body)
    assert validate_fmu(str(path)) == [] and simulate_fmu(path)["pipe length"][-1] == 2.5


def test_a_slave_gets_pythonfmu_as_it_is():
    with zipfile.ZipFile(fmu(HEATER)) as archive:
        for path in Path(pythonfmu.__file__).parent.glob("*.py"):
            assert archive.read(f"resources/code/pythonfmu/{path.name}") == path.read_bytes()


def test_a_patch_that_does_not_match_fails_the_build():
    with pytest.raises(InputError, match="does not have 'import json' exactly once"):
        patched("import orjson as json\n", {"import json\n": ""})
