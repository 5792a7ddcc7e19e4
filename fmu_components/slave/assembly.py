"""A block as it is put together from its declarations."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import pythonfmu
from pythonfmu import Fmi2Causality, Fmi2Variability

from ..core.clock import Clock
from ..core.errors import InputError
from ..core.variables import Value, Variable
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
                self._declare(block, declaration, attribute, values)
                continue
            part = declaration.kind(*(made.get(id(argument), argument) for argument in declaration.arguments))
            part.block, part.assembly, part.clock = block, self, self.clock
            self.parts[attribute] = made[id(declaration)] = part
            setattr(block, attribute, part)
            for name, variable in {**part.declared, **declaration.replaced}.items():
                self._declare(part, variable, name, values)
        for method, holder in product(("early_variables", "extra_variables"), (*self.parts.values(), block)):
            for variable in list(getattr(holder, method)(values)):
                self._declare(holder, variable, variable.attribute or variable.name, values)

    def _declare(self, holder: object, variable: Any, attribute: str, values: Mapping[str, Any]) -> None:
        variable = variable._replace(name=variable.name or attribute, attribute=attribute)
        owners = [base for base in type(holder).__mro__ if attribute in vars(base)]
        is_inherited = any(attribute not in vars(base).get("_own_declarations", ()) for base in owners)
        if is_inherited or attribute in vars(holder) or variable.name in self.held:
            raise InputError(f"the name {variable.name!r} is taken in {type(self.block).__name__}. Use another")
        if variable.name in values and variable.is_settable:
            variable = variable._replace(start=variable.accept(values[variable.name]))
        self.held[variable.name] = held = Held(variable, holder)
        if not variable.getter:
            setattr(holder, attribute, variable.start)
        if variable.causality != "setting":
            scalar = _scalar(variable, partial(self.read, held), partial(self.write, held))
            self.block.register_variable(scalar, nested=False)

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

    def call_on_all(self, method: str) -> None:
        """Call a method on each part, and then on the block."""
        for holder in (*self.parts.values(), self.block):
            getattr(type(holder), method)(holder)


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
