"""A run as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..core.errors import InputError
from ..engine.ports import Port
from ..packaging.archives import replacing
from ..systems.plan import Plan
from ..systems.results import Rows
from .panels import panels

MAX_ROWS = 8000
MAX_PANELS = 12


def check_format(path: Path) -> None:
    formats = Figure().canvas.get_supported_filetypes()
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{path}: end the picture's name in .png, .svg or .pdf")


def write_plot(path: Path, plan: Plan, rows: Rows) -> None:
    groups = panels(plan, rows)
    shown = groups[:MAX_PANELS]
    figure = Figure(figsize=(9, 0.8 + 1.9 * max(1, len(shown))), layout="constrained")
    all_axes = figure.subplots(max(1, len(shown)), sharex=True, squeeze=False)[:, 0]
    for axes, columns in zip(all_axes, shown):
        for column in columns:
            port = plan.columns[column - 1]
            is_held = _is_held(plan, port) or _jumps(rows[:, column])
            label = " " + str(port).replace(
                "$", r"\$"
            )  # Matplotlib hides labels that start with _, and reads $ as math
            axes.plot(rows[:, 0], rows[:, column], drawstyle="steps-post" if is_held else "default", label=label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.grid(alpha=0.3)
    all_axes[-1].set_xlabel("time")
    if len(groups) > len(shown):
        figure.suptitle(f"The first {len(shown)} of {len(groups)} panels. Choose variables with --record.")
    with replacing(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=110)


def _is_held(plan: Plan, port: Port) -> bool:
    """Whether a result keeps its value from one row to the next, as far as the declarations tell."""
    if port in plan.fed:
        return not plan.system.interpolate
    variable = plan.variable(plan.sources.get(port, port))
    return variable.type != "Real" or bool(variable.coupling.stepwise)


def _jumps(values: Rows) -> bool:
    """Whether a series mostly stands still, and so reads better as steps."""
    return bool(np.count_nonzero(np.diff(values)) < len(values) / 4)
