"""Declaring variables. The model description, the checks and the docs all come from these declarations.

As with `dataclasses.field`, a declaration is typed as its value, which is what the attribute holds on an instance.
"""

from collections.abc import Callable
from enum import IntEnum
from math import inf
from typing import Any, TypeVar, cast

from ..core.variables import Choices, Coupling, Flow, Value, Variable

T = TypeVar("T", bound=Value)

_PLAIN = Coupling()


def _declare(causality: str, start: T, description: str, **details: Any) -> T:
    if isinstance(start, IntEnum):
        choices = Choices(type(start).__name__, {choice.name: choice.value for choice in type(start)})
        return cast(T, Variable(causality, int(start), description, choices=choices, **details))
    return cast(T, Variable(causality, start, description, **details))


def Input(
    start: T,
    description: str,
    *,
    name: str = "",
    unit: str = "",
    min: float = -inf,
    max: float = inf,
    unless: str = "",
    role: str = "",
    coupling: Coupling = _PLAIN,
) -> T:
    """A value that holds from one communication point to the next. `unless` names a Boolean that switches it off."""
    details = {"name": name, "unit": unit, "min": min, "max": max, "unless": unless, "role": role, "coupling": coupling}
    return _declare("input", start, description, **details)


def Output(
    start: T,
    description: str,
    *,
    name: str = "",
    unit: str = "",
    flow: Flow | None = None,
    role: str = "",
    coupling: Coupling = _PLAIN,
) -> T:
    """A value that `start` and `step` assign."""
    return _declare("output", start, description, name=name, unit=unit, flow=flow, role=role, coupling=coupling)


def computed(
    description: str,
    *,
    name: str = "",
    unit: str = "",
    flow: Flow | None = None,
    role: str = "",
    coupling: Coupling = _PLAIN,
    feedthrough: tuple[str, ...] = (),
) -> Callable[[Callable[[Any], T]], T]:
    """Make a method an output that is worked out when it is read. The return annotation gives the type.

    It may read only the inputs that `feedthrough` names.
    """
    if isinstance(feedthrough, str):
        feedthrough = (feedthrough,)
    details = {"name": name, "unit": unit, "flow": flow, "role": role, "coupling": coupling}
    return lambda getter: _worked_out("output", getter, description, feedthrough=tuple(feedthrough), **details)


def for_master(description: str, name: str, *, unit: str = "", role: str = "") -> Callable[[Callable[[Any], T]], T]:
    """Make a method a local variable for a `Coupling`. It is no result, and may read any input."""
    return lambda getter: _worked_out("local", getter, description, name=name, unit=unit, role=role)


def _worked_out(causality: str, getter: Callable[[Any], T], description: str, **details: Any) -> T:
    returns = getattr(getter, "__annotations__", {}).get("return", float)
    zero = {"float": 0.0, "int": 0, "bool": False, "str": ""}[str(getattr(returns, "__name__", returns))]
    return _declare(causality, cast(T, zero), description, getter=getter, **details)


def Parameter(
    start: T,
    description: str,
    *,
    name: str = "",
    unit: str = "",
    min: float = -inf,
    max: float = inf,
    tunable: bool = False,
    parse: Callable[[str], object] | None = None,
    role: str = "",
) -> T:
    """A value that is fixed after initialization, unless `tunable`. `parse` refuses bad text with an InputError."""
    details = {"name": name, "unit": unit, "min": min, "max": max, "tunable": tunable, "parse": parse, "role": role}
    return _declare("parameter", start, description, **details)


def Setting(start: T, description: str, *, min: float = -inf, max: float = inf) -> T:
    """A value that is chosen when the FMU is built, because it decides which variables there are."""
    return _declare("setting", start, description, min=min, max=max)
