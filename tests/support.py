"""What the tests share."""

import csv
import itertools
import json
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException

from fmu_components import System, build
from fmu_components.conformance.driver import Driver, unpacked
from fmu_components.conformance.hosts import execute, program, require, run_omc
from fmu_components.packaging.locate import shared_library

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
TANK = str(EXAMPLES / "plugin" / "tank_block.py")
CASES = json.loads((ROOT / "tests" / "reference" / "cases.json").read_text())
FREE, FIXED_VALUE, STEADY_STATE = 1, 2, 3
AUTO, HELD, CONTINUOUS = 1, 2, 3

_scratch = TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@cache
def fmu(block, **values):
    """An FMU that is built once for all tests."""
    return build(block, SCRATCH / str(fmu.cache_info().misses), values=values)


def started(block, start=0.0, **values):
    return Driver(fmu(block) if isinstance(block, str) else block, values).initialize(start)


def series(block, name, step, rows):
    """An output at the start and after each step."""
    values = [block[name]]
    for row in rows:
        block.step(step, row)
        values.append(block[name])
    return values


@contextmanager
def refusal(block, text):
    with pytest.raises(FMICallException, match="status 3"):
        yield
    assert text in block.messages[-1]


def reference(case):
    """A BSL trace: the block, its parameters, the inputs for each step, and the expected outputs."""
    with (ROOT / "tests" / "reference" / f"{case}.csv").open() as file:
        rows = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    inputs = [{name: row[name] for name in ("inflow", "u") if name in row} for row in rows]
    if case == "Conveyor_variable":
        inputs = [{**row, "u": following["u"]} for row, following in itertools.pairwise(inputs)] + inputs[-1:]
    parameters = dict(CASES[case]["parameters"])
    parameters["init"] = {"FixedValue": FIXED_VALUE, "SteadyState": STEADY_STATE}[parameters["init"]]
    expected = {name: pytest.approx([row[name] for row in rows], abs=1e-8) for name in ("outflow", "load")}
    return CASES[case]["block"], parameters, inputs[:-1], expected


def block(name, **parameters):
    return {"block": name, "parameters": parameters}


def network(*connections, **components):
    return System(components, list(connections))


def visits(path, name):
    with path.open() as file:
        return [row for row in csv.DictReader(file) if row["block"] == name]


def table(**columns):
    columns = {name.replace("__", "."): values for name, values in columns.items()}
    return np.array(list(zip(*columns.values())), dtype=[(name, float) for name in columns])


def command(*arguments, folder=None, **options):
    """Run the command line in a process of its own."""
    words = [sys.executable, "-m", "fmu_components", *map(str, arguments)]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120, **options)


def python(code, folder, *arguments):
    """Run a script in a process of its own, which has to end with exit code 0."""
    (folder / "script.py").write_text(code)
    return execute([sys.executable, "script.py", *arguments], folder)


def require_libpython():
    require(shared_library(), "this Python's shared library")


@cache
def c_host(*flags):
    require_libpython()
    output = SCRATCH / f"host{c_host.cache_info().misses}.exe"
    execute(
        [sys.executable, "-m", "ziglang", "cc", "-O1", ROOT / "benchmarks" / "host.c", "-o", output, *flags], SCRATCH
    )
    return output


def c_host_arguments(path, folder=None):
    """For benchmarks/host.c: 100 steps of a PureDelay with an inflow of 2, which print the outflow and the load."""
    model = unpacked(path)
    folder = folder or model.folder
    at = {name: variable.valueReference for name, variable in model.details.items()}
    library = folder / "binaries" / "linux64" / f"{model.description.coSimulation.modelIdentifier}.so"
    ports = [f"R{at['inflow']}=2", f"?{at['outflow']}", f"?{at['load']}"]
    return [library, (folder / "resources").as_uri(), model.description.guid, 0, 100, 0.125, *ports]


@cache
def modelica_plant(gain="parameter"):
    """examples/modelica/Plant.mo, exported by OpenModelica. Its rollback works only with a constant gain."""
    program("omc")
    folder = SCRATCH / f"plant-{gain}"
    folder.mkdir()
    commands = 'setCommandLineOptions("-d=fmuExperimental"); buildModelFMU(Plant, version="2.0", fmuType="cs");'
    run_omc(folder, [], (EXAMPLES / "modelica" / "Plant.mo").read_text().replace("parameter", gain), commands)
    return folder / "Plant.fmu"
