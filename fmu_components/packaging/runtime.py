"""A copy of the running Python, cut down to travel inside a standalone FMU."""

import struct
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

from ..core.errors import InputError
from . import locate
from .archives import zipped
from .bundle import Bundle
from .own_code import Files, marshalled

USED_BY_BLOCKS = """array ast bisect collections contextlib copy difflib dis fractions heapq json logging math random
    struct typing zlib __future__"""
"""What the built-in blocks import, at once or later."""

# Most of the standard library goes along: an ordinary FMU in the same process will run on this Python too.
_LEFT_OUT = frozenset(
    """asyncio concurrent ctypes curses dbm distutils doctest email ensurepip ftplib http idlelib imaplib lib2to3
    mailbox msilib multiprocessing nntplib pdb poplib pydoc pydoc_data smtpd smtplib sqlite3 ssl test tkinter turtle
    turtledemo unittest urllib venv webbrowser wsgiref xmlrpc _pyrepl bz2 lzma socket socketserver select
    selectors subprocess readline mmap unicodedata compression""".split()  # noqa: SIM905
)
# These need no library beyond those that every Linux (by the manylinux policy) or Windows has.
_EXTENSIONS = frozenset(
    """array binascii cmath math zlib _bisect _blake2 _contextvars _csv _datetime _heapq _json _math_integer _md5
    _opcode _pickle _random _sha1 _sha2 _sha256 _sha512 _statistics _struct _typing""".split()  # noqa: SIM905
)
_STARTUP = frozenset(
    """__future__ _collections_abc _weakrefset abc ast bisect codecs collections contextlib copyreg difflib enum
    functools genericpath heapq io json keyword ntpath operator os posixpath random re reprlib sre_compile
    sre_constants sre_parse stat types typing warnings""".split()  # noqa: SIM905
)


def standalone_runtime(bundle: Bundle) -> Files:
    """The files of the runtime, by their paths below its home."""
    if missing := sorted(bundle.needs | (bundle.standard & _LEFT_OUT)):
        raise InputError(f"the block imports {', '.join(missing)}, which cannot go into a standalone FMU")
    if not (found := locate.shared_library()):
        raise InputError(f"{sys.executable} has no shared library to bundle. Install libpython, or use another Python")
    library, standard = Path(found), Path(sysconfig.get_path("stdlib"))
    major, minor = sys.version_info[:2]
    if sys.platform == "win32":
        archive, extensions = f"python{major}{minor}.zip", "DLLs"
        compiled = library.parent / "DLLs"
        helpers = [path for name in ("vcruntime140*.dll", "zlib*.dll") for path in library.parent.glob(name)]
        files = {path.name: path.read_bytes() for path in (library, *helpers)}
    else:
        archive = f"{sys.platlibdir}/python{major}{minor}.zip"
        extensions = f"{sys.platlibdir}/python{major}.{minor}/lib-dynload"
        compiled = standard / "lib-dynload"
        files = {library.name: _stripped(library.read_bytes())}
    for path in sorted(compiled.iterdir()):
        if path.name.partition(".")[0] in _EXTENSIONS and path.name.endswith(tuple(EXTENSION_SUFFIXES)):
            files[f"{extensions}/{path.name}"] = _stripped(path.read_bytes())
    files[archive] = zipped(_standard_library(standard), compress=False)  # the FMU compresses it as a whole
    files["python.txt"] = f"{library.name}\n.\n{archive}\n".encode()
    return files


def python_licences() -> Files:
    """The licence files of the running Python."""
    standard = Path(sysconfig.get_path("stdlib"))
    found = [*standard.glob("LICENSE*.txt"), *standard.parent.glob("LICENSE*.txt")]
    if not found:
        raise InputError(f"Python's licence is not in {standard}, and a standalone FMU has to carry it")
    return {f"Python-{path.name}": path.read_bytes() for path in found}


def _standard_library(root: Path) -> Files:
    files = {name: (root / name).read_bytes() for name in ("urllib/__init__.py", "urllib/parse.py")}  # for pathlib
    for top in sorted(root.iterdir()):
        name = top.name.removesuffix(".py")
        if name in _LEFT_OUT or not (name in sys.stdlib_module_names or name.startswith("_sysconfigdata")):
            continue
        for path in sorted(top.rglob("*.py")) if top.is_dir() else [top]:
            relative = path.relative_to(root).as_posix()
            files[relative] = path.read_bytes()
            if name in _STARTUP and sys.version_info >= (3, 11):  # 3.10 writes constant sets in a random order
                files[relative + "c"] = _pyc(relative, files[relative])
    return files


def _pyc(path: str, source: bytes) -> bytes:
    """A .pyc file that is checked against its source's hash, since archives do not keep times."""
    code = compile(source, path, "exec", dont_inherit=True, optimize=0)
    return MAGIC_NUMBER + b"\3\0\0\0" + source_hash(source) + marshalled(code)


def _stripped(binary: bytes) -> bytes:
    """An ELF file up to the end of what the loader reads. The rest is symbols and debugging data."""
    if not binary.startswith(b"\x7fELF"):
        return binary
    (table,), (size, count) = struct.unpack_from("<Q", binary, 32), struct.unpack_from("<HH", binary, 54)
    segments = [struct.unpack_from("<8xQ16xQ", binary, table + size * index) for index in range(count)]
    kept = bytearray(binary[: max(offset + length for offset, length in segments)])
    kept[40:48], kept[60:64] = bytes(8), bytes(4)  # there are no section headers any more
    return bytes(kept)
