"""Units by their names, and the unit that a variable has in a system."""

import re
from functools import cache
from typing import Any

from ..core.errors import InputError
from ..core.model import Model
from ..core.units import BASES, SECOND, Linear, Unit

_DIMENSIONS = ("[mass]", "[length]", "[time]", "[current]", "[temperature]", "[substance]", "[luminosity]")
_MAX_LENGTH = 60


@cache
def _registry() -> Any:
    import pint  # it takes longer to load than most runs take

    return pint.UnitRegistry()


@cache
def named_unit(name: str) -> Unit:
    """A unit as people write it, such as `kg/h`, `days` or `degC`. It has no powers if its name is unknown."""
    if name == SECOND.name:
        return SECOND
    if len(name) > _MAX_LENGTH or re.search(r"\d\W*(\^|\*\*)", name):  # Pint would work out 9**9**9
        return Unit(name)
    try:
        zero, one = (_registry().Quantity(value, name).to_base_units() for value in (0.0, 1.0))
    except Exception:  # Pint's parser raises no narrower kind
        return Unit(name)
    factor = (
        float(f"{one.magnitude - zero.magnitude:.12g}") if zero.magnitude else one.magnitude
    )  # 274.15 − 273.15 is 1
    return Unit(name, tuple(float(one.dimensionality[each]) for each in _DIMENSIONS), Linear(factor, zero.magnitude))


def time_unit(name: str | None) -> Unit:
    """What 1 means on a system's clock."""
    if (unit := named_unit(name or SECOND.name)).powers != SECOND.powers:
        raise InputError(f"time_unit = {name!r}: use a unit of time, such as s, min, h, day or week")
    return unit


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
