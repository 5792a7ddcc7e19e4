"""Running a system."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SimulationError
from ..engine.network import Network
from ..engine.simulation import Watcher
from .plan import Plan
from .results import Observer, Rows, row_type, structured
from .system import System
from .system_file import load


def simulate(
    system: System | str | Path,
    values: dict[str, Any] | None = None,
    *,
    entity_log: str | Path | None = None,
    **settings: Any,
) -> NDArray[Any]:
    """Run a system, or what `load` reads, and return a structured array with `time` and `component.variable`.

    `values` change parameters, and `settings` any field of the system. `entity_log` names a CSV file to write.
    """
    system = replace(load(system), **settings).with_values(values or {})
    with Plan(system) as plan:
        chunks: list[Rows] = [np.empty((0, 1 + len(plan.columns)))]
        try:
            run(plan, [chunks.append], entity_log=entity_log)
        except SimulationError as error:
            error.result = structured(np.concatenate(chunks), row_type(plan))
            raise
        return structured(np.concatenate(chunks), row_type(plan))


def run(
    plan: Plan, observers: Sequence[Observer], watchers: Sequence[Watcher] = (), entity_log: str | Path | None = None
) -> None:
    """The observers get every row up to the end, a failure or an interruption."""

    def observe(values: Any) -> None:
        for observer in observers:
            observer(np.frombuffer(values).reshape(-1, 1 + len(plan.columns)))

    def pause(network: Network) -> None:
        if interrupts:
            raise KeyboardInterrupt(f"interrupted at time {network.time:.12g}")

    simulation = plan.start()
    with ExitStack() as cleanup:
        if entity_log:
            from .entity_log import EntityLog

            watchers = [*watchers, cleanup.enter_context(EntityLog(plan, Path(entity_log)))]
        interrupts = cleanup.enter_context(_deferred_interrupts())
        simulation.run(plan.columns, observe, [*watchers, pause])


@contextmanager
def _deferred_interrupts() -> Iterator[list[int]]:
    """Note Ctrl-C for the end of the step, since inside a block it would look like the block's failure.

    A second one takes effect at once.
    """
    noted: list[int] = []
    is_ours = threading.current_thread() is threading.main_thread()
    is_ours = is_ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def note(number: int, frame: object) -> None:
        noted.append(number)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    if is_ours:
        signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
