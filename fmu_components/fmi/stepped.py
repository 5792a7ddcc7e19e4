"""Running a component that only takes steps under a solver."""

from math import inf
from types import SimpleNamespace
from typing import Any

from ..core.clock import NEVER
from ..core.component import Slot
from ..core.errors import InputError
from ..core.variables import Role, Value, Variable
from ..kernels.continuous.trace import is_jump
from ..slave.component import SlaveComponent, bounds
from ..slave.state import State

MAX_SAMPLES = 1_000_000
"""How many samples a host may skip at once."""

_LATENESS = 1e-9
"""OpenModelica finds the jumps of its own relations late, by up to this share of 1 + |time|."""

_SPREAD = 8
"""How many instants may lie between an event's time and that at which a host handles it."""

_FIELDS = ("period", "sample", "now", "due", "held", "seen", "seen_at", "latest")

Inputs = dict[str, Value]


class _Outputs:
    """A component's outputs as attributes. Each is worked out once between two steps."""

    def __init__(self, component: SlaveComponent) -> None:
        self.read = component.get

    def __getattr__(self, attribute: str) -> Value:
        value = vars(self)[attribute] = self.read(attribute.removeprefix(" "))
        return value


class Stepped:
    """The `Driver` for a component with no law.

    The solver's inputs may be trials, so the component gets only those of the instants at which its steps end. A step
    ends after each `period`. Unless the user has set that period, a step also ends at the component's own events and
    where an input jumps. With an infinite period these are the only steps, and a step of length 0 takes new inputs in
    at once.
    """

    def __init__(self, component: SlaveComponent, *, shows_late: bool) -> None:
        self.shows_late, self.has_news = shows_late, True
        """Whether outputs wait for `show`, and whether there has been a step since."""
        self.component, self.step = component, component.stepper(component.clock)
        self.period, self.sample = component.sampling_step(), 0
        self.is_flexible = not component.communication_step
        self.time = self.near = self.now = self.seen_at = 0.0
        """`now` is how far the component has got."""
        self.due, self.overrun = 0.0, -1.0
        """The first event is at the start, which OpenModelica would otherwise do without."""
        inputs = [variable for variable in component.variables if variable.causality == "input"]
        self.discrete = [variable.name for variable in inputs if variable.type != "Real" or variable.role == Role.PACE]
        """The inputs whose changes are events."""
        self.passing = [variable for variable in component.variables if variable.feedthrough]
        self.held: Inputs = {variable.name: component.get(variable.name) for variable in inputs}
        self.offered = SimpleNamespace(**self.held)
        self.seen, self.latest = self.held, self.held
        """The inputs that the solver has confirmed at `seen_at`, and the last that it has given for that instant."""
        self.outputs = _Outputs(component)

    def slot(self, variable: Variable) -> Slot | None:
        if variable.causality == "input":
            return Slot(self.offered, variable.name, *bounds(variable))
        # The leading space keeps an output's name apart from the attributes of `_Outputs` itself.
        return None if variable.causality == "parameter" else Slot(self.outputs, f" {variable.name}", 0.0, 0.0)

    def evaluate(self, time: float, near: float) -> None:
        offered = vars(self.offered)
        self.time, self.near = time, near
        if abs(time - self.seen_at) <= near:
            self.latest = offered.copy()
        elif self.latest is not self.seen:  # the host has changed them after its event
            self._take(self.latest)
        for output in self.passing:
            self._pass_on(output)
            vars(self.outputs).pop(f" {output.name}", None)
        self._watch()

    def _pass_on(self, output: Variable) -> None:
        """Give the component the inputs that an output follows at once, trials or not."""
        for name in output.feedthrough:
            self.component.set(name, getattr(self.offered, name))

    def _watch(self) -> None:
        """Work out `overrun`."""
        # OpenModelica finds an event a little late. So for it the event is raised a little early, and then shows in the
        # result's row for its time.
        self.overrun = self.time - self.due + (3.0 if self.shows_late and self.due else -1.0) * self.near

    def confirm(self) -> None:
        offered = vars(self.offered)
        if offered != self.seen:
            if abs(self.time - self.seen_at) > self.near:
                self.seen, self.seen_at = offered.copy(), self.time
            self._take(offered.copy())
            self._watch()
        self.seen_at, self.latest = self.time, self.seen

    def _take(self, inputs: Inputs) -> None:
        """Act on the inputs of the instant `seen_at`."""
        before, self.seen, self.latest = self.seen, inputs, inputs
        lag = self.seen_at - self.now
        if self.period == inf:
            if any(inputs[name] != self.held[name] for name in self.discrete):
                self._catch_up(self.seen_at, inputs)
                self._step_to(self.seen_at)
                self.held = inputs
                self._step(0.0)
        elif lag <= _SPREAD * self.near:
            self.held = inputs
        elif self._has_jumped(before, inputs):
            if self.is_flexible and lag > self._window():
                self._catch_up(self.seen_at, inputs)
                self._step_to(self.seen_at)
            if self.seen_at - self.now <= self._window():
                self.held = inputs

    def _has_jumped(self, before: dict[str, Any], after: dict[str, Any]) -> bool:
        return any(
            value != self.held[name] if name in self.discrete else is_jump(before[name], value, abs(value), self.near)
            for name, value in after.items()
        )

    def _window(self) -> float:
        """How soon after a sample a jump has to come, to count as coming at the time of that sample."""
        late = _LATENESS * (1 + abs(self.component.clock.start + self.now))
        return max(min(late, self.period / 4), _SPREAD * self.near)

    def handle_event(self) -> None:
        self.confirm()
        if not self.due and self.period == inf:
            self._step(0.0)
        self._plan()
        self._catch_up(self.time, self.seen)
        self._watch()

    def _catch_up(self, time: float, inputs: Inputs) -> None:
        """Take all the steps that end by `time`. `inputs` are the inputs at that time."""
        if time - self.now > MAX_SAMPLES * self.period or _SPREAD * self.near > self.period:
            shown = self.component.clock.start + time
            raise InputError(f"communicationStep = {self.period}: too short for time {shown}. Use a longer one")
        if self.period == inf:  # an expression that is worked out at an event reads the Real inputs of that time
            self.held = {**inputs, **{name: self.held[name] for name in self.discrete}}
            if 0.0 < self.due < time - _SPREAD * self.near:  # the host has skipped events
                self._step_to(time)
        if not self.due:
            self._plan()
        while self.due <= min(time + _SPREAD / 2 * self.near, NEVER / 2):
            if self.due == (self.sample + 1) * self.period:
                began, self.sample = self.sample * self.period, self.sample + 1
                self._step(self.period if self.now == began else self.due - self.now, self.due)
            else:
                self._step(self.due - self.now, self.due)
            if self.period < inf and time - self.now <= self._window():
                self.held = inputs

    def _step_to(self, time: float) -> None:
        if time - self.now > _SPREAD * self.near:
            self._step(time - self.now, time)

    def _step(self, size: float, end: float | None = None) -> None:
        component, clock = self.component, self.component.clock
        for name, value in self.held.items():
            if value != component.get(name):
                component.set(name, value)
        self.step(clock.advance(clock.start + self.now, size) if size else 0.0)
        self.now = self.now if end is None else end
        for output in self.passing:
            self._pass_on(output)
        self.has_news = True
        if not self.shows_late:
            self.show()
        self._plan()

    def show(self) -> None:
        if self.has_news:
            self.has_news, self.outputs.__dict__ = False, {"read": self.component.get}
            for name in self.component.model.outputs if self.shows_late else ():
                getattr(self.outputs, f" {name}")

    def _plan(self) -> None:
        """Work out `due`, the time at which the next step ends."""
        component = self.component
        self.due = min((self.sample + 1) * self.period, NEVER)
        if self.is_flexible and (name := component.model.roles.get(Role.EVENT_TIME)):
            own = float(component.get(name)) - component.clock.time + self.now
            margin = self._window() if self.period < inf else 0.0
            if self.now + margin < own < self.due - margin:
                self.due = own

    def save(self) -> State:
        return {"stepped": {**{name: getattr(self, name) for name in _FIELDS}, "offered": vars(self.offered).copy()}}

    def restore(self, saved: State) -> None:
        vars(self).update({name: saved["stepped"][name] for name in _FIELDS})
        vars(self.offered).update(saved["stepped"]["offered"])
