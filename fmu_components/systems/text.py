"""Reading a user's text file."""

from pathlib import Path
from unicodedata import normalize

from ..core.errors import InputError


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's contents, unless it is missing or larger than `limit`."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit} bytes")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"there is no file {path}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_text(path: Path, limit: int) -> str:
    """In any encoding that Excel or Notepad saves, with `\\n` between the lines, and one spelling of each accent."""
    from charset_normalizer import from_bytes

    # With no threshold for what looks like prose, since a table never does.
    match = from_bytes(read_bytes(path, limit), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return normalize("NFC", str(match)).replace("\r\n", "\n").replace("\r", "\n")
