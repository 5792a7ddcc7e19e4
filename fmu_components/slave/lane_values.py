"""Sharing out the values that a block is given among its lanes."""

from collections.abc import Collection, Mapping
from typing import Any

from ..core.arrays import in_lane, split_lane
from ..core.errors import InputError, unknown
from ..core.variables import Role, Value, Variable

MAX_WIDTH = 50_000

WIDTH = Variable(
    "setting",
    1,
    "Above 1, the number of independent lanes, as in u[1], u[2] and so on.",
    "width",
    min=1,
    max=MAX_WIDTH,
    attribute="width",
    role=Role.WIDTH,
)


def is_list(value: Any) -> bool:
    """Whether a value is a list, a tuple or an array."""
    return not isinstance(value, str | bytes | Mapping) and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _is_bracketed(value: Any) -> bool:
    return isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("[]", "{}")


def first_lane(values: Mapping[str, Any]) -> dict[str, Any]:
    """Enough of the values to make a lone block that has the variables of a lane."""
    return {
        name: next(iter(value)) if is_list(value) else value
        for name, value in values.items()
        if not _is_bracketed(value) and (not is_list(value) or len(value))
    }


class LaneValues:
    """A name with no lane takes one value for all lanes, or a list. `name[2]` then sets that of one lane.

    `variables` are those of the lone block, and the values for `others` are left to the caller.
    """

    def __init__(
        self, block: str, variables: Mapping[str, Variable], values: Mapping[str, Any], others: Collection[str] = ()
    ) -> None:
        self.block, self.width = block, int(WIDTH.accept(values[WIDTH.name]))
        self._settable = {name: variable for name, variable in variables.items() if variable.is_settable}
        self.common: dict[str, Value] = {}
        self.own: dict[str, list[Value]] = {}
        """The values that are given lane by lane."""
        names = [name for name in values if name != WIDTH.name and (name in variables or name not in others)]
        for name in sorted(names, key=lambda name: name not in self._settable):
            (self._take_whole if name in self._settable else self._take_element)(name, values[name])

    def _take_whole(self, name: str, value: Any) -> None:
        variable = self._settable[name]
        if _is_bracketed(value) and variable.type != "String":
            value = value.strip()[1:-1].replace(",", " ").split()
        if not is_list(value):
            self.common[name] = variable.accept(value)
        elif len(value) != self.width:
            raise InputError(f"{name} is given {len(value)} values, but the width is {self.width}. Give one, or all")
        else:
            self.own[name] = [self._accept(variable, lane, each) for lane, each in enumerate(value, 1)]

    def _take_element(self, element: str, value: Any) -> None:
        name, lane = split_lane(element)
        if name not in self._settable:
            raise unknown(f"parameter of {self.block}", name, self._settable)
        if not (lane.isdecimal() and len(lane) < 10 and 1 <= int(lane) <= self.width):
            raise InputError(f"{element} names no lane. Use a number from 1 to the width, {self.width}")
        variable = self._settable[name]
        if name not in self.own:
            self.own[name] = [self.common.pop(name, variable.start)] * self.width
        self.own[name][int(lane) - 1] = self._accept(variable, int(lane), value)

    def _accept(self, variable: Variable, lane: int, value: Any) -> Value:
        if variable.causality == "setting":
            raise InputError(f"{variable.name} decides which variables there are, so give all lanes one value")
        try:
            return variable.accept(value)
        except InputError:  # once more, under the element's name
            return variable._replace(name=in_lane(variable.name, lane)).accept(value)

    def of_lane(self, index: int) -> dict[str, Value]:
        """Those of one lane, counted from 0."""
        return {**self.common, **{name: values[index] for name, values in self.own.items()}}

    def as_given(self) -> dict[str, Any]:
        """Plain data from which the same lanes can be made again."""
        return {WIDTH.name: self.width, **self.common, **self.own}
