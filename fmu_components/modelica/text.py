"""Values, and pieces of annotations, as Modelica text."""

from collections.abc import Iterable
from html import escape
from math import isfinite

from ..core.variables import Value, Variable

_COLOUR = "{0, 86, 130}"

_PICTURES = {
    "delay": "{{-80, -20}, {-65, -20}, {-65, 30}, {-35, 30}, {-35, -20}, {35, -20}, "
    "{35, 30}, {65, 30}, {65, -20}, {80, -20}}",
    "stages": "{{-80, -20}, {-50, -20}, {-25, -5}, {0, 25}, {25, 34}, {80, 35}}",
    "pipe": "{{80, -20}, {-80, -20}, {-80, 25}, {80, 25}, {80, -20}, {20, -20}, {20, 25}, {-20, 25}, {-20, -20}}",
    "stock": "{{-45, 40}, {-45, -30}, {45, -30}, {45, 40}, {45, 10}, {-45, 10}}",
    "entities": "{{-70, 25}, {60, 25}, {60, -20}, {30, -20}, {30, 25}, {0, 25}, {0, -20}, {30, -20}, {-70, -20}}",
    "other": "{{-60, -20}, {-20, 30}, {20, -20}, {60, 30}}",
}


def quoted(text: str) -> str:
    """A String literal."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def type_of(variable: Variable) -> str:
    """Its type's name in the library."""
    return f"Types.{variable.choices.name}" if variable.choices else variable.type


def literal(variable: Variable, value: Value) -> str:
    """A value of a variable."""
    if variable.choices:
        return next(
            f"{type_of(variable)}.{name}" for name, number in variable.choices.numbers.items() if number == value
        )
    return quoted(value) if isinstance(value, str) else str(value).lower()


def attributes(variable: Variable, *, is_array: bool) -> str:
    """Its bounds as a modifier. Times have no unit here, since a model may count them in days."""
    bounds = [(word, bound) for word, bound in (("min", variable.min), ("max", variable.max)) if isfinite(bound)]
    given = [
        f"{'each ' * is_array}{word} = {bound if variable.type == 'Real' else int(bound)}" for word, bound in bounds
    ]
    return f"({', '.join(given)})" if given else ""


def placement(x: float, y: float, rotation: int = 0) -> str:
    """The annotation of a connector."""
    where = f"origin = {{{x:g}, {y:g}}}, extent = {{{{-10, -10}}, {{10, 10}}}}, rotation = {rotation}"
    return f"annotation(Placement(transformation({where})))"


def class_annotation(picture: str, caption: str, paragraphs: Iterable[str]) -> str:
    """An icon and the documentation."""
    graphics = (
        f"Rectangle(extent = {{{{-100, -70}}, {{100, 70}}}}, radius = 10, lineColor = {_COLOUR}, "
        "fillColor = {235, 244, 250}, fillPattern = FillPattern.Solid)",
        f"Line(points = {_PICTURES[picture]}, color = {_COLOUR}, thickness = 0.5)",
        f"Text(extent = {{{{-95, -65}}, {{95, -40}}}}, textString = {quoted(caption)})",
        f'Text(extent = {{{{-150, -115}}, {{150, -80}}}}, textString = "%name", textColor = {_COLOUR})',
    )
    info = "<html>" + "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs) + "</html>"
    return f"annotation(Icon(graphics = {{{', '.join(graphics)}}}),\n    Documentation(info = {quoted(info)}));"
