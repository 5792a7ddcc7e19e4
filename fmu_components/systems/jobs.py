"""One run of a sweep, packed so that any worker can do it."""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .. import __version__
from ..core.errors import InputError, SimulationError, at
from ..packaging.archives import write_file
from ..packaging.bundle import bundle_for, digest
from ..packaging.registry import find_block, is_built_in
from .arrival_logs import LOG, is_file_name
from .plan import Plan
from .statistics import run_statistics
from .system import System

_PLUGIN = "the_plugin.py"

Outcome = dict[str, float] | str
"""The results of a run, or why it failed."""


@dataclass
class Job:
    """A system with all its files inside, so that a worker needs no shared folder."""

    system: System
    statistics: Sequence[str]
    files: dict[str, bytes] = field(default_factory=dict)
    """Each name follows from the contents."""

    def key(self) -> str:
        """Is the same only for jobs that give the same results."""
        return hashlib.sha256(pickle.dumps((__version__, self.system, self.statistics))).hexdigest()[:32]


class Packer:
    """Makes the jobs of a sweep, and reads each file once."""

    def __init__(self, system: System, statistics: Sequence[str]) -> None:
        self.system, self.statistics = system, statistics
        self.plugin, self.file = cache(self._plugin), cache(self._file)

    def __call__(self, point: Mapping[str, Any], seed: int) -> Job | str:
        """The job for a run, or why there is none."""
        try:
            job = Job(replace(self.system.overridden(point), seed=seed), self.statistics)
            for name, spec in job.system.components.items():
                if "fmu" in spec:
                    spec["fmu"] = self._enclose(job, Path(spec["fmu"]).resolve())
                elif not is_built_in(spec["block"]):  # every worker has those
                    with at(name and f"components.{name}"):
                        spec["block"], files = self.plugin(spec["block"])
                    job.files.update(files)
                if is_file_name(log := spec["parameters"].get(LOG)):
                    spec["parameters"][LOG] = self._enclose(job, Path(job.system.parameters.get(log, log)))
            if isinstance(self.system.input, str | Path):
                job.system.input = self._enclose(job, Path(self.system.input))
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

    def _file(self, path: Path) -> tuple[str, bytes]:
        data = path.read_bytes()
        return f"{digest({'': data})}/{path.name}", data

    def _enclose(self, job: Job, path: Path) -> str:
        name, data = self.file(path)
        job.files[name] = data
        return name


def work(job: Job) -> Outcome:
    """Do a job, in any process."""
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
        if is_tallied := set(job.statistics) != {"last"}:
            system.output_interval = None  # a peak may lie between such rows
        try:
            with Plan(system, is_tallied=is_tallied) as plan:
                values = run_statistics(plan, job.statistics)
        except (InputError, SimulationError) as error:
            return str(error)
    return {
        name if statistic == "last" else f"{statistic}({name})": values[statistic][column]
        for column, name in enumerate(plan.names)
        for statistic in job.statistics
    }
