"""Parameters as users give them: with a unit, or for a whole array."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.errors import InputError
from ..core.model import Model

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s+((?:[^\W\d]|[°%]|1/)\S{0,40})\s*")


def as_quantity(value: Any) -> tuple[float, str] | None:
    """The number and the unit in a text such as `2000 ms`."""
    match = _QUANTITY.fullmatch(value) if isinstance(value, str) and len(value) < 100 else None
    return (float(match[1]), match[2]) if match else None


def elements(model: Model, parameters: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The parameters, with each array as its elements. It takes one value for all, or all of them row by row."""
    for key in sorted(parameters, key=lambda key: key not in model.arrays):  # an element's own value comes later
        if key not in model.arrays:
            yield key, parameters[key]
            continue
        names = model.arrays[key]
        is_text = bool(names) and model.variables[names[0]].type == "String"
        values = [parameters[key]] if is_text and isinstance(parameters[key], str) else _flat(parameters[key], is_text)
        if len(values) not in (1, len(names)):
            raise InputError(f"{key} has {len(names)} elements, but is given {len(values)}")
        yield from zip(names, values * len(names) if len(values) == 1 else values)


def _flat(value: Any, is_text: bool) -> list[Any]:
    if isinstance(value, str):
        return [value] if is_text else re.sub(r"[][,;]", " ", value).split()
    return [each for item in value for each in _flat(item, is_text)] if hasattr(value, "__len__") else [value]
