"""What a master knows of a component before it runs."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from .arrays import across_lanes, in_lane, split_lane
from .errors import InputError, unknown
from .units import Unit
from .variables import Role, Variable

NEXT_EVENT = "(next event)"
"""Stands for the time that an FMU tells in Event Mode, as if that were a variable."""

_CONVENTIONS = {
    ("seed", "parameter", "Integer"): Role.SEED,
    **{
        (name, causality, "Real"): Role.EVENT_TIME
        for name in ("timeOfNextEvent", "nextEventTime")
        for causality in ("output", "local")
    },
}
"""Other tools' FMUs cannot carry our declarations, so these names declare a role by themselves."""
_CONVENTIONAL_NAMES = {name for name, _, _ in _CONVENTIONS}


def role_of(variable: Variable) -> str:
    """The role that a variable declares, or that its name does."""
    if variable.role or variable.name not in _CONVENTIONAL_NAMES:
        return variable.role
    return _CONVENTIONS.get((variable.name, variable.causality, variable.type), "")


class Experiment(NamedTuple):
    """The run that a component suggests."""

    start_time: float | None = None
    stop_time: float | None = None
    step_size: float | None = None


class Model:
    """The variables of a component, and what it can do."""

    def __init__(
        self,
        name: str,
        variables: Iterable[Variable],
        *,
        is_block: bool,
        experiment: Experiment,
        longest_step: float | None,
        can_roll_back: bool,
        can_vary_step: bool = True,
        unsupported: Mapping[str, str] | None = None,
        units: Mapping[str, Unit] | None = None,
        tolerance: float | None = None,
        internal_step: float | None = None,
        arrays: Mapping[str, list[str]] | None = None,
        aliases: Mapping[str, str] | None = None,
        known_late: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.variables = {variable.name: variable for variable in variables}
        self.is_block = is_block
        """Whether it keeps the rules for every block."""
        self.experiment = experiment
        self.longest_step = longest_step
        """The step that its author chose for it."""
        self.can_roll_back, self.can_vary_step = can_roll_back, can_vary_step
        self.unsupported = unsupported or {}
        """Why each of its other variables cannot be used."""
        self.units = units or {}
        """Those that it defines, by name."""
        self.tolerance = tolerance
        """The one that it suggests for its own solver."""
        self.internal_step = internal_step
        """If it has one, it gets only multiples of this step."""
        self._declared_arrays, self.aliases = arrays or {}, aliases or {}
        """The variable that each other name stands for."""
        self.known_late = frozenset(known_late)
        """The variables that may not be read during initialization."""
        self.outputs = [name for name, variable in self.variables.items() if variable.causality == "output"]
        self.roles: dict[str, str] = {}
        """The name of the variable for each `Role`."""
        for variable in sorted(filter(role_of, self.variables.values()), key=lambda variable: not variable.role):
            self.roles.setdefault(role_of(variable), variable.name)

    @cached_property
    def arrays(self) -> Mapping[str, list[str]]:
        """The elements of each array. A block's are known by their names, and `weights[1]` is that of every lane."""
        found = across_lanes(self.variables) if self.is_block else {}
        return {**{name: each for name, each in found.items() if name not in self.variables}, **self._declared_arrays}

    @cached_property
    def width(self) -> int:
        """The number of its lanes. An FMU has no setting, but it has lanes if all its inputs are arrays of one size."""
        if Role.WIDTH in self.roles:
            return int(self.variables[self.roles[Role.WIDTH]].start)
        names = (split_lane(name)[0] for name, variable in self.variables.items() if variable.causality == "input")
        sizes = {len(self.arrays.get(name, ())) or 1 for name in set(names)}
        return sizes.pop() if len(sizes) == 1 else 1

    def lane_of(self, name: str) -> tuple[str, str]:
        """A variable's name in a lone block, and the number of its lane if it has one."""
        return split_lane(name) if self.width > 1 else (name, "")

    def beside(self, name: str, lone: str) -> str:
        """The name of what a lone block calls `lone`, in the lane of another variable."""
        return lone if lone in self.variables or not (lane := self.lane_of(name)[1]) else in_lane(lone, lane)

    def variable(self, name: str) -> Variable:
        """The variable of that name, or else an error that says why there is none."""
        if name in self.unsupported:
            raise InputError(f"{name} {self.unsupported[name]}")
        if name in self.aliases:
            return self.variable(self.aliases[name])
        if name in self.variables:
            return self.variables[name]
        if name in self.arrays:
            raise InputError(
                f"{name} is an array. Name an element, such as {next(iter(self.arrays[name]), name + '[1]')}"
            )
        if elements := self.arrays.get(split_lane(name)[0]):
            raise InputError(f"there is no {name}. The elements go from {elements[0]} to {elements[-1]}")
        later_elements = {element for elements in self.arrays.values() for element in elements[1:]}
        raise unknown("variable", name, (known for known in self.variables if known not in later_elements))
