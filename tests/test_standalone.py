"""FMUs that carry their own Python."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest
from support import ROOT, SCRATCH, c_host, c_host_arguments, fmu
from versions import host_arguments

from fmu_components import InputError, System, build, export
from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import (
    Experiment,
    HostError,
    execute,
    in_modelica,
    in_omsimulator,
    program,
    require,
)
from fmu_components.packaging import locate

ROWS = [{"inflow": 2.0}] * 2
# This environment's packages serve the other Pythons too: building needs only the pure ones.
BORROWED = {
    "PYTHONPATH": os.pathsep.join(
        path for path in (str(ROOT), *sys.path) if path == str(ROOT) or "site-packages" in path
    )
}


def pythons():
    """Other Pythons to build with and to host in. FMU_COMPONENTS_TEST_PYTHONS lists more."""
    listed = filter(None, os.environ.get("FMU_COMPONENTS_TEST_PYTHONS", "").split(os.pathsep))
    return list(dict.fromkeys([sys.executable, *listed]))


@cache
def standalone(python, block="PureDelay"):
    require(execute([python, "-I", locate.__file__], SCRATCH), f"the shared library of {python}")
    folder = SCRATCH / f"standalone-{standalone.cache_info().misses}"
    execute([python, "-m", "fmu_components", "build", block, "--standalone", "--output", folder], SCRATCH, BORROWED)
    return folder / f"{block}.fmu"


@cache
def without_python():
    """A command prefix under which no Python can be run or loaded, by way of a mount namespace."""
    prefixes = {sys.base_prefix, "/usr", "/usr/local", *(Path(python).resolve().parent.parent for python in pythons())}
    prefixes |= {Path(folder).parent for folder in os.get_exec_path()}
    patterns = ("bin/python3*", "lib/python3*", "lib/libpython3*", "lib/*/libpython3*")
    paths = sorted(
        {path.resolve() for prefix in prefixes for pattern in patterns for path in Path(prefix).glob(pattern)}
    )
    mounts = [
        f"mount {'-t tmpfs none' if path.is_dir() else '--bind /dev/null'} {shlex.quote(str(path))} 2>/dev/null"
        for path in paths
    ]
    prefix = [
        program("unshare"),
        "--mount",
        "--map-root-user",
        "/bin/sh",
        "-c",
        f'PATH=$PATH:/usr/bin:/bin; {"; ".join(mounts)}; exec "$@"',
        "-",
    ]
    try:
        execute([*prefix, "true"], SCRATCH)
    except HostError:
        require(None, "a mount namespace")
    return prefix


def test_an_ordinary_fmu_finds_no_python_in_the_namespace(tmp_path):
    with pytest.raises(HostError, match="found none"):
        in_omsimulator(Experiment(fmu("PureDelay"), {}, ROWS, 1.0), tmp_path, without_python())


@pytest.mark.parametrize("python", pythons())
def test_it_is_small_and_runs_in_omsimulator_with_no_python(python, tmp_path):
    path = standalone(python)
    assert path.stat().st_size <= 6_000_000
    assert list((unpacked(path).folder / "documentation" / "licenses").glob("Python-LICENSE*"))
    assert in_omsimulator(Experiment(path, {}, ROWS, 1.0), tmp_path, without_python())["outflow"] == [0, 2, 2]


def test_fmi3_with_no_python(tmp_path):
    host = c_host("-DFMI3")
    arguments = host_arguments(build("PureDelay", tmp_path, fmi=3, standalone=True), "x86_64-linux")
    assert execute([*without_python(), host, *arguments], tmp_path, {}).split()[2:] == ["2", "2"]


@pytest.mark.parametrize("python", pythons())
def test_each_python_builds_reproducibly(python, tmp_path):
    expected = standalone(python).read_bytes()
    execute([python, "-m", "fmu_components", "build", "Conveyor", "PureDelay", "--standalone"], tmp_path, BORROWED)
    assert (tmp_path / "PureDelay.fmu").read_bytes() == expected


def test_import_fmu_with_no_python(tmp_path, monkeypatch):
    hidden = tmp_path / "bin" / "omc"
    hidden.parent.mkdir()
    hidden.write_text(f'#!/bin/sh\nexec {shlex.join([*without_python(), program("omc")])} "$@"\n')
    hidden.chmod(0o755)
    monkeypatch.setenv("PATH", str(hidden.parent), prepend=os.pathsep)
    assert in_modelica(Experiment(standalone(sys.executable), {}, ROWS, 1.0), tmp_path)["outflow"] == [0, 2, 2]


@pytest.mark.parametrize("python", pythons())
@pytest.mark.parametrize("names", ["az", "za"])
def test_beside_ordinary_fmus_in_one_process(python, names, tmp_path):
    source = {"block": "EntitySource", "parameters": {"interarrivalTime": "0.9 + 0 * normal(0, 1)"}}
    components = dict(sorted(zip(names, ({"fmu": standalone(python), "parameters": {"inflow": 2}}, source))))
    export(System(components, stop_time=5, step_size=1), tmp_path / "system.ssp")
    execute([program("OMSimulator"), "--resultFile=result.csv", "system.ssp"], tmp_path, {})
    header, *_, last = (line.replace(" ", "").split(",") for line in (tmp_path / "result.csv").read_text().splitlines())
    result = dict(zip(header, last))
    assert (result[f"model.root.{names[0]}.outflow"], result[f"model.root.{names[1]}.departures"]) == ("2", "5")


def test_its_python_serves_other_fmus_after_its_folder_is_gone(tmp_path):
    script = "".join(
        f"""oms_newModel("m") oms_addSystem("m.root", oms_system_wc) oms_addSubModel("m.root.f", "{path}")
        oms_setStopTime("m", 3) oms_setFixedStepSize("m.root", 1) oms_instantiate("m") oms_initialize("m") oms_simulate("m")
        print("result", (oms_getReal("m.root.f.{name}"))) oms_terminate("m") oms_delete("m")
        """
        for path, name in ((standalone(sys.executable), "delayTime"), (fmu("EntitySource"), "timeOfNextEvent"))
    )
    (tmp_path / "run.lua").write_text(script)
    output = execute([*without_python(), program("OMSimulator"), "run.lua"], tmp_path, {})
    assert [float(line.split()[1]) for line in output.splitlines() if line.startswith("result")] == [1, 4]


@pytest.mark.parametrize("python", pythons())
def test_inside_a_host_that_runs_another_python(python, tmp_path):
    library, uri, guid, *_ = c_host_arguments(standalone(sys.executable))
    load = unpacked(standalone(sys.executable)).details["maxDelayTime"].valueReference
    script = f"""from ctypes import *
