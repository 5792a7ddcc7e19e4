"""Naming the variables of a system."""

from typing import NamedTuple


class Port(NamedTuple):
    """A variable of a component."""

    component: str
    variable: str

    def __str__(self) -> str:
        return qualified(*self)


class Link(NamedTuple):
    """Entities move from a block's exit, counted from 0, to another block."""

    source: str
    exit: int
    target: str


def qualified(component: str, variable: str) -> str:
    """The name that users know. A system's only component may have no name, and then its variables go by theirs."""
    return f"{component}.{variable}" if component else variable
