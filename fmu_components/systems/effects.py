"""Refusing values that would have no effect, since a study of them would silently show none."""

from collections.abc import Iterator, Mapping

from ..engine.ports import Port, qualified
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
    for port in (port for port in changed if port in drivers):
        raise NoEffect(f"a value for {port} has no effect, since {drivers[port]} sets it. Remove one of the two")
    for port in (*changed, *fed, *_given(members, changed)):
        if switch := _switch(members, port):
            raise NoEffect(f"a value for {port} has no effect, since it is switched off. Set {switch}, or remove it")


def _given(members: Members, changed: list[Port]) -> Iterator[Port]:
    for name, (_, parameters) in members.made_from.items():
        for key, (switch, _) in _NEEDS.items():
            if key in parameters and Port(name, switch) not in changed:
                yield Port(name, key)


def _switch(members: Members, port: Port) -> str:
    """What has to be set for a port to count, if anything."""
    model = members.models[port.component]
    switch, needed = _NEEDS.get(port.variable, ("", True)) if model.is_block else ("", True)
    if unless := members.variable(port).unless:
        switch, needed = unless, False
    if switch in model.variables and bool(members.value(Port(port.component, switch))) != needed:
        is_empty = members.value(port) == ""
        return "" if is_empty else f"{qualified(port.component, switch)} = {str(needed).lower()}"
    has_init = port.variable == "initialValue" and model.is_block and "init" in model.variables
    if has_init and members.value(Port(port.component, "init")) == _STEADY_STATE:
        return f"{qualified(port.component, 'init')} = FixedValue"
    return ""
