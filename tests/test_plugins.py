"""Ways in which a plugin could go wrong without a word."""

import re
import shutil
import sys
import zipfile

import pytest
from support import command, series, started

from fmu_components import InputError, System, build, simulate
from fmu_components.conformance.hosts import Experiment, execute, in_modelica

HEAD = "from fmu_components.slave import *\n"


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(HEAD * name.endswith(".py") + text)
    return folder / next(iter(files))


def after_rollbacks(path, name="y"):
    """An output after one more step, once from a state in memory and once from its bytes."""
    with started(build(path, path.parent)) as block:
        block.step(1)
        state, data, values = block.fmu.getFMUstate(), block.save(), []
        for go_back in (lambda: block.fmu.setFMUstate(state), lambda: block.restore(data)):
            block.step(1)
            go_back()
            block.time = 1
            values.append(series(block, name, 1, [{}])[-1])
        return values


def test_classes_of_one_name_in_files_of_one_name_stay_apart(tmp_path):
    tank = "class Tank(Stateful):\n    def level(self): return {}\n"
    main = """import a.model, b.model
class Both(Block):
    y = Output(0.0, '')
    def start(self): self.tanks = [a.model.Tank(), b.model.Tank()]
    def step(self, dt): self.y = 10 * self.tanks[0].level() + self.tanks[1].level()
"""
    path = written(tmp_path, {"both.py": main, "a/model.py": tank.format(1), "b/model.py": tank.format(2)})
    assert after_rollbacks(path) == [12, 12]


@pytest.mark.parametrize(("empty", "add"), [("[]", "append("), ("set()", "add("), ("{}", "setdefault(1, ")])
def test_a_cycle_through_a_container(empty, add, tmp_path):
    main = f"""class Node(Stateful):
    def __init__(self, nodes): self.nodes = nodes
class Graph(Block):
    y = Output(0, '')
    def start(self):
        self.nodes = {empty}
        self.nodes.{add}Node(self.nodes))
    def step(self, dt):
        (node,) = self.nodes.values() if isinstance(self.nodes, dict) else self.nodes
        self.y = node.nodes is self.nodes
"""
    assert after_rollbacks(written(tmp_path, {"graph.py": main})) == [1, 1]


@pytest.mark.parametrize("name", ["resources", "version", "visible", "description", "place", "clock", "log"])
def test_an_attribute_with_an_inherited_name_is_saved(name, tmp_path):
    main = f"""class Counter(Block):
    y = Output(0, '')
    def start(self): self.{name} = [0]
    def step(self, dt):
        self.{name}[0] += 1
        self.y = self.{name}[0]
"""
    assert after_rollbacks(written(tmp_path, {"counter.py": main})) == [2, 2]


