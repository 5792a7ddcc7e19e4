"""The mark on classes whose instances can be part of a saved state."""

import sys
from typing import Any, ClassVar

BUNDLE_PREFIX = "_fmu_"
"""Starts the name of the package under which an FMU's code, or a plugin's file, is imported."""

CLASSES: dict[str, type["Stateful"]] = {}
"""All subclasses of Stateful, by tag."""


class Stateful:
    """An object that is saved attribute by attribute, and restored without a call to `__init__`.

    With a `tag` and `fields`, saved states name nothing of the code, and are checked when they are loaded:

        class Tank(Stateful, tag="tank", fields="level inlet=_source"): ...

    Here the attribute `_source` is saved as the field `inlet`. A subclass adds its fields to those of its base. A
    field that a state lacks takes the class attribute of its name, if there is one. With no tag, a class goes by its
    module and name, and with no fields all its attributes are saved.
    """

    saved_as: ClassVar[str]
    saved_fields: ClassVar[dict[str, str] | None] = None
    """The attribute for each field."""
    unsaved: ClassVar[tuple[str, ...]] = ()
    """Attributes that are not data, such as callbacks. They are restored as None."""

    def __init_subclass__(cls, tag: str = "", fields: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.saved_as = tag or class_path(cls)
        if (owner := CLASSES.get(cls.saved_as)) and _are_rivals(owner, cls):
            raise TypeError(f"the tag {tag!r} belongs to {class_path(owner)}. Give {cls.__name__} another")
        CLASSES[cls.saved_as] = cls
        if fields is None:
            cls.saved_fields = None
        else:
            pairs = (word.partition("=") for word in fields.split())
            own = {field.lstrip("_"): attribute or field for field, _, attribute in pairs}
            cls.saved_fields = {**(cls.saved_fields or {}), **own}


def _are_rivals(old: type, new: type) -> bool:
    """Whether two classes could be in one FMU. An earlier version of a file, or another plugin's class, cannot."""
    is_current = getattr(sys.modules.get(old.__module__), old.__name__, None) is old
    package = old.__module__.partition(".")[0]
    is_together = package in ("fmu_components", new.__module__.partition(".")[0])
    return is_current and is_together and class_path(old) != class_path(new)


def class_path(kind: type) -> str:
    """A class's module and name, which are the same inside an FMU and outside."""
    module = kind.__module__
    return f"{module.partition('.')[2] if module.startswith(BUNDLE_PREFIX) else module}:{kind.__qualname__}"
