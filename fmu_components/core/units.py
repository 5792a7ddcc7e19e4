"""Units as FMI and SSP define them: by their powers of the SI base units, a factor and an offset."""

from collections.abc import Mapping
from typing import NamedTuple

from .errors import InputError

BASES = ("kg", "m", "s", "A", "K", "mol", "cd")
"""Both standards also list rad, which has no dimension."""


class Linear(NamedTuple):
    """Takes x to factor × x + offset."""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        return self.factor * value + self.offset

    def then(self, other: "Linear") -> "Linear":
        """This, followed by another."""
        return Linear(other.factor * self.factor, other(self.offset))


class Unit(NamedTuple):
    """`powers` is None for a unit of which only the name is known."""

    name: str
    powers: tuple[float, ...] | None = None
    to_base: Linear = Linear()
    is_relative: bool = False
    """Whether it measures differences, which take no offset."""

    def to(self, other: "Unit") -> Linear:
        """The conversion into another unit."""
        if self.name.strip("[] ") == other.name.strip("[] "):  # whatever their files make of it, which is often sloppy
            return Linear()
        if self.powers is None or other.powers is None:
            undefined = self if self.powers is None else other
            raise InputError(f"{self.name} cannot be converted to {other.name}, since {undefined.name} is not defined")
        if self.powers != other.powers:
            raise InputError(f"{self.name} cannot be converted to {other.name}, which has another dimension")
        mine, theirs = self.to_base, other.to_base
        offset = 0.0 if self.is_relative or other.is_relative else (mine.offset - theirs.offset) / theirs.factor
        return Linear(mine.factor / theirs.factor, offset)


def defined_unit(name: str, base_unit: Mapping[str, str] | None) -> Unit:
    """A unit from the attributes of its `BaseUnit` element, if it has one."""
    if base_unit is None:
        return Unit(name)
    powers = tuple(float(base_unit.get(base, 0)) for base in BASES)
    if not (factor := float(base_unit.get("factor", 1))):
        raise InputError(f"the unit {name} has a factor of 0")
    return Unit(name, powers, Linear(factor, float(base_unit.get("offset", 0))))


SECOND = defined_unit("s", {"s": "1"})
