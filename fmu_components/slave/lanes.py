"""Any block, many times over: one slave whose lanes are lone blocks that share a clock."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any, ClassVar

from pythonfmu import Fmi2Slave

from ..core.arrays import in_lane, split_index
from ..core.clock import Clock
from ..core.errors import InputError
from ..core.model import role_of
from ..core.variables import Coupling, Flow, Role, Value, Variable
from .assembly import Assembly, Held
from .block import Block
from .lane_values import WIDTH, LaneValues
from .law import Law, has_law
from .relay import Relay

MAX_VARIABLES = 2_000_000

_EARLIEST = (Role.EVENT_TIME, Role.TIME_TO_JUMP, Role.RESOLVED_TIME)
"""The roles of which the block tells the least that any lane does."""
_DESCRIBING = ("description", "author", "license", "version", "copyright", "default_experiment", "log_categories")
"""The class attributes that PythonFMU puts into a model description."""


class Lanes(Block, tag="lanes", fields=""):
    """The base of the classes that `widened` makes."""

    lone: ClassVar[type[Block]]
    _assembly: "WideAssembly"

    def __init__(self, values: LaneValues, *, place: int = 0, **kwargs: Any) -> None:
        Fmi2Slave.__init__(self, **kwargs)
        self._assembly = WideAssembly(self, place)
        self._assembly.add_lanes(values, kwargs)

    def start(self) -> None:
        self._assembly.on_touched(Assembly.ensure_started)

    def step(self, dt: float) -> None:
        steps = self._assembly.steps
        try:
            for step in steps:
                step(dt)
        except InputError as error:
            raise self._assembly.blamed(steps.index(step), error) from None

    def sampling_step(self) -> float:
        return min(float(lane.block.sampling_step()) for lane in self._assembly.lanes)


def _continuous_law(block: Lanes) -> Law:
    from .lane_laws import LaneLaws  # here, so that co-simulation starts without

    return LaneLaws(block._assembly)


@cache
def widened(lone: Any) -> type[Lanes]:
    """The class with lanes of this one, which goes by the same name."""
    body = {name: vars(lone).get(name) for name in ("__doc__", "__module__")}
    body.update({name: getattr(lone, name) for name in _DESCRIBING if hasattr(lone, name)})
    body.update(lone=lone, **({"continuous_law": _continuous_law} if has_law(lone) else {}))
    return type(Lanes)(lone.__name__, (Lanes,), body, tag=f"{lone.saved_as} with lanes", fields="")  # type: ignore[no-any-return, misc]


class WideAssembly(Assembly):
    """Shows the variables of the lanes as arrays. Each element stays an attribute of its own lane."""

    def add_lanes(self, values: LaneValues, options: Mapping[str, Any]) -> None:
        """Make the lanes. `options` are PythonFMU's."""
        self.values = values
        self.labels: Sequence[object] = range(1, values.width + 1)
        """What messages call each lane."""
        self._touched = dict.fromkeys(range(values.width))
        """The lanes that have been given a value since they last started, or were checked."""
        self._index: dict[int, int] = {}
        """The lane of each holder, by its `id`."""
        self.lanes = [self._new_lane(index, options) for index in range(values.width)]
        self.steps: list[Callable[[float], None]] = [lane.block.step for lane in self.lanes]
        first = self.lanes[0].held
        # A master sets these switches for each input, so each lane needs its own.
        switched = {name for v, _ in first.values() for name in (v.coupling.changes, v.coupling.averaging)}
        self._shared = {name for name, (v, _) in first.items() if _is_one_for_all(v)} - {*values.own, *switched}
        """The variables that there is one of for all lanes."""
        names = [name for name in first if name not in self._shared]
        names += filter(None, (variable.coupling.integrates for variable, _ in first.values()))
        self._patterns = {name: _pattern(name) for name in names}
        self._declare_arrays()
        self.held[WIDTH.name] = Held(WIDTH._replace(start=values.width), values)

    def _new_lane(self, index: int, options: Mapping[str, Any]) -> Assembly:
        block = self.block.lone(self.values.of_lane(index), place=self.place, is_lane=True, **options)
        lane: Assembly = block._assembly
        lane.use_clock(self.clock)
        lane.warned = self.warned  # one warning will do for all lanes
        block.log_queue = Relay(self.block, partial(self._lane_name, index))
        for holder in (block, *lane.parts.values()):
            self._index[id(holder)] = index
        if not index:
            self._names = lane.held.keys()
            if len(self._names) * self.values.width > MAX_VARIABLES:
                raise InputError(
                    f"width = {self.values.width}: with {len(self._names)} variables in each lane, "
                    f"use at most {MAX_VARIABLES // len(self._names)}"
                )
        elif lane.held.keys() != self._names:
            name = min(lane.held.keys() ^ self._names)
            raise InputError(f"of the lanes 1 and {index + 1}, only one has {name}. All need the same variables")
        return lane

    def _names_in(self, index: int) -> dict[str, str]:
        """What the names in a lone block's declarations are in a lane, unless they stay the same."""
        number = str(index + 1)
        return {name: number.join(pieces) for name, pieces in self._patterns.items()}

    def _declare_arrays(self) -> None:
        arrays: dict[str, list[Held]] = {split_index(name)[0]: [] for name in self._names}
        for name in (name for name in self._names if name in self._shared):
            arrays[split_index(name)[0]].append(self._one_for_all([lane.held[name] for lane in self.lanes]))
        own = [(name, arrays[split_index(name)[0]]) for name in self._names if name not in self._shared]
        for index, lane in enumerate(self.lanes):
            names = self._names_in(index)
            for name, array in own:
                variable, holder = lane.held[name]
                array.append(Held(_renamed(variable, names), holder))
        self.held.update((held.variable.name, held) for array in arrays.values() for held in array)

    def _one_for_all(self, helds: list[Held]) -> Held:
        variable = helds[0].variable
        if variable.causality == "setting":
            return helds[0]
        every = _Every([held.holder for held in helds], variable)
        if role_of(variable) not in _EARLIEST:
            return Held(variable._replace(attribute="value"), every)
        lanes = range(1, len(helds) + 1)
        followed = tuple(in_lane(name, lane) for name in variable.feedthrough for lane in lanes)
        return Held(variable._replace(attribute="least", getter=attrgetter("least"), feedthrough=followed), every)

    def _lane_name(self, index: int) -> str:
        return f"lane {self.labels[index]}"

    def blamed(self, index: int, error: Exception) -> InputError:
        """An error, with the lane that it is from."""
        return InputError(f"{self._lane_name(index)}: {error}")

    def on_touched(self, action: Callable[[Assembly], object]) -> None:
        """Do something with each lane that has been given a value since this was last called."""
        for index in self._touched:
            try:
                action(self.lanes[index])
            except InputError as error:
                raise self.blamed(index, error) from None
        self._touched = {}

    def _touch_all(self) -> None:
        self._touched = dict.fromkeys(range(len(self.lanes)))

    # As for any block.

    def members(self) -> Iterator[tuple[str, Assembly]]:
        return ((f" {number}", lane) for number, lane in enumerate(self.lanes, 1))

    def use_clock(self, clock: Clock) -> None:
        self.clock = clock
        for lane in self.lanes:
            lane.use_clock(clock)

    def write(self, held: Held, value: Value) -> None:
        if value != held.read():
            index = self._index.get(id(held.holder))
            for each in range(len(self.lanes)) if index is None else (index,):
                self._touched[each] = None
                self.lanes[each].is_started = self.is_running
        super().write(held, value)

    def rewind(self, start_time: float) -> None:
        self.clock.rewind(start_time)
        self.set_progress(False, self.is_running)

    def finish_initialization(self) -> None:
        self._touch_all()
        self.on_touched(Assembly.finish_initialization)
        self.is_started = self.is_running = True

    def check_tuning(self) -> None:
        self.on_touched(Assembly.check_tuning)

    def set_progress(self, is_started: bool, is_running: bool) -> None:
        self.is_started, self.is_running = is_started, is_running
        self._touch_all()
        for lane in self.lanes:
            lane.set_progress(is_started, is_running)

    def needed_at_start(self, name: str) -> list[str]:
        index = self._index.get(id(self.held[name].holder))
        needed = self.lanes[0].start_variables
        lanes = map(self._names_in, range(len(self.lanes)) if index is None else (index,))
        return [*dict.fromkeys(names.get(each, each) for names in lanes for each in needed)]


