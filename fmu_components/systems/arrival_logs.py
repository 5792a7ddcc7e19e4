"""Reading the file with a source's arrivals into the text that the source holds."""

import logging
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from ..blocks.parts.records import ATTRIBUTES, PREFIX, RESERVED
from ..core.errors import InputError
from ..core.units import SECOND
from .system import SINGLE, System

if TYPE_CHECKING:  # these need NumPy, which most builds do without
    from .table import Table
    from .timeline import Timeline

LOG = "arrivalLog"


def is_file_name(value: Any) -> bool:
    """Whether the setting still names a file."""
    return isinstance(value, PathLike) or (isinstance(value, str) and bool(value) and "\n" not in value)


def is_unread(value: Any) -> bool:
    """Whether the setting is a file or data in memory, and not yet text."""
    return is_file_name(value) or hasattr(value, "dtype") or hasattr(value, "items")


def with_log_read(parameters: Mapping[str, Any], texts: Iterable[object] = ()) -> dict[str, Any]:
    """The parameters of a block on its own, with any log as text."""
    if not is_unread(source := parameters.get(LOG)):
        return dict(parameters)
    from .table import Table
    from .timeline import Timeline

    table = Table(source)
    if table.dates or (table.time_unit and not table.has_own_unit):
        raise InputError(f"{table.name} has dates. Put the source into a system file with a time_unit, and build that")
    return {**parameters, LOG: as_text(table, Timeline(System({SINGLE: {"block": ""}}), [table]), texts)}


def as_text(table: "Table", timeline: "Timeline", texts: Iterable[object]) -> str:
    """A heading is spelt as the expressions among `texts` spell it. Durations and rates get the run's unit of time."""
    from .sheets import plain, split_unit
    from .units import in_time_unit, scaled

    used = [*ATTRIBUTES, *re.findall(r"entity\.(\w+)", " ".join(text for text in texts if isinstance(text, str)))]
    spellings = {plain(name): name for name in used}
    table.check_order()
    columns = {"time": timeline.times(table)}
    for column in table.others:
        heading, unit = table.heading(column), table.sheet.unit(column)
        name = _attribute(split_unit(heading)[0])
        if plain(name) not in spellings and not table.has_numbers(column):
            table.mention(logging.WARNING, f"column {heading!r} holds no numbers, and is left out")
            continue
        if (name := spellings.get(plain(name), name)) in columns:
            raise InputError(f"{table.name}: two columns are both the attribute {name}. Rename one")
        columns[name] = table.numbers(column)
        if unit and (timed := in_time_unit(unit, timeline.unit or SECOND)):
            if not timeline.unit and timed[1].factor != 1:
                raise InputError(f"{table.name}: {heading!r} is in {unit}, but the time has no unit. Give time_unit")
            columns[name] = scaled(columns[name], timed[1])
    lines = map(",".join, zip(*(map(repr, column.tolist()) for column in columns.values())))
    return "\n".join([",".join(columns), *lines, ""])


def _attribute(heading: str) -> str:
    name = re.sub(r"\W+", "_", re.sub(f"(?i)^{re.escape(PREFIX)}", "", heading), flags=re.ASCII).strip("_")
    return name if name.isidentifier() and name.lower() not in RESERVED else f"log_{name.lower()}"
