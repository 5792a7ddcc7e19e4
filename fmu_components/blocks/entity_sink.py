from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..core.variables import Variable
from ..kernels.entities import Sink
from ..slave import InputError, Setting, computed, part
from .entity_block import CORE, EntityBlock
from .parts.entity_entrance import EntityEntrance
from .parts.entity_statistics import statistic
from .parts.records import ATTRIBUTES, PREFIX, RESERVED


def _moment(name: str, description: str) -> float:
    return statistic(f"core.station.ages.{name}", description, "s")


def _percentile(percent: int) -> float:
    description = f"The time in the system that {percent}% stay below."
    return computed(description, unit="s")(lambda block: float(block.station.percentile(percent)))


def _of_last(name: str) -> Callable[[Any], float]:
    def read(block: Any) -> float:
        core = block.core
        last = core.station.last
        return (last and last[core.columns.index(name)]) or 0.0

    return read


class EntitySink(EntityBlock, tag="EntitySink", fields=""):
    """Ends the way of entities, and measures their time in the system since a source made them.

    Percentiles are exact for the first 5,000 entities, and within 0.8% after that.
    """

    entrance = part(EntityEntrance, CORE)
    attributes = Setting("", "More attributes to show as outputs: 'weight colour'. A system fills in those that come.")

    @computed("The total that have come.")
    def count(self) -> int:
        return int(self.station.count)

    @computed("Entities per unit of time, since the statistics began.")
    def throughput(self) -> float:
        return float(self.station.throughput)

    meanTimeInSystem = _moment("mean", "The mean time from an entity's creation until it came here.")
    minTimeInSystem = _moment("minimum", "The shortest time in the system.")
    maxTimeInSystem = _moment("maximum", "The longest time in the system.")
    stdTimeInSystem = _moment("deviation", "The standard deviation of the time in the system.")
    medianTimeInSystem = _percentile(50)
    p90TimeInSystem = _percentile(90)
    p95TimeInSystem = _percentile(95)
    p99TimeInSystem = _percentile(99)

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        for name in dict.fromkeys([*ATTRIBUTES, *self.attributes.replace(",", " ").split()]):
            if not name.isidentifier() or name in RESERVED:
                raise InputError(f"attributes = {self.attributes!r}: {name!r} is not the name of an attribute")
            about = "An attribute of the last entity, or 0 if there is none."
            yield Variable("output", 0.0, about, PREFIX + name, getter=_of_last(name), is_discrete=True)

    def show(self) -> None:
        super().show()
        self.core.station.sum_up()

    def is_unobserved(self, output: str) -> bool:
        return output.endswith("TimeInSystem") and not self.station.ages.weight

    def make_station(self) -> Sink:
        return Sink()
