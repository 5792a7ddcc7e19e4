"""The modes of a component, and the calls that are legal in each."""

from ..core.errors import InputError

INSTANTIATED = "instantiated"
INITIALIZING = "initializing"
RUNNING = "running"
TERMINATED = "terminated"
FAILED = "failed"

# Getting values, restoring a state, terminating and resetting are legal in every mode.
_LEGAL = {
    "setting up the experiment": (INSTANTIATED, INITIALIZING),
    "entering initialization": (INSTANTIATED,),
    "leaving initialization": (INITIALIZING,),
    "setting a value": (INSTANTIATED, INITIALIZING, RUNNING),
    "a step": (RUNNING,),
    "an event": (RUNNING,),
    "saving the state": (INSTANTIATED, INITIALIZING, RUNNING, TERMINATED),
}
_REMEDIES = {
    INSTANTIATED: "initialization has not begun. Enter and exit initialization mode first",
    INITIALIZING: "initialization has not ended. Exit initialization mode first",
    RUNNING: "initialization is over. Reset the instance first",
    TERMINATED: "the instance has terminated. Reset it, or restore a saved state",
    FAILED: "an earlier call failed. Reset the instance, or restore a saved state",
}


def require(call: str, mode: str) -> None:
    """Refuse a call that is not legal in this mode."""
    if mode not in _LEGAL[call]:
        raise InputError(f"{call} is not possible now: {_REMEDIES[mode]}")
