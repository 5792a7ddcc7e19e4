"""What the page needs to show times as dates, whatever zone its reader is in."""

from typing import Any

import numpy as np

from ..systems.dates import Calendar

_MOST_POINTS = 2_000_000
"""A run has fewer days than this."""
_BEND = 1e-4


def wall_clock(calendar: Calendar, start: float, stop: float) -> dict[str, Any]:
    """Each time from which the zone has an offset, and the knots between which dates go in step with the time.

    Months differ in length, so there may be many knots. Dates and offsets are in milliseconds, dates since 1970.
    """
    ends = calendar.moments([start, stop])
    # Clocks change on a full quarter of an hour, and nearly all on a full hour.
    grids = (ends.astype(f"datetime64[{spacing}]") for spacing in ("15m", "h", "D"))
    first, last = next(grid for grid in grids if np.ptp(grid.astype(np.int64)) < _MOST_POINTS)
    moments = np.arange(first, last + 2).astype("datetime64[us]")
    times, dates = calendar.times(moments), moments.astype(np.int64) / 1000
    offsets = (calendar.local(times) - calendar.moments(times)) / np.timedelta64(1, "ms")
    paces = np.diff(times)
    is_knot = np.concatenate([[True], np.abs(np.diff(paces)) > _BEND * paces[1:], [True]])
    return {
        "times": times[is_knot].tolist(),
        "dates": dates[is_knot].tolist(),
        "zone": str(calendar.zone or ""),
        "offsets": np.column_stack([times, offsets])[np.diff(offsets, prepend=np.inf) != 0].tolist(),
    }
