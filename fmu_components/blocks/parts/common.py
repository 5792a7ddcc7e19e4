"""Declarations that several parts and blocks make."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ...core.clock import NEVER, Clock
from ...slave import Coupling, Parameter, Role, computed, for_master

STEPS_PER_DELAY = 100
"""The resolution of Model Exchange for a plugin that extends a delay, unless `communicationStep` is set."""


class Init(IntEnum):
    """How a block starts. The numbers are the Business Simulation Library's."""

    Free = 1
    FixedValue = 2
    SteadyState = 3


INIT = Parameter(Init.FixedValue, "Start from initialValue, in steady state, or from what a master solves for.")

LOOK_AHEAD = Parameter(
    0.0,
    "The length of the coming step.",
    name="coupling.lookAhead",
    unit="s",
    min=0,
    tunable=True,
    role=Role.LOOK_AHEAD,
)
time_to_jump = for_master(
    "How long until the next jump, for the inputs as set.", "coupling.timeToJump", unit="s", role=Role.TIME_TO_JUMP
)
mean_delay = for_master("The delay time, for the inputs as set.", "coupling.delay", unit="s")
dead_time = for_master("For how long no input can show in the output.", "coupling.deadTime", unit="s")
is_stepwise = for_master("1 if stepwise inputs give a stepwise output.", "coupling.isStepwise")

DELAYED = Coupling(
    look_ahead="coupling.lookAhead",
    delay="coupling.delay",
    dead_time="coupling.deadTime",
    stepwise="coupling.isStepwise",
)
"""The coupling of an output that has all of the above."""


def coming_mean(output: str) -> Callable[[Callable[[Any], float]], float]:
    """Declare the variable that `Coupling.next` names."""
    return for_master(f"The mean of {output} over the coming step.", f"coupling.next.{output}")


def time_of_next_event(what: str) -> Callable[[Callable[[Any], float]], float]:
    """Declare the output that tells any master where to end a step."""
    description = f"When {what}, so that a master can step there. 1e60 if never."
    return computed(description, name="timeOfNextEvent", unit="s", role=Role.EVENT_TIME)


def host_time(clock: Clock, elapsed: float) -> float:
    """A time since the start, on the host's own clock."""
    time = clock.time + (elapsed - clock.elapsed)
    return time if time < NEVER else NEVER
