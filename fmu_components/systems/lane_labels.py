"""Lanes that go by the labels in a table's column. Inside a run they go by their numbers."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..core.arrays import in_lane, split_lane
from ..core.errors import unknown
from ..core.model import Model
from ..core.variables import Role
from ..engine.ports import Port, qualified


class LaneLabels:
    """Translates between `ship.outflow[Bolt]` and `ship.outflow[2]`. With no labels it changes nothing."""

    def __init__(self, labels: Sequence[str] = ()) -> None:
        self.labels = labels
        self._numbers = {label: number for number, label in enumerate(labels, 1)}
        self._arrays: dict[str, Collection[str]] = {}
        """For each component that has these lanes, the lone names of its variables that each lane has."""

    def note(self, component: str, model: Model) -> None:
        """Take in a component that may have a lane for each label."""
        if model.width == len(self.labels) == 1:  # such a block has no arrays
            self._arrays[component] = model.variables.keys() - {model.roles.get(Role.EVENT_TIME)}
        elif model.width == len(self.labels):
            self._arrays[component] = {name for name, each in model.arrays.items() if len(each) == model.width}

    def has_lanes(self, port: Port) -> bool:
        """Whether a name stands for one variable in each lane."""
        return port.variable in self._arrays.get(port.component, ())

    def numbered(self, port: Port) -> Port:
        """The variable that a user's name for it means."""
        if not (found := self._find(port.variable, self._arrays.get(port.component, ()))):
            return port
        return Port(port.component, in_lane(*found) if len(self.labels) > 1 else found[0])

    def numbered_keys(self, parameters: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
        """The same for the values of a block with these lone names. TOML makes `{ Bolt = 6 }` a name with a dot."""
        numbered = {}
        for key, value in parameters.items():
            name, _, label = key.partition(".")
            found = self._find(f"{name}[{label}]" if label and name in names and key not in names else key, names)
            numbered[in_lane(*found) if found else key] = value
        return numbered

    def _find(self, name: str, arrays: Collection[str]) -> tuple[str, int] | None:
        """The lone name and the lane. A label may have commas and brackets of its own."""
        base, _, index = name.removesuffix("]").partition("[")
        label, _, rest = index.rpartition(",")
        lone, label = (f"{base}[{rest.strip()}]", label) if f"{base}[{rest.strip()}]" in arrays else (base, index)
        if name in arrays or not name.endswith("]") or lone not in arrays:
            return None
        if label.strip() not in self._numbers:
            raise unknown("lane", label.strip(), self.labels)
        return lone, self._numbers[label.strip()]

    def shown(self, port: Port) -> str:
        """The name that users know a variable by."""
        lone, lane = split_lane(port.variable) if len(self.labels) > 1 else (port.variable, "1")
        if not (lane and self.has_lanes(Port(port.component, lone))):
            return str(port)
        return qualified(port.component, in_lane(lone, self.labels[int(lane) - 1]))
