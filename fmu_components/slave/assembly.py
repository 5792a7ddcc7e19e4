"""A block as it is put together from its declarations."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import pythonfmu
from pythonfmu import Fmi2Causality, Fmi2Variability

from ..core.clock import Clock
from ..core.errors import InputError
from ..core.variables import Value, Variable
from .law import is_altered
from .part import Part


class Held(NamedTuple):
    """A declared variable, and the block or part that has it as an attribute."""

    variable: Variable
    holder: Any

    def read(self) -> Any:
        """Its value, unchecked."""
        variable = self.variable
        return variable.getter(self.holder) if variable.getter else getattr(self.holder, variable.attribute)


class Assembly:
    """Makes a block's parts, registers its variables with PythonFMU, and starts it when its outputs are needed.

    All of this is kept apart from the block, whose own attributes may have any names.
    """

    def __init__(self, block: Any, place: int) -> None:
        self.block, self.place = block, place
        self.clock = Clock()
        self.parts: dict[str, Part] = {}
        self.held: dict[str, Held] = {}
        self.warned: set[str] = set()  # not in the state, or each rollback would repeat a warning
        self.is_started = self.is_running = False
        self.twin_number: Callable[[int], int] = lambda seed: 0
        """For a seed, what tells this block from the others of its kind that have it too."""

    def declare_all(self, values: Mapping[str, Any]) -> None:
        """Give the block its parts and variables, with `values` as their start values and settings."""
        block, made = self.block, dict[int, Part]()
        for attribute, declaration in type(block).declared.items():
            if isinstance(declaration, Variable):
                self._declare(block, declaration, values)
                continue
            part = declaration.kind(*(made.get(id(argument), argument) for argument in declaration.arguments))
            part.block, part.assembly, part.clock = block, self, self.clock
            self.parts[attribute] = made[id(declaration)] = part
            setattr(block, attribute, part)
            for variable in {**part.declared, **declaration.replaced}.values():
                self._declare(part, variable, values)
        for method, holder in product(("early_variables", "extra_variables"), (*self.parts.values(), block)):
            for variable in list(getattr(holder, method)(values)):
                self._declare(holder, variable.held_as(variable.attribute or variable.name), values)

    def _declare(self, holder: Any, variable: Any, values: Mapping[str, Any]) -> None:
        name, attribute = variable.name, variable.attribute
        if attribute in _inherited(holder.__class__) or attribute in vars(holder) or name in self.held:
            raise InputError(f"the name {name!r} is taken in {type(self.block).__name__}. Use another")
        if name in values and variable.is_settable:
            variable = variable._replace(start=variable.accept(values[name]))
        if (variable.coupling.input or variable.coupling.slope) and is_altered(type(self.block)):
            variable = variable._replace(coupling=variable.coupling._replace(input="", slope="", start=""))
        self.held[name] = Held(variable, holder)
        if not variable.getter:
            setattr(holder, attribute, variable.start)

    def register_all(self) -> None:
        """Make the variables known to PythonFMU."""
        for held in self.held.values():
            if held.variable.causality != "setting":
                scalar = _scalar(held.variable, partial(self.read, held), partial(self.write, held))
                self.block.register_variable(scalar, nested=False)

    def members(self) -> Iterator[tuple[str, "Assembly"]]:
        """The assemblies that hold the block's state, each with what tells it from the others in a saved one."""
        yield "", self

    @cached_property
    def start_variables(self) -> list[str]:
        """The parameters, and the inputs that `start` reads."""
        read = self.block.start_inputs
        return [
            name
            for name, (variable, _) in self.held.items()
            if variable.causality == "parameter" or (variable.causality == "input" and (read is None or name in read))
        ]

    def needed_at_start(self, name: str) -> list[str]:
        """What an output may depend on during initialization, besides the inputs that it always follows."""
        return self.start_variables

    def use_clock(self, clock: Clock) -> None:
        """Go by a clock that someone else advances."""
        self.clock = clock
        for part in self.parts.values():
            part.clock = clock

    def read(self, held: Held) -> Any:
        """A variable's value. An output is that for the values set so far."""
        if not held.variable.is_settable:
            self.ensure_started()
        return held.read()

    def write(self, held: Held, value: Value) -> None:
        """Set a variable. During initialization, a change makes the block start anew."""
        if not self.is_running and value != held.read():
            self.is_started = False
        setattr(held.holder, held.variable.attribute, value)

    def rewind(self, start_time: float) -> None:
        """Set the start time."""
        self.clock.rewind(start_time)
        self.is_started = False

    def ensure_started(self) -> None:
        """Run `start`, unless it has run on the present values."""
        if not self.is_started:
            type(self.block).start(self.block)
            self.is_started = True

    def finish_initialization(self) -> None:
        """Start for the last time, and check."""
        if not self.is_running:
            self.ensure_started()
            self.call_on_all("check")
            self.is_running = True

    def check_tuning(self) -> None:
        """Call this after tunable parameters have been written."""
        self.call_on_all("check")

    def set_progress(self, is_started: bool, is_running: bool) -> None:
        """Call this after the block and its parts have been restored."""
        self.is_started, self.is_running = is_started, is_running
        if is_started:
            self.call_on_all("restored")

    def call_on_all(self, method: str) -> None:
        """Call a method on each part, and then on the block."""
        for holder in (*self.parts.values(), self.block):
            getattr(type(holder), method)(holder)


@cache
def _inherited(kind: Any) -> frozenset[str]:
    """The attributes that a class has other than by a declaration."""
    return frozenset(
        name for base in kind.__mro__ for name in vars(base) if name not in vars(base).get("_own_declarations", ())
    )


def _scalar(variable: Variable, getter: object, setter: object) -> object:
    if variable.causality == "parameter":
        variability = Fmi2Variability.tunable if variable.tunable else Fmi2Variability.fixed
    else:
        variability = Fmi2Variability.continuous if variable.type == "Real" else Fmi2Variability.discrete
    return getattr(pythonfmu, variable.type)(
        variable.name,
        causality=Fmi2Causality[variable.causality],
        variability=variability,
        description=variable.description,
        getter=getter,
        setter=setter,
    )
