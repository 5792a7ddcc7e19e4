"""A queue and its servers."""

from collections.abc import Callable
from math import inf
from types import FunctionType
from typing import Any

from .delay import UNLIMITED, Delay
from .line import Discipline, line_for, own_priority
from .pool import Pool
from .station import checked_capacity


def _own_copy(method: Any) -> Any:
    """Python tunes each piece of code to one class, so code that serves two of them in turn runs a tenth slower."""
    return FunctionType(method.__code__.replace(), method.__globals__, closure=method.__closure__)


class Service(Delay, tag="service", fields=""):
    """A queue in front of `capacity` servers: by default one, or with a `pool` as many as that has free."""

    admits, take, _start, fire = map(_own_copy, (Delay.admits, Delay.take, Delay._start, Delay.fire))

    def __init__(
        self,
        delay_time: float | Callable[[Any], float] = 1.0,
        capacity: float | None = None,
        *,
        queue_capacity: float = inf,
        discipline: int = Discipline.FIFO,
        priority: Callable[[Any], float] = own_priority,
        pool: Pool | None = None,
        **options: Any,
    ) -> None:
        super().__init__(delay_time, (inf if pool else 1) if capacity is None else capacity, **options)
        self._queue_capacity = int(min(checked_capacity(queue_capacity), UNLIMITED))
        self._line = line_for(discipline)
        self.priority, self.pool = priority, pool
        if pool:
            pool.members.append(self)
            pool.members[0].calendar.merge(self.calendar)
        self.calendar.adopt(self.calendar.stations)
