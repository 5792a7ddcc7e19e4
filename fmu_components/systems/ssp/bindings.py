"""Reading parameter bindings."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ...core.errors import InputError
from ...core.units import Linear
from ...core.variables import convert
from .archive import Member
from .transformations import WIDEST, Definitions, Kind, conversion

_TYPES = {
    "ParameterBinding": "application/x-ssp-parameter-set",
    "ParameterMapping": "application/x-ssp-parameter-mapping",
}
_MAPPED_AS = {"Boolean": "Boolean", "Enumeration": "String"}


class Bound(NamedTuple):
    """A value that a binding gives, as it stands in the file."""

    typed: Element
    kind: Kind
    entry: Element | None
    """The mapping entry that it has come through."""

    def value(self, taken: Kind) -> Any:
        """As its target takes it. An array is a list."""
        tag, text = self.typed.tag.rpartition("}")[2], self.typed.get("value")
        words = [each.attrib["value"] for each in self.typed.iterfind("{*}Value")]
        if text is not None:
            words = [text] if tag in ("String", "Enumeration") else text.split()
        change = conversion(self.entry, self.kind._replace(choices=None), taken._replace(choices=None))
        # An item goes by its name, so its number in the file does not matter unless a mapping of numbers asks for it.
        by_number = self.entry is not None and self.entry.find("{*}IntegerMappingTransformation") is not None
        values: list[Any]
        if change is None or tag == "String":
            values = words
        elif tag == "Enumeration" and by_number and (choices := self.kind.choices or taken.choices):
            values = [change(choices.numbers[word]) for word in words]
        else:
            kind = "Real" if isinstance(change, Linear) else _MAPPED_AS.get(tag, "Integer")
            values = [change(convert(word, kind, WIDEST if kind == "Integer" else None)) for word in words]  # type: ignore[arg-type]
        return values[0] if len(values) == 1 else values


def read_bindings(owner: Element, ssd: Member, component: Member | None) -> Iterator[tuple[str, Bound]]:
    """The values for a system or a component, by their names within it. Later ones override earlier ones."""

    def contents(element: Element, inline: str) -> Element:
        tag, source = element.tag.rpartition("}")[2], element.get("source")
        if element.get("type", _TYPES[tag]) != _TYPES[tag]:
            raise InputError(f"a {tag} has the type {element.get('type')}, which is not supported")
        if not source:
            return next(element.iterfind(inline), element)
        return (
            component.within(source) if component and element.get("sourceBase") == "component" else ssd.beside(source)
        ).xml()

    for binding in owner.iterfind("{*}ParameterBindings/{*}ParameterBinding"):
        mappings = [contents(each, "{*}ParameterMapping") for each in binding.iterfind("{*}ParameterMapping")]
        entries: dict[str, list[Element]] = {}
        for entry in (entry for mapping in mappings for entry in mapping.iterfind(".//{*}MappingEntry")):
            entries.setdefault(entry.attrib["source"], []).append(entry)
        values = contents(binding, "{*}ParameterValues/{*}ParameterSet")
        definitions = Definitions(values)
        for parameter in values.iterfind(".//{*}Parameter"):
            name = binding.get("prefix", "") + parameter.attrib["name"]
            for typed in (each for each in parameter if "value" in each.attrib or each.find("{*}Value") is not None):
                if not mappings:
                    yield name, Bound(typed, definitions.kind(typed), None)
                for entry in entries.get(name, ()):
                    yield entry.attrib["target"], Bound(typed, definitions.kind(typed), entry)
