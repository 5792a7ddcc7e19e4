"""Reading the file with a source's arrivals into the text that the source holds."""

import logging
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from ..blocks.parts.records import ATTRIBUTES, PREFIX, RESERVED
from ..core.errors import InputError

log = logging.getLogger("fmu_components")

LOG = "arrivalLog"


def is_file_name(value: Any) -> bool:
    """Whether the setting still names a file."""
    return isinstance(value, PathLike) or (isinstance(value, str) and bool(value) and "\n" not in value)


def with_log_read(parameters: Mapping[str, Any], texts: Iterable[object] = ()) -> dict[str, Any]:
    """A block's parameters, with any log as text. A heading is spelt as the expressions among `texts` spell it."""
    source = parameters.get(LOG)
    if not (is_file_name(source) or hasattr(source, "dtype")):
        return dict(parameters)
    from .table import read_table  # it needs NumPy, which most builds do without

    table = read_table(source)
    used = [*ATTRIBUTES, *re.findall(r"entity\.(\w+)", " ".join(text for text in texts if isinstance(text, str)))]
    spellings = {_plain(name): name for name in used}
    names = [spellings.get(_plain(name := _attribute(heading)), name) for heading in table.names]
    if len(set(names)) < len(names):
        raise InputError(f"{source}: two columns are both the attribute {max(names, key=names.count)}. Rename one")
    for heading, fault in table.remarks.items():
        if _plain(_attribute(heading)) in spellings:
            raise InputError(f"{source}: column {heading!r}: {fault}")
        log.warning("%s: column %r holds no numbers, and is left out", source, heading)
    cells = [table.times.tolist(), *table.values.T.tolist()]
    lines = map(",".join, zip(*(map(repr, column) for column in cells)))
    return {**parameters, LOG: "\n".join([",".join(["time", *names]), *lines, ""])}


def _attribute(heading: str) -> str:
    from .table import without_unit

    name = re.sub(r"\W+", "_", re.sub(f"(?i)^{re.escape(PREFIX)}", "", without_unit(heading)), flags=re.ASCII).strip(
        "_"
    )
    return name if name.isidentifier() and name.lower() not in RESERVED else f"log_{name.lower()}"


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
