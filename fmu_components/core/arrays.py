"""The names of the elements of arrays. In a block with lanes, the lane is the first index."""

from collections.abc import Iterable


def split_index(name: str) -> tuple[str, str]:
    """`weights[2,1]` as `weights` and `2,1`. A name with no index at its end has an empty one."""
    base, bracket, index = name.rpartition("[")
    return (base, index[:-1]) if bracket and index.endswith("]") else (name, "")


def in_lane(name: str, lane: object) -> str:
    """The name that a lone block's variable has in a lane: `inflow[2]`, or `weights[2,1]` for `weights[1]`."""
    base, index = split_index(name)
    return f"{base}[{lane},{index}]" if index else f"{base}[{lane}]"


def split_lane(name: str) -> tuple[str, str]:
    """The reverse of `in_lane`. The lane is empty if there is no index."""
    base, index = split_index(name)
    lane, _, rest = index.partition(",")
    return f"{base}[{rest.strip()}]" if rest else base, lane.strip()


def across_lanes(names: Iterable[str]) -> dict[str, list[str]]:
    """The names that have an index, by what is left of them without the first."""
    arrays: dict[str, list[str]] = {}
    for name in names:
        if name.endswith("]"):
            arrays.setdefault(split_lane(name)[0], []).append(name)
    return arrays
