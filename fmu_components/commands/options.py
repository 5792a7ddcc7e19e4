"""What the subcommands for systems do with their common options."""

from argparse import Namespace
from dataclasses import fields, replace

from ..systems.sheets import split_unit
from ..systems.system import System
from ..systems.system_file import load
from .assignments import as_table


def chosen_system(options: Namespace) -> System:
    """The target, with the options in place of its own settings."""
    given = {field.name: getattr(options, field.name, None) for field in fields(System)}
    system = load(options.target)
    mapped = as_table("--column", options.columns)
    targets = {split_unit(meant)[0] for meant in mapped.values() if meant}
    given["columns"] = {h: meant for h, meant in system.columns.items() if split_unit(meant)[0] not in targets} | mapped
    given["where"] = {**system.where, **as_table("--where", options.where)}
    system = replace(system, **{name: value for name, value in given.items() if value is not None})
    return system.overridden(options.set)
