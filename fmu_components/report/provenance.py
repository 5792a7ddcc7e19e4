"""What was simulated: the settings, the files and every parameter. Files go by their names, not by their folders."""

import hashlib
from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..core.clock import NEVER
from ..core.variables import FOR_MASTERS, MAX_INTEGER, Role, Variable
from ..engine.ports import Port
from ..systems.arrival_logs import LOG, is_file_name
from ..systems.plan import Plan
from .unit_labels import declared_unit
from .wording import duration, moment

_LONGEST_VALUE = 2000


class Request(NamedTuple):
    """What the user asked for, beyond what a plan knows."""

    target: str
    overrides: dict[str, str]
    """The values from `--set`."""
    options: Collection[str]
    """The keys of the system that the command line has replaced."""


class Setting(NamedTuple):
    name: str
    value: str
    is_overridden: bool


class File(NamedTuple):
    role: str
    name: str
    size: int
    digest: str


def settings(plan: Plan, request: Request) -> list[Setting]:
    """By their keys in a system file. Those that play no part in this run are left out."""
    system = plan.system
    is_random = any(Role.SEED in model.roles for model in plan.models.values())
    has_table = system.input is not None
    values = {
        "start_time": moment(plan, plan.start_time),
        "stop_time": moment(plan, plan.stop_time),
        "warm_up": system.warm_up is not None and moment(plan, system.warm_up),
        "time_unit": system.time_unit,
        "step_size": plan.step_size and duration(plan, plan.step_size, 12),
        "output_interval": system.output_interval and duration(plan, system.output_interval, 12),
        "master": system.master,
        "tolerance": system.master == "adaptive" and system.tolerance,
        "conserve": not system.conserve and "false",
        "midpoint": system.midpoint is not None and _text(system.midpoint),
        "seed": str(system.seed) if system.seed is not None else is_random and "none, so each block has its own",
        "interpolate": has_table and _text(system.interpolate),
        **{key: getattr(system, key) for key in ("lanes", "sheet", "row_length", "date_order", "time_zone")},
        **{key: _pairs(getattr(system, key)) for key in ("columns", "where", "initial")},
        "record": " ".join(system.record or ()),
    }
    return [Setting(key, str(value), key in request.options) for key, value in values.items() if value]


def files(plan: Plan, target: str) -> list[File]:
    """Call this before the run, so that it describes what was read."""
    system = plan.given.resolved()
    named: list[tuple[str, Any]] = [("model", target), ("input", system.input)]
    for spec in system.components.values():
        log = spec["parameters"].get(LOG)
        named += [("FMU", spec.get("fmu")), ("block", spec.get("block")), ("arrivals", is_file_name(log) and log)]
    # Backwards, so that a file keeps its first role.
    paths = {Path(_without_class(name)): role for role, name in named[::-1] if isinstance(name, str | PathLike)}
    found = (
        File(role, path.name, path.stat().st_size, _digest(path)) for path, role in paths.items() if path.is_file()
    )
    return list(dict.fromkeys(found))[::-1]


def _without_class(name: str | PathLike[str]) -> str:
    """A plugin may be given as `file.py:Class`."""
    file, separator, _ = str(name).rpartition(".py:")
    return f"{file}.py" if separator else str(name)


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def overrides(request: Request) -> dict[str, str]:
    return {name: Path(value).name if name.endswith(LOG) else value for name, value in request.overrides.items()}


def parameters(plan: Plan) -> Iterator[list[str]]:
    """Each one's name, component, value, unit, origin and description. An input that nothing drives is one too."""
    changed, driven, given = {*plan.given.changed, *plan.system.changed}, set(plan.driven), plan.given.resolved()
    shared = [(name, value, "A value that components share.") for name, value in plan.given.parameters.items()]
    shared += [(f"pools.{name}", size, "The number of servers.") for name, size in plan.system.pools.items()]
    for name, value, description in shared:
        yield [name, "", _text(value), "", "override" if name in changed else "model", description]
    for component, model in plan.models.items():
        own = given.components.get(component, {}).get("parameters", {})
        for variable in model.variables.values():
            port = Port(component, variable.name)
            if variable.is_settable and port not in driven and not variable.name.startswith(FOR_MASTERS):
                value = plan.value(port)
                if variable.name == LOG and is_file_name(own.get(LOG)):
                    value = Path(own[LOG]).name
                is_derived = variable.name in plan.values[component] or plan.members.is_given(port)
                origin = "model" if variable.name in own else "derived" if is_derived else "default"
                origin = "override" if str(port) in changed else origin
                yield [
                    str(port),
                    component,
                    _shown(variable, value),
                    declared_unit(plan, port),
                    origin,
                    variable.description,
                ]


def _shown(variable: Variable, value: Any) -> str:
    names = {number: name for name, number in variable.choices.numbers.items()} if variable.choices else {}
    is_limit = value == NEVER or (value == MAX_INTEGER and variable.role != Role.SEED)
    return names.get(value) or ("no limit" if is_limit else _text(value))


def _text(value: Any) -> str:
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    text = Path(value).name if isinstance(value, PathLike) else str(value)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _pairs(table: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {_text(value)}" for key, value in table.items())
