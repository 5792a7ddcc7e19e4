"""Polynomials through the points that a solver has visited."""

from bisect import bisect_left, bisect_right
from math import inf
from operator import itemgetter
from typing import Any

from ...core.clock import ROUND_OFF

Row = tuple[Any, ...]
"""A time, and the values at that time."""

Curve = tuple[float, float, float, float, float]
"""A polynomial in the share of an interval, from the constant term up."""

DEGREE = 4
"""Enough to keep up with the solvers, whose order is at most 5."""

_CLOSEST = 0.3
"""Points nearer to each other than this share of the interval would magnify the solver's errors."""

_STRAIGHT = 1e-7
"""A term below this share of the rise ends the series, before a later one can reach across a kink."""

_BENT = 3.0
"""A cubic is monotonic while the slopes at its ends are within this factor of its mean slope (Fritsch and Carlson)."""

_NO_TERMS = [(0.0, 0.0)] * (DEGREE - 1)


def fitted(rows: list[Row], index: int, channel: int, axis: int = 0, usable: int | None = None) -> Curve:
    """The curve of a channel from row `index` to the next, along a rising axis. It uses the first `usable` rows.

    Each further point comes from the side on which the curve bends less, so that it does not ring beside a kink. That
    is the ENO scheme of Harten, Engquist, Osher and Chakravarthy. Rows from before time 0 are joined by straight lines.
    """
    before, after = rows[index], rows[index + 1]
    origin, first = before[axis], before[channel]
    width, rise = after[axis] - origin, after[channel] - first
    if before[0] < 0.0 or width <= 0.0:
        return first, rise, 0.0, 0.0, 0.0
    usable, gap = usable or len(rows), _CLOSEST * width
    noise = 2 * ROUND_OFF * abs(first) + _STRAIGHT * abs(rise)
    # Newton's series, as nodes with their terms. Each side offers its next row, with the term that it would add,
    # or else an infinite one.
    series: list[tuple[float, float]] = []
    low, high, needs_left, needs_right = index, index + 1, True, True
    while True:
        if needs_left:
            limit, low, left, left_node = rows[low][axis] - gap, low - 1, inf, 0.5
            if low >= 0 and rows[low][axis] > limit:
                low = bisect_right(rows, limit, 0, low, key=itemgetter(axis)) - 1
            if low >= 0 and (row := rows[low])[0] >= 0.0:
                left_node = (row[axis] - origin) / width
                left = ((row[channel] - first) / left_node - rise) / (left_node - 1.0)
                for node, term in series:
                    left = (left - term) / (left_node - node)
        if needs_right:
            limit, high, right, right_node = rows[high][axis] + gap, high + 1, inf, 0.5
            if high < usable and rows[high][axis] < limit:
                high = bisect_left(rows, limit, high, usable, key=itemgetter(axis))
            if high < usable:
                right_node = ((row := rows[high])[axis] - origin) / width
                right = ((row[channel] - first) / right_node - rise) / (right_node - 1.0)
                for node, term in series:
                    right = (right - term) / (right_node - node)
        needs_right = abs(right) < abs(left)
        needs_left = not needs_right
        node, term = (right_node, right) if needs_right else (left_node, left)
        if not noise < abs(term) < inf:
            break
        series.append((node, term))
        if len(series) == DEGREE - 1:
            break
        noise /= 1.0 + abs(node)
        if needs_left:
            right = (right - term) / (right_node - node)
        else:
            left = (left - term) / (left_node - node)
    # Newton's form is first + rise s + s (s − 1) (a + b s + c s²).
    (x, second), (y, third), (_, fourth) = (series + _NO_TERMS)[:3]
    a, b = second - x * (third - y * fourth), third - (x + y) * fourth
    return first, rise - a, a - b, b - fourth, fourth


def value_at(curve: Curve, share: float) -> float:
    """The curve's value."""
    a, b, c, d, e = curve
    return a + share * (b + share * (c + share * (d + share * e)))


def slope_at(curve: Curve, share: float) -> float:
    """The curve's slope, per interval."""
    _, b, c, d, e = curve
    return b + share * (2.0 * c + share * (3.0 * d + share * 4.0 * e))


def mean_of(curve: Curve) -> float:
    """The curve's mean over the interval."""
    a, b, c, d, e = curve
    return a + (b / 2 + c / 3 + d / 4 + e / 5)


def backwards(curve: Curve) -> Curve:
    """The curve from its end to its start."""
    a, b, c, d, e = curve
    return a + b + c + d + e, -(b + 2 * c + 3 * d + 4 * e), c + 3 * d + 6 * e, -(d + 4 * e), e


def inverse(curve: Curve, share: float) -> tuple[float, float]:
    """Where the curve has made this share of its rise, and its slope there as a share of the mean one.

    A curve that is near to turning round counts as a line, which keeps the slope away from 0.
    """
    _, b, c, d, e = curve
    rise = b + c + d + e
    if not (rise and (c or d or e)):
        return share, 1.0
    if not (1 / _BENT < b / rise < _BENT and 1 / _BENT < slope_at(curve, 1.0) / rise < _BENT):
        return share, 1.0
    rising, goal = (0.0, b / rise, c / rise, d / rise, e / rise), share
    for _ in range(DEGREE + 2):  # Newton's method doubles the digits each time
        slope = max(slope_at(rising, share), 1 / _BENT**2)
        correction = (value_at(rising, share) - goal) / slope
        share = min(max(share - correction, 0.0), 1.0)
        if abs(correction) < 1e-9:
            break
    return share, slope
