"""The entity blocks' share of the migration from format 1, in which each station had its own clock and events."""

from collections import OrderedDict
from math import inf
from typing import Any

from ..core.variables import MAX_INTEGER
from ..kernels.entities import Delay, Queue, Source
from ..kernels.entities.calendar import ARRIVAL, Calendar
from ..kernels.entities.entrance import Entrance
from ..kernels.entities.exit import Exit
from ..kernels.entities.line import Line
from ..kernels.entities.outages import Outages
from ..kernels.entities.timers import Timers
from ..kernels.entities.watch import Watch

Attributes = dict[str, Any]


def entity_part(tag: str, old: Attributes, values: Attributes) -> Attributes | None:
    """The attributes of a part, which it takes out of the block's. None for a part that is not meant here."""
    if tag == "entity station":
        for derived in ("records", "path_length", "attribute_inputs"):
            old.pop(derived, None)
        width = sum(name.startswith("entity.") for name in values)
        return {
            "station": _station(old.pop("station")),
            "columns": old.pop("columns"),
            "width": width,
            "has_ages": False,
        }
    if tag == "entity exit":
        return {
            "last_departed": [[(id, 0.0, entity) for id, entity in old.pop("last_departed")]],
            "departed_at": [-1.0],
        }
    if tag == "expressions":  # all expressions drew from one stream
        labels = [name for name in values if name.startswith("entity.") or name.endswith("Time")]
        return {"streams": dict.fromkeys(labels, old.pop("stream")), "origin": ""}
    return None


def _station(station: Any) -> Any:
    """Entities count as created when they came."""
    old = {name.lstrip("_"): value for name, value in vars(station).items()}
    calendar, entrance, exit = Calendar(), Entrance(station, rejects=old["reject_when_full"]), Exit()
    calendar.now, calendar.count = old["now"], old["arrivals"]
    entrance.rejected, entrance.offered, entrance.credit = old["rejected"], old["arrivals"], old["credit"]
    entrance.has_given_ids = old.get("has_given_ids", True)
    exit.limit = old["departure_limit"] if old["departure_limit"] < MAX_INTEGER else inf
    exit.departures, exit.departed = old["departures"], []
    watch = Watch()
    watch.scene = old["scene"]
    new = {
        **old,
        **{
            "calendar": calendar,
            "index": 0,
            "entrance": entrance,
            "exits": [exit],
            "warm_up": inf,
            "since": old["now"],
        },
        **{"watch": watch if watch.scene else None, "line": _line(old["line"])},
    }
    if isinstance(station, Delay):
        timers, stays = Timers(), old["inside"].values()
        timers.suspended, timers.progress = old["suspended"], old["rescheduled"]
        inside = {id: (due, id, 0, started, came, came, entity) for due, id, started, came, entity in stays}
        new.update(inside=inside, timers=timers, outages=Outages())
    if isinstance(station, Queue):
        entrance.line = _line(old["entrance"])
        entrance.has_refused = bool(entrance.line.entries)
    if isinstance(station, Source):
        new.update(next=old["due"] and (old["due"], ARRIVAL, 0), rate=1.0, owed=None, summed=exit.departures)
    vars(station).clear()
    vars(station).update({attribute: new[field] for field, attribute in station.saved_fields.items()})
    return station


def _line(line: Line) -> Line:
    rows: list[Any] = [(id, *entry) for id, entry in line.entries.items()]
    line.entries = OrderedDict((row[0], (row[0], row[1], row[1], row[2])) for row in rows)
    return line
