"""Saved states as bytes: `MAGIC`, the format version, the CRC-32 of the rest, and JSON.

Reading makes only containers and objects of known classes, and runs no code from the bytes.
"""

import dis
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from ..core.errors import InputError
from ..core.freezing import with_classes
from ..core.stateful import BUNDLE_PREFIX, CLASSES, Stateful, class_path
from .state import State, StateKeeper, refusing_damage

MAGIC = b"fmu-components state "
VERSION = 2


def to_bytes(state: State, keeper: StateKeeper) -> bytes:
    """The bytes for a state of the keeper's slave."""
    if "own" in state:
        state = {**state, "own": keeper.slave._fmu_state_to_bytes(state["own"]).hex()}
    text = json.dumps(state, separators=(",", ":"), default=_tag).encode()
    return b"%s%d %08x %s" % (MAGIC, VERSION, zlib.crc32(text), text)


def _tag(kind: object) -> str:
    if not isinstance(kind, type):
        raise InputError(
            f"a state with a {type(kind).__name__} can be restored, but not written as bytes. Keep numbers"
        )
    return kind.saved_as if issubclass(kind, Stateful) else class_path(kind)


def from_bytes(data: bytes, keeper: StateKeeper) -> State:
    """The state in bytes of this or an earlier format, if it fits the keeper's slave."""
    if not data.startswith(MAGIC):
        raise InputError("these bytes are not a state saved by fmu-components")
    with refusing_damage():
        version, checksum, text = data[len(MAGIC) :].split(b" ", 2)
        if not 1 <= int(version) <= VERSION:
            raise InputError(f"the state has format {int(version)}, not {VERSION}. Build the FMU with a newer release")
        if checksum != b"%08x" % zlib.crc32(text):
            raise ValueError("wrong checksum")
        state = dict(json.loads(text))
        if int(version) == 1:
            from .format_1 import migrated  # it imports every kernel

            state = json.loads(json.dumps(migrated(state, keeper), default=_tag))
        keeper.check_origin(state)

        def find(tag: str, fields: dict[str, Any] | None) -> type:
            return _checked(_class_for(tag, keeper), fields)

        anchors = state["anchors"]
        if missing := keeper.owners.keys() - anchors.keys():
            raise InputError(f"the state has nothing for the {min(missing)} of {keeper.name}")
        for name, frozen in anchors.items():
            if name in keeper.owners:
                is_started = all(state["progress"][:1])
                kind = _checked(type(keeper.owners[name]), frozen[2] if is_started else None)
                anchors[name] = ("object", kind, {key: with_classes(value, find) for key, value in frozen[2].items()})
            else:
                anchors[name] = with_classes(frozen, find)
        if "kernel" in state:
            state["kernel"] = with_classes(state["kernel"], find)
        if "own" in state:
            state["own"] = keeper.slave._fmu_state_from_bytes(bytes.fromhex(state["own"]))
        return state


def _class_for(tag: str, keeper: StateKeeper) -> type:
    if tag in CLASSES:
        return CLASSES[tag]
    if tag == class_path(SimpleNamespace):
        return SimpleNamespace
    module, _, name = tag.partition(":")
    found: Any = sys.modules.get(f"{keeper.package}.{module}" if keeper.package.startswith(BUNDLE_PREFIX) else module)
    for step in name.split("."):
        found = getattr(found, step, None)
    if not (isinstance(found, type) and keeper.is_own(found)):
        raise InputError(f"the state holds a {tag}, which this FMU lacks. If it was renamed, give it that as its tag")
    return found


def _checked(kind: type, fields: dict[str, Any] | None) -> type:
    """Refuse fields that do not fit the class now, and not at some later step."""
    if fields is None or kind is SimpleNamespace:
        return kind
    declared = kind.saved_fields if issubclass(kind, Stateful) else None
    if declared is None:
        # Attributes may come and go. But one that the code never names, beside one that it lacks, is a rename.
        named, assigned = _known_attributes(kind)
        unknown, missing = fields.keys() - named, assigned - fields.keys() - set(getattr(kind, "declared", ()))
        if not (unknown and missing):
            return kind
    else:
        unknown = fields.keys() - declared.keys()
        missing = {field for field, name in declared.items() if field not in fields and not hasattr(kind, name)}
    if unknown or missing:
        faults = [
            f"{verb} {', '.join(sorted(names))}" for verb, names in (("has", unknown), ("lacks", missing)) if names
        ]
        raise InputError(
            f"the state does not fit {kind.__name__}: it {' and '.join(faults)}. "
            'If an attribute was renamed, declare the class with fields="old=new"'
        )
    return kind


def attributes_in_code(kind: type) -> tuple[set[str], set[str]]:
    """The attributes that a plugin's class names in its methods, and those of them that it assigns."""
    named: set[str] = set()
    assigned: set[str] = set()
    for base in kind.__mro__:
        if not class_path(base).startswith(("fmu_components.", "pythonfmu.")):
            for function in (getattr(member, "fget", member) for member in vars(base).values()):
                for code in _with_inner(function.__code__) if isinstance(function, FunctionType) else ():
                    named.update(code.co_names, (text for text in code.co_consts if isinstance(text, str)))
                    assigned.update(i.argval for i in dis.get_instructions(code) if i.opname == "STORE_ATTR")
    return named, assigned


_known_attributes: Callable[[type], tuple[set[str], set[str]]] = cache(attributes_in_code)  # each lane asks again


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
