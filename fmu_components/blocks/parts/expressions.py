"""An entity block's expressions, and the random stream behind them."""

from collections.abc import Callable, Iterable, Iterator
from random import Random

from ...core.variables import Variable
from ...kernels.expression import Expression
from ...slave import InputError, Parameter, Part, Role
from .entity_exit import EntityExit

_PREFIX = "parameter "
"""Keeps the attributes for users' names apart from the block's own."""


def expression_parameters(expressions: Iterable[Expression], known: Iterable[str]) -> Iterator[Variable]:
    """Declare parameters for the names that the block does not know."""
    for name in dict.fromkeys(name for expression in expressions for name in expression.names):
        if name not in known:
            yield Variable("parameter", 0.0, "A name in an expression.", name, attribute=_PREFIX + name)


class Expressions(Part, tag="expressions", fields="stream"):
    """Turns the block's String parameters into functions that draw from one stream."""

    seed = Parameter(
        0, "Selects the random stream. With 0 the stream also depends on the instance's name.", role=Role.SEED
    )

    def __init__(self, exit: EntityExit) -> None:
        self.exit = exit

    def start(self, expression: str) -> None:
        """Call this when the block starts, with its main expression."""
        block = self.block
        instance = () if self.seed else (block.instance_name, self.assembly.place)
        self.stream = Random(ascii((self.seed, type(block).__name__, "".join(expression.split()), *instance)))

    def compiled(
        self, label: str, attributes: list[str], names: dict[str, float | Callable[[], float]], *, is_time: bool = True
    ) -> Callable[..., float]:
        """The function for the expression in the parameter `label`."""
        station, start_time, held = self.exit.station, self.clock.start, self.assembly.held
        names = {"time": lambda: start_time + station.now, "size": lambda: station.size, **names}
        names.update({name: each.read() for name, each in held.items() if each.variable.attribute.startswith(_PREFIX)})
        text = held[label].read()
        try:
            return Expression(text).compile(label, names, attributes, self.stream, is_time=is_time)
        except InputError as error:
            raise InputError(f"{label} = {text!r}: {error}") from None
