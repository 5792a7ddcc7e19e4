"""The base class of all blocks: a PythonFMU slave with declared variables and a clock."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pythonfmu import Fmi2Slave
from pythonfmu.enums import Fmi2Status

from .assembly import Assembly
from .part import Declaring


class Block(Declaring, Fmi2Slave, tag="block", fields=""):  # type: ignore[misc]
    """Declare variables and parts as class attributes, then write `start` and `step`.

    Every attribute that these methods assign is part of the saved state. PythonFMU's own methods work as in any slave.
    """

    start_inputs: ClassVar[tuple[str, ...] | None] = None
    """The inputs that `start` reads, if not all. Hosts look for loops in the initialization with this."""
    log_categories: ClassVar[dict[str, str]] = {**Fmi2Slave.log_categories, "logEvents": "Events asked for."}

    # What a block's author writes.

    def start(self) -> None:
        """Lay out the state and outputs from parameters and inputs. It runs again whenever those change
        during initialization, so it must bear combinations that `check` would refuse."""

    def step(self, dt: float) -> None:
        """Advance by `dt` with the inputs held, and set the outputs in force from then on."""
        raise NotImplementedError(f"{type(self).__name__} has no step method")

    def sampling_step(self) -> float:
        """The step that Model Exchange takes unless `communicationStep` is set. Runs after the last `start`.

        Infinity makes the block event-driven: it is stepped to its `timeOfNextEvent` and to each change of an input
        that is not a Real. A step of length 0 then takes the new inputs in.
        """
        return 0.01

    # What a block's author uses.

    @property
    def start_time(self) -> float:
        """The host's time at the start."""
        return self._assembly.clock.start

    @property
    def time(self) -> float:
        """The host's time. In `step` it is the end of the step."""
        return self._assembly.clock.time

    @property
    def elapsed(self) -> float:
        """The time since the start, free of the host's round-off. In `step` it is the end of the step."""
        return self._assembly.clock.elapsed

    @property
    def tolerance(self) -> float:
        """Times closer than this differ only by round-off."""
        return self._assembly.clock.tolerance

    def warn_once(self, topic: str, message: str) -> None:
        """Warn the user, unless that has been done on this topic."""
        if topic not in self._assembly.warned:
            self._assembly.warned.add(topic)
            Fmi2Slave.log(self, message, Fmi2Status.warning)

    # PythonFMU's life cycle.

    def __init__(
        self, values: Mapping[str, Any] | None = None, *, place: int = 0, is_lane: bool = False, **kwargs: Any
    ) -> None:
        """`values` are the start values and settings. `place` tells apart live instances of one name."""
        super().__init__(**{"instance_name": type(self).__name__, **kwargs})
        self._assembly = Assembly(self, place)
        self._assembly.declare_all(values or {})
        if not is_lane:
            self._assembly.register_all()

    def setup_experiment(
        self, start_time: float, stop_time: float | None = None, tolerance: float | None = None
    ) -> None:
        self._assembly.rewind(start_time)

    def exit_initialization_mode(self) -> None:
        self._assembly.finish_initialization()

    def do_step(self, current_time: float, step_size: float) -> bool:
        self.step(self._assembly.clock.advance(current_time, step_size))
        return True
