"""Many runs of one system: over a grid of parameters, and over seeds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from math import nan, prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, SimulationError, at
from ..packaging.archives import write_file
from ..packaging.bundle import bundle_for, digest
from ..packaging.registry import find_block, is_built_in
from .arrival_logs import LOG, is_file_name
from .plan import Plan
from .results import LastRow
from .simulation import run
from .system import System
from .system_file import load

MAX_RUNS = 1_000_000
_BATCH = 512
"""Each job carries its FMUs, so only so many are handed out at once."""

_PLUGIN = "the_plugin.py"

Outcome = dict[str, float] | str
"""The last row of a run, or why it failed."""


@dataclass
class Sweep:
    """Results are the values at the stop time."""

    runs: NDArray[Any]
    """For each run that ended well: the swept parameters, `seed`, and the results."""
    summary: NDArray[Any]
    """For each combination: the parameters, `runs`, and each result's `.mean`, `.low` and `.high`."""
    failures: list[tuple[dict[str, Any], str]]
    """The parameters and the seed of each run that failed, with the reason."""


@dataclass
class Job:
    """A system with all its files inside, so that a worker needs no shared folder."""

    system: System
    files: dict[str, bytes] = field(default_factory=dict)


def sweep(
    system: System | str | Path,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    confidence: float = 0.95,
    on_progress: Callable[[int], object] = int,
) -> Sweep:
    """Run every combination of the values in `grid` with every seed; a number n stands for the seeds 1 to n.

    Without an executor the runs use `workers` processes, by default one for each core.
    `on_progress` hears of how many more have ended.
    """
    system = load(system)
    axes = {name: list(values) for name, values in (grid or {}).items()}
    seed_list: Sequence[int] = list(map(int, seeds)) if isinstance(seeds, Iterable) else range(1, seeds + 1)
    count = prod(map(len, axes.values())) * len(seed_list)
    if not 0 < count <= MAX_RUNS:
        raise InputError(f"the sweep has {count} runs. Use from 1 to {MAX_RUNS}")
    if "seed" in axes:
        raise InputError("seed cannot be varied like a parameter. Give the number of seeds")
    if not 0 < confidence < 1:
        raise InputError(f"confidence = {confidence}: use a number between 0 and 1")
    if workers is not None and workers < 1:
        raise InputError(f"workers = {workers}: use at least 1")
    points = [dict(zip(axes, values)) for values in product(*axes.values())]
    cases = list(product(points, seed_list))
    pack = _Packer()
    outcomes: list[Outcome] = []
    for first in range(0, count, _BATCH):
        jobs = [pack(system, point, seed) for point, seed in cases[first : first + _BATCH]]
        outcomes += _execute(jobs, executor, on_progress) if executor else _execute_locally(jobs, workers, on_progress)
    if all(isinstance(outcome, str) for outcome in outcomes):
        raise SimulationError(f"every run failed. The first: {outcomes[0]}")
    runs, failures, summary = [], [], []
    for index, point in enumerate(points):
        own = list(zip(seed_list, outcomes[index * len(seed_list) : (index + 1) * len(seed_list)]))
        results = [outcome for _, outcome in own if not isinstance(outcome, str)]
        runs += [{**point, "seed": seed, **outcome} for seed, outcome in own if not isinstance(outcome, str)]
        failures += [({**point, "seed": seed}, outcome) for seed, outcome in own if isinstance(outcome, str)]
        summary.append({**point, "runs": len(results), **_intervals(results, confidence)})
    return Sweep(_records(runs), _records(summary), failures)


