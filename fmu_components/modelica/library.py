"""Writing the package, with its FMUs."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..fmi.modelica_names import is_free_name, obstacles
from ..packaging.archives import write_file, zipped
from ..packaging.builder import GARBLED, fmu_files
from ..packaging.registry import make_component
from .imported import imported_models, mended
from .models import block_model, converter_model, stock_model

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
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", GARBLED)  # `mended` mends that
        fmus = dict(fmu_files(block, block.__name__, values) for block in blocks)
    imported = imported_models({block: zipped(files) for block, files in fmus.items()})
    choices = {v.choices.name: v.choices.numbers for each in components for v in each.variables if v.choices}
    parts = {
        "Stocks": ("With the ports of the Business Simulation Library", filter(None, map(stock_model, components))),
        "Converters": ("They start as that library's settings say", filter(None, map(converter_model, components))),
        "Types": ("The enumerations", (_enumeration(*choice) for choice in choices.items())),
        "Imported": ("The FMUs as OpenModelica imports them", (mended(imported[each], each, name) for each in names)),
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
