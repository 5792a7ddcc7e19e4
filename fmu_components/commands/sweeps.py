"""`sweep`."""

import logging
import re
from argparse import Namespace
from contextlib import ExitStack, suppress
from decimal import Decimal
from itertools import chain
from typing import Any

from numpy.typing import NDArray
from tqdm import tqdm

from ..core.errors import InputError
from ..systems.outputs import Outputs, as_cell, csv_lines, is_stream
from ..systems.sweeps import MAX_RUNS, Study
from .options import chosen_system

log = logging.getLogger("fmu_components")


def sweep_system(options: Namespace) -> int:
    """Returns the exit code, which is 1 if any run has failed."""
    grid = [(name, _values(text)) for name, text in options.vary]
    study = Study(chosen_system(options), grid, options.seeds, options.statistics or (), options.confidence)
    named = next((path for path in (options.output, options.runs) if path and not is_stream(path)), None)
    journal = named and named.with_suffix(".journal.csv")
    outputs = Outputs([options.output, options.runs], study.files_read(options.target), [journal] if journal else [])
    with outputs, ExitStack() as cleanup:
        executor = _cluster(options.scheduler, cleanup) if options.scheduler else None
        try:
            with tqdm(total=study.count, disable=None, delay=0.5, leave=False) as bar:
                study.run(journal, executor, options.workers, bar.update)
        finally:
            if journal and journal.exists() and len(study.outcomes) < study.count:
                ended = f"{len(study.outcomes)} of the {study.count} runs"
                log.warning("%s holds %s. Give the same command again to do the rest", journal, ended)
            if study.has_results:
                result = study.result()
                outputs[options.output].write(_as_csv(result.summary))
                if options.runs:
                    outputs[options.runs].write(_as_csv(result.runs))
        for case, reason in result.failures:
            settings = ", ".join(f"{name}={value}" for name, value in case.items())
            log.error("error: the run with %s failed: %s", settings, reason)
        outputs.is_complete = not result.failures
        if journal and result.failures:
            log.warning("%s holds the other runs. Give the same command again to do only the failed ones", journal)
    if journal and outputs.is_complete:
        journal.unlink(missing_ok=True)
    return int(bool(result.failures))


def _values(text: str) -> list[Any]:
    """The values in `A,B,C`, where the commas within brackets do not count, or in `FIRST:LAST:STEP`."""
    if text.count(":") == 2:
        with suppress(ArithmeticError):
            first, last, step = map(Decimal, text.split(":"))
            if 0 <= (last - first) / step < MAX_RUNS:
                return [_number(str(first + index * step)) for index in range(int((last - first) / step) + 1)]
        raise InputError(f"{text!r} is not a range FIRST:LAST:STEP of at most {MAX_RUNS} values")
    parts, depth = [""], 0
    for piece in re.split(r"([][(),])", text):
        depth += (piece in ("(", "[")) - (piece in (")", "]"))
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


def _as_csv(records: NDArray[Any]) -> bytes:
    return csv_lines(map(as_cell, row) for row in chain([records.dtype.names or ()], records.tolist()))
