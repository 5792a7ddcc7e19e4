"""The variables of a component, and the values that they accept."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from math import inf, isfinite
from typing import Any, NamedTuple

from .errors import InputError, unknown

Value = float | int | bool | str

MAX_INTEGER = 2**31 - 1
FOR_MASTERS = "coupling."
"""Starts the names of a block's variables that only masters use."""

_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


class Flow(NamedTuple):
    """Names the variables by which a master conserves what leaves through a rate output."""

    total: str
    """The output with the amount that has left so far."""
    stock: str = ""
    """The output with the amount still to leave. The master delivers no more than that in advance."""
    inflow: str = ""
    """The input that fills the stock."""
    whole: str = ""
    """The output of which this rate is a share."""
    period: str = ""
    """The parameter with the period, if above 0, for which the outputs hold."""


class Coupling(NamedTuple):
    """Names the variables by which a master couples an input or an output exactly. Each is optional."""

    last: str = ""
    """Of an output: its mean over the last step."""
    next: str = ""
    """Of an output: its mean over the coming step, if the inputs stay as they are now set."""
    look_ahead: str = ""
    """Of an output: the tunable parameter that tells the length of the coming step."""
    delay: str = ""
    """Of an output: how long an input takes to show in it, on average."""
    dead_time: str = ""
    """Of an output: how long no input can show in it."""
    stepwise: str = ""
    """Of an output: an Integer that is 1 if the output changes only at events, for inputs that are stepwise."""
    input: str = ""
    """Of an output: the input that it is equal to if `delay` is 0."""
    slope: str = ""
    """How quickly a value changes that stays on a line until the next event. Of an input: a tunable parameter."""
    start: str = ""
    """Of an input that is given its mean over a step: a tunable parameter for its value at the step's start."""
    total: str = ""
    """Of an output that is a mean rate over the last step: the output with the amount so far."""
    integrates: str = ""
    """Of an output that is a stock: the input that fills it and, after a space, any input that drains it."""
    changes: str = ""
    """Of an input: the parameter that tells whether its changes are jumps or a drift."""
    averaging: str = ""
    """Of an input: the Boolean that makes the block miss nothing of it between its samples."""
    sampling: str = ""
    """Of an input: the Boolean under which it is a sample at an instant, and not a value that holds over a step."""


class Role:
    """What a variable may tell a master about the component as a whole."""

    SEED = "seed"
    """An Integer parameter that selects the random stream."""
    EVENT_TIME = "eventTime"
    """The time of the next event. Steps have to end there."""
    TIME_TO_JUMP = "timeToJump"
    """How long until an output jumps, if the inputs stay as they are now set. Steps should end there."""
    LOOK_AHEAD = "lookAhead"
    """The parameter that `Coupling.look_ahead` names."""
    REQUIRED = "required"
    """A variable whose start value means nothing, so that a system has to drive it or give it a value."""
    EXPRESSION = "expression"
    """A String parameter with an expression for entities. A system checks that all in it has a value."""
    PACE = "pace"
    """An input of an entity block of which only the integral matters, so that steps need not end on events for it."""
    RESOLVED_TIME = "resolvedTime"
    """A time against which steps have to be short while a delay time input is driven, since that acts a step late."""
    PACKED = "packed"
    """The number of components in a system that is one block."""
    WIDTH = "width"
    """The setting with the number of lanes."""
    WARM_UP = "warmUp"
    """The parameter with the time at which statistics start."""


class Changes(IntEnum):
    """The values of the parameter that `Coupling.changes` names."""

    Auto = 1
    Held = 2
    Continuous = 3


class Choices(NamedTuple):
    """An enumeration."""

    name: str
    numbers: Mapping[str, int]


