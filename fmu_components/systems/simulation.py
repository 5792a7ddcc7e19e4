"""Running a system."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import SimulationError
from ..engine.network import Network
from ..engine.recorder import Watcher
from .files_read import files_read
from .interrupts import deferred_interrupts
from .numbers import is_long
from .outputs import Output, Outputs
from .plan import Plan
from .results import Collector, Observer
from .system import System
from .system_file import load
from .unobserved import warn_of_unobserved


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
    chosen = replace(load(system), **settings).overridden(values or {})
    with Plan(chosen) as plan, Outputs([entity_log], files_read(chosen, system)) as outputs:
        collector = Collector(plan)
        try:
            run(plan, [], entity_log=outputs[entity_log] if entity_log else None, keeper=collector)
        except SimulationError as error:
            error.result = collector.structured()
            raise
        warn_of_unobserved(plan)
        return collector.structured()


def run(
    plan: Plan,
    observers: Sequence[Observer],
    watchers: Sequence[Watcher] = (),
    entity_log: Output | None = None,
    on_start: Watcher | None = None,
    *,
    keeper: Observer | None = None,
) -> None:
    """The observers and the keeper get every row up to the end, a failure or an interruption.

    The `keeper` gets Python's own numbers where a float could not hold all the digits of an integer. `on_start` is
    called after initialization, before any entity moves.
    """
    width, has_long_integers = 1 + len(plan.columns), any(is_long(plan.variable(port)) for port in plan.columns)
    watching = list(watchers)

    def observe(values: list[float]) -> None:
        rows = np.fromiter(values, float, len(values)).reshape(-1, width)
        if keeper:
            keeper(np.array(values, object).reshape(-1, width) if has_long_integers else rows)
        for observer in observers:
            observer(rows)

    def interrupt(kind: type[KeyboardInterrupt], network: Network) -> None:
        raise kind(f"interrupted at time {network.time:.12g}")

    simulation = plan.start()
    if on_start:
        on_start(simulation.network)
    with ExitStack() as cleanup:
        if entity_log:
            from .entity_log import EntityLog

            watching.append(cleanup.enter_context(EntityLog(plan, entity_log)))
        cleanup.enter_context(deferred_interrupts(lambda kind: watching.append(partial(interrupt, kind))))
        simulation.run(plan.columns, observe, watching)
