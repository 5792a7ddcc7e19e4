"""The models that OpenModelica's `importFMU` writes, and the mending that they need."""

import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.errors import InputError
from ..packaging.archives import write_file
from .text import quoted


def imported_models(fmus: Mapping[str, bytes]) -> dict[str, str]:
    """The model that `importFMU` makes of each."""
    if not (omc := shutil.which("omc")):
        raise InputError("OpenModelica's omc is not on PATH, and it has to import the FMUs. Add its bin folder")
    with TemporaryDirectory(prefix="fmu-components-") as scratch:
        folder = Path(scratch)
        for name, data in fmus.items():
            write_file(folder / name / f"{name}.fmu", data)
        script = [f'importFMU("{name}/{name}.fmu", cd() + "/{name}");' for name in fmus]
        write_file(folder / "import.mos", "\n".join([*script, "getErrorString();"]).encode())
        done = subprocess.run([omc, "import.mos"], cwd=folder, capture_output=True, text=True, errors="replace")
        models = {name: folder / name / f"{name}_me_FMU.mo" for name in fmus}
        if missing := [name for name, model in models.items() if not model.exists()]:
            raise InputError(f"omc could not import {missing[0]}: {(done.stdout + done.stderr).strip()[-500:]}")
        return {name: model.read_text(encoding="utf-8") for name, model in models.items()}


def mended(model: str, block: str, package: str) -> str:
    """An imported model as a part of the package."""
    place = f"OpenModelica.Scripting.uriToFilename({quoted(f'modelica://{package}/Resources/{block}')})"
    changes: dict[str, str | Callable[[re.Match[str]], str]] = {
        # It needs no fixed folder and no other library, and shares its enumerations.
        r'constant String fmuWorkingDir = ".*";': f"parameter String fmuWorkingDir = {place};",
        r"Modelica\.Blocks\.Interfaces\.": f"{package}.Interfaces.",
        r"^  type (\w+) = enumeration\([^;]*\);": rf"  import {package}.Types.\1;",
        # A tunable parameter is declared as not fixed, and would get a warning along with its value.
        r"^(  parameter \w+ \w+\(start=.*?),fixed=false\)": r"\1)",
        # With one equation for all outputs, a loop through any of them has them all as unknowns.
        r"^  \{(.*)\} = (fmi2Functions\.fmi2Get(?:Real|Boolean))\(fmi2me, \{(.*)\}, (\w+)\);": _read_one_by_one,
        # The model keeps a Boolean as an int, but the C code that it calls keeps it as a byte. So Booleans pass one
        # by one, and only the lowest byte of a result counts.
        r"(\w+) := (fmi2Functions\.fmi2SetBoolean)\(fmi2me, \{(.*)\}, \{(.*)\}\);": _set_one_by_one,
        r"output Boolean (booleanValues\[)": r"output Integer \1",
        r"= (scalar\(fmi2Functions\.fmi2GetBoolean\(.*);": r"= mod(\1, 256) <> 0;",
    }
    for pattern, replacement in changes.items():
        model = re.sub(pattern, replacement, model, flags=re.M)
    return model


def _read_one_by_one(equation: re.Match[str]) -> str:
    names, function, references, after = equation.groups()
    pairs = zip(names.split(", "), references.split(", "))
    return "\n".join(f"  {name} = scalar({function}(fmi2me, {{{at}}}, {after}));" for name, at in pairs)


def _set_one_by_one(statement: re.Match[str]) -> str:
    result, function, references, names = statement.groups()
    pairs = zip(names.split(", "), references.split(", "))
    calls = ", ".join(f"scalar({function}(fmi2me, {{{at}}}, {{{name}}}))" for name, at in pairs)
    return f"{result} := {{{calls}}};"