def _is_one_for_all(variable: Variable) -> bool:
    """Numbers differ from lane to lane. Switches, choices and texts hardly ever do, and are best set once."""
    if variable.causality == "setting" or role_of(variable) in (Role.LOOK_AHEAD, *_EARLIEST):
        return True
    is_number = variable.type in ("Real", "Integer") and not variable.choices
    return variable.causality == "parameter" and not is_number


def _pattern(names: str) -> list[str]:
    """Names with spaces between them, in the pieces that the number of a lane joins."""
    return " ".join(in_lane(name, "\0") for name in names.split()).split("\0")


def _renamed(variable: Variable, names: Mapping[str, str]) -> Variable:
    if variable.causality not in ("input", "output"):
        return variable._replace(name=names[variable.name])
    coupling, flow, followed = variable.coupling, variable.flow, variable.feedthrough
    return variable._replace(
        name=names[variable.name],
        unless=names.get(variable.unless, variable.unless),
        feedthrough=tuple(map(names.get, followed, followed)),
        coupling=Coupling._make(map(names.get, coupling, coupling)) if any(coupling) else coupling,
        flow=flow and Flow._make(map(names.get, flow, flow)),
    )


class _Every:
    """One variable of all lanes, as an attribute."""

    def __init__(self, holders: list[Any], variable: Variable) -> None:
        self.holders, self.attribute = holders, variable.attribute
        self.read = variable.getter or attrgetter(variable.attribute)

    @property
    def value(self) -> Any:
        return getattr(self.holders[0], self.attribute)

    @value.setter
    def value(self, value: Value) -> None:
        attribute = self.attribute
        for holder in self.holders:
            setattr(holder, attribute, value)

    @property
    def least(self) -> Any:
        return min(map(self.read, self.holders))
