"""The compiled launchers, and the folders of an FMU in which hosts look for them."""

import platform
import sys
import warnings
from pathlib import Path

from ..core.errors import InputError
from .own_code import Files

BINARIES = Path(__file__).with_name("binaries")

_SUFFIXES = {"linux": ".so", "windows": ".dll", "darwin": ".dylib"}
_TUPLES = ("x86_64-linux", "aarch64-linux", "x86_64-windows", "x86_64-darwin", "aarch64-darwin")


def this_platform() -> str:
    """The name that FMI 3 has for this platform, or "" if there is no launcher for it."""
    machine = "x86_64" if sys.platform == "win32" else platform.machine().replace("arm64", "aarch64")
    name = f"{machine}-{sys.platform.replace('win32', 'windows')}"
    return name if name in _TUPLES else ""


def _folders(version: int) -> dict[str, str]:
    """The launcher for each folder."""
    if version == 3:
        return {name: name for name in _TUPLES}
    # FMI 2 means x86 by linux64 and darwin64, but FMPy and others look there on Arm too. A macOS library can serve
    # both processors. A Linux library cannot, so linux64 goes to the processor that builds the FMU.
    arm, x86 = "aarch64-linux", "x86_64-linux"
    linux = {"linux64": arm, x86: x86} if this_platform() == arm else {"linux64": x86}
    macos = {"darwin64": "universal-darwin", "aarch64-darwin": "aarch64-darwin"}
    return {**linux, arm: arm, "win64": "x86_64-windows", **macos}


def launcher_files(name: str, version: int) -> Files:
    """The launchers for the FMU of this name, by their paths in it."""
    files, missing = {}, set()
    for folder, launcher in _folders(version).items():
        suffix = _SUFFIXES[launcher.partition("-")[2]]
        if (path := BINARIES / f"{launcher}{suffix}").is_file():
            files[f"binaries/{folder}/{name}{suffix}"] = path.read_bytes()
        else:
            missing.add(launcher)
    remedy = "did not compile when fmu-components was installed. Install it again with pip -v to see why"
    if not files:
        raise InputError(f"an FMU needs a launcher, which {remedy}")
    if missing:
        warnings.warn(f"this FMU lacks the launcher for {', '.join(sorted(missing))}, which {remedy}", stacklevel=1)
    return files
