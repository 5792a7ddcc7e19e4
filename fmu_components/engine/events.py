"""The extra steps that end on events. Times count from the start of the run."""

from math import inf

from ..core.errors import SimulationError
from ..core.model import NEXT_EVENT, Model
from ..core.variables import Role
from .calendar import CalendarRunner
from .couplings import Couplings
from .network import Network, read
from .ports import Port

MAX_SETTLING_STEPS = 100_000

SHOWN_EVENTS, _HEAD_START = 2000, 25
"""Events that nothing waits for get steps, and so rows, for as long as a whole run would have no more than this."""


def _tells_in_event_mode(model: Model) -> bool:
    """Such an FMU needs no step to take its inputs in."""
    return model.roles.get(Role.EVENT_TIME) == NEXT_EVENT


def _tells_of_events(model: Model) -> bool:
    """A delay tells of jumps instead, which have a budget. A stock has neither."""
    if Role.EVENT_TIME not in model.roles or Role.TIME_TO_JUMP in model.roles:
        return False
    others = [model.variables[name] for name in model.outputs if name != model.roles[Role.EVENT_TIME]]
    return not (others and all(each.coupling.integrates for each in others))


def event_totals(network: Network) -> list[Port]:
    """The Integer inputs whose changes are events: those of components that tell of theirs, and totals of entities."""

    def counts(port: Port) -> bool:
        model, source = network.components[port.component].model, network.sources.get(port)
        has_events = _tells_of_events(model) and not _tells_in_event_mode(model)
        return has_events or bool(source and source.variable.startswith(("departures", "credit")))

    return [port for port in network.driven if network.variable(port).type == "Integer" and counts(port)]


class Events:
    """Events that steps have to end on: those of the calendar, and of components that tell their next one.

    After a total that drives such a component has changed, the next step is tiny. That passes entities and credit on
    with next to no loss of time, and lets the component tell when its next event is. The calendar needs none.
    """

    def __init__(self, couplings: Couplings, calendar: CalendarRunner | None, slack: float, shown_span: float) -> None:
        """Over `shown_span` some events get steps just to be seen."""
        self.network = network = couplings.network
        self.calendar, self.slack, self.shown_span = calendar, slack, shown_span
        models = {
            name: component.model
            for name, component in network.components.items()
            if _tells_of_events(component.model) and name not in network.on_calendar and component.model.can_vary_step
        }
        # An FMU of entity blocks is exact at any step, so its events matter only to others.
        heard = couplings.stirred | {source.component for source in network.sources.values()}
        times = {name: network.slot(name, model.roles[Role.EVENT_TIME]) for name, model in models.items()}
        self.times = [slot for name, slot in times.items() if name in heard or Role.WARM_UP not in models[name].roles]
        self.all_times = list(times.values())
        totals = [port for port in event_totals(network) if port.component not in network.on_calendar]
        self.totals = [network.slot(*port, writing=True) for port in totals]
        # At the start too, unless a block says that its first event is known, and has no total that it could be given.
        is_known = all(
            model.variables[model.roles[Role.EVENT_TIME]].role
            and not any(v.causality == "input" and v.type == "Integer" for v in model.variables.values())
            for model in models.values()
            if not _tells_in_event_mode(model)
        )
        self.settled: list[int] | None = [] if is_known else None
        self.shows_all = False
        self.settling_steps = self.shown = 0
        """How many steps in a row have been tiny, and how many have ended on events just to show them."""

    @property
    def may_come(self) -> bool:
        """Whether there is anything to ask."""
        return bool(self.all_times or self.totals or self.calendar)

    def next_time(self, now: float, end: float) -> float:
        """When the next step has to end, if not at `end`. `now` asks for a tiny one."""
        start, calendar = self.network.clock.start, self.calendar
        totals = list(map(read, self.totals)) if self.totals else []
        if self.shown_span and not self.shows_all and self.shown > _HEAD_START + SHOWN_EVENTS * now / self.shown_span:
            self.shown_span = 0.0
            self.network.misses_events = not (calendar and calendar.needs_steps)
        due = calendar.stations.next_time() if calendar and (calendar.needs_steps or self.shown_span) else inf
        for holder, attribute, _, _ in self.all_times if self.shown_span else self.times:
            if now - self.slack < (time := getattr(holder, attribute) - start) < due:
                due = time
        due = due if totals == self.settled else now
        self.shown += due < end
        self.settled = totals
        self.settling_steps = self.settling_steps + 1 if abs(due - now) <= self.slack else 0
        if self.settling_steps > MAX_SETTLING_STEPS:
            raise SimulationError(f"events keep coming at time {start + now:.12g}. Is there a loop with no delay?")
        return float(due)
