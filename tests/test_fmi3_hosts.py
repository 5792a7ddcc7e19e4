"""FMI 3 builds in real hosts, beside the FMI 2 builds. fmusim, from the Reference-FMUs, is used if it is on PATH."""

import shutil

import numpy as np
import pytest
from support import ROOT, TANK, fmu
from versions import PULSE, fmu3

from fmu_components.conformance import python_hosts
from fmu_components.conformance.hosts import HOSTS, Experiment, HostError, execute

RATES = [{"inflow": float(1 + step % 3)} for step in range(8)]
JOBS = {
    "PureDelay": ({"delayTime": 0.6, "init": 3}, RATES),
    "DelayN": ({}, RATES),
    "EntityService": ({"delayTime": "0.7"}, [{"arrivals": step // 2} for step in range(8)]),
    TANK: ({}, RATES),
    ROOT / "tests" / "blocks" / "works.toml": ({}, [{"demand": 1.0, "pace": 1.0}] * 8),
}
CONTINUOUS = {"communicationStep": 0.0}

with_fmusim = pytest.mark.skipif(not shutil.which("fmusim"), reason="fmusim is not installed")


def short(value):
    return str(value).rpartition("/")[2]


def in_fmpy(experiment, kind):
    job = {name: getattr(experiment, name) for name in ("fmu", "parameters", "rows", "step", "times", "outputs")}
    job["variables"] = {name: [variable.type] for name, variable in experiment.model.variables.items()}
    return np.array(python_hosts.fmpy(job, kind))


@pytest.mark.parametrize("kind", ["CoSimulation", "ModelExchange"])
@pytest.mark.parametrize("block", JOBS, ids=short)
def test_fmpy(block, kind):
    parameters, rows = JOBS[block]
    two, three = (in_fmpy(Experiment(built(block), parameters | CONTINUOUS, rows, 0.5), kind) for built in (fmu, fmu3))
    assert np.array_equal(two, three) and np.ptp(two, axis=0).any()


@pytest.mark.parametrize("block", ["PureDelay", "EntityService"])
def test_pyfmi_which_has_only_model_exchange(block, tmp_path):
    parameters, rows = JOBS[block]
    two, three = (
        HOSTS["pyfmi-exchange"](Experiment(built(block), parameters, rows, 0.5), tmp_path) for built in (fmu, fmu3)
    )
    assert three == two and any(two["load" if block == "PureDelay" else "departures"])


def test_omsimulator_refuses_it_cleanly(tmp_path):
    """The manual says so of the one that comes with OpenModelica 1.27."""
    with pytest.raises(HostError, match=r"(?s)exit code 1.*upported FMI version"):
        HOSTS["omsimulator"](Experiment(fmu3("PureDelay"), {}, RATES, 0.5), tmp_path)


def fmusim(path, folder, outputs, parameters, inputs, *options):
    words = [word for name, value in parameters.items() for word in ("--start-value", name, value)]
    words += [word for name in outputs for word in ("--output-variable", name)]
    if inputs is not None:
        np.savetxt(folder / "in.csv", inputs, "%.17g", ",", header=",".join(inputs.dtype.names), comments="")
        words += ["--input-file", "in.csv"]
    execute([shutil.which("fmusim"), *words, *options, "--output-file", "out.csv", path], folder, {})
    return np.loadtxt(folder / "out.csv", delimiter=",", skiprows=1)


@with_fmusim
@pytest.mark.parametrize("options", ["cs", "me", "me --solver cvode"])
@pytest.mark.parametrize("block", JOBS, ids=short)
def test_fmusim(block, options, tmp_path):
    parameters, rows = JOBS[block]
    points = [(0.5 * (index + end), *row.values()) for index, row in enumerate(rows) for end in (0, 1)]
    inputs = np.array(points, dtype=[(name, float) for name in ("time", *rows[0])])
    outputs = Experiment(fmu(block), {}, rows, 0.5).outputs
    options = f"--stop-time 4 --output-interval 0.5 --interface-type {options}".split()
    two, three = (fmusim(built(block), tmp_path, outputs, parameters, inputs, *options) for built in (fmu, fmu3))
    assert np.array_equal(two, three) and np.ptp(two[:, 1:], axis=0).any()


@with_fmusim
def test_fmusim_lands_on_jumps_and_entities(tmp_path):
    options = ["--stop-time", "5", "--output-interval", "5", "--event-mode-used", "--early-return-allowed"]
    result = fmusim(fmu3("PureDelay"), tmp_path, ["outflow"], {"delayTime": 2.01}, PULSE, *options)
    assert result[-5:] == pytest.approx(np.array([(3.31, 0), (3.31, 10), (3.71, 10), (3.71, 0), (5, 0)]))
    result = fmusim(fmu3("EntitySource"), tmp_path, ["departures"], {"interarrivalTime": 2.2}, None, *options)
    assert result == pytest.approx(np.array([(0, 0), (2.2, 0), (2.2, 1), (4.4, 1), (4.4, 2), (5, 2)]))


@with_fmusim
@pytest.mark.parametrize("delay", [2, 2.01])
@pytest.mark.parametrize("options", ["--event-mode-used", "--event-mode-used --early-return-allowed"])
def test_fmusim_keeps_setting_a_smooth_input(delay, options, tmp_path):
    """It sets no inputs for the step after an event."""
    times = np.linspace(0, 10, 1001)
    wave = np.array(list(zip(times, 5 + np.sin(times))), dtype=PULSE.dtype)
    options = f"--stop-time 10 --output-interval 0.1 {options}".split()
    time, outflow = fmusim(fmu3("PureDelay"), tmp_path, ["outflow"], {"delayTime": delay}, wave, *options).T
    assert outflow[time > 2.2] == pytest.approx(5 + np.sin(time[time > 2.2] - delay), abs=0.11)


@with_fmusim
def test_fmusim_goes_on_from_a_state_in_a_file(tmp_path):
    run = (fmu3("PureDelay"), tmp_path, ["outflow"], {}, None, "--output-interval", 1, "--early-return-allowed")
    fmusim(*run[:3], {"delayTime": 2.01}, PULSE, *run[5:], "--stop-time", 2, "--final-fmu-state-file", "state")
    result = fmusim(*run, "--start-time", 2, "--stop-time", 4, "--initial-fmu-state-file", "state")
    assert result == pytest.approx(np.array([(2, 0), (3, 0), (3.31, 10), (3.71, 0), (4, 0)]))
