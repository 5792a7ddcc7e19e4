"""Parts: pieces of a block that bring their own variables and state."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from ..core.clock import Clock
from ..core.stateful import Stateful
from ..core.variables import Variable


class PartDeclaration(NamedTuple):
    """What `part` returns."""

    kind: "type[Part]"
    arguments: tuple[Any, ...]
    replaced: Mapping[str, Any]


class Declaring(Stateful, tag="declaring", fields=""):
    """A class whose body declares variables and parts."""

    declared: ClassVar[dict[str, Variable | PartDeclaration]] = {}
    """The declarations of the class and its bases, by attribute."""

    def __init_subclass__(cls, **options: Any) -> None:
        """Take the declarations off the class. That leaves plain instance attributes, which are the fastest."""
        super().__init_subclass__(**options)
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Variable | PartDeclaration)}
        for attribute, value in own.items():
            own[attribute] = value.held_as(attribute) if isinstance(value, Variable) else value
            if isinstance(value, Variable) and value.getter:
                setattr(cls, attribute, property(value.getter))
            else:
                delattr(cls, attribute)
        cls._own_declarations = own  # type: ignore[attr-defined]
        cls.declared = {}
        for base in reversed(cls.__mro__):
            cls.declared.update(vars(base).get("_own_declarations", {}))

    def early_variables(self, values: Mapping[str, Any]) -> Iterable[Any]:
        """Like `extra_variables`, but before those of any part."""
        return ()

    def extra_variables(self, values: Mapping[str, Any]) -> Iterable[Any]:
        """Named declarations that depend on the values given at build time."""
        return ()

    def check(self) -> None:
        """Raise InputError if values do not fit together. Runs after the last `start`, and after any tuning."""

    def restored(self) -> None:
        """Make the `unsaved` attributes anew."""


class Part(Declaring, tag="part", fields=""):
    """Declares variables as a block does, and holds their values. The block calls it to start and to step.

    What `__init__` assigns, such as other parts, is not saved.
    """

    block: Any
    assembly: Any
    clock: Clock


P = TypeVar("P", bound=Part)


def part(kind: type[P], *arguments: Any, **replaced: Any) -> P:
    """Give each instance of a block its own `kind(*arguments)`. An argument may be a part declared before.

    A keyword replaces the part's declaration of that attribute.
    """
    return cast(P, PartDeclaration(kind, arguments, {name: each.held_as(name) for name, each in replaced.items()}))


def done_by(method: str) -> Any:
    """Make a part's method, named as `part.method`, the block's own. That saves a call in each step."""
    return property(attrgetter(method))
