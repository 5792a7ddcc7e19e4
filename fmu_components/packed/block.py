"""The block that a packed system is."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf
from typing import Any, ClassVar

from pythonfmu import DefaultExperiment

from ..blocks.parts import common
from ..core.clock import NEVER
from ..core.errors import InputError, SimulationError
from ..core.variables import Role, Value, mixed_seed
from ..engine.ports import Port
from ..slave import Block, Parameter, Part, for_master, part
from ..slave.component import SlaveComponent
from ..slave.relay import Relay
from ..slave.state import StateKeeper
from .blueprint import Blueprint
from .inside import Inside, Origin, entity_blocks
from .ports import Ports


def packed_class(
    name: str, classes: Mapping[str, type], blueprint: Blueprint, description: str
) -> type["PackedSystem"]:
    """The block for a system, whose components are of these classes."""
    body = {"classes": classes, "blueprint": blueprint, "__doc__": description, "__module__": __name__}
    if blueprint.stop_time is not None:
        body["default_experiment"] = DefaultExperiment(blueprint.start_time, blueprint.stop_time)
    return type(PackedSystem)(name, (PackedSystem,), body, tag=f"system {name}", fields="")  # type: ignore[no-any-return, misc]


class _Contents:
    """What a packed system has beside its values. `inside` is there once it has started."""

    ports: Ports
    inside: Any = None
    setters: dict[Port, tuple[str, Callable[[Value], None]]]
    """For each variable inside that the host may change, the attribute with its value and what passes that on."""


class _Holder(Part, tag="system holder", fields=""):
    """What a part is made with is no state, so a restore leaves it in place."""

    def __init__(self) -> None:
        self.contents = _Contents()


class PackedSystem(Block, tag="packed system", fields="stop_time means"):
    """The engine takes its own steps within each of the host's."""

    classes: ClassVar[Mapping[str, type]]
    blueprint: ClassVar[Blueprint]

    holder = part(_Holder)
    stop_time: float | None = None

    @for_master("The number of components.", "coupling.components", role=Role.PACKED)
    def component_count(self) -> int:
        return len(self.classes)

    def _new_components(self) -> dict[str, SlaveComponent]:
        return {
            name: SlaveComponent(
                self.classes[name],
                values,
                name=name,
                resources=self.resources,
                messages=Relay(self, partial(str, name)),
            )
            for name, values in self.blueprint.components.items()
        }

    def extra_variables(self, values: Mapping[str, Any]) -> Iterator[Any]:
        components = self._new_components()
        self.holder.contents.ports = ports = Ports(self.blueprint, components)
        yield from ports.variables()
        if ports.seeds:
            about = "Selects the random streams. As it is, they are those of the system file."
            yield Parameter(ports.seed, about, name="seed", role=Role.SEED)
        if entity_blocks(components):
            warm_up = NEVER if self.blueprint.warm_up is None else float(self.blueprint.warm_up)
            yield Parameter(warm_up, "The time at which the statistics start anew.", name="warmUp", role=Role.WARM_UP)
        else:
            yield common.time_to_jump(PackedSystem._time_to_jump)._replace(attribute="timeToJump")  # type: ignore[attr-defined]
        yield common.time_of_next_event("something next happens inside")(PackedSystem._time_of_next_event)

    @property
    def ports(self) -> Ports:
        return self.holder.contents.ports

    @property
    def inside(self) -> Inside:
        return self.holder.contents.inside  # type: ignore[no-any-return]

    def setup_experiment(
        self, start_time: float, stop_time: float | None = None, tolerance: float | None = None
    ) -> None:
        super().setup_experiment(start_time)
        self.stop_time = stop_time

    def start(self) -> None:
        values = self.ports.values(self)
        if seeds := self.ports.seeds:
            choice = (
                self.seed,
                self._assembly.twin_number(self.seed) if self.seed else (self.instance_name, self._assembly.place),
            )
            values += [
                (port, mixed_seed(choice, seed)) for port, seed in seeds.items() if choice != (self.ports.seed, 0)
            ]
        if getattr(self, "warmUp", NEVER) != (NEVER if self.blueprint.warm_up is None else self.blueprint.warm_up):
            values += [(Port(name, "warmUp"), self.warmUp) for name in self.ports.stations]
        self._begin(Origin(self.start_time, self.stop_time, values))
        self.means = {str(port): self.inside.network.get(port) for port in self.inside.meters}

    def _begin(self, origin: Origin) -> None:
        with _as_bad_input():
            inside = Inside(self.blueprint, self._new_components(), origin)
        contents = self.holder.contents
        contents.inside = inside
        contents.setters = {port: (attribute, inside.setter(port)) for attribute, port in self.ports.changing}

    def _take_inputs(self, only: Iterable[Port] | None = None) -> None:
        """Pass on what the host has set."""
        setters = self.holder.contents.setters
        chosen = setters.values() if only is None else [setters[port] for port in only if port in setters]
        for attribute, set_value in chosen:
            set_value(getattr(self, attribute))

    def follow_inputs(self, inputs: Sequence[Port]) -> None:
        """Bring some inputs inside up to date, which takes no longer for there being other lanes."""
        with _as_bad_input():
            self._take_inputs([*inputs, *self.ports.tuning])
            self.inside.pass_on(inputs)

    def step(self, dt: float) -> None:
        with _as_bad_input():
            self._take_inputs()
            self.inside.step_to(self.elapsed)
        if dt:
            self.means = {str(port): meter.area / dt for port, meter in self.inside.meters.items()}

    def _time_to_jump(self) -> float:
        with _as_bad_input():
            self._take_inputs()
            self.inside.network.run(self.inside.present)
        return min(self.inside.time_to_event(), self.inside.time_to_jump(), NEVER)

    def _time_of_next_event(self) -> float:
        """A master has to step to these. With smooth inputs each step makes a jump, so jumps are then left out."""
        may_breed = self.ports.stations and self.ports.has_smooth_inputs
        wait = min(self.inside.time_to_event(), inf if may_breed else self.inside.time_to_jump())
        return min(self.time + wait, NEVER)

    def sampling_step(self) -> float:
        outputs = (port for port, variable in self.ports.outputs.items() if variable.type == "Real")
        is_stepwise = all(
            port.component in self.ports.stations or self.ports.is_stepwise(self, port) for port in outputs
        )
        return inf if is_stepwise and not self.ports.has_smooth_inputs else self.inside.step_size

    # Saved states, in PythonFMU's way. Until the system runs, its values say all.

    def _get_fmu_state(self) -> dict[str, Any]:
        return self.inside.save() if self._assembly.is_running else {}

    def _set_fmu_state(self, state: dict[str, Any]) -> None:
        if state:
            if not self.inside or self.inside.origin != state["origin"]:
                self._begin(state["origin"])
            self.inside.restore(state)

    def restored(self) -> None:
        if not self._assembly.is_running:
            self.start()

    def _fmu_state_to_bytes(self, state: dict[str, Any]) -> bytes:
        from ..slave.state_bytes import to_bytes  # here, since most runs never serialize

        keepers, parts = self._keepers(state), state.get("components", {})
        texts = {name: to_bytes(each, keepers[name]).decode() for name, each in parts.items()}
        return json.dumps(state and {**state, "components": texts}).encode()

    def _fmu_state_from_bytes(self, data: bytes) -> dict[str, Any]:
        from ..slave.state_bytes import from_bytes

        if not (state := dict(json.loads(data))):
            return {}
        start_time, stop_time, values = state["origin"]
        state["origin"] = Origin(start_time, stop_time, [(Port(*port), value) for port, value in values])
        keepers = self._keepers(state)
        if others := keepers.keys() ^ state["components"].keys():
            raise InputError(f"the state is from a system that differs in the component {min(others)}")
        parts = {name: from_bytes(text.encode(), keepers[name]) for name, text in state["components"].items()}
        return {**state, "components": parts}

    def _keepers(self, state: dict[str, Any]) -> dict[str, StateKeeper]:
        with _as_bad_input():
            inside = self.inside or (state and Inside(self.blueprint, self._new_components(), state["origin"]))
        return {name: each.keeper for name, each in inside.components.items()} if inside else {}


@contextmanager
def _as_bad_input() -> Iterator[None]:
    """The message already names the component and the cause."""
    try:
        yield
    except SimulationError as error:
        raise InputError(str(error)) from None
