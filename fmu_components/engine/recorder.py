"""Collecting the rows of a run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import isfinite
from time import monotonic

from ..core.errors import SimulationError
from .network import Network
from .ports import Port
from .readings import Readings, readers

Observer = Callable[[list[float]], object]
"""Gets some rows, one after the other, each with the time and then the columns."""

Watcher = Callable[[Network], object]

Visit = Callable[[float, bool], None]
"""Is called before each step and at the end, with the time and whether that is a row of the results."""

_CHUNK_VALUES = 50_000
_CHUNK_SECONDS = 0.2
"""Rows are passed on at least this often, so that a slow run shows its progress."""


class Recorder:
    """Reads the columns, and passes them to the observer in chunks."""

    def __init__(
        self, readings: Readings, columns: Sequence[Port], observer: Observer, watchers: Sequence[Watcher]
    ) -> None:
        self.network, self.observer, self.watchers = readings.network, observer, watchers
        self.ports = [self.network.sources.get(port, port) for port in columns]
        self.readers = readers(list(map(readings.place, columns)))
        self.width = 1 + len(columns)
        self.values: list[float] = []
        self.deadline = 0.0

    def visit(self, time: float, is_result: bool) -> None:
        """Add a row if there is one, and then call the watchers."""
        if is_result:
            values = self.values
            values.append(time)
            try:
                for read in self.readers:
                    values += read()
            except Exception:  # the checked way raises it again, and names the right component
                del values[len(values) - len(values) % self.width :]
                values += [time, *map(self.network.get, self.ports)]
            if len(values) >= _CHUNK_VALUES or monotonic() > self.deadline:
                self.flush()
        if self.watchers:
            for watcher in self.watchers:
                watcher(self.network)

    def flush(self) -> None:
        """Pass the rows on, up to the first in which a block has given something else than a finite number."""
        values, self.values, self.deadline = self.values, [], monotonic() + _CHUNK_SECONDS
        fault = None if _is_finite(sum, values) else next(filter(self._is_wrong(values), range(len(values))), None)
        good = len(values) if fault is None else fault - fault % self.width
        if good:
            self.observer(values if fault is None else values[:good])
        if fault is not None:
            component, variable = self.ports[fault % self.width - 1]
            raise SimulationError(
                f"{component or self.network.components[component].model.name} failed at time {values[good]:.12g}: "
                f"{variable} = {values[fault]}: the result has overflowed, or is no number. Use smaller inputs"
            )

    def _is_wrong(self, values: list[float]) -> Callable[[int], bool]:
        of_blocks = [False, *(self.network.components[port.component].model.is_block for port in self.ports)]
        return lambda index: of_blocks[index % self.width] and not _is_finite(float, values[index])


def _is_finite(reduce: Callable[..., float], value: object) -> bool:
    with suppress(TypeError, ValueError):
        return isfinite(reduce(value))
    return False
