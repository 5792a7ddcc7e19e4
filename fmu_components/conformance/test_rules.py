"""The rules for every block, on the built FMU. Inputs are made up from the block's declarations."""

import os
import sys
from collections.abc import Iterator
from math import inf, nan
from pathlib import Path
from random import Random
from typing import Any

import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from ..packaging.registry import installed_blocks
from ..systems.packing import build
from .driver import Driver, unpacked
from .hosts import HOSTS, Experiment, HostError

BLOCKS = list(filter(None, os.environ.get("FMU_COMPONENTS_BLOCKS", "").split(","))) or list(installed_blocks())
STEP = 0.25

_PARAMETERS = {"seed": 7, "maximumCapacity": True, "initialValue": 2.0, "departureLimit": 9}
"""Given to the blocks that have them, to make the experiment repeatable and not idle."""
_OF_THE_LAST_STEP = ("meanOutflow", "entitiesOut")


class Subject:
    """The block under test, as an FMU with parameters and rows of inputs that keep it busy."""

    def __init__(self, source: str, folder: Path, fmi: int = 2) -> None:
        self.source, self.fmu = source, build(source, folder, fmi=fmi)
        self.model = unpacked(self.fmu).model
        self.parameters = {name: value for name, value in _PARAMETERS.items() if name in self.model.variables}
        if "arrivals" in self.model.variables and "maximumCapacity" not in self.parameters:  # it would overflow
            self.parameters.pop("departureLimit", None)
        inputs = [v for v in self.model.variables.values() if v.causality == "input" and not v.unless]
        self.reals = [variable for variable in inputs if variable.type == "Real"]
        self.following = {name for name, variable in self.model.variables.items() if variable.feedthrough}
        self.rows = self.inputs(16)

    def inputs(self, count: int) -> list[dict[str, Any]]:
        """Random inputs for this many steps. They are the same at each call."""
        random, rows, arrivals = Random(1), [], 0
        for _ in range(count):
            row = {v.name: min(max(random.randint(2, 8) / 4, v.min), v.max) for v in self.reals}
            arrivals += random.randint(0, 2)
            rows.append({**row, "arrivals": arrivals} if "arrivals" in self.model.variables else row)
        return rows

    def driver(self, start: float = 0.0, **options: bool) -> Driver:
        """A new instance that has been initialized."""
        return Driver(self.fmu, {**self.parameters, **self.rows[0]}, name=None, **options).initialize(start)

    def trace(self, parts: list[float], step: float = STEP, start: float = 0.0) -> list[dict[str, Any]]:
        """The outputs after each step, which is taken in `parts`."""
        with self.driver(start) as block:
            return self.replay(block, self.rows, [part * step for part in parts])

    @staticmethod
    def replay(block: Driver, rows: list[dict[str, Any]], steps: list[float]) -> list[dict[str, Any]]:
        """Hold each row of inputs through all the `steps`, and return the outputs after each row."""
        trace = []
        for row in rows:
            for step in steps:
                block.step(step, row)
            trace.append(block.outputs())
        return trace