class Variable(NamedTuple):
    """One variable of a component. Its type is that of `start`."""

    causality: str
    """input, output, parameter, setting or local."""
    start: Value
    description: str
    name: str = ""
    unit: str = ""
    min: float = -inf
    max: float = inf
    tunable: bool = False
    parse: Callable[[str], object] | None = None
    unless: str = ""
    flow: Flow | None = None
    getter: Callable[[Any], Value] | None = None
    attribute: str = ""
    choices: Choices | None = None
    role: str = ""
    coupling: Coupling = Coupling()
    feedthrough: tuple[str, ...] = ()
    """The inputs that an output follows at once."""
    is_discrete: bool = False
    """Whether a Real may change only by jumps."""
    has_start: bool = False
    """Whether it can be set before initialization, though it is neither an input nor a parameter."""
    limits: tuple[float, float] | None = None
    """The range of its type, where that is neither a Real's nor an Integer's of FMI 2."""

    @property
    def type(self) -> str:
        """Real, Integer, Boolean or String. An enumeration is an Integer."""
        if isinstance(self.start, bool):
            return "Boolean"
        return "Integer" if isinstance(self.start, int) else "Real" if isinstance(self.start, float) else "String"

    @property
    def is_settable(self) -> bool:
        """Whether a user may give it a value."""
        return self.has_start or self.causality in ("input", "parameter", "setting")

    def held_as(self, attribute: str) -> "Variable":
        """The same as an attribute, whose name it takes unless it has its own."""
        return self._replace(name=self.name or attribute, attribute=attribute)

    def accept(self, value: Any, *, check: bool = True) -> Value:
        """The value as the component holds it. It may be given as text, as on a command line."""
        try:
            converted = self._converted(value)
            return self._checked(converted) if check else converted
        except InputError as error:
            shown = repr(value) if len(repr(value)) < 80 else repr(value)[:76] + "..."
            raise InputError(f"{self.name} = {shown}: {error}") from None

    def _converted(self, value: Any) -> Value:
        if self.choices and isinstance(value, str) and not value.strip().lstrip("+-")[:1].isdigit():
            numbers = {name.lower(): number for name, number in self.choices.numbers.items()}
            if value.strip().lower() not in numbers:
                raise unknown("choice", value, self.choices.numbers)
            return numbers[value.strip().lower()]
        return convert(value, self.type, self.limits)

    def _checked(self, value: Value) -> Value:
        if isinstance(value, str):
            if self.parse:
                self.parse(value)
        elif self.choices and value not in self.choices.numbers.values():
            raise InputError("use " + " or ".join(f"{n} ({name})" for name, n in self.choices.numbers.items()))
        elif value < self.min:
            raise InputError(f"use at least {self.min:g}")
        elif value > self.max:
            raise InputError(f"use at most {self.max:g}")
        return value


def mixed_seed(*parts: object) -> int:
    """A seed above 0 that follows from all of these."""
    from zlib import crc32  # only a system needs it

    return 1 + crc32(ascii(parts).encode()) % MAX_INTEGER


ZEROS: dict[str, Value] = {"Real": 0.0, "Integer": 0, "Boolean": False, "String": ""}
"""A value of each type."""


def convert(value: Any, kind: str, limits: tuple[float, float] | None = None) -> Value:
    """A value, or its text, as a Real, Integer, Boolean or String."""
    if kind == "String":
        if not isinstance(value, str | int | float):
            raise InputError("use text")
        return str(value)
    if kind == "Boolean":
        word = str(value).strip().lower().removesuffix(".0")
        if word not in _BOOLEANS:
            raise InputError("use true or false")
        return _BOOLEANS[word]
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError("use a number, with a decimal point") from None
    if not isfinite(number):
        raise InputError("use a finite number")
    if kind == "Real":
        if limits and not limits[0] <= number <= limits[1]:
            raise InputError(f"use a number of at most {limits[1]:g}")
        return number
    low, high = limits or (-MAX_INTEGER - 1, MAX_INTEGER)
    whole = int(value) if str(value).strip().lstrip("+-").isdecimal() else int(number)  # a float has only 53 bits
    if not number.is_integer() or not low <= whole <= high:
        raise InputError(
            f"use a whole number from {low} to {high}" if limits else f"use a whole number of at most {high}"
        )
    return whole
