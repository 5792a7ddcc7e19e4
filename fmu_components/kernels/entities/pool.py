"""Servers that several services share."""

from typing import TYPE_CHECKING

from .station import checked_capacity

if TYPE_CHECKING:
    from .delay import Delay


class Pool:
    """A free server goes to the waiting entity with the highest priority, and of those to the one that came first.

    It stays with that entity until the entity has left the service.
    """

    def __init__(self, size: float) -> None:
        self.size = checked_capacity(size)
        self.members: list[Delay] = []

    @property
    def free(self) -> float:
        """The number of idle servers."""
        return self.size - sum([member.busy for member in self.members])

    def dispatch(self, now: float) -> None:
        """Put idle servers to work."""
        while self.free > 0:
            claims = [(claim, index) for index, member in enumerate(self.members) if (claim := member.claim())]
            if not claims:
                break
            winner = self.members[min(claims)[1]]
            if not (winner.queue_size or winner.waiting):  # the entity is still in the station before
                winner.entrance.offer_room(at_once=False)
                return winner.calendar.wake(winner, now + 0.5)  # after that has sent it, for any other idle server
            winner.start_next(now)
        for member in self.members:
            if member.entrance.has_refused and member.room:
                member.entrance.offer_room(at_once=False)
