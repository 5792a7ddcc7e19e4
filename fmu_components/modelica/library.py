"""Writing the package, with its FMUs."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..core.errors import InputError
from ..fmi.modelica_names import is_free_name, obstacles
from ..packaging.archives import write_file, zipped
from ..packaging.builder import fmu_files
from ..packaging.registry import make_component
from .models import block_model, converter_model, stock_model
from .text import quoted

_MARK = "// Written by `fmu-components modelica`, which replaces this file."
_PARTS = ("Converters", "Imported", "Interfaces", "Stocks", "Types", "Resources")


def write_package(blocks: Sequence[type], output: Path, name: str, values: Mapping[str, Any]) -> Path:
    """Write `output/name`, with `values` as the blocks' defaults and settings. Returns the file to load."""
    file = output / name / "package.mo"
    if not is_free_name(name):
        raise InputError(f"the name {name!r} must be letters, digits and _, and not be reserved in Modelica")
    if file.exists() and not file.read_bytes().startswith(_MARK.encode()):
        raise InputError(f"{file} is another package. Choose another --output or --name")
    components = [make_component(block, values) for block in blocks]
    names = [component.model.name for component in components]
    for component, block in zip(components, names):
        if not is_free_name(block) or [*names, *_PARTS, name].count(block) > 1:
            raise InputError(f"the package cannot hold a model named {block}: the name is taken. Rename the class")
        for obstacle in obstacles(component.variables):
            raise InputError(f"{block}: {obstacle}")
    fmus = dict(fmu_files(block, block.__name__, values) for block in blocks)
    imported = _imported({block: zipped(files) for block, files in fmus.items()})
    choices = {v.choices.name: v.choices.numbers for each in components for v in each.variables if v.choices}
    parts = {
        "Stocks": ("With the ports of the Business Simulation Library", filter(None, map(stock_model, components))),
        "Converters": ("They start as that library's settings say", filter(None, map(converter_model, components))),
        "Types": ("The enumerations", (_enumeration(*choice) for choice in choices.items())),
        "Imported": ("The FMUs as OpenModelica imports them", (_tidied(imported[each], each, name) for each in names)),
    }
    text = [f'{_MARK}\npackage {name} "Delay blocks that run as FMUs"', *map(block_model, components)]
    text.append(Path(__file__).with_name("Interfaces.mo").read_text(encoding="utf-8"))
    text += [
        f'package {part} "{about}"\n' + "\n\n".join([*items, f"end {part};"]) for part, (about, items) in parts.items()
    ]
    for block, files in fmus.items():
        for path, data in files.items():
            write_file(file.parent / "Resources" / block / path, data)
    write_file(file, "\n\n".join([*text, f"end {name};\n"]).encode())
    return file


def _enumeration(name: str, numbers: Mapping[str, int]) -> str:
    return f"type {name} = enumeration({', '.join(sorted(numbers, key=numbers.__getitem__))});"


def _imported(fmus: Mapping[str, bytes]) -> dict[str, str]:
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


def _tidied(model: str, block: str, package: str) -> str:
    """An imported model that needs no other library and no fixed folder, and that takes enumerations from `Types`."""
    place = f"OpenModelica.Scripting.uriToFilename({quoted(f'modelica://{package}/Resources/{block}')})"
    model = re.sub(r'constant String fmuWorkingDir = ".*";', f"parameter String fmuWorkingDir = {place};", model)
    model = re.sub(r"^  type (\w+) = enumeration\([^;]*\);", r"  import " + package + r".Types.\1;", model, flags=re.M)
    model = re.sub(
        r"^(  parameter \w+ \w+\([^\n\"]*?)fixed *= *false(?=[^\n]*\) *=)", r"\1fixed = true", model, flags=re.M
    )
    # With one equation for all outputs, a loop through any of them has them all as unknowns.
    model = re.sub(
        r"^  \{(.*)\} = (fmi2Functions\.fmi2GetReal)\(fmi2me, \{(.*)\}, (\w+)\);", _one_by_one, model, flags=re.M
    )
    return model.replace("Modelica.Blocks.Interfaces.", f"{package}.Interfaces.")


def _one_by_one(equation: re.Match[str]) -> str:
    names, function, references, after = equation.groups()
    pairs = zip(names.split(", "), references.split(", "))
    return "\n".join(f"  {name} = scalar({function}(fmi2me, {{{at}}}, {after}));" for name, at in pairs)
