"""Building an FMU from a block, or from a whole system."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.arrays import in_lane
from ..core.errors import InputError, at
from ..core.stateful import class_path
from ..engine.ports import Port
from ..packaging import builder
from ..packaging.archives import write_file, zipped
from ..packaging.bundle import Bundle, bundle_for
from ..packaging.own_code import Files
from ..packaging.registry import BlockSource, find_block
from .arrival_logs import with_log_read
from .system import SINGLE, System

if TYPE_CHECKING:
    from .plan import Plan

_MODULE = "packed_system"
_SOURCE = '''"""A system as one block."""

import json
import os

from fmu_components.packed.block import packed_class
from fmu_components.packed.blueprint import Blueprint
{imports}

with open(os.path.join(os.path.dirname(__file__), "{module}.json"), encoding="ascii") as file:
    globals()[{name!a}] = packed_class({name!a}, {{{classes}}}, Blueprint(**json.load(file)), {description!a})
'''


def is_system(source: object) -> bool:
    """Whether this is a system or its file, and no block."""
    return isinstance(source, System) or (isinstance(source, str | Path) and str(source).lower().endswith(".toml"))


def build(
    block: BlockSource | System,
    output: str | Path = ".",
    *,
    name: str | None = None,
    values: Mapping[str, Any] | None = None,
    fmi: int = 2,
    standalone: bool = False,
    include: Iterable[str | Path] = (),
) -> Path:
    """Write `output/name.fmu`, with `values` as its start values and settings, and return its path.

    In place of a block it takes a system, or its file. `fmi` is the version of the standard, 2 or 3. A standalone FMU
    carries this Python, and needs none on a machine of the same platform. `include` names files and folders that a
    block reads but whose names are not written out in its code.
    """
    values = values or {}
    if isinstance(block, System) or is_system(block):
        name, files = _system_files(block, name, values, fmi, standalone, list(map(Path, include)))
    else:
        values = with_log_read(values, values.values())
        name, files = builder.fmu_files(
            find_block(block), name, values, fmi=fmi, standalone=standalone, include=include
        )
    path = Path(output, f"{name}.fmu")
    write_file(path, zipped(files))
    return path


def _system_files(
    source: Any, name: str | None, values: Mapping[str, Any], fmi: int, standalone: bool, include: list[Path]
) -> tuple[str, Files]:
    from .plan import Plan  # these need NumPy, which the build of a block does without
    from .system_file import load

    system = load(source).with_values(values)
    if SINGLE in system.components:
        raise InputError("give the system's component a name")
    for component, spec in system.components.items():
        if "fmu" in spec:
            raise InputError(
                f"components.{component} is an FMU, and only blocks can be packed. Export the system instead"
            )
    with Plan(system, is_packed=True) as plan:
        ports = {element: behind for name in system.ports for element, behind in _elements(plan, name).items()}
        if not system.ports:  # an FMU's lanes go by their numbers
            shown = zip(map(str, plan.columns) if system.lanes else plan.names, plan.columns)
            ports = {name: [port] for name, port in shown if plan.variable(port).causality == "output"}
        name = name or ("system" if isinstance(source, System) else builder.as_identifier(Path(source).stem))
        return name, packed_files(plan, name, list(plan.models), ports, fmi=fmi, standalone=standalone, include=include)


def _elements(plan: "Plan", name: str) -> dict[str, list[Port]]:
    """The variables behind a port, or behind each of its elements if they are arrays."""
    from ..packed.blueprint import POOL

    with at(f"ports.{name}"):
        arrays = [
            [Port(POOL, pool)] if (pool := plan.system.pool_in(each)) else plan.connections.ports(each)
            for each in plan.system.behind(name)
        ]
        ports = [port for array in arrays for port in array]
        variables = [plan.variable(port) for port in ports if port.component != POOL]
        kinds = {(v.causality, v.type, v.tunable) for v in variables} | {
            ("parameter", "Integer", False) for p in ports if p.component == POOL
        }
        if len(kinds) > 1 or (len(arrays) > 1 and variables and not variables[0].is_settable):
            raise InputError("several variables can share a port only if they are inputs, or parameters, of one type")
        if len(set(map(len, arrays))) > 1:
            raise InputError("several variables can share a port only if they have the same number of lanes")
        if fed := set(ports).intersection(plan.fed):
            raise InputError(f"{min(fed)} is already driven by the table")
    if len(arrays[0]) == 1:
        return {name: ports}
    return {in_lane(name, lane): list(behind) for lane, behind in enumerate(zip(*arrays), 1)}


def packed_files(
    plan: "Plan",
    name: str,
    members: Collection[str],
    ports: Mapping[str, Sequence[Port]],
    *,
    reals: Collection[str] = (),
    fmi: int = 2,
    standalone: bool = False,
    include: Sequence[Path] = (),
) -> Files:
    """The FMU for some of a plan's blocks. The ports in `reals` are Reals, whatever they stand for."""
    from ..packed.block import packed_class
    from ..packed.blueprint import Blueprint

    system, table, made_from = plan.system, plan.table, plan.members.made_from
    columns = [
        (port, cells.tolist())
        for port, cells in zip(plan.fed, table.columns if table else ())
        if port.component in members
    ]
    is_whole = len(members) == len(plan.models)
    blueprint = Blueprint(
        {each: plan.members.blocks[each].values for each in members},
        ports,
        list(reals),
        [(Port(each, key), value) for each in members for key, value in plan.values[each].items()],
        [pair for pair in plan.sources.items() if all(end.component in members for end in pair)],
        [
            (port, each)
            for port, each in plan.sources.conversions.items()
            if {port[0], plan.sources[port][0]} <= {*members}
        ],
        [link for link in plan.links if link.source in members],
        system.pools,
        list(plan.conditions().items()) if is_whole else [],
        table.times.tolist() if table and columns else [],
        columns,
        system.interpolate,
        plan.start_time,
        plan.stop_time if plan.has_stop_time else None,
        system.step_size,
        plan.finer_step() if is_whole and plan.has_stop_time and plan.is_packed else None,
        system.master,
        system.tolerance,
        system.conserve,
        plan.midpoint,
        system.warm_up,
    )
    classes = {each: made_from[each][0] for each in members}
    description = f"A system of {len(members)} blocks: {_some(members)}."
    if labels := plan.members.lanes.labels:
        description += f" Its lanes, in their order: {_some(labels)}."
    description = re.sub(r'["\\\x00-\x1f]', " ", description)
    bundle = _bundle(name, classes, description, include)
    bundle.files[f"{_MODULE}.json"] = json.dumps(blueprint._asdict(), default=_as_number).encode()
    slave = packed_class(name, classes, blueprint, description)
    return builder.fmu_files(slave, name, {}, fmi=fmi, standalone=standalone, bundle=bundle)[1]


def _some(names: Collection[str]) -> str:
    return ", ".join(list(names)[:20]) + ", …" * (len(names) > 20)


def _as_number(value: Any) -> Any:
    return value.item()  # one of NumPy's


def _bundle(name: str, classes: Mapping[str, type], description: str, include: Sequence[Path]) -> Bundle:
    """The plugins' code, and a module that makes the system's block."""
    whole, imports, kinds = Bundle(_MODULE, packages={_MODULE}), [], list(dict.fromkeys(classes.values()))
    for number, kind in enumerate(kinds):
        is_ours = class_path(kind).startswith("fmu_components.")
        whole.merge(bundle := bundle_for(kind, () if is_ours else include))
        imports.append(f"from {bundle.module} import {kind.__name__} as _block_{number}")
    listed = ", ".join(f"{each!a}: _block_{kinds.index(kind)}" for each, kind in classes.items())
    fields = {
        "imports": "\n".join(imports),
        "module": _MODULE,
        "name": name,
        "classes": listed,
        "description": description,
    }
    whole.files[f"{_MODULE}.py"] = _SOURCE.format(**fields).encode()
    return whole
