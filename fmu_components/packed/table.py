import json
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from ..blocks.parts import common
from ..core.variables import Coupling, Variable
from ..engine.feed import Column, Feed
from ..engine.ports import Port
from ..slave import Block, Setting

_parsed = lru_cache(maxsize=4)(json.loads)


class InputTable(Block, tag="InputTable", fields=""):
    """A system's input table, with an output for each column."""

    contents = Setting(
        "", "JSON: the times, and for each column its name, start value, cells and whether it is linear."
    )
    look_ahead = common.LOOK_AHEAD

    unsaved = ("feed",)

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        for name, start, _, is_linear in _parsed(self.contents)["columns"]:
            coupling = Coupling()
            if isinstance(start, float):
                coupling = Coupling(
                    next=f"coupling.next.{name}",
                    look_ahead="coupling.lookAhead",
                    stepwise=f"coupling.isStepwise.{name}",
                    slope=f"coupling.slope.{name}",
                )
                yield Variable("local", 0.0, "Its slope.", coupling.slope, getter=partial(InputTable._slope, name=name))
                yield Variable(
                    "local", 0.0, "Its coming mean.", coupling.next, getter=partial(InputTable._mean, name=name)
                )
                yield Variable(
                    "local", 0, "1 if it is held.", coupling.stepwise, getter=partial(_constant, int(not is_linear))
                )
            getter = partial(InputTable._value, name=name)
            yield Variable(
                "output", start, "A column.", name, attribute=f"column {name}", getter=getter, coupling=coupling
            )

    def _value(self, name: str) -> Any:
        return self.feed.columns[Port("", name)].value

    def _slope(self, name: str) -> float:
        return self.feed.columns[Port("", name)].slope

    def _mean(self, name: str) -> Any:
        column = self.feed.columns[Port("", name)]
        return column.value + column.slope * self.look_ahead / 2

    @common.time_of_next_event("the next row is due")
    def timeOfNextEvent(self) -> float:
        return common.host_time(self._assembly.clock, self.feed.next_time)

    def start(self) -> None:
        self.restored()

    def restored(self) -> None:
        table = _parsed(self.contents)
        columns = {
            Port("", name): Column(cells, start, is_linear=linear) for name, start, cells, linear in table["columns"]
        }
        self.feed = Feed(table["times"], columns, self.start_time, 0.0)
        self.step(0.0)

    def step(self, dt: float) -> None:
        self.feed.slack = self.tolerance
        self.feed.move_to(self.elapsed)


def _constant(value: int, block: InputTable) -> int:
    return value
