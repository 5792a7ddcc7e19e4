"""One process survives whatever a host does, and the launcher finds a Python. Each case runs in a new process."""

import shutil
import sys
from pathlib import Path

import fmpy
import pytest
from fmpy.fmi1 import FMICallException
from support import ROOT, c_host, c_host_arguments, fmu, python, refusal, require_libpython
from versions import fmu3

from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.hosts import Experiment, HostError, execute, in_omsimulator, program
from fmu_components.packaging.locate import shared_library

PRELUDE = """
import resource, sys
from pathlib import Path
import fmpy
from fmu_components.conformance.driver import Driver
path = Path(sys.argv[1])

def outflow(rate=2.0, fmu=path):
    with Driver(fmu, {"inflow": rate}).initialize() as block:
        for _ in range(20):
            block.step(0.1)
        return block["outflow"]

def kilobytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 1024
"""

SCENARIOS = {
    "2,000 cycles": """
for _ in range(300): outflow()
before = kilobytes(), list(sys.path), len(sys.modules), len(sys.meta_path)
assert all(outflow() == 2 for _ in range(2000))
assert kilobytes() < before[0] + 1500, (kilobytes(), before[0])
assert (sys.path, len(sys.modules), len(sys.meta_path)) == before[1:]
""",
    "a new folder for each run": """
for _ in range(20):
    assert fmpy.simulate_fmu(path, start_values={"inflow": 2})["outflow"][-1] == 2
""",
    "200 at once": """
blocks = [Driver(path, {"inflow": index}).initialize() for index in range(200)]
for block in blocks: block.step(2)
assert [block["outflow"] for block in blocks] == list(range(200))
""",
    "threads": """
from concurrent.futures import ThreadPoolExecutor
from fmu_components.conformance.driver import Driver, unpacked
unpacked(path)
sys.setswitchinterval(1e-5)
with ThreadPoolExecutor(8) as pool:
    assert list(pool.map(outflow, range(100))) == list(range(100))
""",
    "200 errors, then a reset": """
with Driver(path).initialize() as block:
    for index in range(200):
        try: block.set({"inflow": float("nan")}) if index % 2 else block.step(-1)
        except fmpy.fmi1.FMICallException as error: assert error.status == 3
    assert len(block.messages) == 200
    block.fmu.reset()
    block.initialize().step(2, {"inflow": 3})
    assert block["outflow"] == 3
""",
    "a reused state": """
import ctypes
with Driver(path).initialize() as block:
    state, before = block.fmu.getFMUstate(), kilobytes()
    for _ in range(5000): block.fmu.fmi2GetFMUstate(block.fmu.component, ctypes.byref(state))
    assert kilobytes() < before + 1500
""",
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_process_survives(scenario, tmp_path):
    assert python(PRELUDE + SCENARIOS[scenario] + "print('done')", tmp_path, fmu("PureDelay")).endswith("done\n")


def test_fmi3_leaves_no_objects_behind(tmp_path):
    """The leak detector takes a lost list for reachable, since the garbage collector knows of it."""
    code = """
import gc
def life():
    with Driver(path, {"inflow": 2, "history": "0 1; 1 1"}, eventModeUsed=True, earlyReturnAllowed=True).initialize() as block:
        block.step(3, {"weights": [1, 2]}), block["splitOutflow"], block["history"], block["time"], block["init"]
        block.restore(block.save())
        try: block.set({"weights": [1, -1]})
        except fmpy.fmi1.FMICallException: block.fmu.reset()
def objects(lives):
    for _ in range(lives): life()
    gc.collect()
    return len(gc.get_objects())
print(-objects(10) + objects(60))"""
    assert int(python(PRELUDE + code, tmp_path, fmu3("PureDelay", nOutflows=2))) < 30


def test_fmus_of_different_versions_each_run_their_own_code(tmp_path):
    shutil.copytree(ROOT / "fmu_components", tmp_path / "other" / "fmu_components")
    kernel = tmp_path / "other" / "fmu_components" / "kernels" / "material" / "outlet.py"
    kernel.write_text(kernel.read_text().replace("self.shown = self.outflow", "self.shown = 10 * self.outflow"))
    execute([sys.executable, "-m", "fmu_components", "build", "PureDelay"], tmp_path / "other")
    code = PRELUDE + "print(*(outflow(fmu=Path(name)) for name in sys.argv[1:] * 2))"
    assert python(code, tmp_path, fmu("PureDelay"), tmp_path / "other" / "PureDelay.fmu") == "2.0 20.0 2.0 20.0\n"


@pytest.mark.parametrize("is_exchange", [0, 1])
def test_a_delay_starts_without_the_slow_modules(is_exchange, tmp_path):
    code = f"""import sys
exec(open(sys.argv[1] + "/loader.py").read())
instance = instantiate(sys.argv[1].encode(), "delay", FMU["guid"], (2, {is_exchange}, 0, 0, 0))
instance.component.enter_initialization()
instance.face.exit_initialization()
instance.component.continuous_law()
print(sorted({{"typing", "re", "json", "pathlib", "logging"}} & set(sys.modules)))"""
    resources = unpacked(fmu("PureDelay")).folder / "resources"
    assert execute([sys.executable, "-I", "-S", "-c", code, resources], tmp_path) == "[]\n"


def test_neither_this_package_nor_pythonfmu_has_to_be_installed(tmp_path):
    code = """import sys, fmpy
sys.modules["fmu_components"] = sys.modules["pythonfmu"] = None  # any import of them now fails
print(fmpy.simulate_fmu(sys.argv[1])["departures"][-1])"""
    assert python(code, tmp_path, fmu("EntitySource")) == "10\n"


@pytest.mark.parametrize(
    "uri", ["{uri}", "file://{path}", "file:{path}/", "file://localhost{path}", "{path}", "nonsense"]
)
def test_an_odd_folder_however_the_host_spells_it(uri, tmp_path):
    folder = shutil.copytree(unpacked(fmu("PureDelay")).folder, tmp_path / "dir é %41")
    arguments = c_host_arguments(fmu("PureDelay"), folder)
    if uri != "nonsense":  # then only the URI leads to the resources
        arguments[0] = shutil.copy(arguments[0], tmp_path)
    arguments[1] = uri.format(uri=arguments[1], path=folder / "resources")
    assert execute([c_host(), *arguments], tmp_path, {}).split()[2:] == ["2", "2"]


def test_an_odd_folder_in_real_hosts(tmp_path):
    folder = tmp_path / "dir é %41"
    folder.mkdir()
    assert in_omsimulator(Experiment(fmu("PureDelay"), {}, [{"inflow": 2.0}], 1.0), folder)["outflow"] == [0, 2]
    code = "import fmpy, sys; print(fmpy.simulate_fmu(fmpy.extract(*sys.argv[1:]), start_values={'inflow': 2})[-1][1])"
    assert python(code, tmp_path, fmu("PureDelay"), folder) == "2.0\n"


def test_a_wrong_guid_is_refused(tmp_path):
    arguments = c_host_arguments(fmu("PureDelay"))
    with pytest.raises(HostError, match=r"exit code 2\nhost: the GUID 'other' is not this FMU's"):
        execute([c_host(), *arguments[:2], "other", *arguments[3:]], tmp_path, {})


def test_the_order_in_which_python_is_sought(tmp_path):
    folder = shutil.copytree(unpacked(fmu("PureDelay")).folder, tmp_path / "fmu")
    run = [c_host(), *c_host_arguments(fmu("PureDelay"), folder)]
    spy = tmp_path / "python3"
    spy.write_text(f'#!/bin/sh\necho asked >&2\nexec "{sys.executable}" "$@"\n')
    spy.chmod(0o755)
    assert "asked" in execute(run, tmp_path, {"FMU_COMPONENTS_PYTHON": str(spy)})
    assert "asked" not in execute(run, tmp_path, {"PATH": str(tmp_path), "PYTHONHOME": "/nowhere"})
    assert "FMU_COMPONENTS_PYTHON = /nowhere: this is not Python" in execute(
        run, tmp_path, {"FMU_COMPONENTS_PYTHON": "/nowhere"}
    )

    record = folder / "resources" / "python-x86_64-linux.txt"
    record.write_text(record.read_text().replace("encodings", "gone"))
    assert "asked" in execute(run, tmp_path, {"PATH": str(tmp_path)})
    with pytest.raises(
        HostError, match=r"exit code 2\nhost: This FMU needs 64-bit Python 3\.10 .* FMU_COMPONENTS_PYTHON"
    ):
        execute(run, tmp_path, {"PATH": "/nowhere"})


def test_a_block_is_a_slave_that_stock_pythonfmu_can_build_and_run(tmp_path):
    (tmp_path / "stock.py").write_text(
        "from fmu_components.blocks import pure_delay\nclass Stock(pure_delay.PureDelay): pass\n"
    )
    execute([sys.executable, "-m", "pythonfmu", "build", "-f", "stock.py"], tmp_path)
    code = "import fmpy, os; print(fmpy.simulate_fmu('Stock.fmu', start_values={'inflow': 2})[-1][1], flush=True)"
    assert python(code, tmp_path) == "2.0\n"


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """A folder with the launcher and the abuser, both built with the sanitizers."""
    require_libpython()
    folder, headers = tmp_path_factory.mktemp("sanitized"), Path(fmpy.__file__).parent / "c-code"
    gcc = [program("gcc"), "-g", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = sorted((ROOT / "fmu_components" / "packaging" / "launcher").glob("*.c"))
    execute([*gcc, "-shared", "-fPIC", "-I", headers, *sources, "-o", "launcher.so"], folder)
    execute([*gcc, ROOT / "tests" / "abuser.c", "-o", "abuser", "-ldl", "-lpthread"], folder)
    return folder


@pytest.mark.xdist_group("sanitizers")
@pytest.mark.parametrize(
    ("version", "block", "values"),
    [(2, "PlugFlow", {}), (2, "EntityService", {}), (3, "PureDelay", {"nOutflows": 2}), (3, "EntitySelect", {})],
)
def test_random_calls_under_the_sanitizers(version, block, values, sanitized):
    """With leak detection, which sees each of Python's objects. The abuser also checks that the host's locale and
    signal handlers are as they were, and starts Python from threads."""
    model = unpacked((fmu if version == 2 else fmu3)(block, **values))
    words = ["./abuser", version, "./launcher.so", model.folder / "resources", model.description.guid, shared_library()]
    environment = {"ASAN_OPTIONS": "detect_leaks=1:malloc_context_size=5", "LC_ALL": "C.UTF-8"}
    succeeded, refused, steps = map(int, execute([program("setarch"), "-R", *words], sanitized, environment).split())
    assert min(succeeded, refused) > 2000 and steps > 100


def test_log_categories_are_honoured():
    def messages(*calls):
        with Driver(fmu("PureDelay"), {"hasConstantDelayTime": False, "maxDelayTime": 2, "strict": False}) as block:
            for on, categories in calls:
                block.fmu.setDebugLogging(on, categories)
            block.initialize().step(1, {"u": 3, "inflow": -1})
            with pytest.raises(FMICallException):
                block.fmu.doStep(5, 1)
        kinds = {"event": "the limit", "warning": "negative", "error": "currentCommunicationPoint"}
        return [kind for kind, text in kinds.items() if any(text in message for message in block.messages)]

    assert messages() == messages((True, [])) == messages((True, ["logAll"])) == ["event", "warning", "error"]
    assert messages((False, [])) == ["warning", "error"]
    assert (
        messages((True, ["logEvents", "logStatusError"]))
        == messages((False, ["logStatusWarning"]))
        == ["event", "error"]
    )
    assert messages((False, ["logAll"])) == []
    with Driver(fmu("PureDelay")) as block, refusal(block, "unknown log category 'logEvent'"):
        block.fmu.setDebugLogging(True, ["logEvent"])
