"""The statistics of an entity block, as outputs."""

from operator import attrgetter

from ...slave import Part, computed
from .entity_station import EntityStation


def statistic(path: str, description: str, unit: str = "") -> float:
    """Declare an output that is found along a path of attributes. A row has many, and this takes no call in Python."""
    return computed(description, unit=unit)(attrgetter(path))  # type: ignore[no-any-return]


class EntityStatistics(Part, tag="entity statistics", fields=""):
    """Utilization, size and time in the block."""

    utilization = statistic("shares.mean", "The share of the capacity in use, averaged over time.")
    minUtilization = statistic("shares.minimum", "The lowest utilization.")
    maxUtilization = statistic("shares.maximum", "The highest utilization.")
    stdUtilization = statistic("shares.deviation", "The standard deviation of the utilization.")
    meanSize = statistic("sizes.mean", "The size, averaged over time.")
    minSize = statistic("sizes.minimum", "The lowest size.")
    maxSize = statistic("sizes.maximum", "The highest size.")
    stdSize = statistic("sizes.deviation", "The standard deviation of the size.")
    meanTimeInBlock = statistic("stays.mean", "The mean time from arrival to departure.", "s")
    minTimeInBlock = statistic("stays.minimum", "The shortest time in the block.", "s")
    maxTimeInBlock = statistic("stays.maximum", "The longest time in the block.", "s")
    stdTimeInBlock = statistic("stays.deviation", "The standard deviation of the time in the block.", "s")

    unsaved = ("sizes", "shares", "stays", "waits")

    def __init__(self, core: EntityStation) -> None:
        self.core = core

    def connect(self) -> None:
        """Find the kernel's statistics."""
        self.sizes, self.shares, self.stays, self.waits = self.core.station.moments.values()

    def show(self) -> None:
        """Sum up now and not when they are read, since reading must not change even the round-off."""
        self.core.station.sum_up()
