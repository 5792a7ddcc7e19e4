"""Describes the running Python for the launcher, which runs this file to learn of a Python that it finds.

One line each: the shared library, the home, a file of the standard library, the executable.
"""

import encodings
import os
import sys
import sysconfig


def shared_library() -> str:
    """The path of libpython, or "" if this Python has none."""
    major, minor = sys.version_info[:2]
    names = [f"python{major}{minor}.dll", sysconfig.get_config_var("INSTSONAME")]
    names += [f"libpython{major}.{minor}{suffix}" for suffix in (".so.1.0", ".dylib")]
    libraries = sysconfig.get_config_var("LIBDIR") or ""
    multiarch = os.path.join(libraries, sysconfig.get_config_var("MULTIARCH") or "")
    for folder in (sys.base_prefix, os.path.join(sys.base_prefix, "lib"), libraries, multiarch):
        for name in names:
            if name and not name.endswith(".a") and os.path.isfile(os.path.join(folder, name)):
                return os.path.join(folder, name)
    return ""


def description() -> bytes:
    """The four lines, or nothing if an FMU cannot run on this Python."""
    is_usable = sys.version_info >= (3, 10) and sys.maxsize > 2**32 and shared_library()
    lines = [shared_library(), sys.base_prefix, encodings.__file__, sys.executable] if is_usable else []
    return b"\n".join(map(os.fsencode, lines))


if __name__ == "__main__":
    sys.stdout.buffer.write(description())
