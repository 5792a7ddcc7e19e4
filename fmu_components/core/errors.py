"""The errors that users see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and, where it can, the remedy."""


class SimulationError(RuntimeError):
    """A component failed. From `simulate`, `result` has the rows so far."""

    result: Any = None


class StepDeclined(Exception):
    """A component did not take a step, and the run has to end."""


class StopRequested(StepDeclined):
    """The same, when it is no failure. PythonFMU's slaves say so by returning False."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    from difflib import get_close_matches  # slow to import, and an FMU rarely needs it

    spellings = {option.lower(): option for option in known}
    if close := get_close_matches(name.lower(), spellings, n=1):
        return InputError(f"unknown {what} {name!r}. Did you mean {spellings[close[0]]!r}?")
    choices = ", ".join(list(spellings.values())[:30])
    return InputError(f"unknown {what} {name!r}. " + (f"Choose from: {choices}." if choices else "There is none."))


@contextmanager
def at(place: object) -> Iterator[None]:
    """Name the place in any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def explain(error: BaseException) -> str:
    """An error as one message. A fault in a block's code comes with its place."""
    if isinstance(error, InputError | StepDeclined):
        return str(error)
    place, trace = "", error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename.replace("\\", "/").rpartition("/")[2]
        place, trace = f" ({file}, line {trace.tb_lineno})", trace.tb_next
    remedy = ". A data file goes into an FMU with build --include" if isinstance(error, FileNotFoundError) else ""
    return f"{type(error).__name__}: {error}{place}{remedy}"
