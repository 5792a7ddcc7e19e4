"""Numbers that tell the live instances in a process apart, so that no two of them draw the same random numbers."""

from itertools import count

_places: dict[tuple[str, int], "Place"] = {}
"""The places that are taken, by the instance's name and the place's number."""

_twins: dict[tuple[str, int], dict["Place", tuple[object, int]]] = {}
"""For each kind of block and seed: the live instances that have them, each with its identity and its twin number."""


class Place:
    """An instance's place among the live instances of the same name. Call `leave` when the instance is freed."""

    def __init__(self, name: str, *, is_exchange: bool) -> None:
        self.name = name
        self.number = next(number for number in count() if _places.setdefault((name, number), self) is self)
        self.identity = (name, self.number if is_exchange else 0)
        """In Co-Simulation, instances of one name are repeats of a run, and so count as one.

        In Model Exchange each counts by itself, because OpenModelica gives all its instances the same name.
        """

    def twin_number(self, kind: str, seed: int) -> int:
        """A number that tells this instance from the other live ones that have the same kind of block and seed."""
        self._leave_twins()
        twins = _twins.setdefault((kind, seed), {})
        numbers = dict(list(twins.values()))
        number = numbers.get(self.identity, next(number for number in count() if number not in numbers.values()))
        twins[self] = (self.identity, number)
        return number

    def leave(self) -> None:
        """Give up both numbers, so that a later instance can have them."""
        del _places[self.name, self.number]
        self._leave_twins()

    def _leave_twins(self) -> None:
        for key, twins in list(_twins.items()):
            if twins.pop(self, None) and not twins:
                _twins.pop(key, None)
