from collections.abc import Iterator, Mapping
from math import inf
from typing import Any, cast

from ..kernels.entities import Source
from ..kernels.expression import Expression
from ..slave import Block, InputError, Parameter, computed, part
from .parts.entity_exit import EntityExit
from .parts.expressions import Expressions, expression_parameters
from .parts.records import ATTRIBUTES


def _attribute(name: str) -> str:
    default = f"{ATTRIBUTES.get(name, 0):g}"
    return Parameter(default, "An expression for this attribute.", name=f"entity.{name}", parse=Expression)


class EntitySource(Block, tag="EntitySource", fields=""):
    """Makes entities, with drawn intervals and attributes.

    The first comes one interval after the start. Those that departureLimit holds back wait here, and more keep
    coming. Any entity.NAME that is given at build time adds an attribute, and names in expressions become parameters.
    """

    exit = part(EntityExit)
    expressions = part(Expressions, exit)
    interarrivalTime = Parameter("1", "An expression for the time to the next entity.", parse=Expression)
    entity_size = _attribute("size")
    entity_speed = _attribute("speed")
    entity_priority = _attribute("priority")

    start_inputs = ()

    @property
    def station(self) -> Source:
        """The kernel."""
        return cast(Source, self.exit.station)

    @computed("The number that departureLimit holds back.")
    def waiting(self) -> int:
        return self.station.size

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        texts = [self.interarrivalTime]
        for name, value in values.items():
            if name.startswith("entity.") and (short := name.removeprefix("entity.")).isidentifier():
                if short in ("id", "number"):
                    raise InputError(f"{name} is given by the source. Name the attribute otherwise")
                declaration: Any = _attribute(short)
                texts.append(declaration.accept(value))
                if short not in ATTRIBUTES:
                    yield declaration
        yield from expression_parameters(map(Expression, texts), ("time", "size"))

    def start(self) -> None:
        self.exit.start(Source(float))
        self.expressions.start(self.interarrivalTime)
        self.restored()

    def step(self, dt: float) -> None:
        self.exit.take_limit()
        self.exit.advance()

    def restored(self) -> None:
        draws = [self.expressions.compiled(f"entity.{name}", [], {}, is_time=False) for name in self.exit.columns]
        self.station.make_entity = lambda: tuple([draw() for draw in draws])
        self.station.interarrival_time = self.expressions.compiled("interarrivalTime", [], {})

    def sampling_step(self) -> float:
        return inf
