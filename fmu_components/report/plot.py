"""A run as a picture."""

from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ..core.clock import NEVER
from ..core.errors import InputError
from ..systems.dates import Calendar
from ..systems.fitting import Fit
from ..systems.plan import Plan
from ..systems.results import Rows
from .envelope import Envelope
from .panels import COLOURS, Panel, Panels
from .signals import Kind, Signal

MAX_ROWS, MAX_VALUES = 8000, 16_000_000
MAX_PANELS = 12

_DASHES = ("-", "--", ":", "-.")
_LEGEND_ROWS = 10
_MOST_MARKERS = 200


def check_format(path: Path) -> None:
    formats = Figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{path}: end the picture's name in .png, .svg or .pdf")


def most_rows(plan: Plan) -> int:
    """How many to keep for a picture."""
    return min(MAX_ROWS, MAX_VALUES // (1 + len(plan.columns)))


def picture(path: Path, plan: Plan, panels: Panels, envelope: Envelope) -> bytes:
    """In the format that the path ends in."""
    arranged = panels.arranged(envelope)
    shown = arranged[: max(MAX_PANELS, len(panels.overlays))]
    figure, all_axes = _panels(max(1, len(shown)))
    for axes, panel in zip(all_axes, shown):
        _draw(axes, panel, panels.signals, envelope, plan)
    if len(arranged) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(arranged)} panels. Choose with --overlay or --record.")
    return _finished(figure, path, plan.calendar, plan.system.time_unit)


def _draw(axes: Axes, panel: Panel, signals: list[Signal], envelope: Envelope, plan: Plan) -> None:
    units = list(dict.fromkeys(signals[column].unit for column in panel.signals))
    for turn, column in enumerate(panel.signals):
        signal, (times, values) = signals[column], envelope.points(column)
        # Material never jumps, however far apart the rows are.
        is_held = signal.is_held or (_jumps(values) and signal.kind not in (Kind.AMOUNT, Kind.TOTAL))
        is_sampled = signal.follows_entities and plan.misses_events
        name = f"{signal.name} [{signal.unit}]" if signal.unit and len(units) > 1 else signal.name
        axes.plot(
            plan.calendar.moments(times) if plan.calendar else times,
            np.where(np.abs(values) < NEVER, values, np.nan),
            drawstyle="steps-post" if is_held and not (is_sampled or envelope.thinned) else "default",
            color=COLOURS[turn % len(COLOURS)],
            linestyle=_DASHES[turn // len(COLOURS)],
            marker="." if is_sampled and len(times) <= _MOST_MARKERS else "",
            label=_label(f"{name}, sampled" if is_sampled else name),
        )
    unit = ", ".join(units) if all(units) else ""
    axes.set_ylabel(_label(f"{panel.title} [{unit}]" if unit else panel.title))


def picture_of_fit(path: Path, fit: Fit) -> bytes:
    """For each output a panel with the measurements and the fitted values, and one with the residuals."""
    rows, names = fit.rows, list(fit.rms)[: MAX_PANELS // 2]
    figure, all_axes = _panels(2 * len(names))
    times = rows["date" if fit.calendar else "time"]
    for name, upper, lower in zip(names, all_axes[::2], all_axes[1::2]):
        upper.plot(times, rows[f"{name}.measured"], ".", markersize=3, label=_label(f"{name}, measured"))
        upper.plot(times, rows[f"{name}.fitted"], label=" fitted")
        lower.plot(times, rows[f"{name}.residual"], ".", markersize=3, color="grey", label=" residual")
    figure.suptitle(_label(", ".join(f"{name} = {value:.5g}" for name, value in fit.values.items())))
    return _finished(figure, path, fit.calendar, fit.time_unit)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, 0.8 + 2.2 * count), layout="constrained")
    return figure, list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])


def _label(text: str) -> str:
    """Matplotlib hides labels that start with _, and reads $ as math."""
    return " " + text.replace("$", r"\$")


def _finished(figure: Figure, path: Path, calendar: Calendar | None, time_unit: str | None) -> bytes:
    for axes in (axes for axes in figure.axes if axes.lines):
        columns = -(-len(axes.lines) // _LEGEND_ROWS)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small", ncols=columns)
        axes.grid(alpha=0.3)
    _label_time(figure.axes[-1], calendar, time_unit)
    figure.savefig(file := BytesIO(), format=path.suffix[1:].lower(), dpi=110)
    return file.getvalue()


def _label_time(axes: Axes, calendar: Calendar | None, unit: str | None) -> None:
    if not calendar:
        axes.set_xlabel(f"time [{unit}]" if unit else "time")
        axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-5, 15))  # or epoch times would all look alike
        axes.locator_params(axis="x", nbins=5 if abs(axes.get_xlim()[1]) > 1e6 else 10)
        return
    zone = calendar.zone
    axes.xaxis.set_major_locator(locator := AutoDateLocator(zone))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
    axes.set_xlabel(f"date ({zone})" if zone else "date")


def _jumps(values: Rows) -> bool:
    """Whether a series mostly stands still, and so reads better as steps."""
    return bool(np.count_nonzero(np.diff(values)) < len(values) / 4)
