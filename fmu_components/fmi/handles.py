"""The saved states that a host holds. It gets a number for each, so a stale handle is an error and not a crash."""

from itertools import count

from ..core.errors import InputError
from ..slave.state import State

_states: dict[int, State] = {}
"""Those of all instances, since a host may restore a state in another instance than the one that saved it."""

_numbers = count(1, 2)  # odd, so that the launcher can tell them from addresses


def state_of(handle: int) -> State:
    """The state that a handle stands for."""
    if handle not in _states:
        raise InputError("this FMU state does not exist, or has been freed")
    return _states[handle]


class Handles:
    """The handles that one instance has given out."""

    def __init__(self) -> None:
        self.given: set[int] = set()

    def keep(self, state: State) -> int:
        """Store a state, and return its new handle."""
        handle = next(_numbers)
        _states[handle] = state
        self.given.add(handle)
        return handle

    def free(self, handle: int) -> None:
        """Drop a state. An unknown handle is ignored."""
        self.given.discard(handle)
        _states.pop(handle, None)

    def free_all(self) -> None:
        """Drop the states that the host has not freed."""
        for handle in list(self.given):
            self.free(handle)
