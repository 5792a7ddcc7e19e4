"""The units to label results with."""

from ..engine.ports import Port
from ..systems.plan import Plan
from ..systems.shared_units import AMOUNTS, FLOWS

_PASSING_ON = ("DelayFixed", "DelayInformation", "SmoothN", "PlugFlow")


def declared_unit(plan: Plan, port: Port) -> str:
    """A block declares seconds, but counts in the system's unit of time, which may have no name."""
    unit, time = plan.variable(port).unit, plan.system.time_unit
    if plan.models[port.component].is_block and (unit == "s" or unit.endswith("/s")):
        return unit[:-1] + time if time else ""
    return unit


def unit_label(plan: Plan, port: Port) -> str:
    """Blocks take any unit. Theirs is the one that an FMU or a table's heading gives to what comes in."""
    seen, is_amount = set(), False
    while not (unit := declared_unit(plan, port) or plan.fed_units.get(port, "")):
        seen.add(port)
        is_amount = is_amount or (port.variable.partition("[")[0] in AMOUNTS)
        origin = plan.sources.get(port) or _input_behind(plan, port)
        if origin is None or origin in seen or port in plan.sources.conversions:
            return ""
        is_flow = port.variable.startswith("inflow") and origin.variable.partition("[")[0] in AMOUNTS
        if is_flow:  # an amount that is taken for a rate has lost its unit
            return ""
        port = origin
    if is_amount:
        amount, _, time = unit.rpartition("/")
        return amount if time == (plan.system.time_unit or "s") else ""
    return unit


def _input_behind(plan: Plan, port: Port) -> Port | None:
    """The input whose unit an output of a block has, or has times the time."""
    model, name = plan.models[port.component], port.variable.partition("[")[0]
    expression = Port(port.component, model.beside(port.variable, "expression"))
    is_plain = model.name in _PASSING_ON or (
        model.name == "Formula" and model.is_block and plan.value(expression) == "u"
    )
    behind = "inflow" if name in FLOWS or name in AMOUNTS else "u" if name == "y" and is_plain else ""
    found = behind and model.beside(port.variable, behind)
    return Port(port.component, found) if model.is_block and found in model.variables else None
