"""Which signals share an axis."""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ..core.clock import NEVER
from ..core.errors import InputError, unknown
from ..core.variables import Role
from ..systems.plan import Plan
from .envelope import Envelope
from .signals import Kind, Signal, signals_of, stem

COLOURS = ("#1f6fb2", "#d9620b", "#24874a", "#c22f3d", "#7d54b5", "#8a5a3c", "#c2459b", "#0f8d99", "#7c7f12", "#59636e")
MAX_OVERLAID = 40
_MOST_BY_DEFAULT = 8
_LIKE_SIZE = 6
"""By default signals share an axis only if their typical sizes are within this factor, so that none looks flat."""


class Panel(NamedTuple):
    """`signals` are numbers of columns, from 0 after the time."""

    title: str
    signals: list[int]


class Panels:
    """Make it before the run, so that a wrong name in the `overlays` costs no time."""

    def __init__(self, plan: Plan, overlays: Sequence[Sequence[str]] = ()) -> None:
        self.signals = signals_of(plan)
        self.is_chosen = plan.system.record is not None
        self.packed = {name for name, model in plan.models.items() if Role.PACKED in model.roles}
        self.overlays = [self._overlay(patterns) for patterns in overlays]

    def _overlay(self, patterns: Sequence[str]) -> Panel:
        columns = list(dict.fromkeys(column for pattern in patterns for column in self._matching(pattern)))
        if len(columns) > MAX_OVERLAID:
            raise InputError(f"--overlay {' '.join(patterns)} names {len(columns)} results. Use at most {MAX_OVERLAID}")
        return Panel("", columns)

    def _matching(self, pattern: str) -> list[int]:
        """As in `record`, `*` and `?` are wildcards, and an array's name stands for its elements."""
        expression = re.escape(re.sub(r"\*+", "*", pattern)).replace(r"\*", ".*").replace(r"\?", ".")
        names = [signal.name for signal in self.signals]
        matches = re.compile(expression).fullmatch
        if found := [column for column, name in enumerate(names) if matches(name) or matches(stem(name))]:
            return found
        raise InputError(f"--overlay: {unknown('result', pattern, names)} Only what is recorded can be drawn")

    def arranged(self, envelope: Envelope) -> list[Panel]:
        """The overlays, and then the rest by kind and unit. Idle and minor outputs are left out, unless chosen."""
        taken = {column for panel in self.overlays for column in panel.signals}
        sizes: dict[int, float] = {}
        families: dict[tuple[Kind, str], list[int]] = {}
        for column, signal in enumerate(self.signals):
            if column not in taken and (self.is_chosen or not self._is_minor(signal)):
                sizes[column] = _typical_size(envelope.points(column).values)
                if self.is_chosen or sizes[column] or signal.kind is Kind.OTHER:
                    families.setdefault(_family(signal), []).append(column)
        # Each family gets one panel before any gets its second.
        ranked = [
            ((turn, list(Kind).index(kind)), Panel(kind.value, columns))
            for (kind, _), members in families.items()
            for turn, columns in enumerate(self._groups(kind, members, sizes))
        ]
        return [*self.overlays, *(panel for _, panel in sorted(ranked, key=lambda pair: pair[0]))]

    def _groups(self, kind: Kind, columns: list[int], sizes: dict[int, float]) -> Iterator[list[int]]:
        """Divide a family by size and by unit, and then into parts that can be told apart."""
        for alike in [columns] if kind in (Kind.COUNT, Kind.TOTAL) else _by_size(columns, sizes):
            by_unit: dict[str, list[int]] = {}
            for column in alike:
                by_unit.setdefault(self.signals[column].unit, []).append(column)
            # Those with no unit may well have the only one that there is.
            for group in by_unit.values() if len(by_unit.keys() - {""}) > 1 else [alike]:
                yield from (part.tolist() for part in np.array_split(group, ceil(len(group) / _MOST_BY_DEFAULT)))

    def _is_minor(self, signal: Signal) -> bool:
        """The author of a packed system has chosen its ports."""
        is_detail = signal.kind is Kind.STATISTIC or stem(signal.port.variable) in ("meanOutflow", "queueSize")
        return signal.kind is Kind.INTERNAL or (is_detail and signal.port.component not in self.packed)


def _family(signal: Signal) -> tuple[Kind, str]:
    """Where the kind says little, only those with the same unit or name are comparable."""
    is_vague = signal.kind in (Kind.OTHER, Kind.STATISTIC, Kind.INTERNAL)
    return signal.kind, (signal.unit or stem(signal.port.variable)) if is_vague else ""


def _typical_size(values: np.ndarray) -> float:
    sizes = np.abs(values)
    sizes = sizes[(sizes > 0) & (sizes < NEVER)]
    return float(sizes.mean()) if len(sizes) else 0.0


def _by_size(columns: list[int], sizes: dict[int, float]) -> list[list[int]]:
    """Those that are always 0 go with the smallest."""
    groups: list[list[int]] = [[]]
    smallest = 0.0
    for column in sorted(columns, key=sizes.__getitem__):
        if 0 < _LIKE_SIZE * smallest < sizes[column]:
            groups.append([])
            smallest = 0.0
        groups[-1].append(column)
        smallest = smallest or sizes[column]
    return sorted(map(sorted, groups))
