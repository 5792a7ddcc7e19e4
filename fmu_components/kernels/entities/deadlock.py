"""Finding stations that block one another for good."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .station import Station


def may_lock(stations: list["Station"]) -> bool:
    """Whether stations could come to wait for one another: some link leads back, or some share a pool."""
    return any(getattr(station, "pool", None) for station in stations) or any(
        exit.target.index <= station.index for station in stations for exit in station.exits if exit.target
    )


def deadlock(stations: list["Station"]) -> list["Station"]:
    """A ring of stations, each waiting for the next, none of which can ever move by itself. Empty if there is none."""
    waits = {station: awaited for station in stations if (awaited := station.waits_for())}
    while free := [station for station, awaited in waits.items() if not all(each in waits for each in awaited)]:
        for station in free:
            del waits[station]
    path = list(waits)[:1]
    while path and path[-1] not in path[:-1]:
        path.append(waits[path[-1]][0])
    return path[path.index(path[-1]) : -1] if path else []


def describe(ring: list["Station"]) -> str:
    """A deadlock in words."""
    chain = ", which waits for ".join(station.name for station in (*ring[1:], ring[0]))
    return f"deadlock: {ring[0].name} waits for {chain}. Give one of them more room, or let a full one reject"