@pytest.fixture(scope="module", params=BLOCKS)
def subject(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Subject:
    """Each block in turn."""
    return Subject(request.param, tmp_path_factory.mktemp("fmu"))


@pytest.fixture(scope="module")
def in_fmi3(subject: Subject) -> Subject:
    """The same block, built for FMI 3."""
    return Subject(subject.source, subject.fmu.parent / "3", fmi=3)


@pytest.fixture
def block(subject: Subject) -> Iterator[Driver]:
    """A running instance of the block."""
    with subject.driver() as driver:
        yield driver


def assert_close(actual: list[dict[str, Any]], expected: list[dict[str, Any]], tolerance: float = 1e-9) -> None:
    """Compare the numbers in two traces, apart from those that depend on the length of the last step."""

    def numbers(row: dict[str, Any]) -> dict[str, Any]:
        return {name: v for name, v in row.items() if name not in _OF_THE_LAST_STEP and not isinstance(v, str)}

    assert list(map(numbers, actual)) == [pytest.approx(numbers(row), rel=tolerance, abs=tolerance) for row in expected]


def test_the_description_is_valid(subject: Subject) -> None:
    assert validate_fmu(str(subject.fmu)) == []


@pytest.mark.parametrize("parts", [[0.25] * 4, [0.1, 0.6, 0.3]])
def test_held_inputs_give_the_same_results_at_any_step(subject: Subject, parts: list[float]) -> None:
    assert_close(subject.trace(parts), subject.trace([1]))


def test_an_output_is_the_value_from_then_on(subject: Subject, block: Driver) -> None:
    for row in subject.rows:
        block.step(STEP, row)
        now, saved = block.outputs(), block.save()
        block.step(1e-9)
        assert_close([block.outputs()], [now], 1e-3)
        block.restore(saved)


def test_round_off_in_times_moves_nothing(subject: Subject) -> None:
    late, early = subject.trace([1], step=0.1, start=1.7e9), subject.trace([1], step=0.1)
    for row in (*late, *early):
        row.pop("timeOfNextEvent", None)
    assert_close(late, early, 1e-6)


def test_no_output_follows_an_input_at_once_unless_it_says_so(subject: Subject, block: Driver) -> None:
    for output in unpacked(subject.fmu).description.outputs:
        declared = subject.model.variables[output.variable.name].feedthrough
        assert {variable.name for variable in output.dependencies} == set(declared)
    for row in subject.rows:
        before = block.outputs()
        block.set(row)
        assert {name for name, value in block.outputs().items() if value != before[name]} <= subject.following
        block.step(STEP)


def test_initialization_is_live(subject: Subject) -> None:
    values = {**subject.parameters, **subject.rows[0]}
    if "init" in subject.model.variables and (choices := subject.model.variables["init"].choices):
        values["init"] = choices.numbers.get("SteadyState", 1)
    with Driver(subject.fmu) as live, Driver(subject.fmu, values).initialize() as direct:
        live.fmu.enterInitializationMode()
        for name, value in reversed(values.items()):
            live.outputs()
            live.set({name: value})
        assert live.outputs() == direct.outputs()
        live.fmu.exitInitializationMode()
        assert subject.replay(live, subject.rows, [STEP]) == subject.replay(direct, subject.rows, [STEP])


def test_a_state_brings_back_the_same_future_many_times(subject: Subject, block: Driver) -> None:
    past, future = subject.rows[:7], subject.rows[7:]
    subject.replay(block, past, [STEP])
    state, data, present, time = block.fmu.getFMUstate(), block.save(), block.outputs(), block.time
    expected = subject.replay(block, future, [STEP])
    for _ in range(2):
        block.fmu.setFMUstate(state)
        block.time = time
        assert block.outputs() == present
        assert subject.replay(block, future, [STEP]) == expected
    with Driver(subject.fmu) as fresh:
        fresh.restore(data)
        assert subject.replay(fresh, future, [STEP]) == expected


def test_damaged_and_foreign_bytes_are_refused(block: Driver) -> None:
    data = block.save()
    for bad in (b"?", b"\x80\x04K\x01.", data[:-1], data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]):
        with pytest.raises(FMICallException):
            block.restore(bad)
        assert "state" in block.messages.pop()
    assert block.save() == data


def test_bad_values_are_refused_by_name(subject: Subject, block: Driver) -> None:
    saved = block.save()
    bad = [(variable.name, value) for variable in subject.reals for value in (nan, inf)]
    for name, value in [*bad, ("communicationStep", -1.0), ("communicationStep", 5.0)]:
        with pytest.raises(FMICallException, match="status 3"):
            block.set({name: value})
        assert block.messages.pop().startswith(f"{block.fmu.instanceName}: {name} = {value}: ")
        block.restore(saved)
    for time, step in ((0, 0), (0, -1), (0, nan), (0, inf), (1, 1), (nan, 1)):
        with pytest.raises(FMICallException, match="status 3"):
            block.fmu.doStep(time, step)
        assert "ommunication" in block.messages.pop()
        block.restore(saved)
    block.fmu.reset()
    block.set({**subject.parameters, **subject.rows[0]})
    assert subject.replay(block.initialize(), subject.rows, [STEP]) == subject.trace([1])


