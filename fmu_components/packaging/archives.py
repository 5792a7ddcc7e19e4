"""Writing files and archives so that an interruption leaves nothing broken, and unpacking archives safely."""

import errno
import os
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path, PureWindowsPath
from zlib import error as ZlibError

from ..core.errors import InputError

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_ENTRIES = 200_000

_SIGNS_OF_DAMAGE = (None, errno.EINVAL, errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG)
"""A bad stream, a negative offset, or names that no folder can hold."""


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Put the file's name into any OSError. A full disk's error has no name, and others may name a temporary file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write {name}: {error.strerror or error}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is whole."""
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            os.replace(temporary, path)
        finally:
            temporary.unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def zipped(files: Mapping[str, bytes], *, compress: bool = True) -> bytes:
    """An archive whose bytes depend on the files alone."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return buffer.getvalue()


def unpack(path: Path, folder: Path) -> None:
    """Unpack an archive, unless it is too large or would write outside the folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_ENTRIES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES} bytes or {MAX_ENTRIES} files")
            for entry in entries:
                inner = PureWindowsPath(entry.filename)  # which knows both kinds of separator
                if inner.anchor or ".." in inner.parts:
                    raise InputError(f"{path} would write outside its folder: {entry.filename!r}")
            archive.extractall(folder)
    except FileNotFoundError:
        raise InputError(f"there is no file {path}") from None
    except (zipfile.BadZipFile, ZlibError, RuntimeError, EOFError, IndexError, ValueError, OSError) as error:
        is_the_machines = isinstance(error, OSError) and error.errno not in _SIGNS_OF_DAMAGE
        if is_the_machines or isinstance(error, InputError):
            raise
        raise InputError(f"{path} is not a readable archive: {error}") from None
