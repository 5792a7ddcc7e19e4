"""Numbers and times as the report spells them."""

from math import floor, isfinite, log10

from ..core.clock import NEVER
from ..systems.plan import Plan


def number(value: float, digits: int = 4) -> str:
    """With this many significant digits, but with all that stand before the point."""
    if not isfinite(value) or abs(value) >= 1e15 or 0 < abs(value) < 1e-5:
        return "never" if value == NEVER else f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - floor(log10(abs(value)))) if value else 0
    text = f"{value + 0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def duration(plan: Plan, span: float, digits: int = 4) -> str:
    return f"{number(span, digits)} {plan.system.time_unit or ''}".rstrip()


def moment(plan: Plan, time: float) -> str:
    """A date, or a time with enough digits to place it within the run, however late that starts."""
    if plan.calendar:
        return plan.calendar.texts([time])[0]
    span = plan.stop_time - plan.start_time
    return duration(plan, time, min(15, 6 + max(0, floor(log10(abs(time) / span or 1)))))


def label(plan: Plan, component: str) -> str:
    """A lone block or FMU has no name of its own."""
    return component or plan.models[component].name
