"""A chain of equal first-order stages, solved in closed form."""

from itertools import accumulate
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


def followed(levels: list[float], target: tuple[float, ...], mean: float) -> list[float]:
    """As `relaxed`, over a time in which `mean` stages are passed, for a target that is a polynomial.

    Its variable runs back in time, from 0 to 1. What is in stage i entered a gamma-distributed time ago, and the m-th
    moment of that, within the step, is i (i + 1) … (i + m − 1) ÷ meanᵐ × the chance of i + m passages or more.
    """
    result = relaxed(levels, target[0], mean, len(levels))
    if any(target[1:]):
        tails = _tails(mean, len(levels) + len(target))
        for stage in range(1, min(len(levels) + 1, len(tails))):
            moment = 1.0
            for passages, (term, tail) in enumerate(zip(target[1:], tails[stage + 1 :]), stage):
                moment *= passages / mean
                result[stage - 1] += term * moment * tail
    return result


def _tails(mean: float, count: int) -> list[float]:
    """The chances that a Poisson number is at least 0, 1, 2 and so on, for `count` numbers or until they vanish."""
    last = count if mean > count else int(mean + 9 * mean**0.5) + 10  # beyond nine standard deviations is nothing
    if mean < _UNDERFLOW:
        weights = [weight := exp(-mean), *[weight := weight * mean / k for k in range(1, last)]]
    else:
        weights = [exp(k * log(mean) - mean - lgamma(k + 1)) for k in range(last)]
    if mean > count:
        return [1.0 - head for head in accumulate(weights, initial=0.0)]
    return list(accumulate(reversed(weights)))[::-1]  # the small ones first, since they are divided by meanᵐ
