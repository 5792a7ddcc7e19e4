"""Entities as text, on their way from block to block.

The text is a JSON list of records such as `{"number": 7, "id": 12, "size": 1.5}`. `number` counts the sender's
departures. Inside a block an entity is a tuple of numbers, whose names are the block's `columns`.
"""

import json
from collections.abc import Iterable
from math import isfinite
from typing import Any

from ...core.variables import MAX_INTEGER
from ...slave import InputError

Entity = tuple[float, ...]

ATTRIBUTES = {"size": 1.0, "speed": 1.0, "priority": 0.0}
"""What every entity has, with the defaults."""

MAX_ATTRIBUTES = 100

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def write_records(departed: Iterable[tuple[int, Entity]], first_number: int, columns: list[str]) -> str:
    numbered = enumerate(departed, first_number)
    return to_text([{"number": number, "id": id, **dict(zip(columns, entity))} for number, (id, entity) in numbered])


def to_text(data: object) -> str:
    return _ENCODER.encode(data) if data else "[]"


def read_records(text: str, numbers: range, columns: list[str], defaults: Entity) -> list[tuple[int, Entity]]:
    """The id and entity for each of `numbers`. New attributes are added to `columns`, so that they travel on."""
    try:
        records: dict[int, dict[str, Any]] = {record.pop("number"): record for record in json.loads(text)}
        if missing := next((number for number in numbers if number not in records), None):
            raise InputError(
                f"entitiesIn has no record for arrival {missing}. "
                "Connect it to the same block as arrivals, and pass both on after every step"
            )
        return [_entity(records[number], number, columns, defaults) for number in numbers]
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InputError(
            f"entitiesIn = {text[:60]!r}: use a block's entitiesOut, or records of finite numbers "
            'such as [{"number": 1, "id": 1, "size": 2.5}]'
        ) from None


def _entity(record: dict[str, Any], number: int, columns: list[str], defaults: Entity) -> tuple[int, Entity]:
    id = record.pop("id", number)
    if type(id) is not int or not 0 < id <= MAX_INTEGER or not all(map(isfinite, record.values())):
        raise ValueError("not a record")
    given = [record.pop(name, default) for name, default in zip(columns, defaults)]
    # Entities share the default values, which saves memory.
    entity = [default if value == default else value for value, default in zip(given, defaults)]
    if record or len(columns) > len(defaults):
        columns += [name for name in record if name not in columns]
        if len(columns) > MAX_ATTRIBUTES:
            raise InputError(f"entitiesIn has more than {MAX_ATTRIBUTES} attributes")
        entity += [record.get(name, 0.0) for name in columns[len(defaults) :]]
    return id, tuple(entity)
