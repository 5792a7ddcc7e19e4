import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from support import EXAMPLES, ROOT, command, fmu, python

from fmu_components.cli import main

FAULTY = ROOT / "tests" / "blocks" / "faulty.py"


def read(path):
    return np.genfromtxt(path, delimiter=",", names=True, deletechars="")


def test_help_imports_nothing_heavy(tmp_path):
    code = "import sys, fmu_components.cli as cli\ncli._parser().format_help()\nprint(sorted(sys.modules))"
    assert not any(f"'{name}'" in python(code, tmp_path) for name in ("numpy", "fmpy", "pythonfmu"))


def test_list_and_info():
    assert len([line for line in command("list").stdout.splitlines() if "Delay" in line or "Entity" in line]) >= 10
    info = command("info", "PureDelay", "--set", "nOutflows=2").stdout
    assert "delayTime = 1  (tunable, Real, in s, from 0)" in info and "splitOutflow[2]" in info


def test_run_a_block_on_a_table(tmp_path):
    arguments = ("--input", EXAMPLES / "orders.csv", "--set", "delayTime=4", "--step-size", 0.5)
    assert (
        command("run", "PureDelay", *arguments, "-o", "a/out.csv", "--plot", "out.png", folder=tmp_path).returncode == 0
    )
    result = read(tmp_path / "a" / "out.csv")
    assert result["outflow"].tolist() == [0] * 8 + result["inflow"][:-8].tolist()
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert command("run", fmu("PureDelay"), *arguments).stdout == (tmp_path / "a" / "out.csv").read_text()


def test_export_and_run_the_export(tmp_path):
    system, options = EXAMPLES / "dead_time" / "system.toml", ("--stop-time", 3, "--set", "plant.gain=2")
    assert command("export", system, *options, "--output", "out.ssp", folder=tmp_path).returncode == 0
    printed = command("run", "out.ssp", folder=tmp_path).stdout
    assert printed.startswith("time,plant.x,sensor.y\n") and printed == command("run", system, *options).stdout


@pytest.mark.parametrize(
    ("fault", "code", "message", "last"),
    [("raise", 1, "Faulty failed at time 3: ZeroDivisionError", 3), ("interrupt", 130, "interrupted at time 4", 4)],
)
def test_the_rows_so_far_are_kept(fault, code, message, last, tmp_path):
    files = ("-o", "out.csv", "--plot", "out.png", "--report", "out.html")
    done = command("run", FAULTY, "--set", f"fault={fault}", "--step-size", 1, *files, folder=tmp_path)
    assert done.returncode == code and message in done.stderr and "Traceback" not in done.stderr
    assert read(tmp_path / "out.csv")["y"].tolist() == list(range(last + 1))
    assert message in (tmp_path / "out.html").read_text() and (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "PureDelay", "--set", "delaytime=2"], "Did you mean 'delayTime'?"),
        (["build", "PureDelay", "--set", "delayTime=2,5"], "use a number, with a decimal point"),
        (["build", "PureDelay", "--name", "../x"], "must be letters, digits and _"),
        (["build", "--set", "n=2"], "unknown parameter of"),
        (["info", "Pure"], "unknown block"),
        (["run", "PureDelay", "--set", "delayTime=5", "maxDelayTime=1", "-o", "old.csv"], "delayTime = 5.0"),
        (["run", "PureDelay", "--input", "old.csv", "-o", "./old.csv"], "would be overwritten"),
        (["run", "PureDelay", "--plot", "out.txt"], ".png"),
        (["run", "old.fmu"], "not a readable archive"),
        (["run", "PureDelay", "--master", "euler"], "Choose from: jacobi"),
    ],
)
def test_mistakes_get_a_message_and_change_no_file(arguments, message, tmp_path):
    for name in ("old.csv", "old.fmu"):
        (tmp_path / name).write_text("time,inflow\n0,1\n")
    done = command(*arguments, folder=tmp_path)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["time,inflow\n0,1\n"] * 2


def test_a_long_run_streams_in_flat_memory_and_shows_progress_on_a_terminal(tmp_path):
    def run(steps):
        screen, terminal = pty.openpty()
        words = [sys.executable, "-m", "fmu_components", "run", "DelayN", "--stop-time", str(steps), "--step-size", "1"]
        process = subprocess.Popen(
            [*words, "-o", "out.csv"],
            cwd=tmp_path,
            stderr=terminal,
            env={**os.environ, "TQDM_NCOLS": "60", "TQDM_NROWS": "9"},
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        os.write(terminal, b".")
        assert status == 0
        return usage.ru_maxrss, os.read(screen, 10_000)

    (short, _), (long, shown) = run(50_000), run(600_000)
    assert long < short + 8000 and b"%|" in shown


def test_a_column_option_adds_to_those_of_the_system_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("time,In,Out,Other\n0,5,2,7\n1,5,2,7\n")
    (tmp_path / "s.toml").write_text('input = "in.csv"\ncolumns = {In = "a.inflow"}\n[components.a]\nblock = "Stock"\n')
    for option, load in (("Out=a.outflow", 3), ("Other=a.inflow", 7)):
        assert main(["run", "s.toml", "--column", option, "--record", "a.load", "--step-size", "1"]) == 0
        assert capsys.readouterr().out.splitlines()[-1] == f"1.0,{load}.0"
