"""What the bytecode in an FMU imports in place of `typing`, which would take a fifth of the FMU's start.

Annotations are not evaluated there, so only these few names do anything. Plugins get the real module.
"""

from collections import namedtuple

TYPE_CHECKING = False
Any = ClassVar = Dict = List = NoReturn = Optional = Protocol = object


def TypeVar(name: str, bound: object = None) -> type:
    """It is used only in annotations."""
    return object


def cast(kind: object, value: object) -> object:
    """The value as it is."""
    return value


class _NamedTupleMaker(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict) -> type:  # type: ignore[type-arg]
        if not bases:
            return super().__new__(cls, name, bases, body)
        fields = body["__annotations__"]
        defaults = [body.pop(field) for field in fields if field in body]
        made = namedtuple(name, fields, defaults=defaults)  # type: ignore[misc]
        for attribute, value in body.items():
            setattr(made, attribute, value)
        return made


class NamedTuple(metaclass=_NamedTupleMaker):
    """Makes a subclass a named tuple of its annotated attributes."""


def __getattr__(name: str) -> object:
    """Any other name is the real module's."""
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(__import__("typing"), name)
