"""Reading a user's text file."""

from pathlib import Path

from ..core.errors import InputError


def read_text(path: Path, limit: int) -> str:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit} bytes")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"there is no file {path}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8") from None
