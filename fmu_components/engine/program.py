"""The order of all that happens in one step. It is worked out once, before the run."""

from collections.abc import Collection, Iterable
from types import SimpleNamespace

from ..core.variables import Role
from .couplings import Couplings
from .graph import groups
from .handovers import Account, Handover
from .levels import halfway_stages
from .loops import Cut, Loop
from .network import Network, Stage, Wire
from .ports import Port


class Program:
    """Steps each component after the sources whose means it gets.

    The `fresh` inputs take their source's newest value just before their component steps. The `postponed` components,
    whose means have to be known before their step, are left to `finish`.
    """

    def __init__(self, couplings: Couplings, fresh: Collection[Port] = (), postponed: Collection[str] = ()) -> None:
        self.network = network = couplings.network
        self.handovers: dict[str, list[Handover]] = {name: [] for name in network.components}
        by_source: dict[Port, Handover] = {}
        for target in couplings.averaged:
            if (source := network.sources[target]) not in by_source:
                by_source[source] = Handover(network, source)
                self.handovers[source.component].append(by_source[source])
            by_source[source].targets.append(target)
        self.books: list[Account | Cut] = [each.account for each in by_source.values() if each.account]
        """All that has a state of its own."""
        self._postponed = postponed
        self.waiting = {target.component for target in (*couplings.averaged, *fresh)}
        """The components that get inputs within a step, and so cannot go first."""
        self._newest: dict[str, list[Wire]] = {}
        for target in fresh:
            self._newest.setdefault(target.component, []).append(network.wire(network.sources[target], target))
        self._foreseeing = {each.source.component for each in by_source.values() if not each.after}
        self._cut: set[Port] = set()
        means_of_table = [network.wire((network.feed.columns[p], "mean"), p) for p in couplings.averaged_columns]
        self.stages = [Stage([*means_of_table, *couplings.slope_wires()])]
        self.table_means = self.stages[:1]
        self.stages += halfway_stages(network, couplings.halfway)
        self.last_stages: list[Stage] = []
        stepped = [name for name in network.components if name not in network.on_calendar]
        self.bare_steps = [Stage([], network.stepper(name), name) for name in stepped]
        """All that is needed while no input changes."""

        means, newest = (_edges(network, targets) for targets in (couplings.averaged, fresh))
        followers: dict[str, list[str]] = {name: [] for name in network.components}
        for start, end in means:
            followers[start].append(end)
        for outer in groups(network.components, [*means, *newest]):
            for group in groups(outer, [(start, end) for start in outer for end in followers[start]]):
                if len(group) > 1 or group[0] in followers[group[0]]:
                    self._add_loop(Loop(network, group, self.handovers))
                else:
                    self._add(group[0])
        self.stages = _merged(self.stages)

        # An outflow under a drifting delay is its mean over the coming step, so it has to be told of that as well.
        driven = network.driven if couplings.conserve else ()
        self._foreseeing.update(port.component for port in driven if network.variable(port).coupling.changes)
        self._coming = SimpleNamespace(span=0.0)
        told = ((name, network.components[name].model.roles.get(Role.LOOK_AHEAD)) for name in sorted(self._foreseeing))
        self._telling = _merged([Stage([network.wire((self._coming, "span"), Port(n, v)) for n, v in told if v])])

    def _add(self, name: str) -> None:
        if name in self.network.on_calendar:  # those step last, and all at once
            return
        network, before, after = self.network, list(self._newest.get(name, ())), []
        for handover in self.handovers[name]:
            targets = [target for target in handover.targets if target not in self._cut]
            if handover.after:
                after.append(Stage([], handover.account.settle if handover.account else None, name))
                after.append(Stage(network.read_once(network.wire(handover.after, target) for target in targets)))
            elif handover.before:
                before += network.read_once(network.wire(handover.before, target) for target in targets)
        step = Stage([], network.stepper(name), name)
        self.stages += [Stage(before), *([] if name in self._postponed else [step]), *after]
        self.last_stages += [step] if name in self._postponed else []

    def _add_loop(self, loop: Loop) -> None:
        self._foreseeing.update(loop.order)
        self._cut.update(target for cut in loop.cuts for target in cut.targets)
        self.books += loop.cuts
        self.stages.append(Stage([], loop.foresee, loop.order[0]))
        self.stages.append(loop.sending)
        for name in loop.order:
            self._add(name)
        self.stages += [Stage([], cut.settle, cut.handover.source.component) for cut in loop.cuts if cut.actual]

    def look_ahead(self, span: float) -> None:
        """Tell how long the coming step is."""
        if self.network.feed.linear:
            self.network.feed.look_ahead(span)
        if span != self._coming.span:
            self._coming.span = span
            self.network.run(self._telling)

    def forget(self) -> None:
        """Call this after a rollback, which takes back what components were told."""
        self._coming.span = 0.0


def _edges(network: Network, targets: Iterable[Port]) -> list[tuple[str, str]]:
    return [(network.sources[target].component, target.component) for target in targets]


def _merged(stages: list[Stage]) -> list[Stage]:
    """The same in fewer stages: wires join the next action."""
    merged, wires = [], list[Wire]()
    for stage in stages:
        wires += stage.wires
        if stage.action:
            merged.append(stage._replace(wires=wires))
            wires = []
    return [*merged, Stage(wires)] if wires else merged
