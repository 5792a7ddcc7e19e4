"""A block's documentation, from its docstring and declarations: as text, as Markdown and as a web page."""

import inspect
import textwrap
from html import escape
from math import isfinite

from ..core.variables import FOR_MASTERS, Variable
from ..slave.component import SlaveComponent

COLUMNS = ("name", "kind", "type", "default", "unit", "range", "description")
_KINDS = {"input": "input", "output": "output", "parameter": "parameter", "setting": "build time", "local": "local"}


def paragraphs(block: SlaveComponent) -> list[str]:
    """The paragraphs of a block's docstring."""
    return [
        " ".join(part.split())
        for part in inspect.cleandoc(vars(type(block.slave)).get("__doc__") or "").split("\n\n")
        if part
    ]


def rows(block: SlaveComponent) -> list[tuple[str, ...]]:
    """A row of `COLUMNS` for each variable, apart from those that only masters use."""
    shown = [v for v in block.documented() if not (block.model.is_block and v.name.startswith(FOR_MASTERS))]
    return [_row(v) for v in sorted(shown, key=lambda v: list(_KINDS).index(v.causality))]


def _row(variable: Variable) -> tuple[str, ...]:
    start, choices = variable.start, variable.choices
    if not variable.is_settable:
        default = ""
    elif choices:
        default = next(name for name, number in choices.numbers.items() if number == start)
    else:
        default = f'"{start}"' if isinstance(start, str) else str(start).lower().removesuffix(".0")
    bounds = [f"{word} {bound:g}" for word, bound in (("from", variable.min), ("to", variable.max)) if isfinite(bound)]
    allowed = ", ".join(f"{name}={number}" for name, number in choices.numbers.items()) if choices else " ".join(bounds)
    kind = "tunable" if variable.tunable else _KINDS[variable.causality]
    fmi_type = "Enumeration" if choices else variable.type
    return variable.name, kind, fmi_type, default, variable.unit, allowed, variable.description


def as_text(block: SlaveComponent) -> str:
    """The documentation for a terminal."""
    parts = [block.model.name, *(textwrap.fill(paragraph, 100) for paragraph in paragraphs(block))]
    lines = []
    for name, kind, fmi_type, default, unit, allowed, description in rows(block):
        facts = ", ".join(filter(None, (kind, fmi_type, unit and f"in {unit}", allowed)))
        lines += [f"{name}{default and ' = ' + default}  ({facts})", f"    {description}"]
    return "\n\n".join([*parts, "\n".join(lines)])


def as_markdown(block: SlaveComponent) -> str:
    """The documentation as a section of the manual."""
    table = [COLUMNS, ("---",) * len(COLUMNS), *((f"`{name}`", *rest) for name, *rest in rows(block))]
    lines = "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in table)
    return "\n\n".join([f"## {block.model.name}", *paragraphs(block), lines])


def as_html(block: SlaveComponent, title: str) -> str:
    """The documentation as the web page inside an FMU."""
    table = ["".join(f"<th>{name}</th>" for name in COLUMNS)]
    table += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows(block)]
    return "\n".join(
        [
            f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
            "<style>body{font-family:sans-serif;margin:2em}table{border-collapse:collapse}"
            "td,th{border-bottom:1px solid #ccc;padding:.3em .8em;text-align:left}</style>",
            f"<h1>{escape(title)}</h1>",
            *(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs(block)),
            "<table>",
            *(f"<tr>{row}</tr>" for row in table),
            "</table></html>",
        ]
    )
