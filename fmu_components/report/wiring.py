"""The diagram of a system: a box for each component, and a wire for each pair that is connected."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..engine.ports import Port
from ..kernels.profile import parse_points
from ..systems.plan import Plan
from .layout import Point, layered
from .wording import label

MAX_BOXES, MAX_WIRES = 150, 400

_PLAIN, _HOLDING, _WITH_PATH = (150.0, 58.0), (204.0, 112.0), (340.0, 140.0)
_LONGEST_NAME, _PER_LETTER = 28, 8.3
_FIRST_LABELS = 10


class Connection(NamedTuple):
    source: str
    target: str
    text: str
    carries: str
    """entities, material or a value."""


class Box(NamedTuple):
    name: str
    label: str
    short_label: str
    type: str
    corner: Point
    size: Point
    is_backwards: bool


class Wire(NamedTuple):
    source: str
    target: str
    carries: str
    path: str
    labels: list[str]


class Diagram(NamedTuple):
    size: Point
    boxes: list[Box]
    wires: list[Wire]
    is_cut: bool


def connections(plan: Plan) -> Iterator[Connection]:
    for source, exit, target in plan.links:
        number = "" if "departures" in plan.models[source].variables else f"[{exit + 1}]"
        yield Connection(source, target, f"{source}{number} ⇒ {target}", "entities")
    for end, start in (*plan.sources.items(), *plan.sources.at_start.items()):
        is_entities = end.variable == "arrivals" and start.variable.startswith("departures")
        carries = "entities" if is_entities else "material" if plan.variable(start).flow else "a value"
        yield Connection(start.component, end.component, f"{start} → {end}", carries)


def diagram(plan: Plan, stages: list[dict[str, Any]]) -> Diagram:
    """The boxes of `stages` that hold entities have room to show them, and more for a path of their own."""
    least = {each["name"]: _WITH_PATH if each["path"] else _HOLDING for each in stages if each["holds"]}
    numbers = {name: number for number, name in enumerate(islice(plan.models, MAX_BOXES))}
    bundles: dict[tuple[str, str], list[Connection]] = {}
    for connection in connections(plan):
        if connection.source in numbers and connection.target in numbers:
            bundles.setdefault(connection[:2], []).append(connection)
    pairs = list(islice(bundles, MAX_WIRES))
    sizes = [_size(label(plan, name), least.get(name, _PLAIN)) for name in numbers]
    layout = layered(sizes, [(numbers[source], numbers[target]) for source, target in pairs])
    boxes = []
    for (name, number), (x, y), size in zip(numbers.items(), layout.centres, sizes):
        text, corner = label(plan, name), (round(x - size[0] / 2, 1), round(y - size[1] / 2, 1))
        boxes.append(
            Box(name, text, _shortened(text), plan.models[name].name, corner, size, number in layout.backwards)
        )
    wires = []
    for pair, ((start, *curve), tip) in zip(pairs, layout.routes):
        path = "M{},{} C{} L{},{}".format(*start, " ".join(f"{x},{y}" for x, y in curve), *tip)
        carried = {connection.carries for connection in bundles[pair]}
        carries = next(kind for kind in ("entities", "material", "a value") if kind in carried)
        wires.append(Wire(*pair, carries, path, [each.text for each in bundles[pair][:_FIRST_LABELS]]))
    return Diagram(layout.size, boxes, wires, len(numbers) < len(plan.models) or len(pairs) < len(bundles))


def _size(name: str, least: Point) -> Point:
    return max(least[0], round(20 + _PER_LETTER * len(_shortened(name)))), least[1]


def _shortened(name: str) -> str:
    """Names tend to differ at their ends."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def stage(plan: Plan, name: str) -> dict[str, Any]:
    """How a block shows its entities. One with a `queue` has that many places in it, and one with a `path` delays."""
    model = plan.models[name]

    def value(variable: str, otherwise: Any) -> Any:
        return plan.value(Port(name, variable)) if variable in model.variables else otherwise

    delays = "path" in model.variables
    return {
        "name": name,
        "label": label(plan, name),
        "holds": "waiting" in model.variables,
        "line": {"EntitySource": "blocked", "EntityUnbatch": "blocked", "EntityBatch": "gathered"}.get(model.name),
        "queue": value("queueCapacity", 0 if delays else None),
        "path": parse_points(value("path", "")) if delays else None,
        "waitsAtPoints": value("waitAtPoints", False),
        "work": "in service" if "queueCapacity" in model.variables else "being delayed",
    }
