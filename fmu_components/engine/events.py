"""The extra steps that end on events. Times count from the start of the run."""

from math import inf

from ..core.errors import SimulationError
from ..core.variables import Role
from .network import Network, read

MAX_SETTLING_STEPS = 100_000


class Events:
    """Events that steps have to end on, such as those of entity blocks.

    After a total that drives such a component has changed, the next step is tiny. That passes entities and credit on
    with next to no loss of time, and lets the component tell when its next event is.
    """

    def __init__(self, network: Network, slack: float) -> None:
        self.network, self.slack = network, slack
        models = {
            name: component.model
            for name, component in network.components.items()
            if Role.EVENT_TIME in component.model.roles and Role.TIME_TO_JUMP not in component.model.roles
        }
        self.times = [network.slot(name, model.roles[Role.EVENT_TIME]) for name, model in models.items()]
        self.totals = [
            network.slot(*port, writing=True)
            for port in (*network.sources, *network.feed.columns)
            if port.component in models and network.variable(port).type == "Integer"
        ]
        # At the start too, unless a block says that its first event is known, and has no total that it could be given.
        is_known = all(
            model.variables[model.roles[Role.EVENT_TIME]].role
            and not any(v.causality == "input" and v.type == "Integer" for v in model.variables.values())
            for model in models.values()
        )
        self.settled: list[int] | None = [] if is_known else None
        self.settling_steps = 0
        """How many steps in a row have been tiny."""

    def next_time(self, now: float) -> float:
        """When the next step has to end. `now` asks for a tiny one."""
        start, totals = self.network.clock.start, list(map(read, self.totals))
        coming = [due for slot in self.times if (due := read(slot) - start) > now - self.slack]
        due = min(coming, default=inf) if totals == self.settled else now
        self.settled = totals
        self.settling_steps = self.settling_steps + 1 if abs(due - now) <= self.slack else 0
        if self.settling_steps > MAX_SETTLING_STEPS:
            raise SimulationError(f"events keep coming at time {start + now:.12g}. Is there a loop with no delay?")
        return float(due)
