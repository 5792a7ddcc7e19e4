"""A chain of equal first-order stages, solved in closed form."""

from math import exp, expm1, lgamma, log
from sys import float_info

MAX_ORDER = 5000

INSTANT = 1e-12
"""A delay below this share of the step counts as none."""

BRIEF = 1e-8
"""Over this share of the delay, the last stage moves by less than the round-off in the balance that gives its mean."""

_NEGLIGIBLE_WEIGHT = float_info.epsilon / 20
_UNDERFLOW = 600.0
"""exp(−x) underflows from about 745 on, and loses digits from 708."""


def relaxed(levels: list[float], target: float, dt: float, delay: float) -> list[float]:
    """The levels of a chain with the mean delay `delay`, after its first stage has followed `target` for `dt`.

    Within the step, what is in a stage moves on by a Poisson number of stages. So each new level is a weighted mean
    of the levels before it and the target: nothing oscillates, and nothing turns negative.
    """
    if delay <= INSTANT * dt:
        return [target] * len(levels)
    mean = len(levels) * dt / delay
    weights = [weight := exp(-mean)]
    rest = -expm1(-mean)  # the target's weight
    negligible = _NEGLIGIBLE_WEIGHT * rest
    result = []
    stage = 0
    for _ in levels:
        level = target * rest
        source = stage
        for share in weights:
            level += share * levels[source]
            source -= 1
        result.append(level)
        stage += 1  # noqa: SIM113 (enumerate is slower)
        weight = weight * mean / stage if mean < _UNDERFLOW else exp(stage * log(mean) - mean - lgamma(stage + 1))
        if weight > negligible or stage < mean:
            weights.append(weight)
            rest = rest - weight if rest > weight else 0.0
        else:
            rest = 0.0
    return result
