"""A block's documentation, from its docstring and declarations: as text, Markdown, a web page and an icon."""

import inspect
import struct
import textwrap
import zlib
from html import escape
from math import isfinite

from ..core.variables import FOR_MASTERS, Variable
from ..slave.component import SlaveComponent

COLUMNS = ("name", "kind", "type", "default", "unit", "range", "description")
_KINDS = {"input": "input", "output": "output", "parameter": "parameter", "setting": "build time", "local": "local"}


def paragraphs(block: SlaveComponent) -> list[str]:
    """Those of its docstring."""
    return [
        " ".join(part.split())
        for part in inspect.cleandoc(vars(type(block.slave)).get("__doc__") or "").split("\n\n")
        if part
    ]


def rows(block: SlaveComponent) -> list[tuple[str, ...]]:
    """One for each variable, apart from those that only masters use."""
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
    parts = [block.model.name, *(textwrap.fill(paragraph, 100) for paragraph in paragraphs(block))]
    lines = []
    for name, kind, fmi_type, default, unit, allowed, description in rows(block):
        facts = ", ".join(filter(None, (kind, fmi_type, unit and f"in {unit}", allowed)))
        lines += [f"{name}{default and ' = ' + default}  ({facts})", f"    {description}"]
    return "\n\n".join([*parts, "\n".join(lines)])


def as_markdown(block: SlaveComponent) -> str:
    table = [COLUMNS, ("---",) * len(COLUMNS), *((f"`{name}`", *rest) for name, *rest in rows(block))]
    lines = "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in table)
    return "\n\n".join([f"## {block.model.name}", *paragraphs(block), lines])


def as_html(block: SlaveComponent, title: str) -> str:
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


def icon() -> bytes:
    """A PNG of a step and its delayed copy. An imaging library would take longer to import than a build takes."""

    def shade(x: int, y: int) -> int:
        for colour, edge, low, high in ((2, 40, 50, 18), (1, 20, 46, 14)):
            on_riser = abs(x - edge) < 2 and high - 1 <= y <= low + 1
            if on_riser or (6 <= x < 58 and abs(y - (low if x < edge else high)) < 2):
                return colour
        return 0

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = b"".join(bytes([0, *(shade(x, y) for x in range(64))]) for y in range(64))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, 3, 0, 0, 0))
    palette = chunk(b"PLTE", bytes.fromhex("ffffff a0a8b0 1f6fb2"))
    return b"\x89PNG\r\n\x1a\n" + header + palette + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")
