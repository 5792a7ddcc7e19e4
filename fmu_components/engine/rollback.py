"""Checking that a component can be taken back."""

from ..core.errors import InputError
from .network import Network
from .ports import Port


def require_sound_rollback(network: Network, name: str) -> None:
    """OpenModelica 1.27's experimental rollback garbles Real parameters, and the run would go on without a word."""
    component = network.components[name]
    variables = component.model.variables.values()
    ports = [Port(name, v.name) for v in variables if v.causality == "parameter" and v.type == "Real"]
    before = list(map(network.get, ports))
    with network.blaming(name):
        state = component.save()
        component.restore(state)
        component.release(state)
    for port, value in zip(ports, before):
        if network.get(port) != value:
            raise InputError(
                f"{name or component.model.name} loses its parameter {port.variable} in a rollback. "
                "Use another master than adaptive, or export it without rollback"
            )