fmu = CDLL({str(library)!r}); fmu.fmi2Instantiate.restype = c_void_p
c, value = c_void_p(fmu.fmi2Instantiate(b"a", 1, b{guid!r}, b{uri!r}, None, 0, 0)), c_double()
print(fmu.fmi2EnterInitializationMode(c), fmu.fmi2ExitInitializationMode(c), fmu.fmi2DoStep(c, c_double(0), c_double(1), 1),
      fmu.fmi2GetReal(c, byref(c_uint({load})), c_size_t(1), byref(value)), value.value)"""
    assert execute([python, "-I", "-c", script], tmp_path) == "0 0 0 0 1e+60\n"


@pytest.mark.parametrize("python", pythons())
def test_an_ordinary_fmu_runs_on_each_python(python, tmp_path):
    host = [c_host(), *c_host_arguments(fmu("PureDelay"))]
    assert execute(host, tmp_path, {"FMU_COMPONENTS_PYTHON": python}).split()[2:] == ["2", "2"]


@pytest.mark.parametrize("package", ["numpy", "sqlite3"])
def test_a_package_that_cannot_be_bundled_is_refused_by_name(package, tmp_path):
    (tmp_path / "needy.py").write_text(
        f"import {package}\nfrom fmu_components.slave import Block\nclass Needy(Block): pass"
    )
    with pytest.raises(InputError, match=f"imports {package}, which cannot"):
        build(tmp_path / "needy.py", tmp_path, standalone=True)
    assert not list(tmp_path.glob("*.fmu"))


@pytest.mark.parametrize("python", pythons())
def test_the_python_that_an_fmu_starts_is_isolated(python, tmp_path):
    """From 3.14 on the launcher starts it another way."""
    (tmp_path / "flags.py").write_text(
        "import sys\nfrom fmu_components.slave import *\nclass Flags(Block):\n"
        "    inflow, outflow, load = Input(0.0, ''), Output(0.0, ''), Output(0.0, '')\n"
        "    def step(self, dt):\n"
        "        self.outflow = float(sys.flags.isolated + sys.flags.ignore_environment + sys.flags.no_site + sys.flags.utf8_mode)\n"
        "        self.load = float(sys.version_info.minor)\n"
    )
    (tmp_path / "typing.py").write_text("raise SystemExit")
    environment = {"FMU_COMPONENTS_PYTHON": python, "PYTHONPATH": str(tmp_path), "PYTHONHOME": str(tmp_path)}
    minor = execute([python, "-I", "-c", "import sys; print(sys.version_info.minor)"], tmp_path).strip()
    output = execute([c_host(), *c_host_arguments(build(tmp_path / "flags.py", tmp_path))], tmp_path, environment)
    assert output.split()[2:] == ["4", minor]
