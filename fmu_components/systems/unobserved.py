"""Statistics of entities' times that have counted no entity. They read 0, since hosts and connections take no NaN."""

import logging

from ..engine.ports import Port
from .plan import Plan


def is_unobserved(plan: Plan, port: Port) -> bool:
    """Whether an output is such a statistic, and has counted none so far."""
    members = plan.members
    return members.is_station(port.component) and members.blocks[port.component].slave.is_unobserved(port.variable)


def warn_of_unobserved(plan: Plan) -> None:
    """Call this after a run, whose last row would pass for a result."""
    firsts = {port.component: str(port) for port in reversed(plan.columns) if is_unobserved(plan, port)}
    if firsts:
        names = ", ".join(reversed(firsts.values()))
        logging.getLogger("fmu_components").warning("no entity has been counted for %s, so its 0 is no result", names)
