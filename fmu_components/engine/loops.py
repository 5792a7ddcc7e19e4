"""Loops of connections that carry means, where no source can simply be stepped first.

Such a loop is cut behind a component that can tell its coming means. With a dead time of at least a step, they do not
depend on what comes round. Otherwise the loop is gone through on trial until they agree.
"""

from collections.abc import Iterable, Iterator
from math import inf

from ..core.clock import NEGLIGIBLE
from ..core.errors import InputError
from .graph import groups, loops
from .handovers import NOISE, Handover
from .network import Network, Stage, read
from .ports import Port
from .rollback import require_sound_rollback

MAX_ROUNDS = 100


class Cut:
    """The connections from one output back into its loop. For a flow it makes up for any error in what it foresaw."""

    def __init__(self, network: Network, handover: Handover, targets: list[Port]) -> None:
        self.handover, self.targets = handover, targets
        source = handover.source
        variable = network.variable(source)
        self.rate = network.slot(*source)
        name = variable.coupling.dead_time
        self.dead_time = network.slot(source.component, name) if name else None
        after = handover.after
        self.actual = network.slot(*after)[:2] if isinstance(after, Port) else after
        self.mean = self.owed = self.passed = self.lowest = self.highest = 0.0

    def send(self, dt: float, *, is_exact: bool) -> None:
        """Add to `mean` what is owed, as far as that keeps it within the rates that the source has had.

        An exact mean is spared the round-off, which would be one more jump on each way round.
        """
        if abs(self.owed) > NOISE * self.passed * is_exact:
            low, high = min(self.lowest, self.mean), max(self.highest, self.mean)
            self.mean = min(max(self.mean + self.owed / dt, low - NOISE * abs(low)), high + NOISE * abs(high))

    def settle(self, dt: float) -> None:
        """Compare what was sent with what has left, after the source's step."""
        assert self.actual
        actual = getattr(*self.actual)
        self.owed += (actual - self.mean) * dt
        self.passed += abs(actual) * dt
        if not self.lowest <= actual <= self.highest:
            self.lowest, self.highest = min(self.lowest, actual), max(self.highest, actual)


class Foresight:
    """Sets `foreseen` on a component's handovers, for its inputs as they are now set."""

    def __init__(self, network: Network, name: str, handovers: list[Handover]) -> None:
        self.network, self.name, self.component = network, name, network.components[name]
        self.told = [(each, network.slot(*each.before)) for each in handovers if each.before]
        self.others = [each for each in handovers if not each.before]
        self.step = network.stepper(name)
        self.can_try = bool(self.others) and self.component.model.can_vary_step and _can_roll_back(network, name)

    def __call__(self, dt: float) -> None:
        for handover, slot in self.told:
            handover.foreseen = read(slot)
        if self.can_try:
            state = self.component.save()
            self.step(dt)
            for handover in self.others:
                after = handover.after
                handover.foreseen = self.network.get(after) if isinstance(after, Port) else after[0].tried(dt)  # type: ignore[index]
            self.component.restore(state)
            self.component.release(state)
        else:
            for handover in self.others:
                handover.foreseen = (
                    handover.account.guessed(dt) if handover.account else self.network.get(handover.source)
                )


def _can_roll_back(network: Network, name: str) -> bool:
    component = network.components[name]
    try:
        if component.model.can_roll_back:
            component.release(component.save())
    except InputError:  # a plugin holds something that cannot be saved
        return False
    if component.model.can_roll_back:
        require_sound_rollback(network, name)
    return component.model.can_roll_back


