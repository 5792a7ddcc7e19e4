"""One experiment, run in any of the real hosts. Each host gives the outputs at the communication points."""

import csv
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from ..fmi.carrier import model_name
from .driver import unpacked

Trace = dict[str, list[float]]

CONNECTORS = " ".join(
    f"connector {t}Input = input {t}; connector {t}Output = output {t};" for t in ("Real", "Integer", "Boolean")
)
"""What an imported FMU needs of the Modelica Standard Library."""


class HostError(Exception):
    """The host did not finish. The text is all that it printed."""


@dataclass
class Experiment:
    """A run of one FMU with equal steps. Unless `outputs` are named, it records all that are Real or Integer."""

    fmu: Path
    parameters: Mapping[str, Any]
    rows: Sequence[Mapping[str, Any]]
    """The inputs for each step. The first are also those of the initialization."""
    step: float
    start: float = 0.0
    outputs: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.unpacked = unpacked(self.fmu)
        self.model = self.unpacked.model
        numbers = [name for name in self.model.outputs if self.model.variable(name).type in ("Real", "Integer")]
        self.outputs = self.outputs or numbers
        self.times = [self.start + index * self.step for index in range(len(self.rows) + 1)]


def require(found: object, what: str) -> Any:
    """Skip a test that lacks a host, or fail it if FMU_COMPONENTS_REQUIRE_HOSTS is set."""
    if not found:
        (pytest.fail if os.environ.get("FMU_COMPONENTS_REQUIRE_HOSTS") else pytest.skip)(f"{what} is not installed")
    return found


def program(name: str) -> str:
    """The path of a program that a test needs."""
    return str(require(shutil.which(name), name))


