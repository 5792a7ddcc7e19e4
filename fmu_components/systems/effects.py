"""Refusing values that would have no effect, since a study of them would silently show none."""

from collections.abc import Iterator, Mapping

from ..core.arrays import split_lane
from ..engine.ports import Port
from .members import Members
from .system import NoEffect, System

_NEEDS = {"delayTime": ("hasConstantDelayTime", True), "history": ("hasExogenousHistory", True)}
"""Parameters of blocks, with the switch that they need."""
_STEADY_STATE = 3


def refuse_idle_values(system: System, members: Members, drivers: Mapping[Port, str], fed: list[Port]) -> None:
    """`drivers` names what sets a port from the start on.

    A system file's own values are defaults, which a table or a value for one run may well override.
    """
    changed = [Port(*system.split(name)) for name in system.changed if not system.pool_in(name)]
    arrays = list(map(members.elements, changed))
    for port, elements in zip(changed, arrays):
        if elements and all(each in drivers for each in elements):
            driver = drivers[elements[0]]
            raise NoEffect(f"a value for {port} has no effect, since {driver} sets it. Remove one of the two")
    from_table: dict[Port, list[Port]] = {}
    for port in fed:
        name = members.models[port.component].lane_of(port.variable)[0]
        from_table.setdefault(Port(port.component, name), []).append(port)
    for port, elements in (*zip(changed, arrays), *from_table.items(), *_given(members, changed)):
        if elements and all(switch := _switch(members, each) for each in elements):
            raise NoEffect(f"a value for {port} has no effect, since it is switched off. Set {switch}, or remove it")


def _given(members: Members, changed: list[Port]) -> Iterator[tuple[Port, list[Port]]]:
    switched = {(port.component, split_lane(port.variable)[0]) for port in changed}
    for name, (_, parameters) in members.made_from.items():
        for key, (switch, _) in _NEEDS.items():
            if key in parameters and (name, switch) not in switched:
                yield Port(name, key), members.elements(Port(name, key))


def _switch(members: Members, port: Port) -> str:
    """What has to be set for a port to count, if anything."""
    component, model = port.component, members.models[port.component]
    name, shown = model.lane_of(port.variable)[0], members.lanes.shown
    switch, needed = _NEEDS.get(name, ("", True)) if model.is_block else ("", True)
    switch = switch and model.beside(port.variable, switch)
    if unless := members.variable(port).unless:
        switch, needed = unless, False
    if switch in model.variables and bool(members.value(Port(component, switch))) != needed:
        is_empty = members.value(port) == ""
        return "" if is_empty else f"{shown(Port(component, switch))} = {str(needed).lower()}"
    init = Port(component, model.beside(port.variable, "init"))
    has_init = name == "initialValue" and model.is_block and init.variable in model.variables
    return f"{shown(init)} = FixedValue" if has_init and members.value(init) == _STEADY_STATE else ""
