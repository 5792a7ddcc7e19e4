"""The files that a run reads, which no output may replace."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..packaging.bundle import bundle_for
from ..packaging.registry import find_block, resources_of
from .arrival_logs import LOG, is_file_name
from .system import System


def files_read(system: System, *others: Any) -> Iterator[str | Path]:
    """Those of a system, and any among `others`. It is lazy, since finding a plugin's files takes a while."""
    specs = system.resolved().components.values()
    named = [*others, system.input, *(spec.get("fmu") for spec in specs), *(system.ssp.files if system.ssp else ())]
    named += [log for spec in specs if is_file_name(log := spec["parameters"].get(LOG))]
    yield from (Path(each) for each in named if isinstance(each, str | PathLike))
    for source in dict.fromkeys(spec["block"] for spec in specs if "block" in spec):
        slave = find_block(source)
        with suppress(InputError, TypeError):  # some slaves can run, but have no file or cannot go into an FMU
            yield inspect.getfile(slave)
            yield from (Path(resources_of(slave), name) for name in bundle_for(slave).files)
    yield from (
        file for module in list(sys.modules.values()) if (file := getattr(module, "__dict__", {}).get("__file__"))
    )
