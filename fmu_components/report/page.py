"""A run as one web page that works offline: wiring, plots, statistics and an animation of the entities."""

import base64
import json
from array import array
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader
from plotly.offline import get_plotlyjs

from ..core.clock import NEVER
from ..core.component import Slot
from ..engine.network import Network, read
from ..engine.ports import Port
from ..kernels.profile import parse_points
from ..packaging.archives import write_file
from ..systems.plan import Plan
from ..systems.results import Envelope, Rows
from .panels import panels
from .wiring import wiring

MAX_PLOTTED_VALUES = 1_500_000
MAX_MOVES = 1_500_000
_MOVE_FIELDS = 5


class Report:
    """Make it before the run, pass it the rows and the steps, then write it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.envelope = Envelope(max(2000, MAX_PLOTTED_VALUES // (1 + len(plan.columns))))
        self.tally = Tally()
        self.moves = {
            name: array("d") for name, m in plan.models.items() if m.is_block and "keepJournal" in m.variables
        }
        self.journals: dict[str, Slot] = {}
        self.animated_until: float | None = None
        for name in self.moves:
            plan.values[name]["keepJournal"] = True

    def __call__(self, rows: Rows) -> None:
        self.envelope(rows)
        self.tally.add(rows)

    def between_steps(self, network: Network) -> None:
        if self.animated_until is None:
            for name, moves in self.moves.items():
                if journal := self._journal(network, name):
                    moves.frombytes(np.fromiter(chain.from_iterable(journal), float).tobytes())
            if sum(map(len, self.moves.values())) > MAX_MOVES * _MOVE_FIELDS:
                self.animated_until = network.time
                for name in network.on_calendar.intersection(self.moves):
                    self.plan.members.blocks[name].slave.view.close_journal()

    def _journal(self, network: Network, name: str) -> Any:
        if name in network.on_calendar:
            return self.plan.members.blocks[name].slave.station.scene.journal
        if name not in self.journals:
            self.journals[name] = network.slot(name, "journal")
        return json.loads(read(self.journals[name]))

    def write(self, path: Path, title: str, problem: str = "") -> None:
        plan, rows = self.plan, self.envelope.rows()
        groups = panels(plan, rows)
        data = {
            "start": plan.start_time,
            "end": self.animated_until or self.tally.last[0],
            "time": _packed(rows[:, 0]),
            "panels": [[{"name": plan.names[c - 1], "values": _packed(rows[:, c])} for c in g] for g in groups],
            "stages": [self._stage(name, moves) for name, moves in self.moves.items()],
        }
        page = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True).get_template("page.html")
        text = page.render(
            title=title,
            problem=problem,
            plan=plan,
            wiring=wiring(plan),
            statistics=zip(plan.names, self.tally.table()),
            is_thinned=self.envelope.is_thinned,
            animated_until=self.animated_until,
            data=data,
            plotly=get_plotlyjs(),
        )
        write_file(path, text.encode())

    def _stage(self, name: str, moves: Iterable[float]) -> dict[str, Any]:
        model = self.plan.models[name]
        path = parse_points(str(self.plan.value(Port(name, "path")))) if "path" in model.variables else None
        return {"name": name or model.name, "path": path, "moves": _packed(moves)}


class Tally:
    """Each column's last, lowest and highest value, and its mean over time with the values held between rows."""

    def __init__(self) -> None:
        self.last: Rows = np.empty(0)

    def add(self, rows: Rows) -> None:
        if not self.last.size:
            self.first = self.last = self.lowest = self.highest = rows[0]
            self.area = np.zeros(rows.shape[1])
        joined = np.vstack([self.last, rows])
        self.area += np.diff(joined[:, 0]) @ joined[:-1]
        self.lowest, self.highest = np.minimum(self.lowest, rows.min(0)), np.maximum(self.highest, rows.max(0))
        self.last = rows[-1]

    def table(self) -> list[list[str]]:
        span = self.last[0] - self.first[0]
        columns = np.array([self.last, self.area / span if span else self.last, self.lowest, self.highest]).T[1:]
        return [["–" if value > NEVER / 1e20 else f"{value:.6g}" for value in column] for column in columns]


def _packed(numbers: Any) -> str:
    return base64.b64encode(np.asarray(numbers, dtype="<f8").tobytes()).decode()
