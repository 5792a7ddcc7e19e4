"""A way around OpenModelica's `importFMU`, for Boolean and enumeration parameters.

In version 1.27 it never hands enumeration parameters to the FMU, and it garbles every Boolean but the first, so their
modifiers would silently go wrong. It does hand over Strings, after the Booleans, and it pastes their start values
between quotes as they are. So one String parameter, the carrier, starts as a piece of Modelica that spells those
values out. Any other host leaves that text as it is, and then it is ignored.
"""

from collections.abc import Iterable, Mapping

from ..core.errors import InputError
from ..core.variables import FOR_MASTERS, Value, Variable

CARRIER = "modelicaChoices"


def model_name(name: str) -> str:
    """A variable's name in the generated model."""
    return name.translate(str.maketrans(".[],", "____"))


def carrier(variables: Iterable[Variable]) -> list[Variable]:
    """The carrier for these variables, if they need one."""
    text = " ".join(
        f'{v.name}=" + String({"Integer" if v.choices else ""}({model_name(v.name)})) + "'
        for v in variables
        if v.causality == "parameter" and (v.choices or v.type == "Boolean") and not v.name.startswith(FOR_MASTERS)
    )
    description = "Carries Boolean and enumeration parameters from an OpenModelica model. Leave it as it is."
    return [Variable("parameter", text, description, CARRIER)] if text else []


def carried(text: str, declarations: Mapping[str, Variable]) -> list[tuple[Variable, Value]]:
    """The parameters in the carrier's value, with their values."""
    values = []
    for pair in [] if '"' in text else text.split():
        name, _, word = pair.partition("=")
        try:
            variable = declarations[name]
            # Modelica counts the choices from 1.
            value = sorted(variable.choices.numbers.values())[int(word) - 1] if variable.choices else word
            values.append((variable, variable.accept(value)))
        except (LookupError, ValueError):
            raise InputError(f"{CARRIER} = {text!r}: leave this parameter as it is") from None
    return values
