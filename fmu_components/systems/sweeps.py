"""Many runs of one system: over a grid of parameters, and over seeds."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from itertools import product
from math import isnan, nan, prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import InputError, SimulationError, unknown
from .files_read import files_read
from .jobs import Job, Outcome, Packer
from .journal import Journal
from .outputs import check_paths
from .plan import Plan
from .system import NoEffect, System
from .system_file import load
from .tally import STATISTICS
from .workers import execute, execute_locally

log = logging.getLogger("fmu_components")

MAX_RUNS = 1_000_000
_BATCH = 512
"""Each job carries its FMUs, so only so many are handed out at once."""


@dataclass
class Sweep:
    """A result is the value at the stop time, or a statistic over the time such as `mean(shop.load)`."""

    runs: NDArray[Any]
    """For each run that ended well: the swept parameters, `seed`, and the results."""
    summary: NDArray[Any]
    """For each combination: the parameters, `runs`, and each result's `.mean`, `.low` and `.high`."""
    failures: list[tuple[dict[str, Any], str]]
    """The parameters and the seed of each run that failed, with the reason."""


def sweep(
    system: System | str | Path,
    grid: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 1,
    *,
    statistics: Sequence[str] = ("last",),
    journal: str | Path | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    confidence: float = 0.95,
    on_progress: Callable[[int], object] = int,
) -> Sweep:
    """Run every combination of the values in `grid` with every seed; a number n stands for the seeds 1 to n.

    `statistics` are any of last, mean, min and max. Each run is added to the file `journal` as it ends, and none that
    is found there is done again. Without an executor the runs use `workers` processes, by default one for each core.
    `on_progress` hears of how many more have ended.
    """
    study = Study(load(system), list((grid or {}).items()), seeds, statistics, confidence)
    check_paths([Path(journal)] if journal else [], study.files_read(system))
    study.run(Path(journal) if journal else None, executor, workers, on_progress)
    return study.result()


class Study:
    """A sweep, which has a result at any time."""

    def __init__(
        self,
        system: System,
        grid: Sequence[tuple[str, Iterable[Any]]],
        seeds: int | Iterable[int],
        statistics: Sequence[str],
        confidence: float,
    ) -> None:
        axes = {name: list(values) for name, values in grid}
        self.seeds: Sequence[int] = list(map(int, seeds)) if isinstance(seeds, Iterable) else range(1, seeds + 1)
        self.count = prod(map(len, axes.values())) * len(self.seeds)
        if not 0 < self.count <= MAX_RUNS:
            raise InputError(f"the sweep has {self.count} runs. Use from 1 to {MAX_RUNS}")
        if "seed" in axes:
            raise InputError("seed cannot be varied like a parameter. Give the number of seeds")
        if not 0 < confidence < 1:
            raise InputError(f"confidence = {confidence}: use a number between 0 and 1")
        self.statistics = list(dict.fromkeys([statistics] if isinstance(statistics, str) else statistics)) or ["last"]
        for name in (name for name in self.statistics if name not in STATISTICS):
            raise unknown("statistic", name, STATISTICS)
        self.system, self.axes, self.confidence = system, axes, confidence
        self.points = [dict(zip(axes, values)) for values in product(*axes.values())]
        self.outcomes: dict[int, Outcome] = {}
        """By the run's number."""
        first = system.overridden((name, axes[name][0]) for name, _ in grid)
        try:
            with Plan(first, is_tallied=True):
                pass
        except NoEffect:
            raise
        except InputError:
            pass  # it may be this run's alone

    def files_read(self, *others: Any) -> Iterable[str | Path]:
        """Also those that are swept over."""
        yield from (Path(value) for values in self.axes.values() for value in values if isinstance(value, str | Path))
        yield from files_read(self.system, *others)

    def _case(self, number: int) -> tuple[dict[str, Any], int]:
        point, seed = divmod(number, len(self.seeds))
        return self.points[point], self.seeds[seed]

    def run(
        self, journal: Path | None, executor: Executor | None, workers: int | None, on_progress: Callable[[int], object]
    ) -> None:
        """Do the runs that the journal lacks."""
        if workers is not None and workers < 1:
            raise InputError(f"workers = {workers}: use at least 1")
        pack, kept = Packer(self.system, self.statistics), Journal(journal)
        for first in range(0, self.count, _BATCH):
            jobs: dict[int, Job] = {}
            for number in range(first, min(first + _BATCH, self.count)):
                job = pack(*self._case(number))
                if (known := job if isinstance(job, str) else kept.find(job)) is not None:
                    self.outcomes[number] = known
                    on_progress(1)
                elif isinstance(job, Job):
                    jobs[number] = job
            with closing(execute(jobs, executor) if executor else execute_locally(jobs, workers)) as outcomes:
                for number, outcome in outcomes:
                    self.outcomes[number] = outcome
                    if not isinstance(outcome, str):
                        point, seed = self._case(number)
                        kept.add(jobs[number], {**point, "seed": seed}, outcome)
                    on_progress(1)
        if kept.found:
            log.info("%d of the %d runs were taken from %s", kept.found, self.count, journal)
        results = (outcome for outcome in self.outcomes.values() if not isinstance(outcome, str))
        for name, count in Counter(name for each in results for name in each if isnan(each[name])).items():
            log.warning("%s is nan in %d of the runs, as it is where no entity has been counted", name, count)
        if not self.has_results:
            raise SimulationError(f"every run failed. The first: {self.outcomes[0]}")

    @property
    def has_results(self) -> bool:
        """Whether any run has ended well."""
        return any(not isinstance(outcome, str) for outcome in self.outcomes.values())

    def result(self) -> Sweep:
        """That of the runs that have ended."""
        runs, failures = [], []
        by_point: list[list[dict[str, float]]] = [[] for _ in self.points]
        for number, outcome in sorted(self.outcomes.items()):
            point, seed = self._case(number)
            if isinstance(outcome, str):
                failures.append(({**point, "seed": seed}, outcome))
            else:
                runs.append({**point, "seed": seed, **outcome})
                by_point[number // len(self.seeds)].append(outcome)
        summary = [
            {**point, "runs": len(results), **_intervals(results, self.confidence)}
            for point, results in zip(self.points, by_point)
        ]
        return Sweep(_records(runs), _records(summary), failures)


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
