"""The setting `width`, which any block has that can have lanes."""

from collections.abc import Collection, Mapping
from typing import Any

from pythonfmu import Fmi2Slave

from ..core.arrays import in_lane
from ..core.errors import InputError
from ..core.model import Model, role_of
from ..core.variables import ZEROS, Role, Variable
from .block import Block
from .lane_values import WIDTH, LaneValues, first_lane
from .lanes import Lanes, widened
from .registered import overrides

_OWN_WAYS = (
    *("setup_experiment", "enter_initialization_mode", "exit_initialization_mode", "do_step", "terminate"),
    *("to_xml", "_get_fmu_state", *(f"{verb}_{kind.lower()}" for verb in ("get", "set") for kind in ZEROS)),
)
"""PythonFMU's methods, none of which is called on a lane."""
_LISTED = 8


def obstacle(slave: Fmi2Slave) -> str:
    """Why a slave cannot have lanes, if it cannot."""
    if not isinstance(slave, Block):
        return "it is no Block"
    held = slave._assembly.held
    roles = {role_of(variable) for variable, _ in held.values()}
    if WIDTH.name in held:
        return "it has a variable of that name"
    if Role.WARM_UP in roles:
        return "it holds entities. Tell those apart by an attribute"
    if Role.SEED in roles:
        return "all would draw the same random numbers"
    if any(scalar.name not in held for scalar in slave.vars.values()):
        return "it registers variables in PythonFMU's way. Declare them"
    return next((f"it has its own {method}" for method in _OWN_WAYS if overrides(slave, method, Block)), "")


def names_in_a_lane(kind: type, values: Mapping[str, Any]) -> Collection[str]:
    """Those of a block with these values, or none if it cannot have lanes."""
    if not issubclass(kind, Block) or obstacle(lone := kind(values=first_lane(values))):
        return ()
    return lone._assembly.held


def with_width(
    kind: type[Block], values: Mapping[str, Any], options: Mapping[str, Any], others: Collection[str]
) -> tuple[Block, Mapping[str, Any], Mapping[str, Any]]:
    """The block for values that have a width, those of them that are left to set, and those that are used up.

    `others` are the variables that any component has once.
    """
    lone: Any = kind(values=first_lane(values), **options)
    if WIDTH.name in (scalar.name for scalar in lone.vars.values()) or WIDTH.name in lone._assembly.held:
        return kind(values=values, **options), values, {}
    width = WIDTH.accept(values[WIDTH.name])
    if reason := obstacle(lone):
        if width != 1:
            raise InputError(f"width = {width}: {kind.__name__} cannot have lanes, since {reason}")
        values = {name: value for name, value in values.items() if name != WIDTH.name}
        return kind(values=values, **options), values, {WIDTH.name: 1}
    variables = {name: variable for name, (variable, _) in lone._assembly.held.items()}
    shared_out = LaneValues(kind.__name__, variables, values, others)
    left = {name: values[name] for name in others if name in values and name not in variables}
    if width == 1:
        left.update(shared_out.of_lane(0))
        return kind(values=left, **options), left, {WIDTH.name: 1}
    return widened(lone.__class__)(shared_out, **options), left, shared_out.as_given()


def lone_variables(slave: Fmi2Slave, model: Model) -> list[Variable]:
    """The variables of a slave, with those of the first lane, by their lone names, in place of all lanes'."""
    if not isinstance(slave, Lanes):
        return list(model.variables.values())
    wide = slave._assembly
    others = (variable for name, variable in model.variables.items() if name not in wide.held or name == WIDTH.name)
    return [*(variable for variable, _ in wide.lanes[0].held.values()), *others]


def documented(slave: Fmi2Slave, model: Model) -> list[Variable]:
    """The same for a reader, who is also told of the lanes, or else of the width that it could have."""
    variables = lone_variables(slave, model)
    if not isinstance(slave, Lanes):
        return variables if obstacle(slave) else [*variables, WIDTH]
    values = slave._assembly.values
    return [variable if variable.name in model.variables else _as_array(variable, values) for variable in variables]


def _as_array(variable: Variable, values: LaneValues) -> Variable:
    description, starts = variable.description, values.own.get(variable.name, [])
    if len(set(starts)) > 1:
        listed = (str(start).removesuffix(".0") for start in starts[:_LISTED])
        description += f" By lane: {', '.join(listed)}{', …' if len(starts) > _LISTED else '.'}"
    return variable._replace(name=in_lane(variable.name, f"1..{values.width}"), description=description)
