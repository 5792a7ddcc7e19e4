"""The files that a run writes. Each takes its name only when the run is over, so that nothing good is lost."""

import csv
import logging
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from io import StringIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..packaging.archives import writing

log = logging.getLogger("fmu_components")

_OTHER_FORMATS = (".xlsx", ".xlsm", ".xls", ".ods", ".json", ".parquet", ".mat", ".npy", ".h5", ".zip", ".gz")


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """In UTF-8, each with its line break."""
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced, and has nothing to lose."""
    return path.exists() and not path.is_file()


class Output:
    """Grows as `name.partial.ext`. With no path it is printed."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.file: BinaryIO | None = None
        self.size = 0
        self.is_stream = path is None or is_stream(path)
        name = path or Path()
        self.final = name.resolve() if name.is_symlink() and not self.is_stream else name
        self.draft = name if self.is_stream else self.final.with_suffix(f".partial{self.final.suffix}")

    def write(self, data: bytes) -> None:
        """Add whole lines, or a whole file."""
        with writing(self.draft if self.path else "the standard output"):
            if self.path is None:
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
                return
            self.file = self.file or self.draft.open("wb", buffering=0)
            rest = memoryview(data)
            try:
                while rest:
                    rest = rest[self.file.write(rest) :]
            except OSError:
                with suppress(OSError):  # half a row would read as another number
                    self.file.truncate(self.size + data.rfind(b"\n", 0, len(data) - len(rest)) + 1)
                raise
            self.size += len(data)

    def close(self, *, is_complete: bool) -> list[str]:
        """Give it its name, unless it is cut short and would replace another. Return what the user should know."""
        if self.file:
            with writing(self.draft):
                self.file.close()
        if self.is_stream:
            return []
        has_earlier = self.final.exists()
        stale = [f"{self.path} is from an earlier run, and is stale"] * (has_earlier and not is_complete)
        if not self.file:
            return stale
        if stale:
            return [f"{self.draft} holds this run as far as it got", *stale]
        with writing(self.final):
            if has_earlier:
                shutil.copymode(self.final, self.draft)
            os.replace(self.draft, self.final)
        return [] if is_complete else [f"{self.path} holds this run as far as it got"]


class Outputs:
    """Checks all paths at once, before any work. Run within its `with` block."""

    def __init__(
        self, paths: Iterable[str | Path | None], read: Iterable[str | Path], others: Iterable[Path] = ()
    ) -> None:
        """`others` are written by someone else."""
        self.outputs = [Output(Path(path)) for path in paths if path]
        self.is_complete = True
        for output in (output for output in self.outputs if output.draft.is_dir()):
            raise InputError(f"{output.draft} is a folder. Name a file")
        for path in (each.final for each in self.outputs if each.final.suffix.lower() in _OTHER_FORMATS):
            raise InputError(f"{path}: tables are written as CSV. Name it {path.with_suffix('.csv').name}")
        files = [path for each in self.outputs if not each.is_stream for path in (each.final, each.draft)]
        check_paths([*files, *others], read)

    def __getitem__(self, path: str | Path | None) -> Output:
        return next((output for output in self.outputs if path and output.path == Path(path)), Output(None))

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        has_begun = not isinstance(error, InputError) or any(output.file for output in self.outputs)
        for output in self.outputs if has_begun else ():
            for note in output.close(is_complete=self.is_complete and not error):
                log.warning("%s", note)


def check_paths(written: Iterable[Path], read: Iterable[str | Path]) -> None:
    """Refuse files that cannot be written, or that are one of the others under any name."""
    paths: dict[object, Path] = {}
    for path in written:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file")
        if _identity(path) in paths:
            raise InputError(f"{path} would be overwritten by another output of this command. Choose another name")
        paths[_identity(path)] = path
    for source in read if any(path.exists() for path in paths.values()) else ():
        if clash := paths.get(_identity(Path(source))):
            alias = "" if clash.absolute() == Path(source).absolute() else f" as {source}"
            raise InputError(f"{clash} would be overwritten, but this command reads it{alias}. Choose another name")
    for path in paths.values():
        try:
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") if path.exists() else TemporaryFile(dir=path.parent):
                    pass
        except (PermissionError, FileExistsError, FileNotFoundError, NotADirectoryError) as error:
            raise InputError(f"{error.strerror}. Choose another name") from None


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
