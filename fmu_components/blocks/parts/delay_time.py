"""The delay time: a constant, or an input between limits."""

from math import inf

from ...core.clock import NEVER
from ...core.variables import Changes
from ...slave import Coupling, Input, InputError, Parameter, Part
from .common import STEPS_PER_DELAY

CONSTANT = Parameter(1.0, "The constant delay time.", unit="s", min=0)

_SUDDEN = 4.0
"""Within a run of changes, one that is this many times the one before it is a jump."""


def delay_input(name: str) -> float:
    """Declare the input with the delay time."""
    description, coupling = "The delay time, unless it is constant.", Coupling(changes="delayTimeChanges")
    return Input(0.0, description, name=name, unit="s", unless="hasConstantDelayTime", coupling=coupling)


class ConstantDelayTime(Part, tag="constant delay time", fields=""):
    """A delay time that is a parameter."""

    delayTime = CONSTANT

    is_drifting = False
    """Whether the delay time that was read last got there smoothly, and not by a jump."""

    def start(self) -> None:
        """Call this when the block starts."""

    def current(self) -> float:
        """The delay time, for the values as they are now set."""
        return self.delayTime

    def read(self, dt: float) -> float:
        """The delay time for this step. Call it once in each."""
        return self.delayTime

    def warn(self) -> None:
        """Tell the user if the input is ignored or clipped. `read` does so too."""

    def is_odd(self) -> bool:
        """Whether the input is ignored or clipped."""
        return False

    def is_constant(self) -> bool:
        """Whether no input can change it."""
        return True

    def would_drift(self) -> bool:
        """Whether the delay time as it is now set would count as a drift."""
        return False

    def sampling_step(self) -> float:
        """A step that resolves the delay."""
        return (self.current() or self.delayTime or 1.0) / STEPS_PER_DELAY


class DelayTime(ConstantDelayTime, tag="delay time", fields="active_limit last span expected is_drifting"):
    """A delay time that is a parameter or an input. It tells a drift from a jump."""

    delayTime = Parameter(1.0, "The constant delay time.", unit="s", min=0, tunable=True)
    hasConstantDelayTime = Parameter(True, "True: use delayTime. False: use the delay time input.")
    minDelayTime = Parameter(0.0, "The delay time input is clipped to at least this.", unit="s", min=0)
    maxDelayTime = Parameter(NEVER, "The delay time input is clipped to at most this.", unit="s", min=0)
    strict = Parameter(True, "True: warn once when clipping. False: log each entry to and exit from a limit.")
    delayTimeChanges = Parameter(
        Changes.Auto, "Whether the delay time input jumps, drifts, or drifts while it keeps changing.", tunable=True
    )
    requested = delay_input("u")

    def start(self) -> None:
        self.active_limit = ""
        self.last = self.current()
        self.span = self.expected = inf
        """The length of the last step, and by how much the delay time changes over it if it keeps its pace.
        Either is infinite while there is none."""
        self.is_drifting = False

    def check(self) -> None:
        if self.minDelayTime > self.maxDelayTime:
            raise InputError(f"minDelayTime = {self.minDelayTime}: use at most maxDelayTime, {self.maxDelayTime}")
        if self.hasConstantDelayTime and not self.minDelayTime <= self.delayTime <= self.maxDelayTime:
            raise InputError(
                f"delayTime = {self.delayTime}: use a value from minDelayTime, {self.minDelayTime}, "
                f"to maxDelayTime, {self.maxDelayTime}, or widen those"
            )

    def current(self) -> float:
        if self.hasConstantDelayTime:
            return self.delayTime
        return min(max(self.requested, self.minDelayTime), self.maxDelayTime)

    def read(self, dt: float) -> float:
        delay = self.requested
        if self.hasConstantDelayTime:
            if delay:
                self.warn()
            return self.delayTime
        if delay < self.minDelayTime or delay > self.maxDelayTime or self.active_limit:
            self._note_limit()
            delay = self.current()
        change = delay - self.last
        # A drift that goes on is by far the most frequent case of `_is_drift`, and does without the call.
        if not (self.is_drifting and 0.0 < change / self.expected <= _SUDDEN and self.delayTimeChanges != _HELD):
            self.is_drifting = self._is_drift(change)
        self.expected = change * dt / self.span or inf
        self.last = delay
        self.span = dt
        return delay

    def warn(self) -> None:
        if not self.hasConstantDelayTime:
            self._note_limit()
        elif self.requested and "unused" not in self.assembly.warned:
            self.block.warn_once("unused", f"{self._request()} is ignored. Set hasConstantDelayTime = false to use it")

    def is_odd(self) -> bool:
        return self.requested != (0.0 if self.hasConstantDelayTime else self.current())

    def is_constant(self) -> bool:
        return self.hasConstantDelayTime

    def longest(self) -> float:
        """The most that it can be, unless it is tuned."""
        return self.delayTime if self.hasConstantDelayTime else self.maxDelayTime

    def would_drift(self) -> bool:
        return self._is_drift(self.current() - self.last)

    def _is_drift(self, change: float) -> bool:
        if self.delayTimeChanges != _AUTO:
            is_change = change != 0.0 and self.span < inf and not self.hasConstantDelayTime
            return is_change and self.delayTimeChanges == _CONTINUOUS
        # Within a run of changes, one that keeps the pace is a drift. So is any that is slower than time itself.
        return 0.0 < change / self.expected <= _SUDDEN or (self.expected < inf and 0.0 < abs(change) < self.span)

    def _request(self) -> str:
        held = self.assembly.held.values()
        name = next(variable.name for variable, holder in held if holder is self and variable.attribute == "requested")
        return f"{name} = {self.requested}"

    def _note_limit(self) -> None:
        request = self.requested
        limit = "minDelayTime" if request < self.minDelayTime else "maxDelayTime" if request > self.maxDelayTime else ""
        if limit == self.active_limit:
            return
        when = f"by time {self.clock.time}"
        if not self.strict:
            for verb, name in (("leaves", self.active_limit), ("enters", limit)):
                if name:
                    self.block.log(f"{self._request()} {verb} the limit {name} {when}", category="logEvents")
        elif limit:
            self.block.warn_once("clipped", f"{self._request()} is clipped to {limit} = {getattr(self, limit)} {when}")
        self.active_limit = limit


_AUTO, _HELD, _CONTINUOUS = map(int, Changes)  # plain numbers compare faster


class FollowedDelayTime(DelayTime, tag="followed delay time", fields=""):
    """For blocks that have no parcels to join. Told of a drift, they follow it to the share `lead` of each step."""

    delayTimeChanges = Parameter(
        Changes.Auto, "Continuous: follow the delay time input's slope through each step. Else hold it.", tunable=True
    )

    def __init__(self, lead: float) -> None:
        self.lead = lead

    def read(self, dt: float) -> float:
        delay = DelayTime.read(self, dt)
        if self.delayTimeChanges != _CONTINUOUS or not self.is_drifting or self.expected == inf:
            return delay
        return min(max(delay + self.lead * self.expected, self.minDelayTime), self.maxDelayTime)
