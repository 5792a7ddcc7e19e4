"""Whether a result keeps its value from one row to the next, or moves in a line."""

from collections.abc import Collection

from ..engine.graph import downstream
from ..engine.ports import Port, Sources
from .members import Members


def moving(members: Members, sources: Sources, ramps: Collection[Port], *, midpoint: bool) -> set[Port]:
    """The outputs that move although they could be stepwise: formulas and signal delays with a moving input.

    `ramps` are the inputs that a table moves.
    """
    roots = [*ramps, *(source for source in sources.values() if is_continuous(members, source))]
    edges = [(source, target) for target, source in sources.items()]
    for component, model in members.models.items():
        for variable in map(model.variables.__getitem__, model.outputs):
            port, coupling = Port(component, variable.name), variable.coupling
            if coupling.stepwise and not coupling.delay:
                edges += [(Port(component, name), port) for name in variable.feedthrough]
                block = members.blocks.get(component)
                roots += [port] if block and not block.get(coupling.stepwise) else []
            elif coupling.input and (taken := model.variables[coupling.input].coupling).slope:
                entrance = Port(component, coupling.input)
                roots += [port] if members.value(Port(component, taken.sampling)) else []
                edges += [(entrance, port)] if midpoint or entrance in ramps else []
    return downstream(roots, edges)


def is_continuous(members: Members, port: Port) -> bool:
    """Whether a variable may move at any time, as far as it declares."""
    variable = members.variable(port)
    return variable.type == "Real" and not variable.is_discrete and not variable.coupling.stepwise
