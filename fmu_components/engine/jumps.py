"""The extra steps that end on the jumps of outputs, and their budget."""

from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from ..core.component import Slot
from ..core.variables import Role
from .couplings import Couplings
from .network import Stage
from .ports import Port

FREE_JUMPS = 100_000
"""Where jumps cannot breed, a system may step to this many beyond its share. That takes about a second."""
_FEW_JUMPS = 8
"""Enough for the edges of a few pulses within one step."""
_FEW_LANES = 100
"""Up to this width, lanes have the allowance of as many blocks."""
_AT_THE_END = 1e-6
_RESTLESS, _REST = 8, 16
"""A stirred component with a jump in this many steps in a row is asked only once in this many, until it is quiet."""


class Allowance:
    """How many extra steps one component may still ask for: up to `most`, and `share` more with each regular step.

    One that asks with none left starts saving anew. So a component that would jump in every step gets none at all.
    """

    def __init__(self, slot: Slot, most: float, share: float, *, is_stirred: bool) -> None:
        self.is_stirred = is_stirred
        self.holder, self.attribute = slot[:2]
        self.left = self.most = max(most, _FEW_JUMPS)
        self.share, self.counted = share, 0
        self.busy_steps = 0
        """In how many steps in a row it has had a jump."""

    def covers_one(self, regular_steps: int) -> bool:
        """Whether there is a step left."""
        left = self.left + self.share * (regular_steps - self.counted)
        self.left, self.counted = left if left < self.most else self.most, regular_steps
        if self.left < 1 or (self.busy_steps >= _RESTLESS and self.is_stirred):
            self.left = 0.0
        return self.left >= 1


class Audience(NamedTuple):
    """The components that are asked for their next jumps, and what gives inputs their present values for that."""

    present: list[Stage]
    allowances: list[Allowance]
    holders: list[object]
    attributes: list[str]


def _allowances(couplings: Couplings, regular_steps: float, are_shown: bool) -> Iterator[tuple[str, Allowance]]:
    """In all they come to at most four extra steps for each regular one."""
    network = couplings.network
    # The jumps of a block that nothing reads get steps only to be seen. A logged signal shows in the rows anyway.
    unseen = {port.component for port, column in network.feed.columns.items() if column.is_logged or not are_shown}
    unseen -= {source.component for source in network.sources.values()}
    models = {name: each.model for name, each in network.components.items() if name not in unseen}
    widths = {name: model.width for name, model in models.items() if Role.TIME_TO_JUMP in model.roles}
    lanes, widest = sum(widths.values()), max(widths.values(), default=1)
    for name, width in widths.items():
        if name in couplings.stirred:
            most, share = 0.0, min(0.5, 3 / lanes)
        elif name in couplings.echoing:
            most, share = regular_steps / lanes, 3 / lanes
        else:
            most, share = FREE_JUMPS / lanes, 4 / lanes
        slot = network.slot(name, models[name].roles[Role.TIME_TO_JUMP])
        yield name, Allowance(slot, *_for_lanes(most, share, width, widest), is_stirred=name in couplings.stirred)


def _for_lanes(most: float, share: float, width: int, widest: int) -> tuple[float, float]:
    """A block's allowance from that of one lane. More lanes have more jumps, and each step costs more."""
    if width == 1:
        return most, share
    thrift = min(1.0, _FEW_LANES / widest) ** 2
    return max(most, _FEW_JUMPS) * width * thrift, max(share * width * thrift, min(share * width, 0.5))


class Jumps:
    """Jumps of outputs. One that no step ends on is handed over within a mean, so these steps can have a budget.

    They need one, since jumps can breed: each extra step makes a smoothly changing input change once more, and that
    comes out of the delay as one more jump.
    """

    def __init__(self, couplings: Couplings, regular_steps: float, *, are_shown: bool) -> None:
        """Extra steps `are_shown` if they get rows in the results."""
        network = couplings.network
        self.allowances = dict(_allowances(couplings, regular_steps, are_shown)) if couplings.conserve else {}
        self.network, self.averaged = network, couplings.averaged
        self.stirred = [(name, each) for name, each in self.allowances.items() if each.is_stirred]
        self.everyone = self.asked = self._audience(frozenset())
        self.audiences: dict[frozenset[str], Audience] = {}
        self.steps, self.resting = 0, list[str]()
        self.earliest = inf
        """The wait for the first jump of all, when it was last asked for."""

    def _audience(self, resting: frozenset[str]) -> Audience:
        asked = [each for name, each in self.allowances.items() if name not in resting]
        # The present value of an input that is about to get a mean matters only for its component's next jump.
        idle = {target for target in self.averaged if target.component in resting}
        idle -= {Port(name, each) for name in resting for each in self.network.followed_inputs(name)}
        present = self.network.present_values(without=idle)
        return Audience(present, asked, [each.holder for each in asked], [each.attribute for each in asked])

    def first_within(self, span: float, regular_steps: int) -> float:
        """The wait for the first jump that a step should end on, or else `span`. Run `asked.present` first."""
        _, asked, holders, attributes = self.asked
        waits = list(map(getattr, holders, attributes))
        self.earliest = min(waits) if waits else inf
        if self.stirred:
            self._choose_audience(zip(waits, asked), span)
        if self.earliest >= span:
            return span
        first, payer = span, None
        for wait, each in zip(waits, asked):
            if wait < span and each.covers_one(regular_steps) and wait < first:
                first, payer = wait, each
        if payer:
            payer.left -= 1
        return first

    def _choose_audience(self, answers: Iterable[tuple[float, Allowance]], span: float) -> None:
        for wait, each in answers:
            each.busy_steps = each.busy_steps + 1 if wait <= span * (1 + _AT_THE_END) else 0
        self.steps += 1
        if not self.steps % _REST:
            self.rest([])
        elif self.steps % _REST == 1:
            self.rest([name for name, each in self.stirred if each.busy_steps >= _RESTLESS])

    def rest(self, names: list[str]) -> None:
        """Ask all components but these."""
        self.resting, resting = names, frozenset(names)
        if resting and resting not in self.audiences:
            self.audiences = {resting: self._audience(resting)}
        self.asked = self.audiences[resting] if resting else self.everyone
