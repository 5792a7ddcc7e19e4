"""Refusing values that would have no effect, since a study of them would silently show none."""

from collections.abc import Collection, Iterator, Mapping

from ..core.arrays import split_lane
from ..engine.ports import Port
from .members import Members
from .system import NoEffect, System

_NEEDS = {"delayTime": "hasConstantDelayTime", "history": "hasExogenousHistory"}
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
    for port, elements in (*zip(changed, arrays), *from_table.items(), *_given(members, changed, drivers)):
        if elements and all(switch := _switch(members, each) for each in elements):
            raise NoEffect(f"a value for {port} has no effect, since it is switched off. Set {switch}, or remove it")


def _given(members: Members, changed: list[Port], drivers: Collection[Port]) -> Iterator[tuple[Port, list[Port]]]:
    """The system's own values that need a switch, unless that is being set for this run."""
    switched = {(port.component, split_lane(port.variable)[0]) for port in (*changed, *drivers)}
    for name, (_, parameters) in members.made_from.items():
        model, given = members.models[name], {split_lane(key)[0] for key in parameters}
        for key in (key for key in parameters if key in model.variables or key in model.arrays):
            ports, lone = [Port(name, each) for each in model.arrays.get(key) or [key]], split_lane(key)[0]
            if lone in _NEEDS:
                switch = _NEEDS[lone]
            elif lone == "initialValue":
                switch = "init" if any(map(members.value, ports)) else ""
            else:  # an input, whose switch the user may not know of
                switch = split_lane(members.variable(ports[0]).unless)[0]
                switch = "" if switch in given else switch
            if switch and (name, switch) not in switched:
                yield Port(name, key), ports


def _switch(members: Members, port: Port) -> str:
    """What has to be set for a port to count, if anything."""
    component, model = port.component, members.models[port.component]
    name, shown = model.lane_of(port.variable)[0], members.lanes.shown
    switch, needed = _NEEDS.get(name, "") if model.is_block else "", True
    switch = switch and model.beside(port.variable, switch)
    if unless := members.variable(port).unless:
        switch, needed = unless, False
    if switch in model.variables and bool(members.value(Port(component, switch))) != needed:
        is_empty = members.value(port) == ""
        return "" if is_empty else f"{shown(Port(component, switch))} = {str(needed).lower()}"
    init = Port(component, model.beside(port.variable, "init"))
    has_init = name == "initialValue" and model.is_block and init.variable in model.variables
    return f"{shown(init)} = FixedValue" if has_init and members.value(init) == _STEADY_STATE else ""
