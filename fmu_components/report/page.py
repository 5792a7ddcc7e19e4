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
from ..systems.plan import Plan
from ..systems.results import Envelope, Rows
from ..systems.tally import Tally
from .panels import panels
from .wiring import wiring

MAX_PLOTTED_VALUES = 1_500_000
MAX_MOVES = 1_500_000
_MOVE_FIELDS = 5


class Report:
    """Make it before the run, pass it the rows and the steps, then ask for the page."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.envelope = Envelope(max(2000, MAX_PLOTTED_VALUES // (1 + len(plan.columns))))
        self.tally = Tally(list(map(plan.is_held, plan.columns)))
        self.moves = {
            name: array("d") for name, m in plan.models.items() if m.is_block and "keepJournal" in m.variables
        }
        self.journals: dict[str, Slot] = {}
        self.animated_until: float | None = None
        for name in self.moves:
            plan.values[name]["keepJournal"] = True

    def __call__(self, rows: Rows) -> None:
        self.envelope(rows)
        self.tally(rows)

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

    def page(self, title: str, problem: str = "") -> bytes:
        plan, rows, calendar = self.plan, self.envelope.rows(), self.plan.calendar
        groups = panels(plan, rows)
        data = {
            "start": plan.start_time,
            "end": self.animated_until or self.tally.last[0],
            "time": _packed(rows[:, 0]),
            "dates": calendar and _packed(calendar.local(rows[:, 0]).astype("datetime64[us]").astype(float) / 1000),
            "millisecondsPerUnit": calendar and 1000 * calendar.seconds,
            "panels": [[{"name": plan.names[c - 1], "values": _packed(rows[:, c])} for c in g] for g in groups],
            "stages": [self._stage(name, moves) for name, moves in self.moves.items()],
        }
        page = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True).get_template("page.html")
        text = page.render(
            title=title,
            problem=problem,
            plan=plan,
            dates=calendar and calendar.texts([plan.start_time, plan.stop_time]),
            wiring=wiring(plan),
            statistics=zip(plan.names, self._statistics()),
            is_thinned=self.envelope.is_thinned,
            animated_until=self.animated_until,
            data=data,
            plotly=get_plotlyjs(),
        )
        return text.encode()

    def _statistics(self) -> list[list[str]]:
        columns = zip(*self.tally.values().values())
        return [["–" if value > NEVER / 1e20 else f"{value:.6g}" for value in column] for column in columns]

    def _stage(self, name: str, moves: Iterable[float]) -> dict[str, Any]:
        model = self.plan.models[name]
        path = parse_points(str(self.plan.value(Port(name, "path")))) if "path" in model.variables else None
        return {"name": name or model.name, "path": path, "moves": _packed(moves)}


def _packed(numbers: Any) -> str:
    return base64.b64encode(np.asarray(numbers, dtype="<f8").tobytes()).decode()
