from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from random import Random
from typing import Any

from ..core.clock import NEVER, ROUND_OFF
from ..core.variables import Variable
from ..kernels.expression import Expression
from ..slave import Block, Coupling, InputError, Law, Parameter, Role, computed
from .parts import common

_PREFIX = "input "
"""Keeps the attributes for users' names apart from the block's own."""
_NO_DRAWS = Random(0)


@lru_cache(maxsize=256)  # each lane asks again
def _parse(text: str) -> Expression:
    expression = Expression(text, find_thresholds=True)
    if expression.draws or expression.attributes:
        raise InputError("a formula has no random draws and no entity. Use numbers, names, operators and functions")
    return expression


class Formula(Block, tag="Formula", fields=""):
    """Works out y from its inputs, with no lag.

    Each name in the expression that is given at build time becomes an input, apart from time. For example,
    "max(0, demand + (target - stock) / 4)" has the inputs demand, target and stock.
    """

    expression = Parameter("u", "The formula for y.", parse=_parse)
    look_ahead = common.LOOK_AHEAD

    unsaved = ("evaluate", "thresholds", "lead")
    evaluate: Callable[[], float]
    lead: float
    """How far ahead of the clock `time` is read."""

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        expression = _parse(self.expression)
        names = tuple(dict.fromkeys(name for name in expression.names if name != "time"))
        for name in names:
            yield Variable(
                "input", 0.0, "A name in the expression.", name, attribute=_PREFIX + name, role=Role.REQUIRED
            )
        coupling = Coupling(next="coupling.next.y", look_ahead="coupling.lookAhead", stepwise="coupling.isStepwise")
        yield computed("The result.", name="y", coupling=coupling, feedthrough=names)(Formula._value)
        event: Any = common.time_of_next_event("a comparison with time next turns")(Formula._next_threshold)
        yield event._replace(feedthrough=names)

    def start(self) -> None:
        self.restored()

    def restored(self) -> None:
        self.evaluate, *self.thresholds = self.compiled(lambda: self.time + self.lead, self._just_after)
        self.lead = 0.0

    def compiled(self, time: Callable[[], float], compared_time: Callable[[], float]) -> list[Callable[[], float]]:
        """The function for y, and one for each value that the time is compared with."""
        expression = _parse(self.expression)
        names: dict[str, Any] = {
            attribute.removeprefix(_PREFIX): partial(getattr, self, attribute)
            for attribute in vars(self)
            if attribute.startswith(_PREFIX)
        }
        names.update(time=time, compared_time=compared_time)
        try:
            parts = (expression, *expression.thresholds)
            return [part.compile("expression", names, [], _NO_DRAWS, is_time=False) for part in parts]
        except InputError as error:
            raise InputError(f"expression = {self.expression!r}: {error}") from None

    def step(self, dt: float) -> None:
        pass

    def continuous_law(self) -> Law:
        from .laws.formula import FormulaLaw

        return FormulaLaw(self)

    def _just_after(self) -> float:
        """The time for comparisons, so that a step which ends on a threshold is past it."""
        return self.time + max(self.lead, self.tolerance, ROUND_OFF * abs(self.time), 1 / NEVER)

    def _value(self) -> float:
        return self.evaluate()

    def _next_threshold(self) -> float:
        if not self.thresholds:
            return NEVER
        now = self._just_after()
        return min((time for threshold in self.thresholds if (time := threshold()) > now), default=NEVER)

    @common.coming_mean("y")
    def next_y(self) -> float:
        self.lead = self.look_ahead / 2
        try:
            return self.evaluate()
        finally:
            self.lead = 0.0

    @common.is_stepwise
    def is_stepwise(self) -> int:
        return int(not _parse(self.expression).follows_time)