def execute(command: Sequence[object], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Run a command in a folder, and return all that it printed. A failure raises HostError."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    if done.returncode:
        raise HostError(f"exit code {done.returncode}\n{done.stdout}")
    return done.stdout


def read_trace(path: Path, times: Sequence[float], columns: Mapping[str, str]) -> Trace:
    """For each time, the last row of a result file that is at that time. `columns` maps our names to the file's."""
    with path.open(newline="") as file:
        rows = {round(float(row["time"]), 11): row for row in csv.DictReader(file, skipinitialspace=True)}
    return {name: [float(rows[round(time, 11)][column]) for time in times] for name, column in columns.items()}


def _in_python(host: str, package: str) -> Callable[[Experiment, Path], Trace]:
    def run(experiment: Experiment, folder: Path) -> Trace:
        variables = {
            name: (v.type, experiment.unpacked.details[name].valueReference)
            for name, v in experiment.model.variables.items()
        }
        job = {name: getattr(experiment, name) for name in ("parameters", "rows", "step", "times", "outputs")}
        (folder / "job.json").write_text(json.dumps({**job, "fmu": str(experiment.fmu), "variables": variables}))
        execute([python_with(package), "-I", Path(__file__).with_name("python_hosts.py"), host], folder)
        trace: Trace = json.loads((folder / "trace.json").read_text())
        return trace

    return run


def python_with(package: str) -> str:
    """The path of a Python that has this package."""
    if importlib.util.find_spec(package):
        return sys.executable
    # PyFMI comes from conda, and so usually lives in another environment on PATH.
    folders = [Path(folder) for folder in os.get_exec_path()]
    found = [folder for folder in folders if any(folder.parent.glob(f"lib/python3*/site-packages/{package}"))]
    return str(require(found, package)[0] / "python")


def in_omsimulator(experiment: Experiment, folder: Path, wrapper: Sequence[str] = ()) -> Trace:
    """Run an experiment in OMSimulator, with no environment variables. `wrapper` is a command to start it with."""

    def setting(values: Mapping[str, Any]) -> list[str]:
        typed = ((experiment.model.variable(name).type, name, value) for name, value in values.items())
        return [f'check(oms_set{type}("m.root.f.{name}", {json.dumps(value)}))' for type, name, value in typed]

    script = [
        "function check(status) if status > 1 then os.exit(1) end end",
        'oms_newModel("m") oms_addSystem("m.root", oms_system_wc)',
        f'check(oms_addSubModel("m.root.f", [==[{experiment.fmu}]==]))',
        f'oms_setStartTime("m", {experiment.start}) oms_setStopTime("m", {experiment.times[-1]})',
        f'oms_setFixedStepSize("m.root", {experiment.step}) oms_setResultFile("m", "result.csv")',
        'check(oms_instantiate("m"))',
        *setting({**experiment.parameters, **experiment.rows[0]}),
        'check(oms_initialize("m"))',
    ]
    for row, end in zip(experiment.rows, experiment.times[1:]):
        script += [*setting(row), f'check(oms_stepUntil("m", {end - 1e-9 * experiment.step}))']
    (folder / "run.lua").write_text("\n".join([*script, 'oms_terminate("m") oms_delete("m")']), encoding="utf-8")
    execute([*wrapper, program("OMSimulator"), "run.lua"], folder, {})
    return read_trace(
        folder / "result.csv", experiment.times, {name: f"m.root.f.{name}" for name in experiment.outputs}
    )


def run_omc(folder: Path, fmus: Sequence[Path], source: str, commands: str) -> str:
    """Import the FMUs, load the Modelica `source`, and run the commands."""
    library = (
        f"package Modelica package Blocks package Interfaces {CONNECTORS} end Interfaces; end Blocks; end Modelica;"
    )
    (folder / "source.mo").write_text(f"{library}\n{source}", encoding="utf-8")
    script = ['loadFile("source.mo");']
    for fmu in fmus:
        (folder / fmu.stem).mkdir(exist_ok=True)
        script += [f'loadFile("{fmu.stem}/" + importFMU({json.dumps(str(fmu))}, cd() + "/{fmu.stem}"));']
    (folder / "run.mos").write_text("\n".join([*script, commands, "getErrorString();"]), encoding="utf-8")
    return execute([program("omc"), "run.mos"], folder)


def simulate_in_omc(
    folder: Path, fmus: Sequence[Path], source: str, times: Sequence[float], names: Sequence[str], options: str = ""
) -> Trace:
    """Simulate the model `M` in `source`, with results at the equally spaced `times`."""
    span = f"startTime={times[0]}, stopTime={times[-1]}, numberOfIntervals={len(times) - 1}"
    output = run_omc(folder, fmus, source, f'simulate(M, {span}, outputFormat="csv"{options and ", "}{options});')
    if "The simulation finished successfully" not in output or "FMU status:Error" in output:
        raise HostError(output)
    return read_trace(folder / "M_res.csv", times, {name: name for name in names})


def in_modelica(experiment: Experiment, folder: Path) -> Trace:
    """Run an experiment in OpenModelica, through `importFMU`, with the parameters as modifiers."""
    model = experiment.model
    imported = f"{experiment.unpacked.description.coSimulation.modelIdentifier}_me_FMU"

    def literal(name: str, value: Any) -> str:
        variable = model.variable(name)
        choices = {number: choice for choice, number in variable.choices.numbers.items()} if variable.choices else {}
        return f"{imported}.{variable.choices.name}.{choices[value]}" if variable.choices else json.dumps(value)

    parameters = {"communicationStep": experiment.step, **experiment.parameters}
    modifiers = ", ".join(f"{model_name(name)} = {literal(name, value)}" for name, value in parameters.items())
    equations = []
    for name in (name for name, variable in model.variables.items() if variable.causality == "input"):
        values = [experiment.rows[0].get(name, model.variable(name).start)]
        for row in experiment.rows[1:]:
            values.append(row.get(name, values[-1]))
        changes = [
            (time, before) for time, before, after in zip(experiment.times[1:], values, values[1:]) if before != after
        ]
        branches = "".join(f"if time < {time} then {literal(name, value)} else" for time, value in changes)
        equations.append(f"f.{model_name(name)} = {branches} {literal(name, values[-1])};")
    source = f"model M\n{imported} f({modifiers});\nequation\n" + "\n".join(equations) + "\nend M;"
    names = {name: f"f.{model_name(name)}" for name in experiment.outputs}
    trace = simulate_in_omc(folder, [experiment.fmu], source, experiment.times, list(names.values()))
    return {name: trace[column] for name, column in names.items()}


HOSTS: dict[str, Callable[[Experiment, Path], Trace]] = {
    "fmpy": _in_python("fmpy", "fmpy"),
    "fmpy-exchange": _in_python("fmpy_exchange", "fmpy"),
    "pyfmi": _in_python("pyfmi", "pyfmi"),
    "pyfmi-exchange": _in_python("pyfmi_exchange", "pyfmi"),
    "libcosim": _in_python("libcosim", "libcosimpy"),
    "omsimulator": in_omsimulator,
    "modelica": in_modelica,
}
