import os
import re
import shutil
import subprocess
import sys
import zipfile
from itertools import product
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from support import EXAMPLES, ROOT, TANK, command, fmu, started

from fmu_components import InputError, build, simulate
from fmu_components.cli import main
from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import Experiment, execute, in_omsimulator
from fmu_components.packaging.archives import unpack, zipped

HEAD = "from fmu_components.slave import *\n"


def test_builds_are_reproducible_by_every_route(tmp_path):
    script = [sys.executable, ROOT / "build_scripts" / "build_fmus.py", "--output", "b"]
    assert command("build", "--output", "a", folder=tmp_path, env={**os.environ, "PYTHONHASHSEED": "1"}).returncode == 0
    execute(script, tmp_path, {**os.environ, "PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"})
    files = sorted((tmp_path / "a").iterdir())
    assert len(files) >= 12
    for path in files:
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes() == fmu(path.stem).read_bytes()


def test_values_and_the_name_are_baked_in(tmp_path):
    values = ("delayTime=0.30000000000000004", "init=steadystate", "inflow=10", "strict=False")
    command("build", "--name", "Shipping", "--set", *values, "PureDelay", folder=tmp_path)
    model = unpacked(tmp_path / "Shipping.fmu")
    assert [model.details[name].start for name in ("delayTime", "init", "strict")] == [
        "0.30000000000000004",
        "3",
        "false",
    ]
    with started(tmp_path / "Shipping.fmu") as block:
        assert block["load"] == pytest.approx(3)


def test_a_python_without_its_shared_library_gets_a_warning(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("fmu_components.commands.blocks.shared_library", str)
    assert main(["build", "PureDelay", "--output", str(tmp_path)]) == 0
    assert "warning: this Python has no shared library" in capsys.readouterr().err


def test_what_an_fmu_holds():
    folder = unpacked(fmu("PureDelay")).folder
    root = ElementTree.parse(folder / "modelDescription.xml").getroot()
    assert root.find("ModelVariables/*[@name='delayTime']/Real").attrib == {"start": "1.0", "unit": "s", "min": "0.0"}
    assert all(variable.get("description") for variable in root.iter("ScalarVariable"))
    assert root.find("CoSimulation").get("needsExecutionTool") == "false" and root.find("DefaultExperiment") is not None
    assert imread(folder / "model.png").shape[:2] == (64, 64)
    assert "<td>maxDelayTime</td>" in (folder / "documentation" / "index.html").read_text()
    assert "Python 3.10" in (folder / "documentation" / "externalDependencies.txt").read_text()
    licences = sorted(path.name for path in (folder / "documentation" / "licenses").iterdir())
    assert licences == ["fmu-components-LICENSE", "pythonfmu-LICENSE"]
    assert (folder / "binaries" / "win64" / "PureDelay.dll").read_bytes().startswith(b"MZ")


def test_an_interrupted_build_leaves_the_old_file(tmp_path, monkeypatch):
    before = build("PureDelay", tmp_path).read_bytes()

    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[:100])
        raise KeyboardInterrupt

    monkeypatch.setattr(type(tmp_path), "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        build("PureDelay", tmp_path, values={"delayTime": 2})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_runs_share_the_cache_and_a_killed_one_breaks_nothing(tmp_path):
    environment = {**os.environ, "FMU_COMPONENTS_CACHE": str(tmp_path)}
    killer = "import os, fmu_components as f; os.replace = lambda *_: os.kill(os.getpid(), 9); f.export('DelayN', 'x')"
    assert subprocess.run([sys.executable, "-c", killer], env=environment).returncode == -9
    script = "import sys, fmu_components as f; print(f.export('DelayN', sys.argv[1]).read_bytes())"
    words = [sys.executable, "-c", script, tmp_path / "out.ssp"]
    runs = [subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) for _ in range(5)]
    assert len({run.communicate()[0] for run in runs}) == 1 and not any(run.returncode for run in runs)
    assert len(list(tmp_path.glob("*.fmu"))) == 1


def test_a_block_file_takes_its_helpers_and_data_along(tmp_path):
    (tmp_path / "source" / "helpers").mkdir(parents=True)
    (tmp_path / "source" / "helpers" / "factor.txt").write_text("3")
    (tmp_path / "source" / "helpers" / ".env").write_text("secret")
    (tmp_path / "source" / "helpers" / "__init__.py").write_text(
        "from pathlib import Path\nDATA = Path(__file__).with_name('factor.txt')\n"
    )
    (tmp_path / "source" / "random.py").write_text(
        HEAD + "import helpers, numpy\nclass Scale(Block):\n    y = Output(0.0, '<b>&')\n"
        "    def step(self, dt): self.y = numpy.float64(helpers.DATA.read_text())\n"
    )
    path = build(tmp_path / "source" / "random.py", tmp_path)
    shutil.rmtree(tmp_path / "source")
    assert [simulate(path)["y"][-1] for _ in range(2)] == [3, 3]
    with zipfile.ZipFile(path) as archive:
        assert not any(name.endswith(".env") for name in archive.namelist())
        assert b"&lt;b&gt;&amp;" in archive.read("documentation/index.html")
        assert b"numpy" in archive.read("documentation/externalDependencies.txt")
    assert in_omsimulator(Experiment(path, {}, [{}], 1.0), tmp_path)["y"] == [0, 3]


