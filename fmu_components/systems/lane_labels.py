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
        """Find out whether a component has a lane for each label. An FMU has if all its inputs do."""
        count, variables = len(self.labels), model.variables
        if count == 1:  # a block with a width of 1 has no arrays
            self._arrays[component] = variables.keys() - {model.roles.get(Role.EVENT_TIME)}
        elif count:
            arrays = {name for name, elements in model.arrays.items() if len(elements) == count}
            inputs = [name for name, variable in variables.items() if variable.causality == "input"]
            has_width = "width" in variables and variables["width"].causality == "setting"
            if (inputs or has_width) and all(name not in arrays and split_lane(name)[0] in arrays for name in inputs):
                self._arrays[component] = arrays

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
