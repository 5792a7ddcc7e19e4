"""Places for boxes, and routes for the wires that keep clear of them, from Graphviz. Lengths are in pixels."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from pygraphviz import AGraph

Point = tuple[float, float]

WIDEST = 1300

_NEAR, _MOST_FAR_WIRES = 3, 4
"""In a folded drawing, wires that skip more layers than this share the gaps between boxes, so only a few may."""
_PER_INCH = 72
_ACROSS, _DOWN, _MARGIN = 44, 26, 12


class Route(NamedTuple):
    """A start, and three points for each Bézier curve. The arrowhead goes from the last of them to the `tip`."""

    curve: list[Point]
    tip: Point


class Layout(NamedTuple):
    size: Point
    centres: list[Point]
    routes: list[Route]
    backwards: set[int]
    """The boxes in rows that run from right to left."""


def layered(sizes: Sequence[Point], wires: Sequence[tuple[int, int]]) -> Layout:
    """From left to right. A system that is too wide for that is folded, or if it is tangled, runs from the top down."""
    graph, backwards = _laid_out(sizes, wires, "LR"), set[int]()
    if float(graph.graph_attr["bb"].split(",")[2]) > WIDEST:
        layers = _layers(_centres(graph))
        layer_of = {box: layer for layer, boxes in enumerate(layers) for box in boxes}
        if sum(abs(layer_of[start] - layer_of[end]) > _NEAR for start, end in wires) <= _MOST_FAR_WIRES:
            backwards = _fold(graph, layers, sizes)
        else:
            graph = _laid_out(sizes, wires, "TB")
    routes = [_route(graph.get_edge(*wire, key=number).attr["pos"]) for number, wire in enumerate(wires)]
    return Layout(*_upright(sizes, _centres(graph), routes), backwards)


def _laid_out(sizes: Sequence[Point], wires: Sequence[tuple[int, int]], direction: str) -> AGraph:
    """Graphviz gets only numbers, and never a user's text."""
    graph = AGraph(directed=True, strict=False, rankdir=direction)
    graph.graph_attr.update(ranksep=_ACROSS / _PER_INCH, nodesep=_DOWN / _PER_INCH)
    graph.node_attr.update(shape="box", label="", fixedsize=True)
    for number, (width, height) in enumerate(sizes):
        graph.add_node(number, width=width / _PER_INCH, height=height / _PER_INCH)
    for number, (start, end) in enumerate(wires):
        graph.add_edge(start, end, key=number, arrowsize=0.8)
    graph.layout("dot")
    return graph


def _centres(graph: AGraph) -> list[Point]:
    return [_point(graph.get_node(number).attr["pos"]) for number in range(len(graph))]


def _layers(centres: list[Point]) -> list[list[int]]:
    """The boxes from left to right, and in each layer from the top down."""
    by_place = sorted(range(len(centres)), key=lambda box: (round(centres[box][0]), -centres[box][1]))
    return [list(boxes) for _, boxes in groupby(by_place, lambda box: round(centres[box][0]))]


def _fold(graph: AGraph, layers: list[list[int]], sizes: Sequence[Point]) -> set[int]:
    """Wind the layers to and fro as rows, and route the wires anew. Returns the boxes that run back."""
    across, down = max(width for width, _ in sizes) + _ACROSS, max(height for _, height in sizes) + 2 * _DOWN
    per_row, top = max(2, int(WIDEST // across)), 0.0
    for row, first in enumerate(range(0, len(layers), per_row)):
        for column, boxes in enumerate(layers[first : first + per_row]):
            x = across * (per_row - 1 - column if row % 2 else column)
            for depth, box in enumerate(boxes):
                graph.get_node(box).attr["pos"] = f"{x},{-top - depth * down}"
        top += down * max(map(len, layers[first : first + per_row]))
    for edge in graph.edges():
        edge.attr["pos"] = ""
    graph.graph_attr.update(splines="true", esep="+10", sep="+12")
    graph.layout("nop2")
    return {box for layer, boxes in enumerate(layers) if layer // per_row % 2 for box in boxes}


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), float(y)


def _route(text: str) -> Route:
    tip, *curve = text.replace("\\\n", "").removeprefix("e,").split()
    return Route(list(map(_point, curve)), _point(tip))


def _upright(
    sizes: Sequence[Point], centres: list[Point], routes: list[Route]
) -> tuple[Point, list[Point], list[Route]]:
    """With y downwards, and with the origin in the corner."""
    corners = [(x + side * w / 2, y + side * h / 2) for (x, y), (w, h) in zip(centres, sizes) for side in (-1, 1)]
    xs, ys = zip(*corners, *(point for route in routes for point in route.curve))
    left, top = min(xs) - _MARGIN, max(ys) + _MARGIN

    def moved(point: Point) -> Point:
        return round(point[0] - left, 1), round(top - point[1], 1)

    size = moved((max(xs) + _MARGIN, min(ys) - _MARGIN))
    return size, list(map(moved, centres)), [Route(list(map(moved, curve)), moved(tip)) for curve, tip in routes]
