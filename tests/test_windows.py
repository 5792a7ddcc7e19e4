"""Windows, under Wine. FMU_COMPONENTS_WINDOWS_PYTHON names a python.exe that has this package's dependencies."""

import os
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT, c_host, c_host_arguments, fmu
from versions import fmu3

from fmu_components.conformance.driver import unpacked
from fmu_components.conformance.hosts import HostError, execute, program, require

pytestmark = pytest.mark.xdist_group("wine")


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, folder):
        self.python = require(os.environ.get("FMU_COMPONENTS_WINDOWS_PYTHON"), "a Windows Python")
        self.folder, self.c_host = folder, folder / "host.exe"
        # zig would first build the C runtime, which takes minutes.
        compiler, source = program("x86_64-w64-mingw32-gcc"), ROOT / "benchmarks" / "host.c"
        execute([compiler, "-O1", "-static", source, "-lwinpthread", "-o", self.c_host], folder)
        # The package as it would be installed: its code, and its metadata with the entry points.
        site = folder / "site"
        shutil.copytree(ROOT / "fmu_components", site / "fmu_components")
        info = next(file for file in distribution("fmu-components").files if file.name == "METADATA").locate().parent
        shutil.copytree(info, site / info.name)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
            "PYTHONPATH": windows_path(site),
        }
        self.run("cmd", "/c", "exit")

    def run(self, *words, **environment):
        return execute([program("wine"), *words], self.folder, {**self.environment, **environment}).replace("\r", "")

    def host(self, path, *extra, **environment):
        """The outflow and the load from the C host."""
        folder = self.folder / "dir é %41" / path.parent.name
        shutil.copytree(unpacked(path).folder, folder, dirs_exist_ok=True)
        library = shutil.copy(folder / "binaries" / "win64" / "PureDelay.dll", self.folder)
        _, uri, *rest = c_host_arguments(path, folder)
        return self.run(
            self.c_host, windows_path(library), uri.replace("file://", "file:///Z:"), *rest, *extra, **environment
        ).split()[2:]


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    return Wine(tmp_path_factory.mktemp("wine"))


def test_fmpy_runs_both_kinds_and_shows_errors(wine):
    script = f"""import fmpy
path = {windows_path(fmu("PureDelay"))!r}
for kind in ("CoSimulation", "ModelExchange"):
    print(*fmpy.simulate_fmu(path, fmi_type=kind, solver="Euler", stop_time=2, output_interval=0.5, record_events=False,
        start_values=dict(inflow=2, communicationStep=0.5))["outflow"])
try: fmpy.simulate_fmu(path, start_values=dict(delayTime=-1))
except Exception: print("survived")
print(*fmpy.simulate_fmu({windows_path(fmu3("PureDelay"))!r}, stop_time=2, output_interval=2, use_event_mode=True,
    early_return_allowed=True, start_values=dict(inflow=2, delayTime=0.75))[["time", "outflow"]].tolist())"""
    (wine.folder / "script.py").write_text(script)
    assert wine.run(wine.python, "script.py").splitlines() == [
        *["0.0 0.0 2.0 2.0 2.0"] * 2,
        "[ERROR] PureDelay: delayTime = -1.0: use at least 0",
        "survived",
        "(0.0, 0.0) (0.75, 0.0) (0.75, 2.0) (2.0, 2.0)",
    ]


def test_a_c_host_finds_python_without_path(wine):
    path, key = fmu("PureDelay"), r"HKCU\Software\Python\PythonCore\3.x"
    with pytest.raises(HostError, match=r"exit code 2\s+host: This FMU needs 64-bit Python"):
        wine.host(path)
    assert wine.host(path, FMU_COMPONENTS_PYTHON=windows_path(wine.python)) == ["2", "2"]
    wine.run("reg", "add", key + r"\InstallPath", "/v", "ExecutablePath", "/d", windows_path(wine.python), "/f")
    try:
        assert wine.host(path) == ["2", "2"]
        with pytest.raises(HostError, match=r"host: delayTime = -1\.0: use at least 0"):
            wine.host(path, f"R{unpacked(path).details['delayTime'].valueReference}=-1")
    finally:
        wine.run("reg", "delete", key, "/f")


@pytest.mark.parametrize("options", [[], ["--standalone"]])
def test_an_fmu_built_there_runs_in_a_c_host_there_and_here(wine, options):
    name = f"built{len(options)}"
    wine.run(wine.python, "-m", "fmu_components", "build", "PureDelay", "--output", name, *options)
    path = wine.folder / name / "PureDelay.fmu"
    assert path.stat().st_size <= 6_000_000
    assert bool(options) != (unpacked(path).folder / "resources" / "python-x86_64-windows.txt").exists()
    assert wine.host(path) == ["2", "2"]
    linux_host = [c_host(), *c_host_arguments(path)]
    assert execute(linux_host, wine.folder, {"PATH": str(Path(sys.executable).parent)}).split()[2:] == ["2", "2"]


def test_the_run_command(wine):
    system = EXAMPLES / "packets" / "system.toml"
    arguments = ["-m", "fmu_components", "run", "--record", "link.departures", "buffer.size", "--stop-time", "30"]
    wine.run(wine.python, *arguments[:3], windows_path(system), *arguments[3:], "-o", "out.csv", "--report", "out.html")
    here = execute([sys.executable, *arguments[:3], system, *arguments[3:]], wine.folder)
    there = (wine.folder / "out.csv").read_text()
    assert [line.partition(",")[2] for line in there.splitlines()] == [
        line.partition(",")[2] for line in here.splitlines()
    ]