def test_outputs_of_another_python_type_are_the_same_by_every_route(tmp_path):
    main = """class Loose(Block):
    n, x, on, text = Output(0, ''), Output(0.0, ''), Output(False, ''), Output('', '')
    def step(self, dt): self.n, self.x, self.on, self.text = 3.0, 2, 5, 1.5
"""
    path = build(written(tmp_path, {"loose.py": main}), tmp_path)
    with started(path) as block:
        block.step(1)
        assert block.outputs() == {"n": 3, "x": 2, "on": True, "text": "1.5"}
    assert simulate(path)[-1].tolist() == simulate(tmp_path / "loose.py")[-1].tolist() == (10, 3, 2, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("@computed('')\n    def flow(self) -> float: return 1.0", "'flow' is reserved in Modelica"),
        ("flowStartTime = Parameter(0.0, '')", "'flowStartTime' is reserved in Modelica"),
        ("fmi_x = Output(0.0, '')", "'fmi_x' is reserved in Modelica"),
        ("length = Parameter(0.0, '', name='pipe length')", "'pipe length' must be letters, digits and _"),
        ("a, a_b = Input(0.0, '', name='a.b'), Input(0.0, '')", "'a_b' and 'a.b' are both a_b in Modelica"),
        ("@computed('')\n    def time(self) -> float: return 1.0", "'time' is taken"),
    ],
)
def test_names_that_would_break_an_import_are_refused(body, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        build(written(tmp_path, {"a.py": f"class A(Block):\n    {body}\n"}), tmp_path)


def test_every_name_that_the_generated_model_declares_is_refused(tmp_path):
    main = "import enum\nclass All(Block):\n    e = Parameter(enum.IntEnum('E', 'x y').x, '')\n"
    main += "    r, i, b, s = Input(0.0, ''), Input(0, ''), Input(False, ''), Input('', '')\n"
    in_modelica(
        Experiment(
            build(written(tmp_path, {"all.py": main + "    def step(self, dt): pass"}), tmp_path), {}, [{}], 1.0
        ),
        tmp_path,
    )
    model = (tmp_path / "All" / "All_me_FMU.mo").read_text()
    declared = re.findall(
        r"^  (?:(?:constant|parameter) )?(?:Real|Integer|Boolean|String|FMI2\w+|class|package|function|type) (\w+)",
        model,
        re.M,
    )
    generated = set(declared) - {"communicationStep", "modelicaChoices", "nextEventTime", "s"}
    assert len(generated) > 30
    for name in generated:
        with pytest.raises(InputError, match="in Modelica"):
            build(written(tmp_path, {"all.py": main + f"    odd = Output(0.0, '', name='{name}')"}), tmp_path)


READER = """import os
from pathlib import Path
class Reader(Block):
    y = Output(0.0, '')
    def start(self): self.y = float({})
    def step(self, dt): pass
"""


@pytest.mark.parametrize(
    "reading",
    [
        "Path(__file__).with_name('gain.txt').read_text()",
        "(Path(__file__).parent / 'data' / 'gain.txt').read_text()",
        "open(f'{self.resources}/data/gain.txt').read()",
    ],
)
def test_a_file_takes_the_data_that_it_names_along(reading, tmp_path):
    files = {"reader.py": READER.format(reading), "gain.txt": "3", "data/gain.txt": "3", "data/private.txt": ""}
    source = written(tmp_path / "source", files)
    assert simulate(source)["y"][0] == 3
    path = build(source, tmp_path)
    shutil.rmtree(tmp_path / "source")
    assert simulate(path)["y"][0] == 3
    assert not any("private" in name for name in zipfile.ZipFile(path).namelist())


def test_data_with_a_name_that_is_worked_out_is_asked_for(tmp_path):
    top = "from pathlib import Path\nGAIN = Path(__file__).with_name('gain%d.txt' % 1).read_text()\n"
    written(tmp_path, {"reader.py": top + READER.format("GAIN"), "gain1.txt": "3"})
    refused = command("build", "reader.py", folder=tmp_path)
    assert refused.returncode == 2 and "gain1.txt" in refused.stderr and "--include" in refused.stderr
    assert command("build", "reader.py", "--include", "gain1.txt", folder=tmp_path).returncode == 0
    assert simulate(tmp_path / "Reader.fmu")["y"][0] == 3


def test_a_file_that_is_missed_only_in_the_host_is_named(tmp_path):
    written(tmp_path, {"reader.py": "GAIN = open('gain.txt').read()\n" + READER.format("GAIN"), "gain.txt": "3"})
    command("build", "reader.py", "--output", "elsewhere", folder=tmp_path)
    assert "No such file or directory: 'gain.txt'" in command("run", "Reader.fmu", folder=tmp_path / "elsewhere").stderr


def test_two_plugins_each_get_their_own_helper(tmp_path):
    main = "class Gain(Block):\n    y = Output(0.0, '')\n    def step(self, dt):\n        import helper\n        self.y = helper.GAIN\n"
    paths = {
        name: written(tmp_path / name, {"gain.py": main, "helper.py": f"GAIN = {gain}"})
        for name, gain in (("a", 1), ("b", 2))
    }
    system = System({name: {"block": str(path)} for name, path in paths.items()}, stop_time=1)
    assert simulate(system)[-1].tolist() == (1, 1, 2)
    written(tmp_path / "a", {"helper.py": "GAIN = 5"})
    assert simulate(system)[-1].tolist() == (1, 5, 2) and "helper" not in sys.modules


def test_roles_come_from_declarations_whatever_the_names(tmp_path):
    main = """class Bell(Block):
    dice = Parameter(0, '', role=Role.SEED)
    rings = Output(0.3, '', role=Role.EVENT_TIME)
    drawn = Output(0, '')
    def step(self, dt): self.rings, self.drawn = 0.3 if self.elapsed < 0.2 else 1e60, self.dice
"""
    path = written(tmp_path, {"bell.py": main})
    results = [simulate(target, step_size=1, stop_time=1, seed=4) for target in (path, build(path, tmp_path))]
    assert results[0].tolist() == results[1].tolist()
    assert results[0]["time"].tolist() == [0, 0.3, 1] and results[0]["drawn"][-1] > 0


def test_the_engine_needs_only_the_standard_library(tmp_path):
    code = """import sys
before = set(sys.modules)
import fmu_components.engine.simulation
print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"""
    assert execute([sys.executable, "-c", code], tmp_path) == "{'fmu_components'}\n"


def test_blocks_run_with_no_fmu_and_no_fmpy(tmp_path):
    code = "import sys; sys.modules['fmpy'] = None; from fmu_components import simulate; print(len(simulate('DelayN')))"
    assert execute([sys.executable, "-c", code], tmp_path) == "101\n"
