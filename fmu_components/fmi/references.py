"""What each value reference stands for, in either version of the standard."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from ..core.arrays import split_index
from ..core.variables import Variable
from .carrier import carrier

TIME = Variable("independent", 0.0, "The host's time.", "time")
INDICATOR = Variable("local", 0.0, "Model Exchange only: above 0 once an event is due.", "eventIndicator")


class Referenced(NamedTuple):
    """A scalar, or an array with its elements row by row."""

    name: str
    kind: str
    """Real, Integer, Boolean or String. In FMI 3 an Enumeration is a kind of its own."""
    elements: Sequence[Variable]
    shape: tuple[int, ...] = ()


def in_fmi2(variables: Sequence[Variable]) -> list[Referenced]:
    """One reference for each of a slave's variables, and at the end one for OpenModelica's carrier."""
    return [Referenced(v.name, v.type, (v,)) for v in (*variables, *carrier(variables))]


def in_fmi3(variables: Sequence[Variable]) -> list[Referenced]:
    """A slave's variables with `x[1]` to `x[n]` as one array, and at the end the time and the event indicator."""
    groups: dict[str, list[Variable]] = {}
    for variable in variables:
        groups.setdefault(split_index(variable.name)[0], []).append(variable)
    found: list[Referenced] = []
    for name, elements in groups.items():
        array = _as_array(name, elements)
        found += [array] if array else map(_scalar, elements)
    for added in (TIME, INDICATOR):
        while added.name in groups:
            added = added._replace(name=f"_{added.name}")
        found.append(_scalar(added))
    return found


def _scalar(variable: Variable) -> Referenced:
    return Referenced(variable.name, "Enumeration" if variable.choices else variable.type, (variable,))


def _as_array(name: str, elements: list[Variable]) -> Referenced | None:
    """The elements as one array, or None if they differ or an index from 1 on is missing. Their order is free."""
    first, by_index = elements[0], {v.name[len(name) :]: v for v in elements}
    indices = [text[1:-1].split(",") for text in by_index]
    if not (name and all(number.isdecimal() for index in indices for number in index)):
        return None
    shape, facts = tuple(max(map(int, numbers)) for numbers in zip(*indices)), _facts(first)
    if prod(shape) != len(elements) or any(_facts(v) != facts for v in elements):
        return None
    numbers = ([str(number + 1) for number in range(length)] for length in shape)
    ordered = [by_index[text] for index in product(*numbers) if (text := f"[{','.join(index)}]") in by_index]
    return _scalar(first)._replace(name=name, elements=ordered, shape=shape) if len(ordered) == len(elements) else None


def _facts(v: Variable) -> tuple[object, ...]:
    """What an array declares once for all its elements."""
    return type(v.start), v.causality, v.tunable, v.is_discrete, v.has_start, v.unit, v.choices
