"""The variables that a slave registers in PythonFMU's own way."""

from typing import Any

import pythonfmu
from pythonfmu import Fmi2Causality, Fmi2Initial, Fmi2Slave, Fmi2Variability

from ..core.errors import InputError
from ..core.variables import ZEROS, Variable


def overrides(slave: Fmi2Slave, method: str, base: type = Fmi2Slave) -> bool:
    """Whether a slave has its own version of one of the base's methods."""
    return getattr(type(slave), method) is not getattr(base, method)


def accessor(slave: Fmi2Slave, verb: str, kind: str) -> Any:
    """A method such as `get_real`."""
    return getattr(slave, f"{verb}_{kind.lower()}")


def as_variable(slave: Fmi2Slave, scalar: Any) -> Variable:
    """What PythonFMU's description of a variable says. As there, a start value is what the slave holds now."""
    kind = next((kind for kind in ZEROS if isinstance(scalar, getattr(pythonfmu, kind))), None)
    if kind is None:
        raise InputError(f"{scalar.name} is neither a Real, an Integer, a Boolean nor a String")
    has_start = scalar.requires_start(scalar)
    start = type(ZEROS[kind])(accessor(slave, "get", kind)([scalar.value_reference])[0]) if has_start else ZEROS[kind]
    causality = (scalar.causality or Fmi2Causality.local).name
    is_constant = scalar.variability == Fmi2Variability.constant
    return Variable(
        causality if causality in ("input", "output", "parameter") else "local",
        start,
        scalar.description or "",
        scalar.name,
        tunable=causality == "parameter" and scalar.variability != Fmi2Variability.fixed and not is_constant,
        is_discrete=scalar.variability == Fmi2Variability.discrete,
        has_start=scalar.initial in (Fmi2Initial.exact, Fmi2Initial.approx) and not is_constant,
    )
