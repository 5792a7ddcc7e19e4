"""The names that OpenModelica's `importFMU` can take."""

import re
from collections.abc import Iterable, Iterator

from ..core.variables import Variable
from .carrier import model_name

_KEYWORDS = """algorithm and annotation block break class connect connector constant constrainedby der discrete each
    else elseif elsewhen encapsulated end enumeration equation expandable extends external false final flow for function
    if import impure in initial inner input loop model not operator or outer output package parameter partial
    protected public pure record redeclare replaceable return stream then time true type when while within
    Real Integer Boolean String Modelica"""
_KEYWORD_SET = frozenset(_KEYWORDS.split())
_GENERATED = r"""callEventUpdate|debugLogging|fmuWorkingDir|logLevel|newStatesAvailable|triggerDSSEvent|nextEventTime
    |flow(Time|StartTime|EnterInitialization|Initialized|ParamsStart|InitInputs|StatesInputs)
    |fmi2me|fmi2Functions|FMI2ModelExchange|fmi_(x|x_new|z|z_positive|input_.*)|map_.*_from_integers?
    |numberOf(ContinuousStates|EventIndicators)|(real|integer|boolean|string)(Event)?InputVariables"""
"""The names that the generated model uses itself."""

STRUCTURED_NAME = r"[A-Za-z_]\w*(\[\d+(,\d+)*\])?(\.[A-Za-z_]\w*(\[\d+(,\d+)*\])?)*"
"""The names that FMI calls structured, without its quoted ones."""


def obstacles(variables: Iterable[Variable]) -> Iterator[str]:
    """Why importing these variables would fail. OpenModelica writes their names into a model as they are."""
    variables = list(variables)
    taken = {variable.choices.name: "an enumeration" for variable in variables if variable.choices}
    for variable in variables:
        name = model_name(variable.name)
        if not re.fullmatch(STRUCTURED_NAME, variable.name, re.ASCII):
            yield f"the name {variable.name!r} must be letters, digits and _, with dots or [1] between them"
        # A block's own `nextEventTime` passes: the user has asked for it, though OpenModelica cannot import it.
        elif name in _KEYWORD_SET or (re.fullmatch(_GENERATED, name, re.X) and not _is_event_time(variable)):
            yield f"the name {variable.name!r} is reserved in Modelica. Use another"
        elif taken.setdefault(name, repr(variable.name)) != repr(variable.name):
            yield f"{variable.name!r} and {taken[name]} are both {name} in Modelica. Rename one"
        elif re.search(r'["\\\x00-\x08\x0b\x0c\x0e-\x1f]', str(variable.start)):
            yield (
                f"{variable.name} = {variable.start!r}: a start value cannot hold quotes, backslashes or control "
                "characters. Set it in the host instead"
            )


def is_free_name(name: str) -> bool:
    """Whether a class may have this name."""
    return bool(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)) and name not in _KEYWORD_SET


def _is_event_time(variable: Variable) -> bool:
    return variable.name == "nextEventTime" and variable.getter is not None
