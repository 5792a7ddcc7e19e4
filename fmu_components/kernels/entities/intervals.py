"""Intervals between events, from an expression that changes with the time while an interval is under way."""

import ast
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from math import floor, inf, log1p
from random import Random

from ...core.clock import NEVER, ROUND_OFF
from ...core.errors import InputError
from ..bounds import bounds
from ..distributions import MAX_TRIES
from ..expression import Expression, parsed

Names = Mapping[str, float | Callable[[], float]]

_CANDIDATES = 64
"""A window is so short that at most this many events are to be expected in it."""

_SOON = 1e-6
"""A time that lies ahead by no more than this share of itself counts as reached."""

_SKIPPED = 10
"""An interval skips a busy time if it is on average this many times as long as those that it passes over."""
_PROBES = [number * (5**0.5 - 1) / 2 % 1 for number in range(1, 33)]
"""Shares of an interval that are evenly spread, and fit no period."""


def poisson_rate(interval: Expression) -> Expression | None:
    """The rate, if the interval is an exponential draw, a multiple of one, or a choice between such."""

    def rate(node: ast.expr) -> str:
        match node:
            case ast.Call(func=ast.Name(id="exponential"), args=[argument]):
                return f"({ast.unparse(argument)})"
            case ast.IfExp() if (body := rate(node.body)) and (orelse := rate(node.orelse)):
                return f"({body} if ({ast.unparse(node.test)}) else {orelse})"
            case ast.BinOp(op=ast.Mult() | ast.Div()) if left := rate(node.left):
                return f"({left} {'/' if isinstance(node.op, ast.Mult) else '*'} ({ast.unparse(node.right)}))"
            case ast.BinOp(op=ast.Mult()) if right := rate(node.right):
                return f"({right} / ({ast.unparse(node.left)}))"
        return ""

    text = rate(interval.tree)
    return parsed(text) if text and not parsed(text).draws else None


class PoissonProcess:
    """Draws the time to the next event, at a rate that follows the time. While that is not above 0 there is none.

    Candidates come at a bound on the rate, and each counts with the rate's share of that (thinning, after Lewis and
    Shedler). So the result is exact, and no busy time is too short to be found.
    """

    def __init__(self, label: str, rate: Expression, names: Names, start_time: float, stream: Random) -> None:
        self.label, self.rate, self.start_time, self.random = label, rate, start_time, stream.random
        self.time, self.width = 0.0, 1.0
        """The time that is being tried, since the start, and the length of the last window."""
        self.rate_then = rate.compile(label, {**names, "time": self._host_time}, (), stream, is_time=False)
        self.others = {name: names[name] for name in rate.names if name != "time" and name in names}
        self.highest = lru_cache(maxsize=8)(self._highest)

    def _host_time(self) -> float:
        return self.start_time + self.time

    def interval(self, now: float) -> float:
        """From a time since the start."""
        self.time, others = now, tuple([each() if callable(each) else each for each in self.others.values()])
        try:
            for _ in range(MAX_TRIES):
                end, highest = self._window(others)
                time = self.time - log1p(-self.random()) / highest if highest > 0.0 else inf
                self.time = min(time, end)
                if self.time >= NEVER:
                    return inf
                if time < end and self.random() * highest < self.rate_then():
                    return time - now
        except InputError:
            if self.time - now <= _SOON * self.time:
                raise
            return self.time - now  # it fails again if the run gets that far
        raise InputError(f"{self.label}: found no time at which the rate {self.rate.text} is above 0. Simplify it")

    def _window(self, others: tuple[float, ...]) -> tuple[float, float]:
        """The end of the longest window around `time`, and the bound in it.

        Windows are halves of one another, so the last one's length only speeds the search up, and is no state.
        """

        def fits(width: float) -> bool:
            return self.highest(floor(self.time / width), width, others) * width <= _CANDIDATES

        width, shortest = self.width, 8 * ROUND_OFF * max(1.0, abs(self.start_time) + self.time)
        while width < shortest or (width < NEVER and fits(2 * width)):
            width *= 2
        while not fits(width):
            if width < 2 * shortest:
                return self.time + width, self.rate_then()
            width /= 2
        self.width, index = width, floor(self.time / width)
        return (index + 1) * width, self.highest(index, width, others)

    def _highest(self, index: int, width: float, others: tuple[float, ...]) -> float:
        spans = {name: (value, value) for name, value in zip(self.others, others)}
        spans["time"] = self.start_time + index * width, self.start_time + (index + 1) * width
        return bounds(self.rate.tree, spans)[1]


class SkipGuard:
    """Refuses an interval that passes over times for which its expression gives far shorter ones.

    Its author may have meant opening hours, or just that interval, and there is no telling which.
    """

    def __init__(self, label: str, interval: Expression, names: Names, start_time: float) -> None:
        self.name, self.start_time = f"{label} = {interval.text!r}", start_time
        self.time, self.stream = 0.0, Random(0)
        self.evaluate = interval.compile(label, {**names, "time": lambda: self.time}, (), self.stream, is_time=True)

    def check(self, now: float, length: float, count: int) -> None:
        """Look into the interval that has been drawn after `count` others, if it is a long one."""
        if not _SKIPPED * now / (count + 1) < length:
            return
        start = self.start_time + now
        typical = self._at(start)
        if self._at(start + _SOON * min(length, 1.0) + ROUND_OFF * abs(start)) < typical / _SKIPPED:
            return  # it is meant for this one instant, as by `time == 0`
        passed = [(self._at(time), time) for time in (start + share * length for share in _PROBES)]
        if typical < inf and sum(typical / each for each, _ in passed) > _SKIPPED * len(passed):
            raise InputError(
                f"{self.name}: the interval of {length:g} from time {start:g} on would skip times such as "
                f"{min(passed)[1]:g}, at which it is far shorter. For opening hours drive the input rate, or put time "
                "into the rate of a draw, as in 'exponential(10 if time % 24 < 8 else 0)'"
            )

    def _at(self, time: float) -> float:
        """The interval from a time on, always with the same random numbers. Infinite if it tells nothing."""
        self.time = time
        self.stream.seed(0)
        with suppress(InputError):
            return self.evaluate() or inf
        return inf
