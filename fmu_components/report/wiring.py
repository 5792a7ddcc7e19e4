"""The diagram of a system: a box for each component, and a wire for each pair that is connected."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..engine.ports import Port
from ..kernels.profile import parse_points
from ..systems.plan import Plan
from .layout import Point, layered
from .wording import label

MAX_BOXES, MAX_WIRES = 150, 400

_PLAIN, _HOLDING = (150.0, 58.0), (204.0, 112.0)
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
    type: str
    corner: Point
    size: Point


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


def diagram(plan: Plan, holding: Collection[str]) -> Diagram:
    """The boxes of those that are `holding` entities have room to show them."""
    numbers = {name: number for number, name in enumerate(islice(plan.models, MAX_BOXES))}
    bundles: dict[tuple[str, str], list[Connection]] = {}
    for connection in connections(plan):
        if connection.source in numbers and connection.target in numbers:
            bundles.setdefault(connection[:2], []).append(connection)
    pairs = list(islice(bundles, MAX_WIRES))
    sizes = [_HOLDING if name in holding else _PLAIN for name in numbers]
    layout = layered(sizes, [(numbers[source], numbers[target]) for source, target in pairs])
    boxes = [
        Box(name, label(plan, name), plan.models[name].name, (x - width / 2, y - height / 2), (width, height))
        for name, (x, y), (width, height) in zip(numbers, layout.centres, sizes)
    ]
    wires = []
    for pair, ((start, *curve), tip) in zip(pairs, layout.routes):
        path = "M{},{} C{} L{},{}".format(*start, " ".join(f"{x},{y}" for x, y in curve), *tip)
        carried = {connection.carries for connection in bundles[pair]}
        carries = next(kind for kind in ("entities", "material", "a value") if kind in carried)
        wires.append(Wire(*pair, carries, path, [each.text for each in bundles[pair][:_FIRST_LABELS]]))
    return Diagram(layout.size, boxes, wires, len(numbers) < len(plan.models) or len(pairs) < len(bundles))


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
