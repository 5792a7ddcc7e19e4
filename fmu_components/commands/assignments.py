"""The values of options that take NAME=VALUE."""

from ..core.errors import InputError


def as_table(flag: str, assignments: list[tuple[str, str]]) -> dict[str, str]:
    names = [name for name, _ in assignments]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"{flag} names {name} twice, so one would have no effect. Remove one")
    return dict(assignments)
