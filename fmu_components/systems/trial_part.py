"""The part of a system that trial runs cover."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from ..core.variables import Role
from ..engine.graph import downstream
from ..engine.ports import Port, Sources
from ..engine.simulation import Setup, Simulation

Item = TypeVar("Item")


def trial_part(simulation: Simulation, may_repeat: Callable[[str], bool], *, is_tallied: bool) -> set[str]:
    """The components whose results may hang on the step, and all that drive them, as far as two runs can be compared.

    Random draws never agree, unless they are made for each entity and not for each step.
    """
    network, couplings = simulation.network, simulation.couplings
    stations = sorted(network.on_calendar)
    at_start = ((source.component, target.component) for target, source in network.sources.at_start.items())
    edges = [*network.edges, *at_start, *zip(stations, stations[1:] + stations[:1])]

    def is_unfit(name: str) -> bool:
        is_random = Role.SEED in network.components[name].model.roles and name not in network.on_calendar
        return is_random or name in simulation.own_steps or not may_repeat(name)

    wanted: Iterable[str] = ()
    if is_tallied:
        wanted = network.components
    elif network.sources:
        wanted = couplings.stirred | {network.sources.get(port, port).component for port in couplings.smooth}
    unfit = [name for name in network.components if is_unfit(name)]
    roots = set(wanted) - network.on_calendar - downstream(unfit, edges)
    return downstream(roots, [(end, start) for start, end in edges])


def narrowed(setup: Setup, part: Collection[str]) -> Setup:
    """The setup for such a part."""

    def within(items: Mapping[Port, Item]) -> dict[Port, Item]:
        return {port: item for port, item in items.items() if port.component in part}

    sources = Sources(within(setup.sources))
    sources.conversions, sources.at_start = within(setup.sources.conversions), within(setup.sources.at_start)
    table = setup.table._replace(columns=within(setup.table.columns))
    return setup._replace(sources=sources, values=within(setup.values), table=table, initial=within(setup.initial))
