"""`sweep`."""

import csv
import logging
import re
from argparse import Namespace
from contextlib import ExitStack, suppress
from decimal import Decimal
from math import prod
from typing import Any, TextIO

from numpy.typing import NDArray
from tqdm import tqdm

from ..core.errors import InputError
from ..systems.results import as_cell
from ..systems.sweeps import MAX_RUNS, sweep
from .options import chosen_system, open_output


def sweep_system(options: Namespace) -> int:
    system = chosen_system(options)
    grid = {name: _values(text) for name, text in options.vary}
    with ExitStack() as cleanup:
        where = (
            {"executor": _cluster(options.scheduler, cleanup)} if options.scheduler else {"workers": options.workers}
        )
        with tqdm(total=options.seeds * prod(map(len, grid.values())), disable=None, delay=0.5, leave=False) as bar:
            result = sweep(system, grid, options.seeds, confidence=options.confidence, on_progress=bar.update, **where)
        _write(result.summary, open_output(options.output, cleanup))
        if options.runs:
            _write(result.runs, open_output(options.runs, cleanup))
    for case, reason in result.failures:
        settings = ", ".join(f"{name}={value}" for name, value in case.items())
        logging.getLogger("fmu_components").error("error: the run with %s failed: %s", settings, reason)
    return int(bool(result.failures))


def _values(text: str) -> list[Any]:
    """The values in `A,B,C`, where an expression's own commas do not count, or in `FIRST:LAST:STEP`."""
    if text.count(":") == 2:
        with suppress(ArithmeticError):
            first, last, step = map(Decimal, text.split(":"))
            if 0 <= (last - first) / step < MAX_RUNS:
                return [_number(str(first + index * step)) for index in range(int((last - first) / step) + 1)]
        raise InputError(f"{text!r} is not a range FIRST:LAST:STEP of at most {MAX_RUNS} values")
    parts, depth = [""], 0
    for piece in re.split(r"([(),])", text):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [_number(part.strip()) for part in parts]


def _number(text: str) -> float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _cluster(address: str, cleanup: ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install this package with its dask extra") from None
    return cleanup.enter_context(Client(address)).get_executor(pure=False)


def _write(records: NDArray[Any], file: TextIO) -> None:
    rows = [records.dtype.names or (), *records.tolist()]
    csv.writer(file, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
