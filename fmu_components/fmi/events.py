"""Co-Simulation for a host of FMI 3 that uses Event Mode or allows an early return, and so can land on each event."""

from collections.abc import Callable, Iterable
from functools import cached_property
from math import inf
from typing import Any

from ..core.clock import NEGLIGIBLE, NEVER, ROUND_OFF
from ..core.component import Slot
from ..core.variables import Role, Value, Variable
from ..slave.component import SlaveComponent
from ..slave.life_cycle import require
from ..slave.state import State
from .cosimulation import CoSimulation
from .seams import Seams

_TINY_STEP = 4
"""A jump that is due at once shows only after a step. That step is this many times as long as the round-off."""


class Progress:
    """What has happened in the last steps. It is part of a saved state."""

    def __init__(self) -> None:
        self.inputs: list[Value] = []
        self.has_news = True
        """The inputs as they were last seen, and whether they have changed since the last step."""
        self.before: dict[str, Value] = {}
        """The outputs that are held back until the host enters Event Mode."""
        self.was_instant = False
        """Whether the last step was only for an event that was due at once."""


class EventStepping(CoSimulation):
    """Ends steps on the component's events, or tells the host of them.

    If the component tells when its outputs next jump, each jump is an event unless `Seams` rules it out. Otherwise the
    events are the component's `timeOfNextEvent`.
    """

    def __init__(self, component: SlaveComponent, *, uses_events: bool, may_return_early: bool) -> None:
        super().__init__(component)
        self.uses_events, self.may_return_early = uses_events, may_return_early
        self.clock, self.step = component.clock, component.stepper(component.clock)
        self.roles, self.progress, self.seams = component.model.roles, Progress(), Seams()
        self.tells_jumps = Role.TIME_TO_JUMP in self.roles
        outputs = (v for v in component.variables if v.causality == "output" and not v.feedthrough and uses_events)
        self.stepwise = {v.name: v for v in outputs if v.type != "Real" or v.coupling.stepwise}
        """The outputs that may be level between events, so that their values just before one are known."""

    def calls(self) -> dict[str, Callable[..., object]]:
        in_event_mode: dict[str, Callable[..., object]] = {
            "enter_event_mode": self.enter_event_mode,
            "new_discrete_states": self.update_discrete_states,
            "enter_step_mode": self.enter_event_mode,  # which also has only to show the values after the event
        }
        return {"step_to_event": self.step_to_event, **(in_event_mode if self.uses_events else {})}

    # Values.

    def get(self, name: str) -> Value:
        before = self.progress.before
        return before[name] if name in before else self.component.get(name)

    def slot(self, variable: Variable, *, writing: bool) -> Slot | None:
        slot = self.component.direct_slot(variable, writing=writing)
        is_held = slot and variable.name in self.stepwise
        return Slot(_HeldBack(self.progress, variable.name, slot), "value", 0.0, 0.0) if slot and is_held else slot

    def _reader(self, variables: Iterable[Variable]) -> Callable[[], list[Any]]:
        component = self.component
        slots = [component.direct_slot(v, writing=False) or component.slot(v.name) for v in variables]
        holders, attributes = [slot.holder for slot in slots], [slot.attribute for slot in slots]
        return lambda: list(map(getattr, holders, attributes))

    @cached_property
    def _read_inputs(self) -> Callable[[], list[Any]]:
        return self._reader(v for v in self.component.variables if v.causality == "input" or v.tunable)

    @cached_property
    def _read_outputs(self) -> Callable[[], list[Any]]:
        outputs = (v for v in self.component.variables if v.causality == "output" and v.type != "String")
        return self._reader(v for v in outputs if v.role != Role.EVENT_TIME)

    @cached_property
    def _read_stepwise(self) -> tuple[Callable[[], list[Any]], Callable[[], list[Any]]]:
        """Two readers: for the values of the stepwise outputs, and for whether each Real of them is level now."""
        variables, declared = self.stepwise.values(), self.component.model.variables
        return self._reader(variables), self._reader(
            declared[v.coupling.stepwise] for v in variables if v.type == "Real"
        )

    @cached_property
    def _read_event(self) -> Callable[[], list[Any]]:
        name = self.roles.get(Role.TIME_TO_JUMP) or self.roles.get(Role.EVENT_TIME)
        return self._reader([self.component.model.variables[name]] if name else [])

    @cached_property
    def _read_delays(self) -> tuple[Callable[[], list[Any]], Callable[[], list[Any]]]:
        """Two readers: for the inputs that may drift, and for the `Changes` of each."""
        declared, inputs = self.component.model.variables, [v for v in self.component.variables if v.coupling.changes]
        return self._reader(inputs), self._reader(declared[v.coupling.changes] for v in inputs)

    def _level_outputs(self) -> dict[str, Value]:
        values, flags = (iter(read()) for read in self._read_stepwise)
        return {v.name: value for v, value in zip(self.stepwise.values(), values) if v.type != "Real" or next(flags)}

    # Steps and events.

    def step_to_event(self, time: float, size: float) -> tuple[bool, bool, float]:
        """Take a step, or the part of it up to an event.

        Returns whether the host has to handle an event, whether the step was cut short, and the time at which it ended.
        """
        require("a step", self.component.mode)
        progress = self.progress
        progress.before, has_moved = {}, self._note_inputs()
        if self.may_return_early and progress.has_news and self._is_event_driven():
            before = self._level_outputs()
            if self._take_in():
                progress.before = before
                return self.uses_events, True, time
        slack = self._slack(size)
        wait = self._wait(slack)
        is_event, is_aligned = wait <= size + slack < inf, abs(wait - size) <= slack
        is_early = is_event and self.may_return_early and not is_aligned
        if self.tells_jumps:
            self.seams.note_inputs(progress.has_news, *(read() for read in self._read_delays))
            is_event = self.seams.is_event(is_jump=is_event, is_early=is_early, has_moved=has_moved)
            is_early &= is_event
            self.seams.has_landed = is_early or is_aligned
        before = self._level_outputs() if self.stepwise and is_event and (is_early or is_aligned) else {}
        has_arrivals = progress.has_news and self._is_event_driven()
        self.step(self.clock.advance(time, wait if is_early else size))
        progress.before, progress.has_news = before, False
        progress.was_instant = is_early and wait <= _TINY_STEP * slack
        return self.uses_events and (is_event or has_arrivals), is_early, self.clock.time

    def enter_event_mode(self) -> None:
        """Stop holding outputs back, so that they show their values after the event."""
        require("an event", self.component.mode)
        self.progress.before = {}

    def update_discrete_states(self) -> tuple[bool, bool, float]:
        """Take in new inputs. Returns whether outputs have changed, whether an event is coming, and its time."""
        self.enter_event_mode()
        self._note_inputs()
        has_changed = self.progress.has_news and self._is_event_driven() and self._take_in()
        wait = inf if self.seams.is_restless else self._wait(self._slack(self.clock.size or 1.0))
        return has_changed, wait < inf, self.clock.time + min(wait, NEVER)

    def _note_inputs(self) -> bool:
        """Look at the inputs, and return whether they have changed since the last look."""
        progress, inputs = self.progress, self._read_inputs()
        has_changed, progress.inputs = inputs != progress.inputs, inputs
        progress.has_news |= has_changed
        return has_changed

    def _is_event_driven(self) -> bool:
        """Whether the component takes steps of length 0. Any that holds entities does, and its warm-up shows it."""
        component = self.component
        return bool(component.assembly) and (Role.WARM_UP in self.roles or component.slave.sampling_step() == inf)

    def _take_in(self) -> bool:
        """Let the inputs act at once. Returns whether outputs have changed."""
        before = self._read_outputs()
        self.step(0.0)
        self.progress.has_news = False
        return self._read_outputs() != before

    def _slack(self, size: float) -> float:
        """By how much two times may differ and still count as equal, in a step of this size."""
        return NEGLIGIBLE * size + ROUND_OFF * abs(self.clock.time)

    def _wait(self, slack: float) -> float:
        """How long until the next event, for the inputs as they are set."""
        (told,) = self._read_event() or (NEVER,)
        wait = float(told if self.tells_jumps else told - self.clock.time)
        is_stale = wait <= 0.0 and (self.progress.was_instant or not (self.tells_jumps or self._is_event_driven()))
        return inf if is_stale or not wait < NEVER / 2 else max(wait, _TINY_STEP * slack)

    # Saved states.

    def save(self) -> State:
        return {**self.component.save(), "events": vars(self.progress).copy(), "seams": vars(self.seams).copy()}

    def restore(self, saved: State) -> None:
        self.component.restore(saved)
        vars(self.progress).update(vars(Progress()), **saved.get("events", {}))
        vars(self.seams).update(vars(Seams()), **saved.get("seams", {}))
        self.progress.before = self.progress.before if self.uses_events else {}


class _HeldBack:
    """An output as an attribute, with its value from before an event for as long as that has not been handled."""

    def __init__(self, progress: Progress, name: str, slot: Slot) -> None:
        self.progress, self.name, self.holder, self.attribute = progress, name, slot.holder, slot.attribute

    @property
    def value(self) -> Any:
        before = self.progress.before
        return before[self.name] if self.name in before else getattr(self.holder, self.attribute)
