"""Copying objects into plain data, and making new ones from that.

A frozen value is a number, a String, None, or a tuple that starts with its kind. Tuples, because the garbage collector
passes over those that hold plain data. Classes stay as they are until a state is written as bytes.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from enum import Enum, IntEnum
from itertools import chain
from types import SimpleNamespace
from typing import Any

from .errors import InputError
from .stateful import Stateful

PLAIN = {float, int, bool, str, type(None)}

_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, deque, set, frozenset)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict, defaultdict, Counter)}
_FACTORIES = {kind.__name__: kind for kind in (float, int, list, dict, set)}

Attributes = dict[str, Any]


def is_container(value: object) -> bool:
    """Whether a value has contents that can be saved, and put back into the same object."""
    kind = type(value)
    return kind in (list, deque, set, SimpleNamespace) or kind in _MAPPINGS.values() or _is(kind, "numpy.ndarray")


def is_unchangeable(value: object) -> bool:
    """Whether a value is one such as a date, a path or a fraction. Python hashes those by their contents."""
    return type(value).__hash__ not in (None, object.__hash__) and not isinstance(value, tuple)


def _is(kind: type, *paths: str) -> bool:
    """Compares by name, since importing these modules would slow every FMU's start."""
    return f"{kind.__module__}.{kind.__name__}" in paths


class Freezer:
    """Copies values. An object that is met again becomes a reference, and so does any of the `anchors`.

    Besides Stateful objects it takes those of plain classes for which `is_own` is true.
    """

    def __init__(self, anchors: Mapping[str, object], is_own: Callable[[type], bool]) -> None:
        self.references: dict[int, tuple[str, Any]] = {id(anchor): ("anchor", name) for name, anchor in anchors.items()}
        self.count = 0
        self.is_own = is_own

    def fields(self, kind: type, attributes: Attributes) -> Attributes:
        """The frozen attributes of an object, under the names of its class's fields."""
        unsaved, declared = (kind.unsaved, kind.saved_fields) if issubclass(kind, Stateful) else ((), None)
        if declared is None:
            frozen = {name: None if name in unsaved else value for name, value in attributes.items()}
        else:
            frozen = {field: attributes[name] for field, name in declared.items() if name in attributes}
            if len(frozen) < len(attributes) and (others := attributes.keys() - declared.values() - set(unsaved)):
                raise InputError(f"{min(others)} is not among the fields of {kind.__name__}. Declare it")
        for name, value in frozen.items():
            if type(value) not in PLAIN:
                try:
                    frozen[name] = self.freeze(value)
                except InputError as error:
                    raise InputError(f"{name}: {error}") from None
        return frozen

    def freeze(self, value: Any) -> Any:
        """A copy of any value."""
        kind = type(value)
        if kind in PLAIN:
            return value
        if kind is tuple:
            return ("tuple", self._items(value))
        if isinstance(value, (IntEnum, float)):
            return int(value) if isinstance(value, IntEnum) else float(value)
        if isinstance(value, Enum) and self.is_own(kind):
            return ("member", kind, value.name)
        if kind.__module__ == "numpy" and not _is(kind, "numpy.ndarray"):
            return self.freeze(value.item())
        if is_unchangeable(value) and not (isinstance(value, Stateful) or self.is_own(kind) or kind is frozenset):
            return ("kept", value)  # good for a rollback, though not for bytes
        if id(value) in self.references:
            return self.references[id(value)]
        self.references[id(value)] = ("same", self.count)
        self.count += 1
        return self.contents(value)

    def contents(self, value: Any) -> tuple[Any, ...]:
        """A copy of an object that is not a reference to it."""
        kind = type(value)
        if kind in _SEQUENCES.values():
            return (kind.__name__, self._items(value), getattr(value, "maxlen", None))
        if kind in _MAPPINGS.values():
            factory = getattr(value, "default_factory", None)
            if factory is None or factory in _FACTORIES.values():
                return (kind.__name__, self._items(value), self._items(value.values()), factory and factory.__name__)
        if isinstance(value, Stateful) or kind is SimpleNamespace or self.is_own(kind):
            return ("object", kind, self.fields(kind, vars(value)))
        if _is(kind, "random.Random"):
            return ("random", self.freeze(value.getstate()))
        if _is(kind, "numpy.ndarray") and value.dtype.kind in "biufc":
            return ("array", value.dtype.str, value.shape, value.tobytes().hex())
        raise InputError(f"an object of type {kind.__name__} cannot be saved. Derive its class from Stateful")

    def _items(self, items: Collection[Any]) -> tuple[str, tuple[Any, ...]]:
        # Long runs of numbers, or of tuples of numbers, are copied without a Python call for each.
        kinds = set(map(type, items))
        if kinds <= PLAIN:
            return ("plain", tuple(items))
        if kinds == {tuple} and set(map(type, chain.from_iterable(items))) <= PLAIN:
            return ("rows", tuple(items))
        return ("mixed", tuple(map(self.freeze, items)))