class _Packer:
    def __init__(self) -> None:
        self.plugin = cache(self._plugin)
        self.numbers: dict[Path, int] = {}
        self.read = cache(Path.read_bytes)

    def __call__(self, system: System, point: Mapping[str, Any], seed: int) -> Job | str:
        """The job for a run, or why there is none."""
        job = Job(replace(system.with_values(point), seed=seed))
        try:
            for name, spec in job.system.components.items():
                if "fmu" in spec:
                    spec["fmu"] = self._enclose(job, Path(spec["fmu"]).resolve())
                elif not is_built_in(spec["block"]):  # every worker has those
                    with at(name and f"components.{name}"):
                        spec["block"], files = self.plugin(spec["block"])
                    job.files.update(files)
                if is_file_name(log := spec["parameters"].get(LOG)):
                    spec["parameters"][LOG] = self._enclose(job, Path(log))
            if isinstance(system.input, str | Path):
                job.system.input = self._enclose(job, Path(system.input))
        except (InputError, OSError) as error:
            return str(error)
        return job

    def _plugin(self, source: Any) -> tuple[str, dict[str, bytes]]:
        """A plugin's code, as it would go into an FMU, with a file that names its class."""
        slave = find_block(source)
        bundle = bundle_for(slave)
        files = {**bundle.files, _PLUGIN: f"from {bundle.module} import {slave.__name__}\n".encode()}
        folder = digest(files)
        return f"{folder}/{_PLUGIN}", {f"{folder}/{path}": data for path, data in files.items()}

    def _enclose(self, job: Job, path: Path) -> str:
        name = f"{self.numbers.setdefault(path, len(self.numbers))}-{path.name}"
        job.files[name] = self.read(path)
        return name


def _work(job: Job | str) -> Outcome:
    if isinstance(job, str):
        return job
    with TemporaryDirectory(prefix="fmu-components-") as folder:
        for name, data in job.files.items():
            write_file(Path(folder, name), data)
        system = replace(job.system)
        for spec in system.components.values():
            if "fmu" in spec:
                spec["fmu"] = Path(folder, spec["fmu"])
            elif spec["block"].endswith(_PLUGIN):
                spec["block"] = Path(folder, spec["block"])
            if is_file_name(log := spec["parameters"].get(LOG)):
                spec["parameters"][LOG] = Path(folder, log)
        if isinstance(system.input, str):
            system.input = Path(folder, system.input)
        last = LastRow()
        try:
            with Plan(system) as plan:
                run(plan, [last])
        except (InputError, SimulationError) as error:
            return str(error)
    return dict(zip(plan.names, last.row[1:].tolist()))


_DIED = "the worker process died"


def _execute(jobs: list[Job | str], executor: Executor, on_progress: Callable[[int], object]) -> list[Outcome]:
    futures = []
    outcomes: list[Outcome] = []
    try:
        for job in jobs:
            futures.append(executor.submit(_work, job))
    except BrokenExecutor:
        pass  # the jobs without a future are reported below
    try:
        for future in futures:
            error = future.exception()
            outcomes.append(_DIED if isinstance(error, BrokenExecutor) else repr(error) if error else future.result())
            on_progress(outcomes[-1] != _DIED)
    finally:
        for future in futures:
            future.cancel()
    return outcomes + [_DIED] * (len(jobs) - len(outcomes))


def _execute_locally(jobs: list[Job | str], workers: int | None, on_progress: Callable[[int], object]) -> list[Outcome]:
    with ProcessPoolExecutor(workers) as pool:
        outcomes = _execute(jobs, pool, on_progress)
    # An FMU that crashes takes the pool with it. Each run that this hit gets a process of its own.
    for index in (index for index, outcome in enumerate(outcomes) if outcome == _DIED):
        with ProcessPoolExecutor(1) as pool:
            (outcomes[index],) = _execute([jobs[index]], pool, on_progress)
    return outcomes


def _intervals(results: list[dict[str, float]], confidence: float) -> dict[str, float]:
    """Means with Student's t intervals."""
    from scipy.special import stdtrit  # slow to import, and workers do not need it

    columns, count = {}, len(results)
    for name in results[0] if results else ():
        values = np.array([result[name] for result in results])
        mean = float(values.mean())
        half = float(stdtrit(count - 1, (1 + confidence) / 2) * values.std(ddof=1) / count**0.5) if count > 1 else nan
        columns.update({f"{name}.mean": mean, f"{name}.low": mean - half, f"{name}.high": mean + half})
    return columns


def _records(rows: list[dict[str, Any]]) -> NDArray[Any]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = [np.array([row.get(name, nan) for row in rows]) for name in names]
    return np.asarray(np.rec.fromarrays(columns, dtype=[(name, column.dtype) for name, column in zip(names, columns)]))
