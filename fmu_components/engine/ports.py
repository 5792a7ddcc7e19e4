"""Naming the variables of a system."""

from typing import Any, NamedTuple


class Port(NamedTuple):
    """A variable of a component."""

    component: str
    variable: str

    def __str__(self) -> str:
        return qualified(*self)


class Sources(dict[Port, Port]):
    """For each connected input, its output."""

    def __init__(self, *items: Any) -> None:
        super().__init__(*items)
        self.conversions: dict[Port, Any] = {}
        """For some inputs and parameters, the function that the value goes through. That of a Real is linear."""
        self.at_start: dict[Port, Port] = {}
        """For each connected parameter, the variable that gives its value during initialization."""


class Link(NamedTuple):
    """Entities move from a block's exit, counted from 0, to another block."""

    source: str
    exit: int
    target: str


def qualified(component: str, variable: str) -> str:
    """The name that users know. A system's only component may have no name, and then its variables go by theirs."""
    return f"{component}.{variable}" if component else variable
