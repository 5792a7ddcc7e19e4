"""No command loses a file or a row."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import EXAMPLES, ROOT, command, fmu

from fmu_components import InputError, System, export, simulate

FAULTY = ROOT / "tests" / "blocks" / "faulty.py"

METER = """
from pathlib import Path
from fmu_components.slave import Block, Output
from helper import GAIN
class Meter(Block):
    total = Output(0.0, "")
    def step(self, dt): self.total += GAIN * float((Path(__file__).parent / "gain.txt").read_text())
"""
SYSTEM = """
stop_time = 1
input = "in.csv"
components.meter.block = "meter.py:Meter"
components.delay.fmu = "delay.fmu"
components.jobs = { block = "EntitySource", parameters.arrivalLog = "jobs.partial.csv" }
"""


@pytest.mark.parametrize(
    "arguments",
    [
        "run meter.py:Meter -o meter.py",
        "run system.toml --report helper.py",
        "run system.toml -o gain.txt",
        "run system.toml -o soft.csv",
        "run system.toml --entity-log hard.csv",
        "run system.toml -o jobs.csv",
        "run system.toml -o new.csv --entity-log ./new.csv",
        "export system.toml -o delay.fmu",
        "sweep system.toml --runs system.toml",
        "fit PureDelay --measured in.csv --find delayTime=1:2 -o hard.csv",
    ],
)
def test_no_output_replaces_what_is_read(arguments, tmp_path):
    files = {"meter.py": METER, "helper.py": "GAIN = 2", "gain.txt": "3", "system.toml": SYSTEM}
    files |= {"in.csv": "time,delay.inflow\n0,1\n", "jobs.partial.csv": "time,size\n0,1\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "delay.fmu").write_bytes(fmu("PureDelay").read_bytes())
    (tmp_path / "soft.csv").symlink_to("in.csv")
    os.link(tmp_path / "in.csv", tmp_path / "hard.csv")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    done = command(*arguments.split(), folder=tmp_path)
    assert done.returncode == 2 and "would be overwritten" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_nor_does_an_entity_log_from_python(tmp_path):
    (tmp_path / "jobs.csv").write_text("time,size\n0,1\n")
    with pytest.raises(InputError, match="would be overwritten"):
        simulate("EntitySource", {"arrivalLog": tmp_path / "jobs.csv"}, entity_log=tmp_path / "jobs.csv")


def test_a_failed_run_leaves_an_earlier_result_alone(tmp_path):
    def run(fault):
        options = ("--set", f"fault={fault}", "--step-size", 1, "-o", "out.csv", "--report", "out.html")
        return command("run", FAULTY, *options, folder=tmp_path)

    run("none")
    (tmp_path / "out.csv").chmod(0o600)
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("raise")
    assert done.returncode == 1 and all(path.read_bytes() == data for path, data in earlier.items())
    assert "out.partial.csv holds this run as far as it got" in done.stderr
    assert "out.html is from an earlier run, and is stale" in done.stderr
    assert (tmp_path / "out.partial.csv").read_text().splitlines()[-1].startswith("3.0,3.0")
    assert run("none").returncode == 0 and set(tmp_path.iterdir()) == set(earlier)
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_a_full_disk_names_the_file_and_leaves_whole_rows(tmp_path):
    def small():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    (tmp_path / "out.csv").write_text("earlier")
    done = command("run", "DelayN", "--set", "inflow=1", "-o", "out.csv", folder=tmp_path, preexec_fn=small)
    assert done.returncode == 1 and "error: cannot write out.partial.csv: File too large" in done.stderr
    kept = (tmp_path / "out.partial.csv").read_text()
    assert (
        len(kept) > 4500
        and kept.endswith("\n")
        and command("run", "DelayN", "--set", "inflow=1").stdout.startswith(kept)
    )
    assert (tmp_path / "out.csv").read_text() == "earlier"


def started(folder, arguments, is_ready):
    words = [sys.executable, "-m", "fmu_components", *arguments.split()]
    environment = {**os.environ, "TMPDIR": str(folder)}
    process = subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True, env=environment)
    deadline = time.monotonic() + 60
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    return process


def test_sigterm_ends_a_run_in_good_order(tmp_path):
    process = started(
        tmp_path, "run DelayN --stop-time 1e7 --step-size 1 -o out.csv", (tmp_path / "out.partial.csv").exists
    )
    process.terminate()
    message = process.communicate(timeout=30)[1]
    last = float((tmp_path / "out.csv").read_text().splitlines()[-1].partition(",")[0])
    assert process.returncode == 143 and f"interrupted at time {last:.0f}" in message and "out.csv holds" in message


SLOW = """
import os, time
from fmu_components.slave import Block, Output, Parameter
class Slow(Block):
    k, y = Parameter(0, ""), Output(0.0, "")
    def step(self, dt):
        os.mkdir(f"began-{self.k}-{os.getpid()}")
        while self.k > 2 and "GO" not in os.environ:
            time.sleep(0.02)
        self.y = self.k**2
