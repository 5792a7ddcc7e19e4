"""The engine's own state between two steps, as plain data. With the components' states, a run can go on from it."""

from copy import copy
from typing import Any

from ..core.clock import Clock
from .events import Events
from .feed import Column, Feed
from .handovers import Account
from .jumps import Allowance, Jumps
from .loops import Cut
from .masters import Adaptive
from .run import Run
from .schedule import Grid, Schedule

_KEPT: dict[type, str] = {
    Run: "now settled_at",
    Clock: " ".join((Clock.saved_fields or {}).values()),
    Feed: "passed last_time next_time tied_at",
    Column: "value mean slope has_jumped",
    Schedule: "regular regular_steps next_change calm_until",
    Grid: "count last next",
    Events: "settled settling_steps",
    Jumps: "steps resting earliest",
    Allowance: "left counted busy_steps",
    Account: "counted owed mean held lowest highest",
    Cut: "mean owed passed lowest highest",
    Adaptive: "suited peaks",
}
"""The attributes that change during a run. Saved states have these names."""


class Books:
    """Saves and restores all that a run keeps track of."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def _books(self) -> list[tuple[Any, list[str]]]:
        run, network, schedule = self.run, self.run.network, self.run.schedule
        books = [run, network.clock, network.feed, *network.feed.columns.values(), schedule, schedule.steps]
        books += [schedule.events, schedule.jumps, *schedule.jumps.allowances.values()]
        books += [run.master, *run.master.program.books]
        return [(book, _KEPT.get(type(book), "").split()) for book in books]

    def save(self) -> list[dict[str, Any]]:
        """A copy that later steps leave as it is."""
        return [{name.lstrip("_"): copy(getattr(book, name)) for name in names} for book, names in self._books()]

    def restore(self, pages: list[dict[str, Any]]) -> None:
        """Call this after the components have been restored."""
        run = self.run
        for (book, names), page in zip(self._books(), pages, strict=True):
            for name in names:
                setattr(book, name, copy(page[name.lstrip("_")]))
        run.schedule.jumps.rest(run.schedule.jumps.resting)
        run.master.program.forget()
        run.couplings.forget()
        if run.network.stations:
            run.network.stations.join(run.network.clock)
