"""Months and days as the calendar has them, which are not all of one length."""

from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Moments = NDArray[np.datetime64]
"""In UTC if they have a zone."""

_SECONDS = {"M": 30.4375 * 86400, "D": 86400.0}
"""NumPy's names for a month and a day, with their mean lengths."""
_LAST_ZONED = np.datetime64("9999-12-30", "us")
"""A table may end on 9999-12-31 for "never", and no zone knows of the day after."""


def on_the_wall(moments: Moments, zone: tzinfo | None) -> Moments:
    """As the clocks in a zone show them."""
    if not zone:
        return moments
    import pandas as pd

    return np.asarray(pd.DatetimeIndex(moments, tz="UTC").tz_convert(zone).tz_localize(None))


def kind_of(seconds: float) -> str:
    """That of the periods which a unit of time is made of, if any: months for a year, and days for a week."""
    return next((kind for kind, mean in _SECONDS.items() if round(seconds / mean, 9).is_integer() and seconds > 1), "")


class Periods(NamedTuple):
    """Months or days, each of which begins `shift` after the calendar's own."""

    kind: str
    shift: np.timedelta64
    zone: tzinfo | None

    @property
    def seconds(self) -> float:
        """Their mean length."""
        return _SECONDS[self.kind]

    def counts(self, moments: Moments) -> NDArray[np.float64]:
        """How many have passed since 1970."""
        whole = (on_the_wall(moments, self.zone) - self.shift).astype(f"datetime64[{self.kind}]").astype(np.int64)
        start = self._starts(whole)
        return np.asarray(whole + (moments - start) / (self._starts(whole + 1) - start))

    def moments(self, counts: NDArray[np.float64]) -> Moments:
        """The inverse, to the millisecond."""
        whole = np.floor(counts).astype(np.int64)
        start = self._starts(whole)
        lengths = (self._starts(whole + 1) - start) / np.timedelta64(1, "ms")
        return np.asarray(start + np.rint(lengths * (counts - whole)).astype("timedelta64[ms]"))

    def _starts(self, numbers: NDArray[np.int64]) -> Any:
        starts = numbers.astype(f"datetime64[{self.kind}]").astype("datetime64[us]") + self.shift
        if not self.zone:
            return starts
        import pandas as pd

        near = np.minimum(starts, _LAST_ZONED)
        is_first = np.ones(len(starts), bool)  # of a time that the clocks show twice
        zoned = pd.DatetimeIndex(near).tz_localize(self.zone, ambiguous=is_first, nonexistent="shift_forward")
        return zoned.tz_convert(None).to_numpy("datetime64[us]") + (starts - near)


def periods_between(moments: Moments, zone: tzinfo | None, kind: str) -> Periods | None:
    """Those of a kind, if the moments are whole ones apart. With no zone, all days are alike and need no counting."""
    if not kind or (kind == "D" and not zone) or (moments == moments[0]).all():
        return None
    wall = on_the_wall(moments, zone)
    for ahead in (0, 1):  # the last days of months count back from the next
        shifts = wall - (wall.astype(f"datetime64[{kind}]") + np.array(ahead, f"timedelta64[{kind}]"))
        if (shifts == shifts[0]).all() and abs(shifts[0]) < np.timedelta64(28, "D"):
            return Periods(kind, shifts[0], zone)
    return None