"""


def is_alive(process):
    """Python's own helpers for starting workers end just after their parent, and nobody may be there to reap them."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            time.sleep(0.01)
        return True
    return False


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_an_interrupted_sweep_keeps_its_runs_and_goes_on(number, code, tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(SLOW)
    arguments = "sweep slow.py --vary k=1:5:1 --stop-time 1 --step-size 1 --workers 2 --runs runs.csv -o summary.csv"
    journal = tmp_path / "summary.journal.csv"
    process = started(tmp_path, arguments, lambda: journal.exists() and journal.read_text().count("\n") == 3)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    message = process.communicate(timeout=30)[1]  # which ends only once the workers have let go of the pipe
    assert process.returncode == code and "Traceback" not in message and len(workers) >= 2
    if number != signal.SIGKILL:
        assert not any(map(is_alive, workers)) and not list(tmp_path.glob("fmu-components-*"))
        assert "holds 2 of the 5 runs" in message
        assert (tmp_path / "runs.csv").read_text() == "k,seed,y\n1,1,1.0\n2,1,4.0\n"
    monkeypatch.setenv("GO", "")
    journal.write_text(journal.read_text() + "3,1,77")
    assert "2 of the 5 runs were taken from" in command(*arguments.split(), folder=tmp_path).stderr
    assert (tmp_path / "runs.csv").read_text().split()[1:] == [f"{k},1,{k * k}.0" for k in range(1, 6)]
    assert len(list(tmp_path.glob("began-[12]-*"))) == 2 and not journal.exists()


def test_a_sweep_checks_its_paths_before_any_run(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    done = command("sweep", "slow.py", "--stop-time", 1, "--runs", "slow.py/runs.csv", folder=tmp_path)
    assert done.returncode == 2 and "cannot write slow.py/runs.csv" in done.stderr and not list(tmp_path.glob("began*"))


def test_a_damaged_cache_entry_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("FMU_COMPONENTS_CACHE", str(tmp_path / "cache"))
    system = System({"a": {"block": "DelayN"}}, stop_time=1)
    good = export(system, tmp_path / "a.ssp").read_bytes()
    (entry,) = (tmp_path / "cache").glob("*.fmu")
    data = entry.read_bytes()
    for damaged in (data[:1000], data[:9000] + bytes(50) + data[9050:]):
        entry.write_bytes(damaged)
        assert export(system, tmp_path / "a.ssp").read_bytes() == good


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sweep PureDelay --input in.csv --vary delayTime=1,4,8", "since the table in.csv sets it"),
        ("run PureDelay --input in.csv --set inflow=3", "since the table in.csv sets it"),
        ("run CHAIN --set shop.inflow=3", "since the connection from to_shop.outflow sets it"),
        ("run PureDelay --set hasConstantDelayTime=false delayTime=3", "Set hasConstantDelayTime = true"),
        ("run PureDelay --input in.csv --set hasConstantDelayTime=false", "Set hasConstantDelayTime = true"),
        ("run PureDelay --set u=3", "Set hasConstantDelayTime = false"),
        ("run Conveyor --set history=0,1;2,3", "Set hasExogenousHistory = true"),
        ("run CHAIN --set to_shop.initialValue=3", "Set to_shop.init = FixedValue"),
        ("sweep PureDelay --vary delayTime=1,2 delayTime=3,4", "delayTime is given a value twice"),
        ("sweep PureDelay --vary delayTime=1,2 --set delayTime=3", "delayTime is given a value twice"),
        ("run PureDelay --column Qty=inflow", "there is no input table"),
    ],
)
def test_a_value_with_no_effect_is_refused(arguments, message, tmp_path):
    (tmp_path / "in.csv").write_text("time,inflow,delayTime\n0,5,2\n50,5,2\n")
    words = [EXAMPLES / "supply_chain" / "system.toml" if word == "CHAIN" else word for word in arguments.split()]
    done = command(*words, folder=tmp_path)
    assert done.returncode == 2 and "no effect" in done.stderr and message in done.stderr


def test_a_value_that_holds_until_the_first_row_has_an_effect():
    result = simulate("PureDelay", {"inflow": 3}, input={"time": [2, 3], "inflow": [5, 5]}, start_time=0)
    assert result["cumulativeInflow"][-1] == pytest.approx(11)
