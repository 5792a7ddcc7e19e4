"""The variables of a packed system, declared after those that they stand for."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..core.clock import NEVER
from ..core.variables import Coupling, Role, Value, Variable, mixed_seed
from ..engine.couplings import has_mean
from ..engine.ports import Port
from ..slave.component import SlaveComponent
from .blueprint import POOL, Blueprint
from .inside import entity_blocks

_PREFIX = "port "
"""Keeps the attributes for users' names apart from the block's own."""

_POOL_SIZE = Variable("parameter", 0, "The number of servers in a pool.", min=0)


class Ports:
    """Where a method takes a `block`, that is the packed system."""

    def __init__(self, blueprint: Blueprint, components: Mapping[str, SlaveComponent]) -> None:
        self.blueprint, self.models = blueprint, {name: each.model for name, each in components.items()}
        self.stations = list(entity_blocks(components))
        self.given = {Port(*name): value for name, value in blueprint.values}
        self.behind = {name: [Port(*each) for each in names] for name, names in blueprint.ports.items()}
        self.inner = {name: self._variable(ports[0]) for name, ports in self.behind.items()}
        self.outputs = {self.behind[name][0]: v for name, v in self.inner.items() if not v.is_settable}
        self.changing = [
            (_PREFIX + name, port)
            for name, variable in self.inner.items()
            for port in self.behind[name]
            if variable.causality == "input" or variable.tunable
        ]
        """The attributes that the host may set during a run, each with the variable that gets it."""
        following = {
            name for name, model in self.models.items() if any(v.feedthrough for v in model.variables.values())
        }
        self.tuning = [
            port for _, port in self.changing if port.component in following and self._variable(port).tunable
        ]
        """The parameters that an output may follow at once as well."""
        self._sources = {Port(*target): Port(*source) for target, source in blueprint.sources}
        self._open = {port: name for name, ports in self.behind.items() for port in ports}
        inputs = [variable for variable in self.inner.values() if variable.causality == "input"]
        self.has_smooth_inputs = any(v.type == "Real" and v.role != Role.PACE for v in inputs)
        seeded = [Port(name, model.roles[Role.SEED]) for name, model in self.models.items() if Role.SEED in model.roles]
        self.seeds = {port: self._variable(port).start for port in seeded}
        self.seed = mixed_seed(*self.seeds.values())

    def _variable(self, port: Port) -> Variable:
        if port.component == POOL:
            return _POOL_SIZE._replace(start=self.blueprint.pools[port.variable])
        variable = self.models[port.component].variable(port.variable)
        return variable._replace(start=self.given.get(port, variable.start))

    def values(self, block: Any) -> list[tuple[Port, Value]]:
        """What the host has set."""
        settable = (name for name, variable in self.inner.items() if variable.is_settable)
        return [
            (port, self._variable(port).accept(getattr(block, _PREFIX + name)))
            for name in settable
            for port in self.behind[name]
        ]

    def variables(self) -> Iterator[Variable]:
        """The ports, and what masters need to couple them exactly."""
        for name, inner in self.inner.items():
            port, start = self.behind[name][0], float(inner.start) if name in self.blueprint.reals else inner.start
            shared = {key: getattr(inner, key) for key in ("unit", "min", "max", "tunable", "parse", "choices")}
            variable = Variable(inner.causality, start, inner.description, name, attribute=_PREFIX + name, **shared)
            if inner.is_settable:
                kept = inner.role if inner.role in (Role.PACE, Role.REQUIRED) else ""
                yield variable._replace(role=kept, causality="input" if inner.causality == "input" else "parameter")
                continue
            upstream = self._upstream(port)
            follows = tuple(dict.fromkeys(self._open[each] for each in upstream if each in self._open))
            getter = partial(self._read, port=port, follows=tuple(upstream) if follows else (), kind=type(start))
            coupling = Coupling(stepwise=f"coupling.isStepwise.{name}", delay="coupling.delay")
            if self.blueprint.conserve and port.component not in self.stations and has_mean(inner):
                coupling = coupling._replace(last=f"coupling.last.{name}")
                yield _local(coupling.last, 0.0, "Its mean over the last step.", partial(self._mean, port=port))
            yield _local(coupling.stepwise, 0, "1 if it changes only at events.", partial(self.is_stepwise, port=port))
            yield variable._replace(causality="output", getter=getter, feedthrough=follows, coupling=coupling)
        yield _local("coupling.delay", 0.0, "The longest delay inside.", self._longest_delay)

    def _upstream(self, output: Port) -> list[Port]:
        """The inputs inside that an output follows at once."""
        inputs: dict[Port, None] = {}
        for source in (outputs := [output]):
            for port in (Port(source.component, name) for name in self._variable(source).feedthrough):
                if port not in inputs and port in self._sources:
                    outputs.append(self._sources[port])
                inputs[port] = None
        return list(inputs)

    @staticmethod
    def _read(block: Any, port: Port, *, follows: tuple[Port, ...], kind: type) -> Any:
        if follows:
            block.follow_inputs(follows)
        return kind(getattr(*block.inside.outputs[port]))

    @staticmethod
    def _mean(block: Any, port: Port) -> Any:
        return block.means[str(port)]

    def is_stepwise(self, block: Any, port: Port) -> int:
        """Whether an output changes only at events, if the inputs do."""
        couplings = block.inside.couplings
        return int(
            couplings.is_stepwise(port) and (port.component in self.stations or port.component not in couplings.stirred)
        )

    def _longest_delay(self, block: Any) -> float:
        names = ((name, v.coupling.delay) for name, model in self.models.items() for v in model.variables.values())
        delays = (block.inside.network.get(Port(name, variable)) for name, variable in names if variable)
        return float(max((delay for delay in delays if delay < NEVER), default=0.0))


def _local(name: str, start: Value, description: str, getter: Any) -> Variable:
    return Variable("local", start, description, name, getter=getter)
