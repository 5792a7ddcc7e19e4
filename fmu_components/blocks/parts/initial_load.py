"""What a material delay holds at the start."""

from math import inf

from ...kernels.profile import Point, Profile, parse_series
from ...slave import InputError, Parameter, Part
from .common import INIT, Init


class InitialLoad(Part, tag="initial amount", fields=""):
    """The amount."""

    init = INIT
    initialValue = Parameter(0.0, "The initial load.", min=0)

    def amount(self, rate: float, delay: float) -> float:
        """The load for this first inflow and delay time. A steady one follows from Little's law."""
        return rate * delay if self.init == Init.SteadyState else self.initialValue


def _parse_profile(text: str) -> list[Point]:
    points = parse_series(text)
    if any(time < 0 or rate < 0 for time, rate in points):
        raise InputError("use times since the start and rates that are not negative")
    if points and not 0 < Profile(points).areas[-1] < inf:
        raise InputError("nothing would leave. Give a rate above 0 over some time, as in '0 1; 2 3; 4 0'")
    return points


class ShapedInitialLoad(InitialLoad, tag="shaped initial amount", fields=""):
    """The amount, and how it leaves."""

    hasExogenousHistory = Parameter(False, "True: the initial load leaves as history says. False: evenly.")
    history = Parameter("", "Times since the start with relative rates: '0 1; 2 3; 4 0'.", parse=_parse_profile)

    def profile(self) -> list[Point]:
        """The relative rates, or none for an even outflow."""
        return _parse_profile(self.history) if self.hasExogenousHistory else []

    def check(self) -> None:
        has_points = bool(parse_series(self.history))
        if self.hasExogenousHistory and not has_points:
            raise InputError("history is empty, but hasExogenousHistory = true. Give points such as '0 1; 2 3; 4 0'")
        if has_points and not self.hasExogenousHistory:
            self.block.warn_once("history", "history is ignored. Set hasExogenousHistory = true to use it")