def test_an_included_folder_keeps_what_is_named_tests(tmp_path):
    for name in ("tests/tensile.csv", "data/tests/fatigue.csv", "data/.env"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("1")
    (tmp_path / "rig.py").write_text(HEAD + "class Rig(Block):\n    y = Output(0.0, '')\n")
    with zipfile.ZipFile(build(tmp_path / "rig.py", tmp_path, include=[tmp_path / "tests", tmp_path / "data"])) as rig:
        data = {name.removeprefix("resources/code/") for name in rig.namelist() if name.endswith((".csv", ".env"))}
    assert data == {"tests/tensile.csv", "data/tests/fatigue.csv"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = (", "does not load: SyntaxError"),
        ("", "defines 0 blocks"),
        ("class A(Block):\n    time = Output(0.0, '')", "'time' is taken"),
        ("class A(Block):\n    flow = Output(0.0, '')", "'flow' is reserved in Modelica"),
        ("class A(Block):\n    note = Parameter('\" + x + \"', '')", "cannot hold quotes"),
    ],
)
def test_mistakes_in_a_block_file(body, message, tmp_path):
    (tmp_path / "a.py").write_text(HEAD + body)
    with pytest.raises(InputError, match=re.escape(message)):
        build(tmp_path / "a.py", tmp_path)


def test_a_blocks_own_notes_need_debug_logging(tmp_path):
    (tmp_path / "chatty.py").write_text(HEAD + "class Chatty(Block):\n    def step(self, dt): self.log(f'{dt}% done')")
    with started(build(tmp_path / "chatty.py", tmp_path)) as block:
        block.step(1)
        block.fmu.setDebugLogging(True, [])
        block.step(2)
    assert block.messages == ["Chatty: 2.0% done"]


def test_a_broken_plugin_is_named_and_breaks_nothing_else(tmp_path):
    info = tmp_path / "broken-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[fmu_components.blocks]\nGone = gone:Gone\nOdd = os:sep\nPureDelay = os:sep\n"
    )
    done = command("build", folder=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == 0 and len(list(tmp_path.glob("*.fmu"))) >= 12
    assert all(text in done.stderr for text in ("plugin Gone", "plugin Odd", "the name PureDelay is taken"))


def test_authors_can_run_the_conformance_suite_on_a_file(tmp_path):
    (tmp_path / "euler.py").write_text(
        HEAD + "class Euler(Block):\n    u, y = Input(0.0, ''), Output(0.0, '')\n"
        "    def step(self, dt): self.y += dt * (self.u - self.y)\n"
    )
    words = [
        sys.executable,
        "-m",
        "pytest",
        "--pyargs",
        "fmu_components.conformance",
        "-k",
        "not every_host",
        "--tb=no",
    ]
    environment = {**os.environ, "FMU_COMPONENTS_BLOCKS": f"{TANK},euler.py"}
    output = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert re.search(r"2 failed, \d\d passed", output), output
    assert set(re.findall(r"FAILED \S*::(\w+)\[(\w+)", output)) == {
        ("test_held_inputs_give_the_same_results_at_any_step", "euler")
    }


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_with_the_example_plugin(source, tmp_path):
    copy = tmp_path / "copy"
    for folder in ("fmu_components", "build_scripts"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("binaries", "__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if source == "wheel":
        execute([*uv, "build", "--out-dir", tmp_path / "dist"], copy)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    else:
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "."],
        ):
            execute(["git", *words], copy)
        requirement = f"fmu-components @ git+{copy.as_uri()}"
    execute([*uv, "venv", "--python", sys.executable, "venv"], tmp_path)
    execute([*uv, "pip", "install", "--python", "venv", requirement, EXAMPLES / "plugin"], tmp_path)
    shutil.rmtree(copy)
    cli = tmp_path / "venv" / "bin" / "fmu-components"
    assert execute([cli, "build", "PureDelay", "Tank"], tmp_path).split() == ["PureDelay.fmu", "Tank.fmu"]
    for target, last in (("PureDelay.fmu", "10.0,2.0,2.0,"), ("Tank.fmu", "10.0,20.0,")):
        printed = execute(
            [cli, "run", target, "--set", "inflow=2", "--step-size", "1", "-o", "out.csv", "--report", "out.html"],
            tmp_path,
        )
        assert (printed + (tmp_path / "out.csv").read_text()).splitlines()[-1].startswith(last)


def test_an_archive_with_any_byte_damaged_unpacks_or_is_refused(tmp_path):
    data, refused = zipped({"é/a.txt": b"some text"}), 0
    for place, byte in product(range(len(data)), (b"\0", b"\x7f", b"\xff")):
        (tmp_path / "a.zip").write_bytes(data[:place] + byte + data[place + 1 :])
        try:
            unpack(tmp_path / "a.zip", tmp_path / f"{place}-{byte[0]}")
        except InputError:
            refused += 1
    assert refused > 100