class Loop:
    """Components that hand means to one another. `order` is that in which they can step once the cuts are sent."""

    def __init__(self, network: Network, members: list[str], handovers: dict[str, list[Handover]]) -> None:
        self.network = network
        inside = set(members)
        open_ends = {
            each: [t for t in each.targets if t.component in inside] for name in members for each in handovers[name]
        }
        ends = list(open_ends.items())
        self.cuts: list[Cut] = []
        tangles = [members]
        while tangles:
            tangle = set(names := tangles.pop())
            chosen = max(names, key=lambda name: self._merit(handovers[name]))
            for handover in handovers[chosen]:
                if targets := [target for target in open_ends[handover] if target.component in tangle]:
                    self.cuts.append(Cut(network, handover, targets))
                    open_ends[handover] = [target for target in open_ends[handover] if target not in targets]
            tangles += loops(names, _edges((each, open_ends[each]) for name in names for each in handovers[name]))
        is_apart = all(
            network.lane(each.source) == network.lane(target) for each, targets in ends for target in targets
        )
        lanes: dict[str, list[Cut]] = {}
        for cut in self.cuts:
            lanes.setdefault(network.lane(cut.handover.source) if is_apart else "", []).append(cut)
        self.independent = list(lanes.values())
        """The cuts, lane by lane if no connection within the loop crosses from one to another."""
        self.order = [name for (name,) in groups(members, _edges(open_ends.items()))]
        foresights = {name: Foresight(network, name, handovers[name]) for name in self.order}
        self.sending = Stage([network.wire((cut, "mean"), target) for cut in self.cuts for target in cut.targets])
        self.first_look = [
            Stage([], foresights[name], name) for name in {c.handover.source.component: 0 for c in self.cuts}
        ]
        self.round = [self.sending]
        for name in self.order:
            onward = [
                network.wire((each, "foreseen"), target) for each in handovers[name] for target in open_ends[each]
            ]
            self.round += [Stage([], foresights[name], name), Stage(onward)]

    def _merit(self, handovers: list[Handover]) -> tuple[float, bool, bool]:
        """The best place for a cut has the longest dead time, or at least tells its means or can try a step."""
        network, source = self.network, handovers[0].source
        variable = network.variable(source)
        is_delay = bool(variable.coupling.delay and handovers[0].before)
        can_try = network.components[source.component].model.can_roll_back and not variable.feedthrough
        sources = (each.source for each in handovers if variable.coupling.dead_time)
        dead_times = (network.declared(each, network.variable(each).coupling.dead_time, inf) for each in sources)
        return min(dead_times, default=0.0), is_delay, can_try

    def foresee(self, dt: float) -> None:
        """Set each cut's mean for the coming step."""
        self.network.run(self.first_look, dt)
        least, searches = dt * (1 - NEGLIGIBLE), []
        for cuts in self.independent:
            is_known = True
            for cut in cuts:
                cut.mean = cut.handover.foreseen
                if not (cut.dead_time and read(cut.dead_time) >= least):
                    is_known = False
            if not is_known:
                searches.append(_search(cuts, dt))
                continue
            for cut in cuts:
                cut.send(dt, is_exact=True)
        while searches:
            self.network.run(self.round, dt)
            searches = [search for search in searches if next(search, False)]


def _search(cuts: list[Cut], dt: float) -> Iterator[bool]:
    """Aitken's relaxation, which for one cut is the secant method. It yields for each further round that it needs."""
    best, best_size, relaxation, before = [cut.mean for cut in cuts], inf, 1.0, list[float]()
    for rounds in range(1, MAX_ROUNDS + 1):
        misses = [cut.handover.foreseen - cut.mean for cut in cuts]
        size, scale = max(map(abs, misses)), max(abs(cut.handover.foreseen) for cut in cuts)
        is_stuck = size >= best_size and size <= NEGLIGIBLE * scale  # all that is left is round-off
        if size < best_size:
            best, best_size = [cut.mean for cut in cuts], size
        if size <= NOISE / 10 * scale or is_stuck or rounds == MAX_ROUNDS:
            break
        changes = [miss - old for miss, old in zip(misses, before)]
        if spread := sum(change * change for change in changes):
            relaxation *= -sum(old * change for old, change in zip(before, changes)) / spread
        for cut, miss in zip(cuts, misses):
            cut.mean += relaxation * miss
        before = misses
        yield True
    for cut, mean in zip(cuts, best):
        cut.mean = mean
        cut.send(dt, is_exact=False)


def _edges(ends: Iterable[tuple[Handover, list[Port]]]) -> list[tuple[str, str]]:
    return [(handover.source.component, target.component) for handover, targets in ends for target in targets]
