"""Entities as text, on their way from one FMU to another.

The text is a JSON list of records such as `{"number": 7, "id": 12, "size": 1.5}`. `number` counts the sender's
departures, `created` is the time since the start at which the entity was made, and a batch has `members`. Inside a
block an entity is a tuple, whose items are named by the block's `columns`. An attribute that it lacks is None.
"""

import json
from collections.abc import Iterable
from math import isfinite
from typing import Any

from ...core.variables import MAX_INTEGER
from ...kernels.entities.exit import Item
from ...slave import InputError

Entity = tuple[Any, ...]

ATTRIBUTES = {"size": 1.0, "speed": 1.0, "priority": 0.0}
"""What every entity has, with the defaults."""

PREFIX = "entity."
"""Starts the name of a variable for an attribute."""

MEMBERS = "members"
RESERVED = ("id", "number", "created", MEMBERS)
"""The keys of a record that are no attributes."""

MAX_ATTRIBUTES = 100

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def attributes(entity: Entity, columns: list[str]) -> dict[str, float]:
    """The numbers that an entity has."""
    return {name: value for name, value in zip(columns, entity) if value is not None and name != MEMBERS}


def write_records(departed: Iterable[Item], first_number: int, columns: list[str], *, with_ages: bool) -> str:
    """The text for entities that have left, numbered from `first_number`."""
    members = columns.index(MEMBERS) if MEMBERS in columns else MAX_ATTRIBUTES + 1

    def record(id: int, created: float, entity: Entity) -> dict[str, Any]:
        fields: dict[str, Any] = {"id": id, **attributes(entity, columns)}
        if with_ages:
            fields["created"] = created
        if members < len(entity) and entity[members]:
            fields[MEMBERS] = [record(*member) for member in entity[members]]
        return fields

    return to_text([{"number": number, **record(*item)} for number, item in enumerate(departed, first_number)])


def to_text(data: object) -> str:
    """A list as compact JSON."""
    return _ENCODER.encode(data) if data else "[]"


class Reader:
    """New attributes are added to `columns`, so that they travel on. A record with no `created` is made `now`."""

    def __init__(self, columns: list[str], defaults: Entity, now: float) -> None:
        self.columns, self.defaults, self.now = columns, defaults, now
        self.has_ages = False

    def read(self, text: str, numbers: range) -> list[Item]:
        """The entities with these numbers."""
        try:
            records: dict[int, dict[str, Any]] = {record.pop("number"): record for record in json.loads(text)}
            if missing := next((number for number in numbers if number not in records), None):
                raise InputError(
                    f"entitiesIn has no record for arrival {missing}. "
                    "Connect it to the same block as arrivals, and pass both on after every step"
                )
            return [self._item(records[number], number) for number in numbers]
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise InputError(
                f"entitiesIn = {text[:60]!r}: use a block's entitiesOut, or records of finite numbers "
                'such as [{"number": 1, "id": 1, "size": 2.5}]'
            ) from None

    def _item(self, record: dict[str, Any], number: int) -> Item:
        columns, defaults = self.columns, self.defaults
        id, members = record.pop("id", number), record.pop(MEMBERS, None)
        if type(id) is not int or not 0 < id <= MAX_INTEGER or not all(map(isfinite, record.values())):
            raise ValueError("not a record")
        self.has_ages = self.has_ages or "created" in record
        created = min(record.pop("created", self.now), self.now)
        if members:
            record[MEMBERS] = tuple([self._item(member, 0) for member in members])
        given = [record.pop(name, default) for name, default in zip(columns, defaults)]
        # Entities share the default values, which saves memory.
        entity = [default if value == default else value for value, default in zip(given, defaults)]
        if record or len(columns) > len(defaults):
            columns += [name for name in record if name not in columns]
            if len(columns) > MAX_ATTRIBUTES:
                raise InputError(f"entitiesIn has more than {MAX_ATTRIBUTES} attributes")
            entity += [record.get(name) for name in columns[len(defaults) :]]
        return id, created, tuple(entity)
