"""Units by their names, and the unit that a variable has in a system."""

import re
from functools import cache
from typing import Any, TypeVar

from ..core.errors import InputError
from ..core.model import Model
from ..core.units import BASES, SECOND, Linear, Unit

_DIMENSIONS = ("[mass]", "[length]", "[time]", "[current]", "[temperature]", "[substance]", "[luminosity]")
MAX_UNIT_LENGTH = 60
_FAR = 2.0**80
"""So large that an offset such as 273.15 is lost in it, and does not round the factor."""
_PIECES = re.compile(r"\b(pcs?|pieces?|ea|each|units?)\b", re.IGNORECASE)
"""Pint would read some of these as parsecs, exaamperes and micronits."""

Numbers = TypeVar("Numbers", bound=Any)


@cache
def _registry() -> Any:
    import pint  # it takes longer to load than most runs take

    return pint.UnitRegistry()


@cache
def named_unit(name: str) -> Unit:
    """A unit as people write it, such as `kg/h`, `days` or `degC`. It has no powers if its name is unknown."""
    if name == SECOND.name:
        return SECOND
    if len(name) > MAX_UNIT_LENGTH or re.search(r"\d\W*(\^|\*\*)", name):  # Pint would work out 9**9**9
        return Unit(name)
    spelt = re.sub(r"(?<=\w)\.(?=[a-zA-Z])", "*", name)  # Modelica writes kg.s-1
    spelt = _PIECES.sub("count", re.sub(r"(?<=[a-zA-Z])(-\d|[234])\b", r"**\1", spelt))
    try:
        zero, one, far = (_registry().Quantity(value, spelt).to_base_units() for value in (0.0, 1.0, _FAR))
    except Exception:  # Pint's parser raises no narrower kind
        return Unit(name)
    factor = (far.magnitude - zero.magnitude) / _FAR if zero.magnitude else one.magnitude
    return Unit(name, tuple(float(one.dimensionality[each]) for each in _DIMENSIONS), Linear(factor, zero.magnitude))


def duration_unit(name: str) -> Unit | None:
    """The unit of time with that name, in any letter case."""
    return next((unit for unit in map(named_unit, (name, name.lower())) if unit.powers == SECOND.powers), None)


def time_unit(name: str | None) -> Unit:
    """What 1 means on a system's clock."""
    if not (unit := duration_unit(name or SECOND.name)):
        raise InputError(f"time_unit = {name!r}: use a unit of time, such as s, min, h, day or week")
    return unit


def split_rate(name: str) -> tuple[str, Unit] | None:
    """The amount and the time in a unit such as `kg/h`, `kg.h-1` or `pallets per day`."""
    amount, *per = re.split(r"\s*/\s*|(?:^|\s)per\s", re.sub(r"\.([a-z]+)-1$", r"/\1", name))
    return (amount or "1", time) if len(per) == 1 and (time := duration_unit(per[0])) else None


def in_time_unit(name: str, time: Unit, *, as_rate: bool = False) -> tuple[str, Linear] | None:
    """A duration, or an amount of anything per time, with `time` for its own: the new name and the conversion."""
    if rate := split_rate(name):
        return f"{rate[0]}/{time.name}", time.to(rate[1])
    if as_rate:
        return (name, Linear()) if named_unit(name).powers == named_unit("W").powers else None
    own = named_unit(name if len(name) < 3 else name.lower())  # S and H are no times
    return (time.name, own.to(time)) if own.powers == SECOND.powers else None


def scaled(values: Numbers, conversion: Linear) -> Numbers:
    """Numbers in another unit. 90 min are exactly 1.5 h by a division, but not by a product."""
    divisor = round(1 / conversion.factor)
    is_whole = abs(divisor * conversion.factor - 1) < 1e-14
    result: Numbers = (values / divisor if is_whole else values * conversion.factor) + conversion.offset
    return result


def unit_of(model: Model, variable: str, time: Unit) -> Unit | None:
    """That of a variable, if it has one. A block counts in the system's `time` where it declares seconds."""
    if not (name := model.variable(variable).unit):
        return None
    unit = model.units.get(name) or Unit(name)
    unit = named_unit(name) if unit.powers is None else unit
    if not (model.is_block and unit.powers and time != SECOND and (name == "s" or name.endswith("/s"))):
        return unit
    factor = unit.to_base.factor * time.to_base.factor ** unit.powers[BASES.index("s")]
    return Unit(name[:-1] + time.name, unit.powers, Linear(factor))
