"""The layout of the wiring diagram: components in rows, and connections as arcs."""

from typing import Any

from ..systems.plan import Plan

_PER_ROW, _WIDTH, _HEIGHT, _ACROSS, _DOWN = 4, 150, 46, 280, 130


def wiring(plan: Plan) -> dict[str, Any]:
    corners = {
        name: (20 + index % _PER_ROW * _ACROSS, 45 + index // _PER_ROW * _DOWN)
        for index, name in enumerate(plan.models)
    }
    bundles: dict[tuple[str, str], list[str]] = {}
    for target, source in plan.sources.items():
        bundles.setdefault((source.component, target.component), []).append(f"{source} → {target}")
    for start, _, end in plan.links:
        bundles.setdefault((start, end), []).append(f"{start} ⇒ {end}")
    arrows = []
    for (start, end), labels in bundles.items():
        (x0, y0), (x1, y1) = corners[start], corners[end]
        if (x1 - x0, y1) == (_ACROSS, y0):
            path = f"M{x0 + _WIDTH},{y0 + _HEIGHT / 2} H{x1}"
        else:  # forward over the top, and back underneath
            edge, bulge = (0, -48) if (y1, x1) > (y0, x0) else (_HEIGHT, 48)
            a, b = (x0 + 0.35 * _WIDTH, y0 + edge), (x1 + 0.65 * _WIDTH, y1 + edge)
            path = f"M{a[0]},{a[1]} C{a[0]},{a[1] + bulge} {b[0]},{b[1] + bulge} {b[0]},{b[1]}"
        arrows.append({"path": path, "labels": labels})
    return {
        "boxes": [{"x": x, "y": y, "name": name, "type": plan.models[name].name} for name, (x, y) in corners.items()],
        "arrows": arrows,
        "box": (_WIDTH, _HEIGHT),
        "size": (max(x for x, _ in corners.values()) + _WIDTH + 20, max(y for _, y in corners.values()) + _HEIGHT + 45),
    }
