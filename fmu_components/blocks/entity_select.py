from collections.abc import Iterator, Mapping
from typing import Any

from ..kernels.entities import Select
from ..kernels.entities.routing import by_chance
from ..slave import Input, InputError, Parameter, Setting, part
from .entity_block import CORE, EntityBlock
from .parts.entity_attributes import EntityAttributes
from .parts.entity_entrance import EntityEntrance
from .parts.entity_exit import EntityExit
from .parts.expressions import Expressions, expression

MAX_EXITS = 1000


def parse_probabilities(text: str) -> list[float]:
    """Read `"0.7 0.3"`, also with commas or semicolons between the numbers."""
    try:
        shares = [float(word) for word in text.strip("[] ").replace(",", " ").replace(";", " ").split()]
    except ValueError:
        raise InputError("use numbers with decimal points, as in '0.7 0.3'") from None
    if shares:
        by_chance(shares, float)
    return shares


class EntitySelect(EntityBlock, tag="EntitySelect", fields=""):
    """Sends each entity to one exit: by probabilities, by an expression, or else to the first with room.

    It takes no time. An entity whose exit is blocked waits in the block before, and keeps its exit.
    """

    attributes = part(EntityAttributes, CORE)
    exit = part(EntityExit, CORE)
    entrance = part(EntityEntrance, CORE, attributes)
    expressions = part(Expressions, CORE, "u")
    nExits = Setting(2, "The number of exits, at least as many as there are probabilities.", min=1, max=MAX_EXITS)
    probabilities = Parameter("", "The share of each exit: '0.7 0.3'.", parse=parse_probabilities)
    expression = expression("", "An expression for the exit's number. True is the first, and false or 0 the last.")
    u = Input(0.0, "A value for the expression.")

    start_inputs = None  # its credit follows the departure limits

    def early_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        self.nExits = max(self.nExits, len(parse_probabilities(self.probabilities)))
        return iter(())

    @property
    def exit_count(self) -> int:
        """How many exits get variables."""
        return self.nExits

    def make_station(self) -> Select:
        return Select(exits=self.nExits)

    def connect(self) -> None:
        if shares := parse_probabilities(self.probabilities):
            self.station.choose = by_chance(shares, self.expressions.stream("probabilities").random)
        elif self.expression.strip():
            self.station.choose = self.expressions.compiled("expression", is_time=False)

    def check(self) -> None:
        count = len(parse_probabilities(self.probabilities))
        if count and self.expression.strip():
            raise InputError("give either probabilities or an expression")
        if count not in (0, self.nExits):
            raise InputError(f"probabilities = {self.probabilities!r}: give one for each of the {self.nExits} exits")
