"""What the page needs to show times as dates, whatever zone its reader is in."""

from typing import Any

import numpy as np

from ..systems.dates import Calendar


def wall_clock(calendar: Calendar, start: float, stop: float) -> dict[str, Any]:
    """The milliseconds since 1970 at time 0 and in a unit of time, and each time from which the zone has an offset."""
    millisecond = np.timedelta64(1, "ms")
    # Clocks change on a full quarter of an hour.
    first, last = calendar.moments([start, stop]).astype("datetime64[15m]")
    moments = np.arange(first, last + 1) if calendar.zone else np.array([first])
    times = calendar.times(moments.astype("datetime64[us]"))
    offsets = (calendar.local(times) - calendar.moments(times)) / millisecond
    is_change = np.diff(offsets, prepend=np.inf) != 0
    return {
        "origin": (calendar.origin - np.datetime64(0, "ms")) / millisecond,
        "unit": 1000 * calendar.seconds,
        "zone": str(calendar.zone or ""),
        "offsets": np.column_stack([times, offsets])[is_change].tolist(),
    }
