"""A run as a picture."""

from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ..core.errors import InputError
from ..engine.ports import Port
from ..systems.dates import Calendar
from ..systems.fitting import Fit
from ..systems.plan import Plan
from ..systems.results import Rows
from .panels import panels

MAX_ROWS = 8000
MAX_PANELS = 12


def check_format(path: Path) -> None:
    formats = Figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{path}: end the picture's name in .png, .svg or .pdf")


def picture(path: Path, plan: Plan, rows: Rows) -> bytes:
    """In the format that the path ends in."""
    times = plan.calendar.moments(rows[:, 0]) if plan.calendar else rows[:, 0]
    groups = panels(plan, rows)
    shown = groups[:MAX_PANELS]
    figure, all_axes = _panels(max(1, len(shown)))
    for axes, columns in zip(all_axes, shown):
        for column in columns:
            port = plan.columns[column - 1]
            is_held = plan.is_held(port) or (_jumps(rows[:, column]) and not _is_amount(plan, port))
            label = _label(str(port))
            axes.plot(times, rows[:, column], drawstyle="steps-post" if is_held else "default", label=label)
    if len(groups) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(groups)} panels. Choose variables with --record.")
    return _finished(figure, path, plan.calendar, plan.system.time_unit)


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
    figure = Figure(figsize=(9, 0.8 + 1.9 * count), layout="constrained")
    return figure, list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])


def _label(text: str) -> str:
    """Matplotlib hides labels that start with _, and reads $ as math."""
    return " " + text.replace("$", r"\$")


def _finished(figure: Figure, path: Path, calendar: Calendar | None, time_unit: str | None) -> bytes:
    for axes in (axes for axes in figure.axes if axes.lines):
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.grid(alpha=0.3)
    _label_time(figure.axes[-1], calendar, time_unit)
    figure.savefig(file := BytesIO(), format=path.suffix[1:].lower(), dpi=110)
    return file.getvalue()


def _label_time(axes: Axes, calendar: Calendar | None, unit: str | None) -> None:
    if not calendar:
        axes.set_xlabel(f"time [{unit}]" if unit else "time")
        return
    zone = calendar.zone
    axes.xaxis.set_major_locator(locator := AutoDateLocator(zone))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
    axes.set_xlabel(f"date ({zone})" if zone else "date")


def _is_amount(plan: Plan, port: Port) -> bool:
    """Material never jumps, however far apart the rows are."""
    return plan.models[port.component].is_block and port.variable.startswith(("cumulative", "load"))


def _jumps(values: Rows) -> bool:
    """Whether a series mostly stands still, and so reads better as steps."""
    return bool(np.count_nonzero(np.diff(values)) < len(values) / 4)
