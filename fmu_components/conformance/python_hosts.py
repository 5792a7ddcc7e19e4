"""Runs job.json in a host that is a Python package, and writes trace.json.

It is a script for the host's own Python, where fmu_components need not be installed.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Job = dict[str, Any]
Rows = list[list[Any]]


def _table(job: Job) -> tuple[list[str], list[list[Any]]]:
    """The inputs, with two rows for each step so that interpolation keeps them held."""
    names, rows = list(job["rows"][0]), []
    for row, begin, end in zip(job["rows"], job["times"], job["times"][1:]):
        rows += [[time, *(row[name] for name in names)] for time in (begin, end)]
    return names, rows


def _at_times(job: Job, times: Any, columns: list[Any]) -> Rows:
    """The last row at each communication point, which is the one after its event."""
    indices = np.searchsorted(times, np.array(job["times"]) + 1e-9 * job["step"]) - 1
    return [[column[index] for column in columns] for index in indices]


def fmpy(job: Job, fmi_type: str = "CoSimulation") -> Rows:
    """Run the job with FMPy's `simulate_fmu`."""
    names, rows = _table(job)
    kinds = {"Real": float, "Integer": np.int32, "Boolean": bool}
    dtype = [("time", float), *((name, kinds[job["variables"][name][0]]) for name in names)]
    result = import_module("fmpy").simulate_fmu(
        job["fmu"],
        fmi_type=fmi_type,
        start_time=job["times"][0],
        stop_time=job["times"][-1],
        output_interval=job["step"],
        start_values={"communicationStep": job["step"], **job["parameters"]},
        input=np.array(list(map(tuple, rows)), dtype=dtype) if names else None,
        output=job["outputs"],
    )
    return _at_times(job, result["time"], [result[name] for name in job["outputs"]])


def fmpy_exchange(job: Job) -> Rows:
    """Run the job in FMPy, as Model Exchange."""
    return fmpy(job, "ModelExchange")


def _load_in_pyfmi(job: Job, kind: str) -> Any:
    model = import_module("pyfmi").load_fmu(job["fmu"], kind=kind)
    try:
        for name, value in {"communicationStep": job["step"], **job["parameters"], **job["rows"][0]}.items():
            model.set(name, value)
    finally:
        print(*model.get_log(), sep="\n")
    return model


def pyfmi(job: Job) -> Rows:
    """Run the job in PyFMI. Each step is taken too long, rolled back through the state's bytes, and taken again."""
    model = _load_in_pyfmi(job, "CS")
    model.initialize(start_time=job["times"][0])
    rows = [[model.get(name)[0] for name in job["outputs"]]]
    for row, time in zip(job["rows"], job["times"]):
        saved = model.serialize_fmu_state(model.get_fmu_state())
        for step in (3 * job["step"], job["step"]):
            model.set_fmu_state(model.deserialize_fmu_state(saved))
            for name, value in row.items():
                model.set(name, value)
            if model.do_step(time, step) > 1:
                sys.exit("\n".join(model.get_log()))
        rows.append([model.get(name)[0] for name in job["outputs"]])
    return rows


def pyfmi_exchange(job: Job) -> Rows:
    """Run the job in PyFMI, as Model Exchange."""
    model, names = _load_in_pyfmi(job, "ME"), list(job["rows"][0])

    def inputs(time: float) -> list[Any]:
        index = int((time - job["times"][0]) / job["step"] + 1e-9)
        return [job["rows"][min(index, len(job["rows"]) - 1)][name] for name in names]

    options = {"ncp": len(job["rows"]), "result_handling": "memory" if model.get_version() == "2.0" else "binary"}
    # One step more, since PyFMI handles no event at the final time.
    span = {"start_time": job["times"][0], "final_time": job["times"][-1] + job["step"]}
    result = model.simulate(**span, input=(names, inputs) if names else (), options=options)
    return _at_times(job, result["time"], [result[name] for name in job["outputs"]])


def libcosim(job: Job) -> Rows:
    """Run the job in libcosim, which has no results for the start time."""
    execution = import_module("libcosimpy.CosimExecution").CosimExecution.from_step_size(round(job["step"] * 1e9))
    index = execution.add_local_slave(import_module("libcosimpy.CosimSlave").CosimLocalSlave(job["fmu"], "block"))
    observer = import_module("libcosimpy.CosimObserver").CosimObserver.create_last_value()
    manipulator = import_module("libcosimpy.CosimManipulator").CosimManipulator.create_override()
    execution.add_observer(observer)
    execution.add_manipulator(manipulator)
    logging = import_module("libcosimpy.CosimLogging")
    logging.log_output_level(logging.CosimLogLevel.WARNING)
    variables = {name: (kind.lower(), reference) for name, (kind, reference) in job["variables"].items()}
    for name, value in {**job["parameters"], **job["rows"][0]}.items():
        getattr(execution, f"{variables[name][0]}_initial_value")(index, variables[name][1], value)
    rows = [[float("nan")] * len(job["outputs"])]  # libcosim initializes as part of the first step
    for row in job["rows"]:
        for name, value in row.items():
            getattr(manipulator, f"slave_{variables[name][0]}_values")(index, [variables[name][1]], [value])
        if not execution.step():
            sys.exit("the step failed")
        wanted = (variables[name] for name in job["outputs"])
        rows.append([getattr(observer, f"last_{kind}_values")(index, [reference])[0] for kind, reference in wanted])
    return rows


if __name__ == "__main__":
    job = json.loads(Path("job.json").read_text())
    columns = np.array(globals()[sys.argv[1]](job), dtype=float).T.tolist()
    Path("trace.json").write_text(json.dumps(dict(zip(job["outputs"], columns))))
