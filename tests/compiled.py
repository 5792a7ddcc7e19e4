"""A Modelica model that is compiled once, and run with any solver; and what tests of solvers share."""

import re
import sys
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from numpy.polynomial import Polynomial
from support import SCRATCH, fmu

from fmu_components.conformance.hosts import HostError, execute, run_omc

SOLVERS = ["dassl", "ida", "cvode"]


class Compiled:
    """The model `M` in `source`, with the FMUs of the blocks that it names."""

    def __init__(self, source, start, stop, fmus=None, intervals=500, before=""):
        self.folder = Path(mkdtemp(dir=SCRATCH))
        fmus = [fmu(name) for name in sorted(set(re.findall(r"(\w+)_me_FMU", source)))] if fmus is None else fmus
        span = f"startTime={start}, stopTime={stop}, numberOfIntervals={intervals}"
        output = run_omc(self.folder, fmus, source, f'{before} buildModel(M, {span}, outputFormat="csv");')
        if not (self.folder / "M").exists():
            raise HostError(output)

    def run(self, solver="dassl", *flags):
        """The result's columns by name, with the count of events."""
        log = execute(["timeout", 60, self.folder / "M", f"-s={solver}", "-lv=LOG_STATS", *flags], self.folder)
        assert "finished successfully" in log, log
        with (self.folder / "M_res.csv").open() as file:
            names = re.findall(r'"([^"]*)"', file.readline())
            columns = np.genfromtxt(file, delimiter=",", usecols=range(len(names))).T
        events = sum(map(int, re.findall(r"(\d+) (?:state|time) events", log)))
        return {**dict(zip(names, columns)), "events": events, "log": log}


def apart_from_events(result):
    """Which rows are not at the time of an event, where there are two values."""
    close = np.diff(result["time"]) < 1e-7
    return ~(np.append(close, False) | np.append(False, close))


def loop_solution(times):
    """The PI loop's, by the method of steps, with a Taylor series for each delay time."""
    x, i, pieces = Polynomial([0.0]), Polynomial([0.0, 0.2]), []
    for _ in range(20):
        pieces.append(x)
        y, terms = np.pad((1.2 * (1 - x + i)).coef, (0, 30)), [x(3.0)]
        for k in range(25):
            terms.append((y[k] - terms[k]) / 5 / (k + 1))
        x = Polynomial(terms)
        i = ((1 - x) / 5).integ(k=i(3.0))
    return np.array([pieces[int((t - 1) // 3)]((t - 1) % 3) if t > 1 else 0.0 for t in times])


_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def peak_memory(command, folder):
    """In MB. A process starts with its parent's peak, so a small one has to stand between pytest and the command."""
    return float(execute([sys.executable, "-S", "-c", _MEASURE, *command], folder).split()[-1])
