"""What becomes of a value on its way through a connection or a mapping: units first, and then any transformation."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ...core.errors import InputError, unknown
from ...core.units import Linear, Unit, defined_unit
from ...core.variables import Choices, convert

WIDEST = (-(2**63), 2**64 - 1)
"""The integers of all of FMI 3's types."""


class Lookup(NamedTuple):
    """Replaces some values by others."""

    pairs: Mapping[Any, Any]

    def __call__(self, value: Any) -> Any:
        return self.pairs.get(value, value)

    def then(self, other: "Lookup") -> "Lookup":
        """This, followed by another."""
        return Lookup({**other.pairs, **{key: other(value) for key, value in self.pairs.items()}})


Conversion = Linear | Lookup


class Kind(NamedTuple):
    """What is known of a value at one end."""

    unit: Unit | None = None
    choices: Choices | None = None

    def over(self, other: "Kind") -> "Kind":
        """This, with the gaps filled from another."""
        return Kind(self.unit or other.unit, self.choices or other.choices)


class Definitions:
    """The units and enumerations of one file."""

    def __init__(self, root: Element) -> None:
        self.units = {
            unit.attrib["name"]: defined_unit(unit.attrib["name"], getattr(unit.find("{*}BaseUnit"), "attrib", None))
            for unit in root.iterfind("{*}Units/{*}Unit")
        }
        self.choices = {
            (name := each.attrib["name"]): Choices(
                name, {i.attrib["name"]: int(i.attrib["value"]) for i in each.iterfind("{*}Item")}
            )
            for each in root.iterfind("{*}Enumerations/{*}Enumeration")
        }

    def kind(self, typed: Element | None) -> Kind:
        """That of an element such as `<Real unit="m"/>`."""
        if typed is None:
            return Kind()
        unit = typed.get("unit", "")
        return Kind(self.units.get(unit, Unit(unit)) if unit else None, self.choices.get(typed.get("name", "")))


def chained(first: Conversion | None, second: Conversion | None) -> Conversion | None:
    """One after the other."""
    if first is None or second is None:
        return second if first is None else first
    if type(first) is not type(second):
        raise InputError("a linear transformation and a mapping cannot both apply to one value")
    return first.then(second)  # type: ignore[arg-type]


def conversion(element: Element | None, given: Kind, taken: Kind) -> Conversion | None:
    """That of a connection or a mapping entry."""
    is_converted = element is None or element.get("suppressUnitConversion") not in ("true", "1")
    units = given.unit.to(taken.unit) if is_converted and given.unit and taken.unit else Linear()
    found = None if element is None else next((each for each in element if each.tag.endswith("Transformation")), None)
    return chained(
        None if units == Linear() else units, None if found is None else _transformation(found, given, taken)
    )


def _transformation(element: Element, given: Kind, taken: Kind) -> Conversion:
    kind = element.tag.rpartition("}")[2].removesuffix("Transformation").removesuffix("Mapping")
    if kind == "Linear":
        return Linear(
            *(float(convert(element.get(key, start), "Real")) for key, start in (("factor", 1), ("offset", 0)))
        )
    pairs = [(entry.attrib["source"], entry.attrib["target"]) for entry in element.iterfind("{*}MapEntry")]
    if kind == "Enumeration":
        # The mapping is by names, so an item that it leaves out keeps its name and not its number.
        names = (
            {name: name for name in given.choices.numbers if name in taken.choices.numbers}
            if given.choices and taken.choices
            else {}
        )
        return Lookup(
            {_number(a, given.choices): _number(b, taken.choices) for a, b in {**names, **dict(pairs)}.items()}
        )
    if kind not in ("Boolean", "Integer"):
        raise InputError(f"there is no {kind} transformation")
    return Lookup({convert(a, kind, WIDEST): convert(b, kind, WIDEST) for a, b in pairs})


def _number(name: str, choices: Choices | None) -> int | str:
    if choices and name not in choices.numbers:
        raise unknown("item", name, choices.numbers)
    return choices.numbers[name] if choices else name
