"""A block, or any other PythonFMU slave, as a component in this process."""

from collections.abc import Callable, Mapping
from functools import cached_property
from math import isfinite
from sys import float_info
from typing import Any

from pythonfmu import Fmi2Slave

from ..core.arrays import split_lane
from ..core.clock import Clock
from ..core.component import Slot, Step
from ..core.errors import InputError, StepDeclined, StopRequested, unknown
from ..core.model import Experiment, Model
from ..core.stateful import class_path
from ..core.variables import FOR_MASTERS, ZEROS, Role, Value, Variable
from .assembly import Assembly, Held
from .block import Block
from .law import Law, has_law
from .life_cycle import FAILED, INITIALIZING, INSTANTIATED, RUNNING, TERMINATED, require
from .registered import accessor, as_variable, overrides
from .state import State, StateKeeper, refusing_damage

COMMUNICATION_STEP = Variable(
    "parameter",
    0.0,
    "Model Exchange only: above 0, the block is sampled with this period.",
    "communicationStep",
    unit="s",
    min=0,
    attribute="communication_step",
)

_BLOCK_EXPERIMENT = Experiment(0.0, 10.0, 0.1)


class SlaveComponent:
    """Adds checks, a life cycle and a whole state to a slave, which it drives by PythonFMU's own methods.

    `values` are start values and settings. The slave's messages are appended to `messages`.
    """

    def __init__(
        self,
        slave_class: type[Fmi2Slave],
        values: Mapping[str, Any] | None = None,
        *,
        name: str = "",
        resources: str = "",
        place: int = 0,
        messages: list[Any] | None = None,
    ) -> None:
        options = {"instance_name": name or slave_class.__name__, "resources": resources}
        self.slave, values, in_lanes = _made(slave_class, values or {}, place, options)
        slave = self.slave
        self.assembly: Assembly | None = slave._assembly if isinstance(slave, Block) else None
        self.mode = INSTANTIATED
        self.clock = Clock()
        self._is_driven_directly = bool(self.assembly) and not overrides(slave, "do_step", Block)
        if self.assembly and self._is_driven_directly:
            self.clock = self.assembly.clock
        if messages is not None:
            for message in slave.log_queue:
                messages.append(message)
            slave.log_queue = messages
        self._read_variables(values)
        self.values = {**in_lanes, **{name: self.model.variables[name].start for name in values}}
        """Those that it was given, checked, as plain data from which it can be made again."""
        self.keeper = StateKeeper(slave, self.assembly, self._held, self.clock)

    def _read_variables(self, values: Mapping[str, Any]) -> None:
        slave = self.slave
        self._held = dict(self.assembly.held) if self.assembly else {}
        self._references = {scalar.name: reference for reference, scalar in slave.vars.items()}
        if len(self._references) < len(slave.vars):
            names = [scalar.name for scalar in slave.vars.values()]
            raise InputError(f"the name {max(names, key=names.count)!r} is registered twice. Use another")
        self.variables = [
            self._held[scalar.name].variable if scalar.name in self._held else as_variable(slave, scalar)
            for scalar in slave.vars.values()
        ] or [variable for variable, _ in self._held.values() if variable.causality != "setting"]
        """The FMI variables, by value reference. Those of lanes are not registered with PythonFMU, which is slow."""
        self.communication_step = 0.0
        if COMMUNICATION_STEP.name not in self._references and COMMUNICATION_STEP.name not in self._held:
            self._held[COMMUNICATION_STEP.name] = Held(COMMUNICATION_STEP, self)
            self.variables.append(COMMUNICATION_STEP)
        self._detours = {
            (verb, kind) for verb in ("get", "set") for kind in ZEROS if overrides(slave, f"{verb}_{kind.lower()}")
        }
        settings = [held.variable for held in self._held.values() if held.variable.causality == "setting"]
        if values:
            self._take(values, {v.name: v for v in (*self.variables, *settings) if v.is_settable})
        chosen = getattr(type(slave), "default_experiment", None) or slave.default_experiment
        experiment = Experiment(chosen.start_time, chosen.stop_time, chosen.step_size) if chosen else Experiment()
        self.model = Model(
            type(slave).__name__,
            [*self.variables, *settings],
            is_block=bool(self.assembly),
            experiment=_BLOCK_EXPERIMENT if self.assembly and not chosen else experiment,
            longest_step=experiment.step_size,
            can_roll_back=True,
        )

    def _take(self, values: Mapping[str, Any], settable: Mapping[str, Variable]) -> None:
        for name in (name for name in values if name not in settable):
            if self.assembly and split_lane(name)[0] in settable:
                raise InputError(f"{name} is for a lane. Give the block a width")
            raise unknown(f"parameter of {type(self.slave).__name__}", name, settable)
        for index, variable in enumerate(self.variables):
            if variable.name in values:
                self.variables[index] = variable._replace(start=(start := variable.accept(values[variable.name])))
                self._write(variable, start)

    def documented(self) -> list[Variable]:
        """The variables for a reader: one for each array of lanes, and the width if it could have one."""
        from .widths import documented

        return documented(self.slave, self.model)

    def needed_at_start(self, name: str) -> list[str]:
        """The variables that a block's declared output may depend on during initialization."""
        assert self.assembly
        return [
            *self.assembly.needed_at_start(name),
            *self.model.variables[name].feedthrough,
            *(v.name for v in self._undeclared if v.causality in ("parameter", "input")),
        ]

    @cached_property
    def _undeclared(self) -> list[Variable]:
        return [v for v in self.variables if not (self.assembly and v.name in self.assembly.held)]

    # Values.

    def get(self, name: str) -> Value:
        variable = self.model.variable(name)
        if self._is_plain(variable, "get"):
            held = self._held[name]
            value = self.assembly.read(held) if self.assembly else held.read()
        else:
            if self.assembly and not variable.is_settable:
                self.assembly.ensure_started()
            value = accessor(self.slave, "get", variable.type)([self._references[name]])[0]
        if variable.type != "Real":
            return variable.accept(value, check=False) if variable.type == "Integer" else type(variable.start)(value)
        if not isfinite(value) and name in self._held:
            raise InputError(f"{name} = {value}: the result has overflowed. Use smaller inputs")
        return float(value)

    def set(self, name: str, value: Value) -> None:
        variable = self.model.variable(name)
        self.set_all([(variable, variable.accept(value))])

    def set_all(self, changes: list[tuple[Variable, Value]]) -> None:
        """Set variables to values that they have accepted. The values are checked together afterwards."""
        require("setting a value", self.mode)
        for variable, value in changes:
            if not variable.is_settable and not self._has_setter(variable):
                raise InputError(f"{variable.name} = {value!r}: it is an output. Set only inputs and parameters")
            is_fixed = variable.causality == "parameter" and not variable.tunable
            if is_fixed and self.mode == RUNNING and value != self.get(variable.name):
                raise InputError(f"{variable.name} = {value!r}: too late. Set it before initialization ends")
            self._write(variable, value)
        if self.assembly and self.mode == RUNNING and any(variable.tunable for variable, _ in changes):
            self.assembly.check_tuning()

    def _write(self, variable: Variable, value: Value) -> None:
        if not self._is_plain(variable, "set"):
            accessor(self.slave, "set", variable.type)([self._references[variable.name]], [value])
            if self.assembly and self.mode != RUNNING and variable.name not in self._held:
                self.assembly.is_started = False
        elif self.assembly:
            self.assembly.write(self._held[variable.name], value)
        else:
            self.communication_step = float(value)

    def _has_setter(self, variable: Variable) -> bool:
        """PythonFMU lets a host set whatever has a setter."""
        return variable.name not in self._held and bool(self.slave.vars[self._references[variable.name]].setter)

    def _is_plain(self, variable: Variable, verb: str) -> bool:
        """Whether a variable is an attribute that no method of the slave has to see."""
        is_detoured = (verb, variable.type) in self._detours and variable.name in self._references
        return variable.name in self._held and not is_detoured

    def slot(self, name: str, *, writing: bool = False) -> Slot:
        variable = self.model.variable(name)
        direct = self.direct_slot(variable, writing=writing)
        # What a plugin gives for an output is converted when it is read, unless it is a Real.
        is_ours = direct and class_path(type(self._held[name].holder)).startswith("fmu_components.")
        if direct and (writing or variable.type == "Real" or (is_ours and variable.getter)):
            return direct
        return Slot(_Checked(self, name), "value", *bounds(variable))

    def direct_slot(self, variable: Variable, *, writing: bool) -> Slot | None:
        """The attribute that holds a variable, if using it leaves out no check but that of the bounds."""
        name = variable.name
        is_told = variable.role == Role.LOOK_AHEAD or name.startswith(FOR_MASTERS)
        needs_checks = variable.choices or not (variable.causality == "input" or is_told)
        if not self._is_plain(variable, "set" if writing else "get") or (writing and needs_checks):
            return None
        held = self._held[name]
        if variable.getter and not hasattr(type(held.holder), variable.attribute):  # from `extra_variables`
            return Slot(_Computed(variable.getter, held.holder), "value", *bounds(variable))
        return Slot(held.holder, variable.attribute, *bounds(variable))

    # The life cycle.

    def set_up(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        require("setting up the experiment", self.mode)
        if not isfinite(start_time):
            raise InputError(f"startTime = {start_time}: use a finite number")
        self.clock.rewind(start_time)
        if self.assembly:
            self.assembly.rewind(start_time)
        self.slave.setup_experiment(start_time, stop_time, tolerance)

    def enter_initialization(self) -> None:
        require("entering initialization", self.mode)
        self.mode = INITIALIZING
        self.slave.enter_initialization_mode()

    def exit_initialization(self) -> None:
        require("leaving initialization", self.mode)
        if self.assembly:
            self.assembly.finish_initialization()
        self.slave.exit_initialization_mode()
        self.mode = RUNNING

    def stepper(self, clock: Clock) -> Step:
        step = type(self.slave).step.__get__(self.slave) if self._is_driven_directly else self._do_step
        # An output with no delay is read before the step, when a shared clock would already show the step's end.
        looks_at_clock = any(v.feedthrough or (v.coupling.next and not v.coupling.delay) for v in self.variables)
        if self.assembly and self._is_driven_directly and not looks_at_clock:
            self.assembly.use_clock(clock)
            self.clock = self.keeper.clock = clock
        if clock is self.clock:
            return step
        return lambda dt: step(self.clock.advance(clock.began, clock.size))

    def pacer(self, clock: Clock, own_step: float | None) -> None:
        """A slave takes every step as it is given."""

    def _do_step(self, dt: float) -> None:
        clock = self.clock
        if not (answer := self.slave.do_step(clock.began, clock.size)):
            clock.time = clock.began
            raise (StepDeclined if answer is None else StopRequested)(
                "its do_step did not return True, which ends the run"
            )

    def terminate(self) -> None:
        if self.mode != FAILED:
            self.mode = TERMINATED
            self.slave.terminate()

    def sampling_step(self) -> float:
        """The step for a host that takes none itself."""
        own = self.slave.sampling_step() if self.assembly else self.model.longest_step
        return self.communication_step or own or Block.sampling_step(self.slave)

    def continuous_law(self) -> Law | None:
        """How it behaves under a solver, from its start, if it can say."""
        if not (self.assembly and has_law(type(self.slave))):
            return None
        self.assembly.ensure_started()
        law: Law = self.slave.continuous_law()
        return law

    # Saved states.

    def save(self) -> State:
        require("saving the state", self.mode)
        return {**self.keeper.save(), "mode": self.mode}

    def restore(self, state: State) -> None:
        with refusing_damage():
            mode = state["mode"]
        self.keeper.restore(state)
        self.mode = mode

    def release(self, state: State) -> None:
        pass


def _made(
    kind: type[Fmi2Slave], values: Mapping[str, Any], place: int, options: dict[str, Any]
) -> tuple[Any, Mapping[str, Any], Mapping[str, Any]]:
    """A slave, the values that are its own variables', and those that have gone into its lanes."""
    if not issubclass(kind, Block):
        return kind(visible=False, **options), values, {}
    if "width" not in values:
        return kind(values=values, place=place, **options), values, {}
    from .widths import with_width  # here, so that a lone block starts without

    return with_width(kind, values, {"place": place, **options}, [COMMUNICATION_STEP.name])


class _Computed:
    """A getter as an attribute."""

    def __init__(self, getter: Callable[[Any], Value], holder: object) -> None:
        self.getter, self.holder = getter, holder

    @property
    def value(self) -> Value:
        return self.getter(self.holder)


class _Checked:
    """A variable as an attribute that is read and written with all checks."""

    def __init__(self, component: SlaveComponent, name: str) -> None:
        self.component, self.name = component, name

    @property
    def value(self) -> Value:
        return self.component.get(self.name)

    @value.setter
    def value(self, value: Value) -> None:
        self.component.set(self.name, value)


def bounds(variable: Variable) -> tuple[Any, Any]:
    """The lowest and the highest value for a variable's `Slot`."""
    if variable.type == "String":
        return "", chr(0x10FFFF)
    return max(variable.min, -float_info.max), min(variable.max, float_info.max)
