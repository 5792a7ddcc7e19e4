"""An entity block's expressions, and the random streams behind them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from random import Random
from typing import Any

from ...core.errors import at
from ...core.variables import Variable
from ...kernels.entities.intervals import Names, PoissonProcess, poisson_rate
from ...kernels.expression import Expression, parsed
from ...slave import InputError, Parameter, Part, Role
from ...slave.assembly import Assembly
from .entity_station import EntityStation
from .records import ATTRIBUTES, PREFIX, RESERVED

_PREFIX = "parameter "
"""Keeps the attributes for users' names apart from the block's own."""

_ALWAYS = ("time", "size")


def expression(start: str, description: str, *, name: str = "") -> str:
    """Declare a parameter that holds an expression. If it starts empty, it may be left so."""
    parse = parsed if start else lambda text: text.strip() and parsed(text)
    return Parameter(start, description, name=name, parse=parse, role=Role.EXPRESSION)


def expressions_of(assembly: Assembly) -> list[Expression]:
    """Those of a block, as far as it is declared."""
    texts = (held.read() for held in assembly.held.values() if held.variable.role == Role.EXPRESSION)
    return [parsed(text) for text in texts if text.strip()]


def assigned_attributes(values: Mapping[str, Any], known: Iterable[str] = ()) -> Iterator[Any]:
    """Declare an expression for each other attribute that is given one at build time."""
    for name in values:
        if name.startswith(PREFIX) and (short := name.removeprefix(PREFIX)).isidentifier() and short not in known:
            if short in RESERVED:
                raise InputError(f"{name} is given by the blocks. Name the attribute otherwise")
            yield expression(f"{ATTRIBUTES.get(short, 0):g}", "An expression for this attribute.", name=name)


class Expressions(Part, tag="expressions", fields="streams origin"):
    """Turns the block's expressions into functions. Each draws from a stream of its own, whatever its text is.

    `names` are the block's variables that expressions may use. Any other name that is given at build time becomes
    a parameter, so declare this part after all expressions.
    """

    seed = Parameter(0, "Selects the random streams. With 0 they also depend on the instance's name.", role=Role.SEED)

    def __init__(self, core: EntityStation, *names: str) -> None:
        self.core, self.names = core, names

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        used = dict.fromkeys(name for each in expressions_of(self.assembly) for name in each.names)
        for name in (name for name in used if name not in (*_ALWAYS, *self.names)):
            role = "" if name in values else Role.REQUIRED
            yield Variable("parameter", 0.0, "A name in an expression.", name, attribute=_PREFIX + name, role=role)

    def start(self) -> None:
        """Call this when the block starts."""
        block, assembly = self.block, self.assembly
        instance = assembly.twin_number(self.seed) if self.seed else (block.instance_name, assembly.place)
        self.origin = ascii((self.seed, type(block).__name__, instance))
        self.streams: dict[str, Random] = {}

    def stream(self, label: str) -> Random:
        """The random numbers for one purpose."""
        if label not in self.streams:
            self.streams[label] = Random(self.origin + label)
        return self.streams[label]

    def parsed(self, label: str) -> Expression:
        """The expression in the parameter `label`."""
        return parsed(self.assembly.held[label].read())

    def meanings(self) -> Names:
        """For each name that an expression may use, its value or a function that gives it."""
        station, start_time, held = self.core.station, self.clock.start, self.assembly.held
        names: dict[str, Any] = {"time": lambda: start_time + station.now, "size": lambda: station.size}
        for name in self.names:
            variable, holder = held[name]
            names[name] = partial(getattr, holder, variable.attribute) if variable.is_settable else held[name].read()
        names.update({name: each.read() for name, each in held.items() if each.variable.attribute.startswith(_PREFIX)})
        return names

    def compiled(self, label: str, *, is_time: bool = True, of_entity: bool = True) -> Callable[..., float]:
        """The function for the expression in the parameter `label`."""
        core, given = self.core, self.parsed(label)
        stream = self.stream(label) if given.draws else _UNUSED
        with at(f"{label} = {self.assembly.held[label].read()!r}"):
            return given.compile(
                label, self.meanings(), core.columns[: core.width * of_entity], stream, is_time=is_time
            )

    def time_to_event(self, label: str, factor: str = "1") -> Callable[[], float]:
        """The same for the time to the next event. If it draws at a rate that uses `time`, that rate is followed.

        Such a rate is multiplied by the expression `factor`.
        """
        plain, given = self.compiled(label, of_entity=False), self.parsed(label)
        if not (given.follows_time and (rate := poisson_rate(given))):
            return plain
        scaled, station = parsed(f"{factor} * {rate.text}"), self.core.station
        process = PoissonProcess(label, scaled, self.meanings(), self.clock.start, self.stream(label))
        return lambda: process.interval(station.now)


_UNUSED = Random(0)
