"""The file that gets each run of a sweep as it ends, so that no run has to be done twice."""

import csv
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..packaging.archives import writing
from .jobs import Job
from .outputs import as_cell, csv_lines

_KEY = "key"
"""The last column, so that a row that was cut off matches no job."""


class Journal:
    """A CSV file, with a header again wherever the columns change. With no path it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.found = path, 0
        self.header: list[str] = []
        self.results: dict[str, dict[str, float]] = {}
        text = path.read_text(encoding="utf-8", errors="replace") if path and path.exists() else ""
        self.start = b"\n" if text and not text.endswith("\n") else b""
        """What has to come before the next row."""
        lines = text.replace("\0", "").splitlines()
        if lines and not (lines[0].endswith(f",{_KEY}") and "seed" in lines[0].split(",")):
            raise InputError(
                f"{path} is not a sweep's journal, and would be overwritten. Move it, or choose another name"
            )
        for line in lines:
            with suppress(csv.Error, ValueError):  # a damaged row's run is done again
                self._read(*csv.reader([line]))

    def _read(self, row: list[str]) -> None:
        if row[-1:] == [_KEY]:
            self.header = [name.removeprefix("'") for name in row]
        elif len(row) == len(self.header):
            first = self.header.index("seed") + 1
            self.results[row[-1]] = dict(zip(self.header[first:-1], map(float, row[first:-1])))

    def find(self, job: Job) -> dict[str, float] | None:
        """The results of a job, if it has been done."""
        results = self.results.get(job.key()) if self.results else None
        self.found += results is not None
        return results

    def add(self, job: Job, case: Mapping[str, Any], results: Mapping[str, float]) -> None:
        """Keep the results of a job, beside the parameters that it has."""
        if not self.path:
            return
        header = [*case, *results, _KEY]
        rows: list[list[Any]] = [
            *([header] if header != self.header else []),
            [*case.values(), *results.values(), job.key()],
        ]
        with writing(self.path), self.path.open("ab") as file:
            file.write(self.start + csv_lines(map(as_cell, row) for row in rows))
        self.header, self.start = header, b""
