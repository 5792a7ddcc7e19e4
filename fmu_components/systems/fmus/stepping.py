"""An FMU's steps, which need not be the system's: it may keep a step of its own, return early, discard, or stop."""

import ctypes
from contextlib import suppress
from functools import partial
from math import floor, inf, nextafter
from typing import TYPE_CHECKING, Any

from ...core.clock import NEGLIGIBLE, ROUND_OFF, Clock
from ...core.errors import InputError, StopRequested
from .instance import DISCARD, FATAL, WARNING

if TYPE_CHECKING:
    from .component import FmuComponent


MAX_HALVINGS = 20
"""A step that is still discarded at a millionth of its length will not get through."""
_MAX_STALLS = 1000
_LAST_SUCCESSFUL_TIME, _TERMINATED = 2, 3
"""Kinds of status in FMI 2."""


class Progress:
    """How far an FMU has got. That is ahead of the system after it has led, and behind it between its own steps."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.has_event = self.is_over = False
        self.areas: tuple[float, ...] = ()
        """The integrals of the smooth inputs over `span`, the time that has passed since the FMU's last step."""
        self.span = 0.0


class Stepping:
    """Takes an FMU through the system's steps. It is the FMU's `Pacer`."""

    def __init__(self, component: "FmuComponent", clock: Clock) -> None:
        self.component, self.instance, self.clock = component, component.instance, clock
        model, self.stop_time = component.model, component.span["stopTime"]
        self.progress = Progress(clock.start)
        self.own_step: float | None = None
        self.can_retry = model.can_roll_back and model.can_vary_step and not model.is_block
        self.is_stopping = bool(component.events and component.events.wants_to_stop)
        self.progress.is_over = self.is_stopping
        self.time, self.size, self.reached = ctypes.c_double(), ctypes.c_double(), ctypes.c_double()
        self.has_event, self.stops, self.is_early = ctypes.c_bool(), ctypes.c_bool(), ctypes.c_bool()
        answers: list[Any] = [self.has_event, self.stops, self.is_early, self.reached] * self.instance.is_fmi3
        arguments = (self.instance.pointer, self.time, self.size, component.is_final, *map(ctypes.pointer, answers))
        self.do_step = partial(self.instance.function("DoStep"), *arguments)

    def step_block(self, dt: float) -> None:
        """Step one of our blocks, which takes any step whole."""
        component = self.component
        self.time.value, self.size.value = self.clock.began, self.clock.size
        component.send()
        if component.fetched:
            component.fetched.clear()
        if (status := self.do_step()) > WARNING or self.stops:
            if status <= DISCARD:
                raise StopRequested(self.instance.cause(""))
            raise self.instance.failure(status)
        component.outputs.run()

    def lead(self, time: float, size: float) -> float:
        """Go first, and return how much of the step the others should take."""
        progress, slack = self.progress, self._slack(time, size)
        if abs(progress.time - time) > slack or self._reachable(time + size, slack) < time + size - slack:
            return size if progress.time < time + slack else min(size, progress.time - time)
        if not progress.is_over:
            self._advance(time, size, slack, returns_early=True)
        self.is_stopping = progress.is_over and progress.time <= time + slack
        return 0.0 if self.is_stopping else size if progress.time >= time + size - slack else progress.time - time

    def step(self, dt: float) -> None:
        """Catch up with the clock, and show the outputs unless they are from a later time."""
        progress, began, size = self.progress, self.clock.began, self.clock.size
        end, slack = began + size, self._slack(began, size)
        if progress.time < end - slack and not progress.is_over:
            goal = self._reachable(end, slack)
            if abs(progress.time - began) <= slack and goal >= end - slack:
                self._advance(began, size, slack)
            elif not self._catch_up(goal, size, slack):
                return
        if progress.time <= end + slack:
            self._handle_event()
            self.is_stopping = progress.is_over
            self.component.outputs.run()

    def _slack(self, time: float, size: float) -> float:
        return min(4 * ROUND_OFF * abs(time) + NEGLIGIBLE * size, size / 4)

    def _reachable(self, end: float, slack: float) -> float:
        """The last time by `end` at which one of its steps can end."""
        start, own = self.clock.start, self.own_step
        return start + floor((end + slack + NEGLIGIBLE * own - start) / own) * own if own else end

    def _catch_up(self, goal: float, size: float, slack: float) -> bool:
        """Step the FMU up to `goal`, and return whether it has moved.

        An FMU with a step of its own gets the mean of each smooth input since its last step. That conserves a flow.
        """
        progress, cells = self.progress, self.component.smooth_inputs.values()
        if self.own_step:
            areas = progress.areas or [0.0] * len(cells)
            progress.areas = tuple([area + cell.value * size for area, cell in zip(areas, cells)])
            progress.span += size
            if goal <= progress.time + slack:
                return False
            rest, held = max(0.0, self.clock.began + size - goal), [cell.value for cell in cells]
            for cell, area in zip(cells, progress.areas):
                cell.value = (area - cell.value * rest) / (progress.span - rest)
            progress.areas, progress.span = tuple([value * rest for value in held]), rest
        self._advance(progress.time, goal - progress.time, slack)
        for cell, value in zip(cells, held) if self.own_step else ():
            cell.value = value
        return True

    def _advance(self, time: float, size: float, slack: float, *, returns_early: bool = False) -> None:
        progress, end, stalls = self.progress, time + size, 0
        equal = None if self.component.model.can_vary_step else self.own_step
        self.component.send()
        while True:
            self._handle_event()
            if progress.is_over:
                return
            self._take(time, equal or size, 0)
            stalls = stalls + 1 if progress.time <= time else 0
            if stalls > _MAX_STALLS:
                raise InputError("it keeps returning early, without getting any further")
            if progress.time >= end - slack or (returns_early and not (equal or stalls)):
                return
            time, size = progress.time, end - progress.time

    def _handle_event(self) -> None:
        progress, events = self.progress, self.component.events
        if events:
            is_due = events.next_time <= progress.time + self._slack(progress.time, self.size.value)
            if (progress.has_event or is_due) and not progress.is_over:
                events.handle()
                self.component.fetched.clear()
            progress.has_event, progress.is_over = False, progress.is_over or events.wants_to_stop

    def _take(self, time: float, size: float, halvings: int) -> None:
        """Take one step. If the FMU discards it, roll back and take its two halves instead."""
        instance, progress, stop_time = self.instance, self.progress, self.stop_time
        while stop_time is not None and time + size > stop_time and size > 0:  # by round-off, which some refuse
            size = min(nextafter(size, -inf), stop_time - time)
        state = self._saved()
        try:
            self.time.value, self.size.value, self.reached.value = time, size, time
            self.has_event.value = self.stops.value = self.is_early.value = False
            self.component.fetched.clear()
            if (status := self.do_step()) > DISCARD:
                raise instance.failure(status)
            if status == DISCARD and not instance.is_fmi3:
                self._ask_why()
            if status < DISCARD or self.stops:
                has_told = self.reached.value > time or self.component.description.is_ours
                is_cut = self.is_early or status == DISCARD or (self.stops and has_told)
                progress.time = min(max(self.reached.value, time), time + size) if is_cut else time + size
                progress.has_event, progress.is_over = bool(self.has_event), bool(self.stops)
                return
            half = floor(size / 2 / self.own_step + NEGLIGIBLE) * self.own_step if self.own_step else size / 2
            if not state or halvings == MAX_HALVINGS or not half:
                raise instance.failure(status)
            self._go_back(state)
        finally:
            if state and not instance.unpacked.is_broken:
                instance.fmu.freeFMUState(state)
        self._take(time, half, halvings + 1)
        if progress.time == time + half and not (progress.has_event or progress.is_over):
            self._take(time + half, size - half, halvings + 1)

    def _ask_why(self) -> None:
        """Ask an FMU of version 2 whether it has discarded a step in order to stop, and how far it got."""
        wants_to_stop, pointer = ctypes.c_int(0), self.instance.pointer
        function, reached = self.instance.function, ctypes.byref(self.reached)
        with suppress(AttributeError):  # an FMU need not have these functions
            if function("GetBooleanStatus")(pointer, _TERMINATED, ctypes.byref(wants_to_stop)) <= WARNING:
                self.stops.value = bool(wants_to_stop)
            if self.stops and function("GetRealStatus")(pointer, _LAST_SUCCESSFUL_TIME, reached) > WARNING:
                self.reached.value = self.time.value

    def _saved(self) -> Any:
        """A state to go back to if the step is discarded, or None if the FMU cannot give one."""
        if not self.can_retry:
            return None
        state = ctypes.c_void_p()
        status = self.instance.function("GetFMUState" if self.instance.is_fmi3 else "GetFMUstate")(
            self.instance.pointer, ctypes.byref(state)
        )
        if status == FATAL:
            raise self.instance.failure(status)
        self.can_retry = status <= WARNING  # many declare a rollback that they lack
        if not self.can_retry:
            self.instance.errors.clear()
        return state if self.can_retry else None

    def _go_back(self, state: Any) -> None:
        component = self.component
        reals = [v.name for v in component.model.variables.values() if v.causality == "parameter" and v.type == "Real"]
        before = list(map(component.get, reals))
        self.instance.call("setFMUState", state)
        component.fetched.clear()
        if list(map(component.get, reals)) != before:  # as OpenModelica 1.27's experimental rollback does
            raise InputError(
                self.instance.cause("it could not complete the step") + ", and its rollback loses parameters"
            )
        self.instance.errors.clear()
