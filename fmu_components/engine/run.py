"""Taking the steps of a run."""

import logging
from collections.abc import Mapping

from .calendar import CalendarRunner
from .couplings import Couplings
from .events import event_totals
from .masters import Jacobi, Master
from .recorder import Visit
from .schedule import Schedule

log = logging.getLogger("fmu_components")


class Run:
    """It can stop at any time, and go on from there. Its times count from the start."""

    def __init__(
        self,
        couplings: Couplings,
        calendar: CalendarRunner | None,
        schedule: Schedule,
        master: Master,
        own_steps: Mapping[str, float],
    ) -> None:
        self.couplings, self.calendar, self.schedule, self.master = couplings, calendar, schedule, master
        self.network = network = couplings.network
        self.now, self.settled_at = 0.0, -1.0
        fed = [port for port in event_totals(network) if port in network.feed.columns]
        self.settles_ties = all(port.component in network.on_calendar for port in fed)
        """Whether rows of one time can all be taken in at that instant. Otherwise each gets a tiny step."""
        pacers = {name: each.pacer(network.clock, own_steps.get(name)) for name, each in network.components.items()}
        self.pacers = {name: pacer for name, pacer in pacers.items() if pacer}
        # One whose outputs are handed on as means has to step in its turn, and one that is fed by them has to wait.
        bound = master.program.waiting | {network.sources[target].component for target in couplings.averaged}
        self.leaders = [name for name in self.pacers if name not in bound and isinstance(master, Jacobi)]

    def disturb(self) -> None:
        """Call this after setting an input from outside."""
        self.settled_at, self.schedule.next_change, self.schedule.calm_until = -1.0, 0.0, 0.0

    def until(self, stop_time: float, visit: Visit | None = None) -> None:
        """Step to the end of the schedule, which is `stop_time` on the host's clock."""
        network, schedule, master, calendar = self.network, self.schedule, self.master, self.calendar
        jumps, feed, program = schedule.jumps, network.feed, master.program
        start, now, length = network.clock.start, self.now, schedule.length
        run, advance, told, is_fed = network.run, network.clock.advance, self.couplings.told, bool(feed.columns)
        is_asked = schedule.has_jumps or schedule.has_events or schedule.can_be_calm
        while True:
            network.time = time = start + now if now < length else stop_time
            if is_fed:
                feed.move_to(now)
                if told:
                    self.couplings.tell_of_table()
            end = schedule.regular_end(now)
            is_calm = now < end < schedule.calm_until
            if not is_calm:
                run(jumps.asked.present)
            if calendar and now != self.settled_at:
                self.settled_at = now
                calendar.settle()
                if feed.tied_at == now and self.settles_ties:
                    self._settle_ties(calendar, now)
                    end = schedule.before_row(now, end)
            if now >= length or (self.pacers and self._is_stopping()):
                break
            if is_asked and not is_calm:
                end = schedule.asked_end(now, end)
            step = schedule.length_of(now, end)
            if not is_calm:
                program.look_ahead(master.first_try(step))
            if visit:
                visit(time, schedule.is_result)
            if self.leaders and (taken := self._lead(time, step)) != step:
                if not taken and self._is_stopping():
                    return visit(time, True) if visit and not schedule.is_result else None
                step, end, is_calm = taken, now + taken, False
                program.look_ahead(step)
            if is_calm:
                run(program.bare_steps, advance(time, step))
            elif (taken := master.advance(time, step)) != step:
                end = now + taken
            if calendar:
                calendar.advance(end)
            self.now = now = end
        if visit:
            visit(time, True)

    def _lead(self, time: float, step: float) -> float:
        """Let those go first that may return early, so that the others can stop there too."""
        self.network.run(self.master.program.table_means)
        for name in self.leaders:
            try:
                step = step and self.pacers[name].lead(time, step)
            except Exception:
                with self.network.blaming(name):
                    raise
        return step

    def _is_stopping(self) -> bool:
        for name, pacer in self.pacers.items():
            if pacer.is_stopping:
                log.info("%s has asked to stop at time %.12g", name or "the FMU", self.network.time)
                return True
        return False

    def _settle_ties(self, calendar: CalendarRunner, now: float) -> None:
        while self.network.feed.pass_tie(now):
            self.couplings.tell_of_table()
            self.network.run(calendar.present)
            calendar.settle()
