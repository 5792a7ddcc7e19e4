"""FMUs that are wired together and run as Model Exchange in FMPy, PyFMI or OMSimulator.

Run as a script by the host's own Python, it reads job.json and writes result.csv.
"""

import json
import sys
from pathlib import Path

import numpy as np


class Together:
    """The FMUs as one, for FMPy's simulation loop, which takes no more. Only the first has states."""

    def __init__(self, parts, wires):
        self.parts, self.wires, self.is_moved = parts, wires, False

    def __getattr__(self, call):
        def for_all(*arguments, **options):
            return [getattr(part, call)(*arguments, **options) for part in self.parts]

        return getattr(self.parts[0], call) if "ContinuousStates" in call else for_all

    def setTime(self, time):
        self.is_moved = True
        for part in self.parts:
            part.setTime(time)

    def pass_on(self):
        self.is_moved = False
        for get, put in self.wires:
            put(get())

    def exitInitializationMode(self):
        self.pass_on()
        for part in self.parts:
            part.exitInitializationMode()

    def getDerivatives(self, *arguments):
        self.pass_on()
        self.parts[0].getDerivatives(*arguments)

    def getEventIndicators(self, indicators, count):
        if self.is_moved:  # FMPy's Euler asks with new states at the old time
            self.pass_on()
        for part in self.parts:
            own = np.ctypeslib.as_array(indicators, (count,))[part.indicators]
            part.getEventIndicators(own.ctypes.data_as(type(indicators)), len(own))

    def completedIntegratorStep(self):
        self.pass_on()
        return np.any([part.completedIntegratorStep() for part in self.parts], axis=0)

    def newDiscreteStates(self):
        answers = []
        for part in self.parts:
            answers.append(part.newDiscreteStates())
            self.pass_on()
        return *np.any(answers, axis=0)[:5], min((time for *_, is_known, time in answers if is_known), default=0.0)


def fmpy(fmus, wires, outputs, start, stop, solver):
    from functools import partial

    from fmpy import extract, instantiate_fmu, read_model_description
    from fmpy.simulation import simulateME

    descriptions = {name: read_model_description(path) for name, path in fmus.items()}
    parts, count = {}, 0
    for name, description in descriptions.items():
        parts[name] = instantiate_fmu(extract(fmus[name], Path(name).absolute()), description, "ModelExchange")
        parts[name].indicators = slice(count, count := count + description.numberOfEventIndicators)

    def access(verb, path):
        name, variable = path.split(".", 1)
        found = next(each for each in descriptions[name].modelVariables if each.name == variable)
        return partial(getattr(parts[name], verb + found.type), [found.valueReference])

    def record(time, _):
        rows.append([time, *(read()[0] for read in readers)])
        return True

    rows, readers = [], [access("get", name) for name in outputs]
    whole = Together([*parts.values()], [(access("get", source), access("set", target)) for source, target in wires])
    first = next(iter(descriptions.values()))
    first.numberOfEventIndicators, first.modelExchange.needsCompletedIntegratorStep = count, True
    simulateME(
        first, whole, start, stop, solver, None, None, {}, False, None, [], None, False, None, record, False, True
    )
    return rows


def pyfmi(fmus, wires, outputs, start, stop, solver):
    from pyfmi import load_fmu
    from pyfmi.fmi_coupled import CoupledFMUModelME2

    def port(path):
        name, variable = path.split(".", 1)
        return parts[name], variable

    parts = {name: load_fmu(path, kind="ME") for name, path in fmus.items()}
    whole = CoupledFMUModelME2([*parts.items()], [(*port(source), *port(target)) for source, target in wires])
    result = whole.simulate(start, stop, options={"solver": solver, "result_handling": "memory"})
    return np.transpose([result[name] for name in ("time", *outputs)])


if __name__ == "__main__":
    job = json.loads(Path("job.json").read_text())
    rows = globals()[sys.argv[1]](**job)
    np.savetxt("result.csv", rows, delimiter=",", header=",".join(["time", *job["outputs"]]), comments="")
