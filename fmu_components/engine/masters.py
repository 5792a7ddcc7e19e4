"""Master algorithms. They differ only in the connections that carry no mean."""

from collections.abc import Callable
from math import sqrt
from sys import float_info
from typing import Protocol

from ..core.clock import NEGLIGIBLE, ROUND_OFF
from ..core.errors import InputError
from ..core.variables import Role
from .couplings import Couplings
from .network import read
from .ports import Port
from .program import Program
from .rollback import require_sound_rollback


class Master(Protocol):
    """Takes a network over one step."""

    program: Program

    def first_try(self, step: float) -> float:
        """How much of `step` it will try to take."""

    def advance(self, time: float, step: float) -> float:
        """Take `step` from `time`, or a part of it, and return the length taken.

        All inputs have the values in force from `time` on, and the program has been told of `first_try`.
        """


class Jacobi:
    """Holds each such input at its value from the start of the step."""

    def __init__(self, program: Program) -> None:
        self.program, self.network = program, program.network

    def first_try(self, step: float) -> float:
        return step

    def advance(self, time: float, step: float) -> float:
        network = self.network
        network.run(self.program.stages, network.clock.advance(time, step))
        return step


def gauss_seidel(couplings: Couplings) -> Jacobi:
    """Steps the components in the order of their connections, each on the newest values.

    A block takes its inputs, and gives its outputs, as the values from the start of a step on. Newer ones would make
    its delay a step short, so its connections keep the older.
    """
    network, averaged = couplings.network, set(couplings.averaged)
    fresh = [
        target
        for target, source in network.sources.items()
        if target not in averaged
        and not any(network.components[end.component].model.is_block for end in (source, target))
    ]
    return Jacobi(Program(couplings, fresh))


def _changes_only_between_steps(couplings: Couplings, source: Port) -> bool:
    """Steps end on the events of the calendar, and on the rows of an exported table."""
    network = couplings.network
    model = network.components[source.component].model
    is_table = Role.EVENT_TIME in model.roles and not any(v.causality == "input" for v in model.variables.values())
    return source.component in network.on_calendar or (is_table and couplings.is_stepwise(source))


_SAFETY, _MOST_SHRINKING, _MOST_GROWTH = 0.9, 5, 2
"""The usual kind of limits for step size control: aim a little short, and change the step only by so much."""


class Adaptive:
    """Jacobi steps that are taken back and shortened when a Real that is held moves too much within them.

    Holding a value that moves by Δ over a step h misses the area Δ·h/2. That has to stay below
    `tolerance` × `step_size` × the largest magnitude that the value has had.
    """

    def __init__(self, couplings: Couplings, step_size: float, tolerance: float) -> None:
        self.network = network = couplings.network
        for name, component in network.components.items():
            if not (component.model.can_roll_back and component.model.can_vary_step):
                lacking = name or component.model.name
                raise InputError(f"the adaptive master needs rollback and variable steps, which {lacking} lacks")
            if name not in network.on_calendar:  # those wait for the verdict
                require_sound_rollback(network, name)
        averaged = set(couplings.averaged)
        held = [s for t, s in network.sources.items() if t not in averaged and network.variable(s).type == "Real"]
        held = [source for source in held if not _changes_only_between_steps(couplings, source)]
        # A component whose step decides nothing waits for the verdict, and so need not copy its history each time.
        means = [network.sources[target] for target in averaged]
        tried = {port.component for port in held}
        tried.update(p.component for p in means if network.variable(p).flow or network.variable(p).coupling.last)
        self.program = Program(couplings, postponed=network.components.keys() - tried)
        self.tried = {name: component for name, component in network.components.items() if name in tried}
        self.present = network.present_values()
        self.watched = [network.slot(*port) for port in dict.fromkeys(held)]
        self.peaks = [float_info.min] * len(self.watched)
        self.longest = self.suited = step_size
        self.allowed_area = tolerance * step_size

    def first_try(self, step: float) -> float:
        if step <= max(self.suited * (1 + NEGLIGIBLE), self.allowed_area):
            return step
        return min(self.suited, step / 2)  # two halves are better than a full step and a sliver

    def advance(self, time: float, step: float) -> float:
        network, program = self.network, self.program
        # A value moves by at most twice its peak, so a step this short passes whatever happens.
        if step <= self.allowed_area or not self.watched:
            network.run([*program.stages, *program.last_stages], network.clock.advance(time, step))
            return step
        shortest = max(NEGLIGIBLE * self.longest, 200 * ROUND_OFF * abs(time))
        before = list(map(read, self.watched))
        take_back, release = self._save()
        while True:
            program.look_ahead(trial := self.first_try(step))
            network.run(program.stages, dt := network.clock.advance(time, trial))
            after = list(map(read, self.watched))
            peaks = [max(peak, abs(old), abs(new)) for peak, old, new in zip(self.peaks, before, after)]
            error = (
                max(abs(new - old) / peak for peak, old, new in zip(peaks, before, after))
                * trial
                / 2
                / self.allowed_area
            )
            suited = trial * _SAFETY / sqrt(error) if error > 0 else step * _MOST_GROWTH
            self.suited = max(
                shortest, min(max(suited, trial / _MOST_SHRINKING), _MOST_GROWTH * self.suited, self.longest)
            )
            if not error > 1 or trial <= shortest:
                break
            take_back()
        self.peaks = peaks
        release()
        network.run(program.last_stages, dt)
        return trial

    def _save(self) -> tuple[Callable[[], None], Callable[[], None]]:
        network, states = self.network, {}
        for name, component in self.tried.items():
            with network.blaming(name):
                states[name] = component.save()
        books = [(book, dict(vars(book))) for book in (*self.program.books, network.clock)]

        def take_back() -> None:
            for name, state in states.items():
                with network.blaming(name):
                    self.tried[name].restore(state)
            for book, attributes in books:
                vars(book).update(attributes)
            self.program.forget()
            network.run(self.present)

        def release() -> None:
            for name, state in states.items():
                self.tried[name].release(state)

        return take_back, release


MASTERS: dict[str, Callable[[Couplings, float, float], Master]] = {
    "jacobi": lambda couplings, step_size, tolerance: Jacobi(Program(couplings)),
    "gauss-seidel": lambda couplings, step_size, tolerance: gauss_seidel(couplings),
    "adaptive": Adaptive,
}
"""Each is made from the couplings, the step size and the tolerance."""
