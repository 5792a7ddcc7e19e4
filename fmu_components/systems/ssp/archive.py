"""The files of an SSP, which may hold further archives."""

import os
import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse

from ...core.errors import InputError
from ...packaging.archives import unpack

MAX_ARCHIVES = 1000


class Archive:
    """Its folder lasts for as long as one of the files in it is in use."""

    def __init__(self) -> None:
        self.scratch = Path(mkdtemp(prefix="fmu-components-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.opened: dict[Path, Path] = {}
        self.loose: list[Path] = []
        """The files that have been named and lie in no archive, as those beside a lone SSD do."""

    def open(self, packed: Path, inside: str) -> "Member":
        """A file within an SSP or an FMU."""
        if packed not in self.opened:
            if len(self.opened) == MAX_ARCHIVES:
                raise InputError(f"it holds more than {MAX_ARCHIVES} archives")
            self.opened[packed] = self.scratch / str(len(self.opened))
            unpack(packed, self.opened[packed])
        return Member(self, self.opened[packed], self.opened[packed], inside)


class Member:
    """A file, named by a URI relative to `base`. It has to lie below `root`, if there is one."""

    def __init__(self, archive: Archive, root: Path | None, base: Path, source: str) -> None:
        self.archive, self.root, self.path = archive, root, (base / unquote(source)).resolve()
        if not (self.path.is_relative_to(root or self.path) and os.path.isfile(self.path)):
            raise InputError(f"the archive has no file {source!r}" if root else f"there is no file {self.path}")
        archive.loose += [] if root else [self.path]

    def __fspath__(self) -> str:
        return str(self.path)

    def beside(self, source: str) -> "Member":
        """The file that this one names so."""
        return Member(self.archive, self.root, self.path.parent, source)

    def within(self, source: str) -> "Member":
        """The same for a name that is relative to a component, which this file is."""
        return self.beside(source) if self.path.suffix.lower() == ".ssd" else self.archive.open(self.path, source)

    def xml(self) -> Element:
        """Its root element."""
        return parse(self.path).getroot()
