"""What the subcommands for systems do with their common options."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import TextIO

from ..core.errors import InputError
from ..systems.arrival_logs import LOG, is_file_name
from ..systems.system import System
from ..systems.system_file import load


def chosen_system(options: Namespace) -> System:
    """The target, with the options in place of its own settings."""
    given = {field.name: getattr(options, field.name, None) for field in fields(System)}
    system = replace(load(options.target), **{name: value for name, value in given.items() if value is not None})
    system = system.with_values(dict(options.set))
    used = [options.target, system.input, *(spec.get("fmu") for spec in system.components.values())]
    used += [log for spec in system.components.values() if is_file_name(log := spec["parameters"].get(LOG))]
    taken = {Path(path).resolve() for path in used if path}
    for path in filter(
        None, (getattr(options, name, None) for name in ("output", "plot", "report", "runs", "entity_log"))
    ):
        if path.resolve() in taken:
            raise InputError(f"{path} would be overwritten, but this command uses it. Choose another name")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file")
        taken.add(path.resolve())
    return system


def open_output(path: Path | None, cleanup: ExitStack) -> TextIO:
    if path is None:
        return sys.stdout
    path.parent.mkdir(parents=True, exist_ok=True)
    return cleanup.enter_context(path.open("w", encoding="utf-8", newline=""))
