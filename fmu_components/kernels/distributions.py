"""Random draws for expressions. They check their arguments, some of which would make `random` loop forever."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate
from math import inf, log1p
from random import Random

MAX_TRIES = 100_000
"""How often a truncated value is drawn before its range counts as out of reach."""


def distributions(stream: Random) -> dict[str, Callable[..., float]]:
    """The draws from a stream, by name."""
    random = stream.random

    def uniform(min: float, max: float) -> float:
        if not min <= max:
            raise ValueError(f"uniform({min}, {max}) needs min ≤ max")
        return min + (max - min) * random()

    def triangular(min: float, mode: float, max: float) -> float:
        if not min <= mode <= max:
            raise ValueError(f"triangular({min}, {mode}, {max}) needs min ≤ mode ≤ max")
        return stream.triangular(min, max, mode)

    def normal(mean: float, sd: float) -> float:
        if not sd >= 0:
            raise ValueError(f"normal({mean}, {sd}) needs a deviation that is not negative")
        return stream.normalvariate(mean, sd)

    def lognormal(mu: float, sigma: float) -> float:
        if not sigma >= 0:
            raise ValueError(f"lognormal({mu}, {sigma}) needs a sigma that is not negative")
        return stream.lognormvariate(mu, sigma)

    def gamma(shape: float, scale: float) -> float:
        if not (0 < shape < 1e12 and 0 < scale < inf):
            raise ValueError(f"gamma({shape}, {scale}) needs a shape between 0 and 1e12, and a scale above 0")
        return stream.gammavariate(shape, scale)

    def erlang(k: float, rate: float) -> float:
        if not (1 <= k < 1e12 and k == int(k) and rate > 0):
            raise ValueError(f"erlang({k}, {rate}) needs a whole k between 1 and 1e12, and a rate above 0")
        return stream.gammavariate(k, 1.0) / rate

    def weibull(shape: float, scale: float) -> float:
        if not (shape > 0 and scale > 0):
            raise ValueError(f"weibull({shape}, {scale}) needs a shape and a scale above 0")
        return stream.weibullvariate(scale, shape)

    def discrete(*pairs: float) -> float:
        values, weights = pairs[::2], pairs[1::2]
        *bounds, total = accumulate(weights)
        if not (min(weights) >= 0 and 0 < total < inf):
            raise ValueError(f"discrete{pairs} needs a weight from 0 after each value, and one above 0")
        return values[bisect(bounds, random() * total)]

    def empirical(*observations: float) -> float:
        ordered = sorted(observations)
        index, part = divmod(random() * (len(ordered) - 1), 1)
        low, high = ordered[int(index) : int(index) + 2]
        return low + part * (high - low)

    def truncated(draw: Callable[[], float], min: float, max: float) -> float:
        for _ in range(MAX_TRIES):
            if min <= (value := draw()) <= max:
                return value
        raise ValueError(f"truncated found no value from {min} to {max} in {MAX_TRIES} draws")

    continuous = (uniform, triangular, normal, lognormal, gamma, erlang, weibull)
    return {draw.__name__: draw for draw in (*continuous, discrete, empirical, truncated)}


PLAIN_EXPONENTIAL = re.compile(r"\(log1p\(-random\(\)\) / -\([\d.]+\)\)")


def exponential_code(rate: str) -> str:
    """The commonest draw is written into an expression's code, which saves a call."""
    if re.fullmatch(r"\((?!0\.0\))[\d.]+\)", rate):  # a number above 0
        return f"log1p(-random()) / -{rate}"
    return f"-log1p(-random()) / (rate if (rate := {rate}) > 0.0 else refuse_rate(rate))"


def exponential_scope(stream: Random) -> dict[str, Callable[..., float]]:
    """What that code uses."""

    def refuse_rate(rate: float) -> float:
        raise ValueError(f"exponential({rate}) needs a rate above 0")

    return {"log1p": log1p, "random": stream.random, "refuse_rate": refuse_rate}
