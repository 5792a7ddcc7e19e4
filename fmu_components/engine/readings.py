"""Where the value that a row shows for a variable is read."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from ..core.clock import ROUND_OFF
from .network import Network, read
from .ports import Port

Place = tuple[Any, str]
"""An object and its attribute."""

_BATCH = 50


class Readings:
    """An input shows its source's value, or the table's. If rows `skip_steps`, a mean covers all since the last row."""

    def __init__(self, network: Network, *, skip_steps: bool) -> None:
        self.network, self.skip_steps = network, skip_steps
        self.passed_on = dict(_without_delay(network))

    def place(self, port: Port) -> Place:
        """That for a column."""
        if self.skip_steps and self.network.variable(port).coupling.total:
            return _MeanSinceLastRow(self.network, port), "value"
        return self._origin(port, ())

    def _origin(self, port: Port, visited: tuple[Port, ...]) -> Place:
        network = self.network
        if port in network.feed.columns:
            return network.feed.columns[port], "value"
        if (origin := network.sources.get(port) or self.passed_on.get(port)) and port not in visited:
            return network.converted(self._origin(origin, (*visited, port)), port)
        return network.slot(*port)[:2]


def readers(places: Sequence[Place]) -> list[Callable[[], tuple[Any, ...]]]:
    """Functions that together return the values in all places."""
    calls: list[Any] = []
    for holder, attribute in places:
        found = getattr(type(holder), attribute, None)
        calls += found.fget if isinstance(found, property) else _getter(attribute), holder
    batches = (calls[first : first + 2 * _BATCH] for first in range(0, len(calls), 2 * _BATCH))
    return [_unrolled(len(batch) // 2)(*batch) for batch in batches]


def _getter(attribute: str) -> Callable[[Any], Any]:
    """`attrgetter` would take the dot in a name such as `entity.size` for a path."""
    return (lambda holder: getattr(holder, attribute)) if "." in attribute else attrgetter(attribute)


@cache
def _unrolled(count: int) -> Any:
    """Python calls a getter far more quickly from its own code than from `map` or `getattr`."""
    names, values = ("".join(text.format(i) for i in range(count)) for text in ("get{0}, of{0}, ", "get{0}(of{0}), "))
    return eval(f"lambda {names}: lambda: ({values})")


def _without_delay(network: Network) -> Iterator[tuple[Port, Port]]:
    """The outputs of delays of 0, with their inputs. The block itself can show an input only after a step."""
    driven: dict[str, set[str]] = {}
    for component, name in network.driven:
        driven.setdefault(component, set()).add(name)
    for component, names in driven.items():
        model = network.components[component].model
        couplings = {name: each for name in model.outputs if (each := model.variables[name].coupling).input}
        if names <= {each.input for each in couplings.values()}:  # or else the delay may change
            for name, coupling in couplings.items():
                if not network.get(Port(component, coupling.delay)):
                    yield Port(component, name), Port(component, coupling.input)


class _MeanSinceLastRow:
    def __init__(self, network: Network, port: Port) -> None:
        self.clock, self.last_step = network.clock, network.slot(*port)
        self.total = network.slot(port.component, network.variable(port).coupling.total)
        self.before = (self.clock.elapsed, read(self.total))

    @property
    def value(self) -> Any:
        (then, counted), now, total = self.before, self.clock.elapsed, read(self.total)
        self.before, mean = (now, total), read(self.last_step)
        # The block's own mean has more digits than a difference of totals.
        is_level = abs(total - counted - mean * (now - then)) <= 4 * ROUND_OFF * (abs(total) + abs(mean) * now)
        return mean if is_level or now == then else (total - counted) / (now - then)