def test_the_work_per_step_does_not_grow_with_finer_steps(subject: Subject) -> None:
    def lines_per_step(step: float) -> float:
        rows, count = subject.inputs(round(1.5 / step) + 100), 0

        def trace(frame: Any, event: str, argument: object) -> Any:
            nonlocal count
            count += 1
            return trace if frame.f_globals.get("__name__", "").startswith("_fmu_") else None

        with subject.driver() as block:
            for row in rows[:-100]:
                block.step(step, row)
            tracer = sys.gettrace()
            sys.settrace(trace)
            for row in rows[-100:]:
                block.step(step, row)
            sys.settrace(tracer)
        return count / 100

    assert lines_per_step(1 / 2000) < 1.5 * lines_per_step(1 / 20)


def test_fmi3_is_valid_and_has_the_same_results_and_states(subject: Subject, in_fmi3: Subject, block: Driver) -> None:
    assert validate_fmu(str(in_fmi3.fmu)) == []
    expected = subject.trace([1])
    assert in_fmi3.trace([1]) == expected
    subject.replay(block, subject.rows[:7], [STEP])
    with Driver(in_fmi3.fmu) as fresh:
        fresh.restore(block.save())
        assert subject.replay(fresh, subject.rows[7:], [STEP]) == expected[7:]


@pytest.mark.parametrize("options", ["eventModeUsed", "earlyReturnAllowed", "eventModeUsed earlyReturnAllowed"])
def test_landing_on_events_changes_no_result(subject: Subject, in_fmi3: Subject, options: str) -> None:
    chosen, step = dict.fromkeys(options.split(), True), 0.37
    with in_fmi3.driver(0.0, **chosen) as first, Driver(in_fmi3.fmu, {}, name=None, **chosen) as second:
        trace = subject.replay(first, subject.rows[:7], [step])
        second.restore(first.save())
        assert_close(trace + subject.replay(second, subject.rows[7:], [step]), subject.trace([1], step))


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_gets_the_same_results(subject: Subject, host: str, tmp_path: Path) -> None:
    inputs = {
        name: value for name, value in subject.parameters.items() if subject.model.variable(name).causality == "input"
    }
    parameters = {name: value for name, value in subject.parameters.items() if name not in inputs}
    experiment = Experiment(subject.fmu, parameters, [{**row, **inputs} for row in subject.rows], STEP)
    trace, expected = HOSTS[host](experiment, tmp_path), subject.trace([1])
    for name, values in trace.items():
        # Hosts differ in whether they record before or after they have set the next inputs.
        is_left_out = name == "timeOfNextEvent" and not any(values)  # as a delay has it in Model Exchange
        if name not in subject.following and not is_left_out:
            assert values[1:] == pytest.approx([row[name] for row in expected], rel=1e-8, abs=1e-8), name


@pytest.mark.parametrize("host", HOSTS)
def test_every_host_shows_the_message_for_a_bad_value(subject: Subject, host: str, tmp_path: Path) -> None:
    experiment = Experiment(subject.fmu, {"communicationStep": -1.0}, subject.rows[:1], STEP)
    with pytest.raises(HostError, match=r"communicationStep = -1\.0: use at least 0") as failure:
        HOSTS[host](experiment, tmp_path)
    # libcosim lets its own exception for any fmi2Error escape from a worker thread.
    assert "exit code -" not in str(failure.value) or "instance of 'cosim::error'" in str(failure.value)
