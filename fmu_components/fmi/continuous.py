"""Running a block's continuous law under a solver."""

from math import inf

from ..core.clock import NEVER
from ..core.component import Slot
from ..core.freezing import Freezer, Thawer
from ..core.variables import Variable
from ..slave.component import SlaveComponent
from ..slave.law import Law
from ..slave.state import State

_BATCH = 256
"""The kernel forgets its past once in this many confirmed times, up to the earliest of them.

A solver tries fewer times than this in its search for one event, so it never goes back before a whole batch.
"""

_FIELDS = ("confirmed_at", "confirmed_overrun", "count", "earliest")


class Continuous:
    """The `Driver` for a block with a law. Inputs go straight to the block, and outputs come from the law."""

    def __init__(self, component: SlaveComponent, law: Law) -> None:
        self.component, self.law = component, law
        self.time = self.near = 0.0
        self.overrun = -1.0
        self.is_confirmed = self.was_warned = False
        self.odd_at = inf
        self.confirmed_at, self.confirmed_overrun = 0.0, -1.0
        self.count, self.earliest = 0, inf
        """How many times have been confirmed in this batch, and the earliest of them."""

    @property
    def due(self) -> float:
        return float(self.law.kernel.due) if self.law.is_punctual else NEVER

    def slot(self, variable: Variable) -> Slot | None:
        return Slot(self.law, variable.name, 0.0, 0.0) if variable.causality == "output" else None

    def show(self) -> None:
        pass

    def evaluate(self, time: float, near: float) -> None:
        law = self.law
        self.time, self.near, self.is_confirmed = time, near, False
        law.evaluate(time, near)
        self.overrun = overrun = law.kernel.overrun
        # A jump of an input can make an output's jump due at once, and some hosts have no event after setting inputs.
        if time == self.confirmed_at and overrun - near > self.confirmed_overrun <= 0.0 and overrun > -2.0 * near:
            self._settle()

    def _settle(self) -> None:
        law = self.law
        law.kernel.settle(self.time, self.near)
        law.evaluate(self.time, self.near)
        self.overrun, self.is_confirmed = law.kernel.overrun, False

    def confirm(self) -> None:
        if self.is_confirmed:
            return
        self.is_confirmed, time, law = True, self.time, self.law
        clock = self.component.clock
        clock.time = clock.start + time
        law.kernel.confirm()
        # A solver that searches for an event looks beyond it, where inputs may be wild, but never goes on from there.
        # So odd inputs get a warning only if they are still odd at a later time.
        is_odd = law.has_odd_inputs()
        if time > self.odd_at if is_odd else self.was_warned:
            law.warn()
            self.was_warned = is_odd
        self.odd_at = time if is_odd else inf
        self.confirmed_overrun = self.overrun
        if time != self.confirmed_at:
            self.confirmed_at = time
            self.count += 1
            if time < self.earliest:
                self.earliest = time
            if self.count == _BATCH:
                law.kernel.forget(self.earliest)
                self.count, self.earliest = 0, inf

    def handle_event(self) -> None:
        self.confirm()
        self._settle()
        self.confirm()

    def save(self) -> State:
        own = {name: getattr(self, name) for name in _FIELDS}
        kernel = Freezer({}, self.component.keeper.is_own).freeze(self.law.kernel)
        return {"continuous": own, "kernel": kernel}

    def restore(self, saved: State) -> None:
        vars(self).update({name: saved["continuous"][name] for name in _FIELDS})
        self.law.kernel = Thawer({}).thaw(saved["kernel"])
