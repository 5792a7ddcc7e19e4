"""The statistics of an entity block, as outputs."""

from typing import Any

from ...slave import Part, computed
from .entity_station import EntityStation


def statistic(name: str, moment: str, description: str, unit: str = "") -> float:
    """Declare an output with one moment of one of the station's statistics, in a block or part that has `core`."""

    def read(holder: Any) -> float:
        return getattr(holder.core.station.moments[name], moment)  # type: ignore[no-any-return]

    return computed(description, unit=unit)(read)


class EntityStatistics(Part, tag="entity statistics", fields=""):
    """Utilization, size and time in the block."""

    utilization = statistic("utilization", "mean", "The share of the capacity in use, averaged over time.")
    minUtilization = statistic("utilization", "minimum", "The lowest utilization.")
    maxUtilization = statistic("utilization", "maximum", "The highest utilization.")
    stdUtilization = statistic("utilization", "deviation", "The standard deviation of the utilization.")
    meanSize = statistic("size", "mean", "The size, averaged over time.")
    minSize = statistic("size", "minimum", "The lowest size.")
    maxSize = statistic("size", "maximum", "The highest size.")
    stdSize = statistic("size", "deviation", "The standard deviation of the size.")
    meanTimeInBlock = statistic("time_in_block", "mean", "The mean time from arrival to departure.", "s")
    minTimeInBlock = statistic("time_in_block", "minimum", "The shortest time in the block.", "s")
    maxTimeInBlock = statistic("time_in_block", "maximum", "The longest time in the block.", "s")
    stdTimeInBlock = statistic("time_in_block", "deviation", "The standard deviation of the time in the block.", "s")

    def __init__(self, core: EntityStation) -> None:
        self.core = core
