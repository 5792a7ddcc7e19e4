"""The description of a system: what a system file says, as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from math import inf, isfinite
from os import PathLike
from typing import Any

from ..core.errors import InputError, at, unknown
from ..core.variables import Variable
from ..engine.masters import MASTERS
from ..engine.ports import qualified

MAX_COMPONENTS = 10_000

SINGLE = ""
"""The name of the component in a system made of one block or FMU. Its variables go by their bare names."""

TIMES = ("start_time", "stop_time", "warm_up")
"""The keys that may be dates."""

_POOL = Variable("parameter", 0, "The number of servers.", min=0)


@dataclass
class System:
    """Components, each `{"block": ...}` or `{"fmu": ...}` with optional `"parameters"`, and how to run them."""

    components: dict[str, dict[str, Any]]
    connections: Sequence[str] = ()
    start_time: Any = None
    stop_time: Any = None
    """Each a number, or a date."""
    step_size: float | None = None
    master: str = "jacobi"
    tolerance: float = 1e-3
    conserve: bool = True
    initial: dict[str, float] = field(default_factory=dict)
    input: Any = None
    """A table: its file, a DataFrame, a dict of columns or a structured array."""
    interpolate: bool = False
    record: Sequence[str] | None = None
    seed: int | None = None
    output_interval: float | None = None
    time_unit: str | None = None
    pools: dict[str, int] = field(default_factory=dict)
    warm_up: Any = None
    ports: dict[str, str | list[str]] = field(default_factory=dict)
    """The system's own inputs, outputs and parameters, each with the variables that it stands for."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """Shared values. A component's parameter takes one by giving its name."""
    columns: dict[str, str] = field(default_factory=dict)
    """For headings in the input, the variable that each drives."""
    where: dict[str, Any] = field(default_factory=dict)
    """For headings in the input, the value in the rows to read."""
    lanes: str | None = None
    """The heading in the input whose labels, such as articles, each get a lane in every block that can have them."""
    sheet: str | None = None
    date_order: str | None = None
    time_zone: str | None = None
    midpoint: bool | None = None
    """Whether a stock's level is handed on as it will be halfway through a step. By default only with no step_size."""
    row_length: float | None = None
    """For how long a flow in the input lasts at most. After that it is 0 until the next row."""
    changed: Sequence[str] = ()
    """The variables that have been given a value for this run, which then has to have an effect."""
    ssp: Any = None
    """What an SSP says beyond the keys above: its `Extras`."""

    def __post_init__(self) -> None:
        _require(isinstance(self.components, dict) and self.components, "components", "give at least one component")
        _require(len(self.components) <= MAX_COMPONENTS, "components", f"give at most {MAX_COMPONENTS}")
        _require(SINGLE not in self.components or len(self.components) == 1, "components", "give each a name")
        self.components = {name: _checked_component(name, spec) for name, spec in self.components.items()}
        for key in ("connections", "record"):
            texts = getattr(self, key) or ()
            _require(
                isinstance(texts, list | tuple) and all(isinstance(t, str) for t in texts), key, "use a list of texts"
            )
        for key in ("start_time", "stop_time", "step_size", "tolerance", "output_interval", "warm_up"):
            value = getattr(self, key)
            if key in TIMES and is_dated(value):
                continue
            _require(value is None or _is_number(value), f"{key} = {value!r}", "use a finite number")
            _require(
                value is None or value > 0 or key.endswith(("time", "up")), f"{key} = {value!r}", "use a number above 0"
            )
        is_length = self.row_length in (None, inf) or (_is_number(self.row_length) and (self.row_length or 0) > 0)
        _require(is_length, f"row_length = {self.row_length!r}", "use a number above 0, or inf")
        for key in ("conserve", "interpolate"):
            _require(isinstance(getattr(self, key), bool), f"{key} = {getattr(self, key)!r}", "use true or false")
        _require(isinstance(self.midpoint, bool | None), f"midpoint = {self.midpoint!r}", "use true or false")
        _require(self.seed is None or isinstance(self.seed, int), f"seed = {self.seed!r}", "use a whole number")
        _require(isinstance(self.initial, dict), "initial", "use a table of conditions")
        self.initial = _flattened(self.initial)
        for name, value in self.initial.items():
            _require(_is_number(value), f"initial: {name} = {value!r}", "use a finite number")
        for key in ("time_unit", "lanes", "sheet", "date_order", "time_zone"):
            _require(isinstance(getattr(self, key), str | None), f"{key} = {getattr(self, key)!r}", "use a text")
        _require(
            self.date_order in (None, "dmy", "mdy", "ymd"), f"date_order = {self.date_order!r}", "use dmy, mdy or ymd"
        )
        for key in ("pools", "ports", "parameters", "columns", "where"):
            _require(isinstance(getattr(self, key), dict), key, "use a table of names")
        self.pools = {name: _POOL._replace(name=f"pools.{name}").accept(size) for name, size in self.pools.items()}  # type: ignore[misc]
        self.ports, self.parameters, self.columns, self.where = map(
            _flattened, (self.ports, self.parameters, self.columns, self.where)
        )
        for heading, meant in self.columns.items():
            _require(isinstance(meant, str), f"columns.{heading}", "name a variable")
        for name in self.ports:
            names = self.behind(name)
            _require(names and all(isinstance(each, str) for each in names), f"ports.{name}", "name a variable")
        self.master = str(self.master).lower().replace("_", "-")
        if self.master not in MASTERS:
            raise unknown("master", self.master, MASTERS)

    def behind(self, name: str) -> list[str]:
        """The variables that a port or a shared parameter stands for. Any other name stands for itself."""
        meant = self.ports.get(name, name)
        names = meant if isinstance(meant, list | tuple) else [meant]
        return [user for each in names for user in self._users(each) or [each]]

    def _users(self, shared: object) -> list[str]:
        return [
            qualified(component, key)
            for component, spec in (
                self.components.items() if isinstance(shared, str) and shared in self.parameters else ()
            )
            for key, value in spec["parameters"].items()
            if isinstance(value, str) and value == shared
        ]

    def pool_in(self, name: str) -> str:
        """The pool that a name such as `pools.tellers` means, if any."""
        pool = name.removeprefix("pools.")
        return pool if pool != name and pool in self.pools else ""

    def split(self, name: str) -> tuple[str, str]:
        """The component and the variable in `component.variable`. Both may have dots of their own."""
        if SINGLE in self.components:
            return SINGLE, name
        component = name
        while "." in component:
            component = component.rpartition(".")[0]
            if component in self.components:
                return component, name[len(component) + 1 :]
        if "." not in name:
            raise InputError(f"{name!r} names no component. Write it as component.variable")
        raise unknown("component", component, self.components)

    def with_values(self, values: Mapping[str, Any]) -> "System":
        """A copy with other parameters, each given as `component.variable`, as a port or as `pools.name`."""
        changed = replace(self)
        for name, value in values.items():
            if name in self.parameters:
                changed.parameters[name] = value
                continue
            for meant in self.behind(name):
                if pool := self.pool_in(meant):
                    changed.pools[pool] = value
                else:
                    component, variable = self.split(meant)
                    changed.components[component]["parameters"][variable] = value
        return replace(changed)

    def overridden(self, values: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> "System":
        """The same for values that a user gives for a run. Each has to have an effect, so none may come twice."""
        pairs = list(values.items() if isinstance(values, Mapping) else values)
        names = list(self.changed)
        for name, _ in pairs:
            # One component may depart from a shared value, so that counts under its own name.
            for meant in [name] if name in self.parameters else self.behind(name):
                if meant in names:
                    raise NoEffect(f"{meant} is given a value twice, so one would have no effect. Remove one")
                names.append(meant)
        return replace(self.with_values(dict(pairs)), changed=names)

    def resolved(self) -> "System":
        """A copy in which the components have the shared values themselves."""
        if not self.parameters:
            return self
        changed = [meant for name in self.changed for meant in self.behind(name)]
        for name in (name for name in self.changed if name in self.parameters and self.behind(name) == [name]):
            raise NoEffect(f'parameters.{name} has no effect, since no parameter is given as "{name}"')
        values = {meant: value for name, value in self.parameters.items() for meant in self._users(name)}
        ports: dict[str, Any] = {name: self.behind(name) for name in self.ports}
        return replace(self.with_values(values), parameters={}, ports=ports, changed=changed)


class NoEffect(InputError):
    """A value is overridden, or switched off."""


def is_dated(time: object) -> bool:
    """Whether a setting for a time is meant as a date."""
    if isinstance(time, str):
        return any(map(str.isdigit, time))
    return isinstance(time, date) or type(time).__name__ == "datetime64"


def _checked_component(name: str, spec: Any) -> dict[str, Any]:
    place = f"components.{name}"
    _require(isinstance(spec, dict), place, "use a table with block or fmu")
    with at(place):
        for key in spec:
            if key not in ("block", "fmu", "parameters"):
                raise unknown("key", str(key), ("block", "fmu", "parameters"))
    sources = [spec[key] for key in ("block", "fmu") if key in spec]
    _require(
        len(sources) == 1 and isinstance(sources[0], str | PathLike | type), place, "name either a block or an fmu"
    )
    parameters = spec.get("parameters", {})
    _require(isinstance(parameters, dict), f"{place}.parameters", "use a table of names and values")
    log = {key: value for key, value in parameters.items() if key == "arrivalLog"}  # which may be a dict of columns
    return {**spec, "parameters": {**_flattened({k: v for k, v in parameters.items() if k not in log}), **log}}


def _flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `entity.size` as a table within a table."""
    flat = {}
    for key, value in table.items():
        inner = _flattened(value) if isinstance(value, dict) else {"": value}
        flat.update({f"{key}.{name}" if name else key: item for name, item in inner.items()})
    return flat


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, bool) and abs(value) < 1e300 and isfinite(value)


def _require(condition: object, place: str, remedy: str) -> None:
    if not condition:
        raise InputError(f"{place}: {remedy}")
