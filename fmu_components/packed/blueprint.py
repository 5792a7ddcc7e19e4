"""What a packed system is made from. It is plain data, and goes into the FMU as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Name = Sequence[str]
"""A component and one of its variables."""

POOL = ""
"""Stands in for the component where a port is the size of a pool."""


class Blueprint(NamedTuple):
    """The keys of a system file say what most fields mean."""

    components: Mapping[str, Mapping[str, Any]]
    """The values that each is made with."""
    ports: Mapping[str, Sequence[Name]]
    reals: Sequence[str]
    """The ports that are Reals, though they stand for Integers."""
    values: Sequence[tuple[Name, Any]]
    """Those that are set afterwards."""
    sources: Sequence[tuple[Name, Name]]
    """Each connected input, with its output."""
    conversions: Sequence[tuple[Name, Any]]
    """The factor and the offset for those whose units differ."""
    links: Sequence[tuple[str, int, str]]
    pools: Mapping[str, int]
    initial: Sequence[tuple[Name, float]]
    times: Sequence[float]
    columns: Sequence[tuple[Name, Sequence[float]]]
    interpolate: bool
    start_time: float
    stop_time: float | None
    step_size: float | None
    finer_step: float | None
    """A bound on the default step, if trial runs have called for one."""
    master: str
    tolerance: float
    conserve: bool
    midpoint: bool
    warm_up: float | None
