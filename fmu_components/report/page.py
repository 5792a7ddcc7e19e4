"""A run as one web page that works offline."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from .. import __version__
from ..engine.network import Network
from ..systems.plan import Plan
from ..systems.results import Rows
from . import provenance, wiring, wording
from .bottleneck import longest_line, workloads
from .curves import Curves
from .entity_balance import entity_balance
from .journal import Journal
from .material_balance import material_balance
from .messages import Messages
from .panels import COLOURS, MAX_OVERLAID, Panels
from .provenance import Request
from .readings import Readings
from .stays import Stays
from .time_in_system import times_in_system
from .wall_clock import wall_clock

FIRST_PANELS = 6

_FOLDER = Path(__file__).parent


class Report:
    """Make it before the run, give it to the run as an observer with its two hooks, and then ask for the page."""

    def __init__(self, plan: Plan, request: Request, panels: Panels | None = None) -> None:
        self.plan, self.request, self.panels = plan, request, panels or Panels(plan)
        self.files = provenance.files(plan, request.target)
        self.parameters = list(provenance.parameters(plan))
        self.curves, self.readings, self.journal = Curves(plan, self.panels.signals), Readings(plan), Journal(plan)

    def __call__(self, rows: Rows) -> None:
        self.curves(rows)

    def begin(self, network: Network) -> None:
        self.readings.begin(network)
        self.journal.begin(network)

    def between_steps(self, network: Network) -> None:
        self.journal.between_steps(network)

    def page(self, messages: Messages, failure: str = "") -> bytes:
        plan, stays = self.plan, self.journal.stays()
        stages = [wiring.stage(plan, name) for name in (stays.blocks if stays else ())]
        data = self._data(stays, stages, failure)
        text = _template().render(
            plan=plan,
            title="/".join(Path(self.request.target).parts[-2:]),
            version=__version__,
            failure=failure,
            culprit=next((n for n in plan.models if failure.startswith(f"{wording.label(plan, n)} failed at")), None),
            end=data["end"],
            rows=self.curves.envelope.count,
            thinned=sum("times" in signal for signal in data["signals"]),
            is_sampled=data["isSampled"],
            messages=messages,
            settings=provenance.settings(plan, self.request),
            overrides=provenance.overrides(self.request),
            files=self.files,
            diagram=wiring.diagram(plan, stages),
            stays=stays,
            **self._overview(stays, is_complete=data["end"] >= plan.stop_time),
            data=data,
            plotly=get_plotlyjs(),
            styles=_joined(_FOLDER.glob("styles/*.css")),
            scripts=_joined(_FOLDER.glob("scripts/*.js")),
        )
        return text.encode(errors="replace")

    def _overview(self, stays: Stays | None, *, is_complete: bool) -> dict[str, Any]:
        plan, readings = self.plan, self.readings
        since = 0.0 if plan.system.warm_up is None else max(0.0, plan.system.warm_up - plan.start_time)
        if stays and not stays.is_cut and stays.until < since:  # the blocks have not started anew either
            since = 0.0
        return {
            "entities": entity_balance(plan, readings),
            "material": material_balance(plan, readings, is_complete=is_complete),
            "workloads": stays and workloads(plan, readings, stays, since),
            "line": stays and longest_line(plan, stays, since),
            "durations": stays and times_in_system(plan, readings, stays, since),
            "is_warmed_up": since > 0,
        }

    def _data(self, stays: Stays | None, stages: list[dict[str, Any]], failure: str) -> dict[str, Any]:
        """What the scripts work with."""
        plan, curves = self.plan, self.curves
        panels = self.panels.arranged(curves.envelope) if curves.envelope.count else []
        is_sampled = plan.misses_events and any(signal.follows_entities for signal in curves.signals)
        return {
            "isSampled": is_sampled,
            "start": plan.start_time,
            "end": curves.tally.last[0] if curves.envelope.count else plan.start_time,
            "stop": plan.stop_time,
            "timeUnit": plan.system.time_unit or "",
            "calendar": plan.calendar and wall_clock(plan.calendar, plan.start_time, plan.stop_time),
            "hasFailed": bool(failure),
            **curves.data(self.readings, is_sampled=is_sampled),
            "panels": [panel._asdict() for panel in panels[: max(FIRST_PANELS, len(self.panels.overlays))]],
            "colours": COLOURS,
            "mostOverlaid": MAX_OVERLAID,
            "parameters": self.parameters,
            "connections": [list(connection) for connection in wiring.connections(plan)],
            "stages": stages,
            "stays": stays and stays.data(),
        }


def _template() -> Template:
    loader = FileSystemLoader(_FOLDER / "templates")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(number=wording.number, percent=wording.percent)
    templates.globals.update(moment=wording.moment, duration=wording.duration)
    return templates.get_template("page.html")


def _joined(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(paths))
