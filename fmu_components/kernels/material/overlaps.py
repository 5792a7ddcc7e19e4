"""Parcels that leave out of order, or several at a time."""

from heapq import heappop, heappush

from ...core.stateful import Stateful
from ..total import Total

Edge = tuple[float, int, float, float]
"""When a parcel starts (+1) or ends (−1), the change in the rate, and the amount that its times miss by round-off."""


class Overlaps(Stateful, tag="overlaps", fields="edges active rate entered released"):
    """Keeps the sum of the rates, so that a step costs the same however many parcels are leaving."""

    def __init__(self) -> None:
        self.edges: list[Edge] = []
        self.active = 0
        self.rate = Total()
        self.entered, self.released = Total(), Total()

    def add(self, start: float, end: float, rate: float, amount: float) -> None:
        """Let `amount` leave at `rate`, from `start` to `end`."""
        heappush(self.edges, (start, 1, rate, 0.0))
        heappush(self.edges, (end, -1, -rate, amount - rate * (end - start)))
        self.entered.add(amount)

    def advance(self, began: float, until: float, dt: float, tolerance: float) -> float:
        """Run for the `dt` from `began` to `until`, and return the amount that left."""
        edges, horizon, active = self.edges, until + tolerance, self.active
        rate, error = self.rate.value, self.rate.error
        left = 0.0
        if edges[0][0] <= horizon:
            while edges and edges[0][0] <= horizon:
                time, count, change, missed = heappop(edges)
                left += (rate - error) * (time - began) + missed
                began = time
                active += count
                if active:  # Knuth's exact sum, since a small rate has to outlast a huge one
                    total = rate + change
                    taken = total - rate
                    rate, error = total, error - ((rate - (total - taken)) + (change - taken))
                else:
                    rate = error = 0.0
            self.rate.value, self.rate.error, self.active = rate, error, active
            dt = until - began
        if edges:
            left += (rate - error) * dt
            self.released.add(left)
        else:
            left = self.entered.minus(self.released)
            self.released = Total(self.entered.value, self.entered.error)
        return left

    def outflow(self) -> float:
        """The rate leaving now."""
        return self.rate.value - self.rate.error

    def coming(self, now: float, span: float, tolerance: float) -> float:
        """The amount that leaves in the next `span`."""
        edges, until = self.edges, now + span
        amount, count, horizon = self.outflow() * span, len(edges), until + tolerance
        places = [0] if edges and edges[0][0] <= horizon else []
        for place in places:  # the heap's two children of an edge are no earlier than it
            time, _, change, missed = edges[place]
            amount += change * (until - time) + missed
            child = 2 * place + 1
            if child < count and edges[child][0] <= horizon:
                places.append(child)
            if child + 1 < count and edges[child + 1][0] <= horizon:
                places.append(child + 1)
        return amount
