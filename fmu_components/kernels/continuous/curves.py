"""Polynomials through the points that a solver has visited."""

from bisect import bisect_left, bisect_right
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


def fitted(rows: list[Row], index: int, channel: int, axis: int = 0, usable: int | None = None) -> Curve:
    """A channel from row `index` to the next, along a rising axis, from the first `usable` rows.

    Each further point comes from the side on which the curve bends less, so that it does not ring beside a kink. That
    is the ENO scheme of Harten, Engquist, Osher and Chakravarthy. What was given for the times before 0 is linear.
    """
    before, after = rows[index], rows[index + 1]
    origin, first = before[axis], before[channel]
    width, rise = after[axis] - origin, after[channel] - first
    if before[0] < 0.0 or width <= 0.0:
        return first, rise, 0.0, 0.0, 0.0
    usable, gap, key = usable or len(rows), _CLOSEST * width, itemgetter(axis)
    # The nodes from each end inwards, and the divided differences that start at that end.
    low, left_nodes, left = index, [0.0, 1.0], [first, rise]
    high, right_nodes, right = index + 1, [1.0, 0.0], [after[channel], rise]
    terms, added = [0.0] * (DEGREE - 1), [0.0] * (DEGREE - 1)
    noise = 2 * ROUND_OFF * abs(first) + _STRAIGHT * abs(rise)
    for order in range(DEGREE - 1):
        earlier, later = low - 1, high + 1
        if earlier >= 0 and rows[earlier][axis] > (limit := rows[low][axis] - gap):
            earlier = bisect_right(rows, limit, 0, low, key=key) - 1
        if later < usable and rows[later][axis] < (limit := rows[high][axis] + gap):
            later = bisect_left(rows, limit, later, usable, key=key)
        leftward = rightward = None
        if earlier >= 0 and (row := rows[earlier])[0] >= 0.0:
            leftward = _differences(left_node := (row[axis] - origin) / width, row[channel], left_nodes, left)
        if later < usable:
            row = rows[later]
            rightward = _differences(node := (row[axis] - origin) / width, row[channel], right_nodes, right)
        if leftward and not (rightward and abs(rightward[-1]) < abs(leftward[-1])):
            low, left, node, term = earlier, leftward, left_node, leftward[-1]
            left_nodes.insert(0, node)
            right_nodes.append(node)
            right.append(term)
        elif rightward:
            high, right, term = later, rightward, rightward[-1]
            right_nodes.insert(0, node)
            left_nodes.append(node)
            left.append(term)
        else:
            break
        if -noise <= term <= noise:
            break
        terms[order], added[order] = term, node
        noise /= 1.0 + abs(node)
    # Newton's form is first + rise s + s (s − 1) (a + b s + c s²).
    (second, third, fourth), (x, y, _) = terms, added
    a, b = second - x * (third - y * fourth), third - (x + y) * fourth
    return first, rise - a, a - b, b - fourth, fourth


def _differences(node: float, value: float, nodes: list[float], known: list[float]) -> list[float]:
    """The divided differences that start at a new end."""
    differences = [value]
    for other, difference in zip(nodes, known):
        value = (difference - value) / (other - node)
        differences.append(value)
    return differences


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
