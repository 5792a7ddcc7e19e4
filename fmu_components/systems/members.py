"""The components of a system: blocks in this process, and FMUs."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pythonfmu.enums import Fmi2Status

from ..core.arrays import split_lane
from ..core.component import Component
from ..core.errors import InputError, at
from ..core.model import Model
from ..core.units import SECOND, Unit
from ..core.variables import Role, Value, Variable
from ..engine.ports import Port
from ..packaging.registry import find_block, make_component
from ..slave.component import SlaveComponent
from ..slave.lane_values import WIDTH, first_lane, is_list
from ..slave.lanes import WideAssembly
from ..slave.widths import names_in_a_lane
from .arrival_logs import with_log_read
from .lane_labels import LaneLabels
from .system import System
from .units import named_unit, scaled, time_unit, unit_of
from .values import as_quantity, elements

if TYPE_CHECKING:
    from .fmus.description import Description
    from .fmus.instance import Unpacked

log = logging.getLogger("fmu_components")


class Members:
    """Reads what each component is. No FMU's code runs before `components` is called."""

    def __init__(self, system: System, cleanup: ExitStack, labels: Sequence[str] = ()) -> None:
        """With `labels`, each block that can have lanes and has no width gets one lane for each."""
        self.lanes = LaneLabels(labels)
        self.models: dict[str, Model] = {}
        self.values: dict[str, dict[str, Value]] = {}
        """The values that each component is still to be given."""
        self.blocks: dict[str, SlaveComponent] = {}
        self.made_from: dict[str, tuple[type, dict[str, Any]]] = {}
        """Each block's class and parameters."""
        self.fmus: dict[str, Description] = {}
        self.time_unit = time_unit(system.time_unit)
        self._cleanup = cleanup.enter_context(ExitStack())
        self._classes: dict[object, type] = {}
        self._unpacked: dict[Path, Unpacked] = {}
        self._folders: dict[str, Unpacked] = {}
        self._through_ports = system.ssp.parameters if system.ssp else {}
        texts = [value for spec in system.components.values() for value in spec["parameters"].values()]
        for name, spec in system.components.items():
            with at(name and f"components.{name}"):
                if "fmu" in spec:
                    self._add_fmu(name, Path(spec["fmu"]).resolve(), spec["parameters"])
                else:
                    self.add_block(name, spec["block"], with_log_read(spec["parameters"], texts))

    def add_block(self, name: str, source: Any, parameters: Mapping[str, Any]) -> None:
        """Make a block, in place of any of that name."""
        if source not in self._classes:
            self._classes[source] = find_block(source)
        slave, labels = self._classes[source], self.lanes.labels
        names = names_in_a_lane(slave, _without_units(parameters)) if labels else ()
        if names and WIDTH.accept(parameters.get(WIDTH.name, len(labels))) == len(labels):
            parameters = {**self.lanes.numbered_keys(parameters, names), WIDTH.name: len(labels)}
        parameters = self._with_numbers(name, slave, parameters)
        block = self.blocks[name] = make_component(
            slave, parameters, name=name, messages=_Relay(name or slave.__name__)
        )
        self.models[name], self.values[name] = block.model, {}
        self.made_from[name] = (slave, parameters)
        if names and parameters[WIDTH.name] == len(labels):
            self.lanes.note(name, block.model)
            if isinstance(block.assembly, WideAssembly):
                block.assembly.labels = labels

    def _with_numbers(self, name: str, slave: type, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """A block's parameters, with each quantity such as `2 h` in the unit of its variable."""
        numbers, plain = dict(parameters), _without_units(parameters)
        if measured := [key for key in parameters if key not in plain]:
            lone = first_lane({key: value for key, value in plain.items() if key != WIDTH.name and "[" not in key})
            self.models[name] = make_component(slave, lone).model
            variables = self.models[name].variables
            for key in measured:
                if (variable := key if key in variables else split_lane(key)[0]) in variables:
                    each = [self._in_own_unit(Port(name, variable), item) for item in _items(parameters[key])]
                    numbers[key] = each if is_list(parameters[key]) else each[0]
        return numbers

    def rebuild(self, name: str, settings: Mapping[str, Any]) -> None:
        """Make a block again, with more values."""
        (slave, parameters), values = self.made_from[name], self.values[name]
        with at(name and f"components.{name}"):
            self.add_block(name, slave, {**parameters, **settings})
        self.values[name] = values

    def variable(self, port: Port) -> Variable:
        """What is known of a port."""
        return self.models[port.component].variable(port.variable)

    def value(self, port: Port) -> Value:
        """What a parameter or an input starts as."""
        return self.values[port.component].get(port.variable, self.variable(port).start)

    def unit(self, port: Port) -> Unit | None:
        """That of a variable in this system, if it has one."""
        return unit_of(self.models[port.component], port.variable, self.time_unit)

    def is_given(self, port: Port) -> bool:
        """Whether the user has given it a value."""
        name = port.component
        if name not in self.blocks:
            return port.variable in self.values[name]
        return any(each in self.made_from[name][1] for each in (port.variable, split_lane(port.variable)[0]))

    def elements(self, port: Port) -> list[Port]:
        """The variables behind a user's name, which may be that of an array, or have the label of a lane."""
        model, port = self.models[port.component], self.lanes.numbered(port)
        if port.variable in model.variables or port.variable not in model.arrays:
            return [Port(port.component, model.variable(port.variable).name)]
        return [Port(port.component, element) for element in model.arrays[port.variable]]

    def is_station(self, name: str) -> bool:
        """Whether a component is an entity block in this process."""
        return name in self.blocks and hasattr(self.blocks[name].slave, "take_arrivals")

    def _add_fmu(self, name: str, path: Path, parameters: Mapping[str, Any]) -> None:
        self._folders[name] = _unpacked(path, self._unpacked, self._cleanup)
        self.fmus[name] = description = self._folders[name].description.sized(parameters)
        self.models[name], self.values[name] = description.model, {}
        if len(self.lanes.labels) > 1:
            self.lanes.note(name, description.model)
            parameters = {self.lanes.numbered(Port(name, key)).variable: value for key, value in parameters.items()}
        own = description.time_unit
        if name and own and own.powers and own.to_base not in (self.time_unit.to_base, SECOND.to_base):
            raise InputError(f'it counts its time in {own.name}. Give the system time_unit = "{own.name}"')
        for key, value in elements(description.model, parameters):
            if not (variable := description.model.variable(key)).is_settable:
                raise InputError(f"{key} cannot be set: the FMU works it out")
            value = variable.accept(self._in_own_unit(Port(name, key), value), check=False)
            through = self._through_ports.get(Port(name, variable.name))
            self.values[name][variable.name] = variable.accept(through(value), check=False) if through else value

    def _in_own_unit(self, port: Port, value: Any) -> Any:
        variable = self.variable(port)
        if not (quantity := as_quantity(value)) or (variable.type != "Real" and variable.role != Role.EXPRESSION):
            return value
        with at(f"{port.variable} = {value!r}"):
            if variable.role == Role.EXPRESSION:  # in which only times have a unit
                return repr(scaled(quantity[0], named_unit(quantity[1]).to(self.time_unit)))
            if not (unit := self.unit(port)):
                raise InputError("it declares no unit to convert to. Give the number alone")
            given = self.models[port.component].units.get(quantity[1], Unit(""))
            return (given if given.powers else named_unit(quantity[1])).to(unit)(quantity[0])

    def components(self) -> dict[str, Component]:
        """All of them, with the FMUs loaded."""
        return self._with_fmus(self.blocks, self._folders, self._cleanup)

    def may_repeat(self, name: str) -> bool:
        """Whether a component can be run on trial. One that cannot take a step back may act on the world outside."""
        model = self.models[name]
        return model.is_block or (name in self.fmus and model.can_roll_back)

    @contextmanager
    def doubles(self, names: Collection[str]) -> Iterator[dict[str, Component]]:
        """New components like some of them, for a trial run."""
        blocks = {
            name: make_component(slave, parameters, name=name, messages=_Relay(name))
            for name, (slave, parameters) in self.made_from.items()
            if name in names
        }
        with ExitStack() as cleanup:
            copies: dict[Path, Unpacked] = {}  # a fatal error spoils all instances of one library
            folders = {
                name: each if self.models[name].is_block else _unpacked(each.description.path, copies, cleanup)
                for name, each in self._folders.items()
                if name in names
            }
            yield self._with_fmus(blocks, folders, cleanup)

    def _with_fmus(
        self, blocks: Mapping[str, Component], folders: Mapping[str, "Unpacked"], cleanup: ExitStack
    ) -> dict[str, Component]:
        components = dict(blocks)
        for name, folder in folders.items():
            from .fmus.component import FmuComponent

            description = self.fmus[name]
            structure = {key: value for key, value in self.values[name].items() if description.is_structural(key)}
            components[name] = loaded = FmuComponent(name, folder, description, structure)
            cleanup.callback(loaded.close)
            with at(name):
                loaded.configure()
        return {name: components[name] for name in self.models if name in components}


def _unpacked(path: Path, known: dict[Path, "Unpacked"], cleanup: ExitStack) -> "Unpacked":
    from .fmus.instance import Unpacked  # FMPy takes longer to import than many runs take

    if path not in known or known[path].description.fmi.coSimulation.canBeInstantiatedOnlyOncePerProcess:
        folder = cleanup.enter_context(TemporaryDirectory(prefix="fmu-components-", ignore_cleanup_errors=True))
        known[path] = Unpacked(path, Path(folder))
    return known[path]


def _without_units(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in parameters.items() if not any(map(as_quantity, _items(value)))}


def _items(value: Any) -> Any:
    return value if is_list(value) else [value]


class _Relay(list[Any]):
    """Stands in for a slave's queue of messages, and logs each at once."""

    def __init__(self, name: str) -> None:
        self.name = name

    def append(self, message: Any) -> None:
        if message.status != Fmi2Status.ok or message.category == "logEvents":
            log.log(logging.WARNING if message.status else logging.INFO, "%s: %s", self.name, message.msg)