class Thawer:
    """Makes new objects from what `Freezer` made, which it leaves as it is.

    An object is known before its contents are thawed, since they may refer back to it.
    """

    def __init__(self, anchors: Mapping[str, object]) -> None:
        self.anchors = anchors
        self.objects: list[Any] = []

    def attributes(self, kind: type, fields: Attributes) -> Attributes:
        """The attributes of an object, from its frozen fields."""
        thawed = {name: value if type(value) in PLAIN else self.thaw(value) for name, value in fields.items()}
        if not issubclass(kind, Stateful) or kind.saved_fields is None:
            return thawed
        return {**dict.fromkeys(kind.unsaved), **{kind.saved_fields[name]: value for name, value in thawed.items()}}

    def thaw(self, frozen: Any) -> Any:
        """A new copy of any value."""
        if type(frozen) in PLAIN:
            return frozen
        kind, first = frozen[:2]
        if kind == "same":
            return self.objects[first]
        if kind == "kept":
            return first
        if kind == "anchor":
            return self.anchors[first]
        if kind == "member":
            return first[frozen[2]]
        if kind == "tuple":
            return tuple(self._items(first))
        number = len(self.objects)
        self.objects.append(None)
        if kind == "frozenset":
            self.objects[number] = frozenset(self._items(first))
        else:
            self.objects[number] = _empty(frozen)
            self.fill(self.objects[number], frozen)
        return self.objects[number]

    def fill(self, value: Any, frozen: Any) -> None:
        """Give an object the contents that were frozen."""
        kind, first, *rest = frozen
        if kind == "object":
            vars(value).clear()
            vars(value).update(self.attributes(first, rest[0]))
        elif kind == "random":
            value.setstate(self.thaw(first))
        elif kind == "array":
            value[...] = __import__("numpy").frombuffer(bytes.fromhex(rest[1]), first).reshape(rest[0])
        else:
            items: Any = self._items(first)
            items = dict(zip(items, self._items(rest[0]))) if kind in _MAPPINGS else items
            value.clear()
            (value.extend if kind in ("list", "deque") else value.update)(items)

    def _items(self, frozen: Any) -> list[Any]:
        layout, items = frozen
        return list(items if layout == "plain" else map(tuple if layout == "rows" else self.thaw, items))


def _empty(frozen: Any) -> Any:
    kind = frozen[0]
    if kind == "object":
        return SimpleNamespace() if frozen[1] is SimpleNamespace else object.__new__(frozen[1])
    if kind == "random":
        return __import__("random").Random(0)
    if kind == "array":
        return __import__("numpy").empty(frozen[2], frozen[1])
    if kind == "deque":
        return deque(maxlen=frozen[2])
    return defaultdict(_FACTORIES.get(frozen[3])) if kind == "defaultdict" else {**_SEQUENCES, **_MAPPINGS}[kind]()


def with_classes(frozen: Any, find: Callable[[str, Attributes | None], type]) -> Any:
    """A frozen value that was read from text, with classes in place of their tags. `find` also gets the fields."""
    if type(frozen) in PLAIN:
        return frozen
    kind, *parts = frozen
    if kind == "object":
        return (kind, find(*parts), {name: with_classes(value, find) for name, value in parts[1].items()})
    if kind == "member":
        return (kind, find(parts[0], None), parts[1])
    if kind == "mixed":
        return (kind, [with_classes(item, find) for item in parts[0]])
    if kind in _SEQUENCES or kind in _MAPPINGS:
        return (kind, *(with_classes(part, find) for part in parts))
    return frozen
